#include "engine/base/file.h"
#include "engine/snapshot/recording.h"
#include "engine/snapshot/stored.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct Recorder {
  const Machine *machine;
  const char *path;
  FILE *file;
  bool is_new, has_figures;
  // A file that is to be overwritten is spared until there are figures. The lines wait here.
  FILE *held;
  char *held_lines;
  size_t held_size;
  int failure; // an error number
};

static void write_line(Recorder *recorder, json_t *value) {
  FILE *out = recorder->held ? recorder->held : recorder->file;
  if (json_dumpf(value, out, JSON_COMPACT | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(13)) ||
      fputc('\n', out) == EOF || fflush(out))
    recorder->failure = errno;
  json_decref(value);
}

static void stop_holding(Recorder *recorder, bool overwrite) {
  if (!recorder->held) return;
  fclose(recorder->held);
  recorder->held = NULL;
  if (overwrite &&
      !(file_empty(recorder->file) && fputs(recorder->held_lines, recorder->file) >= 0))
    recorder->failure = errno;
  free(recorder->held_lines);
}

Recorder *recorder_open(const char *path, bool overwrite, const Machine *machine, Error *error) {
  bool is_new;
  FILE *file = file_create(path, overwrite, &is_new, error);
  if (!file) return NULL;
  Recorder *recorder = allocate(1, sizeof *recorder);
  *recorder =
      (Recorder){.machine = machine, .path = text_intern(path), .file = file, .is_new = is_new};
  if (!is_new) {
    recorder->held = open_memstream(&recorder->held_lines, &recorder->held_size);
    if (!recorder->held) out_of_memory();
  }
  json_t *header = json_document("recording", machine);
  machine_store(machine, json_object_get(header, "machine"));
  json_object_set_new(header, "epoch", json_real(clock_of_day() - clock_now()));
  write_line(recorder, header);
  if (!recorder->failure) return recorder;
  error_set(error, "%s: %s", path, strerror(recorder->failure));
  recorder_abandon(recorder);
  return NULL;
}

bool recorder_is_writing(const Recorder *recorder) { return recorder && !recorder->failure; }

void recorder_add(Recorder *recorder, const Snapshot *snapshot) {
  if (!recorder) return;
  if (snapshot->phase != PHASE_PREPARING && snapshot->phase != PHASE_REFUSED) {
    recorder->has_figures = true;
    stop_holding(recorder, true);
  }
  if (!recorder->failure) write_line(recorder, snapshot_store(recorder->machine, snapshot));
}

bool recorder_close(Recorder *recorder, Error *error) {
  if (!recorder) return true;
  stop_holding(recorder, true);
  if (fclose(recorder->file) && !recorder->failure) recorder->failure = errno;
  bool whole = !recorder->failure;
  if (!whole)
    error_set(error, "%s: the recording is cut short: %s", recorder->path,
              strerror(recorder->failure));
  free(recorder);
  return whole;
}

void recorder_abandon(Recorder *recorder) {
  if (!recorder) return;
  stop_holding(recorder, false);
  if (recorder->is_new && !recorder->has_figures) unlink(recorder->path);
  recorder_close(recorder, &(Error){""});
}
