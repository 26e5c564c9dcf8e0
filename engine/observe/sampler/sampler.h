// Looks inside other processes, beside the watcher. It has a thread of its own, which must empty
// the samplers' buffers on time.
#pragma once

#include "engine/observe/sampler/analysis.h"
#include "engine/observe/sampler/preload.h"
#include "engine/snapshot/snapshot.h"

typedef struct Sampler Sampler;

// Before any thread starts. libdw would else fetch debugging information from the network.
void symbols_stay_on_this_host(void);

// For a process that is about to exec a program. `wanted` is SAMPLER_NONE for the best that works.
// NULL, with the cause, if that cannot be had.
Sampler *sampler_for_program(const Machine *machine, int pid, SamplerKind wanted,
                             const Preload *preload, Error *error);
// For processes that run already. If it may not sample them, its reports say so.
Sampler *sampler_for_running(const Machine *machine);
// These take NULL for no sampler.
void sampler_free(Sampler *sampler);
SamplerKind sampler_kind(const Sampler *sampler);
// Takes up the targets of a watcher's look that it does not sample yet.
void sampler_follow(Sampler *sampler, const Snapshot *look);
// For when its threads or pages have moved: only the accesses from now on count as local or remote.
void sampler_forget_places(Sampler *sampler);
// From now on, for sampler_slices.
void sampler_keep_accesses(Sampler *sampler);
// Where the pages of its arrays should go: to the threads that have lately used them, or else to
// every node.
Slices sampler_slices(Sampler *sampler, bool by_users);
// So far. `totals` may be NULL.
ProgramView *sampler_report(Sampler *sampler, const RunTotals *totals);
