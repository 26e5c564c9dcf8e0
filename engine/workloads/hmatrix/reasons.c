// Why an H-matrix product is as fast as it is, and what would make it faster.
#include "engine/workloads/hmatrix/hmatrix.h"

#include <stdlib.h>

static const double notable_waste = 0.3;

// The ceilings leave that out.
static bool several_cards(const Evidence *evidence, Explanation *explanation) {
  const OffloadFacts *offload = &evidence->snapshot->offload;
  if (offload->cards < 2) return false;
  explanation->why = text("Each of the %d GPUs multiplies its own part of the matrix, but in every "
                          "product they wait for x and y to be copied between them%s.",
                          offload->cards,
                          offload->peer_copies || evidence->snapshot->source == SOURCE_MODELLED
                              ? ""
                              : " through the host");
  return true;
}

static Text waste_of_batches(const Evidence *evidence) {
  const OffloadFacts *offload = &evidence->snapshot->offload;
  const GpuTimes *times = &offload->modelled;
  const char *about = evidence->snapshot->source == SOURCE_MODELLED ? "about " : "";
  Text launches = count_text(offload->launches), wasted = percent_text(offload->wasted);
  if (settings_is(evidence->knobs, KNOB_BATCH, "single"))
    return text(
        "One product takes %s%s calls of cuBLAS, most of them far too small to fill the GPU.",
        about, launches.s);
  if (offload->wasted >= notable_waste && settings_is(evidence->knobs, KNOB_BATCH, "padded"))
    return text("Of the numbers that are read, %s%s are padding, which the rate does not count.",
                about, wasted.s);
  Text why = {""};
  if (offload->wasted >= notable_waste)
    why = text("A batch's grid is sized for its largest submatrix, so %s%s of the thread blocks "
               "have no work.",
               about, wasted.s);
  if (times->launches > notable_waste * times->kernels &&
      !settings_is(evidence->knobs, KNOB_BATCH, "fused"))
    text_join(&why, " ",
              text("One product takes %s%s launches, of %s each.", about, launches.s,
                   seconds_text(offload->device.limits.launch_ns / 1e9).s)
                  .s);
  return why;
}

bool poor_batches(const Evidence *evidence, Explanation *explanation) {
  if (plain_kernels(evidence, explanation,
                    "Each submatrix gets one block of GPU threads, however large or small it is."))
    return true;
  if (evidence->snapshot->offload.launches) explanation->why = waste_of_batches(evidence);
  if (!*explanation->why.s) return several_cards(evidence, explanation);
  if (settings_is(evidence->knobs, KNOB_IMPL, "blas"))
    advise(evidence, explanation, KNOB_IMPL, "tuned", "Send the submatrices in batches");
  advise(evidence, explanation, KNOB_BATCH, "fused", "Cut the submatrices into equal tiles");
  return true;
}

// Without wide vectors, or from a cache, unpacking can take longer than the reading that it saves.
void offer_packing(const Evidence *evidence, Explanation *explanation) {
  const Settings *used = evidence->knobs;
  bool would_stall = knob_applies(KNOB_TOL, settings_workload(used)) &&
                     strtod(settings_get(used, KNOB_TOL), NULL) < LEAST_PACKED_TOL;
  if (evidence->sources.main != FROM_MEMORY || settings_is(used, KNOB_ISA, "portable") ||
      would_stall)
    return;
  advise(evidence, explanation, KNOB_TYPE, "packed", "Read fewer bytes for the same accuracy");
}
