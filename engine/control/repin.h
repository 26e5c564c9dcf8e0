// Moves every thread of the user's own job, within its cpuset; and moves them back.
#pragma once

#include "engine/snapshot/snapshot.h"

typedef struct {
  int pid, tid;    // a tid of 0 stands for every thread of the process that has no move of its own
  int64_t started; // of the process
  char name[NAME_SIZE];
  IdSet from, to;
} Move;

typedef struct {
  int count;
  Move *moves;
} Repin;

// The moves of one process must stand together, and end with the one for all its other threads.
void repin_add(Repin *repin, Move move);
bool process_may_be_repinned(const ProcessView *process, Error *error);

// Each working thread gets a CPU of its own, and a process's other threads get all of its workers'.
bool repin_plan(const Machine *machine, const Snapshot *snapshot, Repin *plan, Error *error);
// Fills `undo` with the moves that restore the masks as they were. It does so even if it fails part
// way.
bool repin_apply(const Repin *plan, Repin *undo, Error *error);
void repin_free(Repin *repin);
