// doctor -- COMMAND
#pragma once

#include "tui/commands/command.h"

// Runs the request's program, reports on it when it ends, and returns its exit status.
int examine_program(const Request *request, const Machine *machine, Error *error);
