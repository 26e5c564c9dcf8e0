#include "tests/support/slurm.h"

#include "tests/support/console.h"

#include <errno.h>
#include <sys/stat.h>

enum { STEPS = 5 }; // of a test, each of which has its own patience

bool enter_job(const char *allocation, const char *test) {
  if (getenv("SLURM_JOB_ID")) return true;
  const char *log = scratch_path(text("%s.log", test).s), *end = scratch_path(test);
  const char *script = scratch_file("job", text("#!/bin/sh\n%s %s >%s 2>&1\ntouch %s\n",
                                                program_invocation_short_name, test, log, end)
                                               .s);
  chmod(script, S_IRWXU);
  // In a terminal, without which srun disregards --pty. sbatch --wait would look too rarely.
  Console *console = console_open(80, 24, "%s %s", allocation, script);
  for (double limit = clock_now() + STEPS * patience_seconds(); access(end, F_OK); pause_for(0.3)) {
    console_read_for(console, 0.01);
    check(clock_now() < limit, "%s", console->screen);
  }
  assert_int_equal(console_close(console), 0);
  Outcome outcome = shell("cat %s", log);
  check(strstr(outcome.out, "PASSED  ] 1 test"), "%s", outcome.out);
  return false;
}

Text cpus_of_export(const char *options) {
  Outcome outcome =
      shell("line=$(numawhy plan %s --export slurm) && eval \"$line omp_places\"", options);
  check(!outcome.status, "%s", outcome.err);
  return text("%s", outcome.out);
}
