// Cuts a polygon into `count` - 2 triangles that cover just what it covers. One that is not flat is
// judged by its shadow on its mean plane.
#pragma once

#include "kernels/hmatrix/geometry.h"

#include <stdbool.h>

typedef struct {
  const Point *corners;
  int count; // 3 or more
} Polygon;

// From its first corner. False unless it is a triangle, or convex.
bool polygon_cut_fan(Polygon polygon, Triangle *triangles);
// Any polygon, also one whose outline goes in to a hole and back. The time goes with the square of
// `count`. False if it crosses itself.
bool polygon_cut_ears(Polygon polygon, Triangle *triangles);
