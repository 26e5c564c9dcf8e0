// Recordings of several ranks on one host become one series of snapshots.
#include "engine/studies/examination.h"

#include "engine/explain/doctor.h"
#include "engine/explain/verdict.h"
#include "engine/observe/job_pages.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

// Ranks look at nearly the same times, and judging after each would repeat the same work.
static const double shortest_step_seconds = 0.15;

typedef struct {
  Recording *recording;
  int next;
  Snapshot *latest;
} Track;

static bool has_next(const Track *track) {
  return track->next < recording_length(track->recording);
}

static bool holds(const Snapshot *snapshot, const ProcessView *wanted) {
  EACH_PROCESS (process, snapshot)
    if (process->pid == wanted->pid) return true;
  return false;
}

// One rank's target is another's neighbour. It is taken once, as a target.
static Snapshot *merge(const Machine *machine, const Track *tracks, int count,
                       const Snapshot *newest) {
  int processes = 0, threads = 0;
  for (const Track *track = tracks; track < tracks + count; track++) {
    processes += track->latest ? track->latest->process_count : 0;
    threads += track->latest ? track->latest->thread_count : 0;
  }
  Snapshot *merged = snapshot_blank(machine, newest, processes, threads);
  merged->progress = 0;
  for (int targets = 1; targets >= 0; targets--) {
    for (const Track *track = tracks; track < tracks + count; track++) {
      const Snapshot *part = track->latest;
      if (!part || (part->phase != PHASE_WATCHING && part->phase != PHASE_RUNNING)) continue;
      if (!(part->progress < 1)) merged->progress = 1;
      for (int i = 0; targets && i < part->unseen.count; i++)
        notes_add(&merged->unseen, part->unseen.lines[i]);
      for (int i = 0; i < machine->cpu_count; i++) // nor is another rank "other work"
        merged->cpus[i].other = fmin(merged->cpus[i].other, part->cpus[i].other);
      EACH_PROCESS (process, part)
        if (process->target == targets && merged->process_count < ID_LIMIT &&
            !holds(merged, process))
          snapshot_append(machine, merged, part, process);
    }
  }
  job_pages_report(machine, merged);
  diagnose(machine, merged);
  return merged;
}

static Track *earliest(Track *tracks, int count) {
  Track *found = NULL;
  for (Track *track = tracks; track < tracks + count; track++)
    if (has_next(track) && (!found || recording_time(track->recording, track->next) <
                                          recording_time(found->recording, found->next)))
      found = track;
  return found;
}

// Until each rank's threads can be busy, the others' would seem to have room that they do not.
static bool all_ready(const Track *tracks, int count) {
  for (const Track *track = tracks; track < tracks + count; track++)
    if (track->latest && track->latest->phase == PHASE_WATCHING && track->latest->progress < 1 &&
        has_next(track))
      return false;
  return true;
}

static void judge_host(Track *tracks, int count, Host *host, Notes *unseen) {
  Verdict *verdict = verdict_create();
  double last_judged = -INFINITY;
  for (Track *track; (track = earliest(tracks, count));) {
    Error error;
    snapshot_free(track->latest);
    track->latest = recording_read(track->recording, track->next++, &error);
    if (!track->latest) notes_add(unseen, text("%s.", error.text));
    if (!track->latest ||
        (has_next(track) && track->latest->time < last_judged + shortest_step_seconds))
      continue;
    last_judged = track->latest->time;
    Snapshot *merged = merge(recording_machine(host->recording), tracks, count, track->latest);
    if (!all_ready(tracks, count)) findings_free(&merged->findings);
    verdict_add(verdict, merged);
    snapshot_free(merged);
    if (has_next(track)) continue;
    snapshot_free(track->latest); // its job has ended, and can collide with no later one
    track->latest = NULL;
  }
  for (int i = 0; i < count; i++) snapshot_free(tracks[i].latest);
  host->snapshot = verdict_close(verdict);
  verdict_free(verdict);
}

static bool same_host(const Machine *a, const Machine *b) {
  return !strcmp(a->name, b->name) && a->cpu_count == b->cpu_count &&
         a->node_count == b->node_count;
}

int examine_recordings(const char *const *paths, int count, Host *hosts, Notes *unseen,
                       bool *incomplete, Error *error) {
  Recording **recordings = allocate(count, sizeof(Recording *));
  Track *tracks = allocate(count, sizeof *tracks);
  int host_count = 0;
  *incomplete = false;
  for (int i = 0; i < count; i++) {
    recordings[i] = recording_open(paths[i], error);
    *incomplete |= !recordings[i];
    if (!recordings[i])
      notes_add(unseen, text("%s.", error->text));
    else if (recording_was_cut(recordings[i]))
      notes_add(unseen, text("The end of %s: it was cut short.", paths[i]));
  }
  for (int first = 0; first < count; first++) {
    if (!recordings[first]) continue;
    Host *host = &hosts[host_count++];
    host->recording = recordings[first];
    int track_count = 0;
    for (int i = first; i < count; i++) {
      if (!recordings[i] ||
          !same_host(recording_machine(host->recording), recording_machine(recordings[i])))
        continue;
      tracks[track_count++] = (Track){recordings[i]};
      recordings[i] = NULL;
    }
    judge_host(tracks, track_count, host, unseen);
    for (int i = 1; i < track_count; i++) recording_close(tracks[i].recording);
  }

  free(recordings);
  free(tracks);
  return host_count;
}
