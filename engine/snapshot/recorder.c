#include "engine/base/file.h"
#include "engine/snapshot/recording.h"
#include "engine/snapshot/stored.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

struct Recorder {
  const Machine *machine;
  const char *path;
  FILE *file;
  int failure; // an error number
};

static void write_line(Recorder *recorder, json_t *value) {
  if (json_dumpf(value, recorder->file,
                 JSON_COMPACT | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(13)) ||
      fputc('\n', recorder->file) == EOF || fflush(recorder->file))
    recorder->failure = errno;
  json_decref(value);
}

Recorder *recorder_open(const char *path, bool overwrite, const Machine *machine, Error *error) {
  FILE *file = file_create(path, overwrite, &(bool){false}, error);
  if (!file) return NULL;
  file_empty(file);
  Recorder *recorder = allocate(1, sizeof *recorder);
  *recorder = (Recorder){machine, text_intern(path), file};

  json_t *header = json_document("recording", machine);
  machine_store(machine, json_object_get(header, "machine"));
  json_object_set_new(header, "epoch", json_real(clock_of_day() - clock_now()));
  write_line(recorder, header);
  if (!recorder->failure) return recorder;
  recorder_close(recorder, error);
  return NULL;
}

bool recorder_is_writing(const Recorder *recorder) { return recorder && !recorder->failure; }

void recorder_add(Recorder *recorder, const Snapshot *snapshot) {
  if (recorder_is_writing(recorder))
    write_line(recorder, snapshot_store(recorder->machine, snapshot));
}

bool recorder_close(Recorder *recorder, Error *error) {
  if (!recorder) return true;
  if (fclose(recorder->file) && !recorder->failure) recorder->failure = errno;
  bool whole = !recorder->failure || fail(error, "%s: the recording is cut short: %s",
                                          recorder->path, strerror(recorder->failure));
  free(recorder);
  return whole;
}
