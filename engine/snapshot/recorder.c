#include "engine/base/file.h"
#include "engine/snapshot/recording.h"
#include "engine/snapshot/stored.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

// An hour's looks take 12 MB, however large the job is. The first are always written.
static const double bytes_a_second = 3000, spare_bytes = 500000;
enum { DENSE_LOOKS = 6 };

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

  Verdict *verdict;
  int looks;
  double last_time, allowance; // in bytes
  uint64_t written_traits;
  Snapshot *left_out; // the last look, if it was not written
  bool thinned;
};

static void write_line(Recorder *recorder, json_t *value) {
  FILE *out = recorder->held ? recorder->held : recorder->file;
  char *line = json_dumps(value, JSON_COMPACT | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(13));
  if (!line) out_of_memory();
  if (fprintf(out, "%s\n", line) < 0 || fflush(out)) recorder->failure = errno;
  recorder->allowance -= (double)strlen(line);
  free(line);
  json_decref(value);
}

// As a snapshot with nothing else in it.
static json_t *json_of_summary(const Machine *machine, Summary summary) {
  Snapshot *bare = snapshot_create(machine, 0, 0);
  bare->findings = summary.findings;
  bare->gaps = summary.gaps;
  json_t *all = snapshot_write(IN_RECORDING, machine, bare),
         *kept = json_pack("{sO* sO*}", "findings", json_object_get(all, "findings"), "gaps",
                           json_object_get(all, "gaps"));
  json_decref(all);
  snapshot_free(bare);
  return kept;
}

static void write_snapshot(Recorder *recorder, const Snapshot *snapshot) {
  if (recorder->failure) return;
  json_t *line = snapshot_write(IN_RECORDING, recorder->machine, snapshot);
  if (recorder->thinned)
    json_object_set_new(line, "verdict",
                        json_of_summary(recorder->machine, verdict_so_far(recorder->verdict)));
  write_line(recorder, line);
}

// A bit for each kind of finding, and one for being judged at all. A report draws its map from a
// look that has them.
static uint64_t traits_of(const Snapshot *snapshot) {
  uint64_t traits = snapshot->thread_count && snapshot->progress >= 1;
  for (int i = 0; i < snapshot->findings.count; i++)
    traits |= 2ULL << (2 * snapshot->findings.list[i].rule + snapshot->findings.list[i].fault);
  return traits;
}

static bool is_due(Recorder *recorder, const Snapshot *snapshot) {
  double earned = bytes_a_second * (snapshot->time - recorder->last_time);
  recorder->allowance =
      recorder->looks++ ? MIN(recorder->allowance + earned, spare_bytes) : spare_bytes;
  recorder->last_time = snapshot->time;
  return recorder->looks <= DENSE_LOOKS || recorder->allowance >= 0 ||
         traits_of(snapshot) & ~recorder->written_traits;
}

int64_t pid_namespace(void) {
  struct stat status;
  return stat("/proc/self/ns/pid", &status) ? 0 : (int64_t)status.st_ino;
}

static Origin own_origin(void) {
  Origin origin = {0};
  file_peek("/proc/sys/kernel/random", "boot_id", origin.boot, sizeof origin.boot);
  origin.boot[strcspn(origin.boot, "\n")] = '\0';
  origin.pid_namespace = pid_namespace();
  return origin;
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
  *recorder = (Recorder){.machine = machine,
                         .path = text_intern(path),
                         .file = file,
                         .is_new = is_new,
                         .verdict = verdict_create()};
  if (!is_new) {
    recorder->held = open_memstream(&recorder->held_lines, &recorder->held_size);
    if (!recorder->held) out_of_memory();
  }
  json_t *header = json_document("recording", machine);
  json_object_set_new(header, "epoch", json_real(clock_of_day() - clock_now()));
  Origin origin = own_origin();
  json_object_update_new(header, fields_write(origin_fields, &origin));
  write_line(recorder, header);
  if (!recorder->failure) return recorder;
  error_set(error, "%s: %s", path, strerror(recorder->failure));
  recorder_abandon(recorder);
  return NULL;
}

bool recorder_is_writing(const Recorder *recorder) { return recorder && !recorder->failure; }

static void add_look(Recorder *recorder, Snapshot *look) {
  verdict_add(recorder->verdict, look);
  if (is_due(recorder, look)) {
    write_snapshot(recorder, look);
    recorder->written_traits |= traits_of(look);
  } else {
    recorder->left_out = snapshot_hold(look);
    recorder->thinned = true;
  }
}

void recorder_add(Recorder *recorder, const Snapshot *snapshot) {
  if (!recorder) return;
  if (snapshot->phase != PHASE_PREPARING && snapshot->phase != PHASE_REFUSED) {
    recorder->has_figures = true;
    stop_holding(recorder, true);
  }
  snapshot_free(recorder->left_out);
  recorder->left_out = NULL;
  if (snapshot->phase == PHASE_WATCHING)
    add_look(recorder, (Snapshot *)snapshot); // only its count of holders changes
  else
    write_snapshot(recorder, snapshot);
}

void recorder_conclude(Recorder *recorder, const Snapshot *snapshot) {
  if (!recorder) return;
  snapshot_free(recorder->left_out);
  recorder->left_out = NULL;
  recorder->thinned = true; // so that a reader does not count it as a look
  write_snapshot(recorder, snapshot);
}

bool recorder_close(Recorder *recorder, Error *error) {
  if (!recorder) return true;
  stop_holding(recorder, true);
  if (recorder->left_out) write_snapshot(recorder, recorder->left_out);
  snapshot_free(recorder->left_out);
  verdict_free(recorder->verdict);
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
