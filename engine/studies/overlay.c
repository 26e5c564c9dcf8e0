#include "engine/studies/overlay.h"

#include "engine/launch/environment.h"
#include "engine/launch/launchers.h"
#include "engine/observe/job_pages.h"
#include "engine/reasons/rules/rule.h"
#include "engine/snapshot/gpu_use.h"
#include "engine/snapshot/jobs.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

// Ranks look at nearly the same times, and judging after each would repeat the same work.
static const double shortest_step_seconds = 0.15;

typedef struct {
  Recording *recording;
  int next;
  Snapshot *latest;
  int job;           // of the targets that it gives no number
  Snapshot *sampled; // the last look that has a program
} Track;

typedef struct {
  const Machine *machine;
  Track *tracks, *end;
} Overlay;

static bool has_next(const Track *track) {
  return track->next < recording_length(track->recording);
}

static bool has_threads(const Track *track) {
  return track->latest &&
         (track->latest->phase == PHASE_WATCHING || track->latest->phase == PHASE_RUNNING);
}

// The first release did not number jobs, but it kept the scheduler's id.
static void number_job(Track *track) {
  Snapshot *look = track->latest;
  EACH_PROCESS (process, look) {
    if (process->job) return;
    const Launcher *scheduler =
        process->target && !track->job ? scheduler_of(process->environment) : NULL;
    if (scheduler)
      track->job = job_number(
          text("%s %s", scheduler->name, environment_word(process->environment, scheduler->job).s));
  }
  for (int i = 0; i < look->process_count; i++) look->processes[i].job = track->job;
}

static bool is_same_process(const Track *track, const ProcessView *process,
                            const Track *other_track, const ProcessView *other) {
  if (process->started != other->started) return false;
  int64_t space = recording_origin(track->recording)->pid_namespace,
          other_space = recording_origin(other_track->recording)->pid_namespace;
  // The host sees a container's process under another pid.
  if (space && other_space && space != other_space)
    return (space == HOST_PID_NAMESPACE || other_space == HOST_PID_NAMESPACE) &&
           !strcmp(process->name, other->name) && process_rank(process) == process_rank(other);
  if (process->pid != other->pid) return false;
  int rank = process_rank(process), other_rank = process_rank(other);
  return rank == other_rank || rank < 0 || other_rank < 0;
}

static bool holds(const Track *holder, bool as_target, const Track *track,
                  const ProcessView *process) {
  EACH_PROCESS (other, holder->latest)
    if ((other->target || !as_target) && is_same_process(holder, other, track, process))
      return true;
  return false;
}

// A look at a target sees its descendants too. Any that it lacks have ended.
static bool follows(const Track *follower, const Track *track, const ProcessView *process) {
  for (; process; process = parent_of(track->latest, process))
    if (holds(follower, true, track, process)) return true;
  return false;
}

// One rank's target is another's neighbour. It is taken once, as a target, from the newest look.
static bool is_taken_from(const Overlay *overlay, const Track *track, const ProcessView *process) {
  for (const Track *other = overlay->tracks; other < overlay->end; other++) {
    if (other == track || !has_threads(other)) continue;
    bool newer = other->latest->time > track->latest->time ||
                 (other->latest->time == track->latest->time && other < track);
    if (process->target ? newer && follows(other, track, process)
                        : holds(other, !newer, track, process))
      return false;
  }
  return true;
}

// Nor is another rank "other work".
static void discount_targets(const Overlay *overlay, Snapshot *merged) {
  const Machine *machine = overlay->machine;
  double *used = allocate(machine->cpu_count, sizeof *used);
  for (const ThreadView *thread = merged->threads; thread < merged->threads + merged->thread_count;
       thread++) {
    const Cpu *cpu = machine_cpu(machine, thread->cpu);
    if (cpu && process_of(merged, thread)->target)
      used[cpu - machine->cpus] += fmax(thread->running, 0);
  }
  for (int i = 0; i < machine->cpu_count; i++) {
    CpuView *cpu = &merged->cpus[i];
    if (cpu->busy - used[i] < cpu->other)
      cpu->other = fmax(cpu->busy - used[i], fmax(cpu->stolen, 0));
    for (const Track *track = overlay->tracks; track < overlay->end; track++)
      if (has_threads(track)) cpu->other = fmin(cpu->other, track->latest->cpus[i].other);
  }
  free(used);
}

// A rank's doctor may reach only that rank's card.
static void add_gpus(Snapshot *merged, const Snapshot *part) {
  for (const GpuView *gpu = part->gpus; gpu < part->gpus + part->gpu_count; gpu++) {
    int number = gpu_number(merged, gpu->bus_id);
    if (number < 0 && merged->gpu_count < MOST_GPUS) merged->gpus[merged->gpu_count++] = *gpu;
    if (number >= 0 && isnan(merged->gpus[number].mean_busy) && *gpu->uuid)
      merged->gpus[number] = *gpu;
  }
}

