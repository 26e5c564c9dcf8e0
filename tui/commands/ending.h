// How a command ends: what it measured is delivered, whatever has become of the standard output.
#pragma once

#include "tui/commands/command.h"

// Flushes stdout, and remembers a failure. Returns its error number, or 0.
int flush_output(void);
// Calls `print`, which writes to stdout. If that fails, as on a full disk or after a hang-up, it
// prints again into a new file in the working directory, or else to stderr. A reader that leaves
// after it has begun, as head does, has had what it wanted.
void print_or_rescue(const Request *request, void (*print)(const void *context),
                     const void *context);
// False, with the cause and the place of what was rescued, if any output has failed.
bool output_was_written(Error *error);

// Prints the error, if the status or a signal calls for it, and returns the exit status. If a
// signal has asked for the end, that signal ends the program here.
int conclude(const Request *request, int status, Error *error);
