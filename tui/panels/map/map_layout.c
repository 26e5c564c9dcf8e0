#include "tui/panels/map/map_layout.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_COLUMNS = 12, SOCKET_WIDTH = 7, WAITING_WIDTH = 9, FEW_CPUS = 64, NOTE_WIDTH = 12 };

// The richest first. A tile's width is its least: it grows to fill the card.
static const struct {
  Form form;
  Level level;
  int width, height;
} forms[] = {
    {FORM_TILE, LEVEL_CPU, 30, 9},  {FORM_TILE, LEVEL_CPU, 22, 6}, {FORM_TILE, LEVEL_CPU, 16, 4},
    {FORM_TILE, LEVEL_CPU, 11, 4},  {FORM_LABEL, LEVEL_CPU, 5, 2}, {FORM_LABEL, LEVEL_CPU, 4, 2},
    {FORM_GLYPH, LEVEL_CPU, 2, 1},  {FORM_GLYPH, LEVEL_CPU, 1, 1}, {FORM_GLYPH, LEVEL_CORE, 2, 1},
    {FORM_GLYPH, LEVEL_CORE, 1, 1}, {FORM_GLYPH, LEVEL_LLC, 1, 1}, {FORM_GLYPH, LEVEL_DOMAIN, 1, 1},
};

// How many CPUs from `cpu` on, within the card, are in the same group.
static int group_length(const MapLayout *layout, const Card *card, int cpu, Level level) {
  const Cpu *cpus = layout->machine->cpus;
  int end = cpu + 1;
  while (end < card->first_cpu + card->cpu_count &&
         cpus[end].group[level] == cpus[cpu].group[level])
    end++;
  return end - cpu;
}

// Cells stand in bunches: the siblings of a core, or else the cores of a cache.
static Level bunch_level(const MapLayout *layout) {
  const int *groups = layout->machine->group_count;
  if (layout->form == FORM_TILE) return LEVEL_DOMAIN;
  if (layout->level == LEVEL_CPU && groups[LEVEL_CORE] < groups[LEVEL_CPU]) return LEVEL_CORE;
  return layout->level < LEVEL_LLC ? LEVEL_LLC : LEVEL_DOMAIN;
}

bool map_next_cell(const MapLayout *layout, const Card *card, MapCell *cell) {
  bool first = !cell->cpu_count;
  int cpu = first ? card->first_cpu : cell->first_cpu + cell->cpu_count;
  if (cpu >= card->first_cpu + card->cpu_count) return false;
  int length = group_length(layout, card, cpu, layout->level), needed = layout->cell_width;
  int x = first ? 0 : cell->x + layout->cell_width, y = cell->y;
  const Cpu *cpus = layout->machine->cpus;
  Level bunch = bunch_level(layout);
  if (!first && cpus[cpu].group[bunch] != cpus[cpu - 1].group[bunch]) {
    int whole = group_length(layout, card, cpu, bunch) / length * layout->cell_width;
    needed = whole <= layout->cells_width ? whole : needed;
    x++;
  }
  bool wraps = !first && x + needed > layout->cells_width;
  *cell = (MapCell){cpu, length, wraps ? 0 : x, wraps ? y + layout->cell_height : y};
  return true;
}

// The rows of the tallest card's cells; sets the width of the widest.
static int measure_cells(const MapLayout *layout, int *width) {
  int rows = 1;
  *width = 0;
  for (const Card *card = layout->cards; card < layout->cards + layout->card_count; card++) {
    for (MapCell cell = {0}; map_next_cell(layout, card, &cell);) {
      rows = MAX(rows, cell.y + layout->cell_height);
      *width = MAX(*width, cell.x + layout->cell_width);
    }
  }
  return rows;
}

// Narrows the cells as far as costs no row, so that they wrap evenly. Returns the rows.
static int wrap_evenly(MapLayout *layout) {
  int width, rows = measure_cells(layout, &width), best = width;
  while (rows > layout->cell_height && best > layout->cell_width) {
    layout->cells_width = best - 1;
    if (measure_cells(layout, &width) > rows) break;
    best = width;
  }
  layout->cells_width = best;
  return rows;
}

static int take_if_spare(int *spare, int wanted) {
  if (*spare < wanted) return 0;
  *spare -= wanted;
  return wanted;
}

static bool arrange_tiles(MapLayout *layout) {
  layout->cells_width = layout->card_width;
  if (layout->card_width < MAX(layout->cell_width, 34) || layout->machine->cpu_count > FEW_CPUS)
    return false;
  layout->card_height = 1 + wrap_evenly(layout);
  int across = MAX(layout->cells_width / layout->cell_width, 1);
  layout->cell_width = MIN((layout->card_width + (layout->card_width / across > 16)) / across,
                           8 * layout->cell_height + 8);
  layout->cells_width = across * layout->cell_width;
  return true;
}

