#include "engine/mesh/polygon.h"

#include "engine/base/basics.h"

#include <math.h>
#include <stdlib.h>

// Files keep six or seven digits, so three corners on a line may seem to bend by this much.
static const double straight = 1e-5;

// A corner in the polygon's plane, in the ring of those that are left.
typedef struct Corner {
  double x, y;
  const Point *point;
  struct Corner *before, *after;
  double merit; // of cutting it off; negative if that would be wrong
} Corner;

static Triangle fan_triangle(Polygon polygon, int i) {
  return (Triangle){{polygon.corners[0], polygon.corners[i + 1], polygon.corners[i + 2]}};
}

static Point turn_of(Triangle triangle) {
  const Point *at = triangle.corner;
  return point_cross(point_minus(at[1], at[0]), point_minus(at[2], at[1]));
}

// The two halves of a bow tie can cancel. The largest triangle then gives the plane.
static Point normal_of(Polygon polygon) {
  Point sum = {0}, largest = {0};
  for (int i = 0; i < polygon.count - 2; i++) {
    Point turn = turn_of(fan_triangle(polygon, i));
    sum = point_add(sum, turn);
    if (point_length(turn) > point_length(largest)) largest = turn;
  }
  Point normal = point_length(sum) > 1e-12 * point_length(largest) ? sum : largest;
  return point_length(normal) > 0 ? point_scaled(normal, 1 / point_length(normal)) : normal;
}

static bool is_convex(Polygon polygon) {
  const Point normal = normal_of(polygon), *at = polygon.corners;
  double turned = 0;
  for (int i = 0, count = polygon.count; i < count; i++) {
    Point in = point_minus(at[i], at[(i + count - 1) % count]),
          out = point_minus(at[(i + 1) % count], at[i]);
    double angle = atan2(point_dot(point_cross(in, out), normal), point_dot(in, out));
    if (angle < straight) return false;
    turned += angle;
  }
  return turned < 3 * M_PI; // a star turns left at every corner too, but goes round twice
}

bool polygon_cut_fan(Polygon polygon, Triangle *triangles) {
  if (polygon.count > 3 && !is_convex(polygon)) return false;
  for (int i = 0; i < polygon.count - 2; i++) triangles[i] = fan_triangle(polygon, i);
  return true;
}

// Seen along the axis that is nearest to the normal, from the side where it runs anticlockwise.
static Corner *make_ring(Polygon polygon) {
  const Point normal = normal_of(polygon);
  int axis = 0, count = polygon.count;
  for (int other = 1; other < 3; other++)
    if (fabs(point_along(normal, other)) > fabs(point_along(normal, axis))) axis = other;
  Corner *ring = allocate(count, sizeof *ring);
  for (int i = 0; i < count; i++) {
    Point at = point_minus(polygon.corners[i], polygon.corners[0]);
    at = point_minus(at, point_scaled(normal, point_dot(at, normal)));
    ring[i] =
        (Corner){.x = point_along(at, (axis + 1) % 3) * copysign(1, point_along(normal, axis)),
                 .y = point_along(at, (axis + 2) % 3),
                 .point = &polygon.corners[i],
                 .before = &ring[(i + count - 1) % count],
                 .after = &ring[(i + 1) % count]};
  }
  return ring;
}

static double squared_distance(const Corner *a, const Corner *b) {
  return (a->x - b->x) * (a->x - b->x) + (a->y - b->y) * (a->y - b->y);
}

// The triangle's height over its longest side, as a share of that side. Positive if c is to the
// left of the line from a to b.
static double plumpness(const Corner *a, const Corner *b, const Corner *c) {
  double longest = MAX(squared_distance(a, b), MAX(squared_distance(b, c), squared_distance(c, a)));
  return longest > 0 ? ((b->x - a->x) * (c->y - a->y) - (b->y - a->y) * (c->x - a->x)) / longest
                     : 0;
}

// 1 to the left of the line from a to b, -1 to its right, and 0 on it.
static int side_of(const Corner *a, const Corner *b, const Corner *c) {
  double left = (b->x - a->x) * (c->y - a->y), right = (b->y - a->y) * (c->x - a->x),
         rounding = 1e-12 * (squared_distance(a, b) + fabs(left));
  return (left - right > rounding) - (right - left > rounding);
}

static bool crosses_itself(const Corner *ring, int count) {
  for (const Corner *a = ring; a < ring + count; a++) {
    for (const Corner *b = a + 2; b < ring + count; b++) {
      const Corner *c = a->after, *d = b->after;
      if (side_of(a, c, b) * side_of(a, c, d) >= 0 || side_of(b, d, a) * side_of(b, d, c) >= 0)
        continue;
      if (MIN(MIN(fabs(plumpness(a, c, b)), fabs(plumpness(a, c, d))),
              MIN(fabs(plumpness(b, d, a)), fabs(plumpness(b, d, c)))) > straight)
        return true;
    }
  }
  return false;
}

static bool coincide(const Corner *a, const Corner *b) { return a->x == b->x && a->y == b->y; }

// A corner that is repeated, or where the outline doubles back, goes first, since it covers
// nothing. Then come ears, which hold no other corner: the plumpest first, so that there are few
// slivers. A corner on a straight line goes last, since its triangle would be a needle.
static double merit_of(const Corner *tip) {
  const Corner *a = tip->before, *c = tip->after;
  if (coincide(a, tip) || coincide(tip, c) || coincide(a, c)) return INFINITY;
  const double shape = plumpness(a, tip, c), otherwise = fabs(shape) <= straight ? 0 : -1;
  if (shape <= 0) return otherwise;
  bool leaves_needle = false;
  for (const Corner *other = c->after; other != a; other = other->after) {
    if (side_of(a, tip, other) < 0 || side_of(tip, c, other) < 0 || coincide(other, a) ||
        coincide(other, tip) || coincide(other, c))
      continue;
    if (side_of(c, a, other) >= 0) return otherwise;
    leaves_needle |= plumpness(a, c, other) <= straight;
  }
  return leaves_needle ? straight * shape : shape;
}

static Corner *best_of(Corner *first) {
  Corner *best = first;
  for (Corner *corner = first->after; corner != first; corner = corner->after)
    if (corner->merit > best->merit) best = corner;
  return best;
}

static void judge_all(Corner *first) {
  first->merit = merit_of(first);
  for (Corner *corner = first->after; corner != first; corner = corner->after)
    corner->merit = merit_of(corner);
}

// No triangle is turned over, so together they cover what the outline goes round, once.
static bool cut_ears(Corner *first, int count, Triangle *triangles) {
  enum { MOST_FRESH_LOOKS = 8 };
  judge_all(first);
  for (int cut = 0, fresh_looks = 0; cut < count - 2; cut++) {
    Corner *tip = best_of(first);
    // Only a cut's neighbours are judged again. Where the outline touches itself, others change
    // too.
    if (tip->merit < 0 && fresh_looks++ < MOST_FRESH_LOOKS) {
      judge_all(first);
      tip = best_of(first);
    }
    if (tip->merit < 0) return false;
    triangles[cut] = (Triangle){{*tip->before->point, *tip->point, *tip->after->point}};
    first = tip->before->after = tip->after;
    first->before = tip->before;
    if (cut + 1 == count - 2) break;
    first->merit = merit_of(first);
    first->before->merit = merit_of(first->before);
  }
  return true;
}

bool polygon_cut_ears(Polygon polygon, Triangle *triangles) {
  Corner *ring = make_ring(polygon);
  bool cut = !crosses_itself(ring, polygon.count) && cut_ears(ring, polygon.count, triangles);
  free(ring);
  return cut;
}
