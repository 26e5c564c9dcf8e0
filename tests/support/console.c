#include "tests/support/console.h"

#include <poll.h>
#include <pty.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>

static int on_property(VTermProp property, VTermValue *value, void *context) {
  if (property == VTERM_PROP_ALTSCREEN) ((Console *)context)->alternate_screen = value->boolean;
  if (property == VTERM_PROP_MOUSE) ((Console *)context)->reports_mouse = value->number;
  return 1;
}

Console *console_open(int columns, int rows, const char *format, ...) {
  static const VTermScreenCallbacks callbacks = {.settermprop = on_property};
  char command[4096];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(command, sizeof command, format, arguments);
  va_end(arguments);
  Console *console = allocate(1, sizeof *console);
  fflush(NULL);
  console->pid =
      forkpty(&console->master, NULL, NULL, &(struct winsize){(uint16_t)rows, (uint16_t)columns});
  assert_true(console->pid >= 0);
  if (!console->pid) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    setenv("TERM", "xterm-256color", 1);
    unsetenv("NO_COLOR");
    setenv("NCURSES_NO_UTF8_ACS", "1", 1);
    for (int number = 1; number < SIGRTMIN; number++) signal(number, SIG_DFL);
    execl("/bin/sh", "sh", "-c", command, NULL);
    _exit(127);
  }
  console->terminal = vterm_new(rows, columns);
  vterm_set_utf8(console->terminal, 1);
  VTermScreen *screen = vterm_obtain_screen(console->terminal);
  vterm_screen_set_callbacks(screen, &callbacks, console);
  vterm_screen_enable_altscreen(screen, 1);
  vterm_screen_reset(screen, 1);
  return console;
}

void console_type(Console *console, const char *keys) {
  assert_int_equal(write(console->master, keys, strlen(keys)), strlen(keys));
}

// The emulator encodes it, in whichever way the program has asked for.
void console_click(Console *console, const char *text, int button) {
  console_expect(console, text);
  int row = 0, column = 0;
  for (const char *at = console->screen, *end = strstr(at, text); at < end; at++) {
    row += *at == '\n';
    column = *at == '\n' ? 0 : column + ((*at & 0xc0) != 0x80);
  }
  char bytes[256];
  while (vterm_output_read(console->terminal, bytes, sizeof bytes)) continue;
  vterm_mouse_move(console->terminal, row, column, VTERM_MOD_NONE);
  vterm_mouse_button(console->terminal, button, true, VTERM_MOD_NONE);
  if (button <= 3) vterm_mouse_button(console->terminal, button, false, VTERM_MOD_NONE);
  bytes[vterm_output_read(console->terminal, bytes, sizeof bytes - 1)] = '\0';
  console_type(console, bytes);
}

void console_resize(Console *console, int columns, int rows) {
  struct winsize old, size = {(uint16_t)rows, (uint16_t)columns};
  ioctl(console->master, TIOCGWINSZ, &old);
  if (old.ws_row == size.ws_row && old.ws_col == size.ws_col) return;
  // libvterm survives neither every tiny size nor a scroll region left outside the screen. So end
  // any half-read sequence, and bring the region and the saved cursor home.
  static const char reset[] = "\030\033[r\0337";
  vterm_input_write(console->terminal, reset, strlen(reset));
  vterm_set_size(console->terminal, MAX(rows, 24), MAX(columns, 80));
  ioctl(console->master, TIOCSWINSZ, &size);
}

static void render(Console *console) {
  int rows, columns;
  vterm_get_size(console->terminal, &rows, &columns);
  free(console->screen);
  char *end = console->screen = allocate(rows + 1, 4 * (size_t)columns + 1);
  for (int row = 0; row < rows; row++) {
    end += vterm_screen_get_text(vterm_obtain_screen(console->terminal), end, 4 * (size_t)columns,
                                 (VTermRect){row, row + 1, 0, columns});
    *end++ = '\n';
  }
}

void console_read_for(Console *console, double seconds) {
  for (double end = clock_now() + seconds; clock_now() < end;) {
    char bytes[4096];
    ssize_t got = poll(&(struct pollfd){console->master, POLLIN}, 1, 5) > 0
                      ? read(console->master, bytes, sizeof bytes)
                      : 0;
    if (got < 0) pause_for(0.005);
    if (got <= 0) continue;
    vterm_input_write(console->terminal, bytes, (size_t)got);
    size_t kept = MIN((size_t)got, sizeof console->raw - 1 - console->raw_size);
    memcpy(console->raw + console->raw_size, bytes, kept);
    console->raw_size += kept;
    console->received += (size_t)got;
  }
  render(console);
}

void console_expect(Console *console, const char *wanted) {
  double end = clock_now() + patience_seconds();
  do console_read_for(console, 0.02);
  while (!strstr(console->screen, wanted) && clock_now() < end);
  assert_contains(console->screen, wanted);
}

void console_expect_gone(Console *console, const char *unwanted) {
  double end = clock_now() + patience_seconds();
  do console_read_for(console, 0.02);
  while (strstr(console->screen, unwanted) && clock_now() < end);
  assert_lacks(console->screen, unwanted);
}

int console_close(Console *console) {
  int status;
  for (double end = clock_now() + patience_seconds(); !waitpid(console->pid, &status, WNOHANG);) {
    console_read_for(console, 0.02);
    check(clock_now() < end, "it does not end:\n%s", console->screen);
  }
  close(console->master);
  vterm_free(console->terminal);
  free(console->screen);
  free(console);
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

void console_quit(Console *console) {
  console_type(console, "q");
  assert_int_equal(console_close(console), 0);
}
