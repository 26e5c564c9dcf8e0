// The matrix's entries, a vector at a time: by an expansion where the point is far from the panel,
// and else by a closed form.
#pragma once

#include "kernels/hmatrix/entries.h"
#include "kernels/vector/elementary.h"

typedef struct {
  Doubles x, y, z;
} Points;

// Consecutive panels in the lanes, or one panel in all of them.
typedef struct {
  const double *first;
  int64_t stride;
  bool consecutive;
} Panels;

SPECIALISED Doubles trait(Panels panels, int which) {
  const double *at = panels.first + which * panels.stride;
  return panels.consecutive ? load_doubles(at) : in_every_lane(*at);
}

SPECIALISED Points trait_point(Panels panels, int which) {
  return (Points){trait(panels, which), trait(panels, which + 1), trait(panels, which + 2)};
}

SPECIALISED Points minus(Points a, Points b) { return (Points){a.x - b.x, a.y - b.y, a.z - b.z}; }
SPECIALISED Doubles dot(Points a, Points b) { return a.x * b.x + a.y * b.y + a.z * b.z; }

// `p` counts from the panel's centroid, as its corners do. Where it is so near an edge that the
// detour to that edge's ends has lost its digits, the lane is marked `unsure`.
SPECIALISED Doubles closed_form(Panels panels, Points p, Mask *unsure) {
  Points r[3];
  Doubles reach[3], edges = {0};
  UNROLLED for (int k = 0; k < 3; k++) {
    r[k] = minus(trait_point(panels, TRAIT_CORNERS + 3 * k), p);
    reach[k] = dot(r[k], r[k]) * inverse_root(dot(r[k], r[k]));
  }
  Doubles denominator = reach[0] * reach[1] * reach[2];
  UNROLLED for (int k = 0; k < 3; k++) {
    int next = (k + 1) % 3;
    Doubles length = trait(panels, TRAIT_LENGTHS + k), detour = reach[k] + reach[next] - length;
    *unsure |= detour < 1e-5 * length;
    edges +=
        dot(r[k], trait_point(panels, TRAIT_OUTWARDS + 3 * k)) * log_of_growth(detour, 2 * length);
    denominator += dot(r[k], r[next]) * reach[(k + 2) % 3];
  }
  Doubles twice_height = 2 * magnitude(dot(p, trait_point(panels, TRAIT_NORMAL))),
          volume = twice_height * trait(panels, TRAIT_AREA);
  return edges - only(volume > 0, twice_height * angle_of(volume, denominator));
}

// Legendre's expansion of 1 / |p - y| to the fourth order, averaged over the points y of the panel.
// All its moments follow from the sides, and from the corners' shadows t on p. Lengths count in
// units of |p|, and w = 1 / |p|^2.
SPECIALISED Doubles expansion(Panels panels, Points p, Doubles w) {
  Doubles t[3], side[3], flat = trait(panels, TRAIT_AREA) * w;
  UNROLLED for (int k = 0; k < 3; k++) {
    t[k] = k < 2 ? dot(trait_point(panels, TRAIT_CORNERS + 3 * k), p) * w : -t[0] - t[1];
    side[k] = trait(panels, TRAIT_LENGTHS + k) * trait(panels, TRAIT_LENGTHS + k) * w;
  }
  // Means over the panel, of y . y and of t^2.
  Doubles yy = (side[0] + side[1] + side[2]) * (1.0 / 36),
          tt = (t[0] * t[0] + t[1] * t[1] + t[2] * t[2]) * (1.0 / 12);
  Doubles second = 1.5 * tt - 0.5 * yy;
  Doubles third =
      0.25 * t[0] * t[1] * t[2] + (1.0 / 60) * (side[0] * t[2] + side[1] * t[0] + side[2] * t[1]);
  Doubles fourth =
      tt * (10.5 * tt - 3 * yy) + 0.9 * yy * yy - (1.0 / 90) * flat * flat +
      (1.0 / 24) * (side[0] * t[0] * t[1] + side[1] * t[1] * t[2] + side[2] * t[2] * t[0]);
  return 1 + (second + third + fourth);
}

static double careful_entry(const Entries *entries, int64_t row, int64_t column) {
  return triangle_integral(&entries->panels[column], triangle_centroid(&entries->panels[row]));
}

SPECIALISED void integrals(bool along_row, const Entries *entries, int row, int column, int count,
                           double *out) {
  for (int64_t i = 0; i < count; i += DOUBLE_LANES) {
    Panels panels = {entries->traits + column + (along_row ? i : 0), entries->stride, along_row},
           targets = {entries->traits + row + (along_row ? 0 : i), entries->stride, !along_row};
    Points p = minus(trait_point(targets, TRAIT_CENTROID), trait_point(panels, TRAIT_CENTROID));
    Mask wanted = first_lanes(count - i);
    Doubles square = dot(p, p), value;
    if (any_lane(wanted & (square < trait(panels, TRAIT_FAR)))) {
      Mask unsure = {0};
      value = closed_form(panels, p, &unsure);
      if (any_lane(unsure &= wanted))
        for (int64_t lane = 0; lane < DOUBLE_LANES; lane++)
          if (unsure[lane])
            value[lane] = along_row ? careful_entry(entries, row, column + i + lane)
                                    : careful_entry(entries, row + i + lane, column);
    } else {
      Doubles inverse = inverse_root(square);
      value = trait(panels, TRAIT_AREA) * inverse * expansion(panels, p, inverse * inverse);
    }
    store_doubles(out + i, choose(wanted, value, load_doubles(out + i)));
  }
}

static void integrals_along_row(const Entries *entries, int row, int column, int count,
                                double *out) {
  integrals(true, entries, row, column, count, out);
}

static void integrals_along_column(const Entries *entries, int row, int column, int count,
                                   double *out) {
  integrals(false, entries, row, column, count, out);
}
