// Why a gemm is as fast as it is, and which pages its threads work on.
#include "engine/workloads/gemm/gemm.h"

#include "engine/reasons/model/traffic.h"

static bool plain_loops(const Evidence *evidence, Explanation *explanation) {
  if (!settings_is(evidence->knobs, KNOB_IMPL, "plain")) return false;
  explanation->why = text("The plain loops load and store C for every multiplication, instead of "
                          "keeping it in registers.");
  advise(evidence, explanation, KNOB_IMPL, "tuned", "Use packed blocks and a register tile");
  return explanation->caveat = true;
}

static bool narrow_vectors(const Evidence *evidence, Explanation *explanation) {
  if (evidence->machine->modelled) return false;
  int isa = settings_choice(evidence->knobs, KNOB_ISA) - 1,
      best = (int)machine_best_isa(evidence->machine);
  if (!settings_is_default(evidence->knobs, KNOB_IMPL) || isa == best) return false;
  explanation->why =
      text("The %s kernels do less in each instruction than the %s ones can.",
           settings_get(evidence->knobs, KNOB_ISA), knobs[KNOB_ISA].choices[best + 1].name);
  advise(evidence, explanation, KNOB_ISA, "auto", "Use the widest vectors");
  return true;
}

static bool no_tiles(const Evidence *evidence, Explanation *explanation) {
  return plain_kernels(evidence, explanation,
                       "Each GPU thread loads a whole row of A and a whole column of B to compute "
                       "one element of C.");
}

// A thread reads some rows of all A's columns at its depth, and its own columns of B and C.
static void tell_traffic(const Plan *plan, int position, Traffic *traffic) {
  enum { A, B, C, MOST_PANELS = 16384 }; // of the whole team; more would only take time
  const GemmPlan *gemm = gemm_plan(plan);
  const int *ways = gemm->ways;
  int group = ways[LOOP_IC] * ways[LOOP_JR] * ways[LOOP_IR], pc = position / group % ways[LOOP_PC];
  Range columns = range_part(gemm->n, gemm->nr, position / group / ways[LOOP_PC], ways[LOOP_JC]),
        depth = range_part(gemm->k, 1, pc, ways[LOOP_PC]);
  traffic_add(traffic, A, depth, (double)range_length(columns) / (double)gemm->n / group);
  int panels = (int)MIN(divide_up(range_length(columns), gemm->nc), MOST_PANELS / plan->threads);
  for (int i = 0; i < panels; i++) {
    Range panel = range_part(range_length(columns), gemm->nr, i, panels),
          packed = range_part(range_length(panel), gemm->nr, position % group, group),
          summed = range_part(range_length(panel), gemm->nr,
                              position / ways[LOOP_IR] % ways[LOOP_JR], ways[LOOP_JR]);
    int64_t first = columns.begin + panel.begin;
    traffic_add(traffic, B, (Range){first + packed.begin, first + packed.end},
                (double)range_length(depth) / (double)gemm->k);
    if (!pc)
      traffic_add(traffic, C, (Range){first + summed.begin, first + summed.end},
                  2.0 * ways[LOOP_JR] / group);
  }
}

const Reasons gemm_reasons = {
    .major = plain_loops, .minor = narrow_vectors, .on_gpu = no_tiles, .traffic = tell_traffic};
