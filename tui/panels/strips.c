#include "tui/panels/strips.h"

// Labels of one digit can stand side by side; longer ones need a gap.
static void draw_stretch(Area strip, int begin, int end, int node, int label, int most_labels) {
  Text name = text("%d", label);
  for (int y = 0; y < strip.height; y++) {
    draw_run(strip, begin, y, end - begin, label < 0 ? ROLE_RULE : node_style(node) | INVERTED,
             label < 0 ? L'░' : L' ');
    if (label >= 0 && begin && end - begin > text_width(name.s))
      draw_glyph(strip, begin, y, node_style(node) | INVERTED, L'▏');
  }
  int spare = end - begin - text_width(name.s);
  if (label >= 0 && spare >= (most_labels > 10))
    draw(strip, begin + (spare + 1) / 2, (strip.height - 1) / 2, node_style(node) | INVERTED, "%s",
         name.s);
}

static void draw_node(const Machine *machine, Area strip, int begin, int end, int node) {
  draw_stretch(strip, begin, end, node, node < 0 ? -1 : machine->nodes[node].id,
               machine->nodes[machine->node_count - 1].id + 1);
}

static void draw_every_thread(Area strip, int begin, int end) {
  static const char label[] = "all threads, all over it";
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
  for (int begin = 0, end = 0; begin < strip.width; begin = end) {
    int thread = take_stretch(strip, cells, &end);
    bool known = thread >= 0 && thread < thread_count;
    int node = known ? machine_home(machine, cpus[thread]) : -1;
    if (thread == EVERY_THREAD)
      draw_every_thread(strip, begin, end);
    else if (known && (node < 0 || !strip_is_crowded(machine, thread_count, strip.width)))
      draw_stretch(strip, begin, end, node, thread, thread_count);
    else
      draw_node(machine, strip, begin, end, node);
  }
}
