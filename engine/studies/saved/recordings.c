// Recordings, summed up: the trials of an experiment, or the doctor's verdict on a job.
#include "engine/studies/saved/saved.h"

#include "engine/base/file.h"
#include "engine/snapshot/recording.h"
#include "engine/studies/diagnosis/diagnosis.h"
#include "engine/studies/merge.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

bool is_recording(const char *path) {
  struct stat status;
  if (stat(path, &status) || !S_ISREG(status.st_mode)) return false; // a pipe can be read only once
  Recording *recording = recording_open(path, &(Error){""});
  recording_close(recording);
  char start[256]; // of one that is damaged
  file_peek(*path == '/' ? "" : ".", path, start, sizeof start);
  return recording || strstr(start, "\"kind\":\"recording\"");
}

typedef struct {
  Instant *list;
  int length;
} History;

// What one pass over a recording finds.
typedef struct {
  const char *path;
  double begin, end;
  Snapshot **trials;
  int trial_count, damaged;
  History rates, load;
  bool has_job, is_sampled;
  int job;             // of its busiest process,
  const char *program; // and that one's interned name
  int busy_threads;
} Contents;

static void history_add(History *history, Instant instant) {
  if (isnan(instant.value)) return;
  int length = history->length++;
  if (!(length & (length - 1))) // a power of two
    history->list = reallocate(history->list, MAX(2 * (int64_t)length, 1), sizeof instant);
  history->list[length] = instant;
}

// The last snapshot of a trial has its best figures, or the check that it failed.
static void add_trial(Contents *contents, Snapshot *snapshot) {
  const Workload *workload = settings_workload(&snapshot->asked);
  Snapshot **last = contents->trial_count ? &contents->trials[contents->trial_count - 1] : NULL;
  if (last && (*last)->trial == snapshot->trial) {
    snapshot_free(*last);
  } else {
    contents->trials = reallocate(contents->trials, ++contents->trial_count, sizeof(Snapshot *));
    last = &contents->trials[contents->trial_count - 1];
  }
  *last = snapshot_hold(snapshot);
  history_add(&contents->rates, (Instant){snapshot->time - contents->begin, workload->metric,
                                          headline_rate(workload, &snapshot->latest)});
}

static void note_job(Contents *contents, const Snapshot *snapshot) {
  EACH_PROCESS (process, snapshot) {
    if (!process->target || (contents->has_job && process->busy_count <= contents->busy_threads))
      continue;
    contents->has_job = true;
    contents->job = process->job;
    contents->program = text_intern(process_title(process));
    contents->busy_threads = process->busy_count;
  }
}

static void add_snapshot(Contents *contents, Snapshot *snapshot) {
  if (snapshot->phase == PHASE_WATCHING) {
    note_job(contents, snapshot);
    contents->is_sampled |= snapshot->program && snapshot->program->sampler;
    history_add(&contents->load,
                (Instant){snapshot->time - contents->begin, .value = snapshot_cpus_used(snapshot)});
  } else if (snapshot->phase == PHASE_FAILED ||
             (snapshot->phase == PHASE_RUNNING && rates_known(&snapshot->rates))) {
    add_trial(contents, snapshot);
  }
}

static bool scan(Recording *recording, Contents *contents, Error *error) {
  int length = recording_length(recording);
  contents->begin = recording_time(recording, 0);
  contents->end = recording_time(recording, length - 1);
  for (int i = 0; i < length && contents->trial_count <= COMBINATION_LIMIT; i++) {
    Snapshot *snapshot = recording_read(recording, i, error);
    contents->damaged += !snapshot;
    if (snapshot) add_snapshot(contents, snapshot);
    snapshot_free(snapshot);
  }
  if (contents->trial_count > COMBINATION_LIMIT)
    return fail(error, "%s: it has more than the limit of %s trials", contents->path,
                count_text(COMBINATION_LIMIT).s);
  if (contents->trial_count || contents->has_job) return true;
  if (!contents->damaged)
    error_set(error, "%s: it holds neither a measurement nor a job", contents->path);
  return false;
}

static Saved *saved_of(SavedKind kind, Contents *contents, int count) {
  Saved *saved = allocate(1, sizeof *saved);
  *saved = (Saved){.kind = kind,
                   .paths = allocate(count, sizeof(char *)),
                   .path_count = count,
                   .is_recorded = true};
  for (int i = 0; i < count; i++) saved->paths[i] = contents[i].path;
  History *history = kind == SAVED_RESULTS ? &contents->rates : &contents->load;
  if (count > 1) return saved;
  saved->history = history->list;
  saved->history_length = history->length;
  *history = (History){0};
  return saved;
}

