#include "tui/reports/html.h"

#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

// Those that turn the direction of writing could make a command read as another.
static bool is_control(wchar_t glyph) {
  return glyph < L' ' || (glyph >= 0x7f && glyph < 0xa0) || (glyph >= 0x202a && glyph <= 0x202e) ||
         (glyph >= 0x2066 && glyph <= 0x2069);
}

static void write_escaped(FILE *out, const char *string) {
  static const char specials[] = "&<>\"", *const entities[] = {"&amp;", "&lt;", "&gt;", "&quot;"};
  int most = (int)strlen(string);
  wchar_t *glyphs = allocate(most + 1, sizeof *glyphs);
  for (int i = 0, count = glyphs_from_utf8(string, glyphs, most); i < count; i++) {
    const char *special = glyphs[i] < 0x7f ? strchr(specials, glyphs[i]) : NULL;
    if (is_control(glyphs[i]))
      fputc('?', out);
    else if (special)
      fputs(entities[special - specials], out);
    else if (glyphs[i] > 0x7f)
      fprintf(out, "&#%d;", (int)glyphs[i]);
    else
      fputc(glyphs[i], out);
  }
  free(glyphs);
}

void html(FILE *out, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  for (const char *at = format; *at; at++) {
    if (*at != '%' || *++at == '%') {
      fputc(*at, out);
    } else if (*at == 's') {
      write_escaped(out, va_arg(arguments, const char *));
    } else if (*at == 'd') {
      fprintf(out, "%d", va_arg(arguments, int));
    } else if (*at == 'z') {
      fprintf(out, "%zu", va_arg(arguments, size_t));
      at++;
    } else {
      fprintf(out, "%.*f", at[1] - '0', va_arg(arguments, double));
      at += strlen("Nf");
    }
  }
  va_end(arguments);
}

void html_statement(FILE *out, const char *label, const char *sentence) {
  if (*sentence)
    html(out, "<p class=\"statement\"><b>%s</b> <span>%s</span></p>\n", label, sentence);
}

void html_statements(FILE *out, const char *label, const json_t *object, const char *list) {
  EACH_IN (sentence, object, list)
    if (json_is_string(sentence)) html_statement(out, label, json_string_value(sentence));
}

void html_command(FILE *out, const char *sentence, const char *line) {
  if (*sentence) html(out, "<p class=\"lead\">%s</p>\n", sentence);
  html(out, "<pre><code>%s</code></pre>\n", line);
}

void html_properties(FILE *out, json_t *properties) {
  const char *name;
  json_t *value;
  html(out, "<dl>\n");
  json_object_foreach (properties, name, value)
    html(out, "<div><dt>%s</dt><dd>%s</dd></div>\n", name, json_string_value(value));
  html(out, "</dl>\n");
}

void html_table_begin(FILE *out, const char *const *headings) {
  html(out, "<div class=\"table\"><table>\n<thead><tr>");
  for (; *headings; headings++)
    html(out, "<th class=\"%s\">%s</th>", **headings == '>' ? "figure" : "",
         *headings + (**headings == '>'));
  html(out, "</tr></thead>\n");
}

void html_table_end(FILE *out) { html(out, "</table></div>\n"); }

Text count_in(const json_t *object, const char *key) {
  double count = json_number_in(object, key);
  return isnan(count) ? text("?") : text("%.0f", count);
}

void html_figure_cell(FILE *out, Text figure) {
  html(out, "<td class=\"figure\">%s</td>", figure.s);
}

void html_bar_cell(FILE *out, const BarPart *parts, int count) {
  html(out, "<td class=\"bar\"><svg viewBox=\"0 0 100 1\" preserveAspectRatio=\"none\" "
            "aria-hidden=\"true\">");
  double x = 0;
  for (const BarPart *part = parts; part < parts + count; part++) {
    if (!(part->share > 0)) continue;
    double width = fmin(100 * part->share, 100 - x);
    html(out, "<rect class=\"r%d\" x=\"%.2f\" width=\"%.2f\" height=\"1\"/>", (int)part->role, x,
         width);
    x += width;
  }
  html(out, "</svg></td>");
}

void html_key(FILE *out, Role role, const char *words) {
  html(out, "<span><i class=\"r%d\">&#9632;</i> %s</span>\n", (int)role, words);
}
