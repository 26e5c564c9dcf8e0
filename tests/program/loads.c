// Large jobs, large data, and output that no one takes.
#include "tests/support/console.h"
#include "tests/support/patient.h"

#include "engine/observe/proc.h"

TEST(the_screen_sends_little) {
  Console *console = console_open(80, 24, "exec numawhy axpy --size 1MiB");
  console_expect(console, "▸ axpy");
  size_t before = console->received;
  console_read_for(console, 3);
  assert_between(console->received - before, 1, (size_t)KIB * 10 * 3);
  console_quit(console);
}

static double cpu_seconds(int pid) {
  Stat stat;
  assert_true(proc_read_stat(text("/proc/%d", pid).s, &stat));
  return stat.run_seconds;
}

TEST(the_work_goes_on_while_the_terminal_is_stalled) {
  Console *console = console_open(80, 24, "exec numawhy axpy --size 1MiB");
  console_expect(console, "▸ axpy");
  console_type(console, "\023\f"); // Ctrl-S, and a redraw that cannot be sent
  console_read_for(console, 0.5);
  size_t received = console->received;
  double goal = cpu_seconds(console->pid) + 1;
  for (int tries = 0; cpu_seconds(console->pid) < goal; tries++) {
    assert_true(tries < 600);
    console_read_for(console, 0.1);
  }
  assert_int_equal(console->received, received);
  console_type(console, "\021d");
  console_expect(console, "▸ type f32");
  console_quit(console);
}

TEST(a_closed_pipe_is_a_failure) {
  // The loop ends once the reader has gone.
  Outcome outcome = shell("exec 3>&1; trap '' PIPE; { while echo 2>/dev/null; do sleep 0.05; done; "
                          "numawhy plan; echo $? >&3; } | true");
  assert_string_equal(outcome.out, "2\n");
  assert_contains(outcome.err, "the output could not be written");
}

TEST(a_job_of_many_threads_and_mappings_is_watched) {
  int job = start_job("victim maps=40000 idle=%d busy", soaking() ? 5000 : 500);
  expect_health(job, 1);
  Console *console = console_open(80, 24, "exec numawhy watch %d", job);
  console_expect(console, "no fault");
  console_type(console, "2?");
  console_expect(console, "Help");
  console_quit(console);
}

TEST(no_mask_is_ever_set_outside_ours) {
  if (!getenv("NUMAWHY_OPTIMISED") || shell("strace -o /dev/null true").status) skip();
  int cpu = second_cpu();
  Outcome outcome =
      shell("taskset -c %d strace -f -qq -e trace=sched_setaffinity numawhy run gemm "
            "--size 9 --threads 8 --time 0.01 2>&1 | grep -o ', \\[[0-9 ]*[0-9]' | sort -u",
            cpu);
  assert_string_equal(outcome.out, text(", [%d\n", cpu).s);
}

TEST(more_elements_than_an_int_counts) {
  enum { BYTES_EACH = 2 * sizeof(float) };
  const int64_t count = (int64_t)INT32_MAX + 12;
  if (!soaking() || this_machine()->limits.memory.bytes < 1.2 * BYTES_EACH * (double)count) skip();
  json_t *result =
      field(shell_json(0, "numawhy run axpy --type f32 --size %lld --time 0.1 --format json",
                       (long long)count),
            "results.0");
  assert_true(json_is_true(field(result, "verified")) &&
              number_at(result, "knobs.size") == (double)count);
}

TEST_MAIN(RUN(the_screen_sends_little), RUN(the_work_goes_on_while_the_terminal_is_stalled),
          RUN(a_closed_pipe_is_a_failure), RUN_JOBS(a_job_of_many_threads_and_mappings_is_watched),
          RUN(no_mask_is_ever_set_outside_ours), RUN(more_elements_than_an_int_counts))
