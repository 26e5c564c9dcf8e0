// A program that is run as if we were not there: its streams, signals and exit status pass through.
#pragma once

#include "engine/base/basics.h"

#include <signal.h>

typedef struct {
  int pid;
  int gate; // it waits for a byte here before it starts
  int status;
  sigset_t relayed;
} Child;

// The child has its pid, but does not start until it is released, so that files can be named after
// it.
bool child_create(Child *child, char **program, Error *error);
// With `go` false, it ends without having run. Returns whether the program has started.
bool child_release(Child *child, bool go);
// Relays signals for so long. False once the child has ended. It fits an examination's Wait.
bool child_wait(void *child, double seconds);
// The child's exit status. If a signal ended it, the same signal ends us here.
int child_status(const Child *child);
