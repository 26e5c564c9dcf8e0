#include "engine/snapshot/recording.h"

#include "engine/base/file.h"
#include "engine/snapshot/stored.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// The file is read, not mapped, and opened anew for each snapshot: it may be rewritten at any time,
// and a job may have more recordings than we may have descriptors.

enum { LINE_LIMIT = 64 * MIB, MOST_DAMAGED_LINES = 1000 };
static const double latest_time = 1e15;

typedef struct {
  int64_t begin, length;
  int number;
  double time;
  bool damaged;
} Line;

struct Recording {
  const char *path;
  Machine *machine;
  Origin origin;
  double epoch;
  Line *lines; // of the snapshots
  int length;
  bool cut;
};

// Goes through the file once, a block at a time.
typedef struct {
  int descriptor;
  int64_t at;        // in the file
  size_t used, size; // of the block
  int failure;       // an error number
  Line line;
  char start[48]; // of that line
  bool ended;     // by a newline
  char block[64 * KIB];
} Scan;

static bool has_more(Scan *scan) {
  if (scan->used < scan->size) return true;
  ssize_t got = pread(scan->descriptor, scan->block, sizeof scan->block, scan->at);
  if (got < 0) scan->failure = errno;
  scan->used = 0;
  scan->size = (size_t)MAX(got, 0);
  return got > 0;
}

static void advance(Scan *scan, size_t bytes) {
  scan->used += bytes;
  scan->at += (int64_t)bytes;
}

// Steps to the next line that is not blank, and gives up on one past the limit. False at the end.
static bool next_line(Scan *scan) {
  Line *line = &scan->line;
  // strchr also finds NUL, which a crash can leave.
  for (int64_t limit = scan->at + LINE_LIMIT;
       scan->at < limit && has_more(scan) && strchr(" \t\r\n", scan->block[scan->used]);
       advance(scan, 1))
    line->number += scan->block[scan->used] == '\n';
  *line = (Line){.begin = scan->at, .number = line->number};
  memset(scan->start, 0, sizeof scan->start);
  for (scan->ended = false; !scan->ended && line->length <= LINE_LIMIT && has_more(scan);) {
    const char *part = scan->block + scan->used,
               *newline = memchr(part, '\n', scan->size - scan->used);
    size_t length = newline ? (size_t)(newline - part) : scan->size - scan->used,
           kept = MIN((size_t)line->length, sizeof scan->start - 1);
    memcpy(scan->start + kept, part, MIN(length, sizeof scan->start - 1 - kept));
    line->length += (int64_t)length;
    scan->ended = newline;
    advance(scan, length);
  }
  return line->length || scan->ended;
}

static json_t *parse(int descriptor, const Line *line, Error *error) {
  if (line->length > LINE_LIMIT) {
    error_set(error, "longer than the limit of %s", bytes_text(LINE_LIMIT).s);
    return NULL;
  }
  char *bytes = reallocate(NULL, line->length, 1);
  ssize_t got = pread(descriptor, bytes, (size_t)line->length, line->begin);
  json_t *value = NULL;
  json_error_t cause;
  if (got < 0)
    error_set(error, "%s", strerror(errno));
  else if (json_has_too_many_values(bytes, got))
    error_set(error, "it has more values than any snapshot");
  else if (!(value = json_loadb(bytes, (size_t)got, 0, &cause)))
    error_set(error, "not JSON: %s", cause.text);
  free(bytes);
  return value;
}

static bool read_header(Recording *recording, const Scan *scan, Error *error) {
  const Line *line = &scan->line;
  json_t *header = parse(scan->descriptor, line, error);
  const char *kind = json_string_value(json_object_get(header, "kind"));
  json_int_t format = json_integer_value(json_object_get(header, "format"));
  recording->epoch = json_number_value(json_object_get(header, "epoch"));
  if (!kind || strcmp(kind, "recording") != 0)
    error_set(error,
              line->length > LINE_LIMIT ? "not a recording: its first line is %s"
                                        : "not a recording, which --record makes",
              error->text);
  else if (format != JSON_FORMAT)
    error_set(error, "its format is %lld, and this version reads format %d", format, JSON_FORMAT);
  else if (fabs(recording->epoch) >= latest_time)
    error_set(error, "its epoch is out of range");
  else if (fields_read(origin_fields, header, &recording->origin, error))
    recording->machine = machine_restore(json_object_get(header, "machine"), error);
  json_decref(header);
  return recording->machine;
}

// The time comes first as we write it, which spares parsing hours of snapshots to open them.
static bool read_time(Scan *scan, Error *error) {
  static const char start[] = "{\"time\":";
  Line *line = &scan->line;
  if (scan->ended && !strncmp(scan->start, start, strlen(start))) {
    line->time = strtod(scan->start + strlen(start), NULL);
  } else {
    json_t *value = parse(scan->descriptor, line, error);
    const json_t *time = json_object_get(value, "time");
    line->time = json_is_number(time) ? json_number_value(time) : NAN;
    json_decref(value);
  }
  return fabs(line->time) < latest_time;
}

