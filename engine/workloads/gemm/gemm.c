// gemm's knobs, and its plan.
#include "engine/workloads/gemm/gemm.h"

#include "engine/plan/sizes.h"

#include <inttypes.h>
#include <math.h>

enum { LEAST_DEFAULT_SIDE = 2048, SIDE_FOR_A_CORE = 1024, WAVES = 4, LONGEST_SIDE = INT32_MAX };

// clang-format off
static const Knob own_knobs[] = {
  {"ways", "thread split", .key = 'y', .help = "Threads for each of gemm's 5 loops",
    .reach = ACTS_ON_CPU, .follows = "threads", .free_form = "JCxPCxICxJRxIR", .choices = {
    {"auto", "chosen from the matrix sizes and the shared caches"},
    {"caches", "one group for each last-level cache, however many threads it has"}}},
  {"blocks", "block sizes", .key = 'k', .help = "The sizes of gemm's cache blocks",
    .reach = ACTS_ON_CPU, .free_form = "MCxKCxNC", .choices = {
    {"auto", "chosen from the sizes of the caches"}}},
  {0}};
// clang-format on

static bool read_ways(Plan *plan, Error *error) {
  const Settings *asked = &plan->asked;
  if (settings_choice(asked, KNOB_WAYS) >= 0) return true;
  int64_t ways[LOOP_COUNT], threads = 1;
  if (parse_product(settings_get(asked, KNOB_WAYS), ways, LOOP_COUNT) != LOOP_COUNT)
    return refuse(error, asked, KNOB_WAYS,
                  "expected auto, caches, or five counts JCxPCxICxJRxIR such as 2x1x4x1x1");
  for (int loop = 0; loop < LOOP_COUNT; loop++) {
    if (ways[loop] > THREAD_LIMIT / threads)
      return refuse(error, asked, KNOB_WAYS, "the limit is %s threads", count_text(THREAD_LIMIT).s);
    threads *= ways[loop];
    gemm_plan(plan)->ways[loop] = (int)ways[loop];
  }
  if (plan->threads && plan->threads != threads)
    return refuse(error, asked, KNOB_WAYS, "that is %d thread%s, but --threads is %d", (int)threads,
                  plural(threads), plan->threads);
  plan->threads = (int)threads;
  return true;
}

static double matrix_bytes(const Plan *plan, double m, double n, double k) {
  return (m * k + k * n + m * n) * type_bytes(plan->type);
}

// Each core has at least the work of a gemm of its own, whose packing and barriers are a small
// part.
static int64_t default_side(const Machine *machine, const Plan *plan) {
  int64_t side = MAX(SIDE_FOR_A_CORE * (int64_t)ceil(cbrt(plan_auto_threads(machine, NULL)) - 1e-9),
                     LEAST_DEFAULT_SIDE);
  // On a GPU, the last wave of blocks leaves multiprocessors idle. Of many waves, that is little.
  double squares = WAVES * plan->gpu.device.limits.multiprocessors * plan->gpu.card_count;
  if (plan->gpu.mode && squares > 0) side = GEMM_SIDE * (int64_t)exp2(ceil(log2(squares) / 2));
  while (side > 1 &&
         matrix_bytes(plan, 1, 1, 1) * pow((double)side, 2) > plan_default_bytes_of(machine, plan))
    side /= 2;
  return side;
}

static bool plan_shape(const Machine *machine, Plan *plan, Error *error) {
  const Settings *asked = &plan->asked;
  int64_t sides[3] = {default_side(machine, plan)};
  int count = settings_is_default(asked, KNOB_SIZE)
                  ? 1
                  : parse_product(settings_get(asked, KNOB_SIZE), sides, 3);
  if (count == 1) sides[1] = sides[2] = sides[0];
  if (count != 1 && count != 3)
    return refuse(error, asked, KNOB_SIZE, "expected N or MxNxK, each at least 1");
  if (MAX(sides[0], MAX(sides[1], sides[2])) > LONGEST_SIDE)
    return refuse(error, asked, KNOB_SIZE, "the limit for each dimension is %s",
                  count_text(LONGEST_SIDE).s);
  gemm_plan(plan)->m = sides[0];
  gemm_plan(plan)->n = sides[1];
  gemm_plan(plan)->k = sides[2];
  if (sides[0] == sides[1] && sides[1] == sides[2])
    plan_resolve_count(plan, KNOB_SIZE, sides[0]);
  else
    settings_put(&plan->resolved, KNOB_SIZE,
                 text("%" PRId64 "x%" PRId64 "x%" PRId64, sides[0], sides[1], sides[2]).s);
  return true;
}

