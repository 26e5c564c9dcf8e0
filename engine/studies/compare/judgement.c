// What has changed beyond the noise, as a document. docs/formats.md describes it.
#include "engine/studies/compare/compare.h"

#include "engine/base/series.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

// The later outweighs the earlier.
typedef enum { SAME, FASTER, UNCLEAR, MISSING, SLOWER, WRONG, OUTCOME_COUNT } Outcome;
static const char *const outcome_names[] = {"same",    "faster", "unclear",
                                            "missing", "slower", "wrong"};

// Stands for the spread of a result that has too few timings for one.
static const double assumed_spread = 0.1;

// A loss that is larger than this is never called "the same", however noisy the runs were.
static const double large_loss = 0.25;

typedef struct {
  int figures[OUTCOME_COUNT];
} Tally;

static bool is_pair(const FileComparison *comparison) { return comparison->count == 2; }

static double bytes_for_each_element(const Entry *entry) {
  return entry->value * entry->step_seconds / entry->elements;
}

// GB/s favours the code that moves more bytes for the same problem. See comparison.h. With other
// ranks it is not the same problem, since some sizes are for each rank.
static bool goes_by_time(const FileComparison *comparison, const Row *row) {
  const Entry *first = row->entries;
  if (!row->bytes_may_differ) return false;
  bool is_of_kernel = settings_source(&comparison->first->results.sweep.base), bytes_differ = false;
  for (const Entry *entry = first; entry < first + comparison->count && !entry->is_lost; entry++) {
    if (entry->ranks != first->ranks || !(entry->step_seconds > 0) ||
        (entry->elements != first->elements && !is_of_kernel))
      return false;
    bytes_differ |= fabs(bytes_for_each_element(entry) / bytes_for_each_element(first) - 1) > 0.05;
  }
  return bytes_differ;
}

static void turn_to_time(Row *row, int count) {
  bool of_steps = true;
  for (int i = 0; i < count && !row->entries[i].is_lost; i++)
    of_steps &= row->entries[i].elements == row->entries->elements;
  row->key = of_steps ? "step_ms" : "element_ns";
  row->unit = of_steps ? "ms" : "ns";
  row->lower_is_better = true;
  for (Entry *entry = row->entries; entry < row->entries + count && !entry->is_lost; entry++)
    entry->value = entry->step_seconds * (of_steps ? 1e3 : 1e9 / entry->elements);
}

static double spread_of(const Entry *entry) {
  return entry->spread >= 0 ? entry->spread : assumed_spread;
}

static Entry reference_of(const FileComparison *comparison, const Row *row) {
  int count = is_pair(comparison) ? 1 : comparison->count;
  double *values = allocate(count, sizeof *values), *spreads = allocate(count, sizeof *spreads);
  for (int i = 0; i < count; i++) {
    values[i] = row->entries[i].value;
    spreads[i] = row->entries[i].is_lost ? NAN : spread_of(&row->entries[i]);
  }
  Entry reference = {.value = summarise(values, count).median,
                     .spread = summarise(spreads, count).median};
  free(values);
  free(spreads);
  return reference;
}

static int known_in(const FileComparison *comparison, const Row *row) {
  int known = 0;
  for (int i = 0; i < comparison->count; i++)
    known += row->entries[i].is_wrong || !isnan(row->entries[i].value);
  return known;
}

// Whether the first of two files has the figure, or most of many.
static bool is_usual(const FileComparison *comparison, const Row *row) {
  return is_pair(comparison) ? !isnan(row->entries->value) : 2 * row->known > comparison->count;
}

static json_t *judge_entry(const FileComparison *comparison, const Row *row, const Entry *reference,
                           int file, Tally *tally) {
  const Entry *entry = &row->entries[file];
  double least = isnan(comparison->tolerance) || row->is_capacity ? row->least_noise
                                                                  : comparison->tolerance,
         noise = fmax(least, spread_of(entry) + reference->spread),
         speedup = metric_speedup(&(Metric){.lower_is_better = row->lower_is_better}, entry->value,
                                  reference->value);
  Outcome outcome = entry->is_wrong                                                     ? WRONG
                    : entry->is_due && isnan(entry->value) && is_usual(comparison, row) ? MISSING
                    : speedup > 1 + noise                                               ? FASTER
                    : 1 / speedup > 1 + noise                                           ? SLOWER
                    : 1 / speedup > 1 + fmax(least, large_loss)                         ? UNCLEAR
                                                                                        : SAME;
  if (row->is_capacity && outcome != MISSING) outcome = outcome == SLOWER ? MISSING : SAME;
  bool is_judged = outcome != SAME || !isnan(speedup);
  tally->figures[outcome] += is_judged;
  return json_pack("{so so so so so}", "value", json_of_number(entry->value), "change",
                   json_of_number(entry->value / reference->value - 1), "noise",
                   json_of_number(isnan(speedup) ? NAN : noise), "verdict",
                   json_of_text(is_judged ? outcome_names[outcome] : NULL), "why",
                   json_of_text(outcome == SAME ? NULL : entry->why));
}

