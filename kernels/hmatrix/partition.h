// Cuts the matrix of all pairs of panels into leaves: far-apart clusters meet in a block of low
// rank, and what is left near the diagonal is dense.
#pragma once

#include "kernels/hmatrix/geometry.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
  int row, rows, column, columns;
  bool far;
  bool overhung; // long panels of its columns come close to its rows' centroids
} Block;

typedef struct {
  int *order; // row and column i of the matrix belong to panel order[i]
  Block *blocks;
  int64_t block_count, capacity;
} Partition;

// When two clusters count as far apart.
typedef enum {
  PARTITION_HACAPK, // the gap between their boxes is half of the smaller one's diagonal
  // Their centres are 0.4 of both diagonals apart, so they may touch. The leaves are fewer and of
  // higher rank, and take a fifth less room once they are recompressed.
  PARTITION_COARSE,
} PartitionKind;

// False if cancelled, out of memory, or past `most_blocks`.
bool partition_build(Partition *partition, const Triangle *panels, int count, PartitionKind kind,
                     int64_t most_blocks, const atomic_bool *cancel);
void partition_free(Partition *partition);
