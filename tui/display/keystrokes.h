// From the bytes that a terminal sends to keys and clicks.
#pragma once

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

typedef struct {
  int key;
  int x, y; // of a click
} Keystroke;

// Negative if no byte comes in time.
typedef int NextByte(void);
// Reads the rest of what began with ESC and `opening`, which is [ or O. The sequence of a key that
// we do not know must not pass for several presses.
Keystroke keystroke_of_sequence(int opening, NextByte *next);

// How far a key moves in a list, in which a row has so many entries. 0 for any other key.
int step_of(int key, int in_a_row);
