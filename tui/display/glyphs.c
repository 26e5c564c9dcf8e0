#include "tui/display/glyphs.h"

#include "engine/base/basics.h"

// A prefix that holds our other libraries may hold GNU libiconv's header, which renames these.
#pragma redefine_extname libiconv_open iconv_open
#pragma redefine_extname libiconv iconv

#include <ctype.h>
#include <iconv.h>
#include <langinfo.h>
#include <locale.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_SPELLING = 4 };

static const wchar_t drawn[] = L"─│╭╮╰╯┬┴·●◐◆○◌█▉▊▋▌▍▎▏▇▆▅▄▃▂▁▀░▸✓✗×÷±…←→↑↓┤┆┼≈▒▓≤■├═◀▶▼▲□▣▪";
static const char typed[] = "-|++++++.@%R*z#####..|###==__#.>vXx/~~<>^v|:+~:+<#+=<>v^+G-";
_Static_assert(sizeof drawn / sizeof *drawn == sizeof typed, "one stand-in for each glyph");

static bool only_ascii, lacks_braille;

static const char *locale_name(void) {
  static const char *const variables[] = {"LC_ALL", "LC_CTYPE", "LANG"};
  for (int i = 0; i < COUNT_OF(variables); i++) {
    const char *name = getenv(variables[i]);
    if (name && *name) return name;
  }
  return "C";
}

void glyphs_choose(Glyphs wanted) {
  // No other category is adopted, so numbers keep their decimal point.
  bool installed = setlocale(LC_CTYPE, "");
  // ssh passes on a laptop's locale, which a cluster may lack. Its name still tells the encoding.
  const char *encoding = installed ? nl_langinfo(CODESET) : locale_name();
  bool utf8 = strcasestr(encoding, "UTF-8") || strcasestr(encoding, "utf8");
  // The user's locale has told what the terminal shows. It must not say how words compare: in
  // Turkish, I is not the capital of i.
  bool neutral = setlocale(LC_CTYPE, "C.UTF-8") || setlocale(LC_CTYPE, "en_US.UTF-8"); // RHEL 7's
  if (!neutral && (!installed || !utf8 || tolower('I') != 'i')) {
    setlocale(LC_CTYPE, "C");
    utf8 = false;
  }
  const char *terminal = getenv("TERM");
  only_ascii = wanted == GLYPHS_ASCII || !utf8;
  lacks_braille = only_ascii || wanted == GLYPHS_BLOCKS || (terminal && !strcmp(terminal, "linux"));
}

bool glyphs_are_ascii(void) { return only_ascii; }

// As "e" for é and "ss" for ß, or else "?". Returns the count.
static int spell_in_ascii(wchar_t glyph, wchar_t *glyphs, int most) {
  static iconv_t converter;
  if (!converter) converter = iconv_open("ASCII//TRANSLIT", "WCHAR_T");
  char spelling[LONGEST_SPELLING], *in = (char *)&glyph, *out = spelling;
  size_t in_left = sizeof glyph, out_left = sizeof spelling;
  bool spelt = iconv(converter, &in, &in_left, &out, &out_left) != (size_t)-1;
  if (!spelt) spelling[0] = '?';
  int count = MIN(spelt ? (int)(out - spelling) : 1, most);
  for (int i = 0; i < count; i++) glyphs[i] = (unsigned char)spelling[i];
  return count;
}

int glyphs_from_utf8(const char *string, wchar_t *glyphs, int most) {
  static iconv_t converter;
  if (!converter) converter = iconv_open("WCHAR_T//IGNORE", "UTF-8");
  char *in = (char *)string, *out = (char *)glyphs;
  size_t in_left = strlen(string), out_left = (size_t)most * sizeof *glyphs;
  iconv(converter, &in, &in_left, &out, &out_left);
  return (int)((wchar_t *)out - glyphs);
}

int glyphs_decode(const char *string, wchar_t *glyphs, int most) {
  int count = glyphs_from_utf8(string, glyphs, most);
  for (int i = 0, length; i < count; i += length) {
    wchar_t shown[LONGEST_SPELLING] = {glyphs[i], SECOND_HALF};
    length = 1;
    if (glyphs[i] < L' ' || (glyphs[i] >= 0x7f && glyphs[i] < 0xa0))
      shown[0] = L'?';
    else if (only_ascii && glyphs[i] > 0x7f && !wcschr(drawn, glyphs[i]))
      length = spell_in_ascii(glyphs[i], shown, most - count + 1);
    else if (!only_ascii && wcwidth(glyphs[i]) == 2 && count < most)
      length = 2;
    if (length != 1) wmemmove(glyphs + i + length, glyphs + i + 1, (size_t)(count - i - 1));
    wmemcpy(glyphs + i, shown, (size_t)length);
    count += length - 1;
  }
  return count;
}

static wchar_t without_braille(unsigned dots) {
  enum { UPPER_DOTS = 0x1b, LOWER_DOTS = 0xe4, MIDDLE_DOTS = 0x36 };
  int halves = !!(dots & UPPER_DOTS) + 2 * !!(dots & LOWER_DOTS);
  if (!only_ascii) return L" ▀▄█"[halves];
  return dots && !(dots & ~(unsigned)MIDDLE_DOTS) ? L'-' : L" '.:"[halves];
}

wchar_t glyph_shown(wchar_t glyph, wchar_t next) {
  if (glyph == SECOND_HALF) return L' '; // its first half was drawn over
  if (glyph < 0x7f) return glyph;
  if (lacks_braille && (glyph & ~0xff) == BRAILLE_BLANK) return without_braille(glyph & 0xff);
  if (!only_ascii && wcwidth(glyph) == 2) return next == SECOND_HALF ? glyph : L' ';
  if (!only_ascii) return wcwidth(glyph) == 1 ? glyph : L'?';
  const wchar_t *known = wcschr(drawn, glyph);
  return known ? (wchar_t)typed[known - drawn] : L'?';
}

void print_text(FILE *out, const char *string) {
  int most = LONGEST_SPELLING * (int)strlen(string);
  wchar_t *glyphs = allocate(most + 1, sizeof *glyphs);
  int count = glyphs_decode(string, glyphs, most);
  for (int i = 0; i < count; i++)
    if (glyphs[i] != SECOND_HALF)
      fprintf(out, "%lc", (wint_t)glyph_shown(glyphs[i], glyphs[i + 1]));
  free(glyphs);
}

void print_line(FILE *out, const char *format, ...) {
  char *line;
  va_list arguments;
  va_start(arguments, format);
  int length = vasprintf(&line, format, arguments);
  va_end(arguments);
  if (length < 0) out_of_memory();
  print_text(out, line);
  fputc('\n', out);
  free(line);
}
