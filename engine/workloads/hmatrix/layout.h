// Where an H-matrix's leaves lie. Loops run over the bytes of this layout, so that equal parts are
// equal work, and each thread streams its part from start to end.
#pragma once

#include "engine/workloads/hmatrix/matrix.h"

// How `sort` orders two matrices. 0 if it has no preference.
int layout_compare_shapes(Sort sort, int rows, int columns, int other_rows, int other_columns);
// Before assembly.
void layout_sort(HMatrix *matrix, Sort sort);
// One leaf can outweigh a thread's share. But any run of its crosses is a leaf too: a piece.
int layout_crosses_in_piece(const HMatrix *matrix, const Leaf *leaf);
// After it: cuts the largest leaves into pieces, and gives each its start.
void layout_arrange(HMatrix *matrix);
// A leaf belongs to the thread in whose share it starts. With hundreds of threads, even one cross
// can be a quarter of a share; so a leaf that would reach far into the next changes places with a
// smaller one behind it.
void layout_balance(HMatrix *matrix, int threads);
// Moves the leaves to fresh pages, touched as the plan says. NULL if that failed.
Region *layout_place(Lab *lab, HMatrix *matrix);

// The leaves that start within some bytes.
Range layout_leaves_in(const HMatrix *matrix, Range bytes);
LoopShape layout_loop_shape(const Lab *lab, const HMatrix *matrix);
