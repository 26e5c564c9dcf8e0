#include "tui/panels/strips.h"

#include <stdlib.h>

// Where there are no colours, labels of one digit stand side by side; else they need gaps.
static void draw_stretch(Area strip, int begin, int end, int node, int label, int most_labels) {
  Text name = text("%d", label);
  int spare = end - begin - text_width(name.s);
  for (int y = 0; y < strip.height; y++) {
    draw_run(strip, begin, y, end - begin, label < 0 ? ROLE_RULE : node_style(node) | INVERTED,
             label < 0 ? L'░' : L' ');
    if (label >= 0 && begin && spare > 0)
      draw_glyph(strip, begin, y, node_style(node) | INVERTED, L'▏');
  }
  if (label >= 0 && spare >= (area_has_colours(strip) ? 2 : most_labels > 10))
    draw(strip, begin + (spare + 1) / 2, (strip.height - 1) / 2, node_style(node) | INVERTED, "%s",
         name.s);
}

static void draw_node(const Machine *machine, Area strip, int begin, int end, int node) {
  draw_stretch(strip, begin, end, node, node < 0 ? -1 : machine->nodes[node].id,
               machine->nodes[machine->node_count - 1].id + 1);
}

static void draw_every_thread(Area strip, int begin, int end) {
  static const char label[] = "any thread, anywhere";
  int spare = end - begin - text_width(label);
  for (int y = 0; y < strip.height; y++)
    draw_run(strip, begin, y, end - begin, ROLE_OTHER | INVERTED, L' ');
  if (spare >= 0)
    draw(strip, begin + spare / 2, (strip.height - 1) / 2, ROLE_OTHER | INVERTED, label);
}

// Returns the value at a column, and moves past all that follow with the same.
static int take_stretch(Area strip, const int16_t *cells, int *column) {
  int value = cells[*column * STRIP_CELLS / strip.width];
  while (*column < strip.width && cells[*column * STRIP_CELLS / strip.width] == value) ++*column;
  return value;
}

void draw_node_strip(const Machine *machine, Area strip, const int16_t *cells) {
  for (int begin = 0, end = 0; begin < strip.width; begin = end) {
    int node = take_stretch(strip, cells, &end);
    draw_node(machine, strip, begin, end, node);
  }
}

void draw_thread_strip(const Machine *machine, Area strip, const int16_t *cells, const int *cpus,
                       int thread_count) {
  bool crowded = strip_is_crowded(machine, thread_count, strip.width);
  int16_t shown[STRIP_CELLS]; // threads, or in a crowd their NUMA nodes
  for (int i = 0; i < STRIP_CELLS; i++)
    shown[i] = (int16_t)(cells[i] >= thread_count   ? -1
                         : crowded && cells[i] >= 0 ? machine_home(machine, cpus[cells[i]])
                                                    : cells[i]);
  for (int begin = 0, end = 0; begin < strip.width; begin = end) {
    int value = take_stretch(strip, shown, &end);
    if (value == EVERY_THREAD)
      draw_every_thread(strip, begin, end);
    else if (crowded || value < 0)
      draw_node(machine, strip, begin, end, value);
    else
      draw_stretch(strip, begin, end, machine_home(machine, cpus[value]), value, thread_count);
  }
}

typedef struct {
  int16_t home, thread, node;
} Sample;

static int compare_samples(const void *left, const void *right) {
  const Sample *a = left, *b = right;
  return a->home != b->home       ? a->home - b->home
         : a->thread != b->thread ? a->thread - b->thread
                                  : a->node - b->node;
}

bool sort_if_speckled(const Machine *machine, ArrayView *array, const int *cpus, int thread_count,
                      int width) {
  enum { LEAST_STRETCH = 4 }; // columns, on average
  bool crowded = strip_is_crowded(machine, thread_count, width);
  Sample samples[STRIP_CELLS];
  int16_t stand_ins[MOST_NODES]; // a thread of each NUMA node
  int stretches = 0;
  for (int i = 0; i < STRIP_CELLS; i++) {
    int16_t thread = array->thread[i];
    int home = thread >= 0 && thread < thread_count ? machine_home(machine, cpus[thread]) : -1;
    if (home >= 0) stand_ins[home] = thread;
    samples[i] =
        (Sample){(int16_t)home, (int16_t)(crowded && home >= 0 ? 0 : thread), array->node[i]};
    stretches += !i || compare_samples(&samples[i - 1], &samples[i]);
  }
  if (LEAST_STRETCH * stretches <= MIN(width, STRIP_CELLS / 2)) return false;
  qsort(samples, STRIP_CELLS, sizeof *samples, compare_samples);
  for (int i = 0; i < STRIP_CELLS; i++) {
    array->thread[i] =
        (int16_t)(crowded && samples[i].home >= 0 ? stand_ins[samples[i].home] : samples[i].thread);
    array->node[i] = samples[i].node;
  }
  return true;
}
