#include "tui/display/terminal.h"

#include "tui/display/signals.h"
#include "tui/display/stray.h"

#define NCURSES_WIDECHAR 1
#include <curses.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <term.h>
#include <termios.h>
#include <unistd.h>

enum { ESCAPE_DELAY_MS = 25, STALL_MS = 100 };

static SCREEN *screen;
static FILE *output; // what stdout was, before that was captured
static int output_descriptor;
static attr_t role_attributes[ROLE_COUNT];
static volatile sig_atomic_t asked_to_suspend;
static bool hung_up;

// For a signal's handler, which may not call curses.
static struct termios shell_modes;
static Text farewell;

static void restore_without_curses(void) {
  tcsetattr(STDIN_FILENO, TCSANOW, &shell_modes);
  bool takes_more =
      poll(&(struct pollfd){.fd = output_descriptor, .events = POLLOUT}, 1, STALL_MS) > 0;
  if (takes_more && write(output_descriptor, farewell.s, strlen(farewell.s)) < 0)
    farewell.s[0] = '\0';
  stray_end_in_handler(takes_more);
}

// Curses has a handler of its own for this, but that one draws in the midst of other code.
static void on_suspend(int number) { asked_to_suspend = number; }

static void suspend(void) {
  struct sigaction ours;
  asked_to_suspend = 0;
  endwin();
  signals_guard_terminal(NULL);
  sigaction(SIGTSTP, &(struct sigaction){.sa_handler = SIG_DFL}, &ours);
  raise(SIGTSTP);
  sigaction(SIGTSTP, &ours, NULL);
  if (signals_pending()) return; // woken only to end: the terminal is still the shell's
  signals_guard_terminal(restore_without_curses);
  refresh();
}

static const char *capability(const char *name) {
  const char *string = tigetstr(name);
  return string && (intptr_t)string != -1 ? string : "";
}

// A terminal that we do not know, or that claims it cannot move its cursor, is taken for a VT100.
static SCREEN *start_curses(void) {
  int found;
  bool known = setupterm(NULL, STDOUT_FILENO, &found) == OK, able = known && *capability("cup");
  if (known) del_curterm(cur_term);
  return newterm(able ? NULL : "vt100", output, stdin);
}

static void adopt_theme(const Theme *theme) {
  static const attr_t attributes[] = {A_BOLD, A_DIM, A_REVERSE, A_UNDERLINE};
  int colours = has_colors() && start_color() == OK && use_default_colors() == OK ? COLORS : 0;
  if (colours > 256) colours = 8; // direct colour, where only the first eight numbers are names
  for (int role = 0; role < ROLE_COUNT; role++) {
    Look look = look_within(theme->looks[role], colours);
    for (int i = 0; i < COUNT_OF(attributes); i++)
      if (look.attributes >> i & 1) role_attributes[role] |= attributes[i];
    if (colours &&
        init_pair((short)(role + 1), (short)look.foreground, (short)look.background) == OK)
      role_attributes[role] |= (attr_t)COLOR_PAIR(role + 1);
  }
}

bool terminal_open(const Theme *theme, Error *error) {
  output_descriptor = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  output = fdopen(output_descriptor, "w");
  if (!output) return fail(error, "the terminal cannot be opened: %s", strerror(errno));
  unsetenv("LINES"); // with these set, curses keeps its size through a resize
  unsetenv("COLUMNS");
  tcgetattr(STDIN_FILENO, &shell_modes);
  signals_defer();
  if (signal(SIGTSTP, on_suspend) == SIG_IGN) signal(SIGTSTP, SIG_IGN);
  screen = start_curses();
  if (!screen)
    return fail(error,
                "no terminal description was found, not even vt100's (install ncurses-base)");
  farewell =
      text("\033[0m\r\n%s%s%s", capability("rmkx"), capability("cnorm"), capability("rmcup"));
  signals_guard_terminal(restore_without_curses);
  stray_capture();
  cbreak();
  noecho();
  keypad(stdscr, TRUE);
  nodelay(stdscr, TRUE);
  set_escdelay(ESCAPE_DELAY_MS);
  curs_set(0);
  adopt_theme(theme);
  return true;
}

