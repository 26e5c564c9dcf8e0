#include "tui/panels/keymap.h"
#include "tui/panels/panel.h"

static int draw_hint(Area area, int x, const char *key, const char *word) {
  return draw(area, draw(area, x, 0, ROLE_KEY, "%s", key), 0, ROLE_DIM, " %s", word) + 3;
}

static const char *word_of(const Scene *scene, Action action) {
  if (action != ACTION_RUN) return keymap[action].word;
  return scene->replay.active ? (scene->replay.paused ? "play" : "pause")
         : scene->running     ? "pause"
                              : "run";
}

static void draw_actions(const Scene *scene, Area area) {
  bool shown[ACTION_COUNT] = {0};
  int room = area.width + 3, x = 0;
  for (int priority = keymap[ACTION_QUIT].priority; priority >= 0; priority--) {
    for (Action action = 0; action < ACTION_COUNT; action++) {
      if (keymap[action].priority != priority || !(keymap[action].modes & scene_mode(scene)))
        continue;
      room -= draw_hint((Area){0}, 0, keymap[action].label, keymap[action].word);
      shown[action] = room >= 0;
    }
  }
  for (Action action = 0; action < ACTION_COUNT; action++)
    if (shown[action]) x = draw_hint(area, x, keymap[action].label, word_of(scene, action));
}

static void draw_keys(const Scene *scene, Area area) {
  int x = 0;
  if (scene->typing) {
    draw_hint(area, draw_hint(area, 0, "Enter", "accept"), "Esc", "cancel");
  } else if (scene->overlay == OVERLAY_SETTINGS) {
    x = draw_hint(area, draw_hint(area, x, "↑↓", "knob"), "←→", "value");
    if (settings_knob(&scene->settings, scene->knob)->free_form)
      x = draw_hint(area, x, "Enter", "type a value");
    draw_hint(area, x, "Esc", "close");
  } else if (scene->overlay == OVERLAY_PICKER) {
    draw_hint(area, draw_hint(area, draw_hint(area, x, "↑↓", "move"), "Enter", "choose"), "Esc",
              "close");
  } else if (scene->overlay == OVERLAY_QUESTION) {
    x = draw_hint(area, draw_hint(area, x, "y", scene->menu.yes), "n", scene->menu.no);
    if (scene->menu.count) draw_hint(area, x, "↑↓", "scroll");
  } else if (scene->overlay) {
    draw_hint(area, draw_hint(area, x, scene->overlay == OVERLAY_HELP ? "↑↓" : "←↑↓→", "move"),
              "Esc", "close");
  } else {
    draw_actions(scene, area);
  }
}

const Panel key_panel = {"", NULL, draw_keys};
