#include "tui/display/canvas.h"

#include <stdarg.h>
#include <stdlib.h>

Canvas canvas_create(int width, int height) {
  Canvas canvas = {width, height, allocate((int64_t)width * height, sizeof(Cell)), .scroll = -1};
  for (int i = 0; i < width * height; i++) canvas.cells[i].glyph = L' ';
  return canvas;
}

void canvas_free(Canvas *canvas) { free(canvas->cells); }
Area canvas_area(Canvas *canvas) { return (Area){canvas, 0, 0, canvas->width, canvas->height}; }

Cell canvas_shown(const Canvas *canvas, int x, int y) {
  const Cell *cell = &canvas->cells[y * canvas->width + x];
  return (Cell){glyph_shown(cell->glyph, x + 1 < canvas->width ? cell[1].glyph : L' '),
                cell->style};
}

static void print_style(const Theme *theme, Style style, FILE *out) {
  Look look = theme->looks[style_role(style)];
  int behind = style_background(style) < 0 ? DEFAULT_COLOUR
                                           : theme->looks[style_background(style)].foreground;
  fprintf(out, "\033[0%s%s", look.attributes & LOOK_BOLD ? ";1" : "", style & INVERTED ? ";7" : "");
  if (look.foreground != DEFAULT_COLOUR) fprintf(out, ";38;5;%d", look.foreground);
  if (behind != DEFAULT_COLOUR) fprintf(out, ";48;5;%d", behind);
  fputc('m', out);
}

void canvas_print(const Canvas *canvas, const Theme *theme, FILE *out) {
  for (int y = 0; y < canvas->height; y++) {
    const Cell *row = canvas->cells + (ptrdiff_t)y * canvas->width;
    int end = canvas->width;
    while (end && row[end - 1].glyph == L' ') end--;
    for (int x = 0; x < end;) {
      Cell cell = canvas_shown(canvas, x, y);
      if (theme && (!x || cell.style != row[x - 1].style)) print_style(theme, cell.style, out);
      fprintf(out, "%lc", (wint_t)cell.glyph);
      x += wcwidth(cell.glyph);
    }
    fputs(theme ? "\033[0m\n" : "\n", out);
  }
}

Area area_part(Area area, int x, int y, int width, int height) {
  x = CLAMP(x, 0, area.width);
  y = CLAMP(y, 0, area.height);
  return (Area){area.canvas, area.left + x, area.top + y, CLAMP(width, 0, area.width - x),
                CLAMP(height, 0, area.height - y)};
}

Area area_take_top(Area *area, int height) {
  Area part = area_part(*area, 0, 0, area->width, height);
  *area = area_part(*area, 0, part.height, area->width, area->height);
  return part;
}

Area area_take_bottom(Area *area, int height) {
  Area part = area_part(*area, 0, area->height - height, area->width, height);
  area->height -= part.height;
  return part;
}

Area area_take_right(Area *area, int width) {
  Area part = area_part(*area, area->width - width, 0, width, area->height);
  area->width -= part.width;
  return part;
}

static Cell *cell_at(Area area, int x, int y) {
  return area.canvas && x >= 0 && x < area.width && y >= 0 && y < area.height
             ? &area.canvas->cells[(area.top + y) * area.canvas->width + area.left + x]
             : NULL;
}

Cell area_cell(Area area, int x, int y) {
  const Cell *cell = cell_at(area, x, y);
  return cell ? *cell : (Cell){L' '};
}

void draw_glyph(Area area, int x, int y, Style style, wchar_t glyph) {
  Cell *cell = cell_at(area, x, y);
  if (cell) *cell = (Cell){glyph, style};
}

void draw_run(Area area, int x, int y, int count, Style style, wchar_t glyph) {
  for (int i = 0; i < count && x + i < area.width; i++) draw_glyph(area, x + i, y, style, glyph);
}

static int draw_glyphs(Area area, int x, int y, Style style, const wchar_t *glyphs, int count) {
  for (int i = 0; i < count; i++) draw_glyph(area, x + i, y, style, glyphs[i]);
  if (x < area.width && x + count > area.width) draw_glyph(area, area.width - 1, y, style, L'…');
  return x + count;
}

__attribute__((format(printf, 2, 0))) static int format_glyphs(wchar_t *glyphs, const char *format,
                                                               va_list arguments) {
  char string[LONGEST_TEXT];
  vsnprintf(string, sizeof string, format, arguments);
  return glyphs_decode(string, glyphs, LONGEST_TEXT);
}

int draw(Area area, int x, int y, Style style, const char *format, ...) {
  wchar_t glyphs[LONGEST_TEXT];
  va_list arguments;
  va_start(arguments, format);
  int count = format_glyphs(glyphs, format, arguments);
  va_end(arguments);
  return draw_glyphs(area, x, y, style, glyphs, count);
}

int draw_right(Area area, int end, int y, Style style, const char *format, ...) {
  wchar_t glyphs[LONGEST_TEXT];
  va_list arguments;
  va_start(arguments, format);
  int count = format_glyphs(glyphs, format, arguments);
  va_end(arguments);
  draw_glyphs(area, end - count, y, style, glyphs, count);
  return end - count;
}

int draw_wrapped(Area area, Style style, const char *string) {
  return draw_wrapped_from(area, 0, style, string);
}

int draw_wrapped_from(Area area, int y, Style style, const char *string) {
  wchar_t glyphs[LONGEST_TEXT];
  int count = glyphs_decode(string, glyphs, LONGEST_TEXT), lines = 0, width = MAX(area.width, 1);
  for (int begin = 0, end; begin < count;
       begin = end + (end < count && glyphs[end] == L' '), lines++) {
    end = MIN(begin + width, count);
    int space = end;
    while (end < count && space > begin && glyphs[space] != L' ') space--;
    if (space > begin) end = space;
    if (end < count && glyphs[end] == SECOND_HALF && end > begin + 1) end--;
    draw_glyphs(area, 0, y + lines, style, glyphs + begin,
                (y + lines + 1 == area.height ? count : end) - begin);
  }
  return lines;
}

int text_width(const char *string) {
  wchar_t glyphs[LONGEST_TEXT];
  return glyphs_decode(string, glyphs, LONGEST_TEXT);
}

void mark_button(Area area, Button button) {
  for (int y = 0; area.canvas && y < area.height; y++)
    for (int x = 0; x < area.width; x++) cell_at(area, x, y)->button = button;
}

int scroll_list(Area area, int scroll, int cursor, int shown, int count) {
  if (cursor >= 0) scroll = MIN(MAX(scroll, cursor - shown + 1), cursor);
  scroll = CLAMP(scroll, 0, MAX(count - shown, 0));
  if (area.canvas) area.canvas->scroll = scroll;
  return scroll;
}
