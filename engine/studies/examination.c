#include "engine/studies/examination.h"

#include "engine/reasons/doctor.h"
#include "engine/reasons/explain.h"
#include "engine/snapshot/verdict.h"

#include <math.h>
#include <sched.h>
#include <unistd.h>

// A short examination would else be over before NVML has started.
static const double gpu_patience_seconds = 3;

static bool wait_until_judged(void *judged, double seconds) {
  if (*(bool *)judged) return false;
  for (double end = clock_now() + seconds, left; (left = end - clock_now()) > 0;)
    usleep((useconds_t)(1e6 * left)); // again, after a signal
  return true;
}

// The first looks follow each other closely, or a short job would end before it was judged twice.
// What follows the last look is never seen, so a rest should be too short for a fault to count.
static double rest_after(const Watcher *watcher, int looks, double seconds_so_far) {
  if (looks < 2 * LOOKS_FOR_A_VERDICT) return watcher_rest(watcher, 0.25);
  double longest = fmax(LASTING_SECONDS, LASTING_SHARE * seconds_so_far);
  return fmax(watcher_rest(watcher, 0.1),
              fmin(watcher_rest(watcher, COMPANION_CPU_SHARE), longest));
}

// A doctor that looks for all of a node's ranks may run wherever one of them works. The kernel can
// then find it an idle CPU, such as a core's other hardware thread.
static void share_cpus_with(const Snapshot *snapshot) {
  IdSet cpus = {0};
  for (const ThreadView *thread = snapshot->threads;
       thread < snapshot->threads + snapshot->thread_count; thread++)
    if (thread->busy && process_of(snapshot, thread)->target) idset_unite(&cpus, &thread->allowed);
  if (idset_count(&cpus)) sched_setaffinity(0, sizeof cpus, (cpu_set_t *)&cpus);
}

static bool has_runnable_target(const Snapshot *snapshot) {
  for (const ThreadView *thread = snapshot->threads;
       thread < snapshot->threads + snapshot->thread_count; thread++)
    if (thread->runnable && process_of(snapshot, thread)->target) return true;
  return false;
}

// A command that has been idle may have started its work in the background, and ended. What it has
// just killed is runnable too, but only for a moment.
static void look_for_work_left(const Machine *machine, Watcher *watcher, Recorder *recorder,
                               Verdict *verdict) {
  Snapshot *snapshot = watcher_look(watcher);
  if (has_runnable_target(snapshot)) {
    wait_until_judged(&(bool){false}, 0.5);
    snapshot_free(snapshot);
    snapshot = watcher_look(watcher);
  }
  if (has_runnable_target(snapshot)) {
    snapshot->gaps |= GAP_PROCESSES;
    explain(machine, snapshot);
    recorder_add(recorder, snapshot);
    verdict_add(verdict, snapshot);
  }
  snapshot_free(snapshot);
}

static bool has_busy_target(const Snapshot *snapshot) {
  EACH_PROCESS (process, snapshot)
    if (process->target && process->busy_count) return true;
  return false;
}

// A recording's last line has the whole of the program's run.
static Snapshot *add_program(const Machine *machine, const Examination *examination, Snapshot *last,
                             Snapshot *telling) {
  const RunTotals *totals = examination->totals;
  ProgramView *program =
      sampler_report(examination->sampler, totals && totals->wall_seconds > 0 ? totals : NULL);
  Snapshot *whole = snapshot_copy_look(machine, last);
  whole->time = clock_now();
  program_merge(&whole->program, program);
  explain(machine, whole);
  recorder_conclude(examination->recorder, whole);
  snapshot_free(whole);
  if (!telling) telling = snapshot_unjudged(machine, last);
  program_free(telling->program);
  telling->program = program;
  return telling;
}

Snapshot *examine(const Machine *machine, const Examination *examination) {
  const Targets *targets = examination->targets;
  Recorder *recorder = examination->recorder;
  Watcher *watcher = watcher_create(machine, targets);
  Gpus *gpus = gpus_open(machine, PCI_DEVICES);
  watcher_add_gpus(watcher, gpus);
  Verdict *verdict = verdict_create();
  Snapshot *last = NULL; // that had processes, if any did
  int looks = 0;
  double began = clock_now();
  bool judged, worked = false, goes_on;
  do {
    Snapshot *snapshot = watcher_look(watcher);
    sampler_follow(examination->sampler, snapshot);
    if (recorder && snapshot->process_count)
      snapshot->program = sampler_report(examination->sampler, NULL);
    (recorder ? explain : diagnose)(machine, snapshot); // only a replay shows each look's words
    recorder_add(recorder, snapshot);
    verdict_add(verdict, snapshot);
    if (targets->our_step) share_cpus_with(snapshot);
    worked |= has_busy_target(snapshot);
    bool gone = looks && !snapshot->process_count;
    judged = snapshot->progress >= 1 || gone;
    snapshot_free(gone ? snapshot : last);
    if (!gone) last = snapshot;
    if (!looks && !examination->wait) gpus_are_late(gpus, gpu_patience_seconds);
    double rest = rest_after(watcher, ++looks, clock_now() - began);
    goes_on = examination->wait
                  ? !(gone && !targets->supervisor) && examination->wait(examination->context, rest)
                  : wait_until_judged(&judged, rest);
  } while (goes_on);
  if (targets->supervisor && !targets->our_step && !worked)
    look_for_work_left(machine, watcher, recorder, verdict);
  Snapshot *telling = verdict_close(verdict);
  if (telling) prescribe(machine, telling, !targets->supervisor);
  if (examination->sampler) telling = add_program(machine, examination, last, telling);
  snapshot_free(last);
  verdict_free(verdict);
  watcher_free(watcher);
  gpus_close(gpus);
  return telling;
}
