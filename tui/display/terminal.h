// The real terminal. It is restored on the way out, even after a crash.
#pragma once

#include "tui/display/canvas.h"
#include "tui/display/keystrokes.h"

// From here on the signals to end are deferred.
bool terminal_open(const Theme *theme, Error *error);
void terminal_close(void);

// A blank one of the terminal's present size.
Canvas terminal_canvas(void);
void terminal_show(const Canvas *canvas);

// Without the mouse, the terminal uses that to select text.
void terminal_use_mouse(bool wanted);

// The next key that has been typed, or INPUT_NONE.
Keystroke terminal_read(void);
// Sleeps until there is a key, a signal, or something to read on `descriptor`.
void terminal_wait(int descriptor, int longest_milliseconds);
