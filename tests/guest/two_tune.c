// Each line that tune prints gives the placement that it names: 2 sockets x 2 cores x 2 threads.
#include "tests/support/tuned.h"

#define OPEN_MPI_AS_ROOT "mpirun.openmpi --allow-run-as-root --mca plm isolated"

TEST(what_it_searches) {
  const char *tried = assert_lines_place_as_named("-- " PLACES);
  assert_contains(tried, "1x8 given; 1x4 numa; ");
  assert_contains(tried, "1x2 numa; ");
}

TEST(what_is_named_by_hand) {
  assert_string_equal(
      assert_lines_place_as_named("--sweep threads=2,8 --sweep pin=numa,cores,compact --touch "
                                  "interleave -- " PLACES),
      "1x8 given; 1x2 numa; 1x2 cores; 1x2 compact; 1x8 numa; ");
}

TEST(ranks_against_threads_under_open_mpi) {
  if (shell("command -v mpirun.openmpi").status) skip();
  shell("hostname n0"); // it refuses "(none)"
  const char *tried =
      assert_lines_place_as_named("-- " OPEN_MPI_AS_ROOT " -np 2 --bind-to core " PLACES);
  assert_contains(tried, "2x2 numa; 4x1 numa; 1x4 numa; ");
  assert_contains(
      assert_lines_place_as_named("--ranks 2 --sweep threads=1,4 --sweep pin=numa,cores,none "
                                  "-- " OPEN_MPI_AS_ROOT " -n 1 " PLACES),
      "2x1 numa; 2x1 cores; 2x1 none; 2x4 numa; ");
}

TEST_MAIN(RUN(what_it_searches), RUN(what_is_named_by_hand),
          RUN(ranks_against_threads_under_open_mpi))