// NULL unless there is something to compare.
static json_t *judge_row(const FileComparison *comparison, Row row, Tally *tallies) {
  row.known = known_in(comparison, &row);
  if (row.known < 2 &&
      !(is_pair(comparison) && is_usual(comparison, &row) && row.entries[1].is_due))
    return NULL;
  if (goes_by_time(comparison, &row)) turn_to_time(&row, comparison->count);
  Entry reference = reference_of(comparison, &row);
  json_t *values = json_array();
  for (int i = 0; i < comparison->count; i++)
    json_array_append_new(values, judge_entry(comparison, &row, &reference, i, &tallies[i]));
  return json_pack("{so ss ss sb so so}", "name", json_of_text(row.name), "by", row.key, "unit",
                   row.unit, "lower_is_better", row.lower_is_better, "reference",
                   json_of_number(reference.value), "values", values);
}

static Outcome outcome_of(const Tally *tally) {
  Outcome outcome = WRONG;
  while (outcome > SAME && !tally->figures[outcome]) outcome--;
  return outcome;
}

static int judged_in(const Tally *tally) {
  int count = 0;
  for (Outcome outcome = SAME; outcome < OUTCOME_COUNT; outcome++) count += tally->figures[outcome];
  return count;
}

// The files of each value, the most usual value first. NULL unless two are known and differ.
static json_t *difference_in(const json_t *all_properties, const char *name) {
  json_t *holders = json_object(), *properties, *files, *values = json_array();
  size_t index;
  json_array_foreach (all_properties, index, properties) {
    const char *value = json_text_in(properties, name);
    if (*value && !json_object_get(holders, value))
      json_object_set_new(holders, value, json_array());
    json_array_append_new(json_object_get(holders, value), json_integer((json_int_t)index));
  }
  const char *value;
  json_object_foreach (holders, value, files) {
    size_t place = json_array_size(values);
    while (place && json_array_size(json_object_get(json_array_get(values, place - 1), "files")) <
                        json_array_size(files))
      place--;
    json_array_insert_new(values, place, json_pack("{ss sO}", "value", value, "files", files));
  }
  json_decref(holders);
  if (json_array_size(values) > 1) return json_pack("{ss so}", "name", name, "values", values);
  json_decref(values);
  return NULL;
}

static json_t *differences_of(const FileComparison *comparison) {
  json_t *names = json_object(), *differences = json_array(), *member;
  const char *name;
  size_t index;
  json_array_foreach (comparison->properties, index, member)
    json_object_update_missing(names, member);
  json_object_foreach (names, name, member)
    json_array_append_new(differences, difference_in(comparison->properties, name));
  json_decref(names);
  return differences;
}

// By their hosts, if each has its own.
static void name_files(const FileComparison *comparison, const Tally *tallies) {
  json_t *hosts = json_object(), *file;
  size_t index;
  json_array_foreach (comparison->files, index, file)
    json_object_set_new(hosts, json_text_in(file, "host"), json_true());
  const char *key = json_object_size(hosts) == json_array_size(comparison->files) ? "host" : "path";
  json_array_foreach (comparison->files, index, file) {
    json_object_set_new(
        file, "name",
        json_string(is_pair(comparison)
                        ? index ? "B" : "A"
                        : json_text_in(file, *json_text_in(file, key) ? key : "path")));
    json_object_set_new(file, "verdict", json_string(outcome_names[outcome_of(&tallies[index])]));
  }
  json_decref(hosts);
}

static Text summary_of_one_figure(const json_t *figure, bool is_slower) {
  double a = json_number_in(figure, "reference"),
         b = json_number_in(json_array_get(json_object_get(figure, "values"), 1), "value");
  return text("B is %s than A by a factor of %.2f: %s against %s %s.",
              is_slower ? "slower" : "faster", fmax(a / b, b / a), figure_text(b).s,
              figure_text(a).s, json_text_in(figure, "unit"));
}

static Text summary_of_pair(const json_t *figures, const Tally *tally) {
  static const char *const phrases[] = {
      [FASTER] = "B is faster than A in",
      [UNCLEAR] = "B may be much slower than A, but the runs are too noisy to tell, in",
      [MISSING] = "B has lost something in",
      [SLOWER] = "B is slower than A in"};
  int all = judged_in(tally);
  Outcome worst = outcome_of(tally);
  if (worst == WRONG) return text("B failed its check.");
  if (worst == SAME) return text("No change from A to B exceeds the noise.");
  if (all == 1 && (worst == SLOWER || worst == FASTER))
    return summary_of_one_figure(json_array_get(figures, 0), worst == SLOWER);
  Text said = {""};
  for (Outcome outcome = worst; outcome > SAME; outcome--)
    if (tally->figures[outcome])
      text_join(
          &said, " ",
          text("%s %d of %d figure%s.", phrases[outcome], tally->figures[outcome], all, plural(all))
              .s);
  return said;
}

