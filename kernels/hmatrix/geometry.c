#include "kernels/hmatrix/geometry.h"

#include <math.h>

Point triangle_centroid(const Triangle *triangle) {
  Point sum = point_add(point_add(triangle->corner[0], triangle->corner[1]), triangle->corner[2]);
  return (Point){sum.x / 3, sum.y / 3, sum.z / 3};
}

static Point area_normal(const Triangle *triangle) {
  const Point *v = triangle->corner;
  return point_cross(point_minus(v[1], v[0]), point_minus(v[2], v[0]));
}

double triangle_area(const Triangle *triangle) { return point_length(area_normal(triangle)) / 2; }

double triangle_longest_side(const Triangle *triangle) {
  const Point *v = triangle->corner;
  double longest = 0;
  for (int k = 0; k < 3; k++)
    longest = fmax(longest, point_length(point_minus(v[k], v[(k + 1) % 3])));
  return longest;
}

// In a needle, rounding tilts the cross product towards the long side, so that is taken out.
Point triangle_normal(const Triangle *triangle) {
  const Point *v = triangle->corner, a = point_minus(v[1], v[0]), b = point_minus(v[2], v[0]),
              longer = point_dot(a, a) > point_dot(b, b) ? a : b;
  Point normal = area_normal(triangle);
  normal = point_minus(normal,
                       point_scaled(longer, point_dot(normal, longer) / point_dot(longer, longer)));
  return point_scaled(normal, 1 / point_length(normal));
}

// A logarithm for each edge, less the height times the solid angle that the triangle subtends. Each
// edge has a part in that angle too. Nothing cancels where p is near an edge, as it is in a sliver.
double triangle_integral(const Triangle *triangle, Point p) {
  const Point *v = triangle->corner;
  Point normal = triangle_normal(triangle), r[3];
  double reach[3], tangent[3] = {0}, edges = 0;
  for (int k = 0; k < 3; k++) {
    r[k] = point_minus(v[k], p);
    reach[k] = point_length(r[k]);
  }
  const double height = fabs(point_dot(r[0], normal));
  for (int k = 0; k < 3; k++) {
    int next = (k + 1) % 3;
    Point edge = point_minus(v[next], v[k]);
    double length = point_length(edge), both = reach[k] + reach[next],
           product = reach[k] * reach[next], along = point_dot(r[k], r[next]),
           swept = point_dot(r[k], point_cross(edge, normal)); // the length times p's distance
    double slack = along > 0 ? product + along                 // which is (both^2 - length^2) / 2
                             : (swept * swept + pow(length * height, 2)) / (product - along);
    if (!(slack > 1e-32 * length * length)) continue; // p lies on the edge, where both parts are 0
    edges += swept / length * log1p(length * (both + length) / slack);
    tangent[k] = swept / (slack + height * both); // of half its part of the solid angle
  }
  const double *t = tangent;
  return edges - 2 * height *
                     atan2(fabs(t[0] + t[1] + t[2] - t[0] * t[1] * t[2]),
                           1 - t[0] * t[1] - t[1] * t[2] - t[2] * t[0]);
}
