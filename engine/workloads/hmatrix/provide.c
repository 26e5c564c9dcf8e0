#include "engine/workloads/hmatrix/provide.h"

#include "engine/runtime/ranks.h"
#include "engine/workloads/hmatrix/assembly.h"
#include "engine/workloads/hmatrix/exchange.h"
#include "engine/workloads/hmatrix/layout.h"
#include "engine/workloads/hmatrix/reference.h"
#include "engine/workloads/hmatrix/statistics.h"

#include <math.h>
#include <stdlib.h>

void hmatrix_free(void *kept) {
  HMatrix *matrix = kept;
  if (!matrix) return;
  arenas_free(&matrix->arenas, true);
  mesh_free(matrix->mesh);
  free(matrix->centroids);
  free(matrix->divisors);
  free(matrix->leaves);
  free(matrix->places);
  reference_free(&matrix->reference);
  free(matrix);
}

// Jacobi's preconditioner: the diagonal, which goes with the panels' widths. Where those are much
// alike it is left out, since it would only roughen a smooth solution, and double the iterations.
static double *choose_divisors(const HMatrix *matrix) {
  enum { ALIKE_WITHIN = 4 };
  const Mesh *mesh = matrix->mesh;
  double *diagonal = allocate(mesh->count, sizeof(double)), least = INFINITY, most = 0;
  for (int i = 0; i < mesh->count; i++) {
    diagonal[i] = triangle_integral(&mesh->panels[i], matrix->centroids[i]);
    least = fmin(least, diagonal[i]);
    most = fmax(most, diagonal[i]);
  }
  for (int i = 0; most <= ALIKE_WITHIN * least && i < mesh->count; i++) diagonal[i] = 1;
  return diagonal;
}

static void adopt_partition(HMatrix *matrix, const Mesh *mesh, const Partition *partition) {
  matrix->mesh = mesh_create(mesh->count);
  matrix->mesh->notes = mesh->notes;
  matrix->mesh->known_charge = mesh->known_charge;
  matrix->centroids = allocate(mesh->count, sizeof(Point));
  for (int i = 0; i < mesh->count; i++) {
    mesh_add(matrix->mesh, mesh->panels[partition->order[i]], mesh->potential[partition->order[i]]);
    matrix->centroids[i] = triangle_centroid(&matrix->mesh->panels[i]);
  }
  matrix->divisors = choose_divisors(matrix);
  matrix->facts.panels = mesh->count;
  matrix->leaf_count = partition->block_count;
  matrix->leaves = allocate(matrix->leaf_count, sizeof(Leaf));
  for (int64_t i = 0; i < matrix->leaf_count; i++) {
    matrix->leaves[i].block = partition->blocks[i];
    matrix->facts.low_rank_leaves += partition->blocks[i].far;
  }
  matrix->facts.dense_leaves = matrix->leaf_count - matrix->facts.low_rank_leaves;
}

// Panels that lie on top of each other are never far apart, and give leaves without number.
static bool cut_into_leaves(Lab *lab, HMatrix *matrix, const Mesh *mesh) {
  enum { BYTES_PER_LEAF = 2 * (sizeof(Block) + sizeof(Leaf)) }; // either is copied once
  const FreeMemory memory = lab_free_memory(lab);
  const double room = memory_budget(memory.bytes) - (double)mesh->count * BYTES_PER_PANEL / 2;
  Partition partition;
  bool built =
      partition_build(&partition, mesh->panels, mesh->count,
                      matrix->recipe.tuned ? PARTITION_COARSE : PARTITION_HACAPK,
                      (int64_t)CLAMP(room / BYTES_PER_LEAF, 0, 0x1p60), lab->supervisor.cancel);
  if (built)
    adopt_partition(matrix, mesh, &partition);
  else
    error_set(&lab->error, "the matrix needs more than the limit of %s",
              memory_budget_text(memory).s);
  partition_free(&partition);
  return built;
}

static bool build(Lab *lab, HMatrix *matrix) {
  lab_announce(lab, "reading and clustering the mesh", 0);
  Mesh *mesh = mesh_load_within(&matrix->recipe.plan.mesh, lab_free_memory(lab), &lab->error);
  double began = clock_now();
  bool built = mesh && cut_into_leaves(lab, matrix, mesh);
  mesh_free(mesh);
  if (built && rank_count() > 1) {
    layout_sort(matrix, SORT_AUTO);
    built = exchange_keep_own(matrix, &lab->error);
  }
  if (built) layout_sort(matrix, matrix->recipe.plan.sort);
  if (!built || !assemble(lab, matrix)) return false;
  matrix->facts.assembly_seconds = clock_now() - began;
  statistics_gather(matrix);
  layout_arrange(matrix);
  matrix->whole = exchange_facts(&matrix->facts);
  return reference_compute(lab, matrix);
}

static bool same_recipe(const Recipe *a, const Recipe *b) {
  return a->type == b->type && a->isa == b->isa && a->tuned == b->tuned && a->woven == b->woven &&
         a->plan.mesh.body == b->plan.mesh.body && a->plan.mesh.path == b->plan.mesh.path &&
         a->plan.mesh.panels == b->plan.mesh.panels && a->plan.eps == b->plan.eps &&
         a->plan.sort == b->plan.sort && a->plan.packed == b->plan.packed;
}

Region *hmatrix_provide(Lab *lab) {
  const Plan *plan = lab->plan;
  bool tuned = plan->impl == IMPL_TUNED;
  Recipe recipe = {.plan = *matrix_plan(plan),
                   .type = plan->type,
                   .isa = plan->isa,
                   .tuned = tuned,
                   .woven = tuned && !plan->gpu.mode};
  HMatrix *matrix = lab_matrix(lab);
  double stale = !matrix || !same_recipe(&matrix->recipe, &recipe);
  ranks_take_largest(&stale, 1); // they build together, though their instruction sets may differ
  if (!matrix || stale > 0) {
    hmatrix_free(matrix);
    lab->kept = matrix = allocate(1, sizeof(HMatrix));
    matrix->recipe = recipe;
    if (!build(lab, matrix)) {
      hmatrix_free(matrix);
      lab->kept = NULL;
      return NULL;
    }
  }
  return layout_place(lab, matrix);
}
