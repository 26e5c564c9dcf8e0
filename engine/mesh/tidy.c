// Makes what a file holds fit to solve.
#include "engine/mesh/mesh.h"

#include <math.h>
#include <stdlib.h>

static bool has_area(const Triangle *panel) {
  return triangle_area(panel) > 1e-12 * pow(triangle_longest_side(panel), 2);
}

static int compare_points(const void *left, const void *right) {
  for (int axis = 0; axis < 3; axis++) {
    double a = point_along(*(const Point *)left, axis),
           b = point_along(*(const Point *)right, axis);
    if (a != b) return a < b ? -1 : 1;
  }
  return 0;
}

typedef struct {
  Triangle sorted; // its corners in order, so that copies compare equal however they are wound
  int index;
} Entry;

static int compare_shapes(const Entry *a, const Entry *b) {
  int order = 0;
  for (int k = 0; !order && k < 3; k++)
    order = compare_points(&a->sorted.corner[k], &b->sorted.corner[k]);
  return order;
}

static int compare_entries(const void *left, const void *right) {
  const Entry *a = left, *b = right;
  int order = compare_shapes(a, b);
  return order ? order : a->index - b->index;
}

// Either kind would make the matrix singular.
static void drop_flat_and_repeated(Mesh *mesh) {
  int count = mesh->count;
  Entry *entries = allocate(count, sizeof *entries);
  bool *repeats = allocate(count, sizeof *repeats);
  for (int i = 0; i < count; i++) {
    entries[i] = (Entry){mesh->panels[i], i};
    qsort(entries[i].sorted.corner, 3, sizeof(Point), compare_points);
  }
  qsort(entries, (size_t)count, sizeof *entries, compare_entries);
  for (int i = 1; i < count; i++)
    repeats[entries[i].index] = !compare_shapes(&entries[i - 1], &entries[i]);
  int without_area = 0, repeated = 0;
  mesh->count = 0;
  for (int i = 0; i < count; i++) {
    if (!has_area(&mesh->panels[i]))
      without_area++;
    else if (repeats[i])
      repeated++;
    else
      mesh_add(mesh, mesh->panels[i], mesh->potential[i]);
  }
  if (without_area || repeated)
    notes_add(&mesh->notes, text("Dropped from the mesh: %d zero-area and %d duplicate triangles.",
                                 without_area, repeated));
  free(entries);
  free(repeats);
}

// The value nearest to 0, if all are within twice that; or else 0. Subtracting it rounds nothing.
static double common_offset(const Mesh *mesh, int axis) {
  double low = INFINITY, high = -INFINITY;
  for (int i = 0; i < mesh->count; i++) {
    for (int k = 0; k < 3; k++) {
      low = MIN(low, point_along(mesh->panels[i].corner[k], axis));
      high = MAX(high, point_along(mesh->panels[i].corner[k], axis));
    }
  }
  if (low > 0 && high <= 2 * low) return low;
  return high < 0 && low >= 2 * high ? high : 0;
}

// Far from the origin, a centroid would have few digits left to tell where in its panel it lies.
static void bring_to_origin(Mesh *mesh) {
  Point offset = {common_offset(mesh, 0), common_offset(mesh, 1), common_offset(mesh, 2)};
  for (Triangle *panel = mesh->panels; panel < mesh->panels + mesh->count; panel++)
    for (int k = 0; k < 3; k++) panel->corner[k] = point_minus(panel->corner[k], offset);
}

void mesh_tidy(Mesh *mesh) {
  drop_flat_and_repeated(mesh);
  bring_to_origin(mesh);
}
