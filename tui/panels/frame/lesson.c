// A lesson's present step: what it says, what to look for, and what the figures then show.
#include "tui/panels/panel.h"

#include <math.h>

static int draw_passages(const Scene *scene, Area area, const char *seen, bool borne_out) {
  const Lesson *lesson = scene->lesson;
  const Step *step = &lesson->steps[lesson->at];
  Error passage;
  lesson_expand(lesson, lesson->at, step->passages[PASSAGE_TEXT], &passage);
  int y = draw_wrapped(area, ROLE_TITLE, passage.text);
  lesson_expand(lesson, lesson->at, step->passages[PASSAGE_LOOK], &passage);
  y = draw_statement(area, y, ROLE_KEY, "LOOK", ROLE_TEXT, passage.text);
  return draw_statement(area, y, borne_out ? ROLE_LOCAL : ROLE_LIMIT, borne_out ? "SO" : "BUT",
                        ROLE_TEXT, seen);
}

static Error conclusion(const Scene *scene, bool *borne_out) {
  const Lesson *lesson = scene->lesson;
  *borne_out = false;
  if (!settings_equal(&scene->settings, &lesson->steps[lesson->at].settings))
    return (Error){"The knobs are no longer this step's. Press u to undo a change."};
  if (!scene_is_current(scene) || !rates_known(&scene->snapshot->rates)) return (Error){""};
  return lesson_conclusion(lesson, lesson->at, borne_out);
}

// A row is kept for the conclusion, so that less moves when it comes.
static int height(const Scene *scene, int width, int room) {
  bool borne_out;
  Error seen = conclusion(scene, &borne_out);
  return 1 + draw_passages(scene, (Area){.width = width - 2, .height = room},
                           *seen.text ? seen.text : "…", borne_out);
}

static void draw_lesson(const Scene *scene, Area area) {
  const Lesson *lesson = scene->lesson;
  Area top = area_take_top(&area, 1);
  draw_rule(top, "");
  int x = draw(top, 1, 0, ROLE_KEY | INVERTED, " %d/%d ", lesson->at + 1, lesson->count);
  x = draw(top, x, 0, ROLE_TITLE, " %s ", lesson->steps[lesson->at].title);
  if (x + text_width(lesson->title) + 4 < top.width)
    draw_right(top, top.width - 1, 0, ROLE_DIM, " %s ", lesson->title);
  bool borne_out;
  Error seen = conclusion(scene, &borne_out);
  draw_passages(scene, area_part(area, 1, 0, area.width - 2, area.height), seen.text, borne_out);
}

const Panel lesson_panel = {"", height, draw_lesson};
