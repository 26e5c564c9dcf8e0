// The hot functions, with their lines and what bounds them.
#include "tui/panels/program/inside.h"

#include <math.h>

enum { SHARE_WIDTH = 6, REMARK_WIDTH = 18, LEAST_BAR = 6, LONGEST_BAR = 30 };
static const double least_share = 0.02;

int notable_hotspots(const ProgramView *program, const Hotspot **list) {
  enum { FEW = 3 };
  int count = 0;
  for (const Hotspot *hotspot = program ? program->hotspots : NULL;
       program && hotspot < program->hotspots + program->hotspot_count; hotspot++)
    if ((count < FEW && hotspot->share >= least_share / 4) || hotspot->share >= least_share ||
        (hotspot->serial && hotspot->work >= least_share))
      list[count++] = hotspot;
  return count;
}

const char *hotspot_line(const Hotspot *hotspot) {
  return hotspot->place.at                                               ? hotspot->place.at
         : hotspot->object && hotspot->object != hotspot->place.function ? hotspot->object
                                                                         : "";
}

Text hotspot_name(const Hotspot *hotspot) {
  if (!hotspot->place.function) return text("(code that is in no file)");
  return text(hotspot->place.function == hotspot->object ? "(in %.60s)" : "%.200s",
              hotspot->place.function);
}

const char *hotspot_bound(const Hotspot *hotspot) {
  static const char *const bounds[BOUND_COUNT] = {"?", "bandwidth", "latency", "arithmetic"};
  return bounds[hotspot->bound];
}

static int height(const Scene *scene, int width, int room) {
  const ProgramView *program = scene->snapshot->program;
  const Hotspot *list[MOST_HOTSPOTS];
  int count = notable_hotspots(program, list);
  return count ? 1 + MIN(count, MAX(room - 3, 5)) + wrapped_rows(width, program->limit.s) : 3;
}

static void draw_functions(const Scene *scene, Area area) {
  const Hotspot *list[MOST_HOTSPOTS];
  int count = notable_hotspots(scene->snapshot->program, list), name_width = 8, line_width = 4;
  const ProgramView *program =
      program_to_draw(scene, area, count, "There are too few samples to tell.");
  if (!program) return;
  for (int i = 0; i < count; i++) {
    name_width = MAX(name_width, text_width(hotspot_name(list[i]).s));
    line_width = MAX(line_width, text_width(hotspot_line(list[i])));
  }
  bool has_serial = false;
  for (int i = 0; i < count; i++) has_serial |= list[i]->serial && !isnan(program->balance);
  int remarks = has_serial ? REMARK_WIDTH : REMARK_WIDTH - 8,
      room = area.width - SHARE_WIDTH - remarks - 4,
      bar = MIN(room - name_width - line_width - 2, LONGEST_BAR);
  if (bar < LEAST_BAR) bar = -2;
  line_width = MIN(line_width, MAX(room / 2, room - name_width));
  name_width = MIN(name_width, room - line_width);
  int name_x = SHARE_WIDTH + bar + 2, line_x = name_x + name_width + 2,
      bound_x = line_x + line_width + 2;
  draw(area_take_top(&area, 1), 0, 0, ROLE_DIM, "%-*s%-*s%-*sbound by", name_x, "time",
       name_width + 2, "function", line_width + 2, "line");
  int limit_rows = wrapped_rows(area.width, program->limit.s);
  if (area.height >= limit_rows + MIN(count, 3))
    draw_wrapped(area_take_bottom(&area, limit_rows), ROLE_TEXT, program->limit.s);
  Window window = list_window(scene, &area, count, 1, "function");
  for (int y = 0; y < window.count; y++) {
    const Hotspot *hotspot = list[window.first + y];
    bool serial = hotspot->serial && has_serial;
    draw_right(area, SHARE_WIDTH - 2, y, ROLE_FIGURE, "%s", percent_text(hotspot->share).s);
    draw_bar(area, SHARE_WIDTH, y, bar, serial ? ROLE_LIMIT : ROLE_LOCAL, hotspot->share);
    draw(area_part(area, name_x, y, name_width, 1), 0, 0, ROLE_TITLE, "%s",
         tail_text(hotspot_name(hotspot).s, name_width).s);
    draw(area_part(area, line_x, y, line_width, 1), 0, 0, hotspot->place.at ? ROLE_TEXT : ROLE_DIM,
         "%s", tail_text(hotspot_line(hotspot), line_width).s);
    draw(area, bound_x, y, hotspot->bound ? ROLE_TEXT : ROLE_DIM, "%s", hotspot_bound(hotspot));
    if (serial) draw(area, bound_x + 12, y, ROLE_LIMIT, "serial");
  }
}

const Panel functions_panel = {"Functions", height, draw_functions};
