// Where the data of another process lies: its own memory, and the files that it has mapped.
#pragma once

#include "engine/observe/numa_maps.h"
#include "engine/snapshot/snapshot.h"

// Brings the amount and the allowed nodes up to date, which is cheap. With one node, that is all.
void job_pages_measure(const Machine *machine, ProcessView *process);
// Finds out on which nodes it lies, which stalls the process. False without the permission.
bool job_pages_locate(const Machine *machine, ProcessView *process);
// What that does before and after it adds up the mappings.
Mappings job_pages_clear(const Machine *machine, ProcessView *process);
void job_pages_conclude(const Machine *machine, const Mappings *sums, ProcessView *process);
// Sums the targets' pages, and draws up the largest for the Memory view.
void job_pages_report(const Machine *machine, Snapshot *snapshot);
