// The jobs among a snapshot's targets, and the verdict on each.
#pragma once

#include "engine/snapshot/snapshot.h"

typedef struct {
  int faults, notes;
  unsigned gaps;
} Judgement;

static inline bool is_all_clear(const Judgement *judgement) {
  return !judgement->faults && !gaps_forbid_all_clear(judgement->gaps);
}
// "2 faults, 1 note", "no fault (not seen: pages)" or "no verdict: a process is stopped". The
// snapshot, which may be NULL, tells which nodes were not seen.
Text judgement_text(const Judgement *judgement, const Snapshot *snapshot);
// Its two parts. The second may be empty.
Text judgement_word(const Judgement *judgement);
Text judgement_caveat(const Judgement *judgement, const Snapshot *snapshot);

typedef struct {
  int number;
  const ProcessView *busiest;
  int first_pid; // of its oldest process
  int processes, threads, busy_threads;
  double load; // the CPUs that it uses
  IdSet cpus;  // that its busy threads may use; or without any, all its threads
  IdSet gpus;  // the numbers of those that it works on
  Judgement judgement;
  bool idle;     // outside a scheduler, with nothing running and nothing to report
  bool plumbing; // idle, and nothing but shells and services
} JobView;

typedef struct {
  int count;
  int active;    // those that are not idle
  int listed;    // those that are worth a row of a table, which come first
  JobView *list; // the caller frees it
} Jobs;

// By user, and then by age.
Jobs snapshot_jobs(const Snapshot *snapshot);

// For whatever names a job. It is the same in every look, and in the recordings of all its nodes.
int job_number(Text key);

bool has_several_jobs(const Snapshot *snapshot);

// The first target that has it, or else any of its job; or NULL.
const ProcessView *process_with_finding(const Snapshot *snapshot, const Finding *finding);
// Whether a finding before this one in the list has the same line, for the same job.
bool findings_repeat_fix(const Finding *list, const Finding *finding);
// Its program's whole name, where the kernel has cut it.
const char *process_title(const ProcessView *process);
// "Slurm job 4711, user ada", or either part, or nothing.
Text process_owner(const ProcessView *process, bool with_user);
// "process 4242 (solver, Slurm job 4711, user ada)"
Text process_in_full(const ProcessView *process);

// By the name of a process.
bool is_shell(const char *name);
// Whether its children have nothing to do with each other, as those of sshd and tmux.
bool is_service(const char *name);

// Adds the targets' gaps to the snapshot's, and writes `unseen` anew from those.
void gaps_describe(Snapshot *snapshot);
// Why there is no all-clear, or else "not seen: pages", or nothing. The snapshot may be NULL.
Text gaps_in_brief(const Snapshot *snapshot, unsigned gaps);
// For scripts, with spaces between.
Text gaps_ids(unsigned gaps);
