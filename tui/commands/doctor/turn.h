// Where a launcher starts a doctor for each rank, one doctor on each node looks at all of them.
#pragma once

#include "tui/commands/doctor/child.h"

typedef enum {
  TURN_ALONE, // to look at our own program only
  TURN_FIRST,
  TURN_LATER, // the rank that looked before us has ended
  TURN_NEVER  // our program has ended first
} Turn;

// Whether this doctor is one of several, and not that of the node's first rank.
bool turn_may_be_anothers(void);
// Relays signals until it is our turn, which lasts as long as this process.
Turn turn_await(Child *child);
