#include "tui/panels/map/layout.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_COLUMNS = 12, MOST_TILES = 32, LEAST_BANNER = 30, LEAST_BRACKET = 6 };
enum { LEAST_LINK = 6, WIDEST_LINK = 14, NOTE_WIDTH = 11, FIGURE_WIDTH = 5 };

typedef struct {
  Form form;
  Level level;
  int least_width, most_width, height; // a cell grows to fill its card
  bool banners;
  bool tells_threads; // of a core apart, each with that width, and with a gap after the last
} Shape;

// The richest first.
static const Shape shapes[] = {
    {FORM_TILE, LEVEL_CPU, 30, 120, 9, .banners = true},
    {FORM_TILE, LEVEL_CPU, 22, 120, 6, .banners = true},
    {FORM_TILE, LEVEL_CPU, 16, 120, 4, .banners = true},
    {FORM_CHIP, LEVEL_CORE, 7, 12, 4, .banners = true},
    {FORM_CHIP, LEVEL_CORE, 5, 8, 3, .banners = true},
    {FORM_CHIP, LEVEL_CORE, 4, 6, 2, .banners = true},
    {FORM_CHIP, LEVEL_CORE, 3, 5, 1, .banners = true},
    {FORM_GLYPH, LEVEL_CORE, 1, 1, 1, .banners = true, .tells_threads = true},
    {FORM_GLYPH, LEVEL_CORE, 1, 1, 1, .tells_threads = true},
    {FORM_GLYPH, LEVEL_CORE, 2, 2, 1},
    {FORM_GLYPH, LEVEL_CORE, 1, 1, 1},
    {FORM_GLYPH, LEVEL_LLC, 1, 1, 1},
    {FORM_GLYPH, LEVEL_DOMAIN, 1, 1, 1},
};

int card_group_length(const Machine *machine, const Card *card, int cpu, Level level) {
  int end = cpu + 1;
  while (end < card->first_cpu + card->cpu_count &&
         machine->cpus[end].group[level] == machine->cpus[cpu].group[level])
    end++;
  return end - cpu;
}

// The most groups of one level that any group of a higher one has, within a card.
static int most_within(const MapLayout *layout, Level inner, Level outer) {
  const Machine *machine = layout->machine;
  int most = 1;
  for (const Card *card = layout->cards; card < layout->cards + layout->card_count; card++) {
    for (int cpu = card->first_cpu, end; cpu < card->first_cpu + card->cpu_count; cpu = end) {
      end = cpu + card_group_length(machine, card, cpu, outer);
      most = MAX(most, 1 + machine->cpus[end - 1].group[inner] - machine->cpus[cpu].group[inner]);
    }
  }
  return most;
}

// The last CPU, in topology order, to which a node is local; or -1.
static int last_cpu_of(const Machine *machine, const Node *node) {
  int last = -1;
  IDSET_EACH (id, &node->cpus)
    if (machine_cpu(machine, id)) last = MAX(last, machine->cpu_by_id[id]);
  return last;
}

static void add_card(MapLayout *layout, Card card, int first_package, int last_package) {
  Socket *socket = &layout->sockets[MAX(layout->socket_count - 1, 0)];
  if (!layout->socket_count || socket->last_package != first_package)
    *(socket = &layout->sockets[layout->socket_count++]) =
        (Socket){.first_card = layout->card_count, .first_package = first_package};
  socket->last_package = last_package;
  socket->card_count++;
  layout->cards[layout->card_count++] = card;
}

// A node that is only memory follows the CPUs that it is near, or else comes last.
static void list_cards(MapLayout *layout) {
  const Machine *machine = layout->machine;
  const Cpu *cpus = machine->cpus;
  int domains = machine->group_count[LEVEL_DOMAIN],
      *follows = allocate(machine->node_count, sizeof *follows);
  for (int node = 0; node < machine->node_count; node++) {
    int last = last_cpu_of(machine, &machine->nodes[node]);
    follows[node] = last < 0 ? domains : cpus[last].group[LEVEL_DOMAIN];
  }
  for (const Cpu *cpu = cpus; cpu < cpus + machine->cpu_count; cpu++)
    if (cpu->node >= 0) follows[cpu->node] = -1;
  layout->cards = allocate(domains + machine->node_count, sizeof(Card));
  layout->sockets = allocate(domains + 1, sizeof(Socket));
  for (int domain = 0, cpu = 0; domain <= domains; domain++) {
    int first = cpu;
    while (cpu < machine->cpu_count && cpus[cpu].group[LEVEL_DOMAIN] == domain) cpu++;
    int package = cpu > first ? cpus[cpu - 1].group[LEVEL_PACKAGE] : -1;
    if (cpu > first)
      add_card(layout, (Card){cpus[first].node, first, cpu - first},
               cpus[first].group[LEVEL_PACKAGE], package);
    for (int node = 0; node < machine->node_count; node++)
      if (follows[node] == domain) add_card(layout, (Card){.node = node}, package, package);
  }
  free(follows);
}

