// Chooses gemm's ways and blocks from the shape, the caches, and which threads share them.
#include "engine/workloads/gemm/gemm.h"

#include <math.h>
#include <string.h>

// Rough costs in cycles. They only have to rank the ways against each other.
static const double copy_cycles_per_byte = 0.125, barrier_cycles = 1500;

enum { ASSUMED_L1_BYTES = 32 * KIB, ASSUMED_L2_BYTES = 512 * KIB, WIDEST_PANEL = 4096 };
// Packing pays once a panel of B serves so many blocks of A.
enum { BLOCKS_TO_PACK_B = 8 };
enum { FEW_PANELS = 32, MANY_STREAMS = 8, FOLLOWED_STREAMS = 16, PAGE = 4096 };

typedef struct {
  const GemmPlan *shape;
  const Kernels *kernels;
  const Cpu *cpu;
  int word_bytes;
  int l2_sharers, llc_sharers; // threads that have the cache in common
  int l2_group, llc_group;     // groups of a divisor of this many threads never span two caches
} Problem;

static int common_divisor(int a, int b) { return b ? common_divisor(b, a % b) : a; }

// Unpinned threads are taken to stay together. `levels` has a bit for each.
static int uncut_group(const Plan *plan, unsigned levels) {
  int group = plan->cpus[0] == UNPINNED ? 0 : plan->threads;
  for (int position = 1; position < plan->threads; position++)
    if (plan->borders[position] & levels) group = common_divisor(group, position);
  return group;
}

static Problem problem_of(const Machine *machine, const Plan *plan) {
  IdSet cpus = plan_team_cpus(machine, plan);
  // Threads that take turns on one CPU share nothing at the same moment, and unpinned ones may be
  // anywhere.
  int at_once = MIN(plan->threads, idset_count(&cpus));
  return (Problem){
      gemm_plan(plan), kernels_for(plan->isa, plan->type),
      machine_cpu(machine, idset_next(&cpus, -1)), type_bytes(plan->type),
      MAX(at_once / machine_groups_in(machine, &cpus, LEVEL_L2), 1),
      MAX(at_once / machine_groups_in(machine, &cpus, LEVEL_LLC), 1),
      uncut_group(plan, 1U << LEVEL_L2),
      // With sub-NUMA clusters, each NUMA node keeps its data in its own part of an L3.
      uncut_group(plan, ~0U << LEVEL_LLC)};
}

static bool within_l2(const Problem *problem, int sharers) {
  return sharers <= problem->l2_sharers && problem->l2_group % sharers == 0;
}

static bool within_llc(const Problem *problem, int sharers) {
  return problem->shape->by_caches ||
         (sharers <= problem->llc_sharers && problem->llc_group % sharers == 0);
}

// The cycles that the slowest thread takes.
static double cost(const Problem *problem, const int *ways) {
  enum { TYPICAL_KC = 256, TYPICAL_MC = 128 };
  const GemmPlan *shape = problem->shape;
  int a_sharers = ways[LOOP_JR], b_sharers = ways[LOOP_IC] * a_sharers;
  int64_t columns = gemm_longest(shape->n, problem->kernels->tile_columns, ways[LOOP_JC]);
  double m = (double)gemm_longest(shape->m, problem->kernels->tile_rows, ways[LOOP_IC]),
         n = (double)columns;
  double own_n = (double)gemm_longest(columns, problem->kernels->tile_columns, a_sharers);
  double k = (double)gemm_longest(shape->k, 1, ways[LOOP_PC]), panels = ceil(n / WIDEST_PANEL);

  // A packed block is shared for nothing only within one cache; beyond it, each reader fetches it.
  double copied = m * k * panels * (1.0 / a_sharers + !within_l2(problem, a_sharers));
  copied +=
      n * k *
      (1.0 / b_sharers + (b_sharers > 1 ? 0.25 : 0) + (within_llc(problem, b_sharers) ? 0 : 4));
  // B passes by once for each block of A, and an L2 that holds several blocks holds smaller ones.
  copied +=
      0.25 * own_n * k * m / TYPICAL_MC * problem->l2_sharers / MIN(a_sharers, problem->l2_sharers);
  // A copy of C is written, added and cleared; beyond the caches, all of that in memory.
  bool sums_in_cache = m * n * ways[LOOP_PC] * ways[LOOP_IC] * problem->word_bytes <=
                       (double)problem->cpu->llc_bytes / 4;
  if (ways[LOOP_PC] > 1) copied += (sums_in_cache ? 4 : 32) * m * own_n;
  double barriers = ways[LOOP_PC] > 1;
  if (b_sharers > 1)
    barriers += 2 * panels * ceil(k / TYPICAL_KC) * (a_sharers > 1 ? 1 + m / TYPICAL_MC : 1);
  double multiplies_per_cycle = 2.0 * problem->kernels->lanes;
  return m * own_n * k / multiplies_per_cycle +
         copied * problem->word_bytes * copy_cycles_per_byte + barriers * barrier_cycles;
}

