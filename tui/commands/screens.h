// What the commands that open the screen have in common.
#pragma once

#include "tui/commands/command.h"
#include "tui/explorer/explorer.h"

enum { IDLE_MINUTES = 10 };

// The error names the command to use instead.
bool has_terminal(const char *what, const char *instead, Error *error);
// Runs the explorer until the user quits, and frees it. Returns the exit status.
int open_screen(const Request *request, Explorer *explorer, double idle_minutes, Error *error);

// In explore_program.c.
int explore_program(const Request *request, const Machine *machine, Error *error);
// What is kept of it.
void print_transcript(Transcript *transcript);
