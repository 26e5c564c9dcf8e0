// The explorer pins the user's program, and judges that. guest/four_steering.c moves its pages.
#include "tests/support/steered.h"

#include <signal.h>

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

TEST_MAIN(RUN(p_pins_it_as_it_runs_and_u_frees_it))
