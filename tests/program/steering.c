// The explorer starts and ends the user's program. live/steering.c has what neighbours would
// change.
#include "tests/support/steered.h"

#include "kernels/random.h"

#include <signal.h>

TEST(a_restart_asks_first) {
  Console *console = open_on("--progress '^step \\d'", "tunable sweep 1e9");
  console_expect(console, "matches/s");
  console_expect(console, "t threads 2");
  int pid = program_pid();
  console_type(console, "-");
  console_expect(console, "Its knobs will be: threads 1.");
  console_type(console, "n");
  console_read_for(console, 0.5);
  assert_int_equal(kill(pid, 0), 0);
  console_type(console, "-y");
  await_end_of(pid);
  console_expect(console, " matches/s with threads 2");
  assert_string_equal(shell("ls /proc/%d/task | wc -l", pid = program_pid()).out, "1\n");
  kill(console->pid, SIGKILL);
  console_close(console);
  await_end_of(pid);
}

TEST(without_regions_the_headline_is_the_efficiency) {
  Console *console = open_on("", "tunable compute 1e9");
  console_expect(console, "not a speed: --progress");
  int pid = program_pid();
  kill(console->pid, SIGTERM);
  assert_int_equal(console_close(console), 128 + SIGTERM);
  await_end_of(pid);
}

TEST(it_has_the_input_and_its_output_is_kept) {
  scratch_file("input", "one \033]0;title\007 line\n");
  Console *console =
      console_open(100, 30, "cd %s; numawhy --out output -- sh -c 'seq 3000; cat; exit 3' <input",
                   scratch_path(""));
  console_expect(console, "ended with status 3");
  console_type(console, "q");
  console_expect(console, "numawhy: sh: ended with status 3");
  console_expect(console, "3000");
  assert_int_equal(console_close(console), 3);
  assert_int_equal(shell("cd %s; seq 3000 | cat - input | cmp - output", scratch_path("")).status,
                   0);
}

// Among them the answers to its questions, so that it is started again and again.
TEST(any_keys_in_any_order_leave_no_process) {
  too_long_for_quick_tests();
  static const char keys[] = "pPfFtuuaberyyn+-o\n\n\t1234567?sx ";
  Console *console = open_on("", "tunable sweep 300");
  console_expect(console, "regions/s");
  for (int i = 0; i < 300; i++) {
    console_type(console, (char[]){keys[random_below(1, i, sizeof keys - 1)], '\0'});
    console_read_for(console, i % 10 ? 0.005 : 0.2);
  }
  kill(console->pid, SIGHUP);
  assert_int_equal(console_close(console), 128 + SIGHUP);
  if (program_pid()) await_end_of(program_pid());
}

TEST_MAIN(RUN(any_keys_in_any_order_leave_no_process), RUN(a_restart_asks_first),
          RUN(without_regions_the_headline_is_the_efficiency),
          RUN(it_has_the_input_and_its_output_is_kept))
