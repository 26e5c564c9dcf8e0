// What tune prints: its plan, or its results.
#pragma once

#include "engine/studies/tune/tuning.h"
#include "tui/commands/command.h"

// "42 s", "7 min", "2.5 h"
Text duration_text(double seconds);

void print_tuning_plan(const Request *request, const Tuning *tuning);
void print_tuning(const Request *request, const Tuning *tuning);