static void add_line(Recording *recording, Line line) {
  int length = recording->length++;
  if (!(length & (length - 1))) // a power of two
    recording->lines = reallocate(recording->lines, MAX(2 * (int64_t)length, 1), sizeof line);
  recording->lines[length] = line;
}

static bool index_lines(Recording *recording, Scan *scan, Error *error) {
  static const char mark[] = "\xEF\xBB\xBF";
  if (!has_more(scan)) return fail(error, "the file is empty");
  if (!strncmp(scan->block, mark, strlen(mark))) advance(scan, strlen(mark));
  next_line(scan);
  if (!read_header(recording, scan, error)) return false;
  for (int damaged = 0; next_line(scan);) {
    Line *line = &scan->line;
    if (line->length > LINE_LIMIT)
      return fail(error, "line %d: longer than the limit of %s", line->number,
                  bytes_text(LINE_LIMIT).s);
    recording->cut = line->damaged = !read_time(scan, error);
    if (line->damaged && ++damaged > MOST_DAMAGED_LINES)
      return fail(error, "more than %s of its lines are not snapshots",
                  count_text(MOST_DAMAGED_LINES).s);
    add_line(recording, *line);
  }
  if (recording->cut) recording->length--;
  // A damaged line keeps its place, so that reading it says what is wrong.
  Line *end = recording->lines + recording->length, *sound = recording->lines;
  while (sound < end && sound->damaged) sound++;
  if (sound == end) return fail(error, "it ends before its first snapshot");
  for (Line *line = recording->lines; line < end; line++) {
    if (!line->damaged) sound = line;
    line->time = sound->time;
  }
  return true;
}

Recording *recording_open(const char *path, Error *error) {
  Recording *recording = allocate(1, sizeof *recording);
  recording->path = path;
  Scan *scan = allocate(1, sizeof *scan);
  scan->descriptor = file_open(path, false, error);
  scan->line.number = 1;
  bool good = scan->descriptor >= 0 && index_lines(recording, scan, error);
  if (scan->failure) good = fail(error, "%s", strerror(scan->failure));
  if (scan->descriptor >= 0) close(scan->descriptor);
  free(scan);
  if (good) return recording;
  error_set(error, "%s: %s", path, error->text);
  recording_close(recording);
  return NULL;
}

Machine *recording_close_but_machine(Recording *recording) {
  Machine *machine = recording->machine;
  free(recording->lines);
  free(recording);
  return machine;
}

void recording_close(Recording *recording) {
  if (recording) machine_free(recording_close_but_machine(recording));
}

const Machine *recording_machine(const Recording *recording) { return recording->machine; }
const Origin *recording_origin(const Recording *recording) { return &recording->origin; }
int recording_length(const Recording *recording) { return recording->length; }
double recording_time(const Recording *recording, int index) {
  return recording->epoch + recording->lines[index].time;
}
bool recording_was_cut(const Recording *recording) { return recording->cut; }

// Whether the line still begins as it did. Another recording has other times.
static bool is_unchanged(int descriptor, const Line *line, Error *error) {
  Scan *scan = allocate(1, sizeof *scan);
  scan->descriptor = descriptor;
  scan->at = line->begin;
  bool same = next_line(scan) && scan->line.length == line->length &&
              (read_time(scan, error) ? scan->line.time == line->time : line->damaged);
  free(scan);
  return same || fail(error, "the file has changed since it was opened");
}

static json_t *load(const Recording *recording, const Line *line, Error *error) {
  int descriptor = file_open(recording->path, false, error);
  json_t *value = descriptor >= 0 && is_unchanged(descriptor, line, error)
                      ? parse(descriptor, line, error)
                      : NULL;
  if (descriptor >= 0) close(descriptor);
  return value;
}

Snapshot *recording_read(Recording *recording, int index, Error *error) {
  const Line *line = &recording->lines[index];
  json_t *value = load(recording, line, error);
  Snapshot *snapshot = value ? snapshot_read(IN_RECORDING, recording->machine, value, error) : NULL;
  json_decref(value);
  if (snapshot && line->damaged) {
    snapshot_free(snapshot);
    snapshot = NULL;
    error_set(error, "its time is out of range");
  }
  if (snapshot)
    snapshot->time += recording->epoch;
  else
    error_set(error, "%s: line %d: %s", recording->path, line->number, error->text);
  return snapshot;
}

bool recording_read_summary(Recording *recording, Summary *summary) {
  Error error;
  json_t *line = NULL;
  for (int i = recording->length; i-- && !line;)
    line = load(recording, &recording->lines[i], &error);
  json_t *stored = json_object_get(line, "verdict");
  json_object_set_new(stored, "time", json_integer(0));
  Snapshot *bare = stored ? snapshot_read(IN_RECORDING, recording->machine, stored, &error) : NULL;
  json_decref(line);
  if (!bare) return false;
  *summary = (Summary){.findings = bare->findings, .gaps = bare->gaps};
  bare->findings = (Findings){0};
  snapshot_free(bare);
  return true;
}
