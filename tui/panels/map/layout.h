// Fits a machine into a rectangle. Each socket is a box of cards, one for each NUMA node. A card
// has meters for its memory, and cells in bunches, one for each last-level cache. A cell is
// anything from a large tile for one CPU to one glyph for the whole card: the richest form that
// fits is taken.
#pragma once

#include "engine/machine/machine.h"

typedef struct {
  int node;                 // -1 for CPUs that have no local memory
  int first_cpu, cpu_count; // none for a NUMA node that is only memory
} Card;

typedef struct {
  int first_card, card_count;
  int first_package, last_package; // several if they share a NUMA node; -1 if it has no CPUs
} Socket;

typedef enum { FORM_TILE, FORM_CHIP, FORM_GLYPH } Form;

typedef struct {
  int width, room;
  int meters_width; // that a card needs beside its cells, to show all its meters
  int tallest_tile; // that has something to say in all its rows
  bool has_colours; // without which there are no chips
} MapSpace;

typedef struct {
  const Machine *machine;
  Card *cards;
  Socket *sockets;
  int card_count, socket_count;

  Form form;
  Level level, bunch_level; // what a cell stands for, and a bunch
  int parts;                // of a cell: the hardware threads of a core, if they are told apart
  int cell_width, cell_height, cells_across; // the last in a bunch
  int bunch_width, bunch_height, bunches_across, indent;
  bool banners;  // a card's name and meters stand above its cells, rather than beside them
  bool brackets; // under each bunch, which name its cache
  int label_width, cells_width, card_height, card_gap;
  bool boxed;
  int columns, socket_width, socket_gap, padding;
  int height; // more than the room if even the poorest form is
} MapLayout;

// Without columns if not even one cell fits across.
MapLayout map_layout(const Machine *machine, MapSpace space);
void map_layout_free(MapLayout *layout);

int map_card_height(const MapLayout *layout, const Card *card);
// That of the tallest in its row.
int map_socket_height(const MapLayout *layout, int socket);
// Tiles explain themselves, and a note on their meters fits into their box's frame.
static inline int map_legend_rows(const MapLayout *layout) {
  return layout->form != FORM_TILE || layout->columns > 1;
}
// Whether two sockets stand side by side, with room for the link between them.
bool map_has_link(const MapLayout *layout);

// How many CPUs from `cpu` on, within the card, are in the same group.
int card_group_length(const Machine *machine, const Card *card, int cpu, Level level);
