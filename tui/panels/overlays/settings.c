// The knobs that apply, with their values. One that cannot work here is greyed, and its reason
// given.
#include "tui/panels/keymap.h"
#include "tui/panels/panel.h"

#include <string.h>

enum { VALUES_AT = 18, FOOT_ROWS = 5 };

static int height(const Scene *scene, int width, int room) {
  KnobId used[MOST_KNOBS];
  (void)width, (void)room;
  return knobs_in_use(&scene->settings, used) + FOOT_ROWS;
}

// `refusal` is NULL but in the selected row. It is set to the reason for the first value that is
// greyed.
static void draw_values(const Scene *scene, Area row, KnobId knob, Error *refusal) {
  const char *present = settings_get(&scene->settings, knob);
  Ladder ladder = knob_ladder(scene->machine, &scene->settings, knob);
  ladder_add(&ladder, present);
  int first = 0, chosen = 0, x = 0;
  for (; chosen + 1 < ladder.count && ladder.values[chosen] != present; chosen++)
    x += text_width(ladder.values[chosen]) + 2;
  while (first < chosen && x + text_width(present) + 2 > row.width)
    x -= text_width(ladder.values[first++]) + 2;
  x = 0;
  for (int i = first; i < ladder.count; i++) {
    Settings changed = scene->settings;
    settings_change(&changed, knob, ladder.values[i]);
    Error error;
    bool possible = plan_possible(scene->machine, &changed, &error);
    if (possible && knob == KNOB_GPU && settings_on_gpu(&changed) && scene->no_gpu.s[0])
      possible = fail(&error, "%s", scene->no_gpu.s);
    if (!possible && refusal && !refusal->text[0]) *refusal = error;
    Style style = !possible                             ? ROLE_RULE
                  : i != chosen                         ? ROLE_TEXT
                  : settings_is_default(&changed, knob) ? ROLE_LOCAL
                                                        : ROLE_CHANGED;
    const char *marks = !possible ? "()" : i == chosen && !refusal ? "[]" : "  ";
    int end = draw(row, x, 0, style | (i == chosen && refusal ? INVERTED : 0), "%c%s%c", marks[0],
                   ladder.values[i], marks[1]);
    mark_button(area_part(row, x, 0, end - x, 1), (Button){CHOOSE_VALUE, i * MOST_KNOBS + knob});
    x = end;
  }
}

static void draw_row(const Scene *scene, Area row, KnobId knob, Error *refusal) {
  bool selected = knob == scene->knob;
  if (selected) draw_glyph(row, 0, 0, ROLE_TITLE, L'▸');
  if (knobs[knob].key) draw_glyph(row, 1, 0, ROLE_KEY, (wchar_t)knobs[knob].key);
  draw(row, 3, 0,
       selected                                ? ROLE_TITLE
       : !knob_is_idle(&scene->settings, knob) ? ROLE_TEXT
                                               : ROLE_DIM,
       "%s", knob_label(knob));
  mark_button(row, (Button){CHOOSE_KNOB, knob});
  Area values = area_part(row, VALUES_AT, 0, row.width, 1);
  if (selected && scene->typing) {
    int hidden = MAX((int)strlen(scene->typed.text) - values.width + 3, 0);
    draw_glyph(values, draw(values, 1, 0, ROLE_CHANGED, "%s", scene->typed.text + hidden), 0,
               ROLE_CHANGED | INVERTED, L' ');
  } else {
    draw_values(scene, values, knob, selected ? refusal : NULL);
  }
}

static Text description(const Scene *scene) {
  const Knob *knob = settings_knob(&scene->settings, scene->knob);
  const char *asked = settings_get(&scene->settings, scene->knob),
             *became = settings_get(&scene->snapshot->resolved, scene->knob);
  int choice = settings_choice(&scene->settings, scene->knob);
  Text line = text("%s.", knob->help);
  if (scene->typing) return text("%s. Type %s.", knob->help, knob->free_form);
  if (choice >= 0) text_add(&line, " %s: %s.", asked, knob->choices[choice].help);
  if (scene_is_current(scene) && scene->snapshot->thread_count && asked != became)
    text_add(&line, " Now %s.", became);
  if (knob_is_idle(&scene->settings, scene->knob))
    text_add(&line, " It acts only with gpu %s.", settings_on_gpu(&scene->settings) ? "off" : "on");
  return line;
}

static void draw_settings(const Scene *scene, Area area) {
  Area foot = area_take_bottom(&area, area.height > 2 * FOOT_ROWS ? FOOT_ROWS : 0);
  KnobId used[MOST_KNOBS];
  int count = knobs_in_use(&scene->settings, used), rows = MIN(area.height, count),
      first = CLAMP(scene_knob_row(scene, used, count) - rows / 2, 0, count - rows);
  Error refusal = {""};
  for (int y = 0; y < rows; y++)
    draw_row(scene, area_part(area, 0, y, area.width, 1), used[first + y], &refusal);
  Area rule = area_take_top(&foot, 1);
  draw_rule(rule, text("--%s", knobs[scene->knob].name).s + (scene->knob == KNOB_WORKLOAD ? 2 : 0));
  if (first + rows < count)
    draw_right(rule, rule.width - 1, 0, ROLE_DIM, " ↓ %d more ", count - first - rows);
  draw_wrapped(area_take_top(&foot, 2), ROLE_TEXT, description(scene).s);
  draw_wrapped(foot, ROLE_LIMIT, scene->message.s[0] ? scene->message.s : refusal.text);
}

const Panel settings_panel = {"Settings", height, draw_settings};
