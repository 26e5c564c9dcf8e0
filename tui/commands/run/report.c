#include "tui/commands/run/report.h"

#include "engine/snapshot/facts.h"
#include "tui/panels/panel.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

// What a step does with the data: "one pass over".
static const char *passes_text(const Demand *demand) {
  if (demand_waits(demand)) return "on";
  return demand->further_passes == 0 ? "one pass over" : "several passes over";
}

static void print_offload(const Snapshot *result) {
  const OffloadFacts *offload = &result->offload;
  double step = result->rates.step_seconds;
  print_line(stdout, "on %s: kernel %s, copies %s, total %s per step (%s %s); set-up took %s",
             offload->device.name, seconds_text(step * result->time_split[ACTIVITY_COMPUTE]).s,
             seconds_text(step * copy_share(result)).s, seconds_text(step).s,
             passes_text(&result->demand), bytes_text(result->data_bytes).s,
             seconds_text(result->setup_seconds).s);
  if (offload->cards > 1)
    print_line(stdout, "divided between %d GPUs, which copy to each other %s", offload->cards,
               offload->peer_copies ? "directly" : "through the host");
}

static void print_step(const Snapshot *result) {
  print_line(stdout, "%s per step (%s %s of data)", seconds_text(result->rates.step_seconds).s,
             passes_text(&result->demand), bytes_text(result->data_bytes).s);
  print_line(stdout, "%s of the work is on local memory; set-up took %s",
             percent_text(result->local).s, seconds_text(result->setup_seconds).s);
}

static void print_ranks(const Request *request, const Machine *machine, const Snapshot *result) {
  Scene scene = {machine, result};
  Canvas canvas = canvas_create(PAGE_WIDTH, ranks_panel.height(&scene, PAGE_WIDTH, 0));
  ranks_panel.draw(&scene, canvas_area(&canvas));
  print_canvas(request, &canvas);
}

static void print_rates(const Snapshot *result) {
  const Workload *workload = settings_workload(&result->asked);
  const Rates *rates = &result->rates;
  Text line = has_own_metric(workload) ? headline_text(workload, rates) : (Text){""};
  if (!isnan(rates->gbs)) text_join(&line, "   ", text("%s GB/s", figure_text(rates->gbs).s).s);
  if (!isnan(rates->gflops))
    text_join(&line, "   ", text("%s GFLOP/s", figure_text(rates->gflops).s).s);
  if (rates_known(rates))
    print_line(stdout, "%s   spread %s   %s", line.s, percent_text(rates->spread).s,
               result->verified ? "measured and verified" : "measured, but unchecked");
  else if (result->verified)
    print_line(stdout, "verified, but not timed");
}

static void print_one(const Request *request, const Machine *machine, const Snapshot *result) {
  print_knobs(&result->resolved, NULL);
  putchar('\n');
  print_rates(result);
  if (*result->offload.device.name)
    print_offload(result);
  else
    print_step(result);
  if (!result->rank_count && !isnan(share_of_peak(result)))
    print_line(stdout, "%s of the measured peak FLOP rate (FMA) of %s GFLOP/s",
               percent_text(share_of_peak(result)).s, figure_text(result->peak_gflops).s);
  print_facts(result);
  putchar('\n');
  (result->rank_count ? print_ranks : print_map)(request, machine, result);
  putchar('\n');
  print_ceilings(result);
  print_explanation(result);
}

static int axis_width(const Axis *axis) {
  int width = text_width(knobs[axis->knob].name);
  for (int i = 0; i < axis->count; i++) width = MAX(width, text_width(axis->values[i]));
  return width;
}

// Begins a line with a result's values of the swept knobs; without a result, with their names.
static void print_axis_cells(const Sweep *sweep, const int *widths, const Snapshot *result) {
  for (int i = 0; i < sweep->axis_count; i++) {
    KnobId knob = sweep->axes[i].knob;
    const char *cell = result ? settings_get(&result->asked, knob) : knobs[knob].name;
    print_text(stdout, cell);
    printf("%*s", MAX(widths[i] - text_width(cell), 0) + 2, "");
  }
}

// The columns that the workloads of a sweep add to its table.
typedef struct {
  const Metric *metrics[MOST_WORKLOADS];
  int metric_count;
  const Field *fields[MOST_LABELLED];
  int count;
} OwnColumns;

static void add_own_columns(OwnColumns *columns, const Snapshot *result) {
  const Workload *workload = settings_workload(&result->asked);
  bool listed = !has_own_metric(workload);
  for (int i = 0; i < columns->metric_count; i++) listed |= columns->metrics[i] == workload->metric;
  if (!listed) columns->metrics[columns->metric_count++] = workload->metric;
  Labelled items[MOST_LABELLED];
  for (int i = 0, count = facts_labelled(result->facts_kind, result->facts, items); i < count;
       i++) {
    int place = 0;
    while (place < columns->count && columns->fields[place] != items[i].field) place++;
    if (place == columns->count && place < MOST_LABELLED && items[i].field->in_table &&
        *labelled_value(&items[i]))
      columns->fields[columns->count++] = items[i].field;
  }
}

