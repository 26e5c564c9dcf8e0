#include "kernels/hmatrix/cross.h"

#include "kernels/random.h"

#include <math.h>

enum { RUN_ROWS = 8, FEWEST_RUNS = 16 };
// A cross is seldom smaller than the one before by more than this.
static const double sudden_drop = 20;

static bool make_room(Factors *factors) {
  int64_t rank = factors->rank + 1;
  return buffer_reserve(&factors->crosses, rank * factors_ld(factors)) &&
         buffer_reserve(&factors->gram_u, rank * rank) &&
         buffer_reserve(&factors->gram_v, rank * rank) && buffer_reserve(&factors->scratch, rank);
}

// Takes from a row (or column) what the crosses so far explain of it. `along` is their first v (or
// u), and `across` is where the line meets their first u (or v).
static void leave_residual(const Factors *factors, const double *along, const double *across,
                           int count, double *line) {
  double *weights = factors->scratch.at;
  for (int l = 0; l < factors->rank; l++) weights[l] = -across[l * factors_ld(factors)];
  factors->kernels->add_columns(count, factors->rank, along, factors_ld(factors), weights, line);
}

// Adds the cross through the largest entry that is left in a row. False if nothing is left there.
static bool add_cross(const Entries *entries, Block block, int row, Factors *factors) {
  double *u = factor_u(factors, factors->rank), *v = factor_v(factors, factors->rank);
  entries->along_row(entries, block.row + row, block.column, block.columns, v);
  leave_residual(factors, factor_v(factors, 0), factor_u(factors, 0) + row, block.columns, v);
  int column = factors->kernels->largest(block.columns, v);
  // Thresholds are relative, so that a mesh may have any scale.
  if (!(v[column] * v[column] * block.rows * block.columns > 1e-28 * factors->norm_squared))
    return false;
  double scale = 1 / v[column];
  for (int j = 0; j < block.columns; j++) v[j] *= scale;
  entries->along_column(entries, block.row, block.column + column, block.rows, u);
  leave_residual(factors, factor_u(factors, 0), factor_v(factors, 0) + column, block.rows, u);
  factors->rank++;
  return true;
}

// Brings the norm of the sum up to date, and returns the square of the newest cross's.
static double weigh_newest(Factors *factors) {
  int newest = factors->rank - 1;
  double *with_u = gram_column(&factors->gram_u, newest),
         *with_v = gram_column(&factors->gram_v, newest);
  factors->kernels->dot_columns(factors->rows, factors->rank, factor_u(factors, 0),
                                factors_ld(factors), factor_u(factors, newest), with_u);
  factors->kernels->dot_columns(factors->columns, factors->rank, factor_v(factors, 0),
                                factors_ld(factors), factor_v(factors, newest), with_v);
  for (int l = 0; l <= newest; l++)
    factors->norm_squared += (l < newest ? 2 : 1) * with_u[l] * with_v[l];
  return with_u[newest] * with_v[newest];
}

// Where the newest cross is largest, apart from the row that it was made from.
static int next_row(const Factors *factors, int row) {
  double *u = factor_u(factors, factors->rank - 1), pivot = u[row];
  u[row] = 0;
  int next = factors->kernels->largest(factors->rows, u);
  u[row] = pivot;
  return next;
}

typedef struct {
  double squares; // an estimate of the whole block's
  double largest;
  int row; // of the largest
} Residual;

// Adds what the crosses leave unexplained of a run of rows, which stands for `weight` such runs.
static void check_run(const Entries *entries, Block block, const Factors *factors, int row,
                      int column, double weight, Residual *residual) {
  const int rows = block.rows - row < RUN_ROWS ? block.rows - row : RUN_ROWS;
  double left[RUN_ROWS + KERNEL_OVERREAD / sizeof(double)] = {0};
  entries->along_column(entries, block.row + row, block.column + column, rows, left);
  leave_residual(factors, factor_u(factors, 0) + row, factor_v(factors, 0) + column, rows, left);
  for (int i = 0; i < rows; i++) {
    residual->squares += weight * left[i] * left[i];
    if (fabs(left[i]) <= residual->largest) continue;
    residual->largest = fabs(left[i]);
    residual->row = row + i;
  }
}

// The pivots can keep to one part of a block and never notice the rest. So short runs of entries
// are checked at random: `runs` evenly over the columns, and as many by the columns' sizes, since a
// few large panels can outweigh thousands. Returns the worst row among them if they suggest more
// than the allowed squared error, or -1.
static int spot_check(const Entries *entries, Block block, const Factors *factors, double allowed,
                      double runs, int attempt) {
  const int in_column = (block.rows + RUN_ROWS - 1) / RUN_ROWS;
  const uint64_t seed = random_bits((uint64_t)block.row, block.column) + (uint64_t)attempt;
  const double *sizes = factor_v(factors, 0); // one row of the block
  double all = 0, due = 0.5 + 0.5 * random_signed(seed, 0);
  for (int j = 0; j < block.columns; j++) all += fabs(sizes[j]);
  const double evenly = runs / block.columns, by_size = all > 0 ? runs / all : 0;
  Residual residual = {0};
  for (int j = 0, done = 0; j < block.columns; j++) {
    double share = evenly + by_size * fabs(sizes[j]);
    if (!(share < in_column)) share = in_column;
    if ((due += share) < 1) continue;
    const int count = (int)due;
    due -= count;
    for (int64_t i = 0; i < count; i++) {
      int64_t run = (i * in_column + random_below(seed, ++done, in_column)) / count;
      check_run(entries, block, factors, (int)run * RUN_ROWS, j, in_column / share, &residual);
    }
    if (done >= 2 * FEWEST_RUNS && residual.squares > allowed) break;
  }
  return residual.squares > allowed ? residual.row : -1;
}

bool cross_approximate(const Entries *entries, Block block, double eps, int most_rank,
                       const atomic_bool *cancel, Factors *factors) {
  factors->rows = block.rows;
  factors->columns = block.columns;
  factors->rank = 0;
  factors->norm_squared = 0;
  double last_large = 0; // the square of the last cross that was too large to stop at
  for (int attempt = 0, row = 0; row >= 0; attempt++) {
    if (factors->rank == most_rank || attempt > 2 * most_rank || *cancel || !make_room(factors))
      return false;
    double newest = add_cross(entries, block, row, factors) ? weigh_newest(factors) : 0,
           allowed = eps * eps * factors->norm_squared;
    if (newest > allowed) {
      last_large = newest;
      row = next_row(factors, row);
      continue;
    }
    // Across a thin wall, the next row is the twin of the last, and its small cross says nothing of
    // the other rows. The check then looks at several times as many entries as the crosses have.
    double runs = FEWEST_RUNS + (double)factors_ld(factors) / 128;
    if (last_large > sudden_drop * sudden_drop * allowed)
      runs += factors->rank * (double)factors_ld(factors) / 4;
    // A long panel can pass close by one centroid alone. No sample would find that single entry.
    if (block.overhung) runs = (double)block.rows * block.columns;
    row = spot_check(entries, block, factors, allowed, runs, attempt);
  }
  return true;
}
