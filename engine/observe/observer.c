#include "engine/observe/observer.h"

#include "engine/observe/turnover.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const double memory_seconds = 1;
// The kernel counts in ticks of 10 ms, so a shorter span gives shares that are mostly rounding.
static const double shortest_span_seconds = 0.15;

// A ratio of two sums whose past fades.
typedef struct {
  double part, whole;
} Share;

typedef struct {
  int tid;
  ThreadReading first, last;
  Share running, waiting;
  double ran, demand;   // in the last window: the seconds that the kernel counted, and a share
  double unhindered[2]; // in the last two windows, had it not had to wait
  bool crossed_nodes;
  char mask[MASK_TEXT_SIZE], former_mask[MASK_TEXT_SIZE]; // while it was busy
} Followed;

typedef struct {
  CpuReading last;
  Share busy, other, stolen;
} CpuHistory;

struct Observer {
  const Machine *machine;
  double own_seconds; // of CPU, that the looking thread had used
  double last_look;   // NaN before the first
  Followed *threads;  // by tid
  int thread_count;
  CpuHistory *cpus;
  Turnover turnover;
};

// The time since the last look, and the observed threads' use of it.
typedef struct {
  double seconds, fade;
  double *settled; // seconds on each CPU, of threads that stayed there
  double roaming;  // seconds of threads that moved
  IdSet roamed;    // where those may have been
  Unfollowed unfollowed;
  const IdSet *tickless;
} Window;

static void share_add(Share *share, const Window *window, double part, double whole) {
  if (isnan(part) || isnan(whole)) return;
  *share = (Share){share->part * window->fade + part, share->whole * window->fade + whole};
}

static double share_of_time(Share share) {
  return share.whole >= shortest_span_seconds ? CLAMP(share.part / share.whole, 0, 1) : NAN;
}

Reading reading_create(const Machine *machine, int thread_count) {
  return (Reading){.threads = allocate(thread_count, sizeof(ThreadReading)),
                   .masks = allocate(thread_count, sizeof(IdSet)),
                   .cpus = allocate(machine->cpu_count, sizeof(CpuReading))};
}

void reading_free(Reading *reading) {
  free(reading->threads);
  free(reading->masks);
  free(reading->cpus);
}

Observer *observer_create(const Machine *machine) {
  Observer *observer = allocate(1, sizeof *observer);
  observer->machine = machine;
  observer->cpus = allocate(machine->cpu_count, sizeof(CpuHistory));
  observer_forget(observer);
  return observer;
}

void observer_free(Observer *observer) {
  free(observer->threads);
  free(observer->cpus);
  turnover_free(&observer->turnover);
  free(observer);
}

void observer_forget(Observer *observer) {
  observer->last_look = NAN;
  observer->thread_count = 0;
  turnover_free(&observer->turnover);
  memset(observer->cpus, 0, (size_t)observer->machine->cpu_count * sizeof(CpuHistory));
}

static int compare_tids(const void *a, const void *b) {
  return ((const Followed *)a)->tid - ((const Followed *)b)->tid;
}

static const Followed *find_thread(const Observer *observer, int tid) {
  if (!observer->thread_count) return NULL;
  return bsearch(&(Followed){.tid = tid}, observer->threads, (size_t)observer->thread_count,
                 sizeof(Followed), compare_tids);
}

ThreadReading observer_last_reading(const Observer *observer, int tid) {
  const Followed *known = find_thread(observer, tid);
  return known ? known->last : (ThreadReading){0};
}

static void charge(const Machine *machine, Window *window, const ThreadView *view, double seconds,
                   bool stayed) {
  const Cpu *cpu = machine_cpu(machine, view->cpu);
  if (cpu && (stayed || idset_count(&view->allowed) == 1)) {
    window->settled[cpu - machine->cpus] += seconds;
  } else {
    window->roaming += seconds;
    idset_unite(&window->roamed, &view->allowed);
  }
}

static void follow_mask(Followed *thread, const ThreadView *view) {
  Text mask =
      view->demand >= BUSY_DEMAND ? idset_text(&view->allowed, MASK_TEXT_SIZE - 1) : (Text){""};
  if (*thread->mask && *mask.s && strcmp(thread->mask, mask.s) != 0)
    memcpy(thread->former_mask, thread->mask, MASK_TEXT_SIZE);
  snprintf(thread->mask, MASK_TEXT_SIZE, "%s", mask.s);
}

