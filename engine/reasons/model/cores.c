// The ceilings that lie in each core, and in who shares it.
#include "engine/reasons/model/model.h"

#include <stdlib.h>

// Where the firmware does not tell: a hop within a socket, as a share of the cost of the farthest.
static const double near_hop = 0.25;

// From 0 for a CPU's own node to 1 for its farthest.
static double remoteness(const Model *model, const Cpu *cpu, int node, int farthest) {
  const Machine *machine = model->machine;
  if (cpu->node < 0 || idset_has(&machine->nodes[node].cpus, cpu->id)) return cpu->node < 0;
  int row = cpu->node * machine->node_count;
  const double *latency = model->profile->latency_ns + row;
  const int *distance = machine->distance + row;
  double measured = (latency[node] - latency[cpu->node]) / (latency[farthest] - latency[cpu->node]);
  if (isfinite(measured)) return CLAMP(measured, 0, 1);
  if (distance[node] < distance[farthest])
    return fmax(distance[node] - distance[cpu->node], 0) /
           fmax(distance[farthest] - distance[cpu->node], 1);
  return nodes_share_a_socket(machine, cpu->node, node) && node != farthest &&
                 machine->group_count[LEVEL_PACKAGE] > 1
             ? near_hop
             : 1;
}

// What a whole core does with this data. `cpu` NULL takes it to be local.
static double core_gbs(Model *model, const Cpu *cpu) {
  const Profile *p = model->profile;
  const double *reloads = model->demand->reloads, read = either(p->core_read_gbs, p->core_gbs);
  const double rates[FROM_COUNT] = {
      p->l1_gbs, p->l2_gbs,
      either(p->l3_gbs,
             model->machine->cpus->llc_bytes > model->machine->cpus->l2_bytes ? NAN : p->l2_gbs),
      1 / ((model->moved - reloads[FROM_MEMORY]) /
               (model->demand->reads_only ? read : p->core_gbs) +
           reloads[FROM_MEMORY] / read)};
  double slowdown = 1, seconds = 0;
  int farthest = cpu ? machine_remote_node(model->machine, cpu->id) : 0;
  double shares[MOST_NODES];
  if (cpu) traffic_shares(model, cpu->node, shares);
  for (int node = 0; cpu && node < model->machine->node_count; node++) {
    double far = shares[node] > 0 ? shares[node] * remoteness(model, cpu, node, farthest) : 0;
    // A page that straddles two threads' parts needs no figure.
    if (far > (isnan(p->remote_core_gbs) ? 1 - SLIGHT : 0))
      slowdown += far * (MAX(1, p->core_gbs / p->remote_core_gbs) - 1);
  }
  for (From from = 0; from < FROM_COUNT; from++)
    if (model->sources.share[from] > 0)
      seconds += model->sources.share[from] / rates[from] * (from == FROM_MEMORY ? slowdown : 1);
  for (From from = FROM_L2; from < FROM_MEMORY; from++) // two of axpy's three numbers are loads
    seconds += either(reloads[from] / (rates[from] * 2 / 3), 0);
  if (isnan(seconds) && !model->demand->compute_bound)
    lack(model, isnan(slowdown) && model->sources.share[FROM_MEMORY] == 1 ? "remote memory"
                                                                          : "the caches");
  return fmin(1 / seconds, model->flops_gbs);
}

static Text cores_name(const Model *model, int cores, double gbs) {
  return gbs == model->flops_gbs ? text("the peak FLOP rate of %d core%s", cores, plural(cores))
                                 : text("%d core%s reading from %s", cores, plural(cores),
                                        sources_text(&model->sources).s);
}

typedef struct {
  double shared, loaded, far, slowest;
  int most_on_a_cpu;
} Speeds;

