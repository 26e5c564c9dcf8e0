// The sweep that some results came from. Where the file does not tell it, as those of the first
// release and recordings do not, it is found from the order of their knobs.
#include "engine/studies/saved/saved.h"

#include <stdlib.h>
#include <string.h>

static const char *value_at(const Results *results, int index, KnobId knob) {
  return settings_get(&results->list[index]->asked, knob);
}

// How many values the knob goes through again and again, each for `stride` results; or 0.
static int period_of(const Results *results, KnobId knob, int stride) {
  int count = results->sweep.combinations, period = 1;
  while (period * stride < count &&
         value_at(results, period * stride, knob) != value_at(results, 0, knob))
    period++;
  if (period == 1 || count % (period * stride)) return 0;
  for (int i = 0; i < count; i++)
    if (value_at(results, i, knob) != value_at(results, i / stride % period * stride, knob))
      return 0;
  return period;
}

// In the first release's results such a knob has what it became, which may follow from another.
static bool may_follow(KnobId knob) { return !strcmp(knobs[knob].choices->name, "auto"); }

static KnobId knob_with_stride(const Results *results, int stride) {
  KnobId found = NO_KNOB;
  EACH_KNOB (knob)
    if (period_of(results, knob, stride) &&
        (found == NO_KNOB || (may_follow(found) && !may_follow(knob))))
      found = knob;
  return found;
}

// From the one that varies fastest to the slowest, which comes first.
static bool find_axes(const Results *results, Sweep *sweep) {
  while (sweep->combinations < results->sweep.combinations) {
    int stride = sweep->combinations;
    KnobId knob = knob_with_stride(results, stride);
    if (knob == NO_KNOB) return false;
    int count = period_of(results, knob, stride);
    memmove(sweep->axes + 1, sweep->axes, (size_t)sweep->axis_count++ * sizeof(Axis));
    sweep->axes[0] = (Axis){knob, count, allocate(count, sizeof(char *))};
    for (int i = 0; i < count; i++) sweep->axes[0].values[i] = value_at(results, i * stride, knob);
    sweep->combinations *= count;
  }
  return true;
}

static bool find_base(const Saved *saved, Sweep *sweep) {
  bool tells_asked = saved->is_recorded || json_object_get(saved->document, "version");
  EACH_KNOB (knob) {
    if (sweep_varies(sweep, knob) || !saved->varies[knob]) continue;
    if (tells_asked || !may_follow(knob)) return false;
    settings_put(&sweep->base, knob, "auto");
  }
  return true;
}

// False if it is not one that this version could have run.
static bool read_axes(const json_t *document, Sweep *sweep) {
  EACH_IN (stored, document, "sweep") {
    KnobId knob = knob_named(json_text_in(stored, "knob"));
    size_t count = json_array_size(json_object_get(stored, "values"));
    if (knob == NO_KNOB || sweep_varies(sweep, knob) || !count ||
        count * (size_t)sweep->combinations > COMBINATION_LIMIT)
      return false;
    Axis *axis = &sweep->axes[sweep->axis_count++];
    *axis = (Axis){.knob = knob, .values = allocate((int64_t)count, sizeof(char *))};
    EACH_IN (value, stored, "values")
      axis->values[axis->count++] =
          text_intern(json_is_string(value) ? json_string_value(value) : "?");
    sweep->combinations *= axis->count;
  }
  return true;
}

static void take_sweep(Saved *saved, Sweep sweep) {
  int count = saved->results.finished;
  bool is_told = json_object_get(saved->document, "sweep"),
       is_known = is_told ? read_axes(saved->document, &sweep)
                          : find_axes(&saved->results, &sweep) && find_base(saved, &sweep);
  if (is_known && sweep.combinations == count) {
    saved->results.sweep = sweep;
    EACH_KNOB (knob) saved->varies[knob] = sweep_varies(&sweep, knob);
  } else if (is_known && sweep.combinations > count) {
    saved->unfinished = sweep;
    notes_add(&saved->notes, text("The sweep was interrupted after %d of its %d settings.", count,
                                  sweep.combinations));
  } else {
    sweep_free(&sweep);
  }
}

static void note_troubles(Saved *saved) {
  int count = saved->results.finished, interrupted = 0, disturbed = 0;
  for (int i = 0; i < count; i++) {
    interrupted += saved->results.list[i]->interrupted;
    disturbed += saved->results.list[i]->disturbed;
  }
  if (interrupted)
    notes_add(
        &saved->notes,
        text("The run was interrupted, so it had less time or fewer rounds than were asked for."));
  if (disturbed)
    notes_add(&saved->notes,
              text("Other work took part of the CPUs%s, so the rate may be too low.",
                   count > 1 ? text(" in %d of %d results", disturbed, count).s : ""));
}

void saved_take_results(Saved *saved, Snapshot **list, int count) {
  Results *results = &saved->results;
  results->list = list;
  results->finished = results->sweep.combinations = count;
  if (!count) return;
  double rounds = json_number_in(saved->document, "rounds");
  Sweep sweep = sweep_create(&list[0]->asked, json_number_in(saved->document, "time"),
                             rounds > 1 && rounds < INT32_MAX ? (int)rounds : 1);
  results->sweep = sweep;
  results->sweep.combinations = count;
  EACH_KNOB (knob)
    for (int i = 1; i < count; i++)
      saved->varies[knob] |= value_at(results, i, knob) != value_at(results, 0, knob);
  take_sweep(saved, sweep);
  note_troubles(saved);
}

Text saved_label(const Saved *saved, int index) {
  const Settings *asked = &saved->results.list[index]->asked;
  if (saved->results.sweep.axis_count) return sweep_label(&saved->results.sweep, index, NULL);
  Text label = text("%s", settings_get(asked, KNOB_WORKLOAD));
  EACH_FLAG_KNOB (knob)
    if (saved->varies[knob] && knob_applies(knob, settings_workload(asked)))
      text_join(&label, ", ", text("%s %s", knobs[knob].name, settings_get(asked, knob)).s);
  return label;
}
