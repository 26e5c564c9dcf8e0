// Reasons that lie in where the pages are.
#include "engine/reasons/reasons.h"

#include <math.h>

static const double nearly_all = 0.9, enough_local = 0.85;

static bool shares_huge_pages(const Evidence *evidence) {
  const Snapshot *snapshot = evidence->snapshot;
  if (!snapshot->array_count) return false;
  double part = snapshot->arrays[0].bytes / snapshot->thread_count;
  if (snapshot->arrays[0].huge_share <= 0.5) return false; // the kernel did not grant them
  return settings_is(&snapshot->asked, KNOB_PAGES, "huge") && evidence->domains > 1 &&
         machine_usable_nodes(evidence->machine) > 1 &&
         (part < 8.0 * (double)evidence->machine->huge_page_bytes ||
          !settings_is(evidence->knobs, KNOB_CHUNK, "block"));
}

static void advise_own_touch(const Evidence *evidence, Explanation *explanation) {
  advise(evidence, explanation, KNOB_TOUCH, "parallel", "Let each thread fill its own part");
  if (!evidence->pinned)
    advise(evidence, explanation, KNOB_PIN, "numa",
           "Keep each thread on the NUMA node of its pages");
  if (!settings_is(evidence->knobs, KNOB_SCHEDULE, "steal"))
    advise(evidence, explanation, KNOB_SCHEDULE, "static",
           "Give each thread the same part in every step");
  if (shares_huge_pages(evidence))
    advise(evidence, explanation, KNOB_PAGES, "small",
           "Use small pages, so that threads do not share them");
}

static int fullest_node(const Evidence *evidence) {
  const double *share = evidence->snapshot->page_share;
  int fullest = 0;
  for (int node = 0; node < evidence->machine->node_count; node++)
    if (share[node] > share[fullest]) fullest = node;
  return fullest;
}

static bool one_node_feeds_all(const Evidence *evidence) {
  return evidence->domains > 1 && machine_usable_nodes(evidence->machine) > 1 &&
         evidence->snapshot->page_share[fullest_node(evidence)] >= nearly_all;
}

bool pages_on_one_node(const Evidence *evidence, Explanation *explanation) {
  if (evidence->in_cache || !one_node_feeds_all(evidence)) return false;
  int node = fullest_node(evidence);
  explanation->why = text(
      "%s %d holds %s of all the pages.",
      settings_is(evidence->knobs, KNOB_TOUCH, "serial") ? "Thread 0 filled the data, so NUMA node"
                                                         : "NUMA node",
      evidence->machine->nodes[node].id, percent_text(evidence->snapshot->page_share[node]).s);
  advise_own_touch(evidence, explanation);
  return explanation->fault = true;
}

// Threads on a node without usable memory cannot do better than its neighbour's.
static bool all_have_local_memory(const Evidence *evidence) {
  IDSET_EACH (id, &evidence->cpus) {
    int home = machine_home(evidence->machine, id);
    if (home < 0 || !evidence->machine->nodes[home].usable) return false;
  }
  return true;
}

static const char *cause_of_remote(const Evidence *evidence) {
  int touch = settings_choice(evidence->knobs, KNOB_TOUCH),
      schedule = settings_choice(evidence->knobs, KNOB_SCHEDULE);
  if (touch == TOUCH_REMOTE) return ": each thread's part was put on a distant NUMA node";
  if (touch == TOUCH_INTERLEAVE) return ": the pages are interleaved over all NUMA nodes";
  if (touch < 0) return ": all pages were put on one NUMA node";
  if (schedule == SCHEDULE_DYNAMIC || schedule == SCHEDULE_GUIDED)
    return ": any free thread takes the next chunk, wherever its pages are";
  if (!all_have_local_memory(evidence)) return ": some threads have no usable local memory";
  if (!evidence->pinned) return ": unpinned threads can move away from their pages";
  return shares_huge_pages(evidence) ? ": threads on different NUMA nodes share huge pages" : "";
}

bool remote_pages(const Evidence *evidence, Explanation *explanation) {
  // Where every thread needs the others' parts too, no placement would make them local.
  bool by_nature = evidence->demand->access == ACCESS_READS_OTHERS &&
                   (settings_is_default(evidence->knobs, KNOB_TOUCH) ||
                    settings_is(evidence->knobs, KNOB_TOUCH, "interleave"));
  if (!(evidence->snapshot->local < enough_local) || evidence->in_cache || by_nature ||
      one_node_feeds_all(evidence))
    return false;
  explanation->why = text("%s of the work is on remote pages%s.",
                          percent_text(1 - evidence->snapshot->local).s, cause_of_remote(evidence));
  advise_own_touch(evidence, explanation);
  return explanation->fault = true;
}

bool packed_domain(const Evidence *evidence, Explanation *explanation) {
  const Machine *machine = evidence->machine;
  int threads = evidence->snapshot->thread_count,
      all = machine_groups_in(machine, &machine->usable, LEVEL_DOMAIN);
  if (!evidence->demand->modelled || evidence->demand->compute_bound || evidence->in_cache ||
      !evidence->pinned || machine_usable_nodes(machine) < 2 ||
      evidence->domains >= MIN(all, idset_count(&evidence->cpus)))
    return false;
  explanation->why = text("%d threads run on only %d of the %d NUMA nodes, so the memory bandwidth "
                          "of the others is unused.",
                          threads, evidence->domains, all);
  advise(evidence, explanation, KNOB_PIN, "numa", "Spread the threads over the NUMA nodes");
  return true;
}
