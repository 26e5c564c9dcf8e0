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
  Gemv *gemvs;
  int64_t gemv_count;
  Batch *list;
  int64_t count;
  int64_t first_of_u; // these batches must wait for all before them
  int64_t vectors;    // numbers in the array

  // Of BATCH_PADDED: where each matrix lies in the H-matrix, since `gemvs` are of a padded copy.
  Gemv *unpadded;
  int64_t padded_numbers;

  double wasted; // the share of the blocks that find no work, or of the numbers that are padding
} Batches;

// Of a run of the leaves. Offsets count from the first of them.
Batches batches_make(const HMatrix *matrix, Range leaves, const BatchPlan *plan);
void batches_free(Batches *batches);
