// Fits a machine into a rectangle. Each NUMA node is a card of cells, and a cell is anything from a
// large tile for one CPU to one glyph for the whole node: the richest form that fits is taken.
#pragma once

#include "engine/machine/machine.h"

typedef struct {
  int node;                 // -1 for CPUs that have no local memory
  int first_cpu, cpu_count; // none for a node that is only memory
} Card;

typedef enum { FORM_TILE, FORM_LABEL, FORM_GLYPH } Form;

typedef struct {
  const Machine *machine;
  Card *cards;
  int card_count;

  Form form;
  Level level; // what one cell stands for
  int cell_width, cell_height;
  int columns, card_width, card_height; // cards fill one column after another
  int card_gap;                         // blank rows between them
  // The parts of a card, from the left. A width of 0 leaves a part out.
  int socket_width, node_width, cells_width, bar_width, waiting_width;
  int height; // with headings and legend; more than the room if even the poorest form is
} MapLayout;

enum { SHARE_WIDTH = 5, CARD_GAP = 2 };

MapLayout map_layout(const Machine *machine, int width, int room);
void map_layout_free(MapLayout *layout);

typedef struct {
  int first_cpu, cpu_count;
  int x, y;
} MapCell;

// Steps through a card's cells, beginning with one that is all zero. False after the last.
bool map_next_cell(const MapLayout *layout, const Card *card, MapCell *cell);
