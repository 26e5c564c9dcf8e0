// Which node's threads work on which node's pages. The diagonal is local.
#include "tui/panels/panel.h"

#include <math.h>

enum { CELL_WIDTH = 4, LABEL_WIDTH = 5, LEAST_WIDTH = 28 };

int traffic_width(const Scene *scene) {
  int nodes = scene->machine->node_count;
  return nodes > 1 && scene->snapshot->thread_count
             ? MAX(LABEL_WIDTH + CELL_WIDTH * nodes, LEAST_WIDTH)
             : 0;
}

static int height(const Scene *scene, int width, int room) {
  (void)width, (void)room;
  return scene->machine->node_count + 3;
}

static void draw_traffic(const Scene *scene, Area area) {
  const Machine *machine = scene->machine;
  int nodes = machine->node_count;
  draw(area_take_top(&area, 1), 0, 0, ROLE_DIM, "threads ↓ pages →  %% of row");
  for (int row = 0; row < nodes; row++) {
    const double *shares = scene->snapshot->traffic + (ptrdiff_t)row * nodes;
    draw_right(area, LABEL_WIDTH + CELL_WIDTH * (row + 1), 0, node_style(row), "%d",
               machine->nodes[row].id);
    draw_right(area, LABEL_WIDTH - 1, row + 1, node_style(row), "%d", machine->nodes[row].id);
    double all = 0;
    for (int column = 0; column < nodes; column++) all += shares[column];
    for (int column = 0; column < nodes; column++) {
      double percent = round(100 * shares[column] / all);
      bool local =
          column == row || (idset_count(&machine->nodes[row].cpus) &&
                            idset_equal(&machine->nodes[row].cpus, &machine->nodes[column].cpus));
      Style style = (local ? ROLE_LOCAL : ROLE_REMOTE) | (percent >= 50 ? INVERTED : 0);
      int end = LABEL_WIDTH + CELL_WIDTH * (column + 1);
      if (percent > 0)
        draw_right(area, end, row + 1, style, "%3.0f", percent);
      else
        draw_glyph(area, end - 1, row + 1, ROLE_RULE, L'·');
    }
  }
  int x = draw(area, 0, nodes + 1, ROLE_TITLE, "%s", percent_text(scene->snapshot->local).s);
  draw(area, x, nodes + 1, ROLE_DIM, " of the work is local");
}

const Panel traffic_panel = {"Traffic", height, draw_traffic};
