// The knobs that have keys, and any other that is not at its default.
#include "tui/panels/keymap.h"
#include "tui/panels/panel.h"

#include <string.h>

static Text shown_value(const Scene *scene, KnobId knob) {
  const Snapshot *snapshot = scene->snapshot;
  bool resolved = scene_is_current(scene) && snapshot->thread_count &&
                  settings_equal(&snapshot->asked, &scene->settings) &&
                  settings_choice(&scene->settings, knob) >= 0;
  const char *value = settings_get(resolved ? &snapshot->resolved : &scene->settings, knob);
  int64_t count;
  if (knob == KNOB_SIZE && parse_count(value, &count) && count >= 1 << 16 && !(count & (count - 1)))
    return text("2^%d", __builtin_ctzll((unsigned long long)count));
  value = knobs[knob].path ? basename(value) : value;
  return strlen(value) > 24 ? text("%.21s…", value) : text("%s", value);
}

// Returns the rows used. Only the first `named` have their names.
static int draw_knobs(const Scene *scene, Area area, int named) {
  int x = 0, y = 0;
  EACH_KNOB (knob) {
    bool terse = named-- <= 0,
         changed = knob != KNOB_WORKLOAD && !settings_is_default(&scene->settings, knob);
    if (!knob_applies(knob, settings_workload(&scene->settings)) ||
        (!changed && (!knobs[knob].key || knob_is_idle(&scene->settings, knob))))
      continue;
    Text key = knobs[knob].key ? text("%c ", knobs[knob].key) : (Text){""},
         value = shown_value(scene, knob);
    Text label = knobs[knob].key && (terse || knob == KNOB_WORKLOAD)
                     ? (Text){""}
                     : text("%s ", knob_label(knob));
    if (x && x + text_width(key.s) + text_width(label.s) + text_width(value.s) > area.width) {
      x = 0;
      y++;
    }
    int end = draw(area, draw(area, x, y, ROLE_KEY, "%s", key.s), y, ROLE_DIM, "%s", label.s);
    end = draw(area, end, y, changed ? ROLE_CHANGED : ROLE_TEXT, "%s", value.s);
    mark_button(area_part(area, x, y, end - x, 1),
                knobs[knob].key ? (Button){knobs[knob].key} : (Button){CHOOSE_KNOB, knob});
    x = end + (area.width < 90 ? 2 : 3);
  }
  return y + 1;
}

static int height(const Scene *scene, int width, int room) {
  return draw_knobs(scene, (Area){.width = width, .height = room}, knob_count);
}

static void draw_bar_of_knobs(const Scene *scene, Area area) {
  int named = knob_count;
  while (named && draw_knobs(scene, (Area){.width = area.width}, named) > area.height) named--;
  draw_knobs(scene, area, named);
}

const Panel knob_panel = {"", height, draw_bar_of_knobs};
