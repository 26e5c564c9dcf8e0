#include "tui/panels/strips.h"

// Where there are no colours, labels of one digit stand side by side; else they need gaps.
static void draw_stretch(Area strip, int begin, int end, int node, int label, int most_labels) {
  Text name = text("%d", label);
  int spare = end - begin - text_width(name.s);
  wchar_t texture = L" ·:"[MAX(node, 0) / SERIES_COUNT % 3]; // where the colours begin again
  for (int y = 0; y < strip.height; y++) {
    draw_run(strip, begin, y, end - begin, label < 0 ? ROLE_RULE : node_style(node) | INVERTED,
             label < 0 ? L'░' : texture);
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

static void draw_band(Area strip, int begin, int end, const char *label) {
  int spare = end - begin - text_width(label);
  for (int y = 0; y < strip.height; y++)
    draw_run(strip, begin, y, end - begin, ROLE_DIM | INVERTED, spare >= 0 ? L' ' : L'~');
  if (spare >= 0)
    draw(strip, begin + spare / 2, (strip.height - 1) / 2, ROLE_DIM | INVERTED, "%s", label);
}

// Returns the value at a column, and moves past all that follow with the same.
static int take_stretch(Area strip, const int16_t *cells, int *column) {
  int value = cells[*column * STRIP_CELLS / strip.width];
  while (*column < strip.width && cells[*column * STRIP_CELLS / strip.width] == value) ++*column;
  return value;
}

// Moves past stretches that are too short to read, if the same values keep coming back. Returns how
// many values those are, or 0.
static int take_speckles(Area strip, const int16_t *cells, int *column) {
  enum { LEGIBLE = 3, LEAST_RETURNS = 6 }; // columns; stretches
  IdSet values = {0};
  int cell = *column * STRIP_CELLS / strip.width, stretches = 0;
  for (int end = cell; cell < STRIP_CELLS; cell = end, stretches++) {
    while (end < STRIP_CELLS && cells[end] == cells[cell]) end++;
    if (cells[cell] < 0 ||
        (end - cell) * strip.width >= MAX(LEGIBLE * STRIP_CELLS, (LEGIBLE + 1) * strip.width))
      break;
    idset_add(&values, cells[cell]);
  }
  if (stretches - idset_count(&values) < LEAST_RETURNS) return 0;
  *column = MAX((int)divide_up((int64_t)cell * strip.width, STRIP_CELLS), *column + 1);
  return idset_count(&values);
}

// `cpus` is NULL if the cells hold NUMA nodes.
static void draw_cells(const Machine *machine, Area strip, const int16_t *cells, const int *cpus,
                       int thread_count) {
  for (int begin = 0, end = 0; begin < strip.width; begin = end) {
    int mixed = take_speckles(strip, cells, &end),
        value = mixed ? 0 : take_stretch(strip, cells, &end);
    if (mixed)
      draw_band(strip, begin, end,
                text("spread over %d %s", mixed, cpus ? "threads" : "NUMA nodes").s);
    else if (value == EVERY_THREAD)
      draw_band(strip, begin, end, "any thread, anywhere");
    else if (!cpus || value < 0)
      draw_node(machine, strip, begin, end, value);
    else
      draw_stretch(strip, begin, end, machine_home(machine, cpus[value]), value, thread_count);
  }
}

void draw_node_strip(const Machine *machine, Area strip, const int16_t *cells) {
  draw_cells(machine, strip, cells, NULL, 0);
}

void draw_thread_strip(const Machine *machine, Area strip, const int16_t *cells, const int *cpus,
                       int thread_count) {
  bool crowded = strip_is_crowded(machine, thread_count, strip.width);
  int16_t shown[STRIP_CELLS];
  for (int i = 0; i < STRIP_CELLS; i++)
    shown[i] = (int16_t)(cells[i] >= thread_count   ? -1
                         : crowded && cells[i] >= 0 ? machine_home(machine, cpus[cells[i]])
                                                    : cells[i]);
  draw_cells(machine, strip, shown, crowded ? NULL : cpus, thread_count);
}
