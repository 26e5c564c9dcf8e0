#include "engine/observe/watcher.h"

#include "engine/observe/circumstances.h"
#include "engine/observe/job_pages.h"
#include "engine/observe/look.h"
#include "engine/observe/program.h"
#include "engine/observe/subject.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const double window_seconds = 0.5, circumstances_seconds = 10;
// Locating pages stalls their process: for a moment in any one look, and half a percent of the
// time.
static const double locating_budget_seconds = 0.25, shortest_relocation_seconds = 2,
                    relocation_over_cost = 200;
// A process that asks for less of a CPU than this is not worth reading further.
static const double active_demand = 0.05;

enum { FEW_PROCESSES = 8 };

struct Watcher {
  const Machine *machine;
  Targets targets;
  Observer *observer;
  Subject *subjects; // all of the last census, by pid
  int count, looks;
  double cost_seconds;
};

Watcher *watcher_create(const Machine *machine, const Targets *targets) {
  Watcher *watcher = allocate(1, sizeof *watcher);
  watcher->machine = machine;
  watcher->targets = *targets;
  watcher->observer = observer_create(machine);
  return watcher;
}

static void free_subjects(Watcher *watcher) {
  for (int i = 0; i < watcher->count; i++) free(watcher->subjects[i].view.node_bytes);
  free(watcher->subjects);
}

void watcher_free(Watcher *watcher) {
  free_subjects(watcher);
  observer_free(watcher->observer);
  free(watcher);
}

static bool is_root(const Targets *targets, const Listed *process) {
  for (int i = 0; i < targets->count; i++)
    if (targets->roots[i].pid == process->pid && targets->roots[i].started == process->stat.started)
      return true;
  return (targets->all_ours && process->user == getuid()) ||
         (targets->our_children && process->stat.parent == getpid());
}

// Carries each process over from the last look. A target stays one, even when its parent has gone.
static void take_census(Watcher *watcher, const Census *census) {
  Subject *subjects = allocate(census->count, sizeof *subjects);
  for (int i = 0, old = 0; i < census->count; i++) {
    const Listed *listed = &census->list[i];
    Subject *subject = &subjects[i];
    while (old < watcher->count && watcher->subjects[old].view.pid < listed->pid) old++;
    if (old < watcher->count && watcher->subjects[old].view.pid == listed->pid &&
        watcher->subjects[old].view.started == listed->stat.started) {
      *subject = watcher->subjects[old];
      watcher->subjects[old].view.node_bytes = NULL;
    } else {
      *subject = (Subject){process_unknown(watcher->machine), .run_seconds = -1};
      subject->view.pid = listed->pid;
      subject->view.started = listed->stat.started;
      subject->view.target = is_root(&watcher->targets, listed);
    }
    if (strcmp(subject->view.name, listed->stat.name) != 0)
      subject->circumstances_due = subject->pages_due = 0; // an exec
    memcpy(subject->view.name, listed->stat.name, NAME_SIZE);
    subject->user = listed->user;
    subject->stopped = listed->stat.state == 'T' || listed->stat.state == 't';
    subject->view.ours = listed->user == getuid();
    subject->observed =
        listed->stat.run_seconds > subject->run_seconds || listed->stat.state == 'R';
    subject->run_seconds = listed->stat.run_seconds;
  }
  free_subjects(watcher);
  watcher->subjects = subjects;
  watcher->count = census->count;
}

static void adopt_descendants(Watcher *watcher, const Census *census) {
  for (bool grew = true; grew;) {
    grew = false;
    for (int i = 0; i < census->count; i++) {
      const Listed *parent = watcher->subjects[i].view.target
                                 ? NULL
                                 : census_find(census, census->list[i].stat.parent);
      if (parent && watcher->subjects[parent - census->list].view.target)
        grew = watcher->subjects[i].view.target = true;
    }
  }
}

