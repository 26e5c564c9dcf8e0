#include "tui/commands/tune/report.h"

#include "engine/launch/environment.h"
#include "tui/commands/output.h"
#include "tui/panels/panel.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { PLOT_ROWS = 11 };

Text duration_text(double seconds) {
  if (seconds < 99) return text("%.2g s", seconds);
  return seconds < 6000 ? text("%.0f min", seconds / 60) : text("%.1f h", seconds / 3600);
}

static void print_rule(const Request *request, const char *title) {
  Canvas canvas = canvas_create(PAGE_WIDTH, 1);
  draw_rule(canvas_area(&canvas), title);
  putchar('\n');
  print_canvas(request, &canvas);
}

// Unwrapped and unmarked, so that it can be copied.
static void print_command(const Tuning *tuning, const Candidate *candidate, const char *indent) {
  char *line = program_line(tuning->program, &candidate->settings);
  printf("%s%s\n", indent, line);
  free(line);
}

static void print_notes(const Request *request, const Tuning *tuning) {
  for (int i = 0; i < tuning->notes.count; i++)
    print_statement(request, ROLE_LIMIT, "NOTE", ROLE_TEXT, tuning->notes.lines[i].s);
}

// With the variables and the options that decide what is run and how it is judged.
static json_t *json_of_command(const Request *request) {
  static const OptionId kept[] = {OPTION_BUDGET, OPTION_ROUNDS,    OPTION_METRIC,
                                  OPTION_BETTER, OPTION_OK_STATUS, OPTION_PREPARE};
  Launch launch = {.program = "numawhy"};
  launch_restate(&launch, environment_own(), environment_own());
  char *start = launch_line(&launch);
  TextStream line;
  fprintf(text_open(&line), "%s tune", start);
  free(start);
  launch_free(&launch);
  EACH_FLAG_KNOB (knob)
    if (knob_applies(knob, program_workloads) && !settings_is_default(&request->settings, knob))
      shell_write_flag(line.file, knobs[knob].name, settings_get(&request->settings, knob));
  for (int i = 0; i < request->sweep_count; i++)
    shell_write_flag(line.file, "sweep", request->sweeps[i]);
  for (int i = 0; i < COUNT_OF(kept); i++)
    if (request->given[kept[i]])
      shell_write_flag(line.file, options[kept[i]].name, request->given[kept[i]]);
  fputs(" --", line.file);
  for (char **word = request->program; *word; word++) {
    fputc(' ', line.file);
    shell_write_word(line.file, *word);
  }
  return json_of_text(text_close_interned(&line));
}

// False for text.
static bool print_data(const Request *request, const Tuning *tuning) {
  if (request->format == FORMAT_TEXT) return false;
  json_t *document = tuning_document(tuning), *rows = json_array();
  json_object_set_new(document, "command", json_of_command(request));
  EACH_IN (result, document, "results")
    json_array_append_new(rows, csv_row_of_result(json_incref(result)));
  if (request->format == FORMAT_CSV)
    csv_write(stdout, json_object(), json_incref(rows));
  else
    print_json(json_incref(document));
  json_decref(rows);
  json_decref(document);
  return true;
}

void print_tuning_plan(const Request *request, const Tuning *tuning) {
  if (print_data(request, tuning)) return;
  print_machine(tuning->program->machine);
  for (int i = 0; i < tuning->count; i++) {
    putchar('\n');
    print_line(stdout, "%s", candidate_label(tuning, tuning->list[i]).s);
    print_command(tuning, tuning->list[i], "  ");
  }
  putchar('\n');
  print_notes(request, tuning);
  print_statement(request, ROLE_CHANGED, "PLAN", ROLE_TEXT,
                  text("Nothing has run. The search would take about %d runs, within %s.%s",
                       tuning->expected_runs, duration_text(tuning->budget).s,
                       tuning->sweep->axis_count
                           ? ""
                           : " The first run decides which of these are worth trying. Each is then "
                             "combined with the best settings so far.")
                      .s);
}

enum { TIME_END = 9, SPREAD_END = 17, RUNS_END = 23, GAIN_END = 33, BAR_WIDTH = 8, LABEL_AT = 44 };

