#include "engine/explain/doctor.h"

#include "engine/explain/rules/rule.h"

static Rule *const rules[RULE_COUNT] = {
    [RULE_CPU_QUOTA] = rule_cpu_quota,
    [RULE_MEMORY_LIMIT] = rule_memory_limit,
    [RULE_SHARED_CPU] = rule_shared_cpu,
    [RULE_OVERSUBSCRIBED] = rule_oversubscribed,
    [RULE_ISOLATED_CPUS] = rule_isolated_cpus,
    [RULE_SMT_SIBLINGS] = rule_smt_siblings,
    [RULE_MEMORY_BINDING] = rule_memory_binding,
    [RULE_REMOTE_MEMORY] = rule_remote_memory,
    [RULE_HELPER_THREAD] = rule_helper_thread,
    [RULE_OTHER_LOAD] = rule_other_load,
    [RULE_DRIFTING] = rule_drifting,
    [RULE_AUTONUMA] = rule_autonuma,
    [RULE_PACKED_DOMAIN] = rule_packed_domain,
    [RULE_MIXED_CORES] = rule_mixed_cores,
    [RULE_FAR_GPU] = rule_far_gpu,
};

void diagnose(const Machine *machine, Snapshot *snapshot) {
  findings_free(&snapshot->findings);
  // An experiment's threads also work while it is being set up, but not as its plan has them.
  if (snapshot->phase != PHASE_WATCHING && snapshot->phase != PHASE_RUNNING &&
      snapshot->phase != PHASE_PLANNED)
    return;
  for (RuleId rule = 0; rule < RULE_COUNT; rule++)
    if (rules[rule]) rules[rule](&(Case){machine, snapshot, &snapshot->findings});
}

void prescribe(const Machine *machine, Snapshot *snapshot, bool running) {
  (void)machine, (void)snapshot, (void)running;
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
  return summary;
}
