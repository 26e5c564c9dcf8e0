// Adds up the parts of y that several cards or ranks have computed, on each rank's first card.
//
// Only the rows that a card's leaves reach travel. Those that a piece of its work has completed
// leave while the next piece is multiplied. All ranks add the same parts in the same order.
#pragma once

#include "engine/workloads/common/offload.h"

typedef struct {
  int segment_count;
  const Segment *segments; // on the first card, like
  double *parts;
  Segment own[MOST_DEVICES][MOST_PIECES];

  // With other ranks, there is a round of MPI for each piece.
  double *host_parts;
  int *sizes, *places; // [round][rank], in bytes from the round's beginning
  Range rounds[MOST_PIECES];
} Gather;

// `rows` are those that each piece of each card completes. NULL for one card of one rank.
Gather *gather_create(Offload *first, const Range (*rows)[MOST_PIECES]);
void gather_free(Gather *gather);
// After the kernels of a piece.
void gather_piece(const Gather *gather, Offload *first, Offload *card, int piece, const double *y);
// After those of all. With other ranks, it returns once their parts have come.
void gather_finish(const Gather *gather, Offload *first, int64_t size, double *y);
