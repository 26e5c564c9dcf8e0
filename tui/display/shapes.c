#include "tui/display/shapes.h"

#include <math.h>

void draw_bar(Area area, int x, int y, int width, Style style, double share) {
  int halves = share >= 0.005 ? (int)MAX(lround(fmin(share, 1) * width * 2), 1) : 0;
  draw_run(area, x, y, width, ROLE_RULE, L'·');
  draw_run(area, x, y, halves / 2, style, BAR_GLYPH);
  if (halves % 2 && width > 0) draw_glyph(area, x + halves / 2, y, style, L'▪');
}

void draw_rule(Area area, const char *title) {
  draw_run(area, 0, 0, area.width, ROLE_RULE, L'─');
  if (*title) draw(area, 1, 0, ROLE_TITLE, " %s ", title);
}

Area draw_box(Area area, Style style) {
  for (int y = 0; y < area.height; y++) {
    const wchar_t *row = y == 0 ? L"╭─╮" : y == area.height - 1 ? L"╰─╯" : L"│ │";
    draw_run(area, 0, y, area.width, row[1] == L' ' ? ROLE_TEXT : style, row[1]);
    draw_glyph(area, 0, y, style, row[0]);
    draw_glyph(area, area.width - 1, y, style, row[2]);
  }
  return area_part(area, 2, 1, area.width - 4, area.height - 2);
}

void draw_picture(Area area, PixelAt *pixel_at, const void *picture) {
  for (int y = 0; y < area.height; y++) {
    for (int x = 0; x < area.width; x++) {
      double across = (x + 0.5) / area.width;
      Pixel upper = pixel_at(picture, across, (y + 0.25) / area.height),
            lower = pixel_at(picture, across, (y + 0.75) / area.height);
      if (!area_has_colours(area))
        draw_glyph(area, x, y, upper.role, upper.shade);
      else if (upper.role == lower.role)
        draw_glyph(area, x, y, upper.role, L'█');
      else
        draw_glyph(area, x, y, lower.role | ON(upper.role), L'▄');
    }
  }
}

// Three pixels by five: an octal digit for each row, from the top.
static bool pixel(char character, int x, int y) {
  static const int font[] = {075557, 026227, 071747, 071717, 055711,
                             074717, 074757, 071111, 075757, 075717};
  int bits = character >= '0' && character <= '9' ? font[character - '0']
             : character == '.'                   ? 4
                                                  : 0700;
  return y >= 0 && y < 5 && bits >> (3 * (4 - y) + 2 - x) & 1;
}

int draw_big_number(Area area, int x, int rows, Style style, const char *number) {
  for (; *number; number++) {
    for (int column = 0; column < (*number == '.' ? 1 : 3); column++) {
      for (int y = 0; y < rows; y++) {
        if (rows == DIGIT_ROWS)
          draw_glyph(
              area, x, y, style,
              L" ▀▄█"[pixel(*number, column, 2 * y - 1) + 2 * pixel(*number, column, 2 * y)]);
        else
          draw_run(area, x, y, 2, style, pixel(*number, column, y) ? L'█' : L' ');
      }
      x += rows == DIGIT_ROWS ? 1 : 2;
    }
    x += rows == DIGIT_ROWS ? 1 : 2;
  }
  return x;
}