// Without a result, their names.
static Text own_cells(const OwnColumns *columns, const Snapshot *result) {
  enum { LEAST_WIDTH = 9 };
  Text cells = {""};
  for (int i = 0; i < columns->metric_count; i++) {
    const Metric *metric = columns->metrics[i];
    Text cell = text("%s", result ? "" : columns->metric_count > 1 ? metric->key : metric->unit);
    if (result && settings_workload(&result->asked)->metric == metric)
      cell = figure_text(result->rates.own);
    text_add(&cells, "%*s  ",
             columns->metric_count > 1 ? MAX(text_width(metric->key), LEAST_WIDTH) : LEAST_WIDTH,
             cell.s);
  }
  Labelled items[MOST_LABELLED];
  int count = result ? facts_labelled(result->facts_kind, result->facts, items) : 0;
  for (int column = 0; column < columns->count; column++) {
    const char *label = columns->fields[column]->label, *cell = result ? "" : label;
    for (int i = 0; i < count; i++)
      if (items[i].field == columns->fields[column]) cell = labelled_value(&items[i]);
    text_add(&cells, "%*s  ", MAX(text_width(label), LEAST_WIDTH), cell);
  }
  return cells;
}

// Each only once.
static void print_notes(Snapshot *const *results, int count) {
  json_t *printed = json_object(); // as a set
  for (int i = 0; i < count; i++) {
    for (int line = 0; line < results[i]->notes.count; line++) {
      const char *note = results[i]->notes.lines[line].s;
      if (!json_object_get(printed, note)) print_line(stdout, "NOTE %s", note);
      json_object_set_new_nocheck(printed, note, json_true());
    }
  }
  json_decref(printed);
}

static void print_table(const Sweep *sweep, Snapshot *const *results, int count) {
  Settings common = results[0]->resolved; // or as asked, where the results differ

  EACH_KNOB (knob) {

    for (int i = 1; i < count; i++)
      if (!settings_is(&results[i]->resolved, knob, settings_get(&results[0]->resolved, knob)))
        settings_put(&common, knob, settings_get(&results[0]->asked, knob));
  }
  print_knobs(&common, sweep);
  putchar('\n');
  OwnColumns own = {0};
  for (int i = 0; i < count; i++) add_own_columns(&own, results[i]);
  int widths[MOST_KNOBS] = {0};
  for (int i = 0; i < sweep->axis_count; i++) widths[i] = axis_width(&sweep->axes[i]);
  print_axis_cells(sweep, widths, NULL);
  bool has_usual = !own.metric_count; // GB/s or GFLOP/s
  for (int i = 0; i < count; i++)
    has_usual |= !isnan(results[i]->rates.gbs) || !isnan(results[i]->rates.gflops);
  print_line(stdout, "%s%7s %8s %6s  %swhy", has_usual ? "   GB/s  GFLOP/s " : "", "spread", "step",
             "local", own_cells(&own, NULL).s);
  for (int i = 0; i < count; i++) {
    const Snapshot *result = results[i];
    print_axis_cells(sweep, widths, result);
    if (has_usual)
      printf("%7s %8s ", figure_text(result->rates.gbs).s, figure_text(result->rates.gflops).s);
    print_line(stdout, "%7s %8s %6s  %s%s", percent_text(result->rates.spread).s,
               seconds_text(result->rates.step_seconds).s, percent_text(result->local).s,
               own_cells(&own, result).s, result->explanation.why.s);
  }
  print_notes(results, count);
}

static void print_comparison(const Request *request, const Machine *machine,
                             const Results *results) {
  enum { PLOT_ROWS = 15 };
  if (sweep_has_picture(&results->sweep)) {
    Canvas canvas = canvas_create(PAGE_WIDTH, sweep_picture_height(&results->sweep, PLOT_ROWS));
    draw_sweep(&(Scene){machine, .swept = results}, canvas_area(&canvas));
    putchar('\n');
    print_canvas(request, &canvas);
  }
  Text verdict = results_verdict(results);
  if (*verdict.s) putchar('\n');
  if (*verdict.s) print_line(stdout, "BEST %s", verdict.s);
}

static void print_as_text(const Request *request, const Machine *machine, const Results *results) {
  const Snapshot *first = results->list[0];
  if (first->rank_count)
    print_line(stdout, "%d ranks; the first is on %s", first->rank_count, machine->name);
  else
    print_machine(machine);
  if (!results->sweep.axis_count) {
    print_one(request, machine, first);
    return;
  }
  print_table(&results->sweep, results->list, results_count(results));
  print_comparison(request, machine, results);
}

void print_results(const Request *request, const Machine *machine, const Results *results) {
  switch (request->format) {
  case FORMAT_TEXT: print_as_text(request, machine, results); break;
  case FORMAT_CSV: csv_write_results(stdout, machine, results->list, results_count(results)); break;
  case FORMAT_JSON: results_write_json(stdout, machine, results); break;
  }
}
