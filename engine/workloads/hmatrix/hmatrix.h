// Two workloads on one H-matrix: gemv multiplies by it, and bicgstab solves with it.
//
// The matrix of a boundary-element problem is full. But a block that joins two distant clusters of
// panels is nearly of low rank, and is stored as two thin factors. So the matrix is a list of
// leaves, dense or of low rank, and a product is thousands of small GEMVs that stream it once.
#pragma once

#include "engine/mesh/mesh.h"
#include "engine/reasons/reasons.h"
#include "engine/snapshot/facts.h"
#include "engine/workloads/common/executor.h"
#include "engine/workloads/common/grid.h"

#define KNOB_MESH knob_named("mesh")
#define KNOB_EPS knob_named("eps")
#define KNOB_TOL knob_named("tol")
#define KNOB_MAX_ITERATIONS knob_named("max-iterations")
#define KNOB_SORT knob_named("sort")
#define KNOB_BATCH knob_named("batch")
#define KNOB_BATCH_COUNT knob_named("batch-count")
#define KNOB_STREAMS knob_named("streams")

// Both follow the order of their knob's choices.
typedef enum { SORT_AUTO, SORT_NONE, SORT_ROWS, SORT_GROUPS } Sort;
typedef enum {
  BATCH_FUSED,
  BATCH_SINGLE,
  BATCH_PADDED,
  BATCH_VARIABLE,
  BATCH_GROUPED,
  BATCH_PLAIN // no choice of its own: it comes with impl plain
} Batching;

// How the leaves are handed to a GPU.
typedef struct {
  Batching batching;
  int64_t batch_count; // 0 for auto, until a mesh file has been read
  int streams;
} BatchPlan;

typedef struct {
  MeshSource mesh;
  double eps, tol;
  int64_t max_iterations;
  bool packed; // the plan's type is then f64, as are the sums
  Sort sort;
  BatchPlan batches;
} MatrixPlan;

static inline MatrixPlan *matrix_plan(const Plan *plan) { return PLAN_OWN(MatrixPlan, plan); }

enum { DENSE = -1, LEAF_CLASSES = 8, RESIDUAL_POINTS = 128 };

// The leaves of about one height, as they are stored.
typedef struct {
  int64_t dense, low_rank, bytes;
  double mean_rank;
  int64_t numbers;
} LeafClass;

// The most rows that a leaf of a class has.
static inline int leaf_class_rows(int class) {
  return class + 1 < LEAF_CLASSES ? 8 << class : PANEL_LIMIT;
}

typedef struct {
  int64_t panels; // 0 until it is assembled
  int64_t dense_leaves, low_rank_leaves, numbers, bytes;
  double error, assembly_seconds;
  LeafClass classes[LEAF_CLASSES];
  int16_t ranks[GRID_CELLS]; // DENSE where a cell has any dense leaf
  int16_t bits[GRID_CELLS];  // for each number, of the leaf that gives a cell its rank
} MatrixFacts;

typedef struct {
  bool converged;
  int64_t iterations; // 0 until a solve has been checked
  double residual, charge;
  double known_charge; // of the ideal body that a built-in mesh stands for
  // The iteration's own relative residuals, evenly spaced from its start to its last iteration.
  int residual_count;
  double residuals[RESIDUAL_POINTS];
} SolverFacts;

typedef struct {
  MatrixFacts matrix;
  SolverFacts solver;
  int16_t owners[GRID_CELLS]; // the thread that multiplies each part of the matrix, or -1
} HMatrixFacts;

extern const Executor gemv_executor, bicgstab_executor;
extern const Facts hmatrix_facts;

static inline double bits_per_number(int64_t bytes, int64_t numbers) {
  return numbers ? 8 * (double)bytes / (double)numbers : 0;
}

// A packed product's sums lose a few of their last bits, so its solver may stall below this.
#define LEAST_PACKED_TOL 1e-12

static inline bool is_packed(const Settings *settings) {
  return settings_is(settings, KNOB_TYPE, "packed");
}

// The bytes that the matrix stores, over those of all its entries in f32 or else in f64.
Text share_of_full_matrix(const Snapshot *snapshot);
// gpu_plan.c
bool plan_batches(Plan *plan, Error *error);
int64_t auto_batch_count(Batching batching, int64_t panels);
// That a card's part of the matrix is multiplied in. `shared` if there are other cards or ranks.
int batch_pieces(const Plan *plan, double bytes, bool shared);
// Adds a GPU's part to the rest of the demand. `seen` may be NULL.
void demand_batches(Plan *plan, int64_t panels, const Snapshot *seen);
// reasons.c
Reason poor_batches;
void offer_packing(const Evidence *evidence, Explanation *explanation);
