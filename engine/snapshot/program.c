#include "engine/snapshot/program.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

const char *const sampler_names[] = {"", "perf", "preload", NULL};
const char *const bound_names[] = {"", "memory", "latency", "compute", NULL};
const char *const language_names[] = {"", "C", "C++", "Fortran", NULL};

const Hotspot unknown_hotspot = {.share = NAN,
                                 .work = NAN,
                                 .data_bytes = NAN,
                                 .streamed_gbs = NAN,
                                 .scattered = NAN,
                                 .arithmetic = NAN,
                                 .moving = NAN,
                                 .vectorised = NAN};

ThreadTime thread_time_unknown(const ThreadTime *thread) {
  return (ThreadTime){thread->pid, thread->tid, thread->cpu, thread->samples, NAN, NAN, NAN, NAN,
                      NAN,         NAN,         NAN};
}

ProgramView *program_create(const Machine *machine) {
  ProgramView *program = allocate(1, sizeof *program);
  program->hertz = program->wall_seconds = program->cpu_seconds = program->peak_bytes = NAN;
  program->page_faults = program->cache_bytes = program->idle_share = program->serial_middle = NAN;
  program->serial_share = program->balance = program->efficiency = NAN;
  program->false_sharing.share = program->gain = NAN;
  program->exit_status = -1;
  program->node_count = machine->node_count;
  return program;
}

void program_free(ProgramView *program) {
  if (!program) return;
  for (int i = 0; i < program->array_count; i++) free(program->arrays[i].page_share);
  free(program->threads);
  free(program);
}

ProgramArray program_array_unknown(int node_count) {
  ProgramArray array = {.view = {.bytes = NAN, .huge_share = NAN},
                        .share = NAN,
                        .page_share = allocate(node_count, sizeof(double)),
                        .local = NAN};
  for (int node = 0; node < node_count; node++) array.page_share[node] = NAN;
  for (int cell = 0; cell < STRIP_CELLS; cell++)
    array.view.node[cell] = array.view.thread[cell] = array.toucher[cell] = -1;
  return array;
}

static double parallel_work(const ThreadTime *thread) { return thread->work - thread->serial; }

// A main thread that sleeps while others do the parallel work holds no core meanwhile.
bool is_in_team(const ProgramView *program, const ThreadTime *thread) {
  if (thread->tid != thread->pid) return true;
  double most = 0;
  for (const ThreadTime *other = program->threads; other < program->threads + program->thread_count;
       other++)
    if (other != thread) most = fmax(most, parallel_work(other));
  // Starting them is work in the kernel, and a little of its serial work may pass for parallel.
  double own = parallel_work(thread) * (thread->work > 0 ? 1 - thread->kernel / thread->work : 0);
  return isnan(thread->work) ||
         own + thread->spin + thread->mpi >= 0.04 * most + 0.05 * thread->serial ||
         parallel_work(thread) >= 0.2 * most;
}

ThreadTime program_mean_time(const ProgramView *program) {
  ThreadTime mean = {0};
  for (const ThreadTime *thread = program->threads;
       thread < program->threads + program->thread_count; thread++) {
    mean.samples += thread->samples;
    mean.work += thread->work / program->team;
    mean.kernel += thread->kernel / program->team;
    mean.serial += thread->serial / program->team;
    mean.spin += thread->spin / program->team;
    mean.mpi += thread->mpi / program->team;
    mean.waiting += thread->waiting / program->team;
  }
  mean.asleep = isnan(mean.work)
                    ? NAN
                    : fmax(1 - mean.work - mean.spin - mean.mpi - fmax(mean.waiting, 0), 0);
  return mean;
}

bool program_can_be_judged(const ProgramView *program) {
  static const double shortest_run_seconds = 0.5; // starting up takes a good part of a shorter one
  return !isnan(program->efficiency) && program->wall_seconds >= shortest_run_seconds;
}

void program_measure_mask(const Machine *machine, ProgramView *program) {
  program->cpus = machine_groups_in(machine, &program->mask, LEVEL_CPU);
  program->cores = machine_groups_in(machine, &program->mask, LEVEL_CORE);
  program->cache_bytes = machine_cache_bytes(machine, &program->mask, LEVEL_LLC);
}

