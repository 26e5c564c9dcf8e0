// Where a replay stands.
#include "tui/panels/panel.h"

#include <time.h>

static Text clock_text(double seconds) {
  long whole = (long)seconds;
  return whole < 3600 ? text("%ld:%02ld", whole / 60, whole % 60)
                      : text("%ld:%02ld:%02ld", whole / 3600, whole / 60 % 60, whole % 60);
}

static void draw_timeline(const Scene *scene, Area area) {
  const Playback *replay = &scene->replay;
  char date[32] = "";
  struct tm parts;
  if (gmtime_r(&(time_t){(time_t)replay->began}, &parts))
    strftime(date, sizeof date, "%F %R UTC", &parts);
  int end =
      draw_right(area, area.width, 0, ROLE_DIM, "  %s%s", date, replay->cut ? ", cut short" : "");
  int x = draw(area, 0, 0, ROLE_LIMIT, "%-7s",
               !replay->paused                       ? text("▸ ×%g", replay->speed).s
               : replay->position < replay->duration ? "paused"
                                                     : "end");
  x = draw(area, x + 1, 0, ROLE_TEXT, "%s / %s", clock_text(replay->position).s,
           clock_text(replay->duration).s) +
      2;
  draw_bar(area, x, 0, end - x, ROLE_LIMIT,
           replay->duration > 0 ? replay->position / replay->duration : 1);
}

const Panel timeline_panel = {"", NULL, draw_timeline};
