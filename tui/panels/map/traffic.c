// Which NUMA node's threads work on which one's pages. Each row sums to 100%.
#include "tui/panels/panel.h"

#include <math.h>

enum { CELL_WIDTH = 5, LABEL_WIDTH = 3, LEAST_WIDTH = 34 };

int traffic_width(const Scene *scene) {
  int nodes = scene->machine->node_count;
  return nodes > 1 && !isnan(scene->snapshot->local)
             ? MAX(LABEL_WIDTH + CELL_WIDTH * nodes, LEAST_WIDTH)
             : 0;
}

static int height(const Scene *scene, int width, int room) {
  (void)width, (void)room;
  return scene->machine->node_count + 2;
}

static void draw_traffic(const Scene *scene, Area area) {
  const Machine *machine = scene->machine;
  int nodes = machine->node_count;
  draw(area_take_top(&area, 1), 0, 0, ROLE_DIM, "NUMA node of threads ↓, of pages →");
  for (int row = 0; row < nodes; row++) {
    const double *shares = scene->snapshot->traffic + (ptrdiff_t)row * nodes;
    draw_right(area, LABEL_WIDTH + CELL_WIDTH * (row + 1), 0, node_style(row), "%d",
               machine->nodes[row].id);
    draw_right(area, LABEL_WIDTH - 1, row + 1, node_style(row), "%d", machine->nodes[row].id);
    double all = 0;
    for (int column = 0; column < nodes; column++) all += shares[column];
    for (int column = 0; column < nodes; column++) {
      double share = shares[column] / all;
      bool local =
          column == row || (idset_count(&machine->nodes[row].cpus) &&
                            idset_equal(&machine->nodes[row].cpus, &machine->nodes[column].cpus));
      Style style = (local ? ROLE_LOCAL : ROLE_REMOTE) | (share >= 0.5 ? INVERTED : 0);
      int end = LABEL_WIDTH + CELL_WIDTH * (column + 1);
      if (share >= 0.005)
        draw_right(area, end, row + 1, style, "%4s", percent_text(share).s);
      else
        draw_glyph(area, end - 1, row + 1, ROLE_RULE, L'·');
    }
  }
}

const Panel traffic_panel = {"Traffic", height, draw_traffic};
