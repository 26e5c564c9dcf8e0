#include "engine/observe/watcher.h"

#include "engine/observe/circumstances.h"
#include "engine/observe/job_pages.h"
#include "engine/observe/look.h"
#include "engine/observe/program.h"
#include "engine/observe/restraints.h"
#include "engine/observe/roster.h"
#include "engine/snapshot/jobs.h"

#include <errno.h>
#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const double window_seconds = 0.5;
// A process's circumstances take up to a millisecond to read, so among many they are read less
// often.
static const double circumstances_seconds = 10, circumstances_seconds_each = 0.3;
// Locating pages stalls their process: for a moment in any one look, and half a percent of the
// time for all processes together.
static const double locating_budget_seconds = 0.25, shortest_relocation_seconds = 2,
                    relocation_over_cost = 200;
// A process that asks for less of a CPU than this is not worth reading further.
static const double active_demand = 0.05;

enum { FEW_PROCESSES = 8 };

struct Watcher {
  const Machine *machine;
  Roster roster;
  Observer *observer;
  Gpus *gpus; // or NULL
  Restraints restraints;
  int looks;
  bool newly_disturbed; // so that a process which seemed asleep may have woken
  int calm_from;    // the look from which on other work no longer matters, unless it is seen again
  double last_look; // the thread's CPU time, when that began
  double stall_seconds;
  int active_targets; // processes, in this look
  int chosen;         // the pid of one that is read even if it sleeps
};

Watcher *watcher_create(const Machine *machine, const Targets *targets) {
  Watcher *watcher = allocate(1, sizeof *watcher);
  watcher->machine = machine;
  watcher->roster = roster_create(machine, targets);
  watcher->calm_from = LOOKS_FOR_A_VERDICT;
  watcher->observer = observer_create(machine);
  return watcher;
}

void watcher_free(Watcher *watcher) {
  roster_free(&watcher->roster);
  observer_free(watcher->observer);
  restraints_free(&watcher->restraints);
  free(watcher);
}

void watcher_add_gpus(Watcher *watcher, Gpus *gpus) { watcher->gpus = gpus; }
void watcher_choose(Watcher *watcher, int pid) { watcher->chosen = pid; }
const Roster *watcher_roster(const Watcher *watcher) { return &watcher->roster; }

// The processes of one look.
typedef struct {
  Subject **list;
  int count, targets;
  unsigned gaps;
} Observed;

// A doctor's helper, or a doctor that stands between a launcher and a rank.
static bool is_fellow_doctor(const Roster *roster, const Subject *subject) {
  if (!strcmp(subject->view.name, HELPER_PROCESS)) return true;
  return roster->targets.our_step && subject->listed.stat.thread_count == 1 &&
         !strncmp(subject->view.name, program_invocation_short_name, NAME_SIZE - 1);
}

// The owner's own work may be pinned in the targets' way. Anyone else's matters only while they are
// disturbed, which the first looks cannot tell yet.
static bool may_be_neighbour(const Watcher *watcher, const Subject *subject,
                             const Subject *target) {
  if (subject->idle_looks) return false;
  if (subject->listed.user == target->listed.user) return true;
  return watcher->looks ? watcher->looks < watcher->calm_from : subject->listed.stat.state == 'R';
}

// A finding on a process may lie with the launcher or the script that has started it.
static void mark_awake(const Watcher *watcher) {
  const Roster *roster = &watcher->roster;
  EACH_SUBJECT (subject, roster) subject->notable = false;
  EACH_SUBJECT (subject, roster) {
    if (!subject->awake_looks && subject->listed.pid != watcher->chosen) continue;
    for (Subject *above = subject; above && !above->notable && above->view.job == subject->view.job;
         above = above->parent)
      above->notable = true;
  }
}

