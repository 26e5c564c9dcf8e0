// Healthy jobs that need SMT or two nodes: by themselves, and beside a hog. scripts/soak repeats
// this.
#include "tests/support/groups.h"
#include "tests/support/patient.h"

static void check_healthy(const char *job, int busy_threads) {
  assert_int_equal(shell("echo 0 >/proc/sys/kernel/numa_balancing").status, 0);
  int pid = start_job("%s", job);
  expect_health(pid, busy_threads);
  start_job("victim busy");
  expect_health(pid, busy_threads);
}

TEST(smt_with_every_core_in_use) {
  check_healthy(text("%s victim busy@0 busy@1", under("core", "0-1 >cpuset.cpus").s).s, 2);
}
TEST(unpinned_threads_on_one_node) {
  check_healthy("numactl --cpunodebind=1 victim memory=70 busy busy", 2);
}
TEST(deliberate_interleaving) {
  check_healthy("numactl --interleave=all victim memory=70 busy@0", 1);
}

TEST(shared_libraries_on_another_node) {
  assert_int_equal(
      shell("numactl --membind=0 dd if=/dev/zero of=%s bs=1M count=100", scratch_path("library"))
          .status,
      0);
  check_healthy(text("victim memory=70@4 map=%s busy@4", scratch_path("library")).s, 1);
}

TEST_MAIN(RUN_JOBS(smt_with_every_core_in_use), RUN_JOBS(unpinned_threads_on_one_node),
          RUN_JOBS(deliberate_interleaving), RUN_JOBS(shared_libraries_on_another_node))
