// Running the real program, through the shell.
#pragma once

#include "tests/support/test.h"

#include <jansson.h>

#define OPEN_MPI "mpirun.openmpi --allow-run-as-root --oversubscribe --bind-to none"

// Lasts until the next command.
typedef struct {
  int status;
  const char *out, *err;
} Outcome;

// A command that does not end fails the test.
PRINTF_LIKE(1) Outcome shell(const char *format, ...);
// The output of a command that must end with this status. Lasts until the next call.
PRINTF_LIKE(2) json_t *shell_json(int status, const char *format, ...);
// The command must exit with 2, print no result, and give one line that holds `cause`.
PRINTF_LIKE(2) void assert_refused(const char *cause, const char *format, ...);

// In the background. It is the shell's `exec`, so the id is the command's own.
PRINTF_LIKE(1) int spawn(const char *format, ...);
// Its status, or 128 + the signal. When patience runs out, it is ended.
enum { NEVER_ENDED = -1 };
int await_exit(int pid);
// With all that it has started.
void end_process(int pid);
void pause_for(double seconds);

// By a path such as "results.0.knobs.pin", which must exist.
json_t *field(json_t *value, const char *path);
double number_at(json_t *value, const char *path);
const char *text_at(json_t *value, const char *path);
