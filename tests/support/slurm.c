#include "tests/support/slurm.h"

#include "tests/support/console.h"

#include <errno.h>
#include <sys/stat.h>

bool enter_job(const char *allocation, const char *test) {
  if (getenv("SLURM_JOB_ID")) return true;
  const char *log = scratch_path(text("%s.log", test).s), *end = scratch_path(test);
  const char *script = scratch_file(
      "job", text("#!/bin/sh\n%s %s >%s 2>&1\necho ended >%s\n", program_invocation_short_name, test, log, end).s);
  chmod(script, S_IRWXU);
  // In a terminal, without which srun disregards --pty.
  assert_int_equal(console_close(console_open(80, 24, "%s %s", allocation, script)), 0);
  // sbatch --wait would look only every few seconds.
  Outcome outcome = shell("until [ -s %s ]; do sleep 0.5; done; cat %s", end, log);
  check(strstr(outcome.out, "PASSED  ] 1 test"), "%s", outcome.out);
  return false;
}

Text cpus_of_export(const char *options) {
  Outcome outcome =
      shell("line=$(numawhy plan %s --export slurm) && eval \"$line omp_places\"", options);
  check(!outcome.status, "%s", outcome.err);
  return text("%s", outcome.out);
}
