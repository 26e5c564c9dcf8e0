// The top of the first screen: where to go from here, and what the node is doing.
#include "tui/panels/keymap.h"
#include "tui/panels/panel.h"

#include <string.h>

enum { GAP = 4 };

static int draw_ways_on(const Scene *scene, Area area) {
  const char *workload = settings_get(&scene->settings, KNOB_WORKLOAD);
  bool wide = area.width >= 120;
  const struct {
    const char *key;
    Text words;
  } ways[] = {{"Space", text(wide ? "run the experiment %s" : "run %s", workload)},
              {"w", text(wide ? "switch to the next experiment" : "next experiment")},
              {"l", text(wide ? "play a lesson" : "lessons")},
              {"z", text(wide ? "explore a modelled machine" : "modelled machines")}};
  int y = 0;
  for (int i = 0, x = 0; i < COUNT_OF(ways); i++) {
    if (x && draw_key((Area){0}, x, y, ways[i].key, ways[i].words.s) > area.width) x = 0, y++;
    int end = draw(area, x, y, ROLE_KEY | INVERTED, " %s ", ways[i].key);
    end = draw(area, end + 1, y, ROLE_TEXT, "%s", ways[i].words.s);
    mark_button(area_part(area, x, y, end - x, 1), (Button){i ? *ways[i].key : ' '});
    x = end + (wide ? GAP : 2);
  }
  return y + 1;
}

// "lmp (ada), xz (bob)". It is not part of the explanation, since that is recorded.
static Text other_work_text(const Machine *machine, const Snapshot *snapshot) {
  enum { MOST_NAMED = 3 };
  Text names = {""};
  for (int i = 0, named = 0; i < machine->cpu_count && named <= MOST_NAMED; i++) {
    const ProcessRow *top = overview_top(snapshot->overview, i);
    if (!top || !idset_has(&machine->usable, machine->cpus[i].id) ||
        !(snapshot->cpus[i].other >= NOTABLE_LOAD))
      continue;
    Text name = text("%s (%.32s)", top->name, top->user);
    if (!strstr(names.s, name.s))
      text_join(&names, ", ", named++ < MOST_NAMED ? name.s : "and more");
  }
  return names;
}

static Text load_text(const Scene *scene) {
  Text names = other_work_text(scene->machine, scene->snapshot),
       said = scene->snapshot->explanation.why;
  if (*names.s) text_add(&said, " It comes from %s.", names.s);
  return said;
}

// Only one thing is said, so that the list under it keeps its place.
static void draw_news(const Scene *scene, Area row) {
  const Snapshot *snapshot = scene->snapshot;
  const ProcessRow *chosen = scene_chosen_process(scene);
  if (*scene->message.s && !scene->overlay)
    draw_statement(row, 0, ROLE_LIMIT, "NOTE", ROLE_LIMIT, scene->message.s);
  else if (chosen && chosen->finding)
    draw_statement(row, 0, chosen->fault ? ROLE_SHARED : ROLE_LIMIT, "SEEN", ROLE_TEXT,
                   chosen->finding);
  else if (snapshot->phase == PHASE_IDLE && snapshot->notes.count)
    draw_statement(row, 0, ROLE_LIMIT, "NOTE", ROLE_TEXT, snapshot->notes.lines[0].s);
  else if (snapshot->phase == PHASE_IDLE)
    draw_statement(row, 0, ROLE_TITLE, "NOW", ROLE_TEXT, load_text(scene).s);
}

static int height(const Scene *scene, int width, int room) {
  return draw_ways_on(scene, (Area){.width = width}) + (room >= 30 ? 4 : 2);
}

static void draw_welcome(const Scene *scene, Area area) {
  bool airy = area.height >= draw_ways_on(scene, (Area){.width = area.width}) + 4;
  area_take_top(&area, airy);
  area_take_top(&area, draw_ways_on(scene, area) + airy);
  draw_news(scene, area);
}

const Panel welcome_panel = {"", height, draw_welcome};
