// Bars, boxes, pictures and big digits.
#pragma once

#include "tui/display/canvas.h"

#define BAR_GLYPH L'■'

// Filled to `share`, on a track. An unknown share leaves the track empty.
void draw_bar(Area area, int x, int y, int width, Style style, double share);

// A line across the top row, with a title in it.
void draw_rule(Area area, const char *title);
// Clears the area, draws a frame round it, and returns the inside.
Area draw_box(Area area, Style style);

// A point of a picture. Its shade stands for it where there are no colours.
typedef struct {
  Role role;
  wchar_t shade;
} Pixel;

// Both count from 0 to 1, from the top left.
typedef Pixel PixelAt(const void *picture, double x, double y);
// In colour, a cell is two pixels high.
void draw_picture(Area area, PixelAt *pixel_at, const void *picture);

enum { DIGIT_ROWS = 3, LARGE_DIGIT_ROWS = 5 };
// Digits and a point, as high as one of those two. Returns the column after them.
int draw_big_number(Area area, int x, int rows, Style style, const char *number);
