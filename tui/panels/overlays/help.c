// Made from the knob and key tables, so that it cannot fall behind them.
#include "tui/panels/keymap.h"
#include "tui/panels/map/spots.h"
#include "tui/panels/panel.h"

enum { COLUMN_WIDTH = 37 };

static int draw_knob_keys(const Scene *scene, Area area, int y) {
  draw(area, 0, y++, ROLE_TITLE, "Knobs (a capital steps back)");
  EACH_KNOB (knob) {
    if (!knobs[knob].key || (scene_has_program(scene) && !knob_is_offered(knob, &scene->settings)))
      continue;
    draw_glyph(area, 0, y, ROLE_KEY, (wchar_t)knobs[knob].key);
    draw(area, 2, y++, ROLE_TEXT, "%s", settings_knob(&scene->settings, knob)->help);
  }
  return y;
}

static int draw_other_keys(const Scene *scene, Area area, int y) {
  draw(area, 0, y++, ROLE_TITLE, "Keys");
  for (const Binding *binding = keymap; binding < keymap + ACTION_COUNT; binding++) {
    if (!(binding->modes & scene_mode(scene))) continue;
    draw(area, 0, y, ROLE_KEY, "%s", binding->label);
    draw(area, 6, y++, ROLE_TEXT, "%s", binding->help);
  }
  return y;
}

// Returns the row after the last.
static int draw_page(const Scene *scene, Area area, int y) {
  int half = area.width / 2;
  if (scene_mode(scene) & (IN_WATCH | IN_REPLAY))
    y = draw_other_keys(scene, area, y);
  else if (half >= COLUMN_WIDTH)
    y = MAX(draw_knob_keys(scene, area, y),
            draw_other_keys(scene, area_part(area, half, 0, area.width, area.height), y));
  else
    y = draw_other_keys(scene, area, draw_knob_keys(scene, area, y) + 1);
  draw(area, 0, ++y, ROLE_TITLE, "The map (a folded cell shows its worst member)");
  int across = MAX(area.width / 24, 1);
  for (int i = 0; i < SPOT_KIND_COUNT; i++)
    spot_draw_legend(area, i % across * 24, y + 1 + i / across, (SpotKind)(SPOT_KIND_COUNT - 1 - i),
                     scene->machine);
  y += 1 + (int)divide_up(SPOT_KIND_COUNT, across);
  draw(area, 0, y + 1, ROLE_DIM,
       "Rates are medians of the last 3 s, ± half their interquartile range.");
  draw(area, 0, y + 2, ROLE_DIM,
       "✓ means that the result was checked, and ? that a figure cannot be seen.");
  return y + 3;
}

static int height(const Scene *scene, int width, int room) {
  return draw_page(scene, (Area){.width = width, .height = room}, 0);
}

static void draw_help(const Scene *scene, Area area) {
  draw_page(scene, area, -CLAMP(scene->scroll, 0, height(scene, area.width, 0) - area.height));
}

const Panel help_panel = {"Help", height, draw_help};
