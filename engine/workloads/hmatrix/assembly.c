#include "engine/workloads/hmatrix/assembly.h"

#include "engine/workloads/hmatrix/layout.h"
#include "kernels/hmatrix/cross.h"
#include "kernels/hmatrix/packed.h"
#include "kernels/hmatrix/recompress.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { ARENA_BYTES = 32 * MIB, LEAVES_PER_CHUNK = 32 };

// In units of eps. Entries and crosses are finer than the result, to leave recompression the
// choice. Leaves fall short of their allowance, and dense ones use none: together they come to
// about 0.7.
static const double entry_accuracy = 0.1, cross_accuracy = 0.2, leaf_accuracy = 1.25;
// A packed matrix comes to the same. Its last crosses take few bits, so it keeps more of them, and
// spends the error on rounding, which goes by whole words and mostly falls far short too.
static const double packed_leaf_accuracy = 0.6, rounded_crosses_accuracy = 1.5,
                    rounded_entries_accuracy = 1.2;
// Where a few long panels dominate, so do a few leaves, whose errors do not average out. Those then
// aim lower.
enum { FINE_MESH = 100 };
static const double coarse_accuracy = 0.25;
// Crosses may outgrow the block by so much, since recompression will drop some.
static const double spare_rank = 1.3;

typedef struct {
  Lab *lab;
  HMatrix *matrix;
  const Kernels *kernels;
  double eps; // that the leaves aim at
  Entries entries;
  Loop *loop;
  FreeMemory memory;
  _Atomic int64_t bytes;
  atomic_bool failed;
} Assembly;

// One thread's tools.
typedef struct {
  Assembly *assembly;
  Factors factors;
  Buffer packed;
  Arena *arena;
  int64_t used;
} Workspace;

static bool give_up(Assembly *assembly, const Error *error) {
  if (!atomic_exchange(&assembly->failed, true)) assembly->lab->error = *error;
  return false;
}

// `bytes` is negative if there was no memory even to work them out.
static bool find_room(Workspace *own, Leaf *leaf, int64_t bytes) {
  Assembly *assembly = own->assembly;
  Error error;
  if (bytes < 0 ||
      (double)(atomic_fetch_add(&assembly->bytes, bytes) + bytes) >
          memory_budget(assembly->memory.bytes) ||
      !buffer_reserve(&own->factors.scratch, leaf->block.rows)) {
    error_set(&error, "the matrix needs more than the limit of %s",
              memory_budget_text(assembly->memory).s);
    return give_up(assembly, &error);
  }
  if (!own->arena || own->used + bytes > own->arena->region->bytes) {
    // Huge pages are faulted in much faster, but each thread would waste most of its first.
    bool huge = own->arena && assembly->lab->plan->huge_pages;
    Region *region = region_map(MAX(bytes, own->arena ? ARENA_BYTES : ARENA_PAGE), huge, &error);
    if (!region) return give_up(assembly, &error);
    own->arena = arena_add(&assembly->matrix->arenas, region);
    own->used = 0;
  }
  leaf->bytes = bytes;
  leaf->arena = own->arena;
  leaf->data = own->arena->region->data + own->used;
  arena_put(leaf->arena, leaf->data, bytes);
  own->used += bytes;
  return true;
}

static void store_crosses(const HMatrix *matrix, const Factors *factors, const Leaf *leaf) {
  const Recipe *recipe = &matrix->recipe;
  const Kernels *kernels =
      recipe->woven ? kernels_for(recipe->isa, recipe->type) : kernels_plain(recipe->type);
  const double *divisors = matrix->divisors + leaf->block.column;
  for (int l = 0; l < leaf->rank; l++) {
    double *v = factor_v(factors, l);
    for (int j = 0; j < factors->columns; j++) v[j] /= divisors[j];
  }
  const int piece = layout_crosses_in_piece(matrix, leaf);
  for (int first = 0; first < leaf->rank; first += piece)
    kernels->pack_crosses(factors->rows, factors->columns, MIN(piece, leaf->rank - first),
                          factor_v(factors, first),
                          leaf->data + first * factors_ld(factors) * type_bytes(recipe->type));
}

static void store_entries(const Assembly *assembly, const Leaf *leaf, double *column) {
  const Block block = leaf->block;
  const Type type = assembly->matrix->recipe.type;
  for (int j = 0; j < block.columns; j++) {
    assembly->entries.along_column(&assembly->entries, block.row, block.column + j, block.rows,
                                   column);
    const double scale = 1 / assembly->matrix->divisors[block.column + j];
    for (int i = 0; i < block.rows; i++)
      element_set(type, leaf->data, (int64_t)j * block.rows + i, scale * column[i]);
  }
}

// The rank, or DENSE if the factors would be no smaller than the block.
static int compress(Workspace *own, Block block) {
  const Assembly *assembly = own->assembly;
  const Recipe *recipe = &assembly->matrix->recipe;
  Factors *factors = &own->factors;
  int worthwhile = (int)(((int64_t)block.rows * block.columns - 1) / (block.rows + block.columns));
  const double eps = assembly->eps;
  if (!cross_approximate(&assembly->entries, block, recipe->tuned ? cross_accuracy * eps : eps,
                         recipe->tuned ? (int)(worthwhile * spare_rank) : worthwhile,
                         assembly->lab->supervisor.cancel, factors))
    return DENSE;
  if (recipe->tuned)
    recompress(factors, pow((recipe->plan.packed ? packed_leaf_accuracy : leaf_accuracy) * eps, 2) *
                            factors->norm_squared);
  return factors->rank <= worthwhile ? factors->rank : DENSE;
}

