// Threads share a CPU while the allocation has another. The crowd is the proof; the circumstances
// only choose among the known ways of getting there.
#include "engine/reasons/rules/crowd_causes.h"

#include <math.h>
#include <stdlib.h>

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

static void report_crowds(const Case *job, bool with_neighbours) {
  int count;
  Crowd *crowds = find_crowds(job, LEVEL_CPU, with_neighbours, &count);
  for (const Crowd *crowd = crowds; crowd < crowds + count; crowd++) {
    if (!with_neighbours && was_found(job, RULE_SHARED_CPU, crowd_leader(job, crowd))) continue;
    Finding finding = {.rule = RULE_SHARED_CPU, .fault = true, .evidence = evidence_of(crowd)};
    name_cause(job, crowd, &finding);
    if (with_neighbours) name_neighbour(job, &crowd->cpus, &finding);
    if (!with_neighbours) {
      text_add(&finding.evidence, " Other pinned work uses the rest of the allocation.");
      finding.remedy = text("Run no more threads than there are free CPUs, or wait for more CPUs");
      finding.measures = MEASURE_FIT_THREADS;
    }
    Finding *kept = findings_add(job->findings, &finding);
    IDSET_EACH (index, &crowd->processes)
      finding_add_pid(kept, job->snapshot->processes[index].pid);
  }
  free(crowds);
}

void rule_shared_cpu(const Case *job) {
  report_crowds(job, true);
  // The job's own masks are proof even where its neighbours leave no CPU to spare.
  const Snapshot *snapshot = job->snapshot;
  if (snapshot->process_count && !snapshot->processes[snapshot->process_count - 1].target)
    report_crowds(job, false);
}
