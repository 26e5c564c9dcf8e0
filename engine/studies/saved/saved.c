#include "engine/studies/saved/saved.h"

#include "engine/base/file.h"
#include "engine/snapshot/profile_file.h"
#include "engine/snapshot/stored.h"
#include "engine/studies/diagnosis/diagnosis.h"

#include <stdlib.h>
#include <string.h>

enum { DOCUMENT_LIMIT = 64 * MIB };

static bool read_list(Saved *saved, Form form, const json_t *objects, Error *error) {
  enum { MOST_FIGURES = 50000000 };
  const Machine *machine = saved->machine;
  size_t count = json_array_size(objects);
  if (!count) return fail(error, "it has no results");
  if (count > COMBINATION_LIMIT ||
      count * (size_t)(machine->node_count * machine->node_count + machine->cpu_count) >
          MOST_FIGURES)
    return fail(error, "it has more results than any sweep");
  Snapshot **list = allocate((int64_t)count, sizeof(Snapshot *));
  size_t read = 0;
  while (read < count &&
         (list[read] = snapshot_read(form, machine, json_array_get(objects, read), error)))
    read++;
  saved_take_results(saved, list, (int)read);
  return read == count || fail(error, "result %zu: %s", read, error->text);
}

static bool read_run(Saved *saved, Error *error) {
  return read_list(saved, IN_RESULT, json_object_get(saved->document, "results"), error);
}

static bool read_plan(Saved *saved, Error *error) {
  json_t *list = json_pack("[O]", saved->document);
  bool read = read_list(saved, IN_PLAN, list, error);
  json_decref(list);
  return read;
}

static bool read_diagnosis(Saved *saved, Error *error) {
  saved->look = diagnosis_read_look(saved->machine, saved->document, error);
  return saved->look;
}

typedef struct {
  const char *name;
  SavedKind kind;
  const char *needed_list;
  bool (*read)(Saved *saved, Error *error);
} Kind;

static const Kind kinds[] = {{"run", SAVED_RESULTS, "results", read_run},
                             {"plan", SAVED_RESULTS, .read = read_plan},
                             {"profile", SAVED_PROFILE},
                             {"doctor", SAVED_DIAGNOSIS, "findings", read_diagnosis},
                             {"explain", SAVED_DIAGNOSIS, "findings", read_diagnosis},
                             {"tune", SAVED_TUNING, "results"},
                             {"compare", SAVED_COMPARISON, "figures"}};

static bool read_kind(Saved *saved, const Kind *kind, const char *path, Error *error) {
  const json_t *document = saved->document;
  saved->kind = kind->kind;
  if (!document_check_format(document, error)) return false;
  if (kind->needed_list && !json_is_array(json_object_get(document, kind->needed_list)))
    return fail(error, "it has no list of \"%s\"", kind->needed_list);
  saved->machine = kind->kind == SAVED_PROFILE ? profile_read(document, path ? path : "", error)
                                               : saved_machine(document, error);
  if (saved->machine && saved->machine->profile)
    saved->notes = saved->machine->profile->misspellings;
  return saved->machine && (!kind->read || kind->read(saved, error));
}

static bool read_document(Saved *saved, const char *path, Error *error) {
  const char *name = json_text_in(saved->document, "kind");
  for (const Kind *kind = kinds; kind < kinds + COUNT_OF(kinds); kind++)
    if (!strcmp(name, kind->name)) return read_kind(saved, kind, path, error);
  if (!*name) return fail(error, "it has no \"kind\", so numawhy did not write it");
  return fail(error, "its \"kind\" is '%.40s', which this command does not read", name);
}

Saved *saved_from_document(json_t *document, const char *path, Error *error) {
  Saved *saved = allocate(1, sizeof *saved);
  saved->document = document;
  saved->paths = allocate(1, sizeof *saved->paths);
  if (path) saved->paths[saved->path_count++] = path;
  if (read_document(saved, path, error)) return saved;
  saved_free(saved);
  return NULL;
}

Saved *saved_read(const char *path, Error *error) {
  if (is_recording(path))
    return error_set(error, "%s: it is a recording, and not what --format json writes", path), NULL;
  char *content = file_read_text(path, DOCUMENT_LIMIT, error);
  if (!content) return NULL;
  json_t *document = document_parse(content, error);
  if (!document && content[strspn(content, " \t\r\n")] != '{')
    error_set(error, "it is not JSON: run the command that made it with --format json");
  else if (!document && strstr(content, "\"kind\":\"recording\""))
    error_set(error, "a recording must be a regular file, and not a pipe");
  free(content);
  Saved *saved = document ? saved_from_document(document, path, error) : NULL;
  if (!saved) error_set(error, "%s: %s", path, error->text);
  return saved;
}

bool saved_read_all(const char *const *paths, int count, int most, SavedList *all, Error *error) {
  const char **recordings = allocate(count, sizeof *recordings);
  int recording_count = 0;
  bool good = true;
  for (int i = 0; good && i < count && all->count <= most; i++) {
    if (is_recording(paths[i])) {
      recordings[recording_count++] = paths[i];
      continue;
    }
    Saved *saved = saved_read(paths[i], error);
    if (saved) saved_list_add(all, saved);
    good = saved;
  }
  good = good && saved_read_recordings(recordings, recording_count, all, error);
  free(recordings);
  return good &&
         (all->count <= most || fail(error, "that is more than the limit of %d runs", most));
}

void saved_free(Saved *saved) {
  if (!saved) return;
  results_end(&saved->results);
  sweep_free(&saved->unfinished);
  snapshot_free(saved->look);
  machine_free(saved->machine);
  json_decref(saved->document);
  free(saved->history);
  free(saved->paths);
  free(saved);
}

void saved_list_add(SavedList *all, Saved *saved) {
  all->list = reallocate(all->list, all->count + 1, sizeof(Saved *));
  all->list[all->count++] = saved;
}

void saved_list_free(SavedList *all) {
  for (int i = 0; i < all->count; i++) saved_free(all->list[i]);
  free(all->list);
}