// Returns its bytes, or -1.
static int64_t pack_leaf(Workspace *own, const Leaf *leaf) {
  const Assembly *assembly = own->assembly;
  const Block block = leaf->block;
  const double *divisors = assembly->matrix->divisors + block.column;
  if (leaf->rank != DENSE)
    return pack_low_rank(&own->factors, divisors, rounded_crosses_accuracy * assembly->eps,
                         &own->packed);
  Buffer *entries = &own->factors.crosses;
  if (!buffer_reserve(entries, leaf_numbers(leaf))) return -1;
  for (int64_t j = 0; j < block.columns; j++)
    assembly->entries.along_column(&assembly->entries, block.row, block.column + (int)j, block.rows,
                                   entries->at + j * block.rows);
  return pack_dense(block.rows, block.columns, entries->at, divisors,
                    rounded_entries_accuracy * assembly->eps, &own->packed);
}

static void assemble_leaf(Workspace *own, const Worker *worker, Leaf *leaf) {
  const Recipe *recipe = &own->assembly->matrix->recipe;
  leaf->rank = leaf->block.far ? compress(own, leaf->block) : DENSE;
  if (worker_cancelled(worker)) return;
  if (recipe->plan.packed) {
    if (find_room(own, leaf, pack_leaf(own, leaf)) && leaf->bytes)
      memcpy(leaf->data, own->packed.at, (size_t)leaf->bytes);
    return;
  }
  if (!find_room(own, leaf, leaf_numbers(leaf) * type_bytes(recipe->type))) return;
  if (leaf->rank == DENSE)
    store_entries(own->assembly, leaf, own->factors.scratch.at);
  else
    store_crosses(own->assembly->matrix, &own->factors, leaf);
}

// The work on a leaf goes roughly with the sum of its sides.
static int64_t effort(const Leaf *leaf) { return leaf->block.rows + leaf->block.columns; }

static void assemble_leaves(Worker *worker, void *context) {
  Assembly *assembly = context;
  Workspace own = {assembly, {assembly->kernels}};
  Cursor cursor = loop_begin(assembly->loop, worker, worker->index, assembly->matrix->leaf_count);
  for (Range range; !assembly->failed && loop_next(&cursor, &range);) {
    Leaf *leaf = &assembly->matrix->leaves[range.begin];
    assemble_leaf(&own, worker, leaf);
    assembly->lab->steps_done += effort(leaf);
  }
  factors_free(&own.factors);
  free(own.packed.at);
}

// The diagonal of the box round the mesh.
static double extent(const Mesh *mesh) {
  double diagonal = 0;
  for (int axis = 0; axis < 3; axis++) {
    double low = INFINITY, high = -INFINITY;
    for (int i = 0; i < 3 * mesh->count; i++) {
      double at = point_along(mesh->panels[i / 3].corner[i % 3], axis);
      low = MIN(low, at);
      high = MAX(high, at);
    }
    diagonal = hypot(diagonal, high - low);
  }
  return diagonal;
}

// How many squares on the sides of the panels that weigh most in the matrix would cover the
// surface. Of layers that lie on one another, no more count than would wrap the whole mesh.
static double fineness(const Mesh *mesh) {
  double surface = 0, squares = 0, weights = 0, largest = 0;
  for (int i = 0; i < mesh->count; i++) largest = fmax(largest, triangle_area(&mesh->panels[i]));
  for (const Triangle *panel = mesh->panels; panel < mesh->panels + mesh->count; panel++) {
    double area = triangle_area(panel), weight = pow(area / largest, 2);
    surface += area;
    squares += weight * pow(triangle_longest_side(panel), 2);
    weights += weight;
  }
  return fmin(surface, 2 * pow(extent(mesh), 2)) / (squares / weights);
}

bool assemble(Lab *lab, HMatrix *matrix) {
  const Mesh *mesh = matrix->mesh;
  const double eps = matrix->recipe.plan.eps * (fineness(mesh) < FINE_MESH ? coarse_accuracy : 1);
  const Kernels *kernels = kernels_for(matrix->recipe.isa, TYPE_F64);
  Entries entries = matrix->recipe.tuned ? entries_vectorised(kernels, mesh->panels, mesh->count,
                                                              entry_accuracy * eps)
                                         : entries_exact(mesh->panels, matrix->centroids);
  if (matrix->recipe.tuned && !entries.traits)
    return fail(&lab->error, "there is not enough memory for %s triangles",
                count_text(mesh->count).s);
  Assembly assembly = {.lab = lab,
                       .matrix = matrix,
                       .kernels = kernels,
                       .eps = eps,
                       .entries = entries,
                       .loop = loop_create((LoopShape){SCHEDULE_DYNAMIC, lab->plan->threads,
                                                       LEAVES_PER_CHUNK, 1, 1}),
                       .memory = lab_free_memory(lab)};
  int64_t all = 0;
  for (int64_t i = 0; i < matrix->leaf_count; i++) all += effort(&matrix->leaves[i]);
  lab_announce(lab, "assembling the H-matrix", all);
  bool finished = team_run(lab->team, assemble_leaves, &assembly);
  loop_free(assembly.loop);
  free(entries.traits);
  return finished && !assembly.failed;
}