static Observed choose_observed(const Watcher *watcher) {
  enum { ACTIVE_TARGET, NEIGHBOUR, IDLE_TARGET, PASSES };
  const Roster *roster = &watcher->roster;
  Observed observed = {allocate(roster->census.count, sizeof(Subject *)),
                       .gaps = roster_gaps(roster)};
  const Subject *first = NULL;
  EACH_SUBJECT (subject, roster)
    if (subject->view.target && !first) first = subject;
  if (roster->targets.only_awake) mark_awake(watcher);
  for (int pass = 0; first && pass < PASSES; pass++) {
    EACH_SUBJECT (subject, roster) {
      if (roster->targets.only_awake && !subject->notable) continue;
      bool target = subject->view.target, ran = !subject->idle_looks;
      if (pass != (!target ? NEIGHBOUR : ran ? ACTIVE_TARGET : IDLE_TARGET)) continue;
      if (!target && !may_be_neighbour(watcher, subject, first)) continue;
      if (is_fellow_doctor(roster, subject)) continue;
      if (target && observed.count == ID_LIMIT) observed.gaps |= GAP_TOO_MANY;
      if (observed.count == ID_LIMIT) continue;
      observed.list[observed.count++] = subject;
      observed.targets += target;
    }
  }
  return observed;
}

// A snapshot with the observed processes' threads, as the observer wants it.
static Snapshot *list_threads(Watcher *watcher, Subject **observed, int count) {
  int **tids = allocate(count, sizeof *tids), *counts = allocate(count, sizeof *counts), all = 0;
  for (int i = 0; i < count; i++) {
    tids[i] = proc_list(text("/proc/%d/task", observed[i]->view.pid).s, &counts[i]);
    all += counts[i];
  }
  Snapshot *snapshot = snapshot_create(watcher->machine, count, all);
  ThreadView *thread = snapshot->threads;
  for (int i = 0; i < count; i++) {
    snapshot->processes[i].pid = observed[i]->view.pid;
    snapshot->processes[i].target = observed[i]->view.target;
    snapshot->processes[i].job = observed[i]->view.job;
    snapshot->processes[i].throttled = observed[i]->view.throttled;
    for (int t = 0; t < counts[i]; t++, thread++) {
      thread->process = i;
      thread->tid = tids[i][t];
    }
    free(tids[i]);
  }
  free(tids);
  free(counts);
  return snapshot;
}

static void locate_pages(const Watcher *watcher, Subject *subject, double *budget) {
  const Machine *machine = watcher->machine;
  double began = clock_now();
  if (machine->node_count == 1 || began < subject->pages_due || *budget <= 0) return;
  subject->pages_hidden = !job_pages_locate(machine, &subject->view);
  subject->located_bytes = subject->view.anonymous_bytes;
  double cost = clock_now() - began;
  *budget -= cost;
  subject->pages_due = began + fmax(shortest_relocation_seconds,
                                    relocation_over_cost * cost * MAX(watcher->active_targets, 1));
}

// What is read of a process as it ends is wrong, so what was known before is kept.
static bool read_circumstances(const Watcher *watcher, Subject *subject) {
  ProcessView view = subject->view;
  bool readable = circumstances_read(watcher->machine, &watcher->roster.census, &view);
  if (!census_read(view.pid, &(Listed){0})) return false;
  subject->view = view;
  subject->environment_hidden = !readable;
  return true;
}

static void read_further(Watcher *watcher, Subject *subject, const Snapshot *threads,
                         double *budget) {
  ProcessView *view = &subject->view;
  if (threads->time >= subject->circumstances_due) {
    if (!read_circumstances(watcher, subject)) return;
    double pause = fmax(circumstances_seconds, circumstances_seconds_each * threads->process_count);
    subject->circumstances_due = threads->time + (watcher->looks < 2 ? 0 : pause);
  }
  restraints_look(&watcher->restraints, threads, view);
  job_pages_measure(watcher->machine, view);
  if (watcher->looks) locate_pages(watcher, subject, budget);
  if (watcher->machine->node_count > 1) view->steady &= subject_pages_are_current(subject);
}

static bool is_active(const Snapshot *threads, const ProcessView *process) {
  double demand = 0;
  EACH_THREAD (thread, threads, process)
    demand += thread->blocked + fmax(thread->running + fmax(thread->waiting, 0), 0);
  return demand >= active_demand;
}

static bool is_kept_waiting(const ThreadView *thread) {
  return thread->waiting >= NOTABLE_LOAD / 2 || (thread->busy && isnan(thread->waiting));
}