void program_derive(ProgramView *program) {
  const ThreadTime *end = program->threads + program->thread_count;
  double work = 0, serial = 0, largest = 0, parallel = 0;
  int serial_processes = 0;
  program->team = program->processes = 0;
  for (const ThreadTime *thread = program->threads; thread < end; thread++) {
    bool in_team = is_in_team(program, thread);
    program->team += in_team;
    program->processes +=
        thread == program->threads || thread->pid != thread[-1].pid || thread->tid == thread->pid;
    serial_processes += thread->tid == thread->pid && thread->serial > 0;
    work += thread->work;
    serial += thread->serial;
    parallel += in_team ? parallel_work(thread) : 0;
    largest = fmax(largest, parallel_work(thread));
  }
  program->serial_share = program->balance = program->efficiency = NAN;
  if (!program->team || isnan(work)) return;
  // Ranks that have threads do their serial parts side by side.
  bool hybrid = program->processes > 1 && program->team > program->processes;
  program->serial_share = fmin(serial / (hybrid ? MAX(serial_processes, 1) : 1), 1);
  if (program->team > 1 && largest > 0) program->balance = parallel / program->team / largest;
  program->efficiency = fmin(work / program->team, 1);
  // The more that is done on few CPUs, the less time can one thread have had for itself.
  double cpus = MIN(program->cpus, program->thread_count), alone = (cpus - work) / (cpus - 1);
  if (!hybrid && cpus > 1 && program->serial_share > 1.3 * alone)
    program->serial_share = fmax(alone, 0);
  if (program->thread_count == 1) program->serial_share = program->efficiency;
  if (program->runs_commands) program->serial_share = program->balance = NAN;
}

double program_local_share(const ProgramView *program) {
  double all = 0, located = 0, local = 0;
  for (const ProgramArray *array = program->arrays; array < program->arrays + program->array_count;
       array++) {
    all += (double)array->samples;
    if (isnan(array->local)) continue;
    located += (double)array->samples;
    local += (double)array->samples * array->local;
  }
  return located > all / 2 ? local / located : NAN;
}

static double share_since(double share, double seconds, double earlier_share, double earlier) {
  double since = (share * seconds - fmax(earlier_share, 0) * earlier) / (seconds - earlier);
  return isnan(since) ? NAN : CLAMP(since, 0, 1);
}

void program_subtract(ProgramView *program, const ProgramView *earlier) {
  if (isnan(earlier->efficiency)) return; // it was too short to matter
  double now = program->wall_seconds, then = earlier->wall_seconds;
  program->samples -= earlier->samples;
  for (ThreadTime *thread = program->threads; thread < program->threads + program->thread_count;
       thread++) {
    ThreadTime before = {.asleep = 1};
    for (int i = 0; i < earlier->thread_count; i++)
      if (earlier->threads[i].tid == thread->tid) before = earlier->threads[i];
    thread->work = share_since(thread->work, now, before.work, then);
    thread->spin = share_since(thread->spin, now, before.spin, then);
    thread->mpi = share_since(thread->mpi, now, before.mpi, then);
    thread->waiting = share_since(thread->waiting, now, before.waiting, then);
    thread->asleep = share_since(thread->asleep, now, before.asleep, then);
    thread->kernel = fmin(share_since(thread->kernel, now, before.kernel, then), thread->work);
    thread->serial = fmin(share_since(thread->serial, now, before.serial, then), thread->work);
    if (program->samples < SAMPLES_FOR_TIME) *thread = thread_time_unknown(thread);
  }
  program->idle_share = share_since(program->idle_share, now, earlier->idle_share, then);
  program->wall_seconds -= then;
  program->cpu_seconds -= earlier->cpu_seconds;
  program->page_faults -= earlier->page_faults;
  program->repeated_faults -= earlier->repeated_faults;
  program_derive(program);
}

Text gain_text(double gain) {
  return gain < 1.5 ? text("%s faster", percent_text(gain - 1).s)
                    : text("%.*f times as fast", gain < 9.95, gain);
}

Text place_text(const CodePlace *place) {
  if (place->function && place->at) return text("%.60s (%.60s)", place->function, place->at);
  return text("%.80s", place->at ? place->at : place->function ? place->function : "");
}

Text array_text(const ProgramArray *array) {
  const char *name = array->view.name, *at = array->allocated.at;
  Text size = bytes_text(array->view.bytes);
  if (*name && at) return text("%s (%.50s, %s)", name, at, size.s);
  if (*name) return text("%s (%s)", name, size.s);
  Text place = at ? text("at %.50s", at) : text("in %s", place_text(&array->allocated).s);
  return text("the array allocated %s (%s)", place.s, size.s);
}
