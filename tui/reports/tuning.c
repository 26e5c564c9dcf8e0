// The chapter on what tune has tried.
#include "tui/reports/chapter.h"

#include <math.h>
#include <string.h>

static Outline outline(const Saved *saved) {
  const json_t *document = saved->document, *best = json_object_get(document, "best");
  bool has_run = json_number_in(document, "runs") > 0, has_best = json_is_object(best);
  Outline outline = {
      .title = text("Tuning %.80s on %s", json_text_in(document, "program"), saved->machine->name),
      .source = has_run ? "measured" : "nothing has run",
      .tone = has_best && json_true_in(document, "complete") ? TONE_GOOD : TONE_DOUBT,
      .verdict =
          text("%s", has_run ? "No result: the command as given has no time" : "Only a plan"),
      .reason = text("%s", json_text_in(document, "summary"))};
  if (has_best)
    outline.verdict = json_true_in(best, "as_given")
                          ? text("No setting is clearly faster than the command as given")
                          : text("%s with %s", gain_text(1 + json_number_in(document, "lead")).s,
                                 json_text_in(best, "label"));
  if (has_best && !json_true_in(document, "complete"))
    text_add(&outline.verdict, " (the search is not complete)");
  return outline;
}

static double size_of(const json_t *setting) {
  const json_t *values = json_object_get(setting, "knobs");
  return json_number_in(values, "threads") * fmax(json_number_in(values, "ranks"), 1);
}

static void write_scaling(FILE *out, const json_t *document) {
  Chart chart = {.x_name = text("threads"), .y_name = text("speed-up"), .ticks_at_points = true};
  Series *series = chart_add(&chart, (Text){""}, ROLE_FIGURE);
  EACH_IN (setting, document, "results") {
    PlotPoint point = {size_of(setting), json_number_in(setting, "gain")}, *same = series->points;
    while (same < series->points + series->count && same->x != point.x) same++;
    if (same < series->points + series->count)
      same->y = fmax(same->y, point.y);
    else
      series_add(series, point);
  }
  chart_fit(&chart);
  chart_write(out, "Scaling: the best setting for each number of threads", &chart);
}

static Text measure_of(const json_t *setting) {
  double metric = json_number_in(setting, "metric"), seconds = json_number_in(setting, "seconds"),
         stopped = json_number_in(setting, "stopped_after");
  if (json_true_in(setting, "failed")) return text("failed");
  if (!isnan(metric)) return figure_text(metric);
  return isnan(seconds) && !isnan(stopped) ? text("> %s", seconds_text(stopped).s)
                                           : seconds_text(seconds);
}

static void write_settings(FILE *out, const json_t *document) {
  const char *best = json_text_in(json_object_get(document, "best"), "line");
  double highest = 0;
  EACH_IN (setting, document, "results") highest = fmax(highest, json_number_in(setting, "gain"));
  html(out, "<h3>The settings, in the order in which they were tried</h3>\n");
  html_table_begin(out,
                   HEADINGS("setting",
                            strcmp(json_text_in(document, "by"), "seconds") ? ">metric" : ">time",
                            ">speed-up", "", ">spread", ">runs"));
  EACH_IN (setting, document, "results") {
    bool is_best = !strcmp(json_text_in(setting, "line"), best);
    double gain = json_number_in(setting, "gain");
    html(out, "<tr class=\"%s\"><td class=\"name\">%s<small>%s</small></td>", is_best ? "best" : "",
         json_text_in(setting, "label"), json_text_in(setting, "remark"));
    html_figure_cell(out, measure_of(setting));
    html_figure_cell(out, isnan(gain) ? text("?") : text("%.2f", gain));
    html_bar_cell(out, &(BarPart){gain / highest, is_best ? ROLE_FIGURE : ROLE_EARLIER}, 1);
    html_figure_cell(out, percent_text(json_number_in(setting, "spread")));
    html_figure_cell(out, count_in(setting, "runs"));
    html(out, "</tr>\n");
  }
  html_table_end(out);
  html(out, "<p class=\"remark\">A machine drifts, so each speed-up is against the runs of the "
            "command as given that were made at the same stage of the search. It may differ from "
            "the ratio of two rows.</p>\n");
}

static void write_tuning(FILE *out, const Saved *saved) {
  const json_t *document = saved->document, *smallest = json_object_get(document, "smallest");
  const char *line = json_text_in(json_object_get(document, "best"), "line");
  if (*line) html_command(out, "The fastest command:", line);
  if (json_is_object(smallest) && strcmp(json_text_in(smallest, "line"), line) != 0)
    html_command(out, "The one with the fewest threads, of those within 10% of it:",
                 json_text_in(smallest, "line"));
  html_statements(out, "NOTE", document, "notes");
  write_scaling(out, document);
  write_settings(out, document);
}

static void write_commands(FILE *out, const Saved *saved) {
  html_command(out, "", json_text_in(saved->document, "command"));
}

const Chapter tuning_chapter = {outline, write_tuning, write_commands};
