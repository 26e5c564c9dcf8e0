// How many threads there are, and the CPU of each.
#include "engine/plan/stages.h"
#include "engine/plan/workload.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { SHARED_NODE_THREADS = 4 };

static int usable_cores(const Machine *machine) {
  return MIN(machine_groups_in(machine, &machine->usable, LEVEL_CORE), THREAD_LIMIT);
}

int plan_auto_threads(const Machine *machine, Notes *notes) {
  int threads = usable_cores(machine);
  int sharers = 1 + machine->rank.neighbours, modest = MAX(SHARED_NODE_THREADS / sharers, 1),
      granted = machine->limits.granted_cpus;
  double quota = machine->limits.cpu_quota / sharers;
  if (machine->limits.shared && threads > modest && quota >= modest) {
    notes_add(notes,
              text("Other people are on this node, so the default number of threads is %d of %d.",
                   modest, threads));
    threads = modest;
  }
  if (granted && granted / sharers < threads) {
    threads = MAX(granted / sharers, 1);
    notes_add(
        notes,
        text("The batch job was granted %d CPU%s, so the default number of threads is no higher.",
             granted, plural(granted)));
  }
  if (quota < threads) {
    threads = MAX((int)quota, 1);
    notes_add(notes,
              text("The cgroup has a quota of %.3g CPUs, so the default number of threads is %d.",
                   machine->limits.cpu_quota, threads));
  }
  return threads;
}

bool plan_heeds_load(const Machine *machine) {
  int cores = machine_groups_in(machine, &machine->usable, LEVEL_CORE);
  if (machine->modelled || cores == 1) return false;
  return machine->limits.shared || plan_auto_threads(machine, NULL) < cores;
}

static bool read_order(const Machine *machine, Plan *plan, CpuOrder *order, Error *error) {
  const Settings *asked = &plan->asked;
  int64_t seed;
  if (!plan_count(plan, KNOB_SEED, 0, (int64_t)1 << 53, &seed, error)) return false;
  plan_resolve_count(plan, KNOB_SEED, seed);
  int pin = settings_choice(asked, KNOB_PIN);
  const char *written = settings_get(asked, KNOB_PIN);
  if (pin != PIN_RANDOM && !settings_is_default(asked, KNOB_SEED))
    plan_note_inert(plan, KNOB_SEED,
                    text("--seed changes nothing: it has an effect only with --pin random."));
  if (pin >= 0) {
    pin_order(machine, (Pin)pin, (uint64_t)seed, order);
    return true;
  }
  if (!isdigit((unsigned char)*written) && !strchr(written + 1, ':'))
    return refuse_form(error, asked, KNOB_PIN);
  return pin_parse(machine, written, order, error) ||
         refuse(error, asked, KNOB_PIN, "%s", error->text);
}

static bool count_threads(const Machine *machine, Plan *plan, const CpuOrder *order, Error *error) {
  const Settings *asked = &plan->asked;
  const Workload *workload = plan->workload;
  int64_t count = 0;
  if (settings_is(asked, KNOB_THREADS, "all"))
    count = usable_cores(machine);
  else if (!settings_is_default(asked, KNOB_THREADS) &&
           !plan_count(plan, KNOB_THREADS, 1, THREAD_LIMIT, &count, error))
    return false;
  plan->threads = (int)count;
  if (workload->fix_threads && !workload->fix_threads(plan, error)) return false;
  plan->chose_threads = !plan->threads && settings_choice(asked, KNOB_PIN) >= 0;
  if (plan->chose_threads) plan->threads = plan_auto_threads(machine, &plan->notes);
  if (!plan->threads) plan->threads = order->count;
  plan_resolve_count(plan, KNOB_THREADS, plan->threads);
  return true;
}

static void prefer_quiet_cores(const Machine *machine, const double *load, Plan *plan,
                               CpuOrder *order) {
  Machine quiet = *machine;
  quiet.usable = plan_quiet_cpus(machine, load, plan->threads);
  IdSet avoided = {0};
  for (int i = 0; i < MIN(plan->threads, order->count); i++)
    if (!idset_has(&quiet.usable, order->ids[i])) idset_add(&avoided, order->ids[i]);
  int count = idset_count(&avoided);
  if (!count) return;
  pin_order(&quiet, PIN_NUMA, 0, order);
  notes_add(&plan->notes,
            text("Other work is using CPU%s %s, so --pin numa chooses less busy cores.",
                 plural(count), idset_text(&avoided, 30).s));
}

