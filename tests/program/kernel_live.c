// The user's kernel on the screen: saving it, and the files that may name it.
#include "tests/support/console.h"
#include "tests/support/kernel.h"

#include <signal.h>
#include <termios.h>

#define EXPLORE "exec numawhy kernel --threads 1 --size 5000"

TEST(saving_builds_it_again_beside_the_old_trial) {
  const char *file = kernel_file("live.c", "", "a[i]++", ".check = right");
  Console *console = console_open(100, 36, EXPLORE " --kernel %s", file);
  console_expect(console, "kernel live.c · running ✓");
  console_expect(console, "▸ kernel");
  kernel_file("live.c", "", "a[i]++", ".arrays = {{\"counts\", 8}, {\"spare\", 4}}");
  console_expect(console, "▸ build 2");
  console_expect(console, "running, unchecked");
  assert_contains(console->screen, "kernel, build 1");
  console_type(console, "3");
  console_expect(console, "spare");

  kernel_file("live.c", "", "a[i] += nonsense", "");
  console_expect(console, "The compiler says");
  console_expect(console, "nonsense");
  console_type(console, "u");
  console_expect(console, "running, unchecked");

  kernel_file("live.c", "", "a[i] += 2", ".check = right");
  console_expect(console, "check failed");
  kernel_file("live.c", "", "a[i]++", ".check = right");
  console_expect(console, "▸ build 5");
  console_type(console, "u"); // past the build that failed
  console_expect(console, "running, unchecked");
  console_type(console, "r");
  console_expect(console, "▸ build 6");
  console_type(console, "w");
  console_expect(console, "axpy f64 · running ✓");
  console_type(console, "W4");
  console_expect(console, "compiled with");
  console_quit(console);
}

TEST(what_it_prints_is_shown_in_its_place) {
  Console *console =
      console_open(100, 30, EXPLORE " --kernel %s",
                   kernel_file("talks.c", "if (!i) fputs(\"one\\ntwo\\n\", stderr)", "a[i]++", ""));
  console_expect(console, "Your kernel prints: two");
  kernel_file("talks.c", "if (!i) puts(\"three\")", "a[i]++", "");
  console_expect(console, "Your kernel prints: three");
  console_quit(console);
}

TEST(sixteen_arrays_can_be_seen_on_a_small_screen) {
  Text arrays = text(".arrays = {");
  for (int i = 0; i < 16; i++) text_add(&arrays, "{\"field%d\", 8},", i);
  const char *file = kernel_file("many.c", "", "a[i]++", text("%s}", arrays.s).s);
  for (int modelled = 0; modelled < 2; modelled++) {
    Console *console =
        console_open(80, 24, EXPLORE " --kernel %s %s", file, modelled ? "--machine noctua2" : "");
    console_expect(console, "3 Memory");
    console_type(console, "3");
    console_expect(console, "of 16 arrays");
    console_expect(console, "field0");
    console_type(console, "\033[6~");
    console_expect(console, "field15");
    console_quit(console);
  }
}

TEST(a_crash_leaves_the_terminal_as_it_was) {
  if (!getenv("NUMAWHY_OPTIMISED")) skip(); // a sanitizer would report it too
  Console *console = console_open(100, 30, "ulimit -c 0; " EXPLORE " --threads 2 --kernel %s",
                                  kernel_file("crash.c", "", "a[i]++", ""));
  console_expect(console, "▸ kernel");
  kernel_file("crash.c", "", "fputs(\"last words\\n\", stderr); *(volatile int *)0 = 1", "");
  console_expect(console, "your kernel crash.c, in step(), crashed with SIGSEGV");
  assert_contains(console->screen, "last words");
  struct termios modes;
  assert_true(!console->alternate_screen && !tcgetattr(console->master, &modes) &&
              modes.c_lflag & ECHO);
  assert_int_equal(console_close(console), 128 + SIGSEGV);
}

// Whatever compiles or loads it leaves the file `ran`.
static const char *watched_directory(void) {
  const char *directory = scratch_path("course");
  scratch_file("course/cc", "#!/bin/sh\ntouch ran\nexec cc \"$@\"\n");
  kernel_file("course/first.c", "", "a[i]++", ".check = right");
  kernel_file("course/second.c", "", "a[i]++", ".name = \"other\"");
  assert_int_equal(shell("cd %s; chmod +x cc; rm -f ran", directory).status, 0);
  return directory;
}

TEST(a_lesson_runs_only_the_code_that_the_user_names) {
  const char *directory = watched_directory();
  scratch_file("course/two.ini", "[One]\nworkload = kernel\nkernel = first.c\nsize = 5000\nthreads "
                                 "= 1\nthen = It has {rate}.\n"
                                 "[Two]\nkernel = second.c\nview = workload\n");
  scratch_file("course/flags.ini", "[One]\nworkload = kernel\ncflags = -fplugin=./evil.so\n");
  scratch_file("course/any.ini",
               "[One]\nworkload = kernel\nsize = 5000\ntext = A\n  kernel = your loop\n");
  assert_refused("line 3: a lesson cannot choose what code runs. If you trust it, add --kernel",
                 "cd %s; CC=./cc numawhy lesson two.ini", directory);
  assert_refused("give --kernel FILE", "cd %s; CC=./cc numawhy lesson any.ini", directory);
  assert_int_not_equal(access(scratch_path("course/ran"), F_OK), 0);
  assert_refused("line 8:", "cd %s; numawhy lesson two.ini --kernel first.c", directory);
  assert_refused("add --cflags", "cd %s; numawhy lesson flags.ini --kernel first.c", directory);

  Console *console = console_open(
      100, 36, "cd %s; exec numawhy lesson two.ini --kernel first.c --kernel ./second.c",
      directory);
  console_expect(console, "kernel first.c · running ✓");
  console_expect(console, "It has");
  kernel_file("course/second.c", "", "a[i]++", ".name = \"edited\"");
  console_type(console, "\033[6~");
  console_expect(console, "edited");
  console_quit(console);
  console =
      console_open(100, 36, "cd %s; exec numawhy lesson any.ini --kernel second.c", directory);
  console_expect(console, "A kernel = your loop");
  console_expect(console, "kernel second.c · running, unchecked");
  console_quit(console);
}

TEST(a_recording_plays_without_its_code) {
  const char *directory = watched_directory();
  assert_int_equal(shell("cd %s; CC=./cc numawhy run kernel --kernel second.c --size 5000 --time "
                         "0.3 --record it.jsonl && rm ran",
                         directory)
                       .status,
                   0);
  Console *console =
      console_open(100, 36, "cd %s; CC=./cc exec numawhy replay it.jsonl", directory);
  console_expect(console, "kernel second.c · running, unchecked");
  console_type(console, "r4");
  console_expect(console, "other");
  console_quit(console);
  assert_int_not_equal(access(scratch_path("course/ran"), F_OK), 0);
}

TEST_MAIN(RUN(saving_builds_it_again_beside_the_old_trial),
          RUN(what_it_prints_is_shown_in_its_place),
          RUN(sixteen_arrays_can_be_seen_on_a_small_screen),
          RUN(a_crash_leaves_the_terminal_as_it_was),
          RUN(a_lesson_runs_only_the_code_that_the_user_names),
          RUN(a_recording_plays_without_its_code))
