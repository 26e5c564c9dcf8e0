#include "engine/snapshot/finding.h"

#include "engine/launch/launch.h"

#include <stdlib.h>
#include <string.h>

const char *const rule_names[RULE_COUNT + 1] = {
    [RULE_CPU_QUOTA] = "cpu-quota",
    [RULE_MEMORY_LIMIT] = "memory-limit",
    [RULE_SHARED_CPU] = "shared-cpu",
    [RULE_OVERSUBSCRIBED] = "oversubscribed",
    [RULE_ISOLATED_CPUS] = "isolated-cpus",
    [RULE_SMT_SIBLINGS] = "smt-siblings",
    [RULE_MEMORY_BINDING] = "memory-binding",
    [RULE_REMOTE_MEMORY] = "remote-memory",
    [RULE_NARROW_MASK] = "narrow-mask",
    [RULE_HELPER_THREAD] = "helper-thread",
    [RULE_OTHER_LOAD] = "other-load",
    [RULE_DRIFTING] = "drifting",
    [RULE_AUTONUMA] = "autonuma",
    [RULE_PACKED_DOMAIN] = "packed-domain",
    [RULE_MIXED_CORES] = "mixed-cores",
    [RULE_SHARED_GPU] = "shared-gpu",
    [RULE_FAR_GPU] = "far-gpu",
    [RULE_SERIAL_FIRST_TOUCH] = "serial-first-touch",
    [RULE_SERIAL_SECTION] = "serial-section",
    [RULE_IMBALANCE] = "imbalance",
    [RULE_FALSE_SHARING] = "false-sharing",
    [RULE_PAGE_FAULTS] = "page-faults",
    [RULE_IDLE_CORES] = "idle-cores",
};

const Finding *findings_get(const Findings *findings, RuleId rule) {
  for (int i = 0; i < findings->count; i++)
    if (findings->list[i].rule == rule) return &findings->list[i];
  return NULL;
}

Finding *findings_match(const Findings *findings, const Finding *finding) {
  for (int i = 0; i < findings->count; i++) {
    Finding *other = &findings->list[i];
    if (other->rule == finding->rule && other->fault == finding->fault &&
        other->job == finding->job && !strcmp(other->cause.s, finding->cause.s))
      return other;
  }
  return NULL;
}

Finding *findings_add(Findings *findings, const Finding *finding) {
  Finding *same = findings_match(findings, finding);
  for (int i = 0; same && i < finding->pid_count; i++) finding_add_pid(same, finding->pids[i]);
  if (same) return same;
  findings->list = reallocate(findings->list, findings->count + 1, sizeof(Finding));
  int place = findings->count++;
  for (; place && finding->fault && !findings->list[place - 1].fault; place--)
    findings->list[place] = findings->list[place - 1];
  findings->list[place].pids = NULL;
  finding_set(&findings->list[place], finding);
  return &findings->list[place];
}

int findings_faults(const Findings *findings) {
  int faults = 0;
  for (int i = 0; i < findings->count; i++) faults += findings->list[i].fault;
  return faults;
}

void findings_free(Findings *findings) {
  for (int i = 0; i < findings->count; i++) free(findings->list[i].pids);
  free(findings->list);
  *findings = (Findings){0};
}

void finding_set(Finding *finding, const Finding *from) {
  free(finding->pids);
  *finding = *from;
  finding->pids = allocate(from->pid_count, sizeof(int));
  if (from->pid_count) memcpy(finding->pids, from->pids, (size_t)from->pid_count * sizeof(int));
}

bool finding_has_pid(const Finding *finding, int pid) {
  for (int i = 0; i < finding->pid_count; i++)
    if (finding->pids[i] == pid) return true;
  return false;
}

void finding_add_pid(Finding *finding, int pid) {
  if (finding_has_pid(finding, pid)) return;
  finding->pids = reallocate(finding->pids, finding->pid_count + 1, sizeof(int));
  finding->pids[finding->pid_count++] = pid;
}

const char *finding_line(const Finding *finding) {
  if (!finding->fix || !finding->lacks_arguments) return finding->fix ? finding->fix : "";
  TextStream line;
  fprintf(text_open(&line), "%s " ARGUMENTS_PLACEHOLDER, finding->fix);
  return text_close_interned(&line);
}
