// Takes the figures of each file, if they are like those of the first.
#include "engine/studies/compare/compare.h"

#include "engine/machine/acceptance.h"
#include "engine/machine/figures.h"
#include "engine/snapshot/comparison.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_ENTRIES = 1000000 };

// Two runs get other pages and meet another state of the machine, so they differ by more than the
// timings of one.
static const double least_noise_of_runs = 0.1;

FileComparison comparison_begin(int capacity, double tolerance) {
  return (FileComparison){.capacity = capacity,
                          .tolerance = tolerance,
                          .files = json_array(),
                          .properties = json_array(),
                          .notes = json_array()};
}

void comparison_free(FileComparison *comparison) {
  for (int i = 0; i < comparison->row_count; i++) free(comparison->rows[i].entries);
  free(comparison->rows);
  json_decref(comparison->files);
  json_decref(comparison->properties);
  json_decref(comparison->notes);
}

static void add_row(FileComparison *comparison, Row row) {
  row.entries = allocate(comparison->capacity, sizeof(Entry));
  comparison->rows = reallocate(comparison->rows, comparison->row_count + 1, sizeof row);
  comparison->rows[comparison->row_count++] = row;
}

static void add_note(FileComparison *comparison, const Saved *saved, const char *note) {
  json_array_append_new(comparison->notes, json_of_text(text("%.100s: %s", *saved->paths, note).s));
}

// Profiles

static Text concern_ids(const Machine *machine) {
  Concerns concerns = profile_concerns(machine);
  Text ids = {""};
  for (int i = 0; i < concerns.count; i++) text_join(&ids, ", ", concerns.list[i].id);
  return *ids.s ? ids : text("none");
}

enum { MEMORY, CPUS, CAPACITY_ROWS };

// Only a machine of the same kind can have lost some.
static void add_capacities(FileComparison *comparison, const Machine *machine) {
  if (!comparison->count) {
    add_row(comparison, (Row){.key = "memory_gib",
                              .name = "memory",
                              .unit = "GiB",
                              .is_capacity = true,
                              .least_noise = 0.02});
    add_row(comparison,
            (Row){.key = "usable_cpus", .name = "usable CPUs", .unit = "", .is_capacity = true});
  }
  double bytes = 0;
  for (int node = 0; node < machine->node_count; node++) bytes += machine->nodes[node].bytes;
  bool is_alike = !strcmp(machine->processor, comparison->first->machine->processor);
  comparison->rows[MEMORY].entries[comparison->count].value = is_alike ? bytes / GIB : NAN;
  comparison->rows[CPUS].entries[comparison->count].value =
      is_alike ? (double)idset_count(&machine->usable) : NAN;
}

static void add_profile(FileComparison *comparison, const Saved *saved, json_t *properties) {
  const Profile *profile = saved->machine->profile;
  // Another version, or a person who writes a profile, has another list of figures.
  bool has_all = !strcmp(json_text_in(saved->document, "version"), numawhy_version);
  Figure figures[MOST_FIGURES];
  add_capacities(comparison, saved->machine);
  for (int i = 0, row = CAPACITY_ROWS, count = profile_figures(saved->machine, figures); i < count;
       i++) {
    const Figure *figure = &figures[i];
    if (isnan(figure->noise)) continue;
    if (!comparison->count)
      add_row(comparison, (Row){.key = figure->key,
                                .name = figure->name,
                                .unit = figure->unit,
                                .lower_is_better = figure->lower_is_better,
                                .least_noise = figure->noise});
    comparison->rows[row++].entries[comparison->count] =
        (Entry){.value = figure->value, .is_due = has_all};
  }
  if (profile->node_threads)
    json_object_set_new(properties, "threads that measured a NUMA node",
                        json_string(text("%d", profile->node_threads).s));
  if (json_object_get(saved->document, "concerns"))
    json_object_set_new(properties, "concerns", json_string(concern_ids(saved->machine).s));
  Notes notes = saved->notes;
  if (profile->disturbed) notes_add(&notes, text(DISTURBED_CALIBRATION "."));
  machine_partly_calibrated(saved->machine, &notes);
  for (int i = 0; i < notes.count; i++) add_note(comparison, saved, notes.lines[i].s);
}

// Results

static const char *shown_value(const Snapshot *result, KnobId knob) {
  const char *value = settings_get(&result->resolved, knob);
  return knobs[knob].path ? basename(value) : value;
}