static bool read_blocks(Plan *plan, Error *error) {
  const Settings *asked = &plan->asked;
  const Kernels *kernels = kernels_for(plan->isa, plan->type);
  int64_t blocks[3];
  if (parse_product(settings_get(asked, KNOB_BLOCKS), blocks, 3) != 3)
    return refuse(error, asked, KNOB_BLOCKS,
                  "expected auto, or three counts MCxKCxNC such as 120x256x4080");
  if (MAX(blocks[0], MAX(blocks[1], blocks[2])) > LONGEST_SIDE)
    return refuse(error, asked, KNOB_BLOCKS, "the limit for each dimension is %s",
                  count_text(LONGEST_SIDE).s);
  if (blocks[0] < kernels->tile_rows || blocks[2] < kernels->tile_columns)
    return refuse(error, asked, KNOB_BLOCKS,
                  "MC x NC must hold one register tile, which is %dx%d here", kernels->tile_rows,
                  kernels->tile_columns);
  GemmPlan *gemm = gemm_plan(plan);
  gemm->mc = blocks[0] - blocks[0] % kernels->tile_rows;
  gemm->kc = blocks[1];
  gemm->nc = blocks[2] - blocks[2] % kernels->tile_columns;
  gemm->pack_a = gemm->pack_b = gemm->fetch_a = true;
  if (gemm->mc != blocks[0] || gemm->nc != blocks[2])
    notes_add(&plan->notes, text("MC and NC are rounded down to whole %dx%d register tiles.",
                                 kernels->tile_rows, kernels->tile_columns));
  return true;
}

static double workspace_bytes(const Plan *plan) {
  const GemmPlan *g = gemm_plan(plan);
  double panels = g->ways[LOOP_JC] * g->ways[LOOP_PC], depth = (double)MIN(g->kc, g->k);
  double elements = (g->ways[LOOP_PC] - 1) * (double)g->m * (double)g->n;
  if (plan->impl == IMPL_TUNED)
    elements += panels * depth *
                (double)(MIN(g->nc, divide_up(g->n, g->ways[LOOP_JC])) +
                         g->ways[LOOP_IC] * MIN(g->mc, g->m));
  return elements * type_bytes(plan->type);
}

static Text ways_text(const int *ways) {
  return text("%dx%dx%dx%dx%d", ways[0], ways[1], ways[2], ways[3], ways[4]);
}

static Text blocks_text(int64_t mc, int64_t kc, int64_t nc) {
  return text("%" PRId64 "x%" PRId64 "x%" PRId64, mc, kc, nc);
}

// A, B and C, by their columns.
static void plan_demand(Plan *plan) {
  const GemmPlan *gemm = gemm_plan(plan);
  double m = (double)gemm->m, n = (double)gemm->n, k = (double)gemm->k,
         bytes = matrix_bytes(plan, m, n, k);
  int64_t word = type_bytes(plan->type);
  plan->demand = (Demand){.size = gemm->m == gemm->n && gemm->n == gemm->k ? gemm->m : 0,
                          .footprint = bytes,
                          .step = {.flops = 2 * m * n * k,
                                   .bytes = bytes + m * n * (double)word}, // C is read and written
                          .access = ACCESS_READS_OTHERS,
                          .compute_bound = true,
                          .modelled = true,
                          .f32_arithmetic = plan->type == TYPE_F32};
  plan->array_count = 3;
  plan->arrays[0] = (ArrayShape){"A", .count = gemm->k, .item_bytes = gemm->m * word, .unit = 1};
  plan->arrays[1] = (ArrayShape){"B", .count = gemm->n, .item_bytes = gemm->k * word, .unit = 1};
  plan->arrays[2] = (ArrayShape){"C", .count = gemm->n, .item_bytes = gemm->m * word, .unit = 1};
}

// The calibration has run only our best code.
static const char *unmodelled(const Machine *machine, const Plan *plan) {
  if (plan->impl == IMPL_PLAIN) return "the plain loops";
  if (plan->impl != IMPL_TUNED) return NULL;
  if (!settings_is_default(&plan->asked, KNOB_BLOCKS)) return "blocks other than auto";
  return plan->isa != machine_best_isa(machine) ? "narrower vectors" : NULL;
}

static void plan_demand_on_cpus(const Machine *machine, Plan *plan) {
  Demand *demand = &plan->demand;
  demand->workspace = workspace_bytes(plan);
  // Each further copy of C is filled, and read again to be added.
  const GemmPlan *gemm = gemm_plan(plan);
  demand->uncounted_bytes = 3.0 * (gemm->ways[LOOP_PC] - 1) * (double)gemm->m * (double)gemm->n *
                            type_bytes(plan->type) / demand->step.bytes;
  demand->lacking = unmodelled(machine, plan);
  demand->busiest_thread.share = gemm_largest_share(plan);
  demand->busiest_thread.pieces = "tiles";
  if (!machine->profile) return;
  demand->practical_peak.name = "the measured rate of large gemms";
  demand->practical_peak.alone = machine->profile->gemm_gflops;
  demand->practical_peak.loaded = machine->profile->loaded_gemm_gflops;
}

