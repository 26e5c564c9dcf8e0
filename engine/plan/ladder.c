// The values that a knob's key steps through.
#include "engine/plan/program/knobs.h"
#include "engine/plan/sizes.h"

void ladder_add(Ladder *ladder, const char *value) {
  value = text_intern(value);
  for (int i = 0; i < ladder->count; i++)
    if (ladder->values[i] == value) return;
  if (ladder->count < MOST_LADDER_STEPS) ladder->values[ladder->count++] = value;
}

// For a size that is an amount of memory: from the first-level cache to far beyond the last.
static void suggest_footprints(const Machine *machine, Ladder *ladder) {
  static const char *const sizes[] = {"16KiB", "256KiB", "4MiB", "64MiB", "1GiB", "4GiB", "16GiB"};
  for (int i = 0; i < COUNT_OF(sizes); i++) {
    int64_t bytes;
    if (parse_bytes(sizes[i], &bytes) && (double)bytes <= plan_default_bytes(machine))
      ladder_add(ladder, sizes[i]);
  }
}

Ladder knob_ladder(const Machine *machine, const Settings *settings, KnobId knob) {
  const Workload *workload = settings_workload(settings);
  Ladder ladder = {0};
  if (knob == KNOB_THREADS) {
    if (settings_are_of_program(settings)) ladder_add(&ladder, AS_GIVEN);
    int cores = MIN(machine_groups_in(machine, &machine->usable, LEVEL_CORE), THREAD_LIMIT);
    for (int threads = 1; threads < cores; threads *= 2) ladder_add(&ladder, text("%d", threads).s);
    ladder_add(&ladder, text("%d", cores).s);
    return ladder;
  }
  for (const Choice *choice = knob_in(knob, workload)->choices; choice->name; choice++)
    if (knob == KNOB_WORKLOAD
            ? workload_is_offered(workloads[choice - knobs[knob].choices], settings)
            : !choice->typed_only && workload_has_value(workload, knob, choice->name))
      ladder_add(&ladder, choice->name);
  if (knob == KNOB_SIZE && !workload->least_size) suggest_footprints(machine, &ladder);
  if (!workload->suggest) return ladder;
  Settings automatic = *settings;
  settings_put(&automatic, knob, knobs[knob].choices[0].name);
  Plan plan;
  Error error;
  if (plan_make(machine, &automatic, &plan, &error))
    workload->suggest(machine, &plan, knob, &ladder);
  return ladder;
}