// What the targets have, and where they wait.
typedef struct {
  IdSet allocation, contested;
  unsigned user;
} Ground;

static void claim(Ground *ground, const Snapshot *threads, const Subject *target) {
  ground->user = target->listed.user;
  idset_unite(&ground->allocation, &target->view.allocation);
  EACH_THREAD (thread, threads, &target->view)
    if (is_kept_waiting(thread)) idset_unite(&ground->contested, &thread->allowed);
}

static bool is_in_the_way(const Snapshot *threads, const Subject *neighbour, const Ground *ground) {
  double taken = 0;
  EACH_THREAD (thread, threads, &neighbour->view) {
    if (idset_has(&ground->contested, thread->cpu)) taken += fmax(thread->running, 0);
    if (thread->busy && neighbour->listed.user == ground->user &&
        idset_meets(&thread->allowed, &ground->allocation) &&
        !idset_within(&ground->allocation, &thread->allowed))
      return true;
  }
  return taken >= active_demand;
}

static int compare_subjects(const void *left, const void *right) {
  const ProcessView *a = &(*(Subject *const *)left)->view, *b = &(*(Subject *const *)right)->view;
  return a->target != b->target           ? b->target - a->target
         : a->busy_count != b->busy_count ? b->busy_count - a->busy_count
                                          : a->pid - b->pid;
}

static bool is_disturbed(const Machine *machine, const Snapshot *snapshot) {
  for (int i = 0; i < snapshot->thread_count; i++) {
    const ThreadView *thread = &snapshot->threads[i];
    const Cpu *cpu = machine_cpu(machine, thread->cpu);
    if (cpu && is_kept_waiting(thread) && process_of(snapshot, thread)->target &&
        snapshot->cpus[cpu - machine->cpus].other >= active_demand)
      return true;
  }
  return false;
}

// hidepid hides a child that has changed its user, but its parent still lists it.
static bool has_hidden_child(const Snapshot *threads, const ProcessView *process) {
  bool hidden = false;
  EACH_THREAD (thread, threads, process) {
    FILE *list = fopen(text("/proc/%d/task/%d/children", process->pid, thread->tid).s, "re");
    for (char child[16]; list && fscanf(list, "%15s", child) == 1;)
      hidden |= !proc_read_stat(text("/proc/%s", child).s, &(Stat){0}) &&
                (!kill((int)strtol(child, NULL, 10), 0) || errno == EPERM);
    if (list) fclose(list);
  }
  return hidden;
}

static unsigned gaps_of(const Watcher *watcher, const Subject *subject, const Snapshot *threads,
                        const Observed *observed) {
  const Roster *roster = &watcher->roster;
  bool job_is_busy = false;
  for (int i = 0; i < observed->count && observed->list[i]->view.busy_count && !job_is_busy; i++)
    job_is_busy = observed->list[i]->view.job == subject->view.job;
  return subject->passing_gaps | subject_gaps(watcher->machine, subject, threads) |
         roster_gaps_elsewhere(roster, subject, job_is_busy) |
         (roster->partial && has_hidden_child(threads, &subject->view) ? GAP_HIDDEN : 0);
}

static Snapshot *assemble(const Watcher *watcher, const Snapshot *threads, Observed *observed) {
  const Machine *machine = watcher->machine;
  const Roster *roster = &watcher->roster;
  qsort(observed->list, (size_t)observed->count, sizeof(Subject *), compare_subjects);
  Snapshot *snapshot = snapshot_blank(machine, threads, observed->count, threads->thread_count);
  Ground ground = {0};
  for (int i = 0; i < observed->count; i++) {
    Subject *subject = observed->list[i];
    const ProcessView *view = &subject->view;
    if (view->target) claim(&ground, threads, subject);
    if (!view->thread_count || !(view->target || is_in_the_way(threads, subject, &ground)))
      continue;
    roster_identify(roster, subject);
    if (!view->target && !view->program) program_read_name(&subject->view);
    snapshot_append(machine, snapshot, threads, view);
    if (view->target)
      snapshot->processes[snapshot->process_count - 1].gaps |= subject->gaps =
          gaps_of(watcher, subject, threads, observed);
  }
  snapshot->progress =
      fmin(fmin((double)watcher->looks / (LOOKS_FOR_A_VERDICT - 1), threads->progress), 1);
  snapshot->gaps = observed->gaps | (roster->partial && roster->targets.everyone ? GAP_HIDDEN : 0);
  if (watcher->gpus) gpus_report(watcher->gpus, snapshot);
  if (watcher->gpus && gpus_are_late(watcher->gpus, 0)) snapshot->gaps |= GAP_GPUS_LATE;
  job_pages_report(machine, snapshot);
  gaps_describe(snapshot);
  return snapshot;
}

