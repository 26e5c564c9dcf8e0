// Threads share a CPU while the allocation has another. The crowd is the proof; the circumstances
// only choose among the known ways of getting there.
#include "engine/explain/rules/crowds.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

typedef struct {
  const Case *job;
  const Crowd *crowd;
  const ProcessView *process;
  int threads; // that the process has at work
  bool alone;  // in the crowd
} Suspect;

typedef bool Cause(const Suspect *suspect, Finding *finding);

static bool masks_overlap(const Suspect *suspect, Finding *finding) {
  if (suspect->alone) return false;
  finding->cause =
      text("Different processes are pinned to the same CPUs. Each may look fine alone.");
  finding->remedy = text("Give them disjoint CPU lists");
  return true;
}

static bool pinned_by_hand(const Suspect *suspect, Finding *finding) {
  (void)suspect;
  finding->cause = text("The mask is narrower than the team: set by taskset, by the launcher or by "
                        "the program itself.");
  finding->remedy = text("Give each busy thread a CPU of its own");
  return true;
}

static Text evidence_of(const Crowd *crowd) {
  int cpus = idset_count(&crowd->cpus), processes = idset_count(&crowd->processes);
  Text evidence = text("%d threads%s share CPU%s %s, so they take turns", crowd->threads,
                       processes > 1 ? text(" of %d processes", processes).s : "", plural(cpus),
                       idset_text(&crowd->cpus, 30).s);
  if (!isnan(crowd->waiting))
    text_add(&evidence, ", and wait %s of the time", percent_text(crowd->waiting).s);
  text_add(&evidence, ".");
  return evidence;
}

void rule_shared_cpu(const Case *job) {
  static Cause *const causes[] = {masks_overlap, pinned_by_hand};
  int count;
  Crowd *crowds = find_crowds(job, LEVEL_CPU, &count);
  for (const Crowd *crowd = crowds; crowd < crowds + count; crowd++) {
    Suspect suspect = {job, crowd, crowd_leader(job, crowd),
                       .alone = idset_count(&crowd->processes) == 1};
    EACH_THREAD (thread, job->snapshot, suspect.process) suspect.threads += is_working(thread);
    Finding finding = {RULE_SHARED_CPU, true, .evidence = evidence_of(crowd)};
    for (int i = 0; !causes[i](&suspect, &finding); i++) continue;
    IDSET_EACH (index, &crowd->processes)
      finding_add_pid(&finding, job->snapshot->processes[index].pid);
    findings_add(job->findings, &finding);
    free(finding.pids);
  }
  free(crowds);
}
