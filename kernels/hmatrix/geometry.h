// Points, triangles, and the potential of a uniformly charged triangle.
#pragma once

typedef struct {
  double x, y, z;
} Point;

typedef struct {
  Point corner[3];
} Triangle;

static inline Point point_add(Point a, Point b) { return (Point){a.x + b.x, a.y + b.y, a.z + b.z}; }
static inline Point point_minus(Point a, Point b) {
  return (Point){a.x - b.x, a.y - b.y, a.z - b.z};
}
static inline Point point_scaled(Point a, double by) {
  return (Point){a.x * by, a.y * by, a.z * by};
}
static inline double point_dot(Point a, Point b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
static inline double point_length(Point a) { return __builtin_sqrt(point_dot(a, a)); }
static inline double point_along(Point a, int axis) {
  return axis == 0 ? a.x : axis == 1 ? a.y : a.z;
}
static inline Point point_cross(Point a, Point b) {
  return (Point){a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

Point triangle_centroid(const Triangle *triangle);
double triangle_area(const Triangle *triangle);
double triangle_longest_side(const Triangle *triangle);
Point triangle_normal(const Triangle *triangle);
// The integral of 1 / |p - y| over the points y of the triangle, in closed form.
double triangle_integral(const Triangle *triangle, Point p);
