// What is read of a live process's program.
#include "tests/support/patient.h"

#include "engine/observe/proc.h"
#include "engine/observe/program.h"

static ProcessView read_program(int pid) {
  ProcessView process = {.pid = pid};
  Stat stat = {0};
  proc_read_stat(text("/proc/%d", pid).s, &stat);
  memcpy(process.name, stat.name, NAME_SIZE);
  program_read_name(&process);
  program_read_libraries(&process);
  return process;
}

TEST(a_program_is_named_as_it_was_called) {
  const char *link = scratch_path("bin/wärme löser_with_a_long_name");
  assert_int_equal(shell("ln -s $(command -v victim) '%s'", link).status, 0);
  ProcessView process = read_program(start_job("'%s'", link));
  assert_string_equal(process.program, link);
  assert_false(process.has_arguments);
  process = read_program(start_job("PATH=%s '%s' sleep", scratch_path("bin"), basename(link)));
  assert_string_equal(process.program, basename(link));
  assert_true(process.has_arguments);
}

TEST(a_script_is_the_program_rather_than_its_interpreter) {
  const char *script = scratch_file("tool", "#!/bin/sh -e\nvictim & trap \"kill $!\" TERM; wait\n");
  assert_int_equal(shell("chmod +x %s", script).status, 0);
  ProcessView process = read_program(start_job("%s", script));
  assert_string_equal(process.program, script);
  assert_false(process.has_arguments);
  assert_true(read_program(start_job("%s input", script)).has_arguments);
  assert_string_equal(read_program(start_job("sh %s", script)).program, "sh");
}

TEST(a_title_is_not_taken_for_the_program) {
  static const char *const titles[] = {"worker-secret", "victim --password secret /bin/victim"};
  for (int i = 0; i < COUNT_OF(titles); i++) {
    ProcessView process = read_program(start_job("bash -c 'exec -a \"%s\" victim'", titles[i]));
    assert_lacks(process.program, "secret");
    assert_true(*process.program == '/' && !access(process.program, X_OK));
    assert_true(process.has_arguments);
  }
}

TEST(runtimes_are_known_by_what_is_loaded) {
  assert_string_equal(read_program(start_job("victim")).libraries, "");
  assert_contains(read_program(start_job("OMP_NUM_THREADS=1 omp_victim")).libraries, "omp");
  assert_null(read_program(INT32_MAX).libraries);
}

TEST_MAIN(RUN_JOBS(a_program_is_named_as_it_was_called),
          RUN_JOBS(a_script_is_the_program_rather_than_its_interpreter),
          RUN_JOBS(a_title_is_not_taken_for_the_program),
          RUN_JOBS(runtimes_are_known_by_what_is_loaded))