static bool arrange_rows(MapLayout *layout) {
  const Machine *machine = layout->machine;
  bool alone = layout->columns == 1;
  layout->node_width = alone || layout->card_width > 36                  ? 6
                       : machine->nodes[machine->node_count - 1].id > 99 ? 4
                                                                         : 3;
  int least_bar = alone ? 8 : 0,
      room = layout->card_width - layout->node_width - SHARE_WIDTH - least_bar;
  if (room < layout->cell_width) return false;
  layout->cells_width = room;
  int rows = wrap_evenly(layout);
  if (layout->card_count > machine->group_count[LEVEL_DOMAIN])
    layout->cells_width = MAX(layout->cells_width, MIN(NOTE_WIDTH, room));
  layout->card_height = rows;
  int spare = room - layout->cells_width;
  layout->socket_width = machine->group_count[LEVEL_PACKAGE] > 1 && spare > 12
                             ? take_if_spare(&spare, SOCKET_WIDTH)
                             : 0;
  layout->waiting_width =
      !machine->modelled && spare > 12 ? take_if_spare(&spare, WAITING_WIDTH) : 0;
  layout->bar_width = MIN(least_bar + spare, 32);
  if (layout->bar_width < 5) layout->bar_width = 0;
  return true;
}

// The last CPU, in topology order, to which a node is local; or -1.
static int last_cpu_of(const Machine *machine, const Node *node) {
  int last = -1;
  IDSET_EACH (id, &node->cpus)
    if (machine_cpu(machine, id)) last = MAX(last, machine->cpu_by_id[id]);
  return last;
}

// A node that is only memory follows the CPUs that it is near, or else comes last.
static void list_cards(MapLayout *layout) {
  const Machine *machine = layout->machine;
  int domains = machine->group_count[LEVEL_DOMAIN],
      *follows = allocate(machine->node_count, sizeof *follows);
  for (int node = 0; node < machine->node_count; node++) {
    int last = last_cpu_of(machine, &machine->nodes[node]);
    follows[node] = last < 0 ? domains : machine->cpus[last].group[LEVEL_DOMAIN];
  }
  for (const Cpu *cpu = machine->cpus; cpu < machine->cpus + machine->cpu_count; cpu++)
    if (cpu->node >= 0) follows[cpu->node] = -1;
  layout->cards = allocate(domains + machine->node_count, sizeof(Card));
  for (int domain = 0, cpu = 0; domain <= domains; domain++) {
    int first = cpu;
    while (cpu < machine->cpu_count && machine->cpus[cpu].group[LEVEL_DOMAIN] == domain) cpu++;
    if (cpu > first)
      layout->cards[layout->card_count++] =
          (Card){.node = machine->cpus[first].node, .first_cpu = first, .cpu_count = cpu - first};
    for (int node = 0; node < machine->node_count; node++)
      if (follows[node] == domain) layout->cards[layout->card_count++] = (Card){.node = node};
  }
  free(follows);
}

// One row a node, in one column, with a bar for its pages, reads best: that is worth a poorer form.
static double awkwardness(const MapLayout *layout, int form) {
  if (layout->form == FORM_TILE) return form;
  int wraps = layout->card_height / layout->cell_height - 1;
  return form + (layout->level > LEVEL_CORE ? 4 : 0) + 1.5 * (layout->columns - 1) +
         (layout->card_count > 1 ? 1.5 : 0.5) * wraps + (layout->bar_width ? 0 : 3);
}

static void leave_air(MapLayout *layout, int room) {
  int gaps = (int)divide_up(layout->card_count, layout->columns) - 1;
  bool wants_air =
      layout->form != FORM_TILE && (layout->card_height > 1 || layout->card_width >= 100);
  if (!wants_air || layout->height + gaps > room) return;
  layout->card_gap = 1;
  layout->height += gaps;
}

MapLayout map_layout(const Machine *machine, int width, int room) {
  MapLayout best = {.machine = machine};
  list_cards(&best);
  double least = INFINITY;
  for (int i = 0; i < COUNT_OF(forms) && i < least; i++) {
    for (int columns = 1; columns <= MIN(best.card_count, MOST_COLUMNS); columns++) {
      MapLayout layout = {machine,         best.cards,     best.card_count,
                          forms[i].form,   forms[i].level, forms[i].width,
                          forms[i].height, columns,        (width + CARD_GAP) / columns - CARD_GAP};
      if (!(layout.form == FORM_TILE ? arrange_tiles : arrange_rows)(&layout)) break;
      layout.height = (int)divide_up(layout.card_count, columns) * layout.card_height +
                      (layout.form == FORM_TILE ? 0 : 2);
      double cost = awkwardness(&layout, i) + 100.0 * MAX(layout.height - room, 0);
      if (cost >= least) continue;
      least = cost;
      best = layout;
    }
  }
  if (best.columns) leave_air(&best, room); // or not even one cell fits across
  return best;
}

void map_layout_free(MapLayout *layout) { free(layout->cards); }
