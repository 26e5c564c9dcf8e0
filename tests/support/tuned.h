// Pasting the lines that tune prints, with tests/programs/tunable.c as the program.
#pragma once

#include "tests/support/process.h"

// Long enough for its threads to be seen, even in a guest.
#define PLACES "tunable places 150"

// Runs `tune OPTIONS`, and then each line that it has tried. The threads of each must lie as its
// knobs say, on this machine's usable CPUs. Returns the settings, with "; " after each.
PRINTF_LIKE(1) const char *assert_lines_place_as_named(const char *format, ...);
