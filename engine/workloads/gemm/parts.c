// Which part of a gemm each thread has.
#include "engine/workloads/gemm/gemm.h"

#include <math.h>
#include <string.h>

// The columns of some threads, in whole tiles.
static Range columns_of(const GemmPlan *gemm, Range group, int threads) {
  int64_t tiles = divide_up(gemm->n, gemm->nr);
  return (Range){MIN((tiles * group.begin + threads / 2) / threads * gemm->nr, gemm->n),
                 MIN((tiles * group.end + threads / 2) / threads * gemm->nr, gemm->n)};
}

GemmPart gemm_part(const Plan *plan, int position) {
  const GemmPlan *gemm = gemm_plan(plan);
  if (gemm->by_caches) {
    Range group = borders_around(plan->borders, (Range){0, plan->threads}, position, 0);
    return (GemmPart){.group = group,
                      .ways = {1, 1, (int)range_length(group), 1, 1},
                      .way[LOOP_IC] = (int)(position - group.begin),
                      .columns = columns_of(gemm, group, plan->threads),
                      .depth = {0, gemm->k}};
  }
  const int *ways = gemm->ways;
  int size = ways[LOOP_IC] * ways[LOOP_JR] * ways[LOOP_IR], first = position - position % size;
  GemmPart part = {.group = {first, first + size}};
  memcpy(part.ways, ways, sizeof part.ways);
  for (int loop = LOOP_COUNT - 1, rest = position; loop >= 0; rest /= ways[loop--])
    part.way[loop] = rest % ways[loop];
  part.columns = range_part(gemm->n, gemm->nr, part.way[LOOP_JC], ways[LOOP_JC]);
  part.depth = range_part(gemm->k, 1, part.way[LOOP_PC], ways[LOOP_PC]);
  return part;
}

double gemm_largest_share(const Plan *plan) {
  const GemmPlan *gemm = gemm_plan(plan);
  double largest = 0;
  for (int position = 0; position < plan->threads;) {
    GemmPart part = gemm_part(plan, position);
    int64_t rows = gemm_longest(gemm->m, gemm->mr, part.ways[LOOP_IC] * part.ways[LOOP_IR]),
            columns = gemm_longest(range_length(part.columns), gemm->nr, part.ways[LOOP_JR]);
    largest = fmax(largest, (double)rows * (double)columns * (double)range_length(part.depth));
    position = (int)part.group.end;
  }
  return largest / ((double)gemm->m * (double)gemm->n * (double)gemm->k);
}
