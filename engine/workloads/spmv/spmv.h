// y = A x for a sparse matrix in CSR. The threads share out the rows, so rows of uneven length give
// them uneven work.
#pragma once

#include "engine/reasons/reasons.h"
#include "engine/snapshot/facts.h"
#include "engine/workloads/common/executor.h"

#define KNOB_ROWS knob_named("rows")
#define KNOB_MATRIX knob_named("matrix")

// From this many times a fair share of the work on, one thread holds up the others.
#define NOTABLE_EXCESS 1.15

enum { ROW_BANDS = 128, ROW_UNIT = 32 }; // threads' parts of y then share no pair of cache lines

// All that the plan and the model know of a matrix.
typedef struct {
  int64_t rows, columns, entries, longest_row; // 0 until a file has been read
  float before[ROW_BANDS + 1]; // the share of the entries before each of equal bands of rows
} Sparsity;

static inline Sparsity *spmv_sparsity(const Plan *plan) { return PLAN_OWN(Sparsity, plan); }

// The built-in matrices: where a row begins, and the column of its nth entry.
int64_t built_in_start(bool uneven, int64_t rows, int64_t row);
int32_t built_in_column(int64_t rows, int64_t row, int64_t nth, int64_t length);

// Work of the rows in a range, as a share of all.
double sparsity_share(const Sparsity *sparsity, Range rows);
// Sets the demand and the arrays from the plan's sparsity.
void spmv_demand(Plan *plan);

extern const Facts spmv_facts; // a Sparsity
extern const Executor spmv_executor;
extern const Reasons spmv_reasons;
