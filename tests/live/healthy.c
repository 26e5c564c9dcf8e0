// Jobs that the doctor must leave alone: by themselves, and beside a hog. scripts/soak repeats
// this.
#include "tests/support/patient.h"

static void check_healthy(const char *job, int busy_threads) {
  int pid = start_job("%s", job);
  expect_health(pid, busy_threads);
  start_job("victim busy");
  expect_health(pid, busy_threads);
}

TEST(a_serial_program) { check_healthy("victim busy", 1); }
TEST(a_sleeping_one) { check_healthy("taskset -c $A victim sleep sleep sleep", 0); }
TEST(bound_workers_with_idle_pools) {
  check_healthy("victim busy@$A busy@$B sleep@$A sleep@$A sleep@$B idle=8", 2);
}
TEST(openmp_bound_well) {
  check_healthy("OMP_NUM_THREADS=2 OMP_PLACES=cores OMP_PROC_BIND=spread omp_victim", 2);
}
TEST(ranks_that_share_a_wide_mask) {
  check_healthy("OMP_NUM_THREADS=1 mpirun -n 2 --bind-to none omp_victim", 2);
}
TEST(unpinned_threads) { check_healthy("victim busy busy", 2); }

TEST(a_helper_that_is_held_up_by_a_heavy_hog) {
  start_job("taskset -c $A,$B victim busy busy busy busy busy busy busy busy");
  expect_health(start_job("victim busy@$A burst@$A"), 1);
}

TEST_MAIN(RUN_JOBS(a_serial_program), RUN_JOBS(a_sleeping_one),
          RUN_JOBS(bound_workers_with_idle_pools), RUN_JOBS(openmp_bound_well),
          RUN_JOBS(ranks_that_share_a_wide_mask), RUN_JOBS(unpinned_threads),
          RUN_JOBS(a_helper_that_is_held_up_by_a_heavy_hog))
