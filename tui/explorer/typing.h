// The line that the user types: a knob's value, a search or a filter.
#pragma once

#include "tui/explorer/explorer.h"

void typing_begin(Scene *scene, Typing what);
// False if the key is none for that, and keeps its usual meaning.
bool typing_press(Explorer *explorer, int key);
