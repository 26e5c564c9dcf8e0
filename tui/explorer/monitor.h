// What keys and clicks do to the monitor's list of processes.
#pragma once

#include "tui/explorer/explorer.h"

// Ends the experiment, or the watching.
void monitor_open(Explorer *explorer);

void monitor_move(Scene *scene, int by);
// Selects the first process that matches the search, from the selected one on, or after that.
void monitor_find(Scene *scene, bool after);
// The same column again reverses the order.
void monitor_sort(Scene *scene, Column column);
void monitor_watch_chosen(Explorer *explorer);
void monitor_offer_models(Explorer *explorer);