// The ancestors of an active target are read as well, since a remedy may have to name them. So is
// the newest target, which tells whether a job that does nothing is frozen.
static void mark_notable(const Observed *observed, const Snapshot *threads) {
  for (int i = 0; i < observed->count; i++) observed->list[i]->notable = false;
  for (int i = 0; i < observed->count; i++) {
    Subject *subject = observed->list[i];
    if (observed->targets > FEW_PROCESSES && i + 1 < observed->count &&
        !is_active(threads, &subject->view) && !subject->view.gpu_count)
      continue;
    for (; subject && subject->view.target && !subject->notable; subject = subject->parent)
      subject->notable = true;
  }
}

// A process that has just begun to use a GPU has opened files that were not there before.
static void find_gpus(const Watcher *watcher, Subject *subject) {
  int before = subject->view.gpu_count;
  subject->gpus_hidden = !gpus_find_uses(watcher->gpus, &subject->view);
  if (subject->view.gpu_count > before) subject->circumstances_due = 0;
}

Snapshot *watcher_look(Watcher *watcher) {
  double budget = locating_budget_seconds;
  watcher->last_look = clock_of_thread();
  roster_renew(&watcher->roster, watcher->looks < LOOKS_FOR_A_VERDICT || watcher->newly_disturbed);
  Observed observed = choose_observed(watcher);
  Snapshot *threads = list_threads(watcher, observed.list, observed.count);
  observer_look(watcher->machine, watcher->observer, threads);
  settle_threads(threads);
  for (int i = 0; i < observed.count; i++) {
    ProcessView *view = &observed.list[i]->view;
    view->first_thread = threads->processes[i].first_thread;
    if (view->libraries && view->thread_count != threads->processes[i].thread_count)
      program_read_libraries(view);
    view->thread_count = threads->processes[i].thread_count;
    view->busy_count = threads->processes[i].busy_count;
    observed.list[i]->passing_gaps = threads->processes[i].gaps;
    if (watcher->gpus) find_gpus(watcher, observed.list[i]);
  }
  if (!watcher->roster.targets.only_awake) mark_notable(&observed, threads);
  watcher->active_targets = 0;
  EACH_PROCESS (process, threads)
    watcher->active_targets += process->target && is_active(threads, process);
  for (int i = 0; i < observed.count; i++)
    if (observed.list[i]->notable)
      read_further(watcher, observed.list[i], threads, &budget);
    else
      restraints_forget_stall(&observed.list[i]->view);
  Snapshot *snapshot = assemble(watcher, threads, &observed);
  bool disturbed = is_disturbed(watcher->machine, snapshot);
  watcher->newly_disturbed = disturbed && watcher->looks >= watcher->calm_from;
  if (disturbed) watcher->calm_from = watcher->looks + 1 + LOOKS_FOR_A_VERDICT;
  snapshot_free(threads);
  free(observed.list);
  watcher->looks++;
  watcher->stall_seconds = locating_budget_seconds - budget;
  return snapshot;
}

double watcher_rest(const Watcher *watcher, double cpu_share) {
  // Locating pages has a pace of its own.
  double cost = fmax(clock_of_thread() - watcher->last_look - watcher->stall_seconds, 0);
  if (watcher->looks < LOOKS_FOR_A_VERDICT) return fmax(window_seconds - cost, window_seconds / 2);
  // Looks that kept time with a job's bursts would miss them all.
  double stagger = 0.25 * window_seconds * fmod(0.618 * watcher->looks, 1);
  return fmax(window_seconds, cost / cpu_share) + stagger;
}
