// What the commands that print a result have in common.
#pragma once

#include "engine/plan/combinations.h"
#include "engine/snapshot/csv.h"
#include "engine/snapshot/document.h"
#include "tui/commands/command.h"
#include "tui/display/canvas.h"

enum { PAGE_WIDTH = 80, LABEL_COLUMN = 16 };

// Takes over the value.
void print_json(json_t *value);
// Over the last such line, on stderr, if that is a terminal.
void print_progress(const char *line);
// And frees it. In colour on a terminal.
void print_canvas(const Request *request, Canvas *canvas);

// Goes on from `column`, after a space unless that is 0, and ends the line. Breaks only at spaces,
// so that a long word can still be copied.
void print_words(FILE *out, int column, int indent, int width, const char *sentence);
void print_paragraph(FILE *out, Text sentence);
// An indented label, and a sentence from LABEL_COLUMN on.
void print_wrapped(FILE *out, const char *label, const char *format, ...) PRINTF_LIKE(3);
// A label and a sentence beside it, in colour on a terminal.
void print_statement(const Request *request, Style label_style, const char *label, Style style,
                     const char *sentence);

// "cn0417 · 2 sockets · ...", marked MODEL if it is one.
void print_machine(const Machine *machine);
// Outside text, a line at a time.
void print_lines(FILE *out, const char *lines);
// The knobs that apply, but for those of the sweep, which may be NULL.
void print_knobs(const Settings *settings, const Sweep *sweep);
// What the workload has to tell.
void print_facts(const Snapshot *snapshot);
void print_map(const Request *request, const Machine *machine, const Snapshot *snapshot);
// Nothing, unless the machine has a profile.
void print_ceilings(const Snapshot *snapshot);
// The WHY, TRY and NOTE lines.
void print_explanation(const Snapshot *snapshot);