void terminal_close(void) {
  if (!isendwin()) endwin();
  signals_guard_terminal(NULL);
  delscreen(screen);
  fclose(output);
  stray_end();
}

Canvas terminal_canvas(void) { return canvas_create(COLS, LINES); }

void terminal_show(const Canvas *canvas) {
  cchar_t *row = allocate(canvas->width, sizeof *row);
  for (int y = 0; y < canvas->height; y++) {
    int count = 0;
    for (int x = 0; x < canvas->width;) {
      Cell cell = canvas_shown(canvas, x, y);
      x += wcwidth(cell.glyph);
      // In many fonts a full block leaves a seam between rows, and an inverted space does not.
      if (cell.glyph == L'█') cell = (Cell){L' ', cell.style ^ INVERTED};
      attr_t look =
          role_attributes[cell.style & ~INVERTED] ^ (cell.style & INVERTED ? A_REVERSE : 0);
      setcchar(&row[count++], (wchar_t[]){cell.glyph, 0}, look & ~A_COLOR, (short)PAIR_NUMBER(look),
               NULL);
    }
    mvadd_wchnstr(y, 0, row, count);
  }
  free(row);
  refresh();
}

// After an escape that curses did not match. Terminals agree on these keys, whatever TERM says, and
// the sequence of any other key must not pass for several presses. INPUT_NONE for such a one.
static int read_sequence(void) {
  static const struct {
    const char *body;
    int key;
  } keys[] = {{"A", INPUT_UP},       {"B", INPUT_DOWN},     {"C", INPUT_RIGHT},
              {"D", INPUT_LEFT},     {"5~", INPUT_PAGE_UP}, {"6~", INPUT_PAGE_DOWN},
              {"Z", INPUT_BACK_TAB}, {"M", INPUT_ENTER}};
  int byte = getch();
  if (byte != '[' && byte != 'O') {
    if (byte != ERR) ungetch(byte);
    return INPUT_ESCAPE;
  }
  Text body = {""};
  timeout(ESCAPE_DELAY_MS);
  do { // up to the final byte; the Linux console's F1 is ESC [ [ A
    byte = getch();
    if (byte >= ' ' && byte <= '~') text_add(&body, "%c", byte);
  } while ((byte >= ' ' && byte < '@') || (byte == '[' && !body.s[1]));
  nodelay(stdscr, TRUE);
  for (int i = 0; i < COUNT_OF(keys); i++)
    if (!strcmp(body.s, keys[i].body)) return keys[i].key;
  return INPUT_NONE;
}

int terminal_read(void) {
  if (asked_to_suspend) suspend();
  if (signals_pending() || hung_up) return INPUT_END;
  for (int key; (key = getch()) != ERR;) {
    switch (key) {
    case KEY_UP: return INPUT_UP;
    case KEY_DOWN: return INPUT_DOWN;
    case KEY_LEFT: return INPUT_LEFT;
    case KEY_RIGHT: return INPUT_RIGHT;
    case KEY_PPAGE: return INPUT_PAGE_UP;
    case KEY_NPAGE: return INPUT_PAGE_DOWN;
    case KEY_BTAB: return INPUT_BACK_TAB;
    case KEY_ENTER: return INPUT_ENTER;
    case KEY_BACKSPACE:
    case '\b': return INPUT_BACKSPACE;
    case INPUT_ESCAPE:
      key = read_sequence();
      if (key != INPUT_NONE) return key;
      break;
    case KEY_RESIZE: // a window that shrank and grew back has its old size, but not its old text
    case '\f': clearok(curscr, TRUE); break;
    default:
      if (key < INPUT_UP) return key;
    }
  }
  return INPUT_NONE;
}

void terminal_wait(int descriptor, int longest_milliseconds) {
  struct pollfd watched[] = {{STDIN_FILENO, POLLIN, 0}, {descriptor, POLLIN, 0}};
  if (!signals_pending() && !asked_to_suspend) poll(watched, 2, longest_milliseconds);
  // After a hang-up getch fails at once and for ever, and SIGHUP may never come.
  hung_up = watched[0].revents & (POLLHUP | POLLERR | POLLNVAL);
}
