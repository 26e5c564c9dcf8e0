// The kernel holds the threads up while it looks for memory. They mostly sleep meanwhile, so they
// do not look busy.
#include "engine/reasons/rules/rule.h"

#include <math.h>

// A job that only streams files through a full cache stalls a little too, and no limit would help.
static const double notable_stall = 0.15, severe_stall = 0.4;
// Of the limit. Beyond memory.high the kernel puts a thread to sleep whenever it asks for more.
static const double full = 0.9, overdrawn = 1.05;

static Text evidence_of(const ProcessView *process) {
  Text evidence =
      isnan(process->memory_stall)
          ? text("Its threads are blocked in the kernel, for a time that could not be measured.")
          : text("Its threads are blocked, and their cgroup waits for memory %s of the time.",
                 percent_text(process->memory_stall).s);
  if (process->memory_limit_name)
    text_add(&evidence, " It has reached its memory limit (%s) of %s, with %s in active use.",
             process->memory_limit_name, bytes_text(process->memory_limit).s,
             bytes_text(process->memory_usage).s);
  return evidence;
}

void rule_memory_limit(const Case *job) {
  EACH_PROCESS (process, job->snapshot) {
    double stall = process->memory_stall, fill = process->memory_usage / process->memory_limit;
    if (!process->target || !(isnan(stall) ? fill >= full : stall >= notable_stall)) continue;
    Finding finding = {RULE_MEMORY_LIMIT, stall >= severe_stall || fill >= overdrawn,
                       .evidence = evidence_of(process)};
    if (process->memory_limit_name) {
      finding.cause = text("At a cgroup's memory limit, the kernel makes threads wait while it "
                           "frees pages, and reads them back in when they are needed again.");
      finding.remedy = text("Ask for more memory, or make the job use less");
    } else {
      finding.cause = text("The host, or a NUMA node to which the job's memory is bound, has too "
                           "little free memory. The kernel swaps, or drops files that are in use.");
      finding.remedy = text("Use less memory on this host, or loosen the memory binding");
    }
    report(job, &finding, process);
  }
}
