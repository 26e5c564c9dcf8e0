// A grid of glyphs to draw on. It knows nothing of terminals, so any screen can be tested as text.
#pragma once

#include "tui/display/glyphs.h"
#include "tui/display/theme.h"

enum { LONGEST_TEXT = sizeof(Error) }; // that can be drawn at once

// A role, and perhaps INVERTED, or ON the colour of another role.
typedef unsigned Style;
#define INVERTED 0x100U
#define ON(role) (((Style)(role) + 1) << 9)
static inline Role style_role(Style style) { return (Role)(style & 0xff); }
// -1 if it has the usual background.
static inline int style_background(Style style) { return (int)(style >> 9) - 1; }

// What a click does: it presses a key, which may choose an item such as a CPU. Zeros do nothing.
typedef struct {
  int key, item;
} Button;

typedef struct {
  wchar_t glyph;
  Style style;
  Button button;
} Cell;

typedef struct {
  int width, height;
  Cell *cells;
  bool has_colours; // enough to tell all roles apart, and blocks to fill with them
  int scroll;       // of the last list that was drawn, or -1
} Canvas;

// A rectangle of a canvas. Positions count from its corner, and what falls outside it is not drawn.
// One without a canvas draws nothing, which serves to measure.
typedef struct {
  Canvas *canvas;
  int left, top, width, height;
} Area;

Canvas canvas_create(int width, int height);
void canvas_free(Canvas *canvas);
Area canvas_area(Canvas *canvas);
// What a terminal shows at a place. If that is two columns wide, it covers the next place too.
Cell canvas_shown(const Canvas *canvas, int x, int y);
// As lines of text; in colour if there is a theme.
void canvas_print(const Canvas *canvas, const Theme *theme, FILE *out);

// A space, outside the area.
Cell area_cell(Area area, int x, int y);
static inline bool area_has_colours(Area area) { return area.canvas && area.canvas->has_colours; }

Area area_part(Area area, int x, int y, int width, int height);
// Cut a part off, and leave the rest in `area`.
Area area_take_top(Area *area, int height);
Area area_take_bottom(Area *area, int height);
Area area_take_right(Area *area, int width);

void draw_glyph(Area area, int x, int y, Style style, wchar_t glyph);
void draw_run(Area area, int x, int y, int count, Style style, wchar_t glyph);
// Returns the column after the text. Text that is cut off ends in an ellipsis.
PRINTF_LIKE(5) int draw(Area area, int x, int y, Style style, const char *format, ...);
// Ends before column `end`, and returns the column at which it begins.
PRINTF_LIKE(5) int draw_right(Area area, int end, int y, Style style, const char *format, ...);
// Breaks at spaces, and returns how many lines the whole text takes.
int draw_wrapped(Area area, Style style, const char *string);
// The same from a row on, which may lie above the area.
int draw_wrapped_from(Area area, int y, Style style, const char *string);
int text_width(const char *string);

// Makes a button of what has been drawn there. Whatever is drawn over it later covers that too.
void mark_button(Area area, Button button);
// The first of a list's entries to show, if so many fit: that which it was scrolled to, as far as
// the list goes on and the cursor (or -1) stays in sight. The canvas remembers it.
int scroll_list(Area area, int scroll, int cursor, int shown, int count);
