// Why an H-matrix product is as fast as it is, and what would make it faster.
#include "engine/workloads/hmatrix/hmatrix.h"

#include <stdlib.h>

static const double notable_waste = 0.3;

bool poor_batches(const Evidence *evidence, Explanation *explanation) {
  const OffloadFacts *offload = &evidence->snapshot->offload;
  if (plain_kernels(evidence, explanation,
                    "Each submatrix gets one block of GPU threads, however large or small it is."))
    return true;
  if (!offload->launches) return false;
  if (settings_is(evidence->knobs, KNOB_BATCH, "single"))
    explanation->why =
        text("One product takes %s calls of cuBLAS, most of them far too small to fill the GPU.",
             count_text(offload->launches).s);
  else if (!(offload->wasted >= notable_waste))
    return false;
  else if (settings_is(evidence->knobs, KNOB_BATCH, "padded"))
    explanation->why =
        text("%s of the numbers that are read are padding, which the rate does not count.",
             percent_text(offload->wasted).s);
  else
    explanation->why = text("A batch's grid is sized for its largest submatrix, so %s of the "
                            "thread blocks have no work.",
                            percent_text(offload->wasted).s);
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
