// An H-matrix product as batches of small GEMVs, for a GPU. This only makes the lists.
//
// They work within one array of vectors: x, y, and then V x of each low-rank leaf.
#pragma once

#include "engine/workloads/hmatrix/matrix.h"
#include "kernels/cuda/cuda.h"

typedef struct {
  Range gemvs;
  int rows, columns; // the most that any has
} Batch;

typedef struct {
  Range gemvs;
  Range of_x, of_u; // batches. The second ones need the results of the first
} BatchPiece;

typedef struct {
  Gemv *gemvs;
  int64_t gemv_count;
  Batch *list;
  int64_t count;
  BatchPiece pieces[MOST_PIECES];
  int64_t vectors; // numbers in the array

  // Of BATCH_PADDED: where each matrix lies in the H-matrix, since `gemvs` are of a padded copy.
  Gemv *unpadded;
  int64_t padded_numbers;

  double wasted; // the share of the blocks that find no work, or of the numbers that are padding
  double idle_blocks;
} Batches;

// Of a run of the leaves, in pieces. Offsets count from the first leaf.
Batches batches_make(const HMatrix *matrix, const Range *pieces, int piece_count,
                     const BatchPlan *plan);
void batches_free(Batches *batches);
