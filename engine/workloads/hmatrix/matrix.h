// An H-matrix: a list of leaves, laid end to end in the order in which they are multiplied.
// The leaves do not depend on the team, so a new trial only has to move them to new pages.
//
// What is stored is A with each column divided by a number. That preconditions it at no cost to a
// solver, whose x is then each panel's density times that number.
#pragma once

#include "engine/workloads/hmatrix/arena.h"
#include "engine/workloads/hmatrix/hmatrix.h"
#include "kernels/hmatrix/partition.h"

typedef struct {
  Block block;
  int rank;               // or DENSE
  _Atomic int16_t worker; // that multiplied it in the last traced step, or -1
  int64_t number;         // its place in the order of `sort`, which a large team changes a little
  int64_t start, bytes;   // in the layout
  char *data;             // as the dense or the low-rank kernel takes it
  Arena *arena;
} Leaf;

// What the matrix is made from: while this stays the same, it is not assembled again.
typedef struct {
  MatrixPlan plan;
  Type type;
  Isa isa;
  bool tuned; // or else as HACApK assembles it
  bool woven; // laid out for the vector kernels; or else with each v and u whole
} Recipe;

// Some rows of a product, from the closed form, to check products against.
typedef struct {
  double *x;
  int count, *rows;
  double *values;
} Reference;

typedef struct {
  Recipe recipe;
  Mesh *mesh; // its panels in the order of the rows
  Point *centroids;
  double *divisors; // of the columns
  Leaf *leaves;
  int64_t leaf_count;
  int64_t *places; // in `leaves`, by their numbers
  Arena *_Atomic arenas;
  Reference reference;
  MatrixFacts facts, whole;     // of this rank's leaves, and of all
  int64_t pictured[GRID_CELLS]; // the leaf under each cell of the picture, or -1: a byte of it
                                // until the leaves are arranged, and then its number
} HMatrix;

// It outlives a trial, because assembling it is slow.
static inline HMatrix *lab_matrix(const Lab *lab) { return lab->kept; }

// That it stores, and that a product multiplies by.
static inline int64_t leaf_numbers(const Leaf *leaf) {
  const Block *block = &leaf->block;
  return leaf->rank == DENSE ? (int64_t)block->rows * block->columns
                             : (int64_t)leaf->rank * (block->rows + block->columns);
}

// With room for the kernels to run over its end.
static inline int64_t vector_room(const HMatrix *matrix) {
  return round_up(matrix->mesh->count + KERNEL_OVERREAD / (int)sizeof(double), CACHE_LINE);
}
