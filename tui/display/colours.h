// xterm's 256 colours: 16 with names, a 6 x 6 x 6 cube, and 24 greys.
#pragma once

#include <stdbool.h>

// "default" (-1), a name such as "red" or "bright-red", 0 to 255, or the nearest to "#rrggbb".
bool colour_parse(const char *word, int *colour);
// As 0xrrggbb, of one that has no name.
unsigned colour_rgb(int colour);
bool colour_is_grey(int colour);
// The nearest of the first eight; -1 stays.
int colour_of_eight(int colour);
