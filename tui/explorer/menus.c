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
  free(explorer->choices.list);
  repin_free(&explorer->proposed);
  explorer->scene.menu = (Menu){0};
  explorer->choices = (Census){0};
  explorer->scene.overlay = OVERLAY_NONE;
}

void menu_press(Explorer *explorer, int key) {
  bool question = explorer->scene.overlay == OVERLAY_QUESTION,
       agreed = key == (question ? 'y' : INPUT_ENTER);
  if (!agreed && key != INPUT_ESCAPE && key != 'q' && key != (question ? 'n' : 'j')) return;
  explorer->chosen(explorer, agreed ? explorer->scene.menu.cursor : -1);
  explorer->quit |= key == 'q' && !explorer->program.steering; // which that would end
  menu_close(explorer);
}
