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

// What is wrong with the block sizes, or nothing.
static Text fault_of_blocks(const Evidence *evidence, const GemmPlan *gemm) {
  enum { LEAST_KC = 64, LEAST_TILES_IN_MC = 2, LEAST_TILES_IN_NC = 16 };
  const Cpu *cpu = machine_cpu(evidence->machine, idset_next(&evidence->cpus, -1));
  double l2 = (double)(cpu ? cpu : evidence->machine->cpus)->l2_bytes / gemm->blocks_in_l2,
         block = (double)MIN(gemm->mc, divide_up(gemm->m, gemm->ways[LOOP_IC])) *
                 (double)MIN(gemm->kc, divide_up(gemm->k, gemm->ways[LOOP_PC])) *
                 type_bytes(settings_type(evidence->knobs));
  if (gemm->kc < MIN(LEAST_KC, gemm->k))
    return text(
        "KC is only %d, so each tile of C is loaded and stored again after so few multiply-adds.",
        (int)gemm->kc);
  if (gemm->nc < MIN(LEAST_TILES_IN_NC * gemm->nr, gemm->n / gemm->ways[LOOP_JC]))
    return text("NC is only %d, so all of A is packed again after so few columns.", (int)gemm->nc);
  if (gemm->mc < MIN(LEAST_TILES_IN_MC * gemm->mr, gemm->m))
    return text("MC is only %d, so each part of B is brought into L1 for just one tile of C.",
                (int)gemm->mc);
  if (l2 > 0 && block > l2)
    return text("A block of A takes %s and does not fit in %s of L2, so it is fetched again for "
                "every few columns.",
                bytes_text(block).s, bytes_text(l2).s);
  return (Text){""};
}

static bool has_narrow_vectors(const Evidence *evidence) {
  return !evidence->machine->modelled && settings_is_default(evidence->knobs, KNOB_IMPL) &&
         settings_choice(evidence->knobs, KNOB_ISA) - 1 != (int)machine_best_isa(evidence->machine);
}

// Some processors fetch ahead so well that even poor blocks cost little.
static bool poor_blocks(const Evidence *evidence, Explanation *explanation) {
  static const double unharmed = 0.85;
  if (settings_is_default(&evidence->snapshot->asked, KNOB_BLOCKS) ||
      !settings_is_default(evidence->knobs, KNOB_IMPL))
    return false;
  Text fault = fault_of_blocks(evidence, &((const GemmFacts *)evidence->snapshot->facts)->plan);
  double of_peak = share_of_peak(evidence->snapshot);
  // Narrow vectors leave the caches more time.
  if (!*fault.s || (has_narrow_vectors(evidence) && of_peak > 0.5)) return false;
  explanation->why = fault;
  if (of_peak >= unharmed)
    text_add(&explanation->why, " That costs little here: the rate is %s of the peak FLOP rate.",
             percent_text(of_peak).s);
  advise(evidence, explanation, KNOB_BLOCKS, "auto", "Fit the blocks to the caches");
  return explanation->caveat = true;
}

static bool poor_code(const Evidence *evidence, Explanation *explanation) {
  return plain_loops(evidence, explanation) || poor_blocks(evidence, explanation);
}

static bool too_few_tiles(const Evidence *evidence, Explanation *explanation) {
  double excess = evidence->demand->busiest_thread.share * evidence->snapshot->thread_count;
  if (!(excess > 1.4)) return false;
  explanation->why = text(
      "C has too few tiles to divide this way: one thread has %.1f times its fair share.", excess);
  if (!settings_is_default(&evidence->snapshot->asked, KNOB_WAYS))
    advise(evidence, explanation, KNOB_WAYS, "auto", "Divide the loops that are long");
  return explanation->caveat = true;
}

static bool thin_matrices(const Evidence *evidence, Explanation *explanation) {
  double intensity = demand_flops_per_byte(evidence->demand);
  if (evidence->sources.main != FROM_MEMORY || intensity >= USUAL_RIDGE / 2) return false;
  explanation->why = text("The matrices are so thin that there are only %s flops for each byte, so "
                          "the arithmetic waits for memory.",
                          figure_text(intensity).s);
  return true;
}

static bool narrow_vectors(const Evidence *evidence, Explanation *explanation) {
  if (!has_narrow_vectors(evidence)) return false;
  Isa best = machine_best_isa(evidence->machine);
  explanation->why =
      text("The %s kernels do less in each instruction than the %s ones can.",
           settings_get(evidence->knobs, KNOB_ISA), knobs[KNOB_ISA].choices[best + 1].name);
  advise(evidence, explanation, KNOB_ISA, "auto", "Use the widest vectors");
  return true;
}

static bool below_peak(const Evidence *evidence, Explanation *explanation) {
  return too_few_tiles(evidence, explanation) || thin_matrices(evidence, explanation) ||
         narrow_vectors(evidence, explanation);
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
  GemmPart part = gemm_part(plan, position);
  const int *ways = part.ways;
  int group = (int)range_length(part.group);
  Range columns = part.columns, depth = part.depth;
  traffic_add(traffic, A, depth, (double)range_length(columns) / (double)gemm->n / group);
  int panels = (int)MIN(divide_up(range_length(columns), gemm->nc), MOST_PANELS / plan->threads);
  for (int i = 0; i < panels; i++) {
    Range panel = range_part(range_length(columns), gemm->nr, i, panels),
          packed =
              range_part(range_length(panel), gemm->nr, position - (int)part.group.begin, group),
          summed = range_part(range_length(panel), gemm->nr, part.way[LOOP_JR], ways[LOOP_JR]);
    int64_t first = columns.begin + panel.begin;
    traffic_add(traffic, B, (Range){first + packed.begin, first + packed.end},
                (double)range_length(depth) / (double)gemm->k);
    if (!part.way[LOOP_PC])
      traffic_add(traffic, C, (Range){first + summed.begin, first + summed.end},
                  2.0 * ways[LOOP_JR] / group);
  }
}

const Reasons gemm_reasons = {
    .major = poor_code, .minor = below_peak, .on_gpu = no_tiles, .traffic = tell_traffic};
