// What is planned for teams of 1 to 512 threads, on real machines.
#include "tests/support/test.h"

#include "engine/reasons/model/placed.h"
#include "engine/runtime/loop.h"
#include "engine/snapshot/profile_file.h"
#include "engine/workloads/gemm/gemm.h"

#include <glob.h>

enum { MOST_THREADS = 512 };

typedef struct {
  const Machine *machine;
  const Plan *plan;
  const Cpu *cpus[MOST_THREADS]; // by position
  Text name;
} Placed;

typedef void TeamCheck(const Placed *team);

static void check_machine(const Machine *machine, const char *words, TeamCheck *property) {
  for (int threads = 1; threads <= MOST_THREADS; threads += thorough() || threads < 20 ? 1 : 13) {
    Placed team = {machine,
                   .name = text("%s threads=%d pin=%s", words, threads,
                                (const char *[]){"numa", "cores", "numa", "random"}[threads % 4])};
    int positions[MOST_THREADS];
    team.plan = plan_of(machine, team.name.s);
    plan_positions(machine, team.plan, positions);
    for (int i = 0; i < threads; i++)
      team.cpus[positions[i]] = machine_cpu(machine, team.plan->cpus[i]);
    text_add(&team.name, " on %s", machine->name);
    property(&team);
  }
}

static void check_everywhere(const char *words, TeamCheck *property) {
  for (int i = 0; profile_shipped(i); i++) {
    Machine *machine = machine_named(profile_shipped(i), &(Error){""});
    check_machine(machine, words, property);
    machine_free(machine);
  }
  glob_t found;
  assert_int_equal(glob(corpus_path("topologies/*.xml"), 0, NULL, &found), 0);
  for (size_t i = 0; i < found.gl_pathc; i++) {
    Machine *machine = model(found.gl_pathv[i]);
    check_machine(machine, words, property);
    machine_free(machine);
  }
  globfree(&found);
}

static bool share(const Placed *team, int64_t a, int64_t b, Level level) {
  return team->cpus[a]->group[level] == team->cpus[b]->group[level];
}

// Returns its depth.
static int check_gate(const Placed *team, Range threads) {
  if (range_length(threads) == 1) return 0;
  Range branches[MOST_BRANCHES];
  int count = borders_branch(team->plan->borders, threads, branches), depth = 0;
  check(count >= 2 && count <= MOST_BRANCHES && branches->begin == threads.begin &&
            branches[count - 1].end == threads.end,
        "%s: a gate has %d members", team->name.s, count);
  for (int i = 0; i < count; i++) {
    assert_true(range_length(branches[i]) > 0 && (!i || branches[i].begin == branches[i - 1].end));
    // A cache, a NUMA node or a socket is cut only by a gate that has no thread from outside it.
    for (Level level = LEVEL_LLC; i && level < LEVEL_COUNT; level++)
      check(!share(team, branches[i].begin - 1, branches[i].begin, level) ||
                share(team, threads.begin, threads.end - 1, level),
            "%s: a gate cuts level %d at %d", team->name.s, level, (int)branches[i].begin);
    int below = check_gate(team, branches[i]);
    depth = MAX(depth, below);
  }
  return depth + 1;
}

static void barrier_follows_the_topology(const Placed *team) {
  int depth = check_gate(team, (Range){0, team->plan->threads});
  check(depth <= 6, "%s: the barrier is %d gates deep", team->name.s, depth);
}

TEST(the_barrier_has_small_gates_that_follow_the_topology) {
  check_everywhere("axpy", barrier_follows_the_topology);
}

static int distance(const Placed *team, int64_t a, int64_t b) {
  return !share(team, a, b, LEVEL_LLC) + !share(team, a, b, LEVEL_DOMAIN) +
         !share(team, a, b, LEVEL_PACKAGE);
}

