#include "tui/panels/work/anatomy.h"

int grid_cell_at(Area area, int x, int y) {
  return (2 * y + 1) * GRID_SIDE / (2 * area.height) * GRID_SIDE +
         (2 * x + 1) * GRID_SIDE / (2 * area.width);
}

static int owner_at(const int16_t *owners, Area area, int x, int y) {
  return x >= 0 && y >= 0 ? owners[grid_cell_at(area, x, y)] : -2;
}

// Neighbours are often a multiple of 8 apart, and must not get the same colour for that.
static Style owner_style(int owner) {
  return node_style(owner + owner / 8 + owner / 64) | INVERTED;
}

void draw_owners(const int16_t *owners, Area area) {
  for (int y = 0; y < area.height; y++) {
    for (int x = 0; x < area.width; x++) {
      int owner = owner_at(owners, area, x, y);
      bool edge = x && owner != owner_at(owners, area, x - 1, y);
      draw_glyph(area, x, y, owner < 0 ? ROLE_RULE : owner_style(owner),
                 owner < 0 ? L'░'
                 : edge    ? L'▏'
                           : L' ');
    }
    for (int x = 0; x < area.width; x++) {
      int owner = owner_at(owners, area, x, y), width = text_width(text("%d", owner).s);
      if (owner < 0 || owner == owner_at(owners, area, x - 1, y) ||
          owner == owner_at(owners, area, x, y - 1))
        continue;
      // A number needs a column to spare, or it would run into its neighbour's.
      if (x + width < area.width && owner_at(owners, area, x + width, y) == owner)
        draw(area, x + 1, y, owner_style(owner), "%d", owner);
    }
  }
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
