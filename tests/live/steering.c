// The explorer on the user's program, in a terminal. guest/four_steering.c moves its pages.
#include "tests/support/console.h"

#include "kernels/random.h"

#include <signal.h>

// The program leaves its pid in a file.
static Console *open_on(const char *options, const char *command) {
  unlink(scratch_path("pid"));
  return console_open(120, 40,
                      "cd %s; OMP_NUM_THREADS=2 exec numawhy %s -- sh -c 'echo $$ >pid; exec %s'",
                      scratch_path(""), options, command);
}

static int program_pid(void) {
  return (int)strtol(shell("cat %s", scratch_path("pid")).out, NULL, 10);
}

static Text masks_of(int pid) {
  return text(
      "%s",
      shell("awk '/Cpus_allowed_list/ {printf \"%%s \", $2}' /proc/%d/task/*/status", pid).out);
}

static void await_masks(Console *console, int pid, const char *wanted) {
  for (double limit = clock_now() + patience_seconds(); strcmp(masks_of(pid).s, wanted) != 0;
       console_read_for(console, 0.05))
    check(clock_now() < limit, "%s, not %s\n%s", masks_of(pid).s, wanted, console->screen);
}

static void await_end_of(int pid) {
  for (double limit = clock_now() + patience_seconds(); !kill(pid, 0); pause_for(0.02))
    check(clock_now() < limit, "process %d is left", pid);
}

TEST(p_pins_it_as_it_runs_and_u_frees_it) {
  const IdSet *usable = &this_machine()->usable;
  if (idset_count(usable) < 2) skip();
  Console *console = open_on("--record steered.jsonl", "tunable sweep 1e9");
  console_expect(console, "OpenMP parallel regions");
  console_expect(console, "step ");
  int pid = program_pid(), first = idset_next(usable, -1);
  Text free_masks = masks_of(pid);
  console_type(console, "PP");
  await_masks(console, pid, text("%d %d ", first, first).s);
  console_expect(console, ": was ");
  console_expect(console, "Give each thread a core of its own: pin numa. Press a.");
  console_type(console, "e");
  console_expect(console, "OMP_PROC_BIND=master");
  console_type(console, "uu");
  await_masks(console, pid, free_masks.s);
  assert_int_equal(program_pid(), pid);

  console_type(console, "q");
  console_expect(console, "Quit, and end the program?");
  console_type(console, "n5");
  console_expect(console, "tunable.c:");
  assert_int_equal(kill(pid, 0), 0);
  console_type(console, "qy");
  console_expect(console, "OMP_PROC_BIND=master OMP_NUM_THREADS=2 sh -c");
  assert_int_equal(console_close(console), 0);
  assert_int_not_equal(kill(pid, 0), 0);

  assert_int_not_equal(shell("grep -c 'echo \\|step 1' %s", scratch_path("steered.jsonl")).status,
                       0);
  console = console_open(120, 40, "numawhy replay %s", scratch_path("steered.jsonl"));
  console_type(console, ">>>>");
  console_expect(console, "regions/s");
  console_expect(console, "pin stacked");
  console_quit(console);
}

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

TEST_MAIN(RUN(any_keys_in_any_order_leave_no_process), RUN(p_pins_it_as_it_runs_and_u_frees_it),
          RUN(a_restart_asks_first), RUN(without_regions_the_headline_is_the_efficiency),
          RUN(it_has_the_input_and_its_output_is_kept))
