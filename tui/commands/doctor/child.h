// A program that is run as if we were not there: its streams, signals and exit status pass through.
// This process then does little but wait. What can fail belongs in its helper.
#pragma once

#include "engine/base/basics.h"
#include "engine/observe/sampler/analysis.h"
#include "engine/observe/sampler/preload.h"
#include "tui/commands/doctor/witness.h"

// One witness stays in our process group. Only those who go through all the processes of a job, as
// slurmstepd does, reach the other.
enum { IN_OUR_GROUP, APART, WITNESS_COUNT };

typedef struct {
  int pid, status;
  int supervisor; // our own pid
  bool ended, stopped;
  int gate; // at which it waits to be let in
  double began;
  RunTotals totals; // once it has ended
  int signals;      // a signalfd
  int stop_signal;  // that we have had, and obey once the program has
  Witness witnesses[WITNESS_COUNT];
  double forget_at; // the time after which what only they have heard is dropped
  struct {
    int pid; // 0 once it has ended
    int status;
    int socket; // which we close when the program has ended
  } helper;
} Child;

// Its process waits for child_admit. If we cannot stay beside it, we say why and become it.
// `preload` may be NULL.
void child_prepare(Child *child, char **program, const Preload *preload);
// Returns whether the program has started.
bool child_admit(Child *child, bool preloaded);
// Instead of that.
void child_abandon(Child *child);
// Relays signals for so long, or until the descriptor (or -1) is readable. False once the program
// has ended.
bool child_wait(Child *child, int descriptor, double seconds);

// Like fork. No signal that can be blocked reaches the helper.
int child_fork_helper(Child *child);
// In the helper: sleeps for so long. False once the program has ended, and its totals are set. It
// is an examination's Wait.
bool child_sleep_beside(void *child, double seconds);

// Waits for the program, and for a while for the helper. Returns the program's exit status. If a
// signal has ended it, the same signal ends us here.
int child_finish(Child *child);
