#include "tui/commands/output.h"

#include "engine/studies/compare/compare.h"
#include "tui/commands/files.h"
#include "tui/display/glyphs.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static Text verdict_label(const json_t *judged) {
  Text label = text("%s", comparison_stands_out(judged) ? json_text_in(judged, "verdict") : "");
  for (char *letter = label.s; *letter; letter++) *letter = (char)toupper(*letter);
  return label;
}

static void print_name(const char *name, int width) {
  print_text(stdout, name);
  printf("%*s", MAX(width - text_width(name), 0), "");
}

static void print_figures(const json_t *document) {
  int width = 0;
  EACH_IN (figure, document, "figures")
    width = MAX(width, text_width(json_text_in(figure, "name")));
  printf("\n%*s%s\n", width + 8, "",
         comparison_is_of_pair(document) ? "      A      B change noise"
                                         : " median lowest highest");
  EACH_IN (figure, document, "figures") {
    const json_t *second = json_array_get(json_object_get(figure, "values"), 1);
    Extent extent = comparison_extent(figure);
    print_name(json_text_in(figure, "name"), width);
    printf(" %-7s%7s", json_text_in(figure, "unit"),
           figure_text(json_number_in(figure, "reference")).s);
    if (comparison_is_of_pair(document))
      printf("%7s%7s%6s%s%s\n", figure_text(json_number_in(second, "value")).s,
             comparison_change(second).s, percent_text(json_number_in(second, "noise")).s,
             comparison_stands_out(second) ? " " : "", verdict_label(second).s);
    else
      printf("%7s%8s\n", figure_text(extent.lowest).s, figure_text(extent.highest).s);
  }
}

static void print_outlier(const json_t *document, size_t file) {
  EACH_IN (figure, document, "figures") {
    const json_t *judged = json_array_get(json_object_get(figure, "values"), file);
    if (!comparison_stands_out(judged)) continue;
    print_wrapped(stdout, verdict_label(judged).s, "%s %s",
                  comparison_outlier_text(figure, judged).s, json_text_in(judged, "why"));
  }
}

static void print_outliers(const json_t *document) {
  EACH_IN (file, document, "files") {
    if (!comparison_stands_out(file)) continue;
    putchar('\n');
    print_line(stdout, "%s", json_text_in(file, "name"));
    print_outlier(document, file_index);
  }
}

// The table has told the figures.
static void print_reasons(const json_t *document) {
  int count = 0;
  EACH_IN (figure, document, "figures") {
    const char *why = json_text_in(json_array_get(json_object_get(figure, "values"), 1), "why");
    if (*why && !count++) putchar('\n');
    if (*why) print_wrapped(stdout, "WHY in B", "%s: %s", json_text_in(figure, "name"), why);
  }
}

static void print_differences(const json_t *document) {
  int width = 0;
  EACH_IN (difference, document, "differences")
    width = MAX(width, text_width(json_text_in(difference, "name")));
  puts(width ? "\nWhat differs:"
             : "\nNo difference is known between the machines or the settings.");
  EACH_IN (difference, document, "differences") {
    EACH_IN (value, difference, "values") {
      fputs("  ", stdout);
      print_name(value_index ? "" : json_text_in(difference, "name"), width);
      print_line(stdout, "  %s: %s", comparison_holders(document, value).s,
                 json_text_in(value, "value"));
    }
  }
}

static void print_as_text(const json_t *document) {
  print_paragraph(stdout, text("numawhy compare: %s", json_text_in(document, "summary")));
  EACH_IN (file, document, "files")
    if (comparison_is_of_pair(document))
      print_line(stdout, "%s  %s", json_text_in(file, "name"),
                 comparison_file_text(document, file).s);
  print_figures(document);
  (comparison_is_of_pair(document) ? print_reasons : print_outliers)(document);
  print_differences(document);
  EACH_IN (note, document, "notes") print_line(stdout, "NOTE %s", json_string_value(note));
}

// A row for each figure of each file.
static void print_as_csv(const json_t *document) {
  json_t *rows = json_array();
  EACH_IN (figure, document, "figures") {
    EACH_IN (judged, figure, "values") {
      const json_t *file = json_array_get(json_object_get(document, "files"), judged_index);
      json_t *row = json_pack("{sO sO}", "path", json_object_get(file, "path"), "host",
                              json_object_get(file, "host"));
      json_object_update_new(row, csv_row_of_result(json_incref(figure)));
      json_object_update(row, judged);
      json_array_append_new(rows, row);
    }
  }
  csv_write(stdout, json_object(), rows);
}

