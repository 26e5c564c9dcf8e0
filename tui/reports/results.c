// The chapter on one result, on a sweep, or on the trials of an explorer.
#include "tui/reports/chapter.h"

#include "engine/plan/export.h"
#include "engine/snapshot/comparison.h"
#include "engine/snapshot/facts.h"
#include "tui/panels/rates/curves.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

// That which has failed its check, or else the fastest of a sweep, or else the last.
static int shown_index(const Results *results) {
  for (int i = 0; i < results->finished; i++)
    if (results->list[i]->phase == PHASE_FAILED) return i;
  int best = results->sweep.axis_count ? results_rank(results).best : -1;
  return best < 0 ? results->finished - 1 : best;
}

// A plan has no rates, but only the model's.
static double planned_rate(const Snapshot *plan, const Metric *metric) {
  const Prediction *model = &plan->prediction;
  return metric == &metric_gbs              ? model->gbs
         : metric == &metric_gflops         ? model->gflops
         : model->count && !*model->lacking ? model->ceilings->rate
                                            : NAN;
}

static Text figure_of(const Snapshot *result) {
  const Metric *metric = settings_workload(&result->asked)->metric;
  bool is_modelled = result->source == SOURCE_MODELLED;
  double rate = is_modelled && !rates_known(&result->rates) ? planned_rate(result, metric)
                                                            : rate_by(metric, &result->rates);
  if (isnan(rate)) return text("%s", is_modelled ? "A plan, without a modelled rate" : "Not timed");
  return text("%s %s, %s", figure_text(rate).s, metric->unit,
              is_modelled        ? "by the model"
              : result->verified ? "measured and verified"
                                 : "measured, but unchecked");
}

static Text title_of(const Saved *saved) {
  const Sweep *sweep = &saved->results.sweep;
  Text title = text("%s on %s%.60s",
                    saved->varies[KNOB_WORKLOAD] ? "Several workloads"
                                                 : settings_get(&sweep->base, KNOB_WORKLOAD),
                    saved->machine->modelled ? "a model of " : "", saved->machine->name);
  for (int i = 0; i < sweep->axis_count; i++)
    text_add(&title, "%s%s",
             !i                          ? ", over "
             : i + 1 < sweep->axis_count ? ", "
                                         : " and ",
             knobs[sweep->axes[i].knob].name);
  return title;
}

static Outline outline(const Saved *saved) {
  const Results *results = &saved->results;
  int index = shown_index(results);
  const Snapshot *result = results->list[index];
  Outline outline = {.title = title_of(saved),
                     .source = result->source == SOURCE_MODELLED ? "modelled, not measured"
                               : saved->is_recorded              ? "replayed from a recording"
                                                                 : "measured",
                     .tone = result->explanation.fault ? TONE_DOUBT : TONE_PLAIN,
                     .verdict = figure_of(result),
                     .reason = result->explanation.why};
  SweepVerdict best = results->sweep.axis_count ? results_judge(results) : (SweepVerdict){0};
  if (results->sweep.axis_count) outline.tone = TONE_PLAIN;
  if (saved->notes.count) outline.tone = TONE_DOUBT;
  if (result->phase == PHASE_FAILED) {
    outline.tone = TONE_BAD;
    outline.verdict = text("It failed its check: %s", saved_label(saved, index).s);
  } else if (*best.winner.s) {
    outline.verdict = text("Best: %s", best.winner.s);
    outline.reason = best.lead;
  } else if (results->sweep.combinations > 1 && results->sweep.axis_count) {
    outline.verdict = text("%d results, without a winner", results->finished);
    outline.reason = text("They do different work, or lack figures, so they are not ranked.");
  } else if (results->finished > 1) {
    outline.verdict = text("The last of %d results: %s", results->finished, outline.verdict.s);
  }
  return outline;
}

static void write_curves(FILE *out, const Results *results) {
  const Sweep *sweep = &results->sweep;
  const Axis *axis = sweep_varies(sweep, KNOB_WORKLOAD) ? NULL : plotted_axis(sweep);
  if (!axis) return;
  Curves curves = curves_of(results, axis);
  bool of_threads = axis->knob == KNOB_THREADS;
  Chart chart = {.x_name = text("%s", of_threads ? "threads" : "size of the data"),
                 .y_name = text("%s", curves.metric->unit),
                 .x_text = of_threads ? NULL : bytes_text,
                 .ticks_at_points = true};
  for (int curve = 0; curve < curves.count; curve++) {
    Series *series =
        chart_add(&chart, sweep_label(sweep, curves_combination(&curves, curve, 0), axis),
                  (Role)(ROLE_SERIES + curve));
    for (int i = 0; i < axis->count; i++) {
      int index = curves_combination(&curves, curve, i);
      series_add(series, (PlotPoint){of_threads ? curves_threads(&curves, i)
                                                : results->list[index]->data_bytes,
                                     swept_rate(results, index)});
    }
  }
  Series *ideal = chart_add(&chart, text("ideal"), ROLE_DIM);
  ideal->stroke = DASHED_LINE;
  for (int i = 0; i < axis->count; i++)
    series_add(ideal, (PlotPoint){curves_threads(&curves, i), curves_ideal(&curves, i).y});
  chart_fit(&chart);
  chart_write(out, of_threads ? "Scaling" : "The rate for each size", &chart);
}