static void compare(const Machine *machine, Window *window, Followed *thread,
                    const ThreadReading *now, ThreadView *view, bool is_target) {
  const ThreadReading *before = &thread->last;
  double ran = fmax(now->run_seconds - before->run_seconds, 0),
         waited = now->wait_seconds - before->wait_seconds;
  thread->ran = ran;
  if (idset_has(window->tickless, now->stat.cpu))
    ran = now->sleepless ? fmax(window->seconds - fmax(waited, 0), 0) : fmin(ran, window->seconds);
  // A wait is counted when it ends, and among very many threads it may not end within a window.
  if (ran == 0 && before->stat.state == 'R' && now->stat.state == 'R') waited = window->seconds;
  share_add(&thread->running, window, ran, window->seconds);
  share_add(&thread->waiting, window, MIN(window->seconds, waited), window->seconds);
  double demand = now->sleepless ? 1 : fmin((ran + fmax(waited, 0)) / window->seconds, 1);
  view->demand = isnan(thread->demand) ? NAN : fmin(demand, thread->demand);
  thread->demand = demand;
  thread->unhindered[1] = thread->unhindered[0];
  thread->unhindered[0] = demand < 1 ? ran / (ran + (1 - demand) * window->seconds) : 1;
  if (is_target && ran > 0)
    charge(machine, window, view, ran, now->migrations == before->migrations);
  thread->crossed_nodes |= demand >= BUSY_DEMAND && machine_home(machine, now->stat.cpu) !=
                                                        machine_home(machine, before->stat.cpu);
  follow_mask(thread, view);
}

static Followed follow_thread(const Observer *observer, Window *window, const ThreadReading *now,
                              ThreadView *view, bool is_target) {
  Followed thread = {.tid = view->tid, .first = *now, .demand = NAN};
  const Followed *known = find_thread(observer, view->tid);
  view->cpu = observer->machine->sandboxed ? -1 : now->stat.cpu;
  view->blocked = now->stat.state == 'D';
  if (known && known->last.stat.started == now->stat.started) {
    thread = *known;
    view->blocked |=
        known->last.stat.state == 'D' || now->stat.major_faults > known->last.stat.major_faults;
    compare(observer->machine, window, &thread, now, view, is_target);
  }
  thread.last = *now;
  memcpy(view->name, now->stat.name, NAME_SIZE);
  memcpy(view->former_mask, thread.former_mask, MASK_TEXT_SIZE);
  view->runnable = now->stat.state == 'R';
  view->migrations = now->migrations - thread.first.migrations;
  view->pages_moved = now->pages_moved > thread.first.pages_moved;
  view->crossed_nodes = thread.crossed_nodes;
  view->running = share_of_time(thread.running);
  view->waiting = share_of_time(thread.waiting);
  return thread;
}

// A thread that moved, or ended, left no trace of where it spent its time. Its seconds are taken,
// in proportion, from whatever is not otherwise explained on the CPUs that it may use.
static void explain_away(const Machine *machine, double *unexplained, double seconds,
                         const IdSet *cpus) {
  double within_reach = 0;
  for (int i = 0; i < machine->cpu_count; i++)
    if (idset_has(cpus, machine->cpus[i].id)) within_reach += fmax(unexplained[i], 0);
  double left = within_reach > seconds ? 1 - seconds / within_reach : 0;
  for (int i = 0; i < machine->cpu_count; i++)
    if (idset_has(cpus, machine->cpus[i].id)) unexplained[i] *= left;
}

// The seconds of one of the kernel's ticks, by a CPU's own count; NaN if it is offline.
static double tick_of(const Window *window, const CpuReading *before, const CpuReading *now) {
  double tick = window->seconds / (now->all - before->all);
  return isfinite(tick) ? tick : NAN;
}

static void follow_cpus(Observer *observer, const Window *window, const CpuReading *readings,
                        CpuView *views) {
  const Machine *machine = observer->machine;
  double *unexplained = allocate(machine->cpu_count, sizeof *unexplained);
  for (int i = 0; i < machine->cpu_count; i++) {
    CpuHistory *history = &observer->cpus[i];
    double tick = tick_of(window, &history->last, &readings[i]);
    double busy = window->seconds - tick * (readings[i].idle - history->last.idle);
    share_add(&history->busy, window, busy, window->seconds);
    share_add(&history->stolen, window, tick * (readings[i].stolen - history->last.stolen),
              window->seconds);
    history->last = readings[i];
    unexplained[i] = busy - window->settled[i];
  }
  explain_away(machine, unexplained, window->unfollowed.seconds, &window->unfollowed.cpus);
  explain_away(machine, unexplained, window->roaming, &window->roamed);
  for (int i = 0; i < machine->cpu_count; i++) {
    CpuHistory *history = &observer->cpus[i];
    share_add(&history->other, window, unexplained[i], window->seconds);
    views[i] = (CpuView){share_of_time(history->busy), share_of_time(history->other),
                         share_of_time(history->stolen)};
  }
  free(unexplained);
}

