#include "engine/workloads/hmatrix/layout.h"

#include "kernels/hmatrix/packed.h"

#include <stdlib.h>
#include <string.h>

enum {
  ROW_BAND = 8,
  PIECE_NUMBERS_PER_PANEL = 2,
  SMALLEST_PIECE_BYTES = 64 * KIB,
  CROSSES_AT_ONCE = 4
};

int layout_compare_shapes(Sort sort, int rows, int columns, int other_rows, int other_columns) {
  if (sort != SORT_GROUPS) return sort == SORT_ROWS ? rows - other_rows : 0;
  int bands = rows / ROW_BAND - other_rows / ROW_BAND;
  return bands ? bands : columns - other_columns;
}

static int compare_leaves(const void *left, const void *right, void *sort) {
  const Block *a = &((const Leaf *)left)->block, *b = &((const Leaf *)right)->block;
  int order = layout_compare_shapes(*(Sort *)sort, a->rows, a->columns, b->rows, b->columns);
  return order ? order : a->row != b->row ? a->row - b->row : a->column - b->column;
}

void layout_sort(HMatrix *matrix, Sort sort) {
  if (sort != SORT_NONE)
    qsort_r(matrix->leaves, (size_t)matrix->leaf_count, sizeof(Leaf), compare_leaves, &sort);
}

// A BLAS is left its one call for each factor, and a GPU cuts its own tiles.
int layout_crosses_in_piece(const HMatrix *matrix, const Leaf *leaf) {
  int64_t most = MAX((int64_t)matrix->mesh->count * PIECE_NUMBERS_PER_PANEL,
                     SMALLEST_PIECE_BYTES / type_bytes(matrix->recipe.type)),
          numbers = leaf_numbers(leaf);
  if (!matrix->recipe.woven || leaf->rank == DENSE || numbers <= most) return INT32_MAX;
  int crosses = (int)MAX(most * leaf->rank / numbers, 1);
  return crosses > CROSSES_AT_ONCE ? crosses - crosses % CROSSES_AT_ONCE : crosses;
}

// Its first crosses. Packed ones come in whole bundles.
static Leaf first_piece(const HMatrix *matrix, Leaf leaf, int crosses) {
  if (crosses >= leaf.rank) return leaf;
  if (!matrix->recipe.plan.packed) {
    leaf.bytes = leaf.bytes / leaf.rank * crosses;
    leaf.rank = crosses;
    return leaf;
  }
  for (leaf.bytes = leaf.rank = 0;;) {
    const Bundle *bundle = (const Bundle *)(leaf.data + leaf.bytes);
    if (leaf.rank && leaf.rank + bundle->fields > crosses) return leaf;
    leaf.rank += bundle->fields;
    leaf.bytes += bundle_bytes(bundle->fields, leaf.block.rows, leaf.block.columns);
  }
}

// Returns how many there are. `pieces` may be NULL.
static int64_t cut_leaf(const HMatrix *matrix, Leaf rest, Leaf *pieces) {
  for (int count = 0, crosses = layout_crosses_in_piece(matrix, &rest);; count++) {
    Leaf piece = first_piece(matrix, rest, crosses);
    if (pieces) pieces[count] = piece;
    if (!(rest.rank -= piece.rank)) return count + 1;
    rest.data += piece.bytes;
    rest.start += piece.bytes;
    rest.bytes -= piece.bytes;
  }
}

void layout_arrange(HMatrix *matrix) {
  Leaf *whole = matrix->leaves, *end = whole + matrix->leaf_count;
  int64_t count = 0;
  for (Leaf *leaf = whole; leaf < end; leaf++) {
    leaf->start = leaf > whole ? leaf[-1].start + leaf[-1].bytes : 0;
    count += cut_leaf(matrix, *leaf, NULL);
  }
  matrix->leaves = allocate(count, sizeof(Leaf));
  matrix->leaf_count = 0;
  for (Leaf *leaf = whole; leaf < end; leaf++)
    matrix->leaf_count += cut_leaf(matrix, *leaf, matrix->leaves + matrix->leaf_count);
  free(whole);
  matrix->places = allocate(matrix->leaf_count, sizeof *matrix->places);
  for (int64_t i = 0; i < matrix->leaf_count; i++) matrix->places[i] = matrix->leaves[i].number = i;
  for (int cell = 0; cell < GRID_CELLS; cell++)
    matrix->pictured[cell] =
        layout_leaves_in(matrix, (Range){0, matrix->pictured[cell] + 1}).end - 1;
}

