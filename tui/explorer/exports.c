#include "tui/explorer/exports.h"

#include "engine/base/file.h"
#include "engine/plan/export.h"
#include "engine/reasons/model/placed.h"
#include "engine/snapshot/csv.h"
#include "engine/snapshot/stored.h"
#include "tui/explorer/menus.h"
#include "tui/reports/page.h"

#include <stdlib.h>
#include <string.h>

enum { AS_CSV, AS_JSON, AS_COMMAND, AS_CODE = 8, AS_PAGE };
static const char *const exports[][2] = {
    {"csv", "The trials, as a CSV file"},
    {"json", "The trials, as a JSON file"},
    {"", "The numawhy command that repeats this setting"},
    {"omp", "This placement for OpenMP"},
    {"slurm", "This placement for srun"},
    {"likwid", "This placement for likwid-pin"},
    {"taskset", "This placement for taskset"},
    {"julia", "This placement for ThreadPinning.jl"},
    [AS_CODE] = {"", "The code of view 8, as a complete program"},
    [AS_PAGE] = {"html", "A report with the plot and the map, as an HTML page"}};

static json_t *trials_document(const Scene *scene, bool with_swept) {
  const Journal *journal = scene->journal;
  json_t *document = json_document("run", scene->machine), *list = json_array();
  Text machine = text("%s%s", scene->machine->modelled ? "MODEL of " : "", scene->machine->name);
  for (const Trial *trial = journal->trials; trial < journal->trials + journal->trial_count;
       trial++) {
    if (trial->swept && !with_swept) continue;
    json_t *result = json_pack("{so}", "machine", json_of_text(machine.s));
    json_object_update_new(result, snapshot_write(IN_RESULT, scene->machine, trial->result));
    json_array_append_new(list, result);
  }
  json_object_set_new(document, "results", list);
  json_object_set_new(document, "best", json_null()); // the trials are not a sweep
  return document;
}

static void write_csv(json_t *document, FILE *out) {
  json_t *rows = json_array();
  EACH_IN (result, document, "results")
    json_array_append_new(rows, csv_row_of_result(json_incref(result)));
  csv_write(out, json_object(), rows);
  json_decref(document);
}

static bool add_chapter(SavedList *all, json_t *document, Error *error) {
  Saved *saved = document ? saved_from_document(document, NULL, error) : NULL;
  if (saved) saved_list_add(all, saved);
  return saved;
}

static json_t *sweep_document(const Scene *scene, Error *error) {
  TextStream written;
  results_write_json(text_open(&written), scene->machine, scene->swept);
  json_t *document = document_parse(text_close(&written), error);
  free(written.string);
  return document;
}

// By way of the documents, so that it is the page that `report` makes of them.
static bool write_page(const Scene *scene, FILE *out, Error *error) {
  SavedList all = {0};
  bool has_sweep = scene->swept && results_count(scene->swept) == scene->swept->sweep.combinations,
       good = !has_sweep || add_chapter(&all, sweep_document(scene, error), error);
  json_t *trials = trials_document(scene, !has_sweep);
  if (good && json_array_size(json_object_get(trials, "results")))
    good = add_chapter(&all, json_incref(trials), error);
  json_decref(trials);
  if (good) page_write(out, &all);
  saved_list_free(&all);
  return good;
}

static bool write_trials(const Scene *scene, int form, FILE *out, Error *error) {
  if (!scene->journal->trial_count) return fail(error, "no trial has a figure yet");
  if (form == AS_PAGE) return write_page(scene, out, error);
  if (form == AS_CSV)
    write_csv(trials_document(scene, true), out);
  else
    json_write(out, trials_document(scene, true));
  return true;
}

static bool is_of_trials(int form) { return form == AS_CSV || form == AS_JSON || form == AS_PAGE; }

static Text save_trials(const Scene *scene, int form, const char *content) {
  const char *stem = scene->machine->modelled ? "numawhy-MODEL" : "numawhy-trials";
  Text path = file_unused_name(stem, exports[form][0]);
  Error error;
  int count = scene->journal->trial_count;
  return file_write_whole(path.s, content, false, &error)
             ? text("%s holds %d trial%s.", path.s, count, plural(count))
             : text("Not exported: %s.", error.text);
}

static bool write_export(const Scene *scene, int form, FILE *out, Error *error) {
  Plan plan;
  if (is_of_trials(form)) return write_trials(scene, form, out, error);
  if (!plan_make(scene->machine, &scene->settings, &plan, error)) return false;
  plan_pin_as_seen(scene->machine, &plan, scene->snapshot);
  if (form != AS_COMMAND)
    return plan_export(scene->machine, &plan, environment_own(), exports[form][0], out, error);
  sweep_export_command(scene->machine, &(Sweep){plan.asked}, 1, scene->machine->modelled, out);
  return true;
}

static void keep_line(Explorer *explorer, const char *line) {
  if (explorer->line_count == KEPT_LINES)
    memmove(explorer->lines, explorer->lines + 1, (size_t)--explorer->line_count * sizeof line);
  explorer->lines[explorer->line_count++] = text_intern(line);
}

void exports_save_code(Explorer *explorer) {
  Scene *scene = &explorer->scene;
  Text path = file_unused_name(text("numawhy-%s", settings_get(&scene->settings, KNOB_WORKLOAD)).s,
                               languages[scene->language].extension),
       name = text("%.*s", (int)(strrchr(path.s, '.') - path.s), path.s);
  Plan plan;
  Error error;
  char *program = plan_make(scene->machine, &scene->settings, &plan, &error)
                      ? listing_program(scene->machine, &plan, scene->language, name.s, &error)
                      : NULL;
  if (program) program[strlen(program) - 1] = '\0'; // its newline
  scene->message = program && file_write_whole(path.s, program, false, &error)
                       ? text("%s holds the program. Its first lines tell how to run it.", path.s)
                       : text("Not saved: %s.", error.text);
  free(program);
}

static void export_choice(Explorer *explorer, int form) {
  Scene *scene = &explorer->scene;
  if (form == AS_CODE) exports_save_code(explorer);
  if (form < 0 || form == AS_CODE) return;
  char *content;
  size_t size;
  Error error;
  FILE *out = open_memstream(&content, &size);
  bool written = write_export(scene, form, out, &error);
  fclose(out);
  if (size && content[size - 1] == '\n') content[size - 1] = '\0';
  if (!written) {
    scene->message = text("Not exported: %s.", error.text);
  } else if (is_of_trials(form)) {
    scene->message = save_trials(scene, form, content);
  } else {
    if (scene->machine->modelled)
      keep_line(explorer, text("# for the MODEL of %s", scene->machine->name).s);
    keep_line(explorer, content);
    scene->message = text("Printed when you quit: %s", content);
  }
  free(content);
}

void exports_keep_program_line(Explorer *explorer) {
  Scene *scene = &explorer->scene;
  const char *line = scene_is_current(scene) ? scene->snapshot->line : NULL;
  if (line) keep_line(explorer, line);
  scene->message =
      line ? text("Printed when you quit: %s", line) : text("The last change is still under way.");
}

void exports_open_menu(Explorer *explorer) {
  Menu menu = {"Export", text("Files go to the working directory, and overwrite nothing."),
               allocate(COUNT_OF(exports), sizeof(Text)), COUNT_OF(exports)};
  for (int i = 0; i < menu.count; i++) menu.lines[i] = text("%s", exports[i][1]);
  menu_open(explorer, OVERLAY_PICKER, menu, export_choice);
}
