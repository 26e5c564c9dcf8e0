// Each line that tune prints for srun gives the placement that it names, within the job's CPUs.
#include "tests/support/slurm.h"
#include "tests/support/tuned.h"

TEST(ranks_against_threads) {
  INSIDE("sbatch --exclusive");
  assert_contains(assert_lines_place_as_named("-- srun -n 2 -c1 -J sort " PLACES),
                  "2x2 numa; 4x1 numa; 1x4 numa; ");
}

TEST(each_pinning) {
  INSIDE("sbatch --ntasks=4 --cpus-per-task=2");
  assert_contains(assert_lines_place_as_named(
                      "--ranks 2 --sweep threads=1,4 --sweep pin=numa,cores -- srun " PLACES),
                  "2x1 numa; 2x1 cores; 2x4 numa; ");
}

TEST(half_of_the_node) {
  INSIDE("sbatch --ntasks=2 --cpus-per-task=2");
  assert_contains(assert_lines_place_as_named("-- srun " PLACES), "1x2 numa; ");
}

TEST(outside_a_job_it_is_refused) {
  assert_refused("salloc or sbatch", "numawhy tune -- srun " PLACES);
}

TEST(a_step_that_is_stopped_leaves_no_task) {
  INSIDE("sbatch --ntasks=2");
  assert_int_equal(shell("numawhy tune --budget 10s -- srun tunable compute 1e6").status, 1);
  assert_string_equal(shell("grep -ls tunable /proc/[0-9]*/comm").out, "");
}

TEST_MAIN(RUN_JOBS(ranks_against_threads), RUN_JOBS(each_pinning), RUN_JOBS(half_of_the_node),
          RUN(outside_a_job_it_is_refused), RUN_JOBS(a_step_that_is_stopped_leaves_no_task))
