#include "tui/commands/output.h"

#include "engine/snapshot/facts.h"
#include "tui/panels/panel.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MAP_ROWS = 26, PROGRESS_WIDTH = 60 };

void print_json(json_t *value) { json_write(stdout, value); }

void print_progress(const char *line) {
  if (isatty(STDERR_FILENO)) fprintf(stderr, "%-*s\r", PROGRESS_WIDTH, line);
}

void print_words(FILE *out, int column, int indent, int width, const char *sentence) {
  char *copy = strdup(sentence);
  if (!copy) out_of_memory();
  bool first = true;
  for (char *rest = copy, *word; (word = strsep(&rest, " "));) {
    if (!*word) continue;
    if (!first && column + 1 + text_width(word) > width) {
      column = fprintf(out, "\n%*s", indent, "") - 1;
    } else if (column) {
      fputc(' ', out);
      column++;
    }
    print_text(out, word);
    column += text_width(word);
    first = false;
  }
  fputc('\n', out);
  free(copy);
}

void print_wrapped(FILE *out, const char *label, const char *format, ...) {
  char *sentence;
  va_list arguments;
  va_start(arguments, format);
  if (vasprintf(&sentence, format, arguments) < 0) out_of_memory();
  va_end(arguments);
  fprintf(out, "  %-*s", LABEL_COLUMN - 3, label);
  print_words(out, LABEL_COLUMN - 1, LABEL_COLUMN, PAGE_WIDTH, sentence);
  free(sentence);
}

void print_paragraph(FILE *out, Text sentence) { print_words(out, 0, 0, PAGE_WIDTH, sentence.s); }

void print_canvas(const Request *request, Canvas *canvas) {
  const char *terminal = getenv("TERM");
  bool coloured = isatty(STDOUT_FILENO) && terminal && strstr(terminal, "256color");
  canvas_print(canvas, coloured ? &request->theme : NULL, stdout);
  canvas_free(canvas);
}

void print_statement(const Request *request, Style label_style, const char *label, Style style,
                     const char *sentence) {
  enum { LABEL_WIDTH = 9, MOST_ROWS = 12 };
  Area measured = {.width = PAGE_WIDTH - LABEL_WIDTH, .height = MOST_ROWS};
  Canvas canvas = canvas_create(PAGE_WIDTH, draw_wrapped(measured, style, sentence));
  Area area = canvas_area(&canvas);
  draw(area, 0, 0, label_style, "%s", label);
  draw_wrapped(area_part(area, LABEL_WIDTH, 0, area.width, area.height), style, sentence);
  print_canvas(request, &canvas);
}

void print_machine(const Machine *machine) {
  print_line(stdout, "%s%s · %s", machine->modelled ? "MODEL of " : "", machine->name,
             machine_summary(machine).s);
  if (machine->modelled && machine->profile && *machine->profile->source)
    print_line(stdout, "from figures %s", machine->profile->source);
}

void print_lines(FILE *out, const char *lines) {
  while (*lines) {
    int length = (int)strcspn(lines, "\n");
    print_line(out, "%.*s", length, lines);
    lines += length + (lines[length] == '\n');
  }
}

static bool is_swept(const Sweep *sweep, KnobId knob) { return sweep && sweep_varies(sweep, knob); }

static bool is_worth_printing(const Settings *settings, const Sweep *sweep, KnobId knob) {
  if (knob_is_overridden(settings, knob)) return false;
  if (knob == KNOB_SIZE && settings_is_default(settings, knob) && settings_data_file(settings))
    return false;
  if (is_swept(sweep, knob) || (knob_is_idle(settings, knob) && !is_swept(sweep, KNOB_GPU)))
    return false;
  return is_swept(sweep, KNOB_WORKLOAD) ? knob_is_offered(knob, settings)
                                        : knob_applies(knob, settings_workload(settings));
}

void print_knobs(const Settings *settings, const Sweep *sweep) {
  int column = 0;
  EACH_KNOB (knob) {
    if (!is_worth_printing(settings, sweep, knob)) continue;
    Text name = knob == KNOB_WORKLOAD ? (Text){""} : text("%s ", knobs[knob].name);
    int width = text_width(name.s) + text_width(settings_get(settings, knob));
    bool wraps = column && column + 3 + width > PAGE_WIDTH;
    if (wraps) putchar('\n');
    if (column && !wraps) print_text(stdout, " · ");
    print_text(stdout, name.s);
    print_text(stdout, settings_get(settings, knob));
    column = column && !wraps ? column + 3 + width : width;
  }
  putchar('\n');
}

void print_facts(const Snapshot *snapshot) {
  TextStream lines;
  facts_describe(snapshot, text_open(&lines));
  print_lines(stdout, text_close(&lines));
  free(lines.string);
}

void print_map(const Request *request, const Machine *machine, const Snapshot *snapshot) {
  Scene scene = {machine, snapshot, .settings = snapshot->asked, .cpu = -1,
                 .watching = snapshot->phase == PHASE_WATCHING};
  int rows = map_panel.height(
      &scene, PAGE_WIDTH,
      CLAMP(machine->cpu_count / 2, 2 + 5 * MIN(machine->node_count, 4), MAP_ROWS));
  Canvas canvas = canvas_create(PAGE_WIDTH, rows);
  map_panel.draw(&scene, canvas_area(&canvas));
  print_canvas(request, &canvas);
}

void print_ceilings(const Snapshot *snapshot) {
  const Prediction *model = &snapshot->prediction;
  if (*model->lacking)
    printf("No modelled rate: the model has no figure for %s.\n\n", model->lacking);
  if (!model->count) return;
  const Metric *metric = settings_workload(&snapshot->asked)->metric;
  print_line(stdout, "%s by the model, in %s:",
             metric->lower_is_better ? "The shortest time" : "Ceilings (upper limits)",
             metric->unit);
  for (int i = 0; i < model->count; i++)
    print_line(stdout, "%8s  %s", figure_text(model->ceilings[i].rate).s, model->ceilings[i].name);
  putchar('\n');
}

void print_explanation(const Snapshot *snapshot) {
  const Explanation *explanation = &snapshot->explanation;
  print_line(stdout, "WHY  %s", explanation->why.s);
  if (explanation->advice.s[0])
    print_line(stdout, "TRY  %s", explanation_advice(explanation, true).s);
  for (int i = 0; i < snapshot->notes.count; i++)
    print_line(stdout, "NOTE %s", snapshot->notes.lines[i].s);
}