static Snapshot *merge_looks(const Overlay *overlay, const Snapshot *newest) {
  const Machine *machine = overlay->machine;
  int processes = 0, threads = 0;
  for (const Track *track = overlay->tracks; track < overlay->end; track++) {
    processes += has_threads(track) ? track->latest->process_count : 0;
    threads += has_threads(track) ? track->latest->thread_count : 0;
  }
  Snapshot *merged = snapshot_blank(machine, newest, processes, threads);
  merged->progress = 0;
  for (int targets = 1; targets >= 0; targets--) {
    for (const Track *track = overlay->tracks; track < overlay->end; track++) {
      if (!has_threads(track)) continue;
      const Snapshot *part = track->latest;
      if (!(part->progress < 1)) merged->progress = 1;
      merged->gaps |= part->gaps;
      add_gpus(merged, part);
      for (int i = 0; targets && i < part->unseen.count; i++)
        notes_add(&merged->unseen, part->unseen.lines[i]);
      EACH_PROCESS (process, part) {
        if (process->target != targets || !is_taken_from(overlay, track, process)) continue;
        if (merged->process_count < ID_LIMIT)
          snapshot_append(machine, merged, part, process);
        else if (targets)
          merged->gaps |= GAP_PROCESSES;
      }
    }
  }
  if (overlay->end - overlay->tracks > 1) discount_targets(overlay, merged);
  job_pages_report(machine, merged);
  diagnose(machine, merged);
  return merged;
}

static Track *earliest(const Overlay *overlay) {
  Track *found = NULL;
  for (Track *track = overlay->tracks; track < overlay->end; track++)
    if (has_next(track) && (!found || recording_time(track->recording, track->next) <
                                          recording_time(found->recording, found->next)))
      found = track;
  return found;
}

// Until each rank's threads can be busy, the others' would seem to have room that they do not.
static bool all_ready(const Overlay *overlay) {
  for (const Track *track = overlay->tracks; track < overlay->end; track++)
    if (track->latest && track->latest->phase == PHASE_WATCHING && track->latest->progress < 1 &&
        has_next(track))
      return false;
  return true;
}

void ledger_add_damage(Ledger *ledger, const Error *damage) {
  // A long path loses its middle, so that the file's name and the cause remain.
  enum { HEAD = 50, TAIL = 250 };
  size_t length = strlen(damage->text);
  notes_add(&ledger->unseen, length > HEAD + TAIL ? text("%.*s...%s.", HEAD, damage->text,
                                                         damage->text + length - TAIL)
                                                  : text("%s.", damage->text));
  ledger->gaps |= GAP_RECORDING;
}

// A damaged line leaves the look before it in force.
static bool advance(Track *track, Ledger *ledger) {
  Error error;
  Snapshot *look = recording_read(track->recording, track->next++, &error);
  if (!look) {
    ledger_add_damage(ledger, &error);
    return false;
  }
  snapshot_free(track->latest);
  track->latest = look;
  number_job(track);
  return true;
}

static Snapshot *judge_alone(const Overlay *overlay, Verdict *verdict, Ledger *ledger) {
  Track *track = overlay->tracks;
  bool spans_job = false, has_experiment = false; // of which a stored verdict knows nothing
  for (ledger->recordings++; has_next(track);) {
    if (!advance(track, ledger)) continue;
    spans_job |= roll_add(ledger->roll, track->latest, ledger->recordings);
    if (track->latest->program) {
      snapshot_free(track->sampled);
      track->sampled = snapshot_hold(track->latest);
    }
    has_experiment |= track->latest->phase == PHASE_RUNNING;
    Snapshot *look = merge_looks(overlay, track->latest);
    verdict_add(verdict, look);
    snapshot_free(look);
  }
  Summary summary;
  if (has_experiment || !recording_read_summary(track->recording, &summary))
    summary = verdict_so_far(verdict);
  // Other recordings may have the other hosts' ranks, and the roll will tell.
  if (spans_job) summary.gaps &= ~(unsigned)(GAP_OTHER_NODES | GAP_REST_OF_JOB);
  return verdict_close_as(verdict, summary);
}

static Snapshot *judge_together(const Overlay *overlay, Verdict *verdict, Ledger *ledger) {
  double last_judged = -INFINITY;
  for (Track *track; (track = earliest(overlay));) {
    if (advance(track, ledger) &&
        (!has_next(track) || track->latest->time >= last_judged + shortest_step_seconds)) {
      last_judged = track->latest->time;
      Snapshot *merged = merge_looks(overlay, track->latest);
      if (!all_ready(overlay)) findings_free(&merged->findings);
      verdict_add(verdict, merged);
      snapshot_free(merged);
    }
    if (has_next(track)) continue;
    snapshot_free(track->latest); // its job has ended, and can collide with no later one
    track->latest = NULL;
  }
  Summary summary = verdict_so_far(verdict);
  summary.gaps = 0; // each recording has its own
  return verdict_close_as(verdict, summary);
}

Snapshot *overlay_judge(Recording *const *recordings, int count, Ledger *ledger) {
  Track *tracks = allocate(count, sizeof *tracks);
  for (int i = 0; i < count; i++) tracks[i].recording = recordings[i];
  Overlay overlay = {
      .machine = recording_machine(*recordings), .tracks = tracks, .end = tracks + count};
  Verdict *verdict = verdict_create();
  Snapshot *telling = (count > 1 ? judge_together : judge_alone)(&overlay, verdict, ledger);
  verdict_free(verdict);
  Snapshot *sampled = tracks->sampled;
  for (int i = 0; i < count; i++) snapshot_free(tracks[i].latest);
  free(tracks);
  if (telling) prescribe(overlay.machine, telling, false);
  if (sampled && !telling) telling = snapshot_unjudged(overlay.machine, sampled);
  if (sampled) program_merge(&telling->program, sampled->program);
  snapshot_free(sampled);
  return telling;
}
