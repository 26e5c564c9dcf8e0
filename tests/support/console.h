// The real program in a real pseudo-terminal, whose screen libvterm keeps.
#pragma once

#include "tests/support/process.h"

#include <vterm.h>

typedef struct {
  int pid, master;
  VTerm *terminal;
  char *screen;      // as text, after the last read
  char raw[1 << 16]; // the first bytes that the program wrote
  size_t raw_size, received;
  bool alternate_screen, reports_mouse;
} Console;

// The command is run by the shell, with TERM=xterm-256color unless it says otherwise.
PRINTF_LIKE(3) Console *console_open(int columns, int rows, const char *format, ...);
void console_type(Console *console, const char *keys);
// Waits for the text, and uses a button of the mouse on its first letter. Buttons 4 and 5 are the
// wheel.
void console_click(Console *console, const char *text, int button);
void console_resize(Console *console, int columns, int rows);
void console_read_for(Console *console, double seconds);
// Fails the test if the text does not come.
void console_expect(Console *console, const char *wanted);
// The same, if it does not go.
void console_expect_gone(Console *console, const char *unwanted);
// Waits for the end, and frees the console. Returns the exit status, or 128 + the signal.
int console_close(Console *console);
// Presses q, and expects the program to end well.
void console_quit(Console *console);