// Sets the ways, and returns their cost.
static double group_by_caches(Problem problem, Plan *plan) {
  GemmPlan *gemm = gemm_plan(plan), own = *gemm;
  gemm->by_caches = own.by_caches = true;
  problem.shape = &own;
  double slowest = 0;
  int groups = 0, largest = 0;
  for (int position = 0; position < plan->threads; groups++) {
    GemmPart part = gemm_part(plan, position);
    own.n = range_length(part.columns);
    slowest = fmax(slowest, cost(&problem, part.ways));
    largest = MAX(largest, part.ways[LOOP_IC]);
    position = (int)part.group.end;
  }
  memcpy(gemm->ways, (int[]){groups, 1, largest, 1, 1}, sizeof gemm->ways);
  return slowest;
}

// Groups of one size. Sets the ways, and returns their cost.
static double group_evenly(Problem problem, Plan *plan) {
  gemm_plan(plan)->by_caches = false;
  // A schedule hands out blocks within a group, so it needs groups as large as a cache allows.
  int least_group = plan->schedule == SCHEDULE_STATIC ? 1 : MIN(problem.llc_sharers, plan->threads);
  double least = INFINITY;
  // The textbook makes the outermost loop parallel, and so does the program that can be saved.
  bool by_columns =
      plan->impl == IMPL_PLAIN && gemm_plan(plan)->n >= plan->threads * gemm_plan(plan)->nr;
  for (int jc = plan->threads; jc >= 1; jc--) {
    for (int pc = 1; plan->threads % jc == 0 && pc <= plan->threads / jc; pc++) {
      int group = plan->threads / jc / pc;
      for (int jr = 1; jc * pc * group == plan->threads && group >= least_group && jr <= group;
           jr++) {
        int ways[LOOP_COUNT] = {jc, pc, group / jr, jr, 1};
        if (group % jr || (by_columns && jc * jr < plan->threads) || cost(&problem, ways) >= least)
          continue;
        least = cost(&problem, ways);
        memcpy(gemm_plan(plan)->ways, ways, sizeof ways);
      }
    }
  }
  return least;
}

void gemm_choose_ways(const Machine *machine, Plan *plan) {
  Problem problem = problem_of(machine, plan);
  const int *ways = gemm_plan(plan)->ways;
  double by_caches = group_by_caches(problem, plan);
  if (!settings_is_default(&plan->asked, KNOB_WAYS)) return;
  IdSet cpus = plan_team_cpus(machine, plan);
  bool worth_trying = plan->impl == IMPL_TUNED && plan->threads <= idset_count(&cpus) &&
                      ways[LOOP_JC] * ways[LOOP_IC] > plan->threads;
  if (group_evenly(problem, plan) > by_caches && worth_trying) group_by_caches(problem, plan);
}

static int64_t rows_within(int64_t bytes, const GemmPlan *gemm, int64_t row_bytes) {
  return MAX(bytes / row_bytes / gemm->mr, 2) * gemm->mr; // with one tile, nothing would reuse B
}

// How the columns of a matrix fall on the sets of a cache.
typedef enum { ON_ALL_SETS, ON_FEW_SETS, ON_ONE_SET } Spread;

static Spread spread_of(int64_t bytes_apart) {
  enum { ROUND = 256, NEARLY = 16 };
  if (bytes_apart <= PAGE / 2) return ON_ALL_SETS;
  if ((bytes_apart + NEARLY) % PAGE <= 2 * (int64_t)NEARLY) return ON_ONE_SET;
  return bytes_apart % ROUND ? ON_ALL_SETS : ON_FEW_SETS;
}

