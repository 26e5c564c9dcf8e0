// Keeps the threads of a running program pinned as the knob says; and frees them again.
#pragma once

#include "engine/control/repin.h"
#include "engine/plan/program/program.h"

// It begins as zeros.
typedef struct {
  const char *value; // of the knob, that was last applied; or NULL
  Repin moves, way_back;
} Pins;

// Does nothing unless the knob has changed, or a thread works that has no place yet. Returns
// whether masks were changed, and sets the trouble if they cannot be.
bool pins_keep(Pins *pins, const UserProgram *program, const Settings *settings,
               const Snapshot *look, Error *trouble);
void pins_free(Pins *pins);
