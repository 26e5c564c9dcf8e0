// A canvas as SVG. Lines, blocks and marks become shapes, so that they join in any font.
#include "tui/reports/html.h"

#include <wchar.h>

enum { CELL_WIDTH = 8, CELL_HEIGHT = 16, BASELINE = 12 };

// Some of these across make one rectangle. All but the glyph are within a cell.
static const struct {
  wchar_t glyph;
  double left, top, width, height;
} blocks[] = {{L'█', 0, 0, 8, 16}, {L'▀', 0, 0, 8, 8}, {L'▄', 0, 8, 8, 8}, {L'▌', 0, 0, 4, 16},
              {L'▐', 4, 0, 4, 16}, {L'■', 0, 4, 8, 8}, {L'▪', 0, 4, 4, 8}, {L'═', 0, 7, 8, 2}};

// Paths from a cell's top left corner.
static const struct {
  wchar_t glyph;
  bool is_outline;
  const char *path;
} shapes[] = {{L'─', true, "m0 8h8"},
              {L'│', true, "m4 0v16"},
              {L'╭', true, "m4 16v-4q0-4 4-4"},
              {L'╮', true, "m4 16v-4q0-4-4-4"},
              {L'╰', true, "m4 0v4q0 4 4 4"},
              {L'╯', true, "m4 0v4q0 4-4 4"},
              {L'●', false, "m.5 8a3.5 3.5 0 0 0 7 0a3.5 3.5 0 0 0-7 0"},
              {L'○', true, "m1 8a3 3 0 0 0 6 0a3 3 0 0 0-6 0"},
              {L'◆', false, "m0 8l4-4.5 4 4.5-4 4.5z"},
              {L'▶', false, "m0 3l8 5-8 5z"},
              {L'◀', false, "m8 3l-8 5 8 5z"}};

static int run_length(const Cell *cell, int room) {
  int length = 1;
  while (length < room && cell[length].glyph == cell->glyph && cell[length].style == cell->style)
    length++;
  return length;
}

// On a block of its own colour, a glyph has the paper's.
static Text ink_of(Style style) {
  return style & INVERTED ? text("paper") : text("r%d", style_role(style));
}

static void write_backgrounds(FILE *out, const Cell *row, int width, int y) {
  for (int x = 0; x < width; x++) {
    int role =
        row[x].style & INVERTED ? (int)style_role(row[x].style) : style_background(row[x].style);
    if (role >= 0)
      html(out, "<rect class=\"r%d\" x=\"%d\" y=\"%d\" width=\"%d\" height=\"%d\"/>", role,
           x * CELL_WIDTH, y * CELL_HEIGHT, CELL_WIDTH, CELL_HEIGHT);
  }
}

// These three return how many cells they have taken, or 0.
static int write_block(FILE *out, const Cell *cell, int room, int x, int y) {
  bool is_track = cell->glyph == L'·' && cell->style == ROLE_RULE; // of a bar
  for (int i = 0; i < COUNT_OF(blocks); i++) {
    if (blocks[i].glyph != (is_track ? BAR_GLYPH : cell->glyph)) continue;
    int length = blocks[i].width == CELL_WIDTH ? run_length(cell, room) : 1;
    html(out, "<rect class=\"%s\" x=\"%.1f\" y=\"%.1f\" width=\"%.0f\" height=\"%.0f\"/>",
         is_track ? "track" : ink_of(cell->style).s, x + blocks[i].left, y + blocks[i].top,
         length * blocks[i].width, blocks[i].height);
    return length;
  }
  return 0;
}

static int write_shape(FILE *out, const Cell *cell, int room, int x, int y) {
  for (int i = 0; i < COUNT_OF(shapes); i++) {
    if (shapes[i].glyph != cell->glyph) continue;
    int length = run_length(cell, room);
    html(out, "<path class=\"%s%s\" d=\"", ink_of(cell->style).s,
         shapes[i].is_outline ? " outline" : "");
    for (int n = 0; n < length; n++) html(out, "M%d %d%s", x + n * CELL_WIDTH, y, shapes[i].path);
    html(out, "\"/>");
    return length;
  }
  return 0;
}

static bool is_letter(wchar_t glyph) { return glyph > L' ' && glyph < 0x7f; }

static bool goes_on(const Cell *first, int length, int room) {
  const Cell *next = first + length;
  if (length == room || !is_letter(first->glyph) || next->style != first->style) return false;
  return is_letter(next->glyph) || (next->glyph == L' ' && length + 1 < room &&
                                    is_letter(next[1].glyph) && next[1].style == first->style);
}

static int write_words(FILE *out, const Cell *cell, int room, int x, int y) {
  int length = 1;
  while (goes_on(cell, length, room)) length++;
  int cells = length + (length < room && cell[length].glyph == SECOND_HALF);
  html(out, "<text class=\"%s\" x=\"%d\" y=\"%d\"", ink_of(cell->style).s,
       x + cells * CELL_WIDTH / 2, y + BASELINE);
  if (length > 1) html(out, " textLength=\"%d\"", length * CELL_WIDTH);
  html(out, ">");
  for (int i = 0; i < length; i++)
    if (cell[i].glyph < 0x7f)
      html(out, "%s", (char[]){(char)cell[i].glyph, '\0'});
    else
      html(out, "&#%d;", (int)cell[i].glyph);
  html(out, "</text>");
  return cells;
}

static void write_row(FILE *out, const Cell *row, int width, int y) {
  write_backgrounds(out, row, width, y);
  for (int x = 0, taken; x < width; x += taken) {
    taken = row[x].glyph == L' ' || row[x].glyph == SECOND_HALF;
    if (!taken) taken = write_block(out, row + x, width - x, x * CELL_WIDTH, y * CELL_HEIGHT);
    if (!taken) taken = write_shape(out, row + x, width - x, x * CELL_WIDTH, y * CELL_HEIGHT);
    if (!taken) taken = write_words(out, row + x, width - x, x * CELL_WIDTH, y * CELL_HEIGHT);
  }
  html(out, "\n");
}

void html_panel(FILE *out, const Panel *panel, const Scene *scene, const char *description) {
  static const struct {
    const char *name;
    int columns, rows;
  } sizes[] = {{"wide", 116, 22}, {"narrow", 58, 28}};
  for (int i = 0; i < COUNT_OF(sizes); i++) {
    int columns = sizes[i].columns, room = MAX(sizes[i].rows, (2 + i) * scene->machine->node_count);
    Canvas canvas = canvas_create(
        columns, panel->height(scene, columns, MIN(room, 9 + 2 * scene->machine->cpu_count)));
    canvas.has_colours = true;
    panel->draw(scene, canvas_area(&canvas));
    html(out, "<svg class=\"screen %s\" viewBox=\"0 0 %d %d\" role=\"img\" aria-label=\"%s\">\n",
         sizes[i].name, columns * CELL_WIDTH, canvas.height * CELL_HEIGHT, description);
    for (int y = 0; y < canvas.height; y++)
      write_row(out, canvas.cells + (ptrdiff_t)y * columns, columns, y);
    html(out, "</svg>\n");
    canvas_free(&canvas);
  }
}
