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
  INPUT_HOME,
  INPUT_LAST, // the End key
  INPUT_BACK_TAB,
  INPUT_F1,
  INPUT_F2,
  INPUT_F3,
  INPUT_F4,
  INPUT_F6 = INPUT_F1 + 5,
  INPUT_F10 = INPUT_F1 + 9,
  INPUT_UNKNOWN, // any other key
  INPUT_WHEEL_UP,
  INPUT_WHEEL_DOWN,
  INPUT_CLICK,
  INPUT_NONE, // no key: the screen may need drawing, no more
  INPUT_END,  // a hang-up, or a signal to end
};

// From here on the signals to end are deferred.
bool terminal_open(const Theme *theme, Error *error);
void terminal_close(void);

// A blank one of the terminal's present size.
Canvas terminal_canvas(void);
void terminal_show(const Canvas *canvas);

// Without the mouse, the terminal uses that to select text.
void terminal_use_mouse(bool wanted);

typedef struct {
  int key;
  int x, y; // of a click
} Keystroke;

// The next key that has been typed, or INPUT_NONE.
Keystroke terminal_read(void);
// Sleeps until there is a key, a signal, or something to read on `descriptor`.
void terminal_wait(int descriptor, int longest_milliseconds);
