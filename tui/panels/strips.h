// An array from its start to its end, coloured by NUMA node: that of its pages, or that of the
// threads that work on them.
#pragma once

#include "tui/panels/panel.h"

void draw_node_strip(const Machine *machine, Area strip, const int16_t *cells);
// `cpus` has each thread's.
void draw_thread_strip(const Machine *machine, Area strip, const int16_t *cells, const int *cpus,
                       int thread_count);
// With no room for the threads' own numbers, their nodes' stand for them.
static inline bool strip_is_crowded(const Machine *machine, int thread_count, int width) {
  return machine->node_count > 1 && 3 * thread_count > width;
}
