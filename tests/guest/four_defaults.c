// What `plan` predicts against what `run` gets, in a kernel with four NUMA nodes of two CPUs each.
// This is the guest of the quick tests, so it must stay short.
#include "tests/support/process.h"

static double share(json_t *result, int node) {
  return number_at(result, text("page_share.%d", node).s);
}

// Returns the share that the run saw.
static double assert_as_planned(const char *flags) {
  json_t *plan = shell_json(0, "numawhy plan %s --format json", flags);
  double planned = number_at(plan, "local"), shares[4];
  for (int node = 0; node < 4; node++) shares[node] = share(plan, node);
  json_t *result =
      field(shell_json(0, "numawhy run %s --time 0.01 --format json", flags), "results.0");
  double seen = number_at(result, "local");
  check(fabs(seen - planned) <= 0.03, "%s: %g is local, but the plan says %g", flags, seen,
        planned);
  for (int node = 0; node < 4; node++)
    assert_between(share(result, node), shares[node] - 0.03, shares[node] + 0.03);
  return seen;
}

// Each thread has the part that it has on 2 x 24 cores, on 2 x 36, and on a Knights Landing.
TEST(the_default_is_local_with_a_large_nodes_parts) {
  static const int sizes[] = {5592405, 3728270, 1966080};
  for (int i = 0; i < COUNT_OF(sizes); i++)
    assert_between(assert_as_planned(text("axpy --threads 8 --size %d", sizes[i]).s), 0.97,
                   1.000001);
}

TEST(the_plan_knows_what_shared_pages_cost) {
  static const char *const cases[] = {
      "axpy --threads 7 --size 700001 --pages huge",
      "axpy --threads 5 --size 500000 --pages huge --pin random --store separate",
      "axpy --threads 8 --size 3000",
      "axpy --threads 8 --size 600000 --chunk 100000 --pages huge",
      "axpy --threads 3 --size 700000 --touch interleave --pages huge",
      "gemm --threads 8 --size 200 --pages small"};
  for (int i = 0; i < COUNT_OF(cases); i++) assert_between(assert_as_planned(cases[i]), 0, 0.9);
}

TEST_MAIN(RUN(the_default_is_local_with_a_large_nodes_parts),
          RUN(the_plan_knows_what_shared_pages_cost))
