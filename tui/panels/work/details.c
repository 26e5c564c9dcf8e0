// A workload's labelled fields, and what its compiler has said.
#include "tui/panels/work/views.h"

#include "engine/snapshot/facts.h"

#include <string.h>

// Lines keep their columns, since a compiler points into the one above. Returns how many there are.
static int draw_lines(Area area, const char *lines) {
  int y = 0;
  for (; *lines; y++) {
    int length = (int)strcspn(lines, "\n");
    bool is_error = memmem(lines, (size_t)length, "error", 5),
         is_warning = memmem(lines, (size_t)length, "warning", 7);
    Style style = *lines == ' ' ? ROLE_TEXT
                  : is_error    ? ROLE_SHARED
                  : is_warning  ? ROLE_LIMIT
                                : ROLE_DIM;
    if (*lines == ' ')
      draw(area, 0, y, style, "%.*s", length, lines);
    else
      y += MAX(draw_wrapped(area_part(area, 0, y, area.width, area.height), style,
                            text("%.*s", length, lines).s),
               1) -
           1;
    lines += length + (lines[length] == '\n');
  }
  return y;
}

static void draw_messages(const Scene *scene, Area area) {
  const char *messages = scene->snapshot->messages;
  int more = draw_lines((Area){.width = area.width}, messages) - area.height;
  if (more > 0)
    draw(area_take_bottom(&area, 1), 0, 0, ROLE_DIM, "%d more lines; numawhy run prints them all",
         more + 1);
  draw_lines(area, messages);
}

const Panel messages_panel = {"The compiler says", NULL, draw_messages};

// Returns the rows that they take.
static int draw_fields(const Snapshot *snapshot, Area area) {
  Labelled items[MOST_LABELLED];
  int count = facts_labelled(snapshot->facts_kind, snapshot->facts, items), width = 0, y = 0;
  for (int i = 0; i < count; i++) width = MAX(width, text_width(items[i].field->label));
  for (int i = 0; i < count; i++) {
    if (!*labelled_value(&items[i])) continue;
    draw(area, 0, y, ROLE_DIM, "%s", items[i].field->label);
    draw(area, width + 2, y++, ROLE_TEXT, "%s", labelled_value(&items[i]));
  }
  if (!y) draw(area, 0, y++, ROLE_DIM, "This view shows the workload's details while it runs.");
  return y;
}

static int height(const Scene *scene, int width, int room) {
  const char *messages = scene->snapshot->messages;
  int rows = draw_fields(scene->snapshot, (Area){.width = width});
  return messages
             ? MAX(MIN(rows + 1 + draw_lines((Area){.width = width}, messages), room), rows + 4)
             : rows;
}

static void draw_details(const Scene *scene, Area area) {
  area_take_top(&area, draw_fields(scene->snapshot, area) + 1);
  if (scene->snapshot->messages) draw_messages(scene, area);
}

const Panel details_panel = {"Details", height, draw_details};
