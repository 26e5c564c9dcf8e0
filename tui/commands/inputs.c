#include "tui/commands/inputs.h"

#include "engine/runtime/ranks.h"
#include "engine/workloads/common/executor.h"
#include "tui/commands/output.h"

bool build_workload(const Settings *settings, Error *error) {
  static json_t *printed; // as a set
  if (!printed) printed = json_object();
  const char *messages;
  bool built = executor_build(settings, NULL, &messages, error);
  // Every rank has the same warnings, but only one may have an error.
  if (messages && (!built || !rank_index()) && !json_object_get(printed, messages))
    print_lines(stderr, messages);
  if (messages) json_object_set_new_nocheck(printed, messages, json_true());
  return built;
}

static bool is_used(const Sweep *sweep, KnobId knob) {
  for (const Axis *axis = sweep->axes; axis < sweep->axes + sweep->axis_count; axis++) {
    if (axis->knob != KNOB_WORKLOAD) continue;
    for (int i = 0; i < axis->count; i++)
      if (knob_applies(knob, workload_named(axis->values[i]))) return true;
    return false;
  }
  return knob_applies(knob, settings_workload(&sweep->base));
}

Notes unused_knobs(const Sweep *sweep) {
  Notes notes = {0};
  EACH_FLAG_KNOB (knob) {
    bool is_given = sweep_varies(sweep, knob) || !settings_is_default(&sweep->base, knob);
    if (!is_given || is_used(sweep, knob)) continue;
    notes_add(&notes,
              text("%s does not use --%s",
                   sweep_varies(sweep, KNOB_WORKLOAD) ? "the sweep"
                                                      : settings_get(&sweep->base, KNOB_WORKLOAD),
                   knobs[knob].name));
  }
  return notes;
}

void warn_of_unused_knobs(const Sweep *sweep) {
  Notes unused = unused_knobs(sweep);
  for (int i = 0; i < unused.count; i++) print_line(stderr, "numawhy: %s", unused.lines[i].s);
}

// With only those of its own knobs that the present workload does not use. False if none is given.
static bool take_own_knobs(const Workload *other, const Settings *settings, Settings *alone) {
  bool given = false;
  *alone = settings_default();
  settings_put(alone, KNOB_WORKLOAD, other->name);
  for (const Knob *own = other->knobs; own && own->name; own++) {
    KnobId knob = knob_named(own->name);
    if (!knob_applies(knob, other) || knob_applies(knob, settings_workload(settings)) ||
        settings_is_default(settings, knob))
      continue;
    settings_put(alone, knob, settings_get(settings, knob));
    given = true;
  }
  return given && workload_is_offered(other, alone);
}

bool check_other_workloads(const Machine *machine, const Settings *settings, Error *error) {
  for (int i = 0; i < workload_count; i++) {
    Settings alone;
    if (!take_own_knobs(workloads[i], settings, &alone)) continue;
    if (!build_workload(&alone, error) || !plan_possible(machine, &alone, error) ||
        !executor_check_data(&alone, error))
      return false;
  }
  return true;
}
