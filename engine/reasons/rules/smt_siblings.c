// Pinned threads share a core while another core idles.
#include "engine/reasons/rules/crowds.h"

#include "engine/launch/launchers.h"
#include "engine/launch/runtimes.h"

#include <stdlib.h>

static Text cause_of(const ProcessView *process) {
  const Launcher *launcher = launcher_to_repeat(process->environment);
  Text variable = openmp_pinning(process->libraries, process->environment),
       cause = launcher
                   ? text("%s gave it hardware threads rather than whole cores.", launcher->command)
               : *variable.s
                   ? text("Because of %s, OpenMP pinned its threads to the hardware threads of the "
                          "same cores.",
                          variable.s)
                   : text("The CPUs of its affinity mask are hardware threads of the same cores.");
  text_add(&cause, " The hardware threads of one core share its arithmetic units and its caches.");
  return cause;
}

void rule_smt_siblings(const Case *job) {
  const Machine *machine = job->machine;
  if (machine->group_count[LEVEL_CORE] == machine->cpu_count) return;
  int count, threads = 0, cores = 0;
  Crowd *crowds = find_crowds(job, LEVEL_CORE, true, &count);
  Finding finding = {RULE_SMT_SIBLINGS, true,
                     .remedy = text("Use only one hardware thread of each core")};
  const ProcessView *first = NULL;
  for (const Crowd *crowd = crowds; crowd < crowds + count; crowd++) {
    const ProcessView *process = crowd_leader(job, crowd);
    if (was_found(job, RULE_SHARED_CPU, process) || !idle_groups(job, process, LEVEL_CORE))
      continue;
    if (!first) first = process;
    threads += crowd->threads;
    cores += machine_groups_in(machine, &crowd->cpus, LEVEL_CORE);
    IDSET_EACH (index, &crowd->processes)
      finding_add_pid(&finding, job->snapshot->processes[index].pid);
  }
  free(crowds);
  if (!first) return;
  int idle = idle_groups(job, first, LEVEL_CORE);
  finding.evidence = text("%d threads share %d core%s as SMT siblings, while %d core%s idle.",
                          threads, cores, plural(cores), idle, idle == 1 ? " is" : "s are");
  finding.cause = cause_of(first);
  finding.measures = MEASURE_MOVE_THREADS | MEASURE_WIDEN;
  if (*openmp_pinning(first->libraries, first->environment).s) finding.measures |= MEASURE_SPREAD;
  if (launcher_of(first->environment)) finding.measures |= MEASURE_FIT_THREADS;
  findings_add(job->findings, &finding);
  free(finding.pids);
}
