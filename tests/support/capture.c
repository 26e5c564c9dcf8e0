#include "tests/support/capture.h"

#include "engine/observe/look.h"
#include "engine/observe/watcher.h"
#include "engine/reasons/explain.h"
#include "engine/snapshot/fields.h"
#include "engine/snapshot/stored.h"
#include "engine/snapshot/verdict.h"
#include "tests/support/process.h"

// A ThreadReading, in the types that a Field has.
typedef struct {
  int process, tid, cpu;
  char name[NAME_SIZE], state[2];
  IdSet mask;
  int64_t started;
  double run_seconds, wait_seconds, migrations, pages_moved;
} Row;

static const Field row_fields[] = {
    FIELD(Row, process, FIELD_INT),       FIELD(Row, tid, FIELD_INT),
    FIELD(Row, name, FIELD_TEXT),         FIELD(Row, state, FIELD_TEXT),
    FIELD(Row, cpu, FIELD_INT),           FIELD(Row, mask, FIELD_SET),
    FIELD(Row, started, FIELD_INT64),     FIELD(Row, run_seconds, FIELD_REAL),
    FIELD(Row, wait_seconds, FIELD_REAL), FIELD(Row, migrations, FIELD_REAL),
    FIELD(Row, pages_moved, FIELD_REAL),  {0}};
static const Field cpu_fields[] = {FIELD(CpuReading, all, FIELD_REAL),
                                   FIELD(CpuReading, idle, FIELD_REAL),
                                   FIELD(CpuReading, stolen, FIELD_REAL),
                                   {0}};
static const Field reading_fields[] = {
    FIELD(Reading, time, FIELD_REAL), FIELD(Reading, own_seconds, FIELD_REAL), {0}};
#define CPUS ARRAY_OF("cpus", CpuReading, FIELD_RECORD, cpu_fields)

static void write_line(FILE *file, json_t *line) {
  json_dumpf(line, file, JSON_COMPACT | JSON_REAL_PRECISION(10));
  fputc('\n', file);
  json_decref(line);
}

static json_t *json_of_reading(const Machine *machine, const Snapshot *job,
                               const Reading *reading) {
  json_t *line = fields_write(reading_fields, reading), *rows = json_array();
  array_write(line, CPUS, reading->cpus, machine->cpu_count);
  for (int i = 0; i < job->thread_count; i++) {
    const ThreadReading *thread = &reading->threads[i];
    Row row = {.process = job->threads[i].process,
               .tid = job->threads[i].tid,
               .cpu = thread->stat.cpu,
               .state = {thread->stat.state},
               .mask = reading->masks[i],
               .started = thread->stat.started,
               .run_seconds = thread->run_seconds,
               .wait_seconds = thread->wait_seconds,
               .migrations = thread->migrations,
               .pages_moved = thread->pages_moved};
    memcpy(row.name, thread->stat.name, NAME_SIZE);
    json_array_append_new(rows, fields_write(row_fields, &row));
  }
  json_object_set_new(line, "threads", rows);
  return line;
}

void capture_write(FILE *file, const Machine *machine, const Snapshot *job, const char *command) {
  json_t *header = json_document("capture", machine),
         *stored = snapshot_write(IN_RECORDING, machine, job);
  json_object_set_new(header, "command", json_string(command));
  json_object_set_new(header, "job",
                      json_pack("{si sO}", "time", 0, "processes", field(stored, "processes")));
  json_decref(stored);
  write_line(file, header);
  Observer *observer = observer_create(machine); // which has seen nothing, so that all is read
  for (int look = 0; look <= LOOKS_FOR_A_VERDICT; look++) {
    Reading reading = reading_take(machine, observer, job);
    write_line(file, json_of_reading(machine, job, &reading));
    reading_free(&reading);
    pause_for(0.5);
  }
  observer_free(observer);
}

static Snapshot *replay_reading(const Machine *machine, Observer *observer, json_t *job,
                                json_t *line) {
  Error error;
  json_t *rows = field(line, "threads"), *threads = json_array(), *named;
  size_t index;
  json_array_foreach (rows, index, named)
    json_array_append_new(threads, json_pack("{sO sO}", "process", field(named, "process"), "tid",
                                             field(named, "tid")));
  json_object_set_new(job, "threads", threads);
  Snapshot *snapshot = snapshot_read(IN_RECORDING, machine, job, &error);
  check(snapshot, "%s", error.text);
  Reading reading = reading_create(machine, snapshot->thread_count);
  check(fields_read(reading_fields, line, &reading, &error) &&
            array_read(line, CPUS, reading.cpus, machine->cpu_count, &error),
        "%s", error.text);
  for (int i = 0; i < snapshot->thread_count; i++) {
    Row row = {.wait_seconds = NAN, .migrations = NAN, .pages_moved = NAN};
    check(fields_read(row_fields, json_array_get(rows, (size_t)i), &row, &error), "%s", error.text);
    reading.masks[i] = row.mask;
    reading.threads[i] =
        (ThreadReading){.stat = {.state = *row.state, .cpu = row.cpu, .started = row.started},
                        .run_seconds = row.run_seconds,
                        .wait_seconds = row.wait_seconds,
                        .migrations = row.migrations,
                        .pages_moved = row.pages_moved};
    memcpy(reading.threads[i].stat.name, row.name, NAME_SIZE);
  }
  observer_update(observer, &reading, snapshot);
  reading_free(&reading);
  settle_threads(snapshot);
  return snapshot;
}

Replay capture_replay(const char *path) {
  FILE *file = fopen(path, "r");
  check(file, "%s is missing", path);
  Error error;
  json_t *header = json_loadf(file, JSON_DISABLE_EOF_CHECK, NULL);
  Replay replay = {.machine = machine_restore(field(header, "machine"), &error)};
  check(replay.machine, "%s: %s", path, error.text);
  Observer *observer = observer_create(replay.machine);
  Verdict *verdict = verdict_create();
  int looks = 0;
  for (json_t *line; (line = json_loadf(file, JSON_DISABLE_EOF_CHECK, NULL)); json_decref(line)) {
    Snapshot *snapshot = replay_reading(replay.machine, observer, field(header, "job"), line);
    snapshot->phase = PHASE_WATCHING;
    snapshot->progress = ++looks >= LOOKS_FOR_A_VERDICT;
    explain(replay.machine, snapshot);
    verdict_add(verdict, snapshot);
    snapshot_free(snapshot);
  }
  replay.verdict = verdict_close(verdict);
  check(replay.verdict, "%s gives no verdict", path);
  verdict_free(verdict);
  observer_free(observer);
  json_decref(header);
  fclose(file);
  return replay;
}
