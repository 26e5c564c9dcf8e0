// The monitor and the map, in a kernel with four NUMA nodes of two CPUs each. It has only ASCII.
#include "tests/support/console.h"
#include "tests/support/patient.h"

// Waits until the row that has the first text has the second too.
static void expect_in_row(Console *console, const char *marker, const char *wanted) {
  for (double end = clock_now() + patience_seconds();; console_read_for(console, 0.2)) {
    console_expect(console, marker);
    const char *row = strstr(console->screen, marker);
    while (row > console->screen && row[-1] != '\n') row--;
    if (memmem(row, strcspn(row, "\n"), wanted, strlen(wanted))) return;
    check(clock_now() < end, "no '%s' beside '%s' in:\n%s", wanted, marker, console->screen);
  }
}

static Console *monitor_as(const char *user) {
  return console_open(200, 50, "su %s -c 'PATH=%s numawhy'", user, getenv("PATH"));
}

TEST(pages_and_findings_are_shown_as_far_as_they_can_be_seen) {
  shell("echo 0 >/proc/sys/kernel/numa_balancing");
  start_job("victim name=lopsided memory=96@2 busy@2 busy@4");
  start_job("victim name=asleep memory=32@6 sleep@6");
  Console *console = monitor_as("root");
  expect_in_row(console, "name=lopsided", "2/2  2,4    1-2    <5");
  expect_in_row(console, "name=lopsided", "| X ");
  console_type(console, "/lopsided\r");
  console_expect(console, "SEEN remote-memory");
  expect_in_row(console, "NUMA node 1  ", "pages ############");
  console_type(console, "/asleep\r");
  console_expect(console, "in the mask");
  expect_in_row(console, "NUMA node 3  ", "pages ############");
  console_quit(console);

  console = monitor_as("user");
  expect_in_row(console, "name=lopsided", "2/2  2,4    1-2       ?");
  console_type(console, "/lopsided\r");
  expect_in_row(console, "NUMA node 1  ", "..    ? ");
  assert_lacks(console->screen, "remote-memory");
  console_quit(console);
}

TEST(hidden_processes_are_admitted_to) {
  start_job("victim name=hidden sleep");
  shell("mount -o remount,hidepid=2 /proc");
  Console *console = monitor_as("user");
  console_expect(console, "/proc hides other users'");
  shell("mount -o remount,hidepid=0 /proc");
  assert_lacks(console->screen, "name=hidden");
  console_quit(console);
}

TEST(serial_first_touch_shows_on_the_map) {
  Console *console =
      console_open(140, 42, "exec numawhy axpy --size 256MiB --threads 4 --touch serial");
  console_expect(console, "GB/s: estimated from sampled pages");
  console_expect(console, "====>|");
  expect_in_row(console, "NUMA node 3  ", "0%  delivers    0 GB/s");
  console_quit(console);
}

TEST_MAIN(RUN_JOBS(pages_and_findings_are_shown_as_far_as_they_can_be_seen),
          RUN_JOBS(hidden_processes_are_admitted_to), RUN(serial_first_touch_shows_on_the_map))
