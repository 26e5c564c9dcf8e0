// Finds the sweep that some results came from, since a document holds only the results.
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
  if (!find_axes(results, &sweep) || !find_base(saved, &sweep)) {
    sweep_free(&sweep);
    return;
  }
  results->sweep = sweep;
  EACH_KNOB (knob) saved->varies[knob] = sweep_varies(&sweep, knob);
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
