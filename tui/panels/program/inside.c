#include "tui/panels/program/inside.h"

static Text why_unsampled(const Scene *scene) {
  const ProgramView *program = scene->snapshot->program;
  if (program && !program->sampler && program->unseen.count)
    return text("Not seen: %s", program->unseen.lines[0].s);
  if (!program && has_several_jobs(scene->snapshot))
    return text("This view looks inside one job. Press j to pick one.");
  return scene->snapshot->process_count ? text("Sampling… Only threads that run give samples.")
                                        : text("Nothing was sampled.");
}

const ProgramView *program_to_draw(const Scene *scene, Area area, int count, const char *absent) {
  const ProgramView *program = scene->snapshot->program;
  if (count) return program;
  draw_wrapped(area, ROLE_DIM, program && program->samples ? absent : why_unsampled(scene).s);
  return NULL;
}

Window list_window(const Scene *scene, Area *area, int count, int rows_each, const char *what) {
  if (count * rows_each <= area->height) return (Window){0, count};
  Area foot = area_take_bottom(area, 1);
  int shown = MIN(MAX(area->height / rows_each, 1), count),
      first = scroll_list(*area, scene->scroll, -1, shown, count);
  if (scene->printed)
    draw(foot, 0, 0, ROLE_DIM, "and %d more %s%s, which --format json lists", count - shown, what,
         plural(count - shown));
  else
    draw(foot, 0, 0, ROLE_DIM, "%d of %d %ss; ↑ and ↓ scroll", shown, count, what);
  return (Window){first, shown};
}

int wrapped_rows(int width, const char *sentence) {
  return *sentence ? draw_wrapped((Area){.width = width}, ROLE_TEXT, sentence) : 0;
}

Text tail_text(const char *string, int width) {
  if (text_width(string) <= width) return text("%s", string);
  while (*string && (text_width(string) >= width || (*string & 0xc0) == 0x80)) string++;
  return text("…%s", string);
}
