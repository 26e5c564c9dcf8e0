#include "tui/explorer/typing.h"

#include "tui/display/terminal.h"
#include "tui/explorer/changes.h"
#include "tui/explorer/monitor.h"

#include <string.h>

enum { LONGEST_SEARCH = 48 };

// A search and a filter take effect with each letter.
static void follow(Scene *scene) {
  if (scene->typing == TYPING_VALUE) return;
  *(scene->typing == TYPING_FILTER ? &scene->processes.filter : &scene->search) =
      text("%s", scene->typed.text);
  scene->help_scroll = 0;
  if (scene->typing == TYPING_SEARCH && !scene->overlay && *scene->search.s)
    monitor_find(scene, false);
}

void typing_begin(Scene *scene, Typing what) {
  scene->typing = what;
  error_set(&scene->typed, "%s", what == TYPING_FILTER ? scene->processes.filter.s : "");
  follow(scene);
}

static void erase_last_character(char *typed, size_t length) {
  while (length && (typed[--length] & 0xc0) == 0x80) continue; // UTF-8's continuation bytes
  typed[length] = '\0';
}

bool typing_press(Explorer *explorer, int key) {
  Scene *scene = &explorer->scene;
  char *typed = scene->typed.text;
  bool is_value = scene->typing == TYPING_VALUE;
  size_t length = strlen(typed), most = is_value ? sizeof scene->typed.text - 1 : LONGEST_SEARCH;
  if (key == INPUT_ENTER) {
    follow(scene);
    if (!is_value || !length || change_knob(explorer, scene->knob, typed))
      scene->typing = TYPING_NOTHING;
    return true;
  }
  if (key >= INPUT_UP && (!is_value || key == INPUT_F10)) return false;
  if (key == INPUT_ESCAPE)
    *typed = '\0';
  else if (key == INPUT_BACKSPACE)
    erase_last_character(typed, length);
  else if (key < ' ' || key >= INPUT_UP)
    scene->message = text("Type the text, and then press Enter. Esc cancels.");
  else if (length < most)
    memcpy(typed + length, (char[]){(char)key, '\0'}, 2);
  else
    scene->message = text("That is the limit of %zu bytes.", most);
  follow(scene);
  if (key == INPUT_ESCAPE) scene->typing = TYPING_NOTHING;
  return true;
}
