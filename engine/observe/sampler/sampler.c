#include "engine/observe/sampler/sampler.h"

#include "engine/base/thread.h"
#include "engine/launch/launchers.h"
#include "engine/observe/sampler/instruction.h"
#include "engine/observe/sampler/perf.h"

#include <math.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

// The two are primes, so as not to keep time with a program. Many CPUs share the third.
static const double highest_hertz = 499, lowest_hertz = 97, samples_a_second = 16000;
static const double drain_seconds = 0.05;

struct Sampler {
  const Machine *machine;
  SamplerKind kind;
  Perf *perf;
  const Preload *preload;
  Analysis *analysis;
  Text refusal;    // why perf cannot be used
  Text unfollowed; // why a running thread cannot be sampled

  pthread_t thread;
  pthread_mutex_t lock; // of the samplers and the analysis
  _Atomic double rest_seconds;
  int stop; // an event descriptor
  bool started, stopping;
};

void symbols_stay_on_this_host(void) { unsetenv("DEBUGINFOD_URLS"); }

static void drain(Sampler *sampler) {
  if (sampler->preload) {
    preload_drain(sampler->preload, analysis_take, sampler->analysis);
    return;
  }
  perf_drain(sampler->perf, analysis_take, sampler->analysis);
  Pace pace = analysis_pace(sampler->analysis);
  perf_report_faults(sampler->perf, pace.detail);
  sampler->rest_seconds = fmin(pace.seconds, drain_seconds);
}

static void *serve(void *context) {
  Sampler *sampler = context;
  for (bool stopping = false; !stopping;) {
    if (sampler->preload)
      poll(&(struct pollfd){sampler->stop, POLLIN}, 1, (int)(1e3 * drain_seconds / 2));
    else
      perf_wait(sampler->perf, sampler->stop, sampler->rest_seconds);
    pthread_mutex_lock(&sampler->lock);
    drain(sampler);
    analysis_poll(sampler->analysis);
    stopping = sampler->stopping;
    pthread_mutex_unlock(&sampler->lock);
  }
  return NULL;
}

static double hertz_for(int cpus) {
  return CLAMP(samples_a_second / cpus, lowest_hertz, highest_hertz);
}

static Sampler *create(const Machine *machine, double hertz, int shares) {
  Sampler *sampler = allocate(1, sizeof *sampler);
  *sampler = (Sampler){machine, SAMPLER_PERF, perf_create(hertz, shares),
                       .lock = PTHREAD_MUTEX_INITIALIZER, .stop = eventfd(0, EFD_CLOEXEC)};
  return sampler;
}

static bool start(Sampler *sampler, double hertz, Error *error) {
  sampler->analysis = analysis_create(sampler->machine, sampler->kind, hertz);
  int failure = thread_start(&sampler->thread, serve, sampler);
  sampler->started = !failure;
  return !failure || fail(error, "the sampler cannot start: %s", strerror(failure));
}

static bool open_source(Sampler *sampler, int pid, SamplerKind wanted, const Preload *preload,
                        double hertz, Error *error) {
  // A launcher may widen its mask, but a rank keeps that which it was given.
  IdSet cpus = launcher_local_ranks(environment_own()) > 1 ? sampler->machine->usable
                                                           : machine_all_cpus(sampler->machine);
  Error cause = {""};
  if (wanted != SAMPLER_PRELOAD &&
      perf_follow_program(sampler->perf, pid, &cpus, &sampler->machine->usable, &cause))
    return true;
  if (wanted == SAMPLER_PERF) return fail(error, "perf's events cannot be used: %s", cause.text);
  sampler->refusal = text("%s", cause.text);
  sampler->kind = SAMPLER_PRELOAD;
  sampler->preload = preload;
  return preload_start(preload, hertz, &cause) ||
         fail(error, "the preloaded library cannot be used: %s", cause.text);
}

Sampler *sampler_for_program(const Machine *machine, int pid, SamplerKind wanted,
                             const Preload *preload, Error *error) {
  double hertz = hertz_for(idset_count(&machine->usable));
  Sampler *sampler = create(machine, hertz, launcher_local_ranks(environment_own()));
  if (open_source(sampler, pid, wanted, preload, hertz, error) && start(sampler, hertz, error))
    return sampler;
  sampler_free(sampler);
  return NULL;
}

Sampler *sampler_for_running(const Machine *machine) {
  double hertz = hertz_for(machine->cpu_count);
  Sampler *sampler = create(machine, hertz, 1);
  Error error;
  if (!start(sampler, hertz, &error)) sampler->unfollowed = text("%s", error.text);
  return sampler;
}

void sampler_free(Sampler *sampler) {
  if (!sampler) return;
  pthread_mutex_lock(&sampler->lock);
  sampler->stopping = true;
  pthread_mutex_unlock(&sampler->lock);
  eventfd_write(sampler->stop, 1);
  if (sampler->started) pthread_join(sampler->thread, NULL);
  if (sampler->analysis) analysis_free(sampler->analysis);
  perf_free(sampler->perf);
  close(sampler->stop);
  free(sampler);
}

SamplerKind sampler_kind(const Sampler *sampler) { return sampler ? sampler->kind : SAMPLER_NONE; }

