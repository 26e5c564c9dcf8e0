// One array on one NUMA node, which each node's cores, and each of its own cores, stream in turn.
// That takes a small part of the time of a trial for each.
#include "engine/workloads/calibration/probes.h"

#include "engine/base/series.h"
#include "engine/workloads/common/peak.h"
#include "engine/workloads/latency/latency.h"

#include <math.h>
#include <stdlib.h>

// A core streams short slices, and the best counts: interruptions only ever slow one down.
enum { PASSES = 3, SLICE_ELEMENTS = MIB, SLICES = 4, CHAIN_WALKS = 3, MOST_HOMES = 8 };

typedef struct {
  Survey found; // first, for those who know only that
  Lab *lab;
  AxpyKernel *axpy;
  Region *x, *y, *chain;
  int64_t elements, lines;
  const Link *link; // no line is loaded twice, so none is found in a cache
  int64_t next_slice;
  _Atomic int64_t added; // to all of y

  Range team; // the positions that work now
  Barrier *barrier;
  double times[PASSES + 2];
  int time_count;
  double best;
} Surveying;

static void fill_chain(void *state, Range lines) {
  const Surveying *s = state;
  chain_lay((Link *)s->chain->data, (Range){0, s->lines}, lines);
}

static void fill_vectors(void *state, Range elements) {
  const Surveying *s = state;
  for (int64_t i = elements.begin; i < elements.end; i++) {
    ((double *)s->x->data)[i] = 1;
    ((double *)s->y->data)[i] = 0;
  }
}

static void stream(Surveying *s, Range elements) {
  double *y = (double *)s->y->data + elements.begin;
  s->axpy(range_length(elements), 1, (double *)s->x->data + elements.begin, y, y);
  s->added += range_length(elements);
}

static double gbs_of(int64_t elements, double seconds) {
  return 3 * sizeof(double) * (double)elements / seconds / 1e9;
}

static void note_time(void *state) {
  Surveying *s = state;
  s->times[s->time_count++] = clock_now();
}

static void stream_together(Worker *worker, void *state) {
  Surveying *s = state;
  if (worker->position < s->team.begin || worker->position >= s->team.end) return;
  Range own = range_part(s->elements, CACHE_LINE, worker->position - (int)s->team.begin,
                         (int)range_length(s->team));
  for (int pass = 0; barrier_wait(s->barrier, worker, note_time, s) && pass <= PASSES; pass++)
    stream(s, own);
}

static void stream_alone(Worker *worker, void *state) {
  Surveying *s = state;
  int64_t length = MIN(SLICE_ELEMENTS, s->elements);
  for (int slice = 0; worker->position == s->team.begin && slice < SLICES; slice++) {
    int64_t begin = s->next_slice++ % (s->elements / length) * length;
    double began = clock_now();
    stream(s, (Range){begin, begin + length});
    s->best = fmax(s->best, gbs_of(length, clock_now() - began));
  }
}

static void follow_chain(Worker *worker, void *state) {
  Surveying *s = state;
  for (int walk = 0; worker->position == s->team.begin && walk < CHAIN_WALKS; walk++) {
    double began = clock_now();
    s->link = chain_follow(s->link);
    s->best = fmin(s->best, 1e9 * (clock_now() - began) / CHAIN_LOADS);
  }
}

static double run_best(Surveying *s, Job *job, Range team) {
  s->team = team;
  s->best = NAN;
  return team_run(s->lab->team, job, s) ? s->best : NAN;
}

// The first pass takes the data out of the caches of those who had it before.
static double bandwidth_of(Surveying *s, Range team) {
  double rates[PASSES];
  s->team = team;
  s->barrier = barrier_create(s->lab->plan->borders, team);
  s->time_count = 0;
  bool finished = team_run(s->lab->team, stream_together, s);
  barrier_free(s->barrier);
  for (int pass = 0; finished && pass < PASSES; pass++)
    rates[pass] = gbs_of(s->elements, s->times[pass + 2] - s->times[pass + 1]);
  return finished ? summarise(rates, PASSES).median : NAN;
}

