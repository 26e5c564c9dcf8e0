// C += A B: its knobs, and how it is cut up into the ways of its five loops and its cache blocks.
#pragma once

#include "engine/reasons/reasons.h"
#include "engine/snapshot/facts.h"
#include "engine/workloads/common/executor.h"
#include "engine/workloads/common/grid.h"

#define KNOB_WAYS knob_named("ways")
#define KNOB_BLOCKS knob_named("blocks")

// From the outermost in; five_loops.h says what each does.
typedef enum { LOOP_JC, LOOP_PC, LOOP_IC, LOOP_JR, LOOP_IR, LOOP_COUNT } GemmLoop;

typedef struct {
  int64_t m, n, k;
  int ways[LOOP_COUNT];
  // The threads of each last-level cache are a way of JC, with columns in proportion to their
  // number. `ways` then has the most of them for IC.
  bool by_caches;
  int64_t mc, kc, nc;
  int64_t mr, nr; // the register tile; 0 on a GPU, where none of the rest applies
  bool pack_a, pack_b;
  bool fetch_a;                    // ahead of its use, since L2 cannot hold it all
  int panels_in_llc, blocks_in_l2; // groups that keep theirs in one cache
  Text reason;                     // for the ways
} GemmPlan;

static inline GemmPlan *gemm_plan(const Plan *plan) { return PLAN_OWN(GemmPlan, plan); }

// Zeros, unless it runs on the CPUs.
typedef struct {
  GemmPlan plan;
  int16_t owners[GRID_CELLS]; // the thread that computes each part of C, or -1
} GemmFacts;

extern const Executor gemm_executor;
extern const Facts gemm_facts;
extern const Reasons gemm_reasons;

// auto.c. Each takes the shape, and the plan's threads and kernels, as settled. Blocks need the
// ways too.
void gemm_choose_ways(const Machine *machine, Plan *plan);
void gemm_choose_blocks(const Machine *machine, Plan *plan);
// Once both are settled, by these or by the user: what they mean on this machine.
void gemm_describe(const Machine *machine, Plan *plan);

// parts.c
typedef struct {
  Range group; // the positions of the threads that share its panel of B
  int ways[LOOP_COUNT], way[LOOP_COUNT];
  Range columns, depth; // its group's part of n and of k
} GemmPart;

GemmPart gemm_part(const Plan *plan, int position);
// Of all the work, that of the thread with the most tiles.
double gemm_largest_share(const Plan *plan);

// The longest of some nearly equal parts that are cut between tiles.
static inline int64_t gemm_longest(int64_t count, int64_t tile, int parts) {
  return MIN(divide_up(divide_up(count, tile), parts) * tile, count);
}
