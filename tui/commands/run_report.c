#include "tui/commands/run_report.h"

#include "tui/panels/panel.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static void print_offload(const Snapshot *result) {
  const OffloadFacts *offload = &result->offload;
  double step = result->rates.step_seconds;
  print_line(stdout, "on %s: kernel %s, copies %s, total %s a step on %s; %s of set-up",
             offload->device.name, seconds_text(step * result->time_split[ACTIVITY_COMPUTE]).s,
             seconds_text(step * copy_share(result)).s, seconds_text(step).s,
             bytes_text(result->data_bytes).s, seconds_text(result->setup_seconds).s);
  if (offload->cards > 1)
    print_line(stdout, "divided between %d GPUs, which copy to each other %s", offload->cards,
               offload->peer_copies ? "directly" : "through the host");
  if (!isnan(offload->wasted))
    print_line(stdout, "%s of the %s wasted; launches in a product: %s",
               percent_text(offload->wasted).s,
               settings_is(&result->resolved, KNOB_BATCH, "padded") ? "numbers" : "blocks",
               count_text(offload->launches).s);
}

static void print_ranks(const Request *request, const Machine *machine, const Snapshot *result) {
  Scene scene = {machine, result};
  Canvas canvas = canvas_create(PAGE_WIDTH, ranks_panel.height(&scene, PAGE_WIDTH, 0));
  ranks_panel.draw(&scene, canvas_area(&canvas));
  print_canvas(request, &canvas);
}

static void print_one(const Request *request, const Machine *machine, const Snapshot *result) {
  const Rates *rates = &result->rates;
  const MatrixFacts *matrix = &result->matrix;
  const SolverFacts *solver = &result->solver;
  print_knobs(&result->resolved, 0);
  putchar('\n');
  if (result->verified && isnan(rates->gbs))
    print_line(stdout, "verified, but not timed");
  else if (result->verified)
    print_line(stdout, "%s GB/s   %s GFLOP/s   spread %s   measured and verified",
               figure_text(rates->gbs).s, figure_text(rates->gflops).s,
               percent_text(rates->spread).s);
  if (*result->offload.device.name)
    print_offload(result);
  else
    print_line(stdout, "%s a step on %s; %s of the work local; %s of set-up",
               seconds_text(rates->step_seconds).s, bytes_text(result->data_bytes).s,
               percent_text(result->local).s, seconds_text(result->setup_seconds).s);
  if (result->gemm.plan.m && result->verified && !result->rank_count &&
      !isnan(share_of_peak(result)))
    print_line(stdout, "%s of the measured FMA peak of %s GFLOP/s",
               percent_text(share_of_peak(result)).s, figure_text(result->gemm.peak_gflops).s);
  print_gemm(result);
  if (matrix->panels)
    print_line(stdout, "%s panels in %s dense and %s low-rank leaves; error %.1e",
               count_text(matrix->panels).s, count_text(matrix->dense_leaves).s,
               count_text(matrix->low_rank_leaves).s, matrix->error);
  if (matrix->panels)
    print_line(stdout, "%s of the full matrix's numbers, assembled in %s",
               percent_text(share_of_full_matrix(result)).s,
               seconds_text(matrix->assembly_seconds).s);
  if (solver->converged)
    print_line(stdout, "charge %.6g%s after %d iterations; true residual %.1e", solver->charge,
               isnan(solver->known_charge)
                   ? ""
                   : text(" (the ideal body's is %.6g)", solver->known_charge).s,
               (int)solver->iterations, solver->residual);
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

static Text matrix_cells(const Snapshot *result) {
  const SolverFacts *solver = &result->solver;
  return text("%8s %8s %11s %10s  ", bytes_text(result->data_bytes).s,
              result->matrix.panels ? text("%.1e", result->matrix.error).s : "",
              solver->ran ? count_text(solver->iterations).s : "",
              solver->converged ? text("%.6g", solver->charge).s : "");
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
  unsigned omitted = 0;
  for (KnobId knob = 0; knob < KNOB_COUNT; knob++) {
    if (sweep_varies(sweep, knob)) omitted |= 1U << knob;
    for (int i = 1; i < count; i++)
      if (!settings_is(&results[i]->resolved, knob, settings_get(&results[0]->resolved, knob)))
        settings_put(&common, knob, settings_get(&results[0]->asked, knob));
  }
  print_knobs(&common, omitted);
  putchar('\n');
  bool matrices = false;
  for (int i = 0; i < count; i++) matrices |= results[i]->matrix.panels > 0;
  int widths[KNOB_COUNT] = {0};
  for (int i = 0; i < sweep->axis_count; i++) widths[i] = axis_width(&sweep->axes[i]);
  print_axis_cells(sweep, widths, NULL);
  print_line(stdout, "%7s %8s %7s %8s %6s  %swhy", "GB/s", "GFLOP/s", "spread", "step", "local",
             matrices ? "    data    error  iterations     charge  " : "");
  for (int i = 0; i < count; i++) {
    const Snapshot *result = results[i];
    print_axis_cells(sweep, widths, result);
    print_line(stdout, "%7s %8s %7s %8s %6s  %s%s", figure_text(result->rates.gbs).s,
               figure_text(result->rates.gflops).s, percent_text(result->rates.spread).s,
               seconds_text(result->rates.step_seconds).s, percent_text(result->local).s,
               matrices ? matrix_cells(result).s : "", result->explanation.why.s);
  }
  print_notes(results, count);
}

static void print_comparison(const Request *request, const Machine *machine, const Sweep *sweep,
                             Snapshot *const *results, int count) {
  enum { PLOT_ROWS = 15 };
  Swept swept = {*sweep, allocate(sweep->combinations, sizeof(Rates))};
  for (int i = 0; i < sweep->combinations; i++)
    swept.rates[i] = i < count ? results[i]->rates : unknown_rates;
  if (swept_has_picture(&swept)) {
    Canvas canvas = canvas_create(PAGE_WIDTH, swept_height(&swept, PLOT_ROWS));
    draw_swept(&(Scene){machine, .swept = &swept}, canvas_area(&canvas));
    putchar('\n');
    print_canvas(request, &canvas);
  }
  Text verdict = swept_verdict(&swept);
  if (*verdict.s) putchar('\n');
  if (*verdict.s) print_line(stdout, "BEST %s", verdict.s);
  free(swept.rates);
}

void print_results(const Request *request, const Machine *machine, const Sweep *sweep,
                   Snapshot *const *results, int count) {
  if (request->format == FORMAT_TEXT) {
    if (results[0]->rank_count)
      print_line(stdout, "%d ranks; the first is on %s", results[0]->rank_count, machine->name);
    else
      print_machine(machine);
    if (sweep->axis_count)
      print_table(sweep, results, count);
    else
      print_one(request, machine, results[0]);
    if (sweep->axis_count) print_comparison(request, machine, sweep, results, count);
    return;
  }
  if (request->format == FORMAT_CSV)
    csv_write_results(stdout, machine, results, count);
  else
    json_write_results(stdout, machine, results, count);
}
