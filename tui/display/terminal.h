// The real terminal. It is restored on the way out, even after a crash.
#pragma once

#include "tui/display/canvas.h"

// Other keys are their bytes.
enum {
  INPUT_TAB = '\t',
  INPUT_ENTER = '\n',
  INPUT_ESCAPE = 27,
  INPUT_BACKSPACE = 127,
  INPUT_UP = 256,
  INPUT_DOWN,
  INPUT_LEFT,
  INPUT_RIGHT,
  INPUT_PAGE_UP,
  INPUT_PAGE_DOWN,
  INPUT_BACK_TAB,
  INPUT_NONE, // no key: the screen may need drawing, no more
  INPUT_END,  // a hang-up, or a signal to end
};

// From here on the signals to end are deferred.
bool terminal_open(const Theme *theme, Error *error);
void terminal_close(void);

// A blank one of the terminal's present size.
Canvas terminal_canvas(void);
void terminal_show(const Canvas *canvas);

// The next key that has been typed, or INPUT_NONE.
int terminal_read(void);
// Sleeps until there is a key, a signal, or something to read on `descriptor`.
void terminal_wait(int descriptor, int longest_milliseconds);