// The targets, and whatever else of their owner's has been running: it may be pinned in their way.
static int choose_observed(Watcher *watcher) {
  const Subject *first = watcher->subjects;
  while (first < watcher->subjects + watcher->count && !first->view.target) first++;
  if (first == watcher->subjects + watcher->count) first = NULL;
  int count = 0;
  for (Subject *subject = watcher->subjects; subject < watcher->subjects + watcher->count;
       subject++) {
    subject->observed =
        count < ID_LIMIT &&
        (subject->view.target || (subject->observed && first && subject->user == first->user));
    count += subject->observed;
  }
  return count;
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

static void locate_pages(const Machine *machine, Subject *subject, double *budget) {
  double began = clock_now();
  if (machine->node_count == 1 || began < subject->pages_due || *budget <= 0) return;
  subject->pages_hidden = !job_pages_locate(machine, &subject->view);
  subject->located_bytes = subject->view.anonymous_bytes;
  double cost = clock_now() - began;
  *budget -= cost;
  subject->pages_due = began + fmax(shortest_relocation_seconds, relocation_over_cost * cost);
}

static void read_further(const Watcher *watcher, const Census *census, Subject *subject,
                         const Snapshot *threads, double *budget) {
  ProcessView *view = &subject->view;
  if (threads->time >= subject->circumstances_due) {
    subject->environment_hidden = !circumstances_read(watcher->machine, census, view);
    subject->circumstances_due = threads->time + (watcher->looks < 2 ? 0 : circumstances_seconds);
  }
  throttle_look(&subject->throttle, view);
  job_pages_measure(watcher->machine, view);
  if (watcher->looks) locate_pages(watcher->machine, subject, budget);
  // Pages that were located while the process grew say little about those that it has now.
  if (watcher->machine->node_count > 1)
    view->steady &=
        fabs(view->anonymous_bytes - subject->located_bytes) <= 0.1 * view->anonymous_bytes;
}

static bool is_active(const Snapshot *threads, const ProcessView *process) {
  double demand = 0;
  EACH_THREAD (thread, threads, process)
    demand += fmax(thread->running + fmax(thread->waiting, 0), 0);
  return demand >= active_demand;
}

static bool is_in_the_way(const Snapshot *threads, const ProcessView *neighbour,
                          const IdSet *allocation) {
  EACH_THREAD (thread, threads, neighbour)
    if (thread->busy && idset_meets(&thread->allowed, allocation) &&
        !idset_within(allocation, &thread->allowed))
      return true;
  return false;
}

static int compare_subjects(const void *left, const void *right) {
  const ProcessView *a = &(*(Subject *const *)left)->view, *b = &(*(Subject *const *)right)->view;
  return a->target != b->target           ? b->target - a->target
         : a->busy_count != b->busy_count ? b->busy_count - a->busy_count
                                          : a->pid - b->pid;
}

static Snapshot *assemble(const Watcher *watcher, const Snapshot *threads, Subject **observed,
                          int count) {
  const Machine *machine = watcher->machine;
  qsort(observed, (size_t)count, sizeof(Subject *), compare_subjects);
  Snapshot *snapshot = snapshot_blank(machine, threads, count, threads->thread_count);
  IdSet allocation = {0};
  for (int i = 0; i < count; i++) {
    const ProcessView *view = &observed[i]->view;
    if (view->target) idset_unite(&allocation, &view->allocation);
    if (view->thread_count && (view->target || is_in_the_way(threads, view, &allocation)))
      snapshot_append(machine, snapshot, threads, view);
  }
  snapshot->progress = fmin((double)watcher->looks / (LOOKS_FOR_A_VERDICT - 1), 1);
  job_pages_report(machine, snapshot);
  report_unseen(snapshot, observed, count);
  return snapshot;
}

Snapshot *watcher_look(Watcher *watcher) {
  double began = clock_of_thread(), budget = locating_budget_seconds;
  Census census = census_take();
  take_census(watcher, &census);
  adopt_descendants(watcher, &census);
  int count = choose_observed(watcher), targets = 0;
  Subject **observed = allocate(count, sizeof(Subject *));
  for (int i = 0, next = 0; i < watcher->count; i++) {
    if (watcher->subjects[i].observed) observed[next++] = &watcher->subjects[i];
    targets += watcher->subjects[i].view.target;
  }
  Snapshot *threads = list_threads(watcher, observed, count);
  observer_look(watcher->machine, watcher->observer, threads);
  settle_threads(threads);
  for (int i = 0; i < count; i++) {
    ProcessView *view = &observed[i]->view;
    view->first_thread = threads->processes[i].first_thread;
    if (view->libraries && view->thread_count != threads->processes[i].thread_count)
      program_read_libraries(view);
    view->thread_count = threads->processes[i].thread_count;
    view->busy_count = threads->processes[i].busy_count;
    if (view->target && (targets <= FEW_PROCESSES || is_active(threads, view)))
      read_further(watcher, &census, observed[i], threads, &budget);
  }
  Snapshot *snapshot = assemble(watcher, threads, observed, count);
  snapshot_free(threads);
  free(observed);
  free(census.list);
  watcher->looks++;
  watcher->cost_seconds = fmax(clock_of_thread() - began - (locating_budget_seconds - budget), 0);
  return snapshot;
}

double watcher_rest(const Watcher *watcher, double cpu_share) {
  if (watcher->looks < LOOKS_FOR_A_VERDICT)
    return fmax(window_seconds - watcher->cost_seconds, window_seconds / 2);
  return fmax(window_seconds, watcher->cost_seconds / cpu_share);
}
