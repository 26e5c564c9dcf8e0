#include "tui/display/keystrokes.h"

#include "engine/base/text.h"

#include <curses.h>
#include <stdlib.h>
#include <string.h>

static const struct {
  int key, code; // ours, and that of curses
  const char
      *sequences; // what follows ESC [ or ESC O. Terminals agree on these, whatever TERM says
} special_keys[] = {{INPUT_UP, KEY_UP, "A"},
                    {INPUT_DOWN, KEY_DOWN, "B"},
                    {INPUT_RIGHT, KEY_RIGHT, "C"},
                    {INPUT_LEFT, KEY_LEFT, "D"},
                    {INPUT_PAGE_UP, KEY_PPAGE, "5~"},
                    {INPUT_PAGE_DOWN, KEY_NPAGE, "6~"},
                    {INPUT_HOME, KEY_HOME, "H 1~ 7~"},
                    {INPUT_LAST, KEY_END, "F 4~ 8~"},
                    {INPUT_BACK_TAB, KEY_BTAB, "Z"},
                    {INPUT_ENTER, KEY_ENTER, "M"},
                    {INPUT_BACKSPACE, KEY_BACKSPACE, ""},
                    {INPUT_BACKSPACE, '\b', ""},
                    {INPUT_F1, KEY_F(1), "P 11~ [A"},
                    {INPUT_F2, KEY_F(2), "Q 12~ [B"},
                    {INPUT_F3, KEY_F(3), "R 13~ [C"},
                    {INPUT_F4, KEY_F(4), "S 14~ [D"},
                    {INPUT_F6, KEY_F(6), "17~"},
                    {INPUT_F10, KEY_F(10), "21~"}};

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
static Keystroke read_old_mouse(void) {
  int button = getch() - ' ', x = getch() - ' ';
  return mouse_press(button, x, getch() - ' ');
}

// After an escape that curses did not match. The sequence of a key that we do not know must not
// pass for several presses.
static Keystroke read_sequence(void) {
  int opening = getch(), byte;
  if (opening != '[' && opening != 'O') {
    if (opening != ERR) ungetch(opening);
    return (Keystroke){INPUT_ESCAPE};
  }
  Text body = {""};
  timeout(ESCAPE_DELAY_MS);
  do { // up to the final byte; the Linux console's F1 is ESC [ [ A
    byte = getch();
    if (byte >= ' ' && byte <= '~') text_add(&body, "%c", byte);
  } while ((byte >= ' ' && byte < '@') || (byte == '[' && !body.s[1]));
  Keystroke input = {INPUT_UNKNOWN};
  for (int i = 0; i < COUNT_OF(special_keys); i++)
    if (words_hold(special_keys[i].sequences, body.s)) input.key = special_keys[i].key;
  if (*body.s == '<') input = parse_mouse(body.s);
  if (opening == '[' && !strcmp(body.s, "M")) input = read_old_mouse();
  nodelay(stdscr, TRUE);
  return input;
}

static Keystroke translate(int code) {
  for (int i = 0; i < COUNT_OF(special_keys); i++)
    if (code == special_keys[i].code) return (Keystroke){special_keys[i].key};
  switch (code) {
  case INPUT_ESCAPE: return read_sequence();
  case KEY_RESIZE: // a window that shrank and grew back has its old size, but not its old text
  case '\f': clearok(curscr, TRUE); return (Keystroke){INPUT_NONE};
  default: return (Keystroke){code < INPUT_UP ? code : INPUT_UNKNOWN};
  }
}

Keystroke keystroke_next(void) {
  Keystroke input = {INPUT_NONE};
  for (int code; input.key == INPUT_NONE && (code = getch()) != ERR;) input = translate(code);
  return input;
}