static void follow_process(Sampler *sampler, const Snapshot *look, const ProcessView *process) {
  enum { FEW_THREADS = 64 };
  bool attached;
  if (analysis_knows(sampler->analysis, process->pid, &attached) && !attached) return;
  EACH_THREAD (thread, look, process) {
    if (look->thread_count > FEW_THREADS && !thread->runnable && !(thread->running > 0)) continue;
    Error error;
    if (perf_follows_thread(sampler->perf, thread->tid)) continue;
    if (perf_follow_thread(sampler->perf, thread->tid, &error))
      analysis_attach(sampler->analysis, process->pid, thread->tid);
    else if (*error.text)
      sampler->unfollowed = text("%s", process->ours ? error.text : "it belongs to another user");
  }
}

void sampler_follow(Sampler *sampler, const Snapshot *look) {
  if (!sampler || sampler->preload || !sampler->started) return;
  pthread_mutex_lock(&sampler->lock);
  drain(sampler); // which tells of the processes that the program has started itself
  EACH_PROCESS (process, look)
    if (process->target) follow_process(sampler, look, process);
  pthread_mutex_unlock(&sampler->lock);
}

void sampler_forget_places(Sampler *sampler) {
  if (!sampler) return;
  pthread_mutex_lock(&sampler->lock);
  drain(sampler);
  analysis_forget_places(sampler->analysis);
  pthread_mutex_unlock(&sampler->lock);
}

void sampler_keep_accesses(Sampler *sampler) {
  if (!sampler) return;
  pthread_mutex_lock(&sampler->lock);
  analysis_keep_accesses(sampler->analysis);
  pthread_mutex_unlock(&sampler->lock);
}

Slices sampler_slices(Sampler *sampler, bool by_users) {
  if (!sampler) return (Slices){0};
  pthread_mutex_lock(&sampler->lock);
  Slices slices = analysis_slices(sampler->analysis, by_users);
  pthread_mutex_unlock(&sampler->lock);
  return slices;
}

// What this sampler is blind to.
static void tell_limits(const Sampler *sampler, ProgramView *program) {
  const Machine *machine = sampler->machine;
  Notes *unseen = &program->unseen;
  if (*sampler->unfollowed.s && !program->samples) {
    program->sampler = SAMPLER_NONE;
    *unseen = (Notes){0};
    notes_add(unseen, text("The program's functions and arrays: %s. To see them, start it with "
                           "numawhy explain -- PROGRAM.",
                           sampler->unfollowed.s));
    return;
  }
  if (*sampler->unfollowed.s) notes_add(unseen, text("Some threads: %s.", sampler->unfollowed.s));
  if (!program->samples) return;
  if (program->attached)
    notes_add(unseen,
              text("Where the arrays were allocated and first touched, if that was before the "
                   "sampling began. Neighbouring arrays are then counted as one memory mapping."));
  if (sampler->preload)
    notes_add(
        unseen,
        text("Individual page faults, which only perf's events report%s%s%s. First touches %s.",
             *sampler->refusal.s ? " (" : "", sampler->refusal.s, *sampler->refusal.s ? ")" : "",
             instructions_are_decoded
                 ? "are estimated from the samples, and a quick fill may be missed"
                 : "are therefore unknown"));
  bool first_owner = false;
  for (int i = 0; i < program->array_count; i++)
    first_owner |= program->arrays[i].first_owner && program->arrays[i].share >= 0.1;
  if (first_owner)
    notes_add(unseen,
              text("Whether memory that was \"first allocated\" at a line was freed, and now "
                   "serves another array. With --sampler preload, each allocation is seen."));
  if (!instructions_are_decoded)
    notes_add(unseen, text("Which arrays a loop uses, what limits its speed, and false sharing: "
                           "this build of numawhy does not decode instructions, which needs "
                           "Zydis 4 and x86-64."));
  const ProgramArray *most_used = program->array_count ? program->arrays : NULL;
  if (most_used && most_used->user_threads && isnan(most_used->local))
    notes_add(unseen, text("How many of the accesses are local: %s.",
                           !machine->can.page_query ? "move_pages is forbidden here"
                           : machine->can.numa_balancing
                               ? "too few of their pages were found (NUMA balancing may hide them)"
                               : "too few of their pages were found"));
  if (sampler->preload && program->team && program_mean_time(program).waiting >= NOTABLE_LOAD)
    notes_add(
        unseen,
        text("Short time slices on a CPU, which the library's timers miss. These threads often "
             "wait for a CPU, so the split between work and spinning is only approximate."));
  const Hotspot *hottest = program->hotspot_count ? program->hotspots : NULL;
  if (hottest && hottest->object && hottest->is_own && !hottest->place.at)
    notes_add(unseen,
              text("%s in %.60s. If you compile it with -g%s, it runs just as fast, and this "
                   "report can show the lines of its hot loops and the names of its arrays.",
                   hottest->place.function == hottest->object ? "Functions and lines" : "Lines",
                   hottest->object,
                   hottest->place.function == hottest->object ? " and do not strip it" : ""));
}

ProgramView *sampler_report(Sampler *sampler, const RunTotals *totals) {
  if (!sampler) return NULL;
  pthread_mutex_lock(&sampler->lock);
  drain(sampler);
  ProgramView *program = analysis_report(sampler->analysis, totals);
  int64_t lost = perf_lost_ticks(sampler->perf);
  pthread_mutex_unlock(&sampler->lock);
  if (lost > program->samples / 20)
    notes_add(&program->unseen,
              text("%s samples, which came faster than they could be read.", count_text(lost).s));
  tell_limits(sampler, program);
  return program;
}