// Every card gets all of A, before its first piece of B and C.
static void plan_demand_on_gpu(Plan *plan) {
  const GemmPlan *gemm = gemm_plan(plan);
  GpuDemand *gpu = &plan->demand.gpu;
  int cards = plan->gpu.card_count;
  double a = (double)gemm->m * (double)gemm->k * type_bytes(plan->type),
         c = (double)gemm->m * (double)gemm->n * type_bytes(plan->type),
         multiprocessors = plan->gpu.device.limits.multiprocessors;
  plan_transfers(plan, plan->demand.footprint + (cards - 1) * a, c);
  gpu->sent_first = cards * a;
  // Narrow pieces would each read all of A for little work.
  gpu->pieces = (int)CLAMP(gemm->n / cards / GEMM_SIDE, 1, gpu->pieces);
  gpu->launches = gpu->pieces * cards;
  int64_t columns = divide_up(gemm->n, (int64_t)cards * gpu->pieces);
  if (plan->impl == IMPL_TUNED && multiprocessors >= 1)
    gpu->blocks = (double)gemm_grid(gemm->m, columns, gemm->k, (int)multiprocessors).blocks;
}

static bool plan_gemm(const Machine *machine, Plan *plan, Error *error) {
  GemmPlan *gemm = gemm_plan(plan);
  if (!plan_shape(machine, plan, error)) return false;
  plan_demand(plan);
  if (plan->gpu.mode) {
    plan_demand_on_gpu(plan);
    return true;
  }
  gemm->mr = kernels_for(plan->isa, plan->type)->tile_rows;
  gemm->nr = kernels_for(plan->isa, plan->type)->tile_columns;

  if (settings_choice(&plan->asked, KNOB_WAYS) >= 0) gemm_choose_ways(machine, plan);
  if (settings_is_default(&plan->asked, KNOB_BLOCKS))
    gemm_choose_blocks(machine, plan);
  else if (!read_blocks(plan, error))
    return false;
  else if (plan->impl != IMPL_TUNED)
    plan_note_inert(plan, KNOB_BLOCKS,
                    text("The block sizes change nothing: only --impl tuned uses them."));
  settings_put(&plan->resolved, KNOB_WAYS, gemm->by_caches ? "caches" : ways_text(gemm->ways).s);
  settings_put(&plan->resolved, KNOB_BLOCKS, blocks_text(gemm->mc, gemm->kc, gemm->nc).s);
  plan_demand_on_cpus(machine, plan);
  gemm_describe(machine, plan);
  return true;
}

static void suggest(const Machine *machine, const Plan *plan, KnobId knob, Ladder *ladder) {
  static const char *const sizes[] = {"128",           "512",          "4096",
                                      "4000x4000x256", "64x4000x2000", "96x96x50000"};
  const GemmPlan *gemm = gemm_plan(plan);
  const Kernels *kernels = kernels_for(plan->isa, plan->type);
  (void)machine;
  for (int i = 0; knob == KNOB_SIZE && i < COUNT_OF(sizes); i++) ladder_add(ladder, sizes[i]);
  if (plan->gpu.mode) return;
  for (int loop = 0; knob == KNOB_WAYS && loop < LOOP_COUNT; loop++) {
    int ways[LOOP_COUNT] = {1, 1, 1, 1, 1};
    ways[loop] = plan->threads;
    ladder_add(ladder, ways_text(ways).s);
  }
  if (knob != KNOB_BLOCKS) return;
  // Each spoils one thing: the reuse of B's panel, of C's tile, of A's block, and A's place in L2.
  ladder_add(ladder, blocks_text(kernels->tile_rows, gemm->kc, gemm->nc).s);
  ladder_add(ladder, blocks_text(gemm->mc, 16, gemm->nc).s);
  ladder_add(ladder, blocks_text(gemm->mc, gemm->kc, 4 * (int64_t)kernels->tile_columns).s);
  ladder_add(ladder, blocks_text(16 * gemm->mc, 4 * gemm->kc, gemm->nc).s);
}

const Workload gemm_workload = {
    .name = "gemm",
    .summary = "C += A B on dense matrices: limited by arithmetic",
    .metric = &metric_gflops,
    .knobs = own_knobs,
    .sizes = "N, MxNxK",
    .least_size = 16,
    .fix_threads = read_ways,
    .plan = plan_gemm,
    .suggest = suggest,
    .executor = &gemm_executor,
    .facts = &gemm_facts,
    .reasons = &gemm_reasons,
};
