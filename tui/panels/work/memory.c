// Each array as a strip coloured by NUMA node, under the strip of who works on it. Where the two
// colours agree, the work is local.
#include "tui/panels/strips.h"

#include <math.h>
#include <stdlib.h>

enum { LABEL_WIDTH = 8, ROWS_AROUND_STRIPS = 1, TALLEST_STRIP = 3 };

static int strip_rows(const Snapshot *snapshot, int room) {
  return CLAMP(((room - 1) / MAX(snapshot->array_count, 1) - ROWS_AROUND_STRIPS - 1) / 2, 1,
               TALLEST_STRIP);
}

static int array_rows(const Snapshot *snapshot, int room) {
  int rows = 2 * strip_rows(snapshot, room) + ROWS_AROUND_STRIPS;
  return rows + (snapshot->array_count * (rows + 1) < room);
}

// Many arrays share one strip of threads, since one loop runs over them all.
static bool is_compact(const Snapshot *snapshot, int room) {
  return snapshot->array_count > FEW_ARRAYS &&
         snapshot->array_count * array_rows(snapshot, room) + 1 > room;
}

static int height(const Scene *scene, int width, int room) {
  const Snapshot *snapshot = scene->snapshot;
  (void)width;
  return is_compact(snapshot, room) ? snapshot->array_count + 2
                                    : snapshot->array_count * array_rows(snapshot, room) + 1;
}

static bool is_crowded(const Scene *scene, Area area) {
  return strip_is_crowded(scene->machine, scene->snapshot->thread_count, area.width - LABEL_WIDTH);
}

static void draw_strip(const Scene *scene, Area area, const int16_t *cells, bool of_threads) {
  const Snapshot *snapshot = scene->snapshot;
  draw(area, 0, (area.height - 1) / 2, ROLE_DIM, "%s", of_threads ? "threads" : "pages");
  Area strip = area_part(area, LABEL_WIDTH, 0, area.width, area.height);
  if (!of_threads) {
    draw_node_strip(scene->machine, strip, cells);
    return;
  }
  int *cpus = allocate(snapshot->thread_count, sizeof *cpus);
  for (int i = 0; i < snapshot->thread_count; i++) cpus[i] = snapshot->threads[i].cpu;
  draw_thread_strip(scene->machine, strip, cells, cpus, snapshot->thread_count);
  free(cpus);
}

static void draw_each(const Scene *scene, Area *area) {
  const Snapshot *snapshot = scene->snapshot;
  int rows = strip_rows(snapshot, area->height), each = array_rows(snapshot, area->height);
  for (int i = 0; i < snapshot->array_count; i++) {
    const ArrayView *array = &snapshot->arrays[i];
    Area place = area_take_top(area, each), title = area_take_top(&place, 1);
    int x = draw(title, MAX(draw(title, 0, 0, ROLE_TITLE, "%s", array->name) + 1, LABEL_WIDTH), 0,
                 ROLE_TEXT, "%s", bytes_text(array->bytes).s);
    if (!isnan(array->huge_share))
      draw(title, x, 0, ROLE_DIM, " · %s on huge pages", percent_text(array->huge_share).s);
    draw_strip(scene, area_take_top(&place, rows), array->thread, true);
    draw_strip(scene, area_take_top(&place, rows), array->node, false);
  }
}

// Returns how many arrays are out of sight.
static int draw_compact(const Scene *scene, Area *area) {
  const Snapshot *snapshot = scene->snapshot;
  int count = snapshot->array_count, rows = CLAMP(area->height - 2, 0, count),
      first = scroll_list(*area, scene->scroll, -1, rows, count), width = 0;
  for (int i = 0; i < count; i++) width = MAX(width, text_width(snapshot->arrays[i].name) + 1);
  width = MIN(width, area->width / 3);
  Area row = area_take_top(area, 1);
  draw_strip(scene, area_part(row, width, 0, row.width, 1), snapshot->arrays->thread, true);
  for (int i = first; i < first + rows; i++) {
    row = area_take_top(area, 1);
    draw(area_part(row, 0, 0, width - 1, 1), 0, 0, ROLE_TITLE, "%s", snapshot->arrays[i].name);
    draw_strip(scene, area_part(row, width, 0, row.width, 1), snapshot->arrays[i].node, false);
  }
  return count - rows;
}

static const char *caption(const Scene *scene, Area area) {
  const Snapshot *snapshot = scene->snapshot;
  if (!snapshot->array_count)
    return scene->watching                    ? "No pages can be seen."
           : snapshot->phase == PHASE_PLANNED ? "Linux would decide where the pages lie."
                                              : "There is no data until an experiment runs.";
  if (scene->watching)
    return "Above, the shares of its busy threads; below, of its pages by NUMA node.";
  return is_crowded(scene, area)
             ? "The numbers are NUMA nodes. Where the two strips match, the work is local."
             : "The colours are NUMA nodes. Where the two strips match, the work is local.";
}

static void draw_memory(const Scene *scene, Area area) {
  const Snapshot *snapshot = scene->snapshot;
  int hidden = 0;
  if (is_compact(snapshot, area.height))
    hidden = draw_compact(scene, &area);
  else
    draw_each(scene, &area);
  if (hidden) {
    draw(area, 0, 0, ROLE_DIM, "%d of %d arrays; ↑ and ↓ scroll", snapshot->array_count - hidden,
         snapshot->array_count);
    return;
  }
  draw(area, 0, 0, ROLE_DIM, "%s", caption(scene, area));
}

const Panel memory_panel = {"Memory", height, draw_memory};
