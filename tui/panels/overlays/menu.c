// A list to choose from, or to read through.
#include "tui/panels/keymap.h"
#include "tui/panels/panel.h"

// Returns the rows that it takes.
static int warn(const Menu *menu, Area area) {
  if (!*menu->warning.s) return 0;
  return 1 +
         draw_wrapped(area_part(area, 2, 0, area.width, area.height), ROLE_LIMIT, menu->warning.s);
}

static int height(const Scene *scene, int width, int room) {
  return MIN(draw_wrapped((Area){.width = width - 2}, ROLE_DIM, scene->menu.heading.s) +
                 warn(&scene->menu, (Area){.width = width}) + scene->menu.count,
             room);
}

static void draw_menu(const Scene *scene, Area area) {
  const Menu *menu = &scene->menu;
  area_take_top(&area, warn(menu, area));
  area_take_top(&area, draw_wrapped(area_part(area, 2, 0, area.width, area.height), ROLE_DIM,
                                    menu->heading.s));
  int rows = MIN(area.height, menu->count),
      first = CLAMP(menu->cursor - rows / 2, 0, menu->count - rows);
  for (int y = 0; y < rows; y++) {
    bool selected =
        first + y == menu->cursor && (scene->overlay == OVERLAY_PICKER || rows < menu->count);
    if (selected) draw_glyph(area, 0, y, ROLE_KEY, L'▸');
    draw(area, 2, y, selected ? ROLE_TITLE : ROLE_TEXT, "%s", menu->lines[first + y].s);
    if (scene->overlay == OVERLAY_PICKER)
      mark_button(area_part(area, 0, y, area.width, 1), (Button){CHOOSE_LINE, first + y});
  }
}

const Panel menu_panel = {"", height, draw_menu};
