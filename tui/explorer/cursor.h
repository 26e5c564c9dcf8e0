// What the arrow keys, and the keys for the views, do.
#pragma once

#include "tui/panels/scene.h"

// How far a key moves in a list, in which a row has so many entries. 0 for any other key.
int step_of(int key, int in_a_row);

// Selects, scrolls, or with Escape unselects.
void cursor_move(Scene *scene, int key);
// For a digit or a tab.
void choose_view(Scene *scene, int key);
