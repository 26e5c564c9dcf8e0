// The emulation itself: the other GPU tests are worth only as much as it catches.
#include "tests/support/console.h"

TEST(the_emulation_catches_mistakes) {
  static const char *const mistakes[] = {"host-writes-device",
                                         "device-writes-host",
                                         "overrun",
                                         "missing-lane",
                                         "no-wait",
                                         "early-event",
                                         "lost-update",
                                         "half-atomic",
                                         "reads-other-block",
                                         "half-pinned",
                                         "pinned-twice",
                                         "destroyed-stream",
                                         "destroyed-event"};
  static const char *const orders[] = {"", "EMULATED_REVERSE="};
  for (int order = 0; order < COUNT_OF(orders); order++)
    assert_int_equal(shell("%s stray_kernels", orders[order]).status, 0);
  for (int i = 0; i < COUNT_OF(mistakes); i++)
    check(shell("ulimit -c 0; stray_kernels %s 2>/dev/null", mistakes[i]).status, "%s passed",
          mistakes[i]);
  assert_int_equal(shell("EMULATED_REVERSE= stray_kernels lost-update").status, 1);
  assert_contains(shell("ulimit -c 0; EMULATED_FAILURE=shared-context stray_kernels").err,
                  "the context was reset");
}

TEST(the_clock_and_the_counters_are_exact) {
  static const char *const settings[] = {"", "EMULATED_REVERSE=", "EMULATED_COHERENT="};
  for (int i = 0; i < COUNT_OF(settings); i++) {
    Outcome outcome = shell("ulimit -c 0; %s emulation_promises", settings[i]);
    check(!outcome.status, "%s: %s", settings[i], outcome.err);
  }
}

TEST_MAIN(RUN(the_emulation_catches_mistakes), RUN(the_clock_and_the_counters_are_exact))
