// Turns the events of either sampler into what a snapshot has of a program. Its memory is bounded,
// however long the run is.
#pragma once

#include "engine/launch/keeper.h"
#include "engine/observe/sampler/event.h"
#include "engine/observe/sampler/pace.h"
#include "engine/observe/sampler/slice.h"
#include "engine/snapshot/program.h"

typedef struct Analysis Analysis;

Analysis *analysis_create(const Machine *machine, SamplerKind sampler, double hertz);
void analysis_free(Analysis *analysis);

// Whether it has heard of that process; and if so, whether that ran before it did.
bool analysis_knows(Analysis *analysis, int pid, bool *attached);
// A thread that runs already.
void analysis_attach(Analysis *analysis, int pid, int tid);

EventSink analysis_take;
// Reads the kernel's counters and locates pages, as far as that is due.
void analysis_poll(Analysis *analysis);
// After each batch of events.
Pace analysis_pace(Analysis *analysis);

// See sampler.h.
void analysis_keep_accesses(Analysis *analysis);
void analysis_forget_places(Analysis *analysis);
Slices analysis_slices(Analysis *analysis, bool by_users);

// `totals` may be NULL.
ProgramView *analysis_report(Analysis *analysis, const RunTotals *totals);
