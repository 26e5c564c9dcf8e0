#include "tui/display/terminal.h"

#include "tui/display/signals.h"
#include "tui/display/stray.h"

#define NCURSES_WIDECHAR 1
#include <curses.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <term.h>
#include <termios.h>
#include <unistd.h>

enum { ESCAPE_DELAY_MS = 25, STALL_MS = 100 };

// Curses has a mouse of its own, but that loses events that come close together, as a wheel's do.
static const char mouse_on[] = "\033[?1000h\033[?1006h", mouse_off[] = "\033[?1006l\033[?1000l";

static SCREEN *screen;
static FILE *output; // what stdout was, before that was captured
static int output_descriptor;
static Look role_looks[ROLE_COUNT];
static short pairs[ROLE_COUNT][ROLE_COUNT + 1], pair_count; // by role and background; made at need
static bool has_colours, knows_mouse, uses_mouse;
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
  terminal_use_mouse(false); // until the next frame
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

static SCREEN *start_as(const char *terminal) {
  int found;
  bool known = setupterm(terminal, STDOUT_FILENO, &found) == OK, able = known && *capability("cup");
  if (known) del_curterm(cur_term);
  return able ? newterm(terminal, output, stdin) : NULL;
}

// The tarball brings descriptions of the usual terminals, for a node that lacks them.
static SCREEN *start_from_tarball(const char *terminal) {
  static const char beside[] = "/../lib/numawhy/terminfo";
  char path[PATH_MAX + sizeof beside];
  if (!realpath("/proc/self/exe", path)) return NULL;
  memcpy(strrchr(path, '/'), beside, sizeof beside);
  const char *users = getenv("TERMINFO");
  setenv("TERMINFO", path, true);
  SCREEN *started = start_as(terminal);
  if (users) setenv("TERMINFO", users, true); // the programs that we start inherit it
  if (!users) unsetenv("TERMINFO");
  return started;
}

// A terminal that we do not know, or that claims it cannot move its cursor, is taken for a VT100.
static SCREEN *start_curses(void) {
  const char *const terminals[] = {NULL, "vt100"};
  SCREEN *started = NULL;
  for (int i = 0; !started && i < COUNT_OF(terminals); i++)
    if (!(started = start_as(terminals[i]))) started = start_from_tarball(terminals[i]);
  return started;
}

static void adopt_theme(const Theme *theme) {
  int colours = has_colors() && start_color() == OK && use_default_colors() == OK ? COLORS : 0;
  if (colours > 256) colours = 8; // direct colour, where only the first eight numbers are names
  for (int role = 0; role < ROLE_COUNT; role++)
    role_looks[role] = look_within(theme->looks[role], colours);
  has_colours = colours;
  memset(pairs, 0, sizeof pairs);
  pair_count = 0;
}

static short pair_of(Style style) {
  int behind = style_background(style);
  short *pair = &pairs[style_role(style)][behind + 1];
  Look look = role_looks[style_role(style)];
  if (!*pair && has_colours &&
      init_pair((short)(pair_count + 1), (short)look.foreground,
                (short)(behind < 0 ? look.background : role_looks[behind].foreground)) == OK)
    *pair = ++pair_count;
  return *pair;
}

static attr_t attributes_of(Style style) {
  static const attr_t attributes[] = {A_BOLD, A_DIM, A_REVERSE, A_UNDERLINE};
  attr_t all = style & INVERTED ? A_REVERSE : 0;
  for (int i = 0; i < COUNT_OF(attributes); i++)
    if (role_looks[style_role(style)].attributes >> i & 1) all ^= attributes[i];
  return all;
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
  knows_mouse = *capability("kmous");
  farewell = text("\033[0m\r\n%s%s%s%s", knows_mouse ? mouse_off : "", capability("rmkx"),
                  capability("cnorm"), capability("rmcup"));
  signals_guard_terminal(restore_without_curses);
  stray_capture();
  cbreak();
  noecho();
  keypad(stdscr, TRUE);
  nodelay(stdscr, TRUE);
  set_escdelay(ESCAPE_DELAY_MS);
  curs_set(0);
  keyok(KEY_MOUSE, FALSE);
  adopt_theme(theme);
  return true;
}