int map_card_height(const MapLayout *layout, const Card *card) {
  return card->cpu_count ? layout->card_height : 1;
}

int map_socket_height(const MapLayout *layout, int socket) {
  int first = socket - socket % layout->columns, tallest = 0;
  for (int i = first; i < MIN(first + layout->columns, layout->socket_count); i++) {
    const Card *cards = layout->cards + layout->sockets[i].first_card;
    int height = -layout->card_gap;
    for (const Card *card = cards; card < cards + layout->sockets[i].card_count; card++)
      height += map_card_height(layout, card) + layout->card_gap;
    tallest = MAX(tallest, height);
  }
  return tallest + 2 * layout->boxed;
}

static int measure_height(const MapLayout *layout) {
  if (!layout->boxed) // under one row of headings, the cards fill one column after another
    return 1 + (int)divide_up(layout->card_count, layout->columns) * layout->card_height;
  int height = 0;
  for (int socket = 0; socket < layout->socket_count; socket += layout->columns)
    height += map_socket_height(layout, socket);
  return height;
}

bool map_has_link(const MapLayout *layout) {
  return layout->boxed && layout->columns == 2 && layout->socket_count >= 2 &&
         layout->sockets[1].last_package == 1 && layout->machine->group_count[LEVEL_PACKAGE] == 2;
}

// What a card holds, at the most.
typedef struct {
  int bunches, cells;
} Contents;

// Puts as many bunches side by side as gives the fewest rows. False if not one cell fits.
static bool arrange_cells(MapLayout *layout, const Shape *shape, Contents most, int room) {
  int gap = layout->banners && shape->form != FORM_CHIP ? 2 : 1, fewest = INT_MAX,
      slack = shape->form != FORM_CHIP && layout->cell_width > layout->parts;
  for (int across = most.bunches; across >= 1; across--) {
    int slot = (room + gap) / across - gap + slack,
        fit = MIN(slot / layout->cell_width, most.cells);
    if (fit < 1 || (shape->form == FORM_CHIP && shape->height == 1 && fit < most.cells)) continue;
    int lines = (int)divide_up(most.cells, fit), height = lines * shape->height + layout->brackets,
        rows = (int)divide_up(most.bunches, across) * height;
    if (rows > fewest) continue;
    fewest = rows;
    layout->bunches_across = across;
    layout->cells_across = (int)divide_up(most.cells, lines);
    layout->bunch_height = height;
  }
  if (fewest == INT_MAX) return false;
  int slot = (room + gap) / layout->bunches_across - gap + slack;
  layout->cell_width = MAX(layout->cell_width, MIN(slot / layout->cells_across, shape->most_width));
  layout->bunch_width = layout->cells_across * layout->cell_width - slack + gap;
  layout->cells_width = layout->bunches_across * layout->bunch_width - gap;
  layout->card_height = fewest + layout->banners;
  if (shape->form == FORM_CHIP && layout->parts + 2 + (shape->height > 1) > layout->cell_width)
    layout->parts = 1;
  if (!layout->banners) return true;
  int spare = (room - layout->cells_width) / layout->bunches_across;
  layout->bunch_width += spare;
  layout->indent = spare / 2;
  return true;
}

static int digits(int number) { return number < 10 ? 1 : 1 + digits(number / 10); }

static int meters_room(const MapLayout *layout) {
  return layout->socket_width - 2 * layout->boxed - 2 * layout->padding - layout->label_width -
         layout->cells_width;
}

