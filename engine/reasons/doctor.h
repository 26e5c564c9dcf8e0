// The doctor: rules that judge where a snapshot's threads and pages are. They are pure, and judge
// other people's jobs, recordings and our own team alike.
#pragma once

#include "engine/snapshot/snapshot.h"

// Replaces the snapshot's findings. Faults come first.
void diagnose(const Machine *machine, Snapshot *snapshot);

// Adds the findings on its program, if it has one, and sets that program's bounds and verdict.
void diagnose_program(const Machine *machine, Snapshot *snapshot);

// For a diagnosed snapshot of a program that the explorer runs.
Explanation advise_on_program(const Machine *machine, const Snapshot *snapshot);

// One job's processes as the only targets. Those of other jobs that may be in its way are
// neighbours, and their load is other work.
Snapshot *job_alone(const Machine *machine, const Snapshot *snapshot, int job);

// Gives each job one line that cures its findings, where there is one. `running` is whether the
// line may name pids.
void prescribe(const Machine *machine, Snapshot *snapshot, bool running);

// "2 busy threads of 3, in 1 process.", and which GPUs it uses.
Text job_summary(const Snapshot *snapshot);

typedef enum { WITHIN_CPUSETS, WITHIN_MASKS } Within;

// A CPU for each working thread of some processes, each its own as far as those allow; and
// -1 for every other thread. The caller frees them.
int *spread_threads(const Machine *machine, const Snapshot *snapshot, const IdSet *processes,
                    Within within);
// Those that one process gets.
IdSet spread_cpus(const Snapshot *snapshot, const ProcessView *process, const int *cpus);
// A warning if other work is using any of these CPUs; else empty.
Text spread_warning(const Machine *machine, const Snapshot *snapshot, const IdSet *cpus);
