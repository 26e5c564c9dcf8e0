// The same for double, with the kernels that assemble an H-matrix, and multiply by a packed one.
#pragma once

typedef double Real;
#include "kernels/vector/algebra.h"
#include "kernels/vector/integrals.h"
#include "kernels/vector/packed_gemv.h"
#include "kernels/vector/table.h"

#define VECTOR_KERNELS_F64                                                                         \
  VECTOR_KERNELS, .along_row = integrals_along_row, .along_column = integrals_along_column,        \
                  .add_columns = add_columns, .dot_columns = dot_columns, .largest = largest,      \
                  .packed_dense = packed_dense, .packed_low_rank = packed_low_rank