void terminal_use_mouse(bool wanted) {
  if (!knows_mouse || wanted == uses_mouse) return;
  fputs(wanted ? mouse_on : mouse_off, output);
  fflush(output);
  uses_mouse = wanted;
}

void terminal_close(void) {
  terminal_use_mouse(false);
  if (!isendwin()) endwin();
  signals_guard_terminal(NULL);
  delscreen(screen);
  fclose(output);
  stray_end();
}

Canvas terminal_canvas(void) {
  Canvas canvas = canvas_create(COLS, LINES);
  canvas.has_colours = !glyphs_are_ascii() && COLORS == 256 &&
                       role_looks[ROLE_SERIES].foreground != role_looks[ROLE_SERIES + 1].foreground;
  return canvas;
}

void terminal_show(const Canvas *canvas) {
  cchar_t *row = allocate(canvas->width, sizeof *row);
  for (int y = 0; y < canvas->height; y++) {
    int count = 0;
    for (int x = 0; x < canvas->width;) {
      Cell cell = canvas_shown(canvas, x, y);
      x += wcwidth(cell.glyph);
      // In many fonts a block leaves a seam to the row above, and an inverted background does not.
      if (cell.glyph == L'█' || cell.glyph == L'▀')
        cell = (Cell){cell.glyph == L'█' ? L' ' : L'▄', cell.style ^ INVERTED};
      setcchar(&row[count++], (wchar_t[]){cell.glyph, 0}, attributes_of(cell.style),
               pair_of(cell.style), NULL);
    }
    mvadd_wchnstr(y, 0, row, count);
  }
  free(row);
  refresh();
}

static int next_byte(void) { return getch(); }

// After an escape that curses did not match.
static Keystroke read_sequence(void) {
  int opening = getch();
  if (opening != '[' && opening != 'O') {
    if (opening != ERR) ungetch(opening);
    return (Keystroke){INPUT_ESCAPE};
  }
  timeout(ESCAPE_DELAY_MS);
  Keystroke input = keystroke_of_sequence(opening, next_byte);
  nodelay(stdscr, TRUE);
  return input;
}

static int key_of_code(int code) {
  switch (code) {
  case KEY_UP: return INPUT_UP;
  case KEY_DOWN: return INPUT_DOWN;
  case KEY_LEFT: return INPUT_LEFT;
  case KEY_RIGHT: return INPUT_RIGHT;
  case KEY_PPAGE: return INPUT_PAGE_UP;
  case KEY_NPAGE: return INPUT_PAGE_DOWN;
  case KEY_HOME: return INPUT_HOME;
  case KEY_END: return INPUT_LAST;
  case KEY_BTAB: return INPUT_BACK_TAB;
  case KEY_ENTER: return INPUT_ENTER;
  case KEY_BACKSPACE:
  case '\b': return INPUT_BACKSPACE;
  case KEY_RESIZE: // a window that shrank and grew back has its old size, but not its old text
  case '\f': clearok(curscr, TRUE); return INPUT_NONE;
  default:
    if (code >= KEY_F(1) && code <= KEY_F(10)) return INPUT_F1 + code - KEY_F(1);
    return code < INPUT_UP ? code : INPUT_UNKNOWN;
  }
}

Keystroke terminal_read(void) {
  if (asked_to_suspend) suspend();
  if (signals_pending() || hung_up) return (Keystroke){INPUT_END};
  Keystroke input = {INPUT_NONE};
  for (int code; input.key == INPUT_NONE && (code = getch()) != ERR;)
    input = code == INPUT_ESCAPE ? read_sequence() : (Keystroke){key_of_code(code)};
  return input;
}

void terminal_wait(int descriptor, int longest_milliseconds) {
  struct pollfd watched[] = {{STDIN_FILENO, POLLIN, 0}, {descriptor, POLLIN, 0}};
  if (!signals_pending() && !asked_to_suspend) poll(watched, 2, longest_milliseconds);
  // After a hang-up getch fails at once and for ever, and SIGHUP may never come.
  hung_up = watched[0].revents & (POLLHUP | POLLERR | POLLNVAL);
}