// `n` is the columns of one group.
static bool packing_a_pays(const Problem *problem, int64_t n) {
  static const int least_panels[] = {[ON_ALL_SETS] = 17, [ON_FEW_SETS] = 7, [ON_ONE_SET] = 4};
  const GemmPlan *gemm = problem->shape;
  const int64_t column_bytes = gemm->m * problem->word_bytes;
  // With A in place, C is walked along its rows: too many streams, if they come from memory.
  if (n > FOLLOWED_STREAMS && gemm->k <= n && column_bytes > problem->cpu->llc_bytes / 2 / gemm->n)
    return true;
  return n >= gemm->nr * least_panels[spread_of(column_bytes)];
}

void gemm_choose_blocks(const Machine *machine, Plan *plan) {
  GemmPlan *gemm = gemm_plan(plan);
  Problem problem = problem_of(machine, plan);
  const int *ways = gemm->ways;
  int64_t word = problem.word_bytes, mr = gemm->mr, nr = gemm->nr;
  int64_t m = gemm_longest(gemm->m, mr, ways[LOOP_IC]),
          n = gemm_longest(gemm->n, nr, ways[LOOP_JC]), k = gemm_longest(gemm->k, 1, ways[LOOP_PC]);
  int a_sharers = ways[LOOP_JR] * ways[LOOP_IR], b_sharers = ways[LOOP_IC] * a_sharers;
  int64_t l1 = problem.cpu->l1_bytes ? problem.cpu->l1_bytes : ASSUMED_L1_BYTES;
  int64_t l2 = (problem.cpu->l2_bytes ? problem.cpu->l2_bytes : ASSUMED_L2_BYTES) /
               CLAMP(problem.l2_sharers / a_sharers, 1, 4);

  // B's micro-panel takes a quarter of L1, or more if the tile of C would not be worth its trip.
  // A's block takes half of L2: the panels of B and the tiles of C pass through it too.
  gemm->kc = CLAMP(l1 / 4 / (nr * word) / 64 * 64, 256, 512);
  gemm->mc = rows_within(l2 / 2, gemm, MIN(gemm->kc, k) * word);
  int64_t a_elements = gemm->m * gemm->k;
  gemm->pack_a = a_elements > l1 / word && packing_a_pays(&problem, n);
  gemm->fetch_a = a_elements > l2 / word;
  // A few columns of B that are no longer than KC lie as well as packed ones. And one packed panel
  // never serves several last-level caches: there, B is read where it lies.
  gemm->pack_b = gemm->pack_a && gemm->m >= BLOCKS_TO_PACK_B * gemm->mc &&
                 (gemm->k > gemm->kc || nr >= MANY_STREAMS) && within_llc(&problem, b_sharers);
  if (!gemm->pack_a && a_elements > l1 / word) {
    // L2 holds all of B's panel, and the rows of A that are fetched ahead.
    gemm->kc = l2 >= MIB ? 256 : 128;
    // Long columns are better read a few at a time if they evict each other, or if too little
    // arithmetic hides the wait.
    Spread spread = spread_of(gemm->m * word);
    if (gemm->fetch_a && m * word >= PAGE && (n <= nr || spread != ON_ALL_SETS))
      gemm->kc /= spread == ON_ONE_SET ? 16 : 8;
    gemm->mc = rows_within(l2 / 2, gemm, MIN(gemm->kc, k) * word);
  } else if (gemm->n <= FEW_PANELS * nr * MIN(ways[LOOP_JC], 2) && gemm->fetch_a) {
    // The next block of A is fetched while this one is used, so L2 must hold both.
    gemm->kc = gemm->kc * 3 / 4;
    gemm->mc =
        MAX(rows_within(l2 / 4, gemm, MIN(gemm->kc, k) * word), m < gemm->mc ? round_up(m, mr) : 0);
  } else if (!gemm->pack_b && k > gemm->kc && m > gemm->mc) {
    gemm->kc *= 2; // B in place is fetched best in long runs
    gemm->mc = rows_within(l2 / 2, gemm, gemm->kc * word);
  } else if (gemm->pack_b && k > gemm->kc && plan->isa == ISA_AVX512) {
    gemm->kc += gemm->kc / 2; // its tile fetches B ahead from L2, so L1 sets no bound
    gemm->mc = rows_within(l2 / 2, gemm, gemm->kc * word);
  }
  // B's panel takes half of the group's share of the last-level cache.
  int64_t llc = problem.cpu->llc_bytes > problem.cpu->l2_bytes
                    ? problem.cpu->llc_bytes / MAX(problem.llc_sharers / b_sharers, 1)
                    : INT32_MAX;
  gemm->nc = CLAMP(llc / 2 / (gemm->kc * word), WIDEST_PANEL / 8, WIDEST_PANEL) / nr * nr;
}

