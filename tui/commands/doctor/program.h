// doctor -- COMMAND
#pragma once

#include "tui/commands/command.h"

// Runs the request's program, reports on it when it ends, and returns its exit status. The doctor's
// own troubles are only mentioned.
int examine_program(const Request *request, Error *error);
