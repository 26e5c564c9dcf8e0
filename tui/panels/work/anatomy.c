#include "tui/panels/work/anatomy.h"

// -2 outside the area.
static int owner_at(const int16_t *owners, Area area, int x, double y) {
  return x >= 0 && y >= 0 ? owners[grid_cell_at((x + 0.5) / area.width, y / area.height)] : -2;
}

// Neighbours are often a multiple of 8 apart, and must not get the same colour for that.
static Pixel owner_pixel(int owner) {
  int kind = owner + owner / 8 + owner / 64;
  return owner < 0 ? (Pixel){ROLE_RULE, L'·'} : (Pixel){node_style(kind), L"░▒▓"[owner % 3]};
}

static Pixel pixel_of_owners(const void *owners, double x, double y) {
  return owner_pixel(((const int16_t *)owners)[grid_cell_at(x, y)]);
}

// The one that has all of a cell, or -1.
static int sole_owner(const int16_t *owners, Area area, int x, int y) {
  int upper = owner_at(owners, area, x, y + 0.25);
  return upper == owner_at(owners, area, x, y + 0.75) ? upper : -1;
}

void draw_owners(const int16_t *owners, Area area) {
  int highest = 0;
  for (int cell = 0; cell < GRID_CELLS; cell++) highest = MAX(highest, owners[cell]);
  int width = text_width(text("%d", highest).s) + (highest > 9);
  draw_picture(area, pixel_of_owners, owners);
  for (int y = 0; y < area.height; y++) {
    for (int x = 0; x < area.width; x++) {
      int owner = sole_owner(owners, area, x, y);
      if (owner < 0 || owner == sole_owner(owners, area, x - 1, y) ||
          owner == sole_owner(owners, area, x, y - 1))
        continue;
      // A number needs a column to spare, or it would run into its neighbour's.
      if (x + width < area.width && sole_owner(owners, area, x + width, y) == owner)
        draw(area, x + 1, y, owner_pixel(owner).role | INVERTED, "%d", owner);
    }
  }
}

void draw_lower_if_room(const Scene *scene, Area area, int y) {
  enum { LEAST_ROWS = 6 };
  if (area.height - y > LEAST_ROWS)
    draw_lower(scene, area_part(area, 0, y + 1, area.width, area.height));
}

int draw_time_split(const Snapshot *snapshot, const Activity *activities, int count, Area area) {
  static const struct {
    const char *name;
    Role role;
  } parts[ACTIVITY_COUNT] = {
      [ACTIVITY_COMPUTE] = {"kernel", ROLE_LOCAL},  [ACTIVITY_PACK_A] = {"pack A", ROLE_PAGES},
      [ACTIVITY_PACK_B] = {"pack B", ROLE_OTHER},   [ACTIVITY_GATHER] = {"gather", ROLE_PAGES},
      [ACTIVITY_VECTORS] = {"vectors", ROLE_OTHER}, [ACTIVITY_BARRIER] = {"barrier", ROLE_REMOTE}};
  bool bars = area.height >= count;
  for (int i = 0, x = 0; i < count; i++) {
    const char *name = parts[activities[i]].name;
    Role role = parts[activities[i]].role;
    double share = snapshot->time_split[activities[i]];
    if (bars) {
      draw(area, 0, i, ROLE_DIM, "%s", name);
      draw_bar(area, 9, i, area.width - 14, role, share);
      draw_right(area, area.width, i, ROLE_TEXT, "%s", percent_text(share).s);
    } else {
      x = draw(area, draw(area, x, 0, ROLE_DIM, "%s ", name), 0, role, "%s",
               percent_text(share).s) +
          2;
    }
  }
  return bars ? count : 1;
}
