// The ceilings of work that waits for one cache line at a time, so that bandwidth does not matter.
#include "engine/reasons/model/model.h"

// Of the thread that waits longest, since the others wait for it at the barrier.
static double memory_ns(Model *model, bool small_pages) {
  const Machine *machine = model->machine;
  double longest = 0, shares[MOST_NODES];
  IDSET_EACH (id, &model->cpus) {
    int home = MAX(machine_home(machine, id), 0);
    const double *latency = model->profile->latency_ns + (ptrdiff_t)home * machine->node_count;
    double ns = small_pages ? model->profile->small_page_ns - latency[home] : 0;
    traffic_shares(model, home, shares);
    for (int node = 0; node < machine->node_count; node++)
      if (shares[node] > 0) ns += shares[node] * latency[node];
    if (isnan(ns)) return NAN;
    longest = fmax(longest, ns);
  }
  return longest;
}

static void bound_by_latency(Model *model) {
  const Profile *p = model->profile;
  const Plan *plan = model->plan;
  double page = (double)plan_page_bytes(model->machine, plan, (int64_t)model->demand->footprint);
  bool walks = page == (double)model->machine->page_bytes &&
               model->demand->footprint / plan->threads > TLB_PAGES * page;
  const double latencies[FROM_COUNT] = {p->l1_ns, p->l2_ns, p->l3_ns, memory_ns(model, walks)};
  double ns = 0;
  for (From from = 0; from < FROM_COUNT; from++)
    if (model->sources.share[from] > 0) ns += model->sources.share[from] * latencies[from];
  Text name = text("the latency of %s", sources_text(&model->sources).s);
  if (isnan(ns)) lack(model, name.s);
  if (walks && model->sources.share[FROM_MEMORY] < 1) lack(model, "TLB misses on data in a cache");
  add_time_ceiling(model, 1e-9 * ns * model->demand->step.operations, name);
}

// Of an increment on a line that the cores on the two sides of a border share.
static double increment_across(const Profile *profile, Border border) {
  return border >> LEVEL_PACKAGE ? profile->socket_increment_ns
         : border_height(border) ? profile->far_increment_ns
                                 : profile->shared_increment_ns;
}

// Those who meet at a gate have its line in turn, and the farther apart they are, the longer that
// takes.
static double gates_ns(const Model *model, Range threads) {
  if (range_length(threads) == 1) return 0;
  const Profile *p = model->profile;
  Range branches[MOST_BRANCHES];
  int count = borders_branch(model->plan->borders, threads, branches);
  double below = 0, distance = increment_across(p, model->plan->borders[branches[1].begin]) /
                               p->shared_increment_ns;
  for (int i = 0; i < count; i++) below = fmax(below, gates_ns(model, branches[i]));
  return below + p->barrier_ns * count / 2 * fmax(distance, 1);
}

double barrier_ns(const Model *model) { return gates_ns(model, (Range){0, model->plan->threads}); }

// The cores that share a line have it in turn, and all wait for the slowest line.
static double shared_line_ns(const Model *model, int sharers) {
  const Plan *plan = model->plan;
  double slowest = 0;
  for (int first = 0; first + 1 < plan->threads; first += sharers) {
    int count = MIN(sharers, plan->threads - first);
    double hops = 0;
    for (int at = first + 1; at < first + count; at++)
      hops += increment_across(model->profile, plan->borders[at]);
    if (isnan(hops)) return NAN;
    slowest = fmax(slowest, hops / (count - 1) * count / 2);
  }
  return slowest;
}

static void bound_by_sharing(Model *model) {
  int sharers = model->demand->line_sharers;
  double ns = sharers > 1 ? shared_line_ns(model, sharers) : model->profile->increment_ns;
  if (isnan(ns))
    lack(model, sharers > 1 ? "a cache line that these cores share" : "an atomic increment");
  add_time_ceiling(model, 1e-9 * ns * model->demand->step.operations,
                   sharers > 1 ? text("%d cores taking turns on a cache line", sharers)
                               : text("an atomic increment in L1"));
}

void bound_by_counter(Model *model) {
  const Plan *plan = model->plan;
  // There is work between two turns, so the line moves for each.
  double ns = 2 * shared_line_ns(model, plan->threads) / plan->threads;
  if (machine_groups_in(model->machine, &model->cpus, LEVEL_CORE) < plan->threads) ns = NAN;
  if (isnan(ns) && model->demand->tiny_chunks) lack(model, "the cost of such small chunks");
  int64_t count = plan->arrays->count,
          chunk = loop_chunk(plan->chunk, divide_up(count, plan->threads));
  add_time_ceiling(model, 1e-9 * ns * (double)(chunk > 0 ? divide_up(count, chunk) : plan->threads),
                   text("the counter that hands out chunks"));
}

void bound_by_waits(Model *model) {
  if (machine_groups_in(model->machine, &model->cpus, LEVEL_CORE) < model->plan->threads)
    lack(model, "threads that share a core");
  else if (model->demand->access == ACCESS_DEPENDENT)
    bound_by_latency(model);
  else
    bound_by_sharing(model);
}
