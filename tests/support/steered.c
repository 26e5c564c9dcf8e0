#include "tests/support/steered.h"

#include <signal.h>

// The program leaves its pid in a file.
Console *open_on(const char *options, const char *command) {
  unlink(scratch_path("pid"));
  return console_open(120, 40,
                      "cd %s; OMP_NUM_THREADS=2 exec numawhy %s -- sh -c 'echo $$ >pid; exec %s'",
                      scratch_path(""), options, command);
}

int program_pid(void) { return (int)strtol(shell("cat %s", scratch_path("pid")).out, NULL, 10); }

void await_end_of(int pid) {
  for (double limit = clock_now() + patience_seconds(); !kill(pid, 0); pause_for(0.02))
    check(clock_now() < limit, "process %d is left", pid);
}
