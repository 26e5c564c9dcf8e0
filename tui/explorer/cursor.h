// What the arrow keys, and the keys for the views, do.
#pragma once

#include "tui/panels/scene.h"

// Selects, scrolls, or with Escape unselects.
void cursor_move(Scene *scene, int key);
// For a digit or a tab.
void choose_view(Scene *scene, int key);
