// The machine's GPUs, a line each, under the map.
#include "tui/panels/panel.h"

#include "engine/snapshot/gpu_use.h"

#include <math.h>
#include <string.h>

enum { NARROW = 37, WIDE = 64, GAP = 3, LOAD_WIDTH = 10, POWER_WIDTH = 7, MEMORY_WIDTH = 22 };

static int columns_for(const Scene *scene, int width, int room) {
  int wanted = (int)divide_up(scene->snapshot->gpu_count, MAX(room, 1));
  return CLAMP(wanted, 1, MAX((width + GAP) / (NARROW + GAP), 1));
}

static int height(const Scene *scene, int width, int room) {
  return (int)MIN(divide_up(scene->snapshot->gpu_count, columns_for(scene, width, room)),
                  MAX(room, 1));
}

static void draw_readings(const GpuView *gpu, Area *line, Style style) {
  bool wide = line->width >= WIDE;
  if (wide) {
    Area power = area_take_right(line, POWER_WIDTH), memory = area_take_right(line, MEMORY_WIDTH);
    draw_right(power, power.width, 0, ROLE_TEXT, "%s W",
               isnan(gpu->watts) ? "?" : text("%.0f", gpu->watts).s);
    int x = draw_right(memory, memory.width, 0, ROLE_DIM, " of %s", bytes_text(gpu->bytes).s);
    draw_right(memory, x, 0, ROLE_TEXT, "%s", bytes_text(gpu->used_bytes).s);
  }
  Area load = area_take_right(line, LOAD_WIDTH + (wide ? 4 : 0));
  draw_bar(load, 1, 0, load.width - 6, style, gpu->busy);
  draw_right(load, load.width, 0, ROLE_TEXT, "%s", percent_text(gpu->busy).s);
}

static void draw_gpu(const Scene *scene, const GpuView *gpu, Area line) {
  const Snapshot *snapshot = scene->snapshot;
  int number = (int)(gpu - snapshot->gpus);
  bool watched = snapshot->phase == PHASE_WATCHING,
       ours = watched ? gpu_share(snapshot, number).processes
                      : offload_uses(&snapshot->offload, gpu->bus_id);
  if (!isnan(gpu->bytes) || *gpu->uuid) draw_readings(gpu, &line, ours ? ROLE_LOCAL : ROLE_OTHER);
  draw_glyph(line, 0, 0, node_style(gpu->node), GPU_GLYPH);
  int x = watched ? draw(line, 1, 0, ours ? ROLE_TITLE : ROLE_TEXT, " GPU %d", number) : 1;
  x = draw(line, x, 0, node_style(gpu->node), " NUMA %s",
           gpu->node < 0 ? "?" : text("%d", scene->machine->nodes[gpu->node].id).s);
  if (ours) draw_glyph(line, x + 1, 0, ROLE_LOCAL, L'▸');
  const char *name = gpu->name;
  if (x + 3 + text_width(name) > line.width && !strncmp(name, "NVIDIA ", 7)) name += 7;
  x = draw(line, x + 3, 0, ours ? ROLE_TITLE : ROLE_TEXT, "%s", name);
  if (x + 2 + text_width(gpu->bus_id) <= line.width)
    draw(line, x + 2, 0, ROLE_DIM, "%s", gpu->bus_id);
}

static void draw_list(const Scene *scene, Area area) {
  const Snapshot *snapshot = scene->snapshot;
  int columns = columns_for(scene, area.width, area.height),
      width = MIN((area.width + GAP) / columns - GAP, 96), places = columns * area.height,
      shown = snapshot->gpu_count > places ? places - 1 : snapshot->gpu_count;
  for (int i = 0; i < MIN(snapshot->gpu_count, places); i++) {
    Area line = area_part(area, i / area.height * (width + GAP), i % area.height, width, 1);
    if (i < shown)
      draw_gpu(scene, &snapshot->gpus[i], line);
    else
      draw(line, 0, 0, ROLE_LIMIT, "%d more GPUs: enlarge the window", snapshot->gpu_count - shown);
  }
}

const Panel gpu_list_panel = {"GPUs", height, draw_list};
