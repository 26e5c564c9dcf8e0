// The explorer's keys on a program whose array one thread has filled, with four NUMA nodes. Where
// its threads and pages are is read from /proc, and not from the screen.
#include "tests/support/console.h"

// Its 96 MiB, and the shares of those on each node.
static void read_shares(double shares[4]) {
  const char *line =
      shell("grep -h 'anon=2[0-9][0-9][0-9][0-9] ' /proc/$(pidof tunable)/numa_maps").out;
  // The kernel may add some, to make a huge page of the array's ends.
  double pages = strtod(strstr(line, "anon=") + strlen("anon="), NULL);
  for (int node = 0; node < 4; node++) {
    const char *count = strstr(line, text(" N%d=", node).s);
    shares[node] = count ? strtod(count + strlen(" N0="), NULL) / pages : 0;
  }
}

static double largest_share(void) {
  double shares[4];
  read_shares(shares);
  return fmax(fmax(shares[0], shares[1]), fmax(shares[2], shares[3]));
}

static const char *masks(void) {
  return shell("cat /proc/$(pidof tunable)/task/*/status | awk '/Cpus_allowed_list/ {printf \"%%s "
               "\", $2}'")
      .out;
}

static double local_percent(Console *console) {
  console_expect(console, "% of the sampled accesses are local");
  const char *at = strstr(console->screen, "% of the sampled");
  while (at[-1] != ' ') at--;
  return strtod(at, NULL);
}

static void await_local(Console *console, double least, double most) {
  for (double limit = clock_now() + patience_seconds(), local;
       (local = local_percent(console)) < least || local > most; console_read_for(console, 0.5))
    check(clock_now() < limit, "%s", console->screen);
}

static void steer(int paranoid, const char *huge_pages) {
  shell("echo %d >/proc/sys/kernel/perf_event_paranoid; echo 0 >/proc/sys/kernel/numa_balancing; "
        "echo %s >/sys/kernel/mm/transparent_hugepage/enabled; chmod 1777 /tmp; rm -f /tmp/stop",
        paranoid, huge_pages);
  Console *console = console_open(
      140, 44, "su user -c 'cd /tmp; PATH=%s OMP_NUM_THREADS=4 numawhy -- tunable sweep 1e6'",
      getenv("PATH"));
  console_expect(console, "regions/s");
  console_type(console, "p");
  console_expect(console, "Move the pages to the threads that use them");
  assert_string_equal(masks(), "0 2 4 6 ");
  await_local(console, 10, 60);
  double before[4], after[4];
  read_shares(before);

  console_type(console, "f");
  console_expect(console, "of pages were moved.");
  await_local(console, 90, 100);
  assert_between(largest_share(), 0.24, 0.3);
  console_type(console, "e");
  console_expect(console, "OMP_PLACES=cores OMP_PROC_BIND=spread OMP_NUM_THREADS=4 tunable");

  console_type(console, "f");
  console_expect(console, "touch interleave");
  console_expect(console, "of pages were moved.");
  await_local(console, 10, 45);
  assert_between(largest_share(), 0.24, 0.3);

  console_type(console, "uu");
  console_expect(console, "of pages were moved back.");
  read_shares(after);
  for (int node = 0; node < 4; node++) assert_between(after[node] - before[node], -0.001, 0.001);
  console_type(console, "u");
  while (strcmp(masks(), "0-7 0-7 0-7 0-7 ") != 0) console_read_for(console, 0.2);

  shell("touch /tmp/stop");
  console_expect(console, "ended with status 0");
  console_expect(console, "0 numbers are wrong");
  console_quit(console);
}

TEST(with_perf_and_huge_pages) { steer(2, "always"); }
TEST(with_the_preloaded_library_and_small_pages) { steer(3, "never"); }

TEST_MAIN(RUN(with_perf_and_huge_pages), RUN(with_the_preloaded_library_and_small_pages))
