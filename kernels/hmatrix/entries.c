#include "kernels/hmatrix/entries.h"

#include <math.h>
#include <stdlib.h>

static void exact_row(const Entries *entries, int row, int column, int count, double *out) {
  for (int j = 0; j < count; j++)
    out[j] = triangle_integral(&entries->panels[column + j], entries->centroids[row]);
}

static void exact_column(const Entries *entries, int row, int column, int count, double *out) {
  for (int i = 0; i < count; i++)
    out[i] = triangle_integral(&entries->panels[column], entries->centroids[row + i]);
}

Entries entries_exact(const Triangle *panels, const Point *centroids) {
  return (Entries){exact_row, exact_column, panels, centroids};
}

static void put_point(double *traits, int64_t stride, int which, Point point) {
  for (int axis = 0; axis < 3; axis++) traits[(which + axis) * stride] = point_along(point, axis);
}

static void describe(const Triangle *panel, double far_factor, double *traits, int64_t stride) {
  Point centroid = triangle_centroid(panel), normal = triangle_normal(panel);
  double mean_square = 0; // of the distance from the centroid, over the panel
  for (int k = 0; k < 3; k++) {
    Point side = point_minus(panel->corner[(k + 1) % 3], panel->corner[k]);
    double length = traits[(TRAIT_LENGTHS + k) * stride] = point_length(side);
    put_point(traits, stride, TRAIT_CORNERS + 3 * k, point_minus(panel->corner[k], centroid));
    put_point(traits, stride, TRAIT_OUTWARDS + 3 * k,
              point_scaled(point_cross(side, normal), 1 / length));
    mean_square += length * length / 36;
  }
  put_point(traits, stride, TRAIT_CENTROID, centroid);
  put_point(traits, stride, TRAIT_NORMAL, normal);
  traits[TRAIT_AREA * stride] = triangle_area(panel);
  traits[TRAIT_FAR * stride] = far_factor * mean_square;
}

Entries entries_vectorised(const Kernels *kernels, const Triangle *panels, int count,
                           double accuracy) {
  // The expansion misses at most 4 (mean square / distance^2)^(5/2), which a needle comes near.
  double far_factor = pow(4 / accuracy, 0.4);
  // An odd number of cache lines keeps the traits in different cache sets.
  int64_t stride = (int64_t)((count / 8 + 2) | 1) * 8;
  Entries entries = {.along_row = kernels->along_row,
                     .along_column = kernels->along_column,
                     .panels = panels,
                     .stride = stride,
                     .traits = calloc((size_t)stride * TRAIT_COUNT, sizeof(double))};
  for (int i = 0; entries.traits && i < count; i++)
    describe(&panels[i], far_factor, entries.traits + i, stride);
  return entries;
}
