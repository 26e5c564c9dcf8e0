#include "engine/reasons/doctor.h"

#include "engine/reasons/program/program.h"
#include "engine/snapshot/gpu_use.h"
#include "engine/snapshot/jobs.h"

#include <math.h>
#include <stdlib.h>

static Rule *const rules[RULE_COUNT] = {
    [RULE_CPU_QUOTA] = rule_cpu_quota,
    [RULE_MEMORY_LIMIT] = rule_memory_limit,
    [RULE_SHARED_CPU] = rule_shared_cpu,
    [RULE_OVERSUBSCRIBED] = rule_oversubscribed,
    [RULE_ISOLATED_CPUS] = rule_isolated_cpus,
    [RULE_SMT_SIBLINGS] = rule_smt_siblings,
    [RULE_MEMORY_BINDING] = rule_memory_binding,
    [RULE_REMOTE_MEMORY] = rule_remote_memory,
    [RULE_NARROW_MASK] = rule_narrow_mask,
    [RULE_HELPER_THREAD] = rule_helper_thread,
    [RULE_OTHER_LOAD] = rule_other_load,
    [RULE_DRIFTING] = rule_drifting,
    [RULE_AUTONUMA] = rule_autonuma,
    [RULE_PACKED_DOMAIN] = rule_packed_domain,
    [RULE_MIXED_CORES] = rule_mixed_cores,
    [RULE_SHARED_GPU] = rule_shared_gpu,
    [RULE_FAR_GPU] = rule_far_gpu,
    [RULE_SERIAL_FIRST_TOUCH] = rule_serial_first_touch,
    [RULE_SERIAL_SECTION] = rule_serial_section,
    [RULE_IMBALANCE] = rule_imbalance,
    [RULE_FALSE_SHARING] = rule_false_sharing,
    [RULE_PAGE_FAULTS] = rule_page_faults,
    [RULE_IDLE_CORES] = rule_idle_cores,
};

static bool belongs(const ProcessView *process, int job) {
  return process->target && process->job == job;
}

static bool is_busy_within(const Snapshot *snapshot, const ProcessView *process,
                           const IdSet *cpus) {
  EACH_THREAD (thread, snapshot, process)
    if (thread->busy && idset_meets(&thread->allowed, cpus)) return true;
  return false;
}

static void add_as_other_work(const Machine *machine, Snapshot *alone, const Snapshot *snapshot,
                              const ProcessView *process) {
  EACH_THREAD (thread, snapshot, process) {
    const Cpu *cpu = machine_cpu(machine, thread->cpu);
    double *other = cpu ? &alone->cpus[cpu - machine->cpus].other : NULL;
    if (other && thread->running > 0 && *other >= 0) *other = fmin(*other + thread->running, 1);
  }
}

Snapshot *job_alone(const Machine *machine, const Snapshot *snapshot, int job) {
  IdSet allocation = {0};
  EACH_PROCESS (process, snapshot)
    if (belongs(process, job)) idset_unite(&allocation, &process->allocation);
  bool *kept = allocate(snapshot->process_count, sizeof *kept);
  int processes = 0, threads = 0;
  for (int i = 0; i < snapshot->process_count; i++) {
    const ProcessView *process = &snapshot->processes[i];
    kept[i] =
        belongs(process, job) || !process->target || is_busy_within(snapshot, process, &allocation);
    processes += kept[i];
    threads += kept[i] ? process->thread_count : 0;
  }
  Snapshot *alone = snapshot_blank(machine, snapshot, processes, threads);
  EACH_PROCESS (process, snapshot)
    if (belongs(process, job)) snapshot_append(machine, alone, snapshot, process);
  EACH_PROCESS (process, snapshot) {
    if (belongs(process, job)) continue;
    if (process->target) add_as_other_work(machine, alone, snapshot, process);
    if (!kept[process - snapshot->processes]) continue;
    snapshot_append(machine, alone, snapshot, process);
    alone->processes[alone->process_count - 1].target = false;
  }
  free(kept);
  return alone;
}

static void judge_job(const Machine *machine, const Snapshot *snapshot, int job, Findings *all) {
  Findings own = {0};
  for (RuleId rule = 0; rule < FIRST_PROGRAM_RULE; rule++)
    rules[rule](&(Case){machine, snapshot, &own});
  for (int i = 0; i < own.count; i++) {
    own.list[i].job = job;
    findings_add(all, &own.list[i]);
  }
  findings_free(&own);
}

// Once for each job. One whose circumstances were not read has shown no activity.
static bool is_first_to_judge(const Snapshot *snapshot, const ProcessView *process) {
  if (!process->target || !process->allocation_size) return false;
  for (const ProcessView *before = snapshot->processes; before < process; before++)
    if (belongs(before, process->job) && before->allocation_size) return false;
  return true;
}

void diagnose(const Machine *machine, Snapshot *snapshot) {
  findings_free(&snapshot->findings);
  // An experiment's threads also work while it is being set up, but not as its plan has them.
  if (!snapshot->process_count ||
      (snapshot->phase != PHASE_WATCHING && snapshot->phase != PHASE_RUNNING &&
       snapshot->phase != PHASE_PLANNED))
    return;
  int first = snapshot->processes->job;
  bool several = false;
  EACH_PROCESS (process, snapshot) several |= process->target && process->job != first;
  if (!several) judge_job(machine, snapshot, first, &snapshot->findings);
  EACH_PROCESS (process, snapshot) {
    if (!several || !is_first_to_judge(snapshot, process)) continue;
    Snapshot *alone = job_alone(machine, snapshot, process->job);
    judge_job(machine, alone, process->job, &snapshot->findings);
    snapshot_free(alone);
  }
}

void diagnose_program(const Machine *machine, Snapshot *snapshot) {
  const Case job = {machine, snapshot, &snapshot->findings};
  if (!snapshot->program) return;
  judge_bounds(machine, snapshot->program);
  for (RuleId rule = FIRST_PROGRAM_RULE;
       rule < RULE_COUNT && program_can_be_judged(snapshot->program); rule++)
    rules[rule](&job);
  sum_up(&job, snapshot->program);
}

Text job_summary(const Snapshot *snapshot) {
  int processes = 0, threads = 0, busy = 0;
  EACH_PROCESS (process, snapshot) {
    if (!process->target) continue;
    processes++;
    threads += process->thread_count;
    busy += process->busy_count;
  }
  if (!processes) return text("The job has exited.");
  Text summary = snapshot->progress < 1
                     ? text("%s thread%s", count_text(threads).s, plural(threads))
                     : text("%s of %s thread%s busy,", count_text(busy).s, count_text(threads).s,
                            plural(threads));
  text_add(&summary, " in %d process%s.", processes, processes > 1 ? "es" : "");
  Text gpus = has_several_jobs(snapshot) ? (Text){""} : gpu_summary(snapshot);
  if (*gpus.s) text_join(&summary, " ", gpus.s);
  return summary;
}
