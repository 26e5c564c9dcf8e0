// The program's arrays, each with three strips: who first touched it, who uses it, and where its
// pages lie. Where the last two have the same colours, its accesses are local.
#include "tui/panels/program/inside.h"
#include "tui/panels/strips.h"

#include <math.h>
#include <stdlib.h>

enum { LABEL_WIDTH = 14, REMARK_WIDTH = 36 };

// With one NUMA node, there is nothing to say about where pages lie.
static int rows_each(const Scene *scene) { return scene->machine->node_count > 1 ? 4 : 3; }

// With a blank row between them, if there is room.
static int rows_for_each(const Scene *scene, int count, int room) {
  return rows_each(scene) + (!scene->printed && count * (rows_each(scene) + 1) <= room);
}

static int height(const Scene *scene, int width, int room) {
  const ProgramView *program = scene->snapshot->program;
  int count = program ? program->array_count : 0, each = rows_for_each(scene, count, room);
  (void)width;
  return !count ? 3 : count * each <= room ? count * each : MAX((room - 1) / each, 1) * each + 1;
}

static void draw_title(const ProgramArray *array, Area row) {
  const CodePlace *place = &array->allocated;
  if (!isnan(array->share))
    row.width =
        draw_right(row, row.width, 0, ROLE_DIM, "  %s of work", percent_text(array->share).s);
  int x = *array->view.name ? draw(row, 0, 0, ROLE_TITLE, "%s  ", array->view.name) : 0;
  x = draw(row, x, 0, *array->view.name ? ROLE_TEXT : ROLE_TITLE, "%s",
           bytes_text(array->view.bytes).s);
  if (place->at || place->function) {
    x = draw(row, x, 0, ROLE_DIM, ", %s %s ",
             array->first_owner ? "first allocated"
             : place->function  ? "allocated"
                                : "declared",
             place->at ? "at" : "in");
    x = draw(row, x, 0, ROLE_TEXT, "%s",
             tail_text(place->at ? place->at : place->function, row.width - x).s);
  }
  if (array->processes > 1 && place->function)
    draw(row, x, 0, ROLE_DIM, " by %d processes", array->processes);
}

static int remark_width(Area area) {
  return CLAMP(area.width / 3, MIN(REMARK_WIDTH, area.width / 2), 2 * REMARK_WIDTH);
}

// Returns the area of its strip.
static Area draw_row(Area row, const char *label, Style style, Text remark) {
  draw(row, 2, 0, ROLE_DIM, "%s", label);
  Area words = area_take_right(&row, remark_width(row));
  draw(words, 1, 0, style, "%s", remark.s);
  return area_part(row, LABEL_WIDTH, 0, row.width, 1);
}

static Text threads_text(int count) {
  return count ? text("%d thread%s", count, plural(count)) : text("not seen");
}

static Text pages_text(const Machine *machine, const ProgramArray *array) {
  if (!isnan(array->local))
    return text("%s local, of %s samples", percent_text(array->local).s,
                count_text(array->located_samples).s);
  int most = 0;
  for (int node = 0; node < machine->node_count; node++)
    if (array->page_share[node] > array->page_share[most]) most = node;
  if (isnan(array->page_share[most])) return text("not seen");
  return text("%s on NUMA node %d", percent_text(array->page_share[most]).s,
              machine->nodes[most].id);
}

static void draw_array(const Machine *machine, const ProgramArray *array, const int *cpus,
                       int threads, Area area) {
  const CodePlace *touch = &array->first_touched;
  bool is_lopsided =
      array->first_touch_threads && 2 * array->first_touch_threads <= array->user_threads;
  Text touchers = !array->first_touch_threads && array->touch_samples
                      ? text("few samples")
                      : threads_text(array->first_touch_threads),
       users = threads_text(array->user_threads);
  if (touch->function)
    text_add(&touchers, ", %s",
             tail_text(touch->at ? touch->at : touch->function,
                       remark_width(area) - 3 - text_width(touchers.s))
                 .s);
  if (array->user_threads) text_add(&users, ", %s samples", count_text(array->samples).s);
  draw_title(array, area_take_top(&area, 1));
  draw_thread_strip(machine,
                    draw_row(area_take_top(&area, 1), "first touch",
                             is_lopsided                  ? ROLE_CHANGED
                             : array->first_touch_threads ? ROLE_TEXT
                                                          : ROLE_DIM,
                             touchers),
                    array->toucher, cpus, threads);
  draw_thread_strip(machine,
                    draw_row(area_take_top(&area, 1), "used by",
                             array->user_threads ? ROLE_TEXT : ROLE_DIM, users),
                    array->view.thread, cpus, threads);
  if (machine->node_count > 1)
    draw_node_strip(machine,
                    draw_row(area_take_top(&area, 1), "NUMA node",
                             isnan(array->local)   ? ROLE_DIM
                             : array->local > 0.75 ? ROLE_LOCAL
                                                   : ROLE_REMOTE,
                             pages_text(machine, array)),
                    array->view.node);
}

static void draw_arrays(const Scene *scene, Area area) {
  const ProgramView *program = scene->snapshot->program;
  program = program_to_draw(scene, area, program ? program->array_count : 0,
                            "No sample has found a large array in use.");
  if (!program) return;
  int *cpus = allocate(program->thread_count, sizeof *cpus);
  for (int i = 0; i < program->thread_count; i++) cpus[i] = program->threads[i].cpu;
  int each = rows_for_each(scene, program->array_count, area.height);
  Window window = list_window(scene, &area, program->array_count, each, "array");
  for (int i = window.first; i < window.first + window.count; i++)
    draw_array(scene->machine, &program->arrays[i], cpus, program->thread_count,
               area_take_top(&area, each));
  free(cpus);
}

const Panel arrays_panel = {"Arrays", height, draw_arrays};