// An automatic size fits each machine, and is the same experiment on all.
static bool agree(const Snapshot *a, const Snapshot *b, KnobId knob) {
  return !strcmp(shown_value(a, knob), shown_value(b, knob)) ||
         settings_is(&a->asked, knob, settings_get(&b->asked, knob));
}

// A kernel's file may have been edited under the same name too, so its name decides nothing.
static bool decides_what_is_computed(KnobId knob) {
  return (knobs[knob].must_agree && !knobs[knob].is_source) || knob_changes_problem(knob);
}

static bool acts_on(const Snapshot *result, KnobId knob) {
  return knob_applies(knob, settings_workload(&result->asked)) &&
         !knob_is_idle(&result->asked, knob);
}

// Empty if they are the same point of the same experiment.
static Text unlikeness(const Saved *first, const Snapshot *a, const Saved *other,
                       const Snapshot *b) {
  static const char *const sources[] = {"measured", "modelled"};
  Text differences = a->source == b->source
                         ? (Text){""}
                         : text("%s against %s figures", sources[a->source], sources[b->source]);
  EACH_KNOB (knob) {
    bool matters = decides_what_is_computed(knob) || first->varies[knob] || other->varies[knob];
    if (!matters || (knob != KNOB_WORKLOAD && !acts_on(a, knob)) || agree(a, b, knob)) continue;
    text_join(
        &differences, "; ",
        text("%s %.60s against %.60s", knobs[knob].name, shown_value(a, knob), shown_value(b, knob))
            .s);
    if (knob == KNOB_WORKLOAD) break;
  }
  return differences;
}

// The other's result for one of the first's, or -1. It is usually in the same place.
static int partner_of(const Saved *first, int index, const Saved *other, const bool *taken) {
  int count = other->results.finished;
  for (int i = 0; i < count; i++) {
    int candidate = (index + i) % count;
    if (!taken[candidate] &&
        !*unlikeness(first, first->results.list[index], other, other->results.list[candidate]).s)
      return candidate;
  }
  return -1;
}

// Each once, in the order of the rows.
static void add_value(json_t *properties, const char *name, const char *value) {
  json_t *values = json_object_get(properties, name);
  if (!values) json_object_set_new(properties, name, values = json_object());
  json_object_set_new_nocheck(values, value, json_true());
}

static void add_settings(json_t *properties, const Saved *saved, const Snapshot *result) {
  KnobId used[MOST_KNOBS];
  for (int i = 0, count = knobs_in_use(&result->resolved, used); i < count; i++)
    if (acts_on(result, used[i]) && !(saved->varies[used[i]] && used[i] != KNOB_THREADS))
      add_value(properties, text("--%s", knobs[used[i]].name).s, shown_value(result, used[i]));
  add_value(properties, "MPI ranks", text("%d", MAX(result->rank_count, 1)).s);
  if (*result->offload.device.name)
    add_value(properties, "GPU in use", result->offload.device.name);
}

static void join_values(json_t *properties) {
  const char *name, *value;
  json_t *values, *unused;
  json_object_foreach (properties, name, values) {
    if (!json_is_object(values)) continue;
    TextStream joined;
    text_open(&joined);
    json_object_foreach (values, value, unused)
      fprintf(joined.file, "%s%s", ftell(joined.file) ? ", " : "", value);
    json_object_set_new(properties, name, json_of_text(text_close(&joined)));
    free(joined.string);
  }
}

static Entry entry_of(const Snapshot *result) {
  return (Entry){.value = headline_rate(settings_workload(&result->asked), &result->rates),
                 .spread = result->source == SOURCE_MODELLED ? 0 : result->rates.spread,
                 .is_wrong = result->phase == PHASE_FAILED,
                 .step_seconds = result->rates.step_seconds,
                 .ranks = result->rank_count,
                 .elements = snapshot_elements(result),
                 .why = text_intern(result->explanation.why.s)};
}

static bool refuse_unlike(const Saved *first, int index, const Saved *other, const bool *taken,
                          Error *error) {
  int nearest = index;
  while (taken[nearest]) nearest = (nearest + 1) % other->results.finished;
  return fail(error, "%s and %s are unlike experiments: %s", *first->paths, *other->paths,
              unlikeness(first, first->results.list[index], other, other->results.list[nearest]).s);
}

