// Cross approximation of a made-up block, whose error hides where the pivots do not go.
#include "tests/support/test.h"

#include "kernels/hmatrix/cross.h"

enum { ROWS = 64, COLUMNS = 20000, LARGE_COLUMN = 777, ODD_COLUMN = 12345 };

// Of rank 1 but for the lower half of one column, which is large, though not the largest.
static double entry(int row, int column) {
  double size = column == LARGE_COLUMN ? 2 : column == ODD_COLUMN ? 1 : 1e-4;
  return size / (1 + row % ROWS) + (column == ODD_COLUMN && row % ROWS >= ROWS / 2 ? 1e-3 : 0);
}

static void along_row(const Entries *entries, int row, int column, int count, double *out) {
  (void)entries;
  for (int j = 0; j < count; j++) out[j] = entry(row, column + j);
}

static void along_column(const Entries *entries, int row, int column, int count, double *out) {
  (void)entries;
  for (int i = 0; i < count; i++) out[i] = entry(row + i, column);
}

TEST(one_large_panel_among_thousands_is_checked) {
  static const atomic_bool never;
  const Entries entries = {.along_row = along_row, .along_column = along_column};
  Factors factors = {.kernels = kernels_for(ISA_PORTABLE, TYPE_F64)};
  for (int turn = 0; turn < 20; turn++) { // each place gives other random entries
    const Block block = {.row = turn * ROWS, .rows = ROWS, .columns = COLUMNS};
    assert_true(cross_approximate(&entries, block, 1e-6, ROWS, &never, &factors));
    double sum = 0;
    for (int l = 0; l < factors.rank; l++)
      sum += factor_u(&factors, l)[ROWS - 1] * factor_v(&factors, l)[ODD_COLUMN];
    assert_near(sum, entry(ROWS - 1, ODD_COLUMN), 1e-9);
  }
  factors_free(&factors);
}

TEST_MAIN(RUN(one_large_panel_among_thousands_is_checked))