static void swap_leaves(Leaf *a, Leaf *b) {
  Leaf held = *a;
  *a = *b;
  *b = held;
}

void layout_balance(HMatrix *matrix, int threads) {
  static const double tolerance = 0.02;
  Leaf *leaves = matrix->leaves, *end = leaves + matrix->leaf_count, *leaf;
  for (leaf = leaves; leaf < end; leaf++)
    while (leaves + leaf->number != leaf) swap_leaves(leaf, leaves + leaf->number);
  bool may_reorder = matrix->recipe.woven && matrix->recipe.plan.sort == SORT_AUTO;
  int64_t start = 0;
  leaf = leaves;
  for (int thread = 0; thread < threads; thread++) {
    Range share = range_part(matrix->facts.bytes, CACHE_LINE, thread, threads);
    int64_t latest = share.end + (int64_t)(tolerance * (double)range_length(share));
    for (Leaf *fitting = leaf; leaf < end && (start < share.end || thread + 1 == threads); leaf++) {
      fitting = MAX(fitting, leaf);
      while (may_reorder && fitting < end && start + fitting->bytes > latest) fitting++;
      if (fitting < end) swap_leaves(leaf, fitting);
      leaf->start = start;
      start += leaf->bytes;
      matrix->places[leaf->number] = leaf - leaves;
    }
  }
}

static int64_t first_leaf_from(const HMatrix *matrix, int64_t byte) {
  int64_t low = 0, high = matrix->leaf_count;
  while (low < high) {
    int64_t middle = (low + high) / 2;
    if (matrix->leaves[middle].start < byte)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

Range layout_leaves_in(const HMatrix *matrix, Range bytes) {
  return (Range){first_leaf_from(matrix, bytes.begin), first_leaf_from(matrix, bytes.end)};
}

LoopShape layout_loop_shape(const Lab *lab, const HMatrix *matrix) {
  LoopShape shape = lab_loop_shape(lab, CACHE_LINE, 8 * (int64_t)MIB);
  if (shape.chunk > 0 && matrix->leaf_count)
    shape.chunk =
        MIN(shape.chunk, matrix->leaf_count) * divide_up(matrix->facts.bytes, matrix->leaf_count);
  return shape;
}

// A cancellation can leave some leaves moved and some not. Each knows its arena, so that is fine.
static void move_leaves(void *context, Range bytes) {
  HMatrix *matrix = context;
  Arena *arena = matrix->arenas;
  Range leaves = layout_leaves_in(matrix, bytes);
  for (Leaf *leaf = matrix->leaves + leaves.begin; leaf < matrix->leaves + leaves.end; leaf++) {
    int64_t size = leaf->bytes;
    char *moved = memcpy(arena->region->data + leaf->start, leaf->data, (size_t)size);
    arena_put(arena, moved, size);
    arena_take(leaf->arena, leaf->data, size);
    leaf->data = moved;
    leaf->arena = arena;
    leaf->worker = -1;
  }
}

Region *layout_place(Lab *lab, HMatrix *matrix) {
  if (!plan_fits(lab->machine, lab->plan, (double)matrix->facts.bytes, &lab->error)) return NULL;
  Region *region = lab_array(lab, "matrix", MAX(matrix->facts.bytes, 1)); // a rank may have no leaf
  if (!region) return NULL;
  arena_add(&matrix->arenas, region);
  layout_balance(matrix, lab->plan->threads);
  bool moved =
      lab_move(lab, layout_loop_shape(lab, matrix), matrix->facts.bytes, move_leaves, matrix);
  if (matrix->leaf_count) arenas_free(&matrix->arenas, false); // or the new one would go too
  return moved ? region : NULL;
}