// One thief takes everything, an index from each block.
static void thief_goes_outwards(const Placed *team) {
  static const atomic_bool never;
  int threads = team->plan->threads, thief = threads * 2 / 3, farthest = 0;
  IdSet robbed = {0};
  Loop *loop = loop_create((LoopShape){SCHEDULE_STEAL, threads, 1, 1, 1, team->plan->borders});
  Cursor cursor = loop_begin(loop, &(Worker){.cancel = &never}, thief, threads);
  for (Range range; loop_next(&cursor, &range); idset_add(&robbed, (int)range.begin)) {
    check(distance(team, thief, range.begin) >= farthest && !idset_has(&robbed, (int)range.begin),
          "%s: thread %d robs %d too late", team->name.s, thief, (int)range.begin);
    farthest = distance(team, thief, range.begin);
  }
  assert_int_equal(idset_count(&robbed), threads);
  loop_free(loop);
}

TEST(thieves_rob_near_neighbours_first) { check_everywhere("axpy", thief_goes_outwards); }

static void groups_keep_to_their_caches(const Placed *team) {
  const Plan *plan = team->plan;
  const GemmPlan *gemm = gemm_plan(plan);
  double work = 0;
  for (int position = 0; position < plan->threads;) {
    GemmPart part = gemm_part(plan, position);
    assert_int_equal(part.group.begin, position);
    position = (int)part.group.end;
    work += (double)range_length(part.columns) * (double)range_length(part.depth);
    bool claimed =
        strstr(gemm->reason.s, "its own panel") || strstr(gemm->reason.s, "in one last-level");
    check(share(team, part.group.begin, position - 1, LEVEL_LLC) || !(gemm->pack_b || claimed),
          "%s: a panel of B spans two caches", team->name.s);
  }
  assert_true(work == (double)gemm->n * (double)gemm->k);
  double excess = gemm_largest_share(plan) * plan->threads;
  check(excess < 1.25 || plan->threads > team->machine->cpu_count,
        "%s: a thread has %.2f times its share", team->name.s, excess);
}

TEST(gemms_groups_end_where_the_caches_do) {
  check_everywhere("gemm size=8192", groups_keep_to_their_caches);
  check_everywhere("gemm size=8192 schedule=steal", groups_keep_to_their_caches);
}

static void shares_are_equal_and_local(const Placed *team) {
  const Machine *machine = team->machine;
  Snapshot *placed = placed_as_planned(machine, team->plan);
  bool all_have_memory = true;
  for (int i = 0; i < team->plan->threads; i++) {
    assert_near(placed->threads[i].work_share * team->plan->threads, 1, 0.01);
    all_have_memory &= team->cpus[i]->node >= 0 && machine->nodes[team->cpus[i]->node].usable;
  }
  check(!all_have_memory || placed->local > 0.96, "%s: %.2f is local", team->name.s, placed->local);
  snapshot_free(placed);
}

TEST(the_default_axpy_is_even_and_local) { check_everywhere("axpy", shares_are_equal_and_local); }

TEST(default_sizes_grow_with_the_machine) {
  Machine *small = model(SMALL_MACHINE),
          *large = model("pack:2 group:8 [numa(memory=96GB)] l3:4(size=32MB) core:8 pu:1");
  for (const char *const *name =
           (const char *[]){"axpy", "gemm", "gemv", "stencil", "spmv", "latency", NULL};
       *name; name++) {
    double little = plan_of(small, *name)->demand.footprint,
           much = plan_of(large, *name)->demand.footprint;
    check(much > 8 * little, "%s has %g bytes on 512 cores", *name, much);
  }
  machine_free(small);
  machine_free(large);
}

TEST_MAIN(RUN(the_barrier_has_small_gates_that_follow_the_topology),
          RUN(thieves_rob_near_neighbours_first), RUN(gemms_groups_end_where_the_caches_do),
          RUN(the_default_axpy_is_even_and_local), RUN(default_sizes_grow_with_the_machine))
