// The ceilings that many cores meet together.
#include "engine/reasons/model/model.h"

#include "engine/reasons/reasons.h"

#include <stdlib.h>

// Who works on whose pages. The tables are by NUMA node.
typedef struct {
  int *threads;   // that are at home there
  double *parts;  // their share of all the work
  double *shares; // [home][node]: of the work of those threads, the share on that node's pages
} Flows;

static Flows flows_of(const Model *model) {
  const Machine *machine = model->machine;
  int nodes = machine->node_count, positions[THREAD_LIMIT];
  Flows flows = {allocate(nodes, sizeof(int)), allocate(nodes, sizeof(double)),
                 allocate((int64_t)nodes * nodes, sizeof(double))};
  plan_positions(machine, model->plan, positions);
  for (int i = 0; i < model->plan->threads; i++) {
    int home = MAX(machine_home(machine, model->placed->threads[i].cpu), 0);
    flows.threads[home]++;
    flows.parts[home] += part_weight(model->plan, positions[i]) / model->plan->threads;
  }
  for (int home = 0; home < nodes; home++)
    if (flows.threads[home]) traffic_shares(model, home, flows.shares + (int64_t)home * nodes);
  return flows;
}

// What is asked of one NUMA node's memory.
typedef struct {
  double share;       // of all the work
  double askers;      // threads at a time, on average
  double none, one;   // the chance that so many ask at a given moment
  double remote_cost; // the time of its bytes, if it serves them as it does each asker's node alone
} Load;

static Load load_on(const Model *model, const Flows *flows, int node) {
  const Profile *p = model->profile;
  int nodes = model->machine->node_count;
  double local = either(p->pair_gbs[node * nodes + node], p->node_gbs);
  Load load = {.none = 1};
  for (int home = 0; home < nodes; home++) {
    double own = fmin(flows->shares[home * nodes + node], 1), threads = flows->threads[home];
    if (!(own > 0)) continue;
    double none = pow(1 - own, threads), one = threads * own * pow(1 - own, threads - 1);
    load.share += own * flows->parts[home];
    load.askers += own * threads;
    load.one = load.one * none + load.none * one;
    load.none *= none;
    load.remote_cost +=
        own * flows->parts[home] * fmax(local / p->pair_gbs[home * nodes + node], 1);
  }
  load.remote_cost /= load.share;
  return load;
}

// A node delivers only while some thread is asking it, and threads that wander often meet. `asked`
// is what they would draw from a memory without a limit.
static double delivered_gbs(const Saturation *curve, const Load *load, double asked) {
  double cores_each = asked / load->askers / curve->core_gbs, several = 1 - load->none - load->one;
  return load->one * saturation_gbs(curve, cores_each) +
         (several > 1e-9
              ? several * saturation_gbs(curve, cores_each * (load->askers - load->one) / several)
              : 0);
}

// A rate of the whole team, and the load of the NUMA node that holds it there.
typedef struct {
  double gbs;
  Load load;
  int node;
  double slowdown;
} Limit;

static void bound_by_nodes(Model *model, const Flows *flows, const Saturation *curve,
                           double bytes_each) {
  const Machine *machine = model->machine;
  double asked = model->demand->step.bytes / model->seconds / 1e9 * bytes_each;
  // While few cores are at work, a slow link holds up only those who use it.
  double crowding = (double)machine_groups_in(machine, &model->cpus, LEVEL_CORE) /
                    machine->group_count[LEVEL_CORE];
  Limit full = {INFINITY}, reached = {INFINITY};
  int serving = 0;
  for (int node = 0; node < machine->node_count; node++) {
    Load load = load_on(model, flows, node);
    if (!(load.share > 0.01)) continue;
    serving++;
    double slowdown = 1 + (load.remote_cost - 1) * crowding;
    Limit most = {curve->node_gbs / slowdown / load.share, load, node, slowdown}, likely = most;
    likely.gbs = delivered_gbs(curve, &load, asked * load.share * slowdown) / slowdown / load.share;
    if (most.gbs < full.gbs) full = most;
    if (likely.gbs < reached.gbs) reached = likely;
  }
  model->prediction->remote_cost = full.slowdown;
  bool one = serving == 1 || full.load.share * serving > 1.5;
  Text who =
      one ? text("NUMA node %d", machine->nodes[full.node].id) : text("%d NUMA nodes", serving);
  // Or else a rate above all that the memory can deliver would go by its name.
  const char *helped =
      model->sources.share[FROM_MEMORY] < 1 - 2 * NOTABLE_SOURCE ? " plus caches" : "";
  add_ceiling(model, full.gbs / bytes_each,
              machine->node_count == 1 ? text("the memory bandwidth%s", helped)
              : one && full.load.share < 0.9
                  ? text("%s with %s of the work", who.s, percent_text(full.load.share).s)
              : full.slowdown > 1 / SLIGHT
                  ? text("%s serving remote cores", who.s)
                  : text("%s%s memory bandwidth%s", who.s, one ? "'s" : "'", helped));
  if (reached.gbs < SLIGHT * fmin(full.gbs, asked))
    add_ceiling(model, reached.gbs / bytes_each,
                reached.load.none > 0.1 ? text("%d NUMA nodes, unevenly loaded", serving)
                                        : text("cores that begin to queue for memory"));
}