// On a machine of many NUMA nodes: the node's own cores, and some at even steps round the others.
static bool is_wanted(const Machine *machine, int home, int node) {
  int count = machine->node_count;
  return (home - node + count) % count % divide_up(count, MOST_HOMES) == 0 ||
         machine->nodes[home].remote == node;
}

static void measure(Surveying *s) {
  const Machine *machine = s->lab->machine;
  const Plan *plan = s->lab->plan;
  int positions[THREAD_LIMIT],
      cpus[THREAD_LIMIT] = {0},
      node = plan->touch == TOUCH_NODE ? plan->touch_node : plan_touched_node(machine, plan, 0);
  double peaks[THREAD_LIMIT];
  plan_positions(machine, plan, positions);
  peak_measure_each(s->lab, peaks);
  for (int thread = 0; thread < plan->threads; thread++) {
    cpus[positions[thread]] = machine->cpu_by_id[plan->cpus[thread]];
    s->found.cpu_gflops[cpus[positions[thread]]] = peaks[thread];
  }
  for (Range team = {0, 1}; team.begin < plan->threads; team = (Range){team.end, team.end + 1}) {
    int home = machine->cpus[cpus[team.begin]].node;
    while (team.end < plan->threads && machine->cpus[cpus[team.end]].node == home) team.end++;
    if (home < 0 || !is_wanted(machine, home, node)) continue;
    s->found.gbs[home] = bandwidth_of(s, team);
    for (int64_t at = team.begin; home == node && at < team.end; at++)
      s->found.cpu_gbs[cpus[at]] = run_best(s, stream_alone, (Range){at, at + 1});
    s->found.latency_ns[home] = run_best(s, follow_chain, team);
  }
}

static bool prepare(Lab *lab, void *state) {
  Surveying *s = state;
  s->lab = lab;
  s->axpy = kernels_for(lab->plan->isa, TYPE_F64)->axpy;
  s->elements = lab->plan->demand.size;
  s->lines = MAX((int64_t)lab->plan->demand.footprint / CACHE_LINE, 2);
  for (int i = 0; i < MOST_NODES; i++) s->found.gbs[i] = s->found.latency_ns[i] = NAN;
  for (int i = 0; i < ID_LIMIT; i++) s->found.cpu_gflops[i] = s->found.cpu_gbs[i] = NAN;
  int64_t bytes = s->elements * (int64_t)sizeof(double);
  // The chain comes first, so that the vectors drive it out of the caches.
  if (!lab_has_room(lab, 2 * lab->plan->demand.footprint) ||
      !(s->chain = lab_array(lab, "chain", s->lines * CACHE_LINE)) ||
      !lab_fill(lab, lab_loop_shape(lab, 1, MIB / 4), s->lines, fill_chain, s) ||
      !(s->x = lab_array(lab, "x", bytes)) || !(s->y = lab_array(lab, "y", bytes)) ||
      !lab_fill(lab, lab_loop_shape(lab, CACHE_LINE, MIB), s->elements, fill_vectors, s))
    return false;
  s->link = (const Link *)s->chain->data;
  measure(s);
  return !*lab->supervisor.cancel;
}

static bool verify(Lab *lab, void *state) {
  const Surveying *s = state;
  int64_t sum = 0;
  for (int64_t i = 0; i < s->elements; i++) sum += (int64_t)((const double *)s->y->data)[i];
  return sum == s->added || fail(&lab->error, "the sum of what was streamed is wrong");
}

static void release(void *state) {
  Surveying *s = state;
  region_free(s->chain);
  region_free(s->x);
  region_free(s->y);
}

const Executor survey_executor = {
    .state_size = sizeof(Surveying), .prepare = prepare, .verify = verify, .release = release};