static Text reason_for(const Problem *problem, int threads) {
  const GemmPlan *gemm = problem->shape;
  const int *ways = gemm->ways;
  if (gemm->by_caches)
    return text("JC %d: each last-level cache has its own panel of B, with columns in proportion "
                "to its threads; IC up to %d: those share it, each with its block of A in L2.",
                ways[LOOP_JC], ways[LOOP_IC]);
  int b_sharers = ways[LOOP_IC] * ways[LOOP_JR];
  bool in_one_cache = within_llc(problem, b_sharers);
  const char *why[LOOP_COUNT] = {
      [LOOP_JC] = b_sharers == 1 ? "each thread has its own columns, so threads share no block"
                  : in_one_cache && threads > problem->llc_sharers
                      ? "each last-level cache has its own panel of B"
                      : "each group has its own columns",
      [LOOP_PC] = "adding up copies of C costs less than dividing m and n further",
      [LOOP_IC] = in_one_cache
                      ? "threads share B in one last-level cache, each with its block of A in L2"
                      : "more groups would pack more copies of A",
      [LOOP_JR] = within_l2(problem, ways[LOOP_JR])
                      ? "threads that share an L2 share its block of A"
                      : "sharing a block of A divides the work more evenly",
  };
  static const char *const names[] = {"JC", "PC", "IC", "JR"};
  Text reason = {""};
  for (int loop = 0; loop < COUNT_OF(names); loop++)
    if (ways[loop] > 1)
      text_join(&reason, "; ", text("%s %d: %s", names[loop], ways[loop], why[loop]).s);
  return text("%s.", threads > 1 ? reason.s : "One thread runs all five loops");
}

static int64_t threads_with_work(const GemmPlan *gemm) {
  const int *ways = gemm->ways;
  return MIN((int64_t)ways[LOOP_JC] * ways[LOOP_JR], divide_up(gemm->n, gemm->nr)) *
         MIN(ways[LOOP_PC], gemm->k) *
         MIN((int64_t)ways[LOOP_IC] * ways[LOOP_IR], divide_up(gemm->m, gemm->mr));
}

void gemm_describe(const Machine *machine, Plan *plan) {
  GemmPlan *gemm = gemm_plan(plan);
  Problem problem = problem_of(machine, plan);
  int a_sharers = gemm->ways[LOOP_JR] * gemm->ways[LOOP_IR],
      b_sharers = gemm->ways[LOOP_IC] * a_sharers;
  gemm->panels_in_llc = MAX(problem.llc_sharers / b_sharers, 1);
  gemm->blocks_in_l2 = MAX(problem.l2_sharers / a_sharers, 1);
  gemm->reason = settings_choice(&plan->asked, KNOB_WAYS) >= 0
                     ? reason_for(&problem, plan->threads)
                     : text("The threads are split over the loops as --ways says.");
  if (plan->cpus[0] == UNPINNED && b_sharers > 1 && machine->group_count[LEVEL_LLC] > 1)
    text_add(&gemm->reason, " But Linux may part unpinned threads.");
  if (threads_with_work(gemm) < plan->threads)
    notes_add(&plan->notes, text("The matrices have enough work for only %d of the %d threads.",
                                 (int)threads_with_work(gemm), plan->threads));
  if (plan->schedule != SCHEDULE_STATIC && plan->threads > 1 &&
      gemm->ways[LOOP_IC] * gemm->ways[LOOP_JR] == 1)
    plan_note_inert(plan, KNOB_SCHEDULE,
                    text("The schedule changes nothing: it applies to the loops IC and JR, "
                         "and neither is split between threads."));
  if (gemm->pack_b && !within_llc(&problem, b_sharers) && machine->group_count[LEVEL_LLC] > 1)
    notes_add(&plan->notes, text("Several last-level caches share one packed panel of B; --ways "
                                 "caches would give each its own."));
}