static bool read_tolerance(const Request *request, double *tolerance, Error *error) {
  const char *written = request->given[OPTION_TOLERANCE];
  if (!written) return true;
  size_t digits = strcspn(written, "%");
  // Without the sign, 0.1 could mean either a tenth or a thousandth.
  if (!strcmp(written + digits, "%") &&
      parse_real(text("%.*s", (int)digits, written).s, tolerance) && *tolerance >= 0 &&
      *tolerance <= 1000) {
    *tolerance /= 100;
    return true;
  }
  return fail(error, "--tolerance %s: expected a percentage from 0%% to 1000%%, such as 10%%",
              written);
}

// Of many nodes, one whose run has died is an outlier, and no reason to judge none.
static bool is_lost(const Request *request, const char *path) {
  return request->operand_count > 3 && !access(path, F_OK);
}

// One file at a time, so that a thousand need little more memory than two.
static bool add_files(const Request *request, FileComparison *comparison, Saved **first,
                      Error *error) {
  const char **causes = allocate(request->operand_count, sizeof *causes);
  bool good = true;
  for (int i = 0; good && i < request->operand_count; i++) {
    Saved *saved = saved_read(request->operands[i], error);
    if (!saved) causes[i] = text_intern(error->text);
    good =
        saved ? comparison_add(comparison, saved, error) : is_lost(request, request->operands[i]);
    if (*first)
      saved_free(saved);
    else
      *first = saved;
  }
  good = good && (comparison->count > request->operand_count / 2); // or else the last error stands
  for (int i = 0; good && i < request->operand_count; i++)
    if (causes[i]) comparison_add_lost(comparison, request->operands[i], causes[i]);
  free(causes);
  return good;
}

static json_t *compare_files(const Request *request, double tolerance, Error *error) {
  FileComparison comparison = comparison_begin(request->operand_count, tolerance);
  Saved *first = NULL;
  json_t *document = add_files(request, &comparison, &first, error)
                         ? comparison_document(&comparison, error)
                         : NULL;
  comparison_free(&comparison);
  saved_free(first);
  return document;
}

static int compare(const Request *request, const Machine *machine, Error *error) {
  (void)machine;
  double tolerance = NAN;
  if (request->operand_count < 2)
    return error_set(
               error,
               "compare needs two files or more, as in 'numawhy compare before.json after.json'"),
           EXIT_REFUSED;
  json_t *document =
      read_tolerance(request, &tolerance, error) ? compare_files(request, tolerance, error) : NULL;
  Files files = {0};
  if (!document || !files_open_report(request, NULL, getpid(), &files, error)) {
    json_decref(document);
    return EXIT_REFUSED;
  }
  files_redirect(&files);
  switch (request->format) {
  case FORMAT_TEXT: print_as_text(document); break;
  case FORMAT_CSV: print_as_csv(document); break;
  case FORMAT_JSON: print_json(json_incref(document)); break;
  }
  files_remove_if_unwritten(&files);
  int status = comparison_is_worse(document)     ? EXIT_SLOWER
               : comparison_is_unclear(document) ? EXIT_UNSEEN
                                                 : EXIT_SUCCESS;
  json_decref(document);
  return status;
}

const Command compare_command = {
    .name = "compare",
    .summary = "Says what got slower between saved results, and what differs",
    .details =
        "It reads profiles, or what run writes with --format json. Of two files, the second is "
        "judged by the first. Of more, each is judged by the median of all.",
    .group = FOR_SAVED_RESULTS,
    .usages = {"A.json B.json [OPTIONS]", "FILE... [OPTIONS]"},
    .examples = {{"compare before.json after.json", "is the node as fast as it was?"},
                 {"compare cn*.json", "which nodes are outliers?"}},
    .statuses = {[EXIT_SUCCESS] = "Nothing is slower beyond the noise",
                 [EXIT_SLOWER] = "Something is slower, is missing, or failed its check",
                 [EXIT_UNSEEN] = "It may be much slower, but the runs are too noisy to tell"},
    .options = {[OPTION_TOLERANCE] = true,
                [OPTION_FORMAT] = true,
                [OPTION_OUT] = true,
                [OPTION_FORCE] = true},
    .run = compare,
    .operands = TAKES_FILES,
};
