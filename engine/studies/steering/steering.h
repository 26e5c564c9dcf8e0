// The user's program under the explorer's keys. It is started, watched and sampled, its threads and
// pages are moved as the knobs say, and it is started again where only that can follow them.
#pragma once

#include "engine/control/controller.h"
#include "engine/launch/execution.h"
#include "engine/plan/program/program.h"

typedef struct Steering Steering;

// All three must outlast it. The transcript's pattern counts as progress, if `has_pattern`.
Steering *steering_create(UserProgram *program, Input *input, Transcript *transcript,
                          bool has_pattern);
// Ends the program.
void steering_free(Steering *steering);

// Its context is a Steering. The first call starts the program.
Steerer steering_look;
