#include "engine/plan/gemm.h"

#include "engine/plan/stages.h"
#include "engine/plan/workload.h"

#include <inttypes.h>
#include <math.h>

enum { DEFAULT_SIDE = 2048, LONGEST_SIDE = INT32_MAX };

static bool read_ways(Plan *plan, Error *error) {
  const Settings *asked = &plan->asked;
  if (settings_is_default(asked, KNOB_WAYS)) return true;
  int64_t ways[LOOP_COUNT], threads = 1;
  if (parse_product(settings_get(asked, KNOB_WAYS), ways, LOOP_COUNT) != LOOP_COUNT)
    return refuse(error, asked, KNOB_WAYS,
                  "expected auto, or five counts JCxPCxICxJRxIR such as 2x1x4x1x1");
  for (int loop = 0; loop < LOOP_COUNT; loop++) {
    if (ways[loop] > THREAD_LIMIT / threads)
      return refuse(error, asked, KNOB_WAYS, "the limit is %s threads", count_text(THREAD_LIMIT).s);
    threads *= ways[loop];
    plan->gemm.ways[loop] = (int)ways[loop];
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

static bool plan_shape(const Machine *machine, Plan *plan, Error *error) {
  const Settings *asked = &plan->asked;
  int64_t sides[3] = {DEFAULT_SIDE};
  int count = 1;
  if (settings_is_default(asked, KNOB_SIZE))
    while (sides[0] > 1 &&
           matrix_bytes(plan, 1, 1, 1) * pow((double)sides[0], 2) > plan_default_bytes(machine))
      sides[0] /= 2;
  else
    count = parse_product(settings_get(asked, KNOB_SIZE), sides, 3);
  if (count == 1) sides[1] = sides[2] = sides[0];
  if (count != 1 && count != 3)
    return refuse(error, asked, KNOB_SIZE, "expected N or MxNxK, each at least 1");
  if (MAX(sides[0], MAX(sides[1], sides[2])) > LONGEST_SIDE)
    return refuse(error, asked, KNOB_SIZE, "the limit for a side is %s",
                  count_text(LONGEST_SIDE).s);
  plan->gemm.m = sides[0];
  plan->gemm.n = sides[1];
  plan->gemm.k = sides[2];
  double m = (double)sides[0], n = (double)sides[1], k = (double)sides[2];
  plan->data_bytes = matrix_bytes(plan, m, n, k);
  plan->step_bytes = plan->data_bytes + m * n * type_bytes(plan->type); // C is read and written
  plan->flops_per_byte = 2 * m * n * k / plan->step_bytes;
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
    return refuse(error, asked, KNOB_BLOCKS, "the limit for a side is %s",
                  count_text(LONGEST_SIDE).s);
  if (blocks[0] < kernels->tile_rows || blocks[2] < kernels->tile_columns)
    return refuse(error, asked, KNOB_BLOCKS,
                  "MC x NC must hold one register tile, which is %dx%d here", kernels->tile_rows,
                  kernels->tile_columns);
  GemmPlan *gemm = &plan->gemm;
  gemm->mc = blocks[0] - blocks[0] % kernels->tile_rows;
  gemm->kc = blocks[1];
  gemm->nc = blocks[2] - blocks[2] % kernels->tile_columns;
  gemm->pack_a = gemm->pack_b = true;
  if (gemm->mc != blocks[0] || gemm->nc != blocks[2])
    notes_add(&plan->notes, text("MC and NC are cut to whole %dx%d register tiles.",
                                 kernels->tile_rows, kernels->tile_columns));
  return true;
}

static double workspace_bytes(const Plan *plan) {
  const GemmPlan *g = &plan->gemm;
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

static bool plan_gemm(const Machine *machine, Plan *plan, Error *error) {
  GemmPlan *gemm = &plan->gemm;
  if (!plan_shape(machine, plan, error)) return false;
  if (plan->gpu.mode) return true;
  gemm->mr = kernels_for(plan->isa, plan->type)->tile_rows;
  gemm->nr = kernels_for(plan->isa, plan->type)->tile_columns;

  if (settings_is_default(&plan->asked, KNOB_WAYS)) gemm_choose_ways(machine, plan);
  if (settings_is_default(&plan->asked, KNOB_BLOCKS))
    gemm_choose_blocks(machine, plan);
  else if (!read_blocks(plan, error))
    return false;
  else if (plan->impl != IMPL_TUNED)
    notes_add(&plan->notes, text("The blocks change nothing: only impl tuned uses them."));
  settings_put(&plan->resolved, KNOB_WAYS, ways_text(gemm->ways).s);
  settings_put(&plan->resolved, KNOB_BLOCKS, blocks_text(gemm->mc, gemm->kc, gemm->nc).s);
  plan->workspace_bytes = workspace_bytes(plan);
  gemm_describe(machine, plan);
  return true;
}

// A, B and C, by their columns.
static int list_arrays(const Plan *plan, ArrayShape *arrays) {
  const GemmPlan *gemm = &plan->gemm;
  int64_t word = type_bytes(plan->type);
  arrays[0] = (ArrayShape){.count = gemm->k, .item_bytes = gemm->m * word, .unit = 1};
  arrays[1] = (ArrayShape){.count = gemm->n, .item_bytes = gemm->k * word, .unit = 1};
  arrays[2] = (ArrayShape){.count = gemm->n, .item_bytes = gemm->m * word, .unit = 1};
  return 3;
}

static void suggest(const Machine *machine, const Plan *plan, KnobId knob, Ladder *ladder) {
  static const char *const sizes[] = {"128",           "512",          "4096",
                                      "4000x4000x256", "64x4000x2000", "96x96x50000"};
  const GemmPlan *gemm = &plan->gemm;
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

const Workload gemm_workload = {.compute_bound = true,
                                .fix_threads = read_ways,
                                .plan = plan_gemm,
                                .arrays = list_arrays,
                                .suggest = suggest};