static Speeds add_up_threads(Model *model, double local, double cores) {
  const Machine *machine = model->machine;
  int threads = model->plan->threads,
      *on_cpu = allocate(2 * (int64_t)machine->cpu_count, sizeof(int)),
      *on_core = on_cpu + machine->cpu_count;
  bool pinned = model->plan->cpus[0] != UNPINNED;
  for (int i = 0; pinned && i < threads; i++) {
    const Cpu *cpu = machine_cpu(machine, model->plan->cpus[i]);
    on_cpu[cpu->group[LEVEL_CPU]]++;
    on_core[cpu->group[LEVEL_CORE]]++;
  }
  Speeds speeds = {.slowest = INFINITY,
                   .most_on_a_cpu = (int)divide_up(threads, idset_count(&machine->usable))};
  for (int i = 0; i < threads; i++) {
    const Cpu *cpu =
        machine_cpu(machine, pinned ? model->plan->cpus[i] : model->placed->threads[i].cpu);
    if (!cpu) cpu = machine->cpus;
    double share = pinned ? 1.0 / on_core[cpu->group[LEVEL_CORE]] : cores / threads,
           other = model->placed->cpus[cpu->group[LEVEL_CPU]].other,
           // Against one that never sleeps, a thread still gets half.
        ours = pinned && other >= NOTABLE_LOAD / 2 ? fmax(1 - other, 0.5) : 1,
           far = share * ours * core_gbs(model, cpu);
    speeds.shared += share * local;
    speeds.loaded += share * ours * local;
    speeds.far += far;
    speeds.slowest = fmin(speeds.slowest, far);
    speeds.most_on_a_cpu = MAX(speeds.most_on_a_cpu, on_cpu[cpu->group[LEVEL_CPU]]);
  }
  free(on_cpu);
  return speeds;
}

// The latest of a series of ceilings, each of which includes the effects of those before it.
typedef struct {
  double gbs;
  Text name;
} Bound;

static void lower_to(Model *model, Bound *bound, double gbs, Text name) {
  if (gbs < SLIGHT * bound->gbs) {
    add_ceiling(model, bound->gbs, bound->name);
    bound->name = name;
  }
  bound->gbs = fmin(bound->gbs, gbs);
}

void bound_by_cores(Model *model) {
  const Demand *demand = model->demand;
  const Machine *machine = model->machine;
  const Plan *plan = model->plan;
  int cores = MIN(plan->threads, machine_groups_in(machine, &machine->usable, LEVEL_CORE)),
      used = machine_groups_in(machine, &model->cpus, LEVEL_CORE);
  double local = core_gbs(model, NULL), quota = machine->limits.cpu_quota;
  Bound bound = {cores * local, cores_name(model, cores, local)};
  double reached = isnan(model->practical_share)
                       ? 1
                       : fmin(model->practical_share * model->flops_gbs / local, 1);
  if (demand->practical_peak.name)
    lower_to(model, &bound, cores * local * reached, text("%s", demand->practical_peak.name));
  model->flops_gbs = fmin(model->flops_gbs, model->practical_share * model->flops_gbs);
  Speeds speeds = add_up_threads(model, local * reached, cores);
  lower_to(model, &bound, speeds.shared,
           text("%d core%s shared by %d threads", used, plural(used), plan->threads));
  lower_to(model, &bound, speeds.loaded, text("the CPU time left by other work"));
  lower_to(model, &bound, speeds.far, text("remote memory bandwidth"));
  if (plan->schedule == SCHEDULE_STATIC ||
      (plan->chunk == CHUNK_BLOCK && plan->schedule != SCHEDULE_STEAL))
    lower_to(model, &bound, plan->threads * speeds.slowest, text("the slowest thread"));
  if (demand->busiest_thread.pieces)
    lower_to(model, &bound, local * reached / demand->busiest_thread.share,
             text("the thread with the most %s", demand->busiest_thread.pieces));
  lower_to(model, &bound, bound.gbs * quota / MIN(plan->threads, idset_count(&model->cpus)),
           text("a cgroup quota of %.3g CPUs", quota));
  double idle_ns = speeds.most_on_a_cpu > 1 ? (speeds.most_on_a_cpu - 1) * model->profile->switch_ns
                                            : barrier_ns(model);
  lower_to(model, &bound, demand->step.bytes / (demand->step.bytes / bound.gbs + idle_ns),
           text("%s", speeds.most_on_a_cpu > 1 ? "switching between threads"
                                               : "the time spent in barriers"));
  add_ceiling(model, bound.gbs, bound.name);
}
