// What the commands that open the screen have in common.
#pragma once

#include "tui/commands/command.h"
#include "tui/explorer/explorer.h"

enum { IDLE_SECONDS = 10 * 60, MOST_IDLE_SECONDS = 100000 * 60 };

// The error names the command to use instead.
bool has_terminal(const char *what, const char *instead, Error *error);
// Runs the explorer until the user quits, and frees it. Returns the exit status.
int open_screen(const Request *request, Explorer *explorer, double idle_seconds, Error *error);

// In program.c.
int explore_program(const Request *request, const Machine *machine, Error *error);
