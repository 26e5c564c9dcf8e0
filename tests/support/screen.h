// Whole screens, drawn from snapshots and keys, without a terminal.
#pragma once

#include "tests/support/test.h"

#include "tui/display/glyphs.h"
#include "tui/explorer/explorer.h"

// Lasts until the next call.
const char *screen_text(const Scene *scene, int columns, int rows);
// Compares it, at 80x24, 140x42 and 220x60, with tests/screens/NAME.txt. With
// NUMAWHY_ACCEPT_SCREENS set, it writes that instead.
void assert_screen(const char *name, const Scene *scene);
void press(Explorer *explorer, const char *keys);
