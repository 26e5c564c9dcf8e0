#include "engine/machine/acceptance.h"

#include "engine/base/series.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

// Healthy cores differ more in their loads, since some lie farther from the memory.
static const double least_arithmetic = 0.85, least_loads = 0.75, least_bandwidth = 0.85;
static const double least_size = 0.9, least_free = 0.25;

Contradiction profile_contradiction(const Machine *machine) {
  const Profile *p = machine->profile;
  const double noise = 1.15;
  const struct {
    const double *lesser, *greater;
    double most; // that the ratio of the two can be
    const char *words;
  } rules[] = {
      {&p->gemm_gflops, &p->core_gflops, 1.03, "one core's gemm is faster than its peak"},
      {&p->loaded_gemm_gflops, &p->loaded_core_gflops, 1.03,
       "the gemm of all cores is faster than their peak"},
      {&p->loaded_core_gflops, &p->core_gflops, noise,
       "a core is faster among busy cores than alone"},
      {&p->l2_gbs, &p->l1_gbs, noise, "L2 is faster than L1"},
      {&p->l3_gbs, &p->l2_gbs, noise, "L3 is faster than L2"},
      {&p->core_gbs, &p->l3_gbs, noise, "memory is faster than L3"},
      {&p->l1_ns, &p->l2_ns, 1, "L2 answers sooner than L1"},
      {&p->l2_ns, &p->l3_ns, 1, "L3 answers sooner than L2"},
      {&p->l3_ns, &p->small_page_ns, 0.5, "L3 answers hardly sooner than memory"},
      {&p->remote_core_gbs, &p->core_gbs, noise, "remote memory is faster than local memory"},
      {&p->core_gbs, &p->node_gbs, 1.25, "one core has more bandwidth than its NUMA node"},
      {&p->knee_gbs, &p->node_gbs, 1.25, "some cores have more bandwidth than their NUMA node"},
      {&p->core_read_gbs, &p->node_read_gbs, 1.25, "one core reads faster than its NUMA node"},
      {&p->node_gbs, &p->core_gbs, p->node_threads ? noise * p->node_threads : HUGE_VAL,
       "a NUMA node has more bandwidth than its cores together"}};
  for (int i = 0; i < COUNT_OF(rules); i++)
    if (*rules[i].lesser > rules[i].most * *rules[i].greater)
      return (Contradiction){
          {rules[i].lesser, rules[i].greater},
          text("Two figures of the profile contradict each other, so one is wrong: %s (%s and %s).",
               rules[i].words, figure_text(*rules[i].lesser).s, figure_text(*rules[i].greater).s)};
  return (Contradiction){0};
}

// Of the figures of one kind. With an even number, the higher of the two in the middle.
static double usual_among(const double *figures, const int *kinds, int count, int kind) {
  double *like = allocate(count + 1, sizeof *like);
  int found = 0;
  for (int i = 0; i < count; i++)
    if (kinds[i] == kind && !isnan(figures[i])) like[found++] = figures[i];
  for (int i = 0; i < found; i++) like[found] = fmax(like[found], like[i]);
  double usual = found ? summarise(like, found | 1).median : NAN;
  free(like);
  return usual;
}

// Their indices.
static IdSet below_their_like(const double *figures, const int *kinds, int count, double least) {
  IdSet low = {0};
  double usual = NAN;
  for (int i = 0; i < count; i++) {
    if (!i || kinds[i] != kinds[i - 1]) usual = usual_among(figures, kinds, count, kinds[i]);
    if (figures[i] < least * usual) idset_add(&low, i);
  }
  return low;
}

static IdSet slow_cpus(const Machine *machine, const double *figures, double least) {
  int kinds[ID_LIMIT];
  for (int i = 0; i < machine->cpu_count; i++) kinds[i] = machine->cpus[i].speed;
  IdSet indices = below_their_like(figures, kinds, machine->cpu_count, least), ids = {0};
  IDSET_EACH (i, &indices) idset_add(&ids, machine->cpus[i].id);
  return ids;
}

// NUMA nodes are alike if they have as many usable cores.
static IdSet low_nodes(const Machine *machine, const double *figures, double least) {
  int kinds[MOST_NODES];
  for (int node = 0; node < machine->node_count; node++) {
    IdSet cpus = machine->nodes[node].cpus;
    idset_intersect(&cpus, &machine->usable);
    kinds[node] = node_is_special(&machine->nodes[node])
                      ? -1 - node
                      : machine_groups_in(machine, &cpus, LEVEL_CORE);
  }
  IdSet indices = below_their_like(figures, kinds, machine->node_count, least), ids = {0};
  IDSET_EACH (node, &indices) idset_add(&ids, machine->nodes[node].id);
  return ids;
}