static double highest_like(const Results *results, const Metric *metric) {
  double highest = 0;
  for (int i = 0; i < results->finished; i++)
    if (settings_workload(&results->list[i]->asked)->metric == metric)
      highest = fmax(highest, rate_by(metric, &results->list[i]->rates));
  return highest;
}

static void write_table(FILE *out, const Saved *saved, int shown) {
  const Results *results = &saved->results;
  const Metric *scaled = NULL;
  double highest = 0;
  html(out, "<h3>All results</h3>\n");
  html_table_begin(out, HEADINGS("setting", ">rate", "", ">spread", ">step", ">local"));
  for (int i = 0; i < results->finished; i++) {
    const Snapshot *result = results->list[i];
    const Metric *metric = settings_workload(&result->asked)->metric;
    if (metric != scaled) highest = highest_like(results, scaled = metric);
    html(out, "<tr class=\"joined%s\"><td class=\"name\">%s</td>", i == shown ? " best" : "",
         saved_label(saved, i).s);
    html_figure_cell(out, result->phase == PHASE_FAILED ? text("wrong")
                                                        : rate_text_by(metric, &result->rates));
    html_bar_cell(out,
                  &(BarPart){rate_by(metric, &result->rates) / highest,
                             i == shown ? ROLE_FIGURE : ROLE_EARLIER},
                  1);
    html_figure_cell(out, percent_text(result->rates.spread));
    html_figure_cell(out, seconds_text(result->rates.step_seconds));
    html_figure_cell(out, percent_text(result->local));
    html(out, "</tr>\n<tr><td colspan=\"6\"><small>%s</small></td></tr>\n",
         result->explanation.why.s);
  }
  html_table_end(out);
  if (results->list[0]->source == SOURCE_MEASURED)
    html(out, "<p class=\"remark\">Each rate is a median. Its spread is the interquartile range "
              "divided by that. A step is one pass of the workload, and local is the share of the "
              "work on local pages.</p>\n");
}

static void write_ceiling(FILE *out, const char *name, double rate, Scale scale, Role role) {
  html(out, "<tr><td>%s</td>", name);
  html_figure_cell(out, figure_text(rate));
  html_bar_cell(out, &(BarPart){scale_share(scale, rate), role}, 1);
  html(out, "</tr>\n");
}

static void write_ceilings(FILE *out, const Snapshot *result) {
  const Prediction *model = &result->prediction;
  const Metric *metric = settings_workload(&result->asked)->metric;
  if (!model->count) return;
  Scale scale = ceilings_scale(result);
  html(out, "<h3>%s, by the model</h3>\n",
       metric->lower_is_better ? "The shortest time" : "Ceilings (upper limits)");
  html_table_begin(out,
                   HEADINGS("", text(">%s", metric->unit).s, scale.logarithmic ? "log scale" : ""));
  if (result->source == SOURCE_MEASURED)
    write_ceiling(out, "measured", rate_by(metric, &result->rates), scale, ROLE_FIGURE);
  for (int i = 0; i < model->count; i++)
    write_ceiling(out, model->ceilings[i].name, model->ceilings[i].rate, scale,
                  i ? ROLE_EARLIER : ROLE_MODEL);
  html_table_end(out);
}

static void write_ranks(FILE *out, const Snapshot *result) {
  static const struct {
    const char *name;
    Role role;
  } parts[PART_COUNT] = {
      {"compute", ROLE_LOCAL}, {"copy", ROLE_PAGES}, {"MPI", ROLE_REMOTE}, {"other", ROLE_RULE}};
  if (!result->rank_count) return;
  const Workload *workload = settings_workload(&result->asked);
  html(out, "<h3>%d ranks (imbalance: %s)</h3>\n<p class=\"legend\">", result->rank_count,
       percent_text(result->imbalance).s);
  for (int part = 0; part < PART_COUNT; part++) html_key(out, parts[part].role, parts[part].name);
  html(out, "</p>\n");
  html_table_begin(out, HEADINGS(">rank", "host", "CPUs", text(">%s", headline_unit(workload)).s,
                                 ">step", "", ""));
  for (int i = 0; i < result->rank_count; i++) {
    const RankView *rank = &result->ranks[i];
    BarPart bar[PART_COUNT];
    for (int part = 0; part < PART_COUNT; part++)
      bar[part] = (BarPart){rank->seconds[part] / result->rates.step_seconds, parts[part].role};
    html(out, "<tr><td class=\"figure\">%d</td><td>%s</td><td>%s</td>", i, rank->host, rank->cpus);
    html_figure_cell(out, figure_text(headline_rate(workload, &rank->rates)));
    html_figure_cell(out, seconds_text(rank->rates.step_seconds));
    html_bar_cell(out, bar, PART_COUNT);
    html(out, "<td class=\"bad\">%s</td></tr>\n", rank->outlier ? "outlier" : "");
  }
  html_table_end(out);
  for (const Finding *finding = result->findings.list;
       finding < result->findings.list + result->findings.count; finding++)
    html_statement(out, finding->fault ? "FAULT" : "NOTE",
                   text("%s: %s", rule_names[finding->rule], finding->evidence.s).s);
}

