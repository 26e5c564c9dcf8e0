// The top line: which machine, and what the engine is doing.
#include "tui/panels/panel.h"

#include <string.h>

static const char *state(const Scene *scene, Style *style) {
  static const struct {
    const char *word;
    Role role;
  } states[] = {
      [PHASE_IDLE] = {"idle", ROLE_DIM},           [PHASE_PREPARING] = {"preparing", ROLE_CHANGED},
      [PHASE_RUNNING] = {"running ✓", ROLE_LOCAL}, [PHASE_PAUSED] = {"paused", ROLE_CHANGED},
      [PHASE_REFUSED] = {"refused", ROLE_SHARED},  [PHASE_FAILED] = {"check failed ✗", ROLE_SHARED},
      [PHASE_PLANNED] = {"planned", ROLE_MODEL},   [PHASE_WATCHING] = {"watching", ROLE_PAGES},
  };
  Phase phase = scene->snapshot->phase;
  if (!scene_is_current(scene) && !scene->machine->modelled)
    phase = scene->running ? PHASE_PREPARING : phase == PHASE_IDLE ? PHASE_IDLE : PHASE_PAUSED;
  if (scene_has_program(scene)) {
    *style = scene_program_runs(scene) ? ROLE_LOCAL : ROLE_CHANGED;
    return scene_program_runs(scene) ? "running" : "ended";
  }
  if (scene->watching) phase = PHASE_WATCHING;
  if (scene_mode(scene) == IN_MONITOR) phase = PHASE_IDLE;
  if (scene->watching && scene->replay.active) {
    *style = ROLE_DIM;
    return "a recorded job";
  }
  if (phase == PHASE_RUNNING && scene->snapshot->unchecked) {
    *style = ROLE_LIMIT;
    return "running, unchecked";
  }
  *style = states[phase].role;
  return states[phase].word;
}

// What follows the workload's name: its file, or its type.
static Text variant(const Settings *settings) {
  if (settings_source(settings)) return text(" %.20s", basename(settings_source(settings)));
  return knob_applies(KNOB_TYPE, settings_workload(settings))
             ? text(" %s", settings_get(settings, KNOB_TYPE))
             : (Text){""};
}

static void draw_header(const Scene *scene, Area area) {
  const Machine *machine = scene->machine;
  Style style;
  const char *word = state(scene, &style);
  int x = draw(area, 0, 0, ROLE_BRAND, " numawhy ");
  if (machine->modelled) x = draw(area, x, 0, ROLE_MODEL | INVERTED, " MODEL ");
  if (scene->replay.active) x = draw(area, x, 0, ROLE_LIMIT | INVERTED, " REPLAY ");
  if (scene->recording) x = draw(area, x, 0, ROLE_SHARED | INVERTED, " REC ");
  int end = area.width;
  if (!machine->modelled) {
    end = draw_right(area, area.width - 1, 0, style, "%s", word);
    if (scene->command) end = draw_right(area, end, 0, ROLE_TEXT, "%.20s · ", scene->command);
    if (!scene->watching && scene_mode(scene) != IN_MONITOR &&
        (scene->running || scene->snapshot->phase != PHASE_IDLE))
      end = draw_right(area, end, 0, ROLE_TEXT, "%s%s%s · ",
                       settings_get(&scene->settings, KNOB_WORKLOAD), variant(&scene->settings).s,
                       settings_on_gpu(&scene->settings) ? " on GPU" : "");
  }
  Area middle = area_part(area, x + 1, 0, end - x - 2, 1);
  Text summary = machine_summary(machine);
  int name_width =
      MIN(text_width(machine->name), MAX(middle.width - text_width(summary.s) - 3, 10));
  draw(area_part(middle, 0, 0, name_width, 1), 0, 0, ROLE_TITLE, "%s", machine->name);
  // What does not fit goes part by part from the left, where the least is said.
  const char *shown = summary.s;
  while (shown && name_width + 3 + text_width(shown) > middle.width)
    shown = (shown = strstr(shown, " · ")) ? shown + strlen(" · ") : NULL;
  if (shown) draw(middle, name_width, 0, ROLE_DIM, " · %s", shown);
}

const Panel header_panel = {"", NULL, draw_header};