static bool add_partners(FileComparison *comparison, const Saved *saved, bool *taken,
                         json_t *properties, Error *error) {
  for (int row = 0; row < comparison->row_count; row++) {
    int partner = partner_of(comparison->first, row, saved, taken);
    if (partner < 0) return refuse_unlike(comparison->first, row, saved, taken, error);
    taken[partner] = true;
    const Snapshot *result = saved->results.list[partner];
    Entry entry = comparison->rows[row].entries[comparison->count] = entry_of(result);
    if (!(entry.value > 0) && !entry.is_wrong)
      return fail(error, "%s: it has no figure for %s", *saved->paths, comparison->rows[row].name);
    add_settings(properties, saved, result);
  }
  join_values(properties);
  for (int i = 0; i < saved->notes.count; i++) add_note(comparison, saved, saved->notes.lines[i].s);
  return true;
}

static Text extent_of(const Saved *saved) {
  Text knobs_swept = {""};
  EACH_KNOB (knob)
    if (saved->varies[knob]) text_join(&knobs_swept, " and ", knobs[knob].name);
  int count = saved->results.finished;
  return text("%d result%s of %s%s%s", count, plural(count),
              settings_get(&saved->results.sweep.base, KNOB_WORKLOAD),
              *knobs_swept.s ? ", over " : "", knobs_swept.s);
}

static bool add_results(FileComparison *comparison, const Saved *saved, json_t *properties,
                        Error *error) {
  const Saved *first = comparison->first;
  int count = saved->results.finished;
  if ((int64_t)count * comparison->capacity > MOST_ENTRIES)
    return fail(error, "the files have more than the limit of %s results in all",
                count_text(MOST_ENTRIES).s);
  if (count != first->results.finished)
    return fail(error, "%s and %s are unlike experiments: %s, against %s", *first->paths,
                *saved->paths, extent_of(first).s, extent_of(saved).s);
  for (int i = 0; !comparison->count && i < count; i++) {
    const Workload *workload = settings_workload(&saved->results.list[i]->asked);
    const Metric *metric = workload->metric;
    add_row(comparison, (Row){.key = metric->key,
                              .name = text_intern(saved_label(saved, i).s),
                              .unit = metric->unit,
                              .lower_is_better = metric->lower_is_better,
                              .bytes_may_differ = workload->timed_knobs && metric == &metric_gbs,
                              .least_noise = least_noise_of_runs});
  }
  bool *taken = allocate(count, sizeof *taken),
       added = add_partners(comparison, saved, taken, properties, error);
  free(taken);
  return added;
}

// Files

static json_t *json_of_file(const Saved *saved) {
  const Machine *machine = saved->machine;
  const char *date = json_text_in(saved->document, "date"), *source = "measured";
  if (saved->kind == SAVED_RESULTS && saved->results.list[0]->source == SOURCE_MODELLED)
    source = "modelled";
  if (saved->kind == SAVED_PROFILE) source = machine->profile->source;
  return json_pack("{so so so so}", "path", json_of_text(*saved->paths), "host",
                   json_of_text(machine->name), "date", json_of_text(*date ? date : NULL), "source",
                   json_of_text(*source ? source : NULL));
}

bool comparison_takes(const Saved *saved) {
  return words_hold("run profile", json_text_in(saved->document, "kind"));
}

bool comparison_add(FileComparison *comparison, const Saved *saved, Error *error) {
  const char *kind = json_text_in(saved->document, "kind");
  if (!comparison_takes(saved))
    return fail(error,
                "%s: its kind is %s, and only the results of run and the profiles of calibrate can "
                "be compared",
                *saved->paths, kind);
  if (!comparison->count) comparison->first = saved;
  if (saved->kind != comparison->first->kind)
    return fail(error, "%s and %s are unlike: one is a profile, and the other holds results",
                *comparison->first->paths, *saved->paths);
  json_t *properties = saved_properties(saved);
  json_array_append_new(comparison->properties, properties);
  json_array_append_new(comparison->files, json_of_file(saved));
  if (saved->kind == SAVED_PROFILE)
    add_profile(comparison, saved, properties);
  else if (!add_results(comparison, saved, properties, error))
    return false;
  comparison->count++;
  return true;
}

void comparison_add_lost(FileComparison *comparison, const char *path, const char *cause) {
  for (int row = 0; row < comparison->row_count; row++)
    comparison->rows[row].entries[comparison->count] =
        (Entry){.value = NAN, .is_due = true, .is_lost = true};
  json_array_append_new(comparison->properties, json_object());
  json_array_append_new(comparison->files, json_pack("{so sn sn sn}", "path", json_of_text(path),
                                                     "host", "date", "source"));
  json_array_append_new(comparison->notes, json_of_text(cause));
  comparison->count++;
}