// Behind someone else's work, even a thread that wakes only briefly waits most of the time. What it
// asks for is then its run time against its sleep.
static void discount_other_work(const Machine *machine, const Snapshot *snapshot, ThreadView *view,
                                const Followed *thread) {
  const Cpu *cpu = machine_cpu(machine, view->cpu);
  if (cpu && snapshot->cpus[cpu - machine->cpus].other >= NOTABLE_LOAD && !isnan(view->demand) &&
      !view->short_lived)
    view->demand = fmin(view->demand, fmin(thread->unhindered[0], thread->unhindered[1]));
}

static Unfollowed follow_turnover(Observer *observer, const Window *window, const Reading *reading,
                                  const Followed *followed, Snapshot *snapshot) {
  const Machine *machine = observer->machine;
  Interval interval = {.seconds = window->seconds,
                       .ran = allocate(snapshot->thread_count, sizeof(double)),
                       .idle = allocate(ID_LIMIT, sizeof(double))};
  for (int i = 0; i < snapshot->thread_count; i++) interval.ran[i] = followed[i].ran;
  for (int i = 0; i < machine->cpu_count; i++) {
    const CpuReading *before = &observer->cpus[i].last, *now = &reading->cpus[i];
    if (!idset_has(&machine->isolated, machine->cpus[i].id))
      interval.idle[machine->cpus[i].id] =
          fmax(tick_of(window, before, now) * (now->idle - before->idle), 0);
  }
  Unfollowed unfollowed = turnover_update(&observer->turnover, reading, &interval, snapshot);
  free(interval.ran);
  free(interval.idle);
  return unfollowed;
}

void observer_update(Observer *observer, const Reading *reading, Snapshot *snapshot) {
  snapshot->time = reading->time;
  Window window = {.seconds = reading->time - observer->last_look,
                   .settled = allocate(observer->machine->cpu_count, sizeof(double)),
                   // Our own looking is not someone else's work.
                   .roaming = reading->own_seconds - observer->own_seconds,
                   .roamed = observer->machine->usable,
                   .tickless = &reading->tickless};
  window.fade = exp(-window.seconds / memory_seconds);
  observer->last_look = reading->time;
  observer->own_seconds = reading->own_seconds;

  Followed *followed = allocate(snapshot->thread_count, sizeof *followed);
  for (int i = 0; i < snapshot->thread_count; i++) {
    ThreadView *view = &snapshot->threads[i];
    if (!reading->threads[i].stat.state) continue;
    view->allowed =
        observer->machine->sandboxed ? machine_all_cpus(observer->machine) : reading->masks[i];
    followed[i] = follow_thread(observer, &window, &reading->threads[i], view,
                                process_of(snapshot, view)->target);
  }
  window.unfollowed = follow_turnover(observer, &window, reading, followed, snapshot);
  follow_cpus(observer, &window, reading->cpus, snapshot->cpus);
  for (int i = 0; i < snapshot->thread_count; i++)
    discount_other_work(observer->machine, snapshot, &snapshot->threads[i], &followed[i]);
  qsort(followed, (size_t)snapshot->thread_count, sizeof *followed, compare_tids);
  free(observer->threads);
  observer->threads = followed;
  observer->thread_count = snapshot->thread_count;
  free(window.settled);
}

static int compare_threads(const void *left, const void *right) {
  const ThreadView *a = left, *b = right;
  return a->process != b->process ? a->process - b->process
         : a->busy != b->busy     ? b->busy - a->busy
                                  : a->tid - b->tid;
}

void settle_threads(Snapshot *snapshot) {
  int kept = 0;
  for (int i = 0; i < snapshot->thread_count; i++) {
    snapshot->threads[i].busy = snapshot->threads[i].demand >= BUSY_DEMAND;
    if (idset_next(&snapshot->threads[i].allowed, -1) >= 0 && kept++ != i)
      snapshot->threads[kept - 1] = snapshot->threads[i];
  }
  snapshot->thread_count = kept;
  qsort(snapshot->threads, (size_t)kept, sizeof(ThreadView), compare_threads);
  snapshot_count_threads(snapshot);
}

double throttle_update(Throttle *throttle, const Quota *now) {
  static const double kept = 0.7, fewest_periods = 2;
  if (throttle->begun) {
    throttle->recent_periods = kept * throttle->recent_periods + now->periods - throttle->periods;
    throttle->recent_throttled =
        kept * throttle->recent_throttled + now->throttled_periods - throttle->throttled_periods;
  }
  throttle->periods = now->periods;
  throttle->throttled_periods = now->throttled_periods;
  throttle->begun = true;
  return throttle->recent_periods >= fewest_periods
             ? fmin(throttle->recent_throttled / throttle->recent_periods, 1)
             : NAN;
}