Outliers profile_outliers(const Machine *machine) {
  const Profile *p = machine->profile;
  double local[MOST_NODES];
  for (int node = 0; node < machine->node_count; node++)
    local[node] = p->pair_gbs[node * machine->node_count + node];
  return (Outliers){slow_cpus(machine, p->cpu_gflops, least_arithmetic),
                    slow_cpus(machine, p->cpu_gbs, least_loads),
                    low_nodes(machine, local, least_bandwidth)};
}

static void add(Concerns *concerns, const char *id, Text words) {
  concerns->list[concerns->count].id = id;
  concerns->list[concerns->count++].words = words;
}

// "CPUs 3,7 have", or "NUMA node 2 has".
static Text these_have(const char *what, const IdSet *ids) {
  int count = idset_count(ids);
  return text("%s%s %s %s", what, plural(count), idset_text(ids, 60).s, count > 1 ? "have" : "has");
}

static void name_outliers(const Machine *machine, Concerns *concerns) {
  Outliers outliers = profile_outliers(machine);
  if (idset_count(&outliers.slow_arithmetic))
    add(concerns, "slow-arithmetic",
        text("%s less than %s of the peak FLOP rate of like cores. Look for a lower clock, heat or "
             "other work.",
             these_have("CPU", &outliers.slow_arithmetic).s, percent_text(least_arithmetic).s));
  if (idset_count(&outliers.slow_loads))
    add(concerns, "slow-loads",
        text("%s less than %s of the memory bandwidth of like cores.",
             these_have("CPU", &outliers.slow_loads).s, percent_text(least_loads).s));
  if (idset_count(&outliers.slow_nodes))
    add(concerns, "slow-node",
        text("%s less than %s of the bandwidth of like NUMA nodes. Look for a missing or slow "
             "memory module, or other work.",
             these_have("NUMA node", &outliers.slow_nodes).s, percent_text(least_bandwidth).s));
}

static void judge_memory(const Machine *machine, Concerns *concerns) {
  const Profile *p = machine->profile;
  double sizes[MOST_NODES];
  IdSet full = {0};
  for (int node = 0; node < machine->node_count; node++) {
    // Among smaller ones, the kernel's own memory would pass for a missing module.
    sizes[node] = fmax(machine->nodes[node].bytes, 8.0 * GIB);
    if (p->free_bytes[node] < least_free * machine->nodes[node].bytes)
      idset_add(&full, machine->nodes[node].id);
  }
  IdSet small = low_nodes(machine, sizes, least_size);
  if (idset_count(&small))
    add(concerns, "small-node",
        text("%s less memory than like NUMA nodes. Look for a missing memory module.",
             these_have("NUMA node", &small).s));
  if (idset_count(&full))
    add(concerns, "full-node",
        text("%s less than %s of the memory free, so Linux may put a job's pages on other NUMA "
             "nodes. Cached files often fill it.",
             these_have("NUMA node", &full).s, percent_text(least_free).s));
  if (machine->configuration.numa_balancing > 0)
    add(concerns, "numa-balancing",
        text("NUMA balancing is on. Its page faults cost time in jobs that are pinned and placed "
             "already (sysctl kernel.numa_balancing)."));
  if (machine->configuration.zone_reclaim_mode > 0)
    add(concerns, "zone-reclaim",
        text("vm.zone_reclaim_mode is %d, so a job stalls while Linux drops cached files from a "
             "full NUMA node.",
             machine->configuration.zone_reclaim_mode));
}

static void judge_settings(const Configuration *settings, Concerns *concerns) {
  // These two drivers choose the clock themselves, and reach the highest under powersave too.
  bool own_clock = words_hold(settings->scaling_driver, "intel_pstate") ||
                   words_hold(settings->scaling_driver, "amd-pstate-epp");
  if (strchr(settings->governor, ' '))
    add(concerns, "governor",
        text("The CPUs have different frequency governors: %s.", settings->governor));
  else if (!strcmp(settings->governor, "powersave") && !own_clock)
    add(concerns, "governor",
        text("The frequency governor powersave keeps the cores at their lowest clock."));
  if (!strcmp(settings->huge_pages, "never"))
    add(concerns, "huge-pages",
        text("Transparent huge pages are off, so large arrays miss the TLB more often."));
  if (idset_count(&settings->offline_cpus) && !strstr(settings->smt, "off"))
    add(concerns, "offline-cpus",
        text("%s been taken offline.", these_have("CPU", &settings->offline_cpus).s));
}

Concerns profile_concerns(const Machine *machine) {
  Concerns concerns = {0};
  Contradiction contradiction = profile_contradiction(machine);
  if (*contradiction.figures) add(&concerns, "contradiction", contradiction.words);
  name_outliers(machine, &concerns);
  if (machine->node_count > 1) judge_memory(machine, &concerns);
  judge_settings(&machine->configuration, &concerns);
  return concerns;
}
