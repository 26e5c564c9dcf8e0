// The last lines that the user's program has printed.
#include "tui/panels/panel.h"

static int height(const Scene *scene, int width, int room) {
  (void)scene, (void)width;
  return room;
}

static void draw_lines(const Scene *scene, Area area, int skipped) {
  int64_t lines = MIN(transcript_printed(scene->transcript).lines, TRANSCRIPT_LINES);
  int shown = (int)MIN(lines, area.height);
  if (!lines) draw(area, 0, 0, ROLE_DIM, "Nothing yet.");
  skipped = (int)MIN(skipped, lines - shown);
  Text line;
  for (int y = 0; y < shown; y++)
    if (transcript_line(scene->transcript, skipped + shown - 1 - y, &line))
      draw(area, 0, y, ROLE_TEXT, "%s", line.s);
}

static void draw_output(const Scene *scene, Area area) {
  if (scene->scroll)
    draw(area_take_bottom(&area, 1), 0, 0, ROLE_DIM, "Press ↓ to return to the last line");
  draw_lines(scene, area, scene->scroll);
}

static void draw_last_output(const Scene *scene, Area area) { draw_lines(scene, area, 0); }

const Panel output_panel = {"Output", height, draw_output};
const Panel last_output_panel = {"Output", NULL, draw_last_output};
