#include "engine/plan/combinations.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

// Those that give an order of their own on this machine.
static Ladder distinct_pins(const Machine *machine) {
  static const Pin pins[] = {PIN_NUMA, PIN_CORES, PIN_SOCKETS, PIN_COMPACT, PIN_STACKED};
  CpuOrder *orders = allocate(COUNT_OF(pins), sizeof *orders);
  Ladder ladder = {0};
  for (int i = 0; i < COUNT_OF(pins); i++) {
    pin_order(machine, pins[i], 0, &orders[i]);
    int same = 0;
    while (memcmp(&orders[same], &orders[i], sizeof *orders) != 0) same++;
    if (same == i) ladder_add(&ladder, knobs[KNOB_PIN].choices[pins[i]].name);
  }
  free(orders);
  if (!machine->modelled) ladder_add(&ladder, "none");
  return ladder;
}

// No further than `threads auto` would go: the node may be shared.
static void over_threads(const Machine *machine, Sweep *sweep) {
  Ladder pins = distinct_pins(machine), counts = {0};
  int most = plan_auto_threads(machine, NULL);
  for (int threads = 1; threads < most; threads *= 2) ladder_add(&counts, text("%d", threads).s);
  ladder_add(&counts, text("%d", most).s);
  settings_change(&sweep->base, KNOB_THREADS, "auto");
  sweep_add_ladder(sweep, KNOB_PIN, &pins);
  sweep_add_ladder(sweep, KNOB_THREADS, &counts);
}

static Text footprint_text(int64_t kib) {
  int unit = (kib >= KIB) + (kib >= MIB);
  return text("%lld%s", (long long)kib >> 10 * unit, (const char *[]){"KiB", "MiB", "GiB"}[unit]);
}

// Up to the default size, which leaves the caches.
static void over_size(const Machine *machine, Sweep *sweep) {
  enum { LEAST_KIB = 16 };
  EACH_KNOB (knob)
    if (knobs[knob].has_own_size && settings_choice(&sweep->base, knob) < 0)
      settings_put(&sweep->base, knob, knobs[knob].choices->name);
  settings_put(&sweep->base, KNOB_SIZE, "auto");
  Plan plan;
  plan_make(machine, &sweep->base, &plan, &(Error){""});
  bool in_kib = !plan.workload->least_size;
  int64_t size = in_kib ? LEAST_KIB : plan.workload->least_size,
          most = in_kib ? (int64_t)fmax(plan.demand.footprint / KIB, 0) : plan.demand.size,
          factor = most / size < 1 << MOST_LADDER_STEPS ? 2 : 4;
  Ladder sizes = {0};
  do ladder_add(&sizes, (in_kib ? footprint_text(size) : text("%lld", (long long)size)).s);
  while ((size *= factor) <= most);
  sweep_add_ladder(sweep, KNOB_SIZE, &sizes);
}

// With a thread on every core, all pinnings would be alike.
static void over_placement(const Machine *machine, Sweep *sweep) {
  Ladder pins = {0}, touches = {0};
  int domains = MIN(machine_groups_in(machine, &machine->usable, LEVEL_DOMAIN),
                    plan_auto_threads(machine, NULL));
  if (domains > 1 && settings_is_default(&sweep->base, KNOB_THREADS))
    settings_change(&sweep->base, KNOB_THREADS, text("%d", domains).s);
  if (!machine->modelled) ladder_add(&pins, "none");
  ladder_add(&pins, "cores");
  ladder_add(&pins, "numa");
  ladder_add(&touches, "serial");
  ladder_add(&touches, "parallel");
  if (machine->can.memory_policy) ladder_add(&touches, "interleave");
  sweep_add_ladder(sweep, KNOB_PIN, &pins);
  sweep_add_ladder(sweep, KNOB_TOUCH, &touches);
}

Sweep sweep_standard(const Machine *machine, const Settings *settings, StandardSweep kind) {
  Sweep sweep = sweep_create(settings, 0, 1);
  (kind == SWEEP_THREADS ? over_threads
   : kind == SWEEP_SIZE  ? over_size
                         : over_placement)(machine, &sweep);
  return sweep;
}