static Text summary_of_many(const json_t *document, const Tally *tallies, int count) {
  static const char *const phrases[] = {[FASTER] = "Faster than the median",
                                        [UNCLEAR] = "Too noisy to judge",
                                        [MISSING] = "With something missing",
                                        [SLOWER] = "Slower than the median",
                                        [WRONG] = "Failed their check"};
  Text said = {""};
  for (Outcome outcome = WRONG; outcome > SAME; outcome--) {
    json_t *group = json_pack("{s[]}", "files"), *files = json_object_get(group, "files");
    for (int i = 0; i < count; i++)
      if (outcome_of(&tallies[i]) == outcome) json_array_append_new(files, json_integer(i));
    if (json_array_size(files))
      text_join(&said, " ",
                text("%s: %zu of %d (%s).", phrases[outcome], json_array_size(files), count,
                     comparison_holders(document, group).s)
                    .s);
    json_decref(group);
  }
  return *said.s ? said
                 : text("None of the %d differs from their median by more than the noise.", count);
}

static json_t *notes_of(const FileComparison *comparison, const json_t *figures) {
  json_t *notes = json_copy(comparison->notes), *figure;
  bool assumes = false, by_time = false;
  size_t index;
  json_array_foreach (figures, index, figure)
    by_time |= words_hold("step_ms element_ns", json_text_in(figure, "by"));
  if (by_time)
    json_array_append_new(
        notes, json_string("The files count other bytes for the same problem, so the time of a "
                           "step or of an element is compared, and not GB/s."));
  for (int row = 0; row < comparison->row_count; row++)
    for (const Entry *entry = comparison->rows[row].entries;
         entry < comparison->rows[row].entries + comparison->count; entry++)
      assumes |= isnan(entry->spread) && !entry->is_wrong;
  if (assumes)
    json_array_append_new(notes, json_string(text("Some results have too few timings for a spread, "
                                                  "so %s is assumed. A longer --time measures it.",
                                                  percent_text(assumed_spread).s)
                                                 .s));
  return notes;
}

// A file that is not judged must not pass for a healthy one.
static bool check_judged(const FileComparison *comparison, const Tally *tallies, Error *error) {
  if (is_pair(comparison) && tallies[0].figures[WRONG])
    return fail(error, "%s: its result failed the check, so nothing can be judged by it",
                *comparison->first->paths);
  for (int i = 0; i < comparison->count; i++)
    if (!judged_in(&tallies[i]))
      return fail(error, "%s: it has no figure in common with the others",
                  json_text_in(json_array_get(comparison->files, (size_t)i), "path"));
  return true;
}

static json_t *document_of(const FileComparison *comparison, json_t *figures,
                           const Tally *tallies) {
  const Saved *first = comparison->first;
  json_t *document = json_document("compare", first->machine);
  if (first->machine->is_sketch)
    json_object_set(document, "machine", json_object_get(first->document, "machine"));
  Outcome worst = SAME;
  for (int i = 0; i < comparison->count; i++) worst = MAX(worst, outcome_of(&tallies[i]));
  name_files(comparison, tallies);
  json_object_update_new(
      document,
      json_pack("{ss ss sn so sO sO so so}", "of", json_text_in(first->document, "kind"), "verdict",
                outcome_names[worst], "summary", "tolerance", json_of_number(comparison->tolerance),
                "files", comparison->files, "figures", figures, "differences",
                differences_of(comparison), "notes", notes_of(comparison, figures)));
  Text summary = is_pair(comparison) ? summary_of_pair(figures, &tallies[1])
                                     : summary_of_many(document, tallies, comparison->count);
  if (json_array_size(comparison->notes)) text_add(&summary, " But read the notes.");
  json_object_set_new(document, "summary", json_of_text(summary.s));
  return document;
}

json_t *comparison_document(const FileComparison *comparison, Error *error) {
  Tally *tallies = allocate(comparison->count, sizeof *tallies);
  json_t *figures = json_array();
  for (int i = 0; i < comparison->row_count; i++)
    json_array_append_new(figures, judge_row(comparison, comparison->rows[i], tallies));
  json_t *document =
      check_judged(comparison, tallies, error) ? document_of(comparison, figures, tallies) : NULL;
  json_decref(figures);
  free(tallies);
  return document;
}
