// From the UTF-8 of our strings, and of other people's, to characters that are safe to show.
#pragma once

#include <stdbool.h>
#include <stdio.h>
#include <wchar.h>

// Plots are drawn in braille's dots. Half blocks stand in for those where a font lacks them.
typedef enum { GLYPHS_ALL, GLYPHS_ASCII, GLYPHS_BLOCKS } Glyphs;
#define BRAILLE_BLANK L'\u2800'

// Adopts the user's character set. Unless that is UTF-8, all output is ASCII.
void glyphs_choose(Glyphs wanted);
bool glyphs_are_ascii(void);

// Follows a glyph that is two columns wide, so that there is one glyph for each column.
#define SECOND_HALF L'\1'

// Drops what is not UTF-8. Returns the count.
int glyphs_from_utf8(const char *string, wchar_t *glyphs, int most);
// The same for a terminal. It turns control characters into '?'. In ASCII, é becomes e.
int glyphs_decode(const char *string, wchar_t *glyphs, int most);
// What stands for a glyph on this terminal: always printable, and wide only if `next` is its half.
wchar_t glyph_shown(wchar_t glyph, wchar_t next);

// Prints what may hold outside text.
void print_text(FILE *out, const char *string);
// The same, formatted, and a newline.
__attribute__((format(printf, 2, 3))) void print_line(FILE *out, const char *format, ...);
