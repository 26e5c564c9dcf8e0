// Reasons that lie in a GPU, and in the link to it.
#include "engine/reasons/reasons.h"

#include <math.h>

static const double most_of_the_step = 0.5, notable_copies = 0.2;

static bool copies(const Evidence *evidence) {
  return settings_is(evidence->knobs, KNOB_GPU, "copy");
}

// If it is not known yet, they may matter.
static bool copies_matter(const Evidence *evidence) {
  return copies(evidence) && !(copy_share(evidence->snapshot) < notable_copies);
}

bool link_bound(const Evidence *evidence, Explanation *explanation) {
  const Snapshot *snapshot = evidence->snapshot;
  double share = copy_share(snapshot),
         bytes = snapshot->offload.sent_bytes + snapshot->offload.fetched_bytes;
  if (!(share >= most_of_the_step) || isnan(snapshot->rates.step_seconds)) return false;
  explanation->why =
      text("The link to the GPU limits the rate: copying %s at %s GB/s takes %s of the time.",
           bytes_text(bytes).s, figure_text(bytes / (share * snapshot->rates.step_seconds) / 1e9).s,
           percent_text(share).s);
  advise(evidence, explanation, KNOB_GPU, "resident", "Leave the data on the GPU");
  return true;
}

bool pageable_copies(const Evidence *evidence, Explanation *explanation) {
  if (!copies_matter(evidence) || settings_is_default(evidence->knobs, KNOB_HOST_MEMORY))
    return false;
  explanation->why = text("The GPU cannot read pageable memory directly, so a CPU first copies all "
                          "the data to a buffer.");
  advise(evidence, explanation, KNOB_HOST_MEMORY, "pinned",
         "Let the GPU read the host's memory directly");
  return explanation->fault = true;
}

bool far_from_gpu(const Evidence *evidence, Explanation *explanation) {
  const GpuView *gpu = gpu_in_use(evidence->snapshot);
  if (!copies_matter(evidence) || !gpu || gpu->node < 0) return false;
  double far = 1 - evidence->snapshot->page_share[gpu->node];
  int id = evidence->machine->nodes[gpu->node].id;
  if (!(far >= 0.25)) return false;
  explanation->why = text(
      "The GPU is attached to NUMA node %d, but %s of the pages are copied from other NUMA nodes.",
      id, percent_text(far).s);
  advise(evidence, explanation, KNOB_TOUCH, text("node:%d", id).s,
         "Put the pages on the GPU's NUMA node");
  return explanation->fault = true;
}

bool plain_kernels(const Evidence *evidence, Explanation *explanation, const char *why) {
  if (!settings_is(evidence->knobs, KNOB_IMPL, "plain")) return false;
  explanation->why = text("%s", why);
  advise(evidence, explanation, KNOB_IMPL, "tuned", "Use the tuned kernels");
  return true;
}

bool device_bound(const Evidence *evidence, Explanation *explanation) {
  const Snapshot *snapshot = evidence->snapshot;
  double share = copy_share(snapshot);
  const char *name = *snapshot->offload.device.name ? snapshot->offload.device.name : "GPU";
  if (!copies(evidence))
    explanation->why =
        text("The data stays on the %s, so this is the GPU's own rate, without any copying.", name);
  else if (isnan(share))
    explanation->why = text("The data is copied to and from the %s in every step.", name);
  else
    explanation->why = text("There is enough arithmetic per byte to make copying worthwhile: "
                            "copies take %s of the time.",
                            percent_text(share).s);
  return true;
}
