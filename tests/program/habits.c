// The mouse, htop's keys and the monitor, in a real pseudo-terminal.
#include "tests/support/console.h"
#include "tests/support/patient.h"

#include <signal.h>

#define MODEL "numawhy axpy --machine noctua2"
#define F1 "\033OP"
#define F2 "\033OQ"
#define F4 "\033OS"
#define F6 "\033[17~"
#define F10 "\033[21~"

enum { LEFT = 1, WHEEL_UP = 4, WHEEL_DOWN = 5 };

TEST(the_mouse_presses_what_is_drawn_as_a_key) {
  Console *console = console_open(240, 50, "exec " MODEL);
  console_click(console, "first touch parallel", LEFT);
  console_expect(console, "9.8 times slower");
  console_click(console, "a.", LEFT); // of "Press a."
  console_expect(console, "9.8 times faster");
  console_click(console, "- threads", LEFT);
  console_expect(console, "t threads 127");
  console_click(console, "Roofline", LEFT);
  console_expect(console, "flops per byte");
  console_click(console, "5 GPU", LEFT);
  console_expect(console, "The GPU view is of a trial on a GPU");
  console_click(console, "settings", LEFT);
  console_click(console, "guided", LEFT);
  console_expect(console, "s schedule guided");
  console_click(console, "WHY", LEFT); // beside the box
  console_expect_gone(console, "Settings");
  console_click(console, "q quit", LEFT);
  assert_int_equal(console_close(console), 0);
}

TEST(the_mouse_selects_and_scrolls) {
  Console *console = console_open(80, 24, "exec " MODEL " --touch serial");
  console_click(console, "◆◆◆◆◆◆◆◆", LEFT);
  console_expect(console, "CPU 64 · core 64 · thread 4 · remote data");
  console_click(console, "◆◆◆◆◆◆◆◆", LEFT);
  console_expect(console, "most on NUMA node 0");
  console_click(console, "Esc close", LEFT);
  console_expect_gone(console, "Inspect");
  console_click(console, "2 Threads", LEFT);
  for (int turn = 0; turn < 4; turn++) console_click(console, "mask", WHEEL_DOWN);
  console_expect(console, " to 11, of 128");
  console_click(console, "   10  ", LEFT);
  console_type(console, "\r");
  console_expect(console, "Thread 10");
  console_type(console, "?");
  for (int turn = 0; turn < 2; turn++) console_click(console, "Help", WHEEL_DOWN);
  console_expect_gone(console, "Knobs (a capital");
  for (int turn = 0; turn < 2; turn++) console_click(console, "Help", WHEEL_UP);
  console_expect(console, "Knobs (a capital");
  console_quit(console);
}

TEST(an_old_terminal_has_a_mouse_too) {
  Console *console = console_open(80, 24, "TERM=screen exec " MODEL);
  console_expect(console, "socket 0");
  console_type(console, "\033[M\x20\x2e\x28\033[M\x23\x2e\x28"); // at column 14 of row 8
  console_expect(console, "waiting");
  console_quit(console);
}

TEST(the_mouse_can_be_left_to_the_terminal) {
  Console *console = console_open(80, 24, "exec " MODEL " --no-mouse");
  console_expect(console, "C mouse on");
  assert_false(console->reports_mouse);
  console_type(console, "C");
  console_expect(console, "The mouse now presses keys");
  assert_true(console->reports_mouse);
  console_type(console, "C");
  console_expect(console, "The mouse now selects text");
  assert_false(console->reports_mouse);
  console_quit(console);
}

// Or every click would type rubbish into the shell.
TEST(the_mouse_is_given_back_at_any_end) {
  static const int signals[] = {SIGTERM, SIGABRT};
  for (int i = 0; i < COUNT_OF(signals); i++) {
    Console *console = console_open(80, 24, "ulimit -c 0; exec " MODEL);
    console_expect(console, "▸ axpy");
    assert_true(console->reports_mouse);
    kill(console->pid, signals[i]);
    console_expect(console, "numawhy: ");
    assert_false(console->reports_mouse);
    assert_int_equal(console_close(console), 128 + signals[i]);
  }
}

TEST(function_keys_do_what_they_do_in_htop) {
  static const char *const terminals[] = {"xterm-256color", "unheard-of"};
  for (int i = 0; i < COUNT_OF(terminals); i++) {
    Console *console = console_open(100, 30, "TERM=%s exec " MODEL, terminals[i]);
    console_expect(console, "▸ axpy");
    console_type(console, F1);
    console_expect(console, "Help");
    console_type(console, "/quota");
    console_expect(console, "The most CPU time that a cgroup may use");
    console_type(console, F2);
    console_expect(console, "Settings");
    console_type(console, F2 "\033[24~");
    console_expect(console, "That key does nothing on a modelled machine");
    console_type(console, F10);
    assert_int_equal(console_close(console), 0);
  }
}

TEST(the_monitor_finds_a_process_and_watches_it) {
  Text name = text("idle%d", getpid());
  int first = start_job("SLURM_JOB_ID=77%d victim name=%s sleep@$B", getpid(), name.s),
      second = start_job("victim name=%s idle=2 sleep", name.s);
  Console *console = console_open(140, 42, "exec numawhy");
  console_expect(console, "GiB free");
  console_type(console, text(F4 "%s\r", name.s).s);
  console_expect(console, " 2 of ");
  console_expect(console, text("77%d", getpid()).s);
  console_expect(console, "0/3");
  console_click(console, "pid", LEFT);
  console_expect(console, "pid▼");
  console_type(console, F6);
  console_expect(console, "user▲");
  console_click(console, text(" %d ", second).s, LEFT);
  console_type(console, text("/77%d\r\r", getpid()).s);
  console_expect(console, text("(Slurm job 77%d)", getpid()).s);
  console_expect(console, text("%d  %s", first, name.s).s);
  console_type(console, "j");
  console_expect(console, " 2 of ");
  end_jobs(NULL);
  console_expect(console, "No process matches");
  console_type(console, "\r");
  console_expect(console, text("Process %d has ended", first).s);
  console_quit(console);
}

TEST(the_first_screen_leads_everywhere_and_back) {
  Console *console = console_open(100, 30, "exec numawhy --threads 1 --size 64KiB");
  console_click(console, "modelled machines", LEFT);
  console_click(console, "noctua2", LEFT);
  console_click(console, "▸ noctua2", LEFT);
  console_expect(console, "MODEL");
  console_expect(console, "socket 1");
  console_type(console, "q");
  console_click(console, "lessons", LEFT);
  console_expect(console, "A few minutes each");
  console_type(console, "\033");
  console_click(console, "run axpy", LEFT);
  console_expect(console, "▸ axpy");
  console_type(console, "j");
  console_expect(console, " processes ");
  console_expect(console, "idle");
  console_type(console, " ");
  console_expect(console, "running ✓");
  console_quit(console);
}

TEST_MAIN(RUN(the_mouse_presses_what_is_drawn_as_a_key), RUN(the_mouse_selects_and_scrolls),
          RUN(an_old_terminal_has_a_mouse_too), RUN(the_mouse_can_be_left_to_the_terminal),
          RUN(the_mouse_is_given_back_at_any_end), RUN(function_keys_do_what_they_do_in_htop),
          RUN_JOBS(the_monitor_finds_a_process_and_watches_it),
          RUN(the_first_screen_leads_everywhere_and_back))