// `scale` turns a figure of axpy into one of the counted bytes.
static void bound_by_links(Model *model, const Flows *flows, double scale) {
  const Machine *machine = model->machine;
  int nodes = machine->node_count;
  double pair = INFINITY, crossing = 0;
  for (int home = 0; home < nodes; home++) {
    for (int node = 0; flows->threads[home] && node < nodes; node++) {
      double part = flows->parts[home] * flows->shares[home * nodes + node];
      if (home == node || !(part > 0)) continue;
      pair = fmin(pair, model->profile->pair_gbs[home * nodes + node] / part);
      if (machine->group_count[LEVEL_PACKAGE] == 1 || !nodes_share_a_socket(machine, home, node))
        crossing += part;
    }
  }
  add_ceiling(model, fmin(pair, model->profile->remote_gbs / crossing) * scale,
              text("the links between NUMA nodes"));
}

static void bound_by_flows(Model *model, double bytes_each) {
  const Profile *p = model->profile;
  Saturation curve = saturation_of(model->machine, model->demand->reads_only);
  Flows flows = flows_of(model);
  if (isnan(curve.node_gbs) && model->plan->threads > 1 && !model->demand->compute_bound)
    lack(model, "a whole NUMA node's bandwidth");
  if (!isnan(curve.node_gbs)) bound_by_nodes(model, &flows, &curve, bytes_each);
  // No calibration has seen the cores of one node draw more than its own memory gives.
  int most_threads = 0;
  for (int home = 0; home < model->machine->node_count; home++)
    most_threads = MAX(most_threads, flows.threads[home]);
  double drawn = saturation_gbs(&curve, machine_cores_in_a_domain(model->machine, &model->cpus)) *
                 model->plan->threads / most_threads / bytes_each;
  if (!isnan(curve.node_gbs) && model->placed->local < SLIGHT &&
      drawn < 0.999 * model->demand->step.bytes / model->seconds / 1e9)
    add_ceiling(model, drawn, text("the busiest NUMA node's cores"));
  bound_by_links(model, &flows, either(curve.node_gbs / p->node_gbs, 1) / bytes_each);
  free(flows.threads);
  free(flows.parts);
  free(flows.shares);
}

void bound_by_memory(Model *model) {
  const Profile *p = model->profile;
  const double *from = model->sources.share;
  int groups = machine_groups_in(model->machine, &model->cpus, LEVEL_LLC);
  double bytes_each = from[FROM_MEMORY] * model->moved;
  if (p->node_threads &&
      machine_cores_in_a_domain(model->machine, &model->cpus) > p->node_threads) {
    if (!model->demand->compute_bound && (bytes_each > 0 || from[FROM_L3] > 0))
      lack(
          model,
          text("more than %d thread%s on a NUMA node", p->node_threads, plural(p->node_threads)).s);
    return;
  }
  if (bytes_each > 0) bound_by_flows(model, bytes_each);
  // Sub-NUMA clusters have a part of an L3 each.
  int parts = MAX(groups, machine_groups_in(model->machine, &model->cpus, LEVEL_DOMAIN));
  if (from[FROM_L3] > 0 && model->plan->threads > 1)
    add_ceiling(model, parts * p->shared_l3_gbs / from[FROM_L3],
                text("the bandwidth of %d L3 cache%s", groups, plural(groups)));
  add_ceiling(model,
              groups * p->l3_group_gbs *
                  (model->demand->reads_only ? either(p->node_read_gbs / p->node_gbs, 1) : 1) /
                  bytes_each,
              text("L3-to-memory bandwidth (%d L3%s)", groups, plural(groups)));
}
