#include "engine/runtime/team.h"

#include "engine/base/thread.h"
#include "engine/runtime/futex.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static const struct timespec heartbeat_interval = {.tv_nsec = 250000000};
// Long enough that a wake-up's delay is small beside it.
static const double longest_spin_seconds = 1e-3;

typedef struct {
  Worker worker;
  Team *team;
  pthread_t thread;
  int thread_id;
} Member;

struct Team {
  Barrier *everyone;
  const Machine *machine;
  Supervisor supervisor;
  Member *members;
  int size;
  Job *job; // NULL tells the threads to end
  void *context;
  atomic_uint jobs_posted, busy;
};

static void *serve(void *argument) {
  Member *member = argument;
  Team *team = member->team;
  char crash_stack[CRASH_STACK_BYTES]; // at the top of ours, far from where that would overflow
  bool has_stack = thread_set_crash_stack(crash_stack);
  for (unsigned done = 0;; done++) {
    while (team->jobs_posted == done) futex_wait(&team->jobs_posted, done, NULL);
    if (!team->job) break;
    team->job(&member->worker, team->context);
    if (!--team->busy) futex_wake_all(&team->busy);
  }
  if (has_stack) sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL);
  return NULL;
}

static void post(Team *team, Job *job, void *context) {
  team->job = job;
  team->context = context;
  team->busy = (unsigned)team->size;
  team->jobs_posted++;
  futex_wake_all(&team->jobs_posted);
}

bool team_run(Team *team, Job *job, void *context) {
  post(team, job, context);
  for (unsigned busy; (busy = team->busy);) {
    errno = 0;
    futex_wait(&team->busy, busy, &heartbeat_interval);
    if (errno == ETIMEDOUT && team->supervisor.heartbeat)
      team->supervisor.heartbeat(team->supervisor.context);
  }
  return !*team->supervisor.cancel;
}

static void introduce(Worker *worker, void *context) {
  Team *team = context;
  team->members[worker->index].thread_id = gettid();
  pthread_setname_np(pthread_self(), text("worker %d", worker->index).s);
}

// Returns an error number, or 0.
static int start_threads(Team *team, int size) {
  for (; team->size < size; team->size++) {
    Member *member = &team->members[team->size];
    member->team = team;
    member->worker = (Worker){.index = team->size,
                              .count = size,
                              .position = team->size,
                              .everyone = team->everyone,
                              .cancel = team->supervisor.cancel};
    int failure = thread_start(&member->thread, serve, member);
    if (failure) return failure;
    member->worker.tally.traffic = allocate(team->machine->node_count + 1, sizeof(int64_t));
  }
  return 0;
}

Team *team_create(const Machine *machine, int size, Supervisor supervisor, Error *error) {
  Team *team = allocate(1, sizeof *team);
  team->machine = machine;
  team->supervisor = supervisor;
  team->everyone = barrier_create(NULL, (Range){0, size});
  team->members = allocate(size, sizeof(Member));
  int failure = start_threads(team, size);
  if (failure) {
    error_set(error, "only %d of %d threads could be started: %s (see ulimit -u and -v)",
              team->size, size, strerror(failure));
    team_free(team);
    return NULL;
  }
  team_run(team, introduce, team);
  return team;
}

void team_free(Team *team) {
  if (!team) return;
  post(team, NULL, NULL);
  for (int i = 0; i < team->size; i++) {
    pthread_join(team->members[i].thread, NULL);
    free(team->members[i].worker.tally.traffic);
  }
  barrier_free(team->everyone);
  free(team->members);
  free(team);
}

bool team_pin(Team *team, const Plan *plan, Error *error) {
  IdSet all = plan_team_cpus(team->machine, plan);
  bool crowded = team->size > idset_count(&all) || team->size > team->machine->limits.cpu_quota;
  int positions[THREAD_LIMIT];
  plan_positions(team->machine, plan, positions);
  barrier_free(team->everyone);
  team->everyone = barrier_create(plan->borders, (Range){0, team->size});
  for (int i = 0; i < team->size; i++) {
    Worker *worker = &team->members[i].worker;
    worker->position = positions[i];
    worker->everyone = team->everyone;
    worker->spin_seconds = crowded ? 0 : longest_spin_seconds;
  }
  for (int i = 0; i < team->size; i++) {
    IdSet cpus = plan_thread_cpus(team->machine, plan, i);
    if (sched_setaffinity(team->members[i].thread_id, sizeof cpus, (cpu_set_t *)&cpus))
      return fail(error, "thread %d cannot be pinned to CPU %s: %s", i, idset_text(&cpus, 40).s,
                  errno == EINVAL ? "it has gone offline or left this process's cpuset"
                                  : strerror(errno));
  }
  return true;
}

int team_size(const Team *team) { return team->size; }
Worker *team_worker(Team *team, int index) { return &team->members[index].worker; }
int team_thread_id(const Team *team, int index) { return team->members[index].thread_id; }
