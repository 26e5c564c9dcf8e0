#include "engine/workloads/hmatrix/statistics.h"

#include <math.h>

// The cells of the grid whose centres lie among some rows, or columns.
static Range cells_among(int first, int count, int64_t panels) {
  Range cells = {first * (int64_t)GRID_SIDE / panels, 0};
  while (cells.begin < GRID_SIDE && grid_centre((int)cells.begin, panels) < first) cells.begin++;
  cells.end = cells.begin;
  while (cells.end < GRID_SIDE && grid_centre((int)cells.end, panels) < first + count) cells.end++;
  return cells;
}

static void mark_cell(HMatrix *matrix, int64_t cell, const Leaf *leaf) {
  MatrixFacts *facts = &matrix->facts;
  facts->ranks[cell] = (int16_t)MIN(leaf->rank, INT16_MAX);
  if (matrix->recipe.plan.packed)
    facts->bits[cell] = (int16_t)lround(bits_per_number(leaf->bytes, leaf_numbers(leaf)));
}

static void paint(HMatrix *matrix, const Leaf *leaf, int64_t start) {
  Range rows = cells_among(leaf->block.row, leaf->block.rows, matrix->facts.panels),
        columns = cells_among(leaf->block.column, leaf->block.columns, matrix->facts.panels);
  for (int64_t y = rows.begin; y < rows.end; y++) {
    for (int64_t x = columns.begin; x < columns.end; x++) {
      if (matrix->facts.ranks[y * GRID_SIDE + x] != DENSE)
        mark_cell(matrix, y * GRID_SIDE + x, leaf);
      // Spread over the leaf, in case that is cut into pieces for several threads.
      matrix->pictured[y * GRID_SIDE + x] =
          start + leaf->bytes * (y - rows.begin) / range_length(rows);
    }
  }
}

// Dense leaves are far smaller than a cell. As in a plot of a sparse matrix, each marks its own.
static void mark_dense(HMatrix *matrix, const Leaf *leaf) {
  const Block block = leaf->block;
  int64_t y = (block.row + block.rows / 2) * (int64_t)GRID_SIDE / matrix->facts.panels,
          x = (block.column + block.columns / 2) * (int64_t)GRID_SIDE / matrix->facts.panels;
  mark_cell(matrix, y * GRID_SIDE + x, leaf);
}

void statistics_gather(HMatrix *matrix) {
  MatrixFacts *facts = &matrix->facts;
  for (int cell = 0; cell < GRID_CELLS; cell++) matrix->pictured[cell] = -1;
  for (const Leaf *leaf = matrix->leaves; leaf < matrix->leaves + matrix->leaf_count; leaf++) {
    LeafClass *class = facts->classes;
    while (leaf->block.rows > leaf_class_rows((int)(class - facts->classes))) class ++;
    class->dense += leaf->rank == DENSE;
    if (leaf->rank != DENSE)
      class->mean_rank += (leaf->rank - class->mean_rank) / (double)++class->low_rank;
    class->bytes += leaf->bytes;
    class->numbers += leaf_numbers(leaf);
    paint(matrix, leaf, facts->bytes);
    if (leaf->rank == DENSE) mark_dense(matrix, leaf);
    facts->numbers += leaf_numbers(leaf);
    facts->bytes += leaf->bytes;
  }
}

void statistics_owners(const HMatrix *matrix, int16_t *owners) {
  for (int cell = 0; cell < GRID_CELLS; cell++)
    if (matrix->pictured[cell] >= 0)
      owners[cell] = atomic_load_explicit(
          &matrix->leaves[matrix->places[matrix->pictured[cell]]].worker, memory_order_relaxed);
}