// That of the search, or that of the fresh runs.
typedef struct {
  const Tuning *tuning;
  bool fresh;
  const Candidate *best;
} Table;

static const Timings *timings_in(const Table *table, const Candidate *candidate) {
  return table->fresh ? &candidate->fresh : &candidate->searched;
}

static double gain_in(const Table *table, const Candidate *candidate) {
  const Candidate *given = *table->tuning->list;
  return candidate->fate != FATE_TIMED
             ? NAN
             : timings_gain(table->tuning, timings_in(table, candidate), timings_in(table, given));
}

static void draw_figures(const Table *table, const Candidate *candidate, Style style, Area area) {
  const Tuning *tuning = table->tuning;
  const Timings *timings = timings_in(table, candidate);
  if (candidate->fate == FATE_FAILED) {
    draw_right(area, TIME_END, 0, ROLE_SHARED, "failed");
    return;
  }
  if (!timings->count) {
    draw_right(area, TIME_END, 0, style, "> %s", seconds_text(candidate->stopped_after).s);
    return;
  }
  draw_right(area, TIME_END, 0, style, "%s", timings_text(tuning, timings).s);
  if (timings->count > 1)
    draw_right(area, SPREAD_END, 0, ROLE_DIM, "%s",
               percent_text(timings_measure(timings).spread).s);
  draw_right(area, RUNS_END, 0, ROLE_DIM, "%d", timings->count);
  double gain = gain_in(table, candidate), highest = 0;
  if (isnan(gain)) return;
  for (int i = 0; i < tuning->count; i++) highest = fmax(highest, gain_in(table, tuning->list[i]));
  draw_right(area, GAIN_END, 0, style, "%.2f", gain);
  draw_bar(area, GAIN_END + 1, 0, BAR_WIDTH, style == ROLE_FIGURE ? style : ROLE_EARLIER,
           gain / highest);
}

// Returns the rows that it takes. The setting comes last, since its length has no limit.
static int draw_row(const Table *table, const Candidate *candidate, Area area) {
  bool is_best = table->best && candidate == table->best;
  Style style = candidate->fate == FATE_TIMED ? ROLE_TEXT : ROLE_DIM;
  draw_figures(table, candidate, is_best ? ROLE_FIGURE : style, area);
  if (is_best) draw_glyph(area, LABEL_AT - 1, 0, ROLE_FIGURE, L'▸');
  Area label = area_part(area, LABEL_AT, 0, area.width, area.height);
  int rows = draw_wrapped(label, is_best ? ROLE_TITLE : style,
                          candidate_label(table->tuning, candidate).s);
  const char *remark = *candidate->remark.s                 ? candidate->remark.s
                       : candidate->effect == EFFECT_UNSEEN ? "its effect was not seen"
                                                            : NULL;
  if (!remark || table->fresh) return rows;
  return rows + draw_wrapped(area_part(label, 2, rows, label.width, label.height),
                             candidate->fate > FATE_STOPPED ? ROLE_LIMIT : ROLE_DIM, remark);
}

static int draw_rows(const Table *table, Area area) {
  int y = 0;
  for (int i = 0; i < table->tuning->count; i++) {
    const Candidate *candidate = table->tuning->list[i];
    if (table->fresh ? candidate->fresh.count : !candidate_is_untried(candidate))
      y += draw_row(table, candidate, area_part(area, 0, y, area.width, area.height));
  }
  return y;
}

static void print_table(const Request *request, const Table *table, const char *title) {
  int rows = draw_rows(table, (Area){.width = PAGE_WIDTH, .height = INT16_MAX});
  if (!rows) return;
  print_rule(request, title);
  Canvas canvas = canvas_create(PAGE_WIDTH, 1 + rows);
  Area area = canvas_area(&canvas), heading = area_take_top(&area, 1);
  draw_right(heading, TIME_END, 0, ROLE_DIM, "%s", table->tuning->metric ? "metric" : "time");
  draw_right(heading, SPREAD_END, 0, ROLE_DIM, "spread");
  draw_right(heading, RUNS_END, 0, ROLE_DIM, "runs");
  draw_right(heading, GAIN_END, 0, ROLE_DIM, "speed-up");
  draw(heading, LABEL_AT, 0, ROLE_DIM, "setting");
  draw_rows(table, area);
  print_canvas(request, &canvas);
}

