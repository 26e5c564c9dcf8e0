// The explorer on the user's program, in a terminal.
#pragma once

#include "tests/support/console.h"

// With two threads, in the scratch directory.
Console *open_on(const char *options, const char *command);
int program_pid(void);
void await_end_of(int pid);