static bool arrange(MapLayout *layout, const Shape *shape, Contents most, MapSpace space) {
  const Machine *machine = layout->machine;
  layout->socket_gap = !layout->boxed         ? 2
                       : map_has_link(layout) ? CLAMP(space.width / 12, LEAST_LINK, WIDEST_LINK)
                                              : space.width >= 120;
  layout->socket_width = (space.width + layout->socket_gap) / layout->columns - layout->socket_gap;
  int inside = layout->socket_width - 2 * layout->boxed;
  layout->padding = layout->boxed && (layout->banners || inside >= 44);
  inside -= 2 * layout->padding;
  if (layout->banners) return inside >= LEAST_BANNER && arrange_cells(layout, shape, most, inside);
  layout->label_width = digits(machine->nodes[machine->node_count - 1].id) + 1 +
                        (inside >= 60 ? 6 : inside >= 40 || !layout->boxed);
  int room = inside - layout->label_width;
  if (!arrange_cells(layout, shape, most, room - FIGURE_WIDTH)) return false;
  if (layout->card_count > machine->group_count[LEVEL_DOMAIN])
    layout->cells_width = MAX(layout->cells_width, MIN(NOTE_WIDTH, room - space.meters_width));
  return true;
}

// What a layout lacks, in steps down the list of shapes.
static double awkwardness(const MapLayout *layout, MapSpace space) {
  bool is_pair = layout->machine->group_count[LEVEL_PACKAGE] == 2 && layout->socket_count >= 2;
  int rows = (int)divide_up(layout->socket_count, layout->columns);
  return 100.0 * MAX(layout->height + map_legend_rows(layout) - space.room, 0) +
         5 * !layout->boxed + 3 * (is_pair && !map_has_link(layout)) +
         3 * (layout->level > LEVEL_CORE) +
         0.2 * layout->boxed * (rows * layout->columns - layout->socket_count) +
         (layout->banners
              ? 0
              : 4 * (meters_room(layout) < space.meters_width) + 1.5 * (layout->card_height - 1));
}

// Sets what follows from the shape alone. False if it does not suit the machine.
static bool adopt_shape(MapLayout *layout, const Shape *shape, MapSpace space, Contents *most) {
  const Machine *machine = layout->machine;
  if (shape->form == FORM_TILE
          ? machine->cpu_count > MOST_TILES || shape->height > space.tallest_tile
          : shape->form == FORM_CHIP && !space.has_colours)
    return false;
  int threads = most_within(layout, LEVEL_CPU, LEVEL_CORE);
  bool bunched = shape->level == LEVEL_CORE && most_within(layout, LEVEL_CORE, LEVEL_LLC) > 1;
  layout->form = shape->form;
  layout->level = shape->level;
  layout->bunch_level = bunched ? LEVEL_LLC : LEVEL_DOMAIN;
  layout->parts = shape->tells_threads || shape->form == FORM_CHIP ? threads : 1;
  layout->cell_width = shape->tells_threads ? threads + 1 : shape->least_width;
  layout->cell_height = shape->height;
  layout->banners = shape->banners;
  *most = (Contents){most_within(layout, layout->bunch_level, LEVEL_DOMAIN),
                     most_within(layout, shape->level, layout->bunch_level)};
  layout->brackets = shape->banners && bunched && machine->cpus->llc_bytes &&
                     most->cells * layout->cell_width > LEAST_BRACKET;
  return true;
}

static void leave_air(MapLayout *layout, int room) {
  MapLayout airy = *layout;
  airy.card_gap = 1;
  airy.height = measure_height(&airy);
  if (layout->boxed && layout->card_height > 1 && airy.height <= room) *layout = airy;
}

MapLayout map_layout(const Machine *machine, MapSpace space) {
  MapLayout listed = {.machine = machine};
  list_cards(&listed);
  MapLayout best = listed;
  double least = INFINITY;
  for (int i = 0; i < COUNT_OF(shapes) && i < least; i++) {
    MapLayout shaped = listed;
    Contents most;
    if (!adopt_shape(&shaped, &shapes[i], space, &most)) continue;
    for (int boxed = 1; boxed >= shaped.banners; boxed--) {
      int most_columns = MIN(boxed ? listed.socket_count : listed.card_count, MOST_COLUMNS);
      for (int columns = 1; columns <= most_columns; columns++) {
        MapLayout layout = shaped;
        layout.boxed = boxed;
        layout.columns = columns;
        if (!arrange(&layout, &shapes[i], most, space)) break;
        layout.height = measure_height(&layout);
        double cost = i + awkwardness(&layout, space);
        if (cost < least) best = layout;
        least = fmin(least, cost);
      }
    }
  }
  if (best.columns) leave_air(&best, space.room - map_legend_rows(&best));
  return best;
}

void map_layout_free(MapLayout *layout) {
  free(layout->cards);
  free(layout->sockets);
}
