// In a kernel that was started with isolcpus=2,3.
#include "tests/support/patient.h"

TEST(threads_stay_stacked_on_isolated_cpus) {
  int job = start_job("victim busy@2,3 busy@2,3");
  // The kernel may pick either CPU for a new mask; from one of them, it never moves a thread on.
  assert_int_equal(shell("for t in /proc/%d/task/*; do taskset -p 4 ${t##*/}; taskset -p "
                         "c ${t##*/}; done",
                         job)
                       .status,
                   0);
  apply_fix(expect_finding(job, "isolated-cpus", "fault"));
  expect_health(job, 2);
}

TEST_MAIN(RUN_JOBS(threads_stay_stacked_on_isolated_cpus))