static void put_figure(json_t *properties, const char *name, double value, Text words) {
  if (!isnan(value)) json_object_set_new(properties, name, json_of_text(words.s));
}

static void write_details(FILE *out, const Snapshot *result) {
  const Rates *rates = &result->rates;
  json_t *figures = json_object(), *settings = json_object();
  put_figure(figures, "GB/s", rates->gbs, figure_text(rates->gbs));
  put_figure(figures, "GFLOP/s", rates->gflops, figure_text(rates->gflops));
  put_figure(figures, "spread of the timings", rates->spread, percent_text(rates->spread));
  put_figure(figures, "one step", rates->step_seconds, seconds_text(rates->step_seconds));
  put_figure(figures, "data", result->data_bytes, bytes_text(result->data_bytes));
  put_figure(figures, "work on local pages", result->local, percent_text(result->local));
  put_figure(figures, "set-up", result->setup_seconds, seconds_text(result->setup_seconds));
  if (*result->offload.device.name)
    json_object_set_new(figures, "GPU", json_of_text(result->offload.device.name));
  Labelled items[MOST_LABELLED];
  for (int i = 0, count = facts_labelled(result->facts_kind, result->facts, items); i < count; i++)
    if (*labelled_value(&items[i]))
      json_object_set_new(figures, items[i].field->label, json_of_text(labelled_value(&items[i])));
  KnobId used[MOST_KNOBS];
  for (int i = 0, count = knobs_in_use(&result->resolved, used); i < count; i++)
    if (!knob_is_idle(&result->resolved, used[i]))
      json_object_set_new(settings, knobs[used[i]].name,
                          json_of_text(settings_get(&result->resolved, used[i])));
  html(out, "<h3>Its figures</h3>\n");
  html_properties(out, figures);
  html(out, "<h3>Its settings</h3>\n");
  html_properties(out, settings);
  json_decref(figures);
  json_decref(settings);
}

// A sweep has tried more than the advice on one of its results knows of.
static void write_advice(FILE *out, const Snapshot *result, bool is_swept) {
  Explanation explanation = result->explanation;
  if (!*explanation.advice.s && explanation.value) explanation.advice = text("Run it with");
  if (*explanation.advice.s && !is_swept)
    html_statement(out, "TRY", explanation_advice(&explanation, true).s);
  for (int i = 0; i < result->notes.count; i++)
    html_statement(out, "NOTE", result->notes.lines[i].s);
}

static void write_results(FILE *out, const Saved *saved) {
  const Results *results = &saved->results;
  int index = shown_index(results);
  const Snapshot *result = results->list[index];
  Text heading = text("The map%s", result->rank_count ? " of rank 0" : "");
  if (results->finished > 1) text_add(&heading, ", with %s", saved_label(saved, index).s);
  write_advice(out, result, results->sweep.axis_count);
  write_curves(out, results);
  write_map(out, saved, result, heading.s);
  if (results->finished > 1) write_table(out, saved, index);
  write_history(out, saved);
  write_ranks(out, result);
  write_ceilings(out, result);
  write_details(out, result);
}

static void write_command(FILE *out, const Saved *saved, const Sweep *sweep,
                          const Snapshot *result) {
  TextStream line;
  sweep_export_command(saved->machine, sweep, result->rank_count, result->source == SOURCE_MODELLED,
                       text_open(&line));
  html_command(out, "", text_close(&line));
  free(line.string);
}

// A model plans one setting at a time.
static void write_commands(FILE *out, const Saved *saved) {
  const Results *results = &saved->results;
  const Sweep *sweep = saved->unfinished.axis_count ? &saved->unfinished : &results->sweep;
  bool is_one = sweep->axis_count && results->list[0]->source == SOURCE_MEASURED;
  if (is_one) write_command(out, saved, sweep, results->list[0]);
  for (int i = 0; !is_one && i < results->finished; i++) {
    if (sweep->axis_count && i != shown_index(results)) continue;
    Sweep one = sweep_create(&results->list[i]->asked, sweep->seconds, sweep->rounds);
    write_command(out, saved, &one, results->list[i]);
  }
  if (saved->machine->is_sketch)
    html(out, "<p class=\"remark\">This file tells only what each auto became on its machine. On "
              "another machine, leave out flags such as --isa and --threads.</p>\n");
  if (saved->is_recorded)
    write_command_on_files(out, "To play the recording:", "numawhy replay", saved);
}

const Chapter results_chapter = {outline, write_results, write_commands};
