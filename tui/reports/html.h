// The pieces of a page. All text goes through `html`, so none from outside can become markup.
#pragma once

#include "engine/snapshot/json.h"
#include "tui/panels/panel.h"

// As fprintf, but each %s is escaped. Attributes go in double quotes. Beside %s it knows only %d,
// %zu and %.Nf.
PRINTF_LIKE(2) void html(FILE *out, const char *format, ...);

// A label such as WHY, and its sentence. Nothing without a sentence.
void html_statement(FILE *out, const char *label, const char *sentence);
// One for each text in a list of a document.
void html_statements(FILE *out, const char *label, const json_t *object, const char *list);
// A line for the shell, under a sentence that may be empty.
void html_command(FILE *out, const char *sentence, const char *line);
// An object of texts.
void html_properties(FILE *out, json_t *properties);

// The headings end with NULL. That of a column of figures begins with '>'.
void html_table_begin(FILE *out, const char *const *headings);
void html_table_end(FILE *out);
#define HEADINGS(...) ((const char *const[]){__VA_ARGS__, NULL})
// A count in a document, or "?".
Text count_in(const json_t *object, const char *key);
void html_figure_cell(FILE *out, Text figure);

typedef struct {
  double share;
  Role role;
} BarPart;

// A cell with a bar of some parts, one after the other.
void html_bar_cell(FILE *out, const BarPart *parts, int count);
// An entry of a legend.
void html_key(FILE *out, Role role, const char *words);

// In picture.c: a panel of the screen, as SVG, once for wide windows and once for narrow ones.
void html_panel(FILE *out, const Panel *panel, const Scene *scene, const char *description);
