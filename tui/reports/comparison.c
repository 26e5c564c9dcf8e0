// The chapter on what compare has found.
#include "tui/reports/chapter.h"

#include "engine/launch/launch.h"
#include "engine/studies/compare/compare.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static size_t file_count(const json_t *document) {
  return json_array_size(json_object_get(document, "files"));
}

static const char *tone_of(const json_t *judged) {
  return comparison_is_worse(judged)     ? "bad"
         : comparison_is_unclear(judged) ? "doubt"
         : comparison_stands_out(judged) ? "good"
                                         : "dim";
}

static Role role_of(const json_t *judged) {
  return comparison_is_worse(judged)     ? ROLE_SHARED
         : comparison_is_unclear(judged) ? ROLE_LIMIT
         : comparison_stands_out(judged) ? ROLE_LOCAL
                                         : ROLE_EARLIER;
}

static Outline outline(const Saved *saved) {
  const json_t *document = saved->document;
  Text differences = {""};
  EACH_IN (difference, document, "differences")
    text_join(&differences, ", ", json_text_in(difference, "name"));
  return (Outline){
      .title = text("A comparison of %zu %s", file_count(document),
                    strcmp(json_text_in(document, "of"), "profile") ? "runs" : "profiles"),
      .source = "compared",
      .tone =
          comparison_is_worse(document) ? TONE_BAD
          : comparison_is_unclear(document) || json_array_size(json_object_get(document, "notes"))
              ? TONE_DOUBT
              : TONE_GOOD,
      .verdict = text("%s", json_text_in(document, "summary")),
      .reason = *differences.s
                    ? text("They differ in: %.280s.", differences.s)
                    : text("No difference is known between the machines or the settings.")};
}

static void write_pair(FILE *out, const json_t *document) {
  html(out, "<h3>The figures</h3>\n<p class=\"remark\">The upper bar is A, and the lower one is "
            "B.</p>\n");
  html_table_begin(out, HEADINGS("", ">A", ">B", "", ">change", ">noise", ""));
  EACH_IN (figure, document, "figures") {
    const json_t *values = json_object_get(figure, "values"), *judged = json_array_get(values, 1);
    double a = json_number_in(json_array_get(values, 0), "value"),
           b = json_number_in(judged, "value");
    html(out, "<tr><td class=\"name\">%s <span class=\"dim\">%s</span><small>%s</small></td>",
         json_text_in(figure, "name"), json_text_in(figure, "unit"), json_text_in(judged, "why"));
    html_figure_cell(out, figure_text(a));
    html_figure_cell(out, figure_text(b));
    html(out,
         "<td class=\"bar\"><svg viewBox=\"0 0 100 9\" preserveAspectRatio=\"none\" "
         "aria-hidden=\"true\">"
         "<rect class=\"r%d\" width=\"%.1f\" height=\"4\"/><rect class=\"r%d\" y=\"5\" "
         "width=\"%.1f\" height=\"4\"/></svg></td>",
         ROLE_RULE, fmax(100 * a / fmax(a, b), 0), (int)role_of(judged),
         fmax(100 * b / fmax(a, b), 0));
    html_figure_cell(out, comparison_change(judged));
    html_figure_cell(out, percent_text(json_number_in(judged, "noise")));
    html(out, "<td class=\"%s\">%s</td></tr>\n", tone_of(judged),
         !comparison_stands_out(judged) ? "" : json_text_in(judged, "verdict"));
  }
  html_table_end(out);
}

// A mark for each file, from 0 to the highest value.
static void write_strip(FILE *out, const json_t *figure, double highest) {
  html(out, "<td class=\"bar\"><svg viewBox=\"0 0 202 1\" preserveAspectRatio=\"none\" "
            "aria-hidden=\"true\">");
  for (int outlying = 0; outlying < 2; outlying++)
    EACH_IN (judged, figure, "values")
      if (comparison_stands_out(judged) == outlying && json_number_in(judged, "value") > 0)
        html(out, "<rect class=\"r%d\" x=\"%.1f\" width=\"2\" height=\"1\"/>",
             outlying ? (int)role_of(judged) : ROLE_FIGURE,
             200 * json_number_in(judged, "value") / highest);
  html(out, "</svg></td>");
}

static void write_many(FILE *out, const json_t *document) {
  html(out, "<h3>The figures</h3>\n<p class=\"remark\">Each file is a mark, on a scale that begins "
            "at 0.</p>\n");
  html_table_begin(out, HEADINGS("", ">median", ">lowest", ">highest", ""));
  EACH_IN (figure, document, "figures") {
    Extent extent = comparison_extent(figure);
    html(out, "<tr><td class=\"name\">%s <span class=\"dim\">%s</span></td>",
         json_text_in(figure, "name"), json_text_in(figure, "unit"));
    html_figure_cell(out, figure_text(json_number_in(figure, "reference")));
    html_figure_cell(out, figure_text(extent.lowest));
    html_figure_cell(out, figure_text(extent.highest));
    write_strip(out, figure, extent.highest);
    html(out, "</tr>\n");
  }
  html_table_end(out);
}

static void write_outliers(FILE *out, const json_t *document) {
  EACH_IN (file, document, "files") {
    if (!comparison_stands_out(file)) continue;
    html(out, "<div class=\"finding %s\"><h4><b>%s</b></h4>\n", tone_of(file),
         json_text_in(file, "name"));
    EACH_IN (figure, document, "figures") {
      const json_t *judged = json_array_get(json_object_get(figure, "values"), file_index);
      if (!comparison_stands_out(judged)) continue;
      html_statement(out, json_text_in(judged, "verdict"),
                     comparison_outlier_text(figure, judged).s);
      html_statement(out, "WHY", json_text_in(judged, "why"));
    }
    html(out, "</div>\n");
  }
}

static void write_differences(FILE *out, const json_t *document) {
  if (!json_array_size(json_object_get(document, "differences"))) return;
  html(out, "<h3>What differs</h3>\n");
  html_table_begin(out, HEADINGS("", "value", "in"));
  EACH_IN (difference, document, "differences")
    EACH_IN (value, difference, "values")
      html(out, "<tr><td>%s</td><td class=\"name\">%s</td><td>%s</td></tr>\n",
           value_index ? "" : json_text_in(difference, "name"), json_text_in(value, "value"),
           comparison_holders(document, value).s);
  html_table_end(out);
}

static void write_comparison(FILE *out, const Saved *saved) {
  const json_t *document = saved->document;
  bool is_pair = comparison_is_of_pair(document);
  EACH_IN (file, document, "files")
    if (is_pair)
      html_statement(out, json_text_in(file, "name"), comparison_file_text(document, file).s);
  html_statements(out, "NOTE", document, "notes");
  if (!is_pair) write_outliers(out, document);
  (is_pair ? write_pair : write_many)(out, document);
  write_differences(out, document);
}

static void write_commands(FILE *out, const Saved *saved) {
  TextStream line;
  fputs("numawhy compare", text_open(&line));
  double tolerance = json_number_in(saved->document, "tolerance");
  if (!isnan(tolerance)) fprintf(line.file, " --tolerance %g%%", 100 * tolerance);
  EACH_IN (file, saved->document, "files") {
    fputc(' ', line.file);
    shell_write_word(line.file, json_text_in(file, "path"));
  }
  html_command(out, "", text_close(&line));
  free(line.string);
}

const Chapter comparison_chapter = {outline, write_comparison, write_commands};
