// What the doctor's rules share. A rule looks at a case and reports what it finds; it may consult
// the findings of the rules before it.
#pragma once

#include "engine/reasons/doctor.h"

typedef struct {
  const Machine *machine;
  const Snapshot *snapshot;
  Findings *findings;
} Case;

typedef void Rule(const Case *job);

Rule rule_cpu_quota, rule_memory_limit, rule_shared_cpu, rule_oversubscribed, rule_isolated_cpus,
    rule_smt_siblings, rule_memory_binding, rule_remote_memory, rule_narrow_mask,
    rule_helper_thread, rule_other_load, rule_drifting, rule_autonuma, rule_packed_domain,
    rule_mixed_cores, rule_shared_gpu, rule_far_gpu;

#define EACH_BUSY_TARGET(process, job)                                                             \
  EACH_PROCESS (process, (job)->snapshot)                                                          \
    if ((process)->target && (process)->busy_count)
#define EACH_BUSY_THREAD(thread, job, of)                                                          \
  EACH_THREAD (thread, (job)->snapshot, of)                                                        \
    if ((thread)->busy)

// Adds the finding to the case, unless it is there, and the process to it. `finding` has no pids of
// its own. Returns the case's copy, which lasts until the next report.
Finding *report(const Case *job, const Finding *finding, const ProcessView *process);
// Whether an earlier rule has found this of the process.
bool was_found(const Case *job, RuleId rule, const ProcessView *process);

// A quota of so many CPUs, rounded up if the threads would still run three quarters of the time.
int threads_for_quota(double cpus);

// To less than its allocation.
bool is_pinned(const Snapshot *snapshot, const ThreadView *thread);
// Not busy, but when it works it waits for a CPU longer than it runs.
bool is_bursty(const ThreadView *thread);
// Busy; or at work, but so often asleep or held up that it does not look busy.
bool is_working(const ThreadView *thread);
int working_threads(const Snapshot *snapshot, const ProcessView *process);
// The CPUs that any of its threads may use.
IdSet process_mask(const Snapshot *snapshot, const ProcessView *process);
// NULL unless that is a target.
const ProcessView *parent_of(const Snapshot *snapshot, const ProcessView *process);
// Whether they have one owner, as far as is known.
bool same_user(const ProcessView *a, const ProcessView *b);
// A doctor that is given one rank sees the others only as neighbours with the same name.
bool is_fellow_rank(const ProcessView *rank, const ProcessView *neighbour);
// The CPUs on which a process's busy threads are, and those on which they may be.
IdSet busy_cpus(const Case *job, const ProcessView *process);
IdSet busy_masks(const Case *job, const ProcessView *process);
// Whether each of its busy threads is held within one NUMA domain.
bool is_held_to_domains(const Case *job, const ProcessView *process);
// Whether each has memory of its own.
bool has_local_memory(const Case *job, const ProcessView *process);
// Whether any of the CPUs is local to any of the nodes.
bool nodes_serve(const Machine *machine, const IdSet *node_ids, const IdSet *cpus);
// The cores or domains of a process's allocation in which nothing runs.
int idle_groups(const Case *job, const ProcessView *process, Level level);

// Adds to the evidence who runs most on these CPUs, beside the job. Returns that process, or NULL.
const ProcessView *name_neighbour(const Case *job, const IdSet *cpus, Finding *finding);