// Closes the recording.
static Saved *saved_trials(Contents *contents, Recording *recording) {
  Saved *saved = saved_of(SAVED_RESULTS, contents, 1);
  if (recording_was_cut(recording)) notes_add(&saved->notes, text("The recording was cut short."));
  if (contents->damaged)
    notes_add(&saved->notes,
              text("Damaged lines of the recording are left out: %d.", contents->damaged));
  saved->document = json_pack("{so}", "date", json_of_date(contents->begin));
  if (*recording_origin(recording)->version)
    json_object_set_new(saved->document, "version",
                        json_of_text(recording_origin(recording)->version));
  saved->machine = recording_close_but_machine(recording);
  saved_take_results(saved, contents->trials, contents->trial_count);
  contents->trials = NULL;
  contents->trial_count = 0;
  return saved;
}

static void judge(Saved *saved, Merge *merge, bool is_sampled) {
  Diagnosis diagnosis = diagnosis_begin((Inquiry){is_sampled, OF_RECORDINGS});
  json_t *processes = json_array();
  Host shown = {0};
  for (Host host; merge_next(merge, &host);) {
    for (int i = 0; host.snapshot && i < host.snapshot->process_count; i++)
      json_array_append_new(
          processes, json_of_process(host.machine, host.snapshot, &host.snapshot->processes[i]));
    bool kept = diagnosis_add(&diagnosis, host.machine, host.snapshot);
    host_free(kept ? &shown : &host);
    if (kept) shown = host;
  }
  Notes unseen = {0};
  diagnosis_conclude(&diagnosis, merge_close(merge, &unseen), &unseen);
  saved->machine = shown.machine;
  saved->look = shown.snapshot;
  saved->document = shown.machine ? diagnosis_document(&diagnosis) : json_object();
  json_object_set_new(saved->document, "processes", processes);
  if (saved->look && diagnosis.inside) { // the program of all hosts, as the rules have judged it
    program_free(saved->look->program);
    saved->look->program = diagnosis.inside->program;
    diagnosis.inside->program = NULL;
  }
  diagnosis_free(&diagnosis);
}

static bool add_job(SavedList *all, Contents *contents, int count, Error *error) {
  Saved *saved = saved_of(SAVED_DIAGNOSIS, contents, count);
  saved_list_add(all, saved);
  bool is_sampled = false;
  for (int i = 0; i < count; i++) is_sampled |= contents[i].is_sampled;
  Merge *merge = merge_open(saved->paths, count, error);
  if (!merge) return false;
  judge(saved, merge, is_sampled);
  return saved->machine ||
         fail(error, "%s: the file has changed since it was opened", contents->path);
}

static int compare_beginnings(const void *left, const void *right) {
  double a = ((const Contents *)left)->begin, b = ((const Contents *)right)->begin;
  return (a > b) - (a < b);
}

static bool add_jobs(SavedList *all, Contents *jobs, int count, Error *error) {
  qsort(jobs, (size_t)count, sizeof *jobs, compare_beginnings);
  for (int first = 0, next; first < count; first = next) {
    double end = jobs[first].end;
    next = first + 1;
    for (int i = next; i < count && jobs[i].begin <= end; i++) {
      Contents other = jobs[i];
      if (other.job != jobs[first].job && other.program != jobs[first].program) continue;
      end = fmax(end, other.end);
      memmove(jobs + next + 1, jobs + next, (size_t)(i - next) * sizeof other);
      jobs[next++] = other;
    }
    if (!add_job(all, jobs + first, next - first, error)) return false;
  }
  return true;
}

bool saved_read_recordings(const char *const *paths, int count, SavedList *all, Error *error) {
  Contents *jobs = allocate(count, sizeof *jobs);
  int job_count = 0;
  bool good = true;
  for (int i = 0; good && i < count; i++) {
    Contents contents = {.path = paths[i]};
    Recording *recording = recording_open(paths[i], error);
    good = recording && scan(recording, &contents, error);
    if (good && contents.trial_count)
      saved_list_add(all, saved_trials(&contents, recording));
    else
      recording_close(recording);
    for (int trial = 0; trial < contents.trial_count; trial++)
      snapshot_free(contents.trials[trial]);
    free(contents.trials);
    free(contents.rates.list);
    if (contents.has_job)
      jobs[job_count++] = contents;
    else
      free(contents.load.list);
  }
  good = good && add_jobs(all, jobs, job_count, error);
  for (int i = 0; i < job_count; i++) free(jobs[i].load.list);
  free(jobs);
  return good;
}
