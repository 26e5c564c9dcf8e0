#include "engine/studies/steering/pins.h"

#include "engine/reasons/rules/rule.h"

#include <stdlib.h>

void pins_free(Pins *pins) {
  repin_free(&pins->moves);
  repin_free(&pins->way_back);
  pins->value = NULL;
}

// It may be asleep just now, while another thread does a serial part.
static bool is_of_team(const Snapshot *look, const ThreadView *thread) {
  const ProgramView *program = look->program;
  for (int i = 0; program && i < program->thread_count; i++)
    if (program->threads[i].tid == thread->tid) return is_in_team(program, &program->threads[i]);
  return false;
}

static bool is_worker(const Snapshot *look, const ThreadView *thread, bool with_sleepers) {
  const ProcessView *process = process_of(look, thread);
  return process->target && !launcher_with_command(process->name) &&
         (is_working(thread) || (with_sleepers && is_of_team(look, thread)));
}

typedef struct {
  int count;
  const ThreadView **list; // by rank, and then in the order in which they were started
} Workers;

static int compare_workers(const void *left, const void *right, void *look) {
  const ThreadView *a = *(const ThreadView *const *)left, *b = *(const ThreadView *const *)right;
  const ProcessView *of_a = process_of(look, a), *of_b = process_of(look, b);
  if (of_a == of_b) return a->tid - b->tid;
  return process_rank(of_a) != process_rank(of_b) ? process_rank(of_a) - process_rank(of_b)
                                                  : of_a->pid - of_b->pid;
}

static Workers find_workers(const Snapshot *look, bool with_sleepers) {
  Workers workers = {.list = allocate(look->thread_count, sizeof(ThreadView *))};
  for (int i = 0; i < look->thread_count; i++)
    if (is_worker(look, &look->threads[i], with_sleepers))
      workers.list[workers.count++] = &look->threads[i];
  qsort_r(workers.list, (size_t)workers.count, sizeof(ThreadView *), compare_workers, (void *)look);
  return workers;
}

static bool all_have_a_place(const Pins *pins, const Snapshot *look) {
  for (const ThreadView *thread = look->threads; thread < look->threads + look->thread_count;
       thread++) {
    bool placed = !is_worker(look, thread, false);
    for (int i = 0; i < pins->moves.count && !placed; i++)
      placed = pins->moves.moves[i].tid == thread->tid;
    if (!placed) return false;
  }
  return true;
}

// A step of a job may have fewer CPUs than we have.
static bool narrow_to_cpusets(UserProgram *program, const Snapshot *look, const Workers *workers,
                              Error *trouble) {
  IdSet cpus = {0};
  for (int i = 0; i < workers->count; i++) {
    const ProcessView *process = process_of(look, workers->list[i]);
    if (!process_may_be_repinned(process, trouble)) return false;
    idset_unite(&cpus, &process->cpuset);
  }
  if (idset_meets(&cpus, &program->cpus)) user_program_narrow(program, &cpus);
  return true;
}

// The other threads of a process may run anywhere, as may those that it starts from them.
static void plan_moves(Pins *pins, const UserProgram *program, const Settings *settings,
                       const Snapshot *look, const Workers *workers) {
  int processes = 0;
  for (int i = 0; i < workers->count; i++)
    processes += !i || workers->list[i]->process != workers->list[i - 1]->process;
  if (workers->count % MAX(processes, 1)) processes = 1;
  CpuOrder order;
  program_pin_order(program, settings, (Shape){processes, workers->count / MAX(processes, 1)},
                    &order);
  for (int i = 0; i < workers->count; i++) {
    const ThreadView *thread = workers->list[i];
    const ProcessView *process = process_of(look, thread);
    repin_add(&pins->moves, (Move){process->pid, thread->tid, process->started,
                                   .to = i < order.count ? idset_of(order.ids[i]) : program->cpus});
    if (i + 1 == workers->count || workers->list[i + 1]->process != thread->process)
      repin_add(&pins->moves, (Move){process->pid, 0, process->started, .to = program->cpus});
  }
}

static bool restore(Pins *pins, Error *trouble) {
  Repin unused = {0};
  bool moved = pins->way_back.count;
  repin_apply(&pins->way_back, &unused, trouble);
  repin_free(&unused);
  pins_free(pins);
  return moved;
}

bool pins_keep(Pins *pins, const UserProgram *program, const Settings *settings,
               const Snapshot *look, Error *trouble) {
  if (settings_is_default(settings, KNOB_PIN)) return restore(pins, trouble);
  if (pins->value && settings_is(settings, KNOB_PIN, pins->value) && all_have_a_place(pins, look))
    return false;
  Workers workers = find_workers(look, true);
  if (workers.count > idset_count(&program->cpus)) {
    free(workers.list);
    workers = find_workers(look, false);
  }
  UserProgram here = *program;
  here.nodes = 1;
  bool moves = workers.count && narrow_to_cpusets(&here, look, &workers, trouble);
  if (moves) {
    restore(pins, trouble);
    plan_moves(pins, &here, settings, look, &workers);
    repin_apply(&pins->moves, &pins->way_back, trouble);
    pins->value = settings_get(settings, KNOB_PIN);
  }
  free(workers.list);
  return moves;
}
