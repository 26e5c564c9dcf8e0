// A real H-matrix, shared out among more threads than this machine has.
#include "tests/support/test.h"

#include "engine/workloads/hmatrix/layout.h"
#include "engine/workloads/hmatrix/product.h"

typedef struct {
  double imbalance; // the largest share over the smallest
  double gathered;  // bytes of partial sums, over those of the matrix
} Shares;

// With `chunks` for each thread, which are dealt out in turn, as a dynamic schedule roughly does.
static Shares shares_of(const HMatrix *matrix, int threads, int chunks) {
  int64_t band_count = divide_up(matrix->facts.panels, BAND_ROWS), touched = 0, least = INT64_MAX,
          most = 0, all = 0;
  for (int thread = 0; thread < threads; thread++) {
    bool *marks = allocate(band_count, 1);
    int64_t bytes = 0;
    for (int chunk = thread; chunk < threads * chunks; chunk += threads) {
      Range leaves = layout_leaves_in(
          matrix, range_part(matrix->facts.bytes, CACHE_LINE, chunk, threads * chunks));
      for (const Leaf *leaf = matrix->leaves + leaves.begin; leaf < matrix->leaves + leaves.end;
           leaf++) {
        Range bands = bands_of((Range){leaf->block.row, leaf->block.row + leaf->block.rows});
        memset(marks + bands.begin, true, (size_t)range_length(bands));
        bytes += leaf->bytes;
      }
    }
    for (int64_t band = 0; band < band_count; band++) touched += marks[band];
    free(marks);
    least = MIN(least, bytes);
    most = MAX(most, bytes);
    all += bytes;
  }
  assert_int_equal(all, matrix->facts.bytes);
  return (Shares){(double)most / (double)least,
                  (double)touched * BAND_ROWS * sizeof(double) / (double)all};
}

static void check_matrix(const char *words, int most_threads) {
  static const atomic_bool never;
  Lab lab = {this_machine(), plan_of(this_machine(), words), .supervisor = {&never}};
  lab.team = team_create(lab.machine, lab.plan->threads, lab.supervisor, &lab.error);
  check(team_pin(lab.team, lab.plan, &lab.error) && hmatrix_provide(&lab), "%s", lab.error.text);
  HMatrix *matrix = lab_matrix(&lab);
  for (int threads = most_threads; threads; threads -= thorough() || threads < 10 ? 1 : 7) {
    layout_balance(matrix, threads);
    Shares fixed = shares_of(matrix, threads, 1), dealt = shares_of(matrix, threads, 16);
    if (threads >= 128 && !(threads & (threads - 1)))
      print_message("%s, %d threads: shares within %.3f; %.3f gathered, and %.3f in chunks\n",
                    words, threads, fixed.imbalance, fixed.gathered, dealt.gathered);
    check(fixed.imbalance <= 1.05 && fixed.gathered < 0.05 && dealt.gathered < 0.12,
          "%s, %d threads: %.3f, %.3f, %.3f", words, threads, fixed.imbalance, fixed.gathered,
          dealt.gathered);
  }
  hmatrix_free(matrix);
  team_free(lab.team);
}

TEST(shares_are_equal_and_little_is_gathered) {
  if (!getenv("NUMAWHY_OPTIMISED")) skip();
  check_matrix(soaking() ? "gemv size=160000" : "gemv size=40000", 512);
  if (thorough()) check_matrix("gemv mesh=cube size=30000", 512);
  // Its shares are a quarter as large, but its smallest pieces are not.
  if (thorough()) check_matrix("gemv size=40000 type=packed", 128);
}

TEST_MAIN(RUN(shares_are_equal_and_little_is_gathered))
