#include "tui/explorer/menus.h"

#include "tui/display/terminal.h"

#include <stdlib.h>

void menu_open(Explorer *explorer, Overlay overlay, Menu menu, Chosen *chosen) {
  explorer->scene.menu = menu;
  explorer->scene.overlay = overlay;
  explorer->chosen = chosen;
}

void menu_close(Explorer *explorer) {
  free(explorer->scene.menu.lines);
  repin_free(&explorer->proposed);
  explorer->scene.menu = (Menu){0};
  explorer->scene.overlay = OVERLAY_NONE;
}

void menu_press(Explorer *explorer, int key) {
  Menu *menu = &explorer->scene.menu;
  if (menu->slide && (key == INPUT_PAGE_DOWN || key == INPUT_RIGHT)) key = INPUT_ENTER;
  bool question = explorer->scene.overlay == OVERLAY_QUESTION,
       agreed = key == (question ? 'y' : INPUT_ENTER), quits = key == 'q' || key == INPUT_F10;
  if (step_of(key, 1) && menu->count) {
    menu->cursor = CLAMP(menu->cursor + step_of(key, 1), 0, menu->count - 1);
  } else if (agreed || quits || key == INPUT_ESCAPE || (question && key == 'n')) {
    explorer->chosen(explorer, agreed ? menu->cursor : -1);
    explorer->quit |= quits && !explorer->program.steering; // which that would end
    menu_close(explorer);
  } else {
    explorer->scene.message =
        text(question ? "Press y or n." : "Press Enter to choose, or Esc to close.");
  }
}
