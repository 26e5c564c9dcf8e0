// Reasons that lie in the code and the size of its data.
#include "engine/reasons/reasons.h"

#include <math.h>

bool plain_loops(const Evidence *evidence, Explanation *explanation) {
  if (!evidence->compute_bound || !settings_is(evidence->knobs, KNOB_IMPL, "plain")) return false;
  explanation->why = text(
      "The textbook loops load and store C for every product, instead of keeping it in registers.");
  advise(evidence, explanation, KNOB_IMPL, "tuned", "Use packed blocks and a register tile");
  return true;
}

bool narrow_vectors(const Evidence *evidence, Explanation *explanation) {
  if (evidence->machine->modelled) return false;
  int isa = settings_choice(evidence->knobs, KNOB_ISA) - 1,
      best = (int)machine_best_isa(evidence->machine);
  if (!evidence->compute_bound || !settings_is_default(evidence->knobs, KNOB_IMPL) || isa == best)
    return false;
  explanation->why =
      text("The %s kernels do less in each instruction than the %s ones can.",
           settings_get(evidence->knobs, KNOB_ISA), knobs[KNOB_ISA].choices[best + 1].name);
  advise(evidence, explanation, KNOB_ISA, "auto", "Use the widest vectors");
  return true;
}

bool fits_in_cache(const Evidence *evidence, Explanation *explanation) {
  if (evidence->compute_bound || !evidence->in_cache ||
      settings_is(evidence->knobs, KNOB_STORE, "streaming"))
    return false;
  static const char *const names[] = {"L1", "L2", "last-level cache"};
  double bytes = evidence->snapshot->data_bytes;
  Level level = LEVEL_CORE;
  while (level < LEVEL_LLC &&
         bytes > CACHE_FILL * machine_cache_bytes(evidence->machine, &evidence->cpus, level))
    level++;
  explanation->why = text(
      "The %s of data fit in the threads' %s of %s, so this is the cache's rate, not memory's.",
      bytes_text(bytes).s,
      bytes_text(machine_cache_bytes(evidence->machine, &evidence->cpus, level)).s,
      names[level - LEVEL_CORE]);
  advise(evidence, explanation, KNOB_SIZE, "auto", "Leave the caches");
  return true;
}

bool third_array(const Evidence *evidence, Explanation *explanation) {
  if (settings_workload(evidence->knobs) != WORKLOAD_AXPY ||
      settings_is_default(evidence->knobs, KNOB_STORE))
    return false;
  if (settings_is(evidence->knobs, KNOB_STORE, "streaming")) {
    explanation->why = text("Streaming stores write z past the cache, unread: the 3 words that "
                            "count are all that move.");
    return true;
  }
  explanation->why =
      text("The cache reads each line of z before it is written: 4 words move, but only 3 count.");
  advise(evidence, explanation, KNOB_STORE, "streaming", "Write past the cache");
  return true;
}

bool nothing_amiss(const Evidence *evidence, Explanation *explanation) {
  const Machine *machine = evidence->machine;
  const Snapshot *snapshot = evidence->snapshot;
  int threads = snapshot->thread_count;
  const char *own =
      machine_groups_in(machine, &evidence->cpus, LEVEL_CORE) == threads ? "core" : "CPU";
  if (!evidence->pinned)
    explanation->why = text("The kernel places the thread%s", plural(threads));
  else
    explanation->why = text("%s thread has a %s of its own", threads > 1 ? "Each" : "The", own);
  bool streams = evidence->cache_bytes > 0 && snapshot->data_bytes > 2 * evidence->cache_bytes;
  double of_peak = share_of_peak(snapshot);
  if (evidence->compute_bound)
    text_add(&explanation->why, "%s.",
             isnan(of_peak) ? "" : text("; this is %s of the FMA peak", percent_text(of_peak).s).s);
  else if (isnan(snapshot->local))
    text_add(&explanation->why, "; which pages are local is not known.");
  else if (streams)
    text_add(&explanation->why, "; %s stream from %slocal memory.",
             bytes_text(snapshot->data_bytes).s, snapshot->local < 0.95 ? "mostly " : "");
  else
    text_add(&explanation->why, "; %s of the work is local.", percent_text(snapshot->local).s);
  return true;
}
