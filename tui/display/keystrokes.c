#include "tui/display/keystrokes.h"

#include "engine/base/text.h"

#include <stdlib.h>
#include <string.h>

// What follows ESC [ or ESC O. Terminals agree on these, whatever TERM says.
static const char *const sequences[INPUT_UNKNOWN] = {
    [INPUT_UP] = "A",         [INPUT_DOWN] = "B",       [INPUT_RIGHT] = "C",
    [INPUT_LEFT] = "D",       [INPUT_PAGE_UP] = "5~",   [INPUT_PAGE_DOWN] = "6~",
    [INPUT_HOME] = "H 1~ 7~", [INPUT_LAST] = "F 4~ 8~", [INPUT_BACK_TAB] = "Z",
    [INPUT_ENTER] = "M",      [INPUT_F1] = "P 11~ [A",  [INPUT_F2] = "Q 12~ [B",
    [INPUT_F3] = "R 13~ [C",  [INPUT_F4] = "S 14~ [D",  [INPUT_F6] = "17~",
    [INPUT_F10] = "21~"};

// As xterm numbers them: 4, 8 and 16 are added for Shift, Alt and Ctrl, and places count from 1.
static Keystroke mouse_press(long button, long x, long y) {
  button &= ~28L;
  int key = button == 0    ? INPUT_CLICK
            : button == 64 ? INPUT_WHEEL_UP
            : button == 65 ? INPUT_WHEEL_DOWN
                           : INPUT_NONE;
  return (Keystroke){key, (int)x - 1, (int)y - 1};
}

// "<0;12;5M". A release ends in m.
static Keystroke parse_mouse(char *body) {
  long numbers[3];
  for (int i = 0; i < COUNT_OF(numbers); i++) numbers[i] = strtol(body + (*body != 0), &body, 10);
  return *body == 'M' ? mouse_press(numbers[0], numbers[1], numbers[2]) : (Keystroke){INPUT_NONE};
}

// Older terminals, and GNU screen, send ESC [ M and a byte for each number.
static Keystroke read_old_mouse(NextByte *next) {
  int button = next() - ' ', x = next() - ' ';
  return mouse_press(button, x, next() - ' ');
}

Keystroke keystroke_of_sequence(int opening, NextByte *next) {
  Text body = {""};
  int byte;
  do { // up to the final byte; the Linux console's F1 is ESC [ [ A
    byte = next();
    if (byte >= ' ' && byte <= '~') text_add(&body, "%c", byte);
  } while ((byte >= ' ' && byte < '@') || (byte == '[' && !body.s[1]));
  if (*body.s == '<') return parse_mouse(body.s);
  if (opening == '[' && !strcmp(body.s, "M")) return read_old_mouse(next);
  for (int key = 0; key < COUNT_OF(sequences); key++)
    if (words_hold(sequences[key], body.s)) return (Keystroke){key};
  return (Keystroke){INPUT_UNKNOWN};
}

int step_of(int key, int in_a_row) {
  enum { PAGE = 16, ALL_THE_WAY = 1 << 24 };
  switch (key) {
  case INPUT_LEFT: return -1;
  case INPUT_RIGHT: return 1;
  case INPUT_UP: return -in_a_row;
  case INPUT_DOWN: return in_a_row;
  case INPUT_PAGE_UP: return -PAGE * in_a_row;
  case INPUT_PAGE_DOWN: return PAGE * in_a_row;
  case INPUT_HOME: return -ALL_THE_WAY;
  case INPUT_LAST: return ALL_THE_WAY;
  default: return 0;
  }
}
