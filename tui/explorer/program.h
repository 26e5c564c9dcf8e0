// The keys that differ when the explorer runs the user's program. What would end that asks first.
#pragma once

#include "tui/explorer/explorer.h"

// Before the loop. `transcript` is that of the steering.
void program_begin(Explorer *explorer, Steering *steering, const UserProgram *program,
                   Transcript *transcript);

// False, with a message, if the settings cannot be had. Where they need a restart, it asks.
bool program_change(Explorer *explorer, const Settings *settings, bool undoes);
void program_choose_threads(Explorer *explorer);
void program_restart(Explorer *explorer);
// Whether quitting must wait for the user's answer, which it then asks for.
bool program_holds_back(Explorer *explorer);
