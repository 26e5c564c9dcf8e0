// What may be said of a loop that we cannot see into.
#include "engine/reasons/reasons.h"
#include "engine/workloads/user/user.h"

#include <string.h>

// Several times what the fastest core gets from its L1.
static const double impossible_gbs = 3000;

// --cflags replaces ours, so that -g or -DN=4 alone drops the optimisation.
static bool is_unoptimised(const Snapshot *snapshot) {
  const char *rest = ((const KernelFacts *)snapshot->facts)->compiler;
  if (!rest) return false;
  bool optimised = false;
  for (Text word; words_next(&rest, &word);)
    if (!strncmp(word.s, "-O", 2) || !strcmp(word.s, "-fast"))
      optimised = strcmp(word.s, "-O0") != 0;
  return !optimised;
}

static bool compiled_badly(const Evidence *evidence, Explanation *explanation) {
  const Snapshot *snapshot = evidence->snapshot;
  if (snapshot->rates.gbs > impossible_gbs * snapshot->thread_count) {
    explanation->why =
        text("No core is this fast. The compiler has probably removed the loop, because its result "
             "is not stored in an array. Otherwise .bytes is far too large.");
    return explanation->fault = true;
  }
  if (!is_unoptimised(snapshot)) return false;
  explanation->why = text(
      "The compiler flags ask for no optimisation, which makes most loops several times slower.");
  TextStream flags;
  fprintf(text_open(&flags), "%s -O3", settings_get(evidence->knobs, KNOB_CFLAGS));
  advise(evidence, explanation, KNOB_CFLAGS, text_close_interned(&flags),
         "Let the compiler optimise");
  return explanation->caveat = true;
}

// These are guesses, and say so. A store that is read first can at most double the traffic.
static const char *suspects(const Evidence *evidence, double share) {
  if (share > 1 && evidence->machine->profile->disturbed) return NULL; // a note says so
  if (share > 1)
    return evidence->demand->compute_bound
               ? "Perhaps the kernel declares too many flops, or it needs .single_precision."
               : "Perhaps the kernel declares more bytes than it moves, or it only reads.";
  if (is_unoptimised(evidence->snapshot)) return NULL;
  if (evidence->demand->compute_bound)
    return "Perhaps the loop is not vectorised, or each operation waits for the one before.";
  if (share < 0.5)
    return "Perhaps the loop is not vectorised, or waits for scattered loads, a division or a "
           "function.";
  return "Perhaps the loop moves more bytes than it declares: the cache also reads arrays that are "
         "only written.";
}

const Reasons kernel_reasons = {.major = compiled_badly, .suspects = suspects};
