// What the commands that print a result have in common.
#pragma once

#include "engine/snapshot/csv.h"
#include "engine/snapshot/json.h"
#include "tui/commands/command.h"
#include "tui/display/canvas.h"

enum { PAGE_WIDTH = 80 };

// Takes over the value.
void print_json(json_t *value);
// Over the last such line, on stderr, if that is a terminal.
void print_progress(const char *line);
// And frees it. In colour on a terminal.
void print_canvas(const Request *request, Canvas *canvas);

// "cn0417 · 2 sockets · ...", marked MODEL if it is one.
void print_machine(const Machine *machine);
// The knobs that apply, but for those with a bit in `omitted`.
void print_knobs(const Settings *settings, unsigned omitted);
// Nothing, unless the workload is gemm.
void print_gemm(const Snapshot *snapshot);
void print_map(const Request *request, const Machine *machine, const Snapshot *snapshot);
// Nothing, unless the machine has a profile.
void print_ceilings(const Snapshot *snapshot);
// The WHY, TRY and NOTE lines.
void print_explanation(const Snapshot *snapshot);
