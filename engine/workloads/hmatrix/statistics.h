// What an H-matrix looks like: a picture of its blocks, and a census of its leaves.
#pragma once

#include "engine/workloads/hmatrix/matrix.h"

// Fills in the matrix's facts, from leaves that are assembled and still whole.
void statistics_gather(HMatrix *matrix);
// Who multiplied the leaf under each cell of the picture, in the last step that was traced.
void statistics_owners(const HMatrix *matrix, int16_t *owners);