// The best speed-up with so many threads, or NaN.
static double gain_with(const Tuning *tuning, int size) {
  double gain = NAN;
  for (int i = 0; i < tuning->count; i++)
    if (tuning->list[i]->shape.threads && candidate_size(tuning, tuning->list[i]) == size)
      gain = fmax(gain, gain_in(&(Table){tuning}, tuning->list[i]));
  return gain;
}

static void print_scaling(const Request *request, const Tuning *tuning) {
  Ladder sizes = {0};
  for (int size = 1; size <= THREAD_LIMIT; size++)
    if (!isnan(gain_with(tuning, size))) ladder_add(&sizes, text("%d", size).s);
  if (sizes.count < 2) return;
  Sweep sweep = sweep_create(&(*tuning->list)->settings, 0, 1);
  sweep_add_ladder(&sweep, KNOB_THREADS, &sizes);
  Results results;
  results_begin(&results, &sweep);
  for (int i = 0; i < sizes.count; i++) {
    results.list[i] = snapshot_create(tuning->program->machine, 0, 0);
    results.list[i]->rates.own = gain_with(tuning, (int)strtol(sizes.values[i], NULL, 10));
  }
  print_rule(request, program_has_ranks(tuning->program)
                          ? "Scaling: the best setting for each number of threads on a node"
                          : "Scaling: the best setting for each number of threads");
  Canvas canvas = canvas_create(PAGE_WIDTH, PLOT_ROWS);
  draw_sweep(&(Scene){tuning->program->machine, .swept = &results}, canvas_area(&canvas));
  print_canvas(request, &canvas);
  results_end(&results);
}

static void print_verdict(const Request *request, const Tuning *tuning,
                          const TuningVerdict *verdict) {
  const Candidate *best = verdict->best, *smallest = verdict->smallest;
  if (smallest != best) {
    print_statement(
        request, ROLE_TITLE, "SMALLEST", ROLE_TEXT,
        text(
            "%.120s: %s%s. Of the settings within 10%% of the fastest, it uses the fewest threads:",
            candidate_label(tuning, smallest).s, candidate_measure_text(tuning, smallest).s,
            candidate_runs(smallest) == 1 ? ", in only one run" : "")
            .s);
    print_command(tuning, smallest, "         ");
  } else if (tuning->count > 1) {
    print_statement(request, ROLE_TITLE, "SMALLEST", ROLE_TEXT, "The same as the fastest.");
  }
  if (best != tuning->leader && tuning->leader->fate == FATE_TIMED &&
      !(verdict->lead < LEAST_GAIN - 1)) {
    print_statement(request, ROLE_LIMIT, "IN DOUBT", ROLE_TEXT,
                    "More --rounds, or a less busy machine, may show this to be faster:");
    print_command(tuning, tuning->leader, "         ");
  }
  print_statement(request, ROLE_LOCAL, "FASTEST", ROLE_TITLE, tuning_summary(tuning, verdict).s);
  putchar('\n');
  print_command(tuning, best, "");
}

void print_tuning(const Request *request, const Tuning *tuning) {
  if (print_data(request, tuning)) return;
  TuningVerdict verdict = tuning_verdict(tuning);
  print_line(stdout, "numawhy tune: %s · %d run%s in %s",
             basename(*tuning->program->invocation.program.list), tuning->runs,
             plural(tuning->runs), duration_text(tuning->spent).s);
  print_machine(tuning->program->machine);
  if (*tuning->first.verdict.s) {
    putchar('\n');
    print_statement(request, ROLE_CHANGED, "AS GIVEN", ROLE_TEXT, tuning->first.verdict.s);
  }
  print_table(request, &(Table){tuning}, "The search, with few runs of each setting");
  print_scaling(request, tuning);
  print_table(request, &(Table){tuning, true, verdict.best},
              "New runs to confirm the result, taken in turn");
  putchar('\n');
  print_notes(request, tuning);
  if (verdict.best) print_verdict(request, tuning, &verdict);
}