// Among CPUs that share their last cache, the order does not matter.
static bool is_as_pin_numa(const Machine *machine, const Plan *plan) {
  CpuOrder order;
  pin_order(machine, PIN_NUMA, 0, &order);
  IdSet cpus = plan_team_cpus(machine, plan), usual = {0};
  int count = MIN(order.count, plan->threads);
  if (plan_heeds_load(machine) && count < order.count) return false; // that takes the quiet cores
  for (int i = 0; i < count; i++) idset_add(&usual, order.ids[i]);
  return machine_groups_in(machine, &cpus, LEVEL_LLC) == 1 &&
                 machine_groups_in(machine, &cpus, LEVEL_DOMAIN) == 1
             ? idset_equal(&cpus, &usual)
             : !memcmp(order.ids, plan->cpus, (size_t)count * sizeof(int));
}

bool plan_threads(const Machine *machine, const double *load, Plan *plan, Error *error) {
  CpuOrder order;
  if (!read_order(machine, plan, &order, error) || !count_threads(machine, plan, &order, error))
    return false;
  int pin = settings_choice(&plan->asked, KNOB_PIN);
  if (pin == PIN_NUMA && load && plan_heeds_load(machine))
    prefer_quiet_cores(machine, load, plan, &order);
  bool as_openmp = pin == PIN_SPREAD || pin == PIN_CLOSE;
  if (as_openmp) pin_as_openmp(machine, (Pin)pin, plan->threads, &order);
  for (int thread = 0; thread < plan->threads; thread++)
    plan->cpus[thread] = pin == PIN_NONE ? UNPINNED : order.ids[thread % order.count];
  plan_find_borders(machine, plan);
  IdSet taken = plan_team_cpus(machine, plan);
  int cpus = as_openmp ? idset_count(&taken) : order.count;
  if (plan->threads > cpus && pin != PIN_STACKED && pin != PIN_NONE)
    notes_add(&plan->notes,
              text("There are %d threads on %d CPU%s, so some threads are pinned to the same CPU.",
                   plan->threads, cpus, plural(cpus)));
  if (pin >= 0 && pin != PIN_NUMA && pin != PIN_STACKED && pin != PIN_NONE &&
      is_as_pin_numa(machine, plan))
    plan_note_inert(plan, KNOB_PIN,
                    text("--pin %s changes nothing here: it gives the same CPUs as --pin numa.%s",
                         settings_get(&plan->asked, KNOB_PIN),
                         plan->threads > 1 ? " Try --pin stacked." : ""));
  return true;
}

IdSet plan_thread_cpus(const Machine *machine, const Plan *plan, int thread) {
  return plan->cpus[thread] == UNPINNED ? machine->usable : idset_of(plan->cpus[thread]);
}

void plan_positions(const Machine *machine, const Plan *plan, int *positions) {
  for (int thread = 0; thread < plan->threads; thread++) positions[thread] = thread;
  if (plan->cpus[0] == UNPINNED) return;
  int *next_position = allocate(machine->cpu_count + 1, sizeof *next_position); // on each CPU
  for (int thread = 0; thread < plan->threads; thread++)
    next_position[machine->cpu_by_id[plan->cpus[thread]] + 1]++;
  for (int cpu = 0; cpu < machine->cpu_count; cpu++) next_position[cpu + 1] += next_position[cpu];
  for (int thread = 0; thread < plan->threads; thread++)
    positions[thread] = next_position[machine->cpu_by_id[plan->cpus[thread]]]++;
  free(next_position);
}

void plan_find_borders(const Machine *machine, Plan *plan) {
  if (plan->cpus[0] == UNPINNED) return;
  int positions[THREAD_LIMIT], cpus[THREAD_LIMIT];
  plan_positions(machine, plan, positions);
  for (int thread = 0; thread < plan->threads; thread++)
    cpus[positions[thread]] = machine->cpu_by_id[plan->cpus[thread]];
  for (int position = 1; position < plan->threads; position++) {
    const Cpu *before = &machine->cpus[cpus[position - 1]], *cpu = &machine->cpus[cpus[position]];
    plan->borders[position] = 0;
    for (Level level = 0; level < LEVEL_COUNT; level++)
      plan->borders[position] |= (Border)((cpu->group[level] != before->group[level]) << level);
  }
}

IdSet plan_team_cpus(const Machine *machine, const Plan *plan) {
  IdSet cpus = plan_thread_cpus(machine, plan, 0);
  for (int thread = 1; thread < plan->threads; thread++) idset_add(&cpus, plan->cpus[thread]);
  return cpus;
}

double plan_cache_bytes(const Machine *machine, const Plan *plan, Level level) {
  IdSet cpus = plan_team_cpus(machine, plan);
  int caches = machine_groups_in(machine, &cpus, level);
  return cache_room(machine, &cpus, level) * MIN(plan->threads, caches) / caches;
}

Sources plan_sources(const Machine *machine, const Plan *plan, double bytes) {
  double room[FROM_MEMORY];
  for (From from = 0; from < FROM_MEMORY; from++)
    room[from] = plan_cache_bytes(machine, plan, (Level)(LEVEL_CORE + from));
  return sources_of(bytes, room);
}
