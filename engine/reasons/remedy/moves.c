#include "engine/reasons/remedy/moves.h"

#include "engine/reasons/pinners.h"
#include "engine/reasons/rules/rule.h"

#include <math.h>
#include <stdlib.h>

static IdSet processes_that_need(const Patient *patient, unsigned measures) {
  const Snapshot *snapshot = patient->snapshot;
  IdSet chosen = {0};
  for (const Finding *finding = snapshot->findings.list;
       finding < snapshot->findings.list + snapshot->findings.count; finding++)
    EACH_PROCESS (process, snapshot)
      if (finding->measures & measures && process->target && process->allocation_known &&
          !idset_has(&patient->adopted, (int)(process - snapshot->processes)) &&
          finding_has_pid(finding, process->pid))
        idset_add(&chosen, (int)(process - snapshot->processes));
  return chosen;
}

static void write_command(FILE *out, const char *options, const IdSet *cpus, int id) {
  char *list = idset_list(cpus);
  fprintf(out, "%staskset %s %s %d", ftell(out) ? "; " : "", options, list, id);
  free(list);
}

// Without -a, only the main thread would move. One that will be gone by then is not named.
static void move_process(const Snapshot *snapshot, const ProcessView *process, const IdSet *cpus,
                         Moves *moves, FILE *out) {
  bool lasts = false;
  EACH_THREAD (thread, snapshot, process) {
    moves->masks[thread - snapshot->threads] = *cpus;
    lasts |= !thread->short_lived && !isnan(thread->demand);
  }
  if (lasts) write_command(out, "-acp", cpus, process->pid);
}

// A parent will start more children, so all of its family get the whole cpuset, the oldest first.
static void move_families(const Snapshot *snapshot, IdSet *chosen, Moves *moves, FILE *out) {
  IdSet heads = {0}, family = {0}, others = {0};
  IDSET_EACH (index, chosen) {
    const ProcessView *head = narrow_ancestor(snapshot, &snapshot->processes[index]);
    if (!head) idset_add(&others, index);
    if (head) idset_add(&heads, (int)(head - snapshot->processes));
    for (const ProcessView *member = &snapshot->processes[index]; head && member != head;
         member = parent_of(snapshot, member))
      idset_add(&family, (int)(member - snapshot->processes));
  }
  if (!idset_count(&family)) return;
  const IdSet *cpuset = &snapshot->processes[idset_next(&family, -1)].cpuset;
  IDSET_EACH (index, &heads)
    move_process(snapshot, &snapshot->processes[index], cpuset, moves, out);
  IDSET_EACH (index, &family)
    if (!idset_has(&heads, index))
      move_process(snapshot, &snapshot->processes[index], cpuset, moves, out);
  *chosen = (IdSet){0};
  IDSET_EACH (index, &others)
    if (!idset_has(&heads, index)) idset_add(chosen, index);
}

Moves moves_plan(const Patient *patient) {
  const Snapshot *snapshot = patient->snapshot;
  Moves moves = {.masks = allocate(snapshot->thread_count, sizeof(IdSet))};
  IdSet by_thread = processes_that_need(patient, MEASURE_MOVE_THREADS),
        chosen = processes_that_need(patient, MEASURE_MOVE_PROCESSES), taken = {0};
  TextStream line;
  FILE *out = text_open(&line);
  if (!idset_count(&by_thread)) move_families(snapshot, &chosen, &moves, out);
  idset_unite(&chosen, &by_thread);
  int *cpus = spread_threads(patient->machine, snapshot, &chosen, WITHIN_CPUSETS);
  IDSET_EACH (index, &chosen) {
    const ProcessView *process = &snapshot->processes[index];
    IdSet all = spread_cpus(snapshot, process, cpus);
    idset_unite(&taken, &all);
    if (idset_count(&all) && !idset_has(&by_thread, index))
      move_process(snapshot, process, &all, &moves, out);
    EACH_THREAD (thread, snapshot, process) {
      int i = (int)(thread - snapshot->threads);
      if (cpus[i] < 0 || !idset_has(&by_thread, index) || thread->short_lived) continue;
      moves.masks[i] = idset_of(cpus[i]);
      write_command(out, "-cp", &moves.masks[i], thread->tid);
    }
  }
  free(cpus);
  moves.warning = spread_warning(patient->machine, snapshot, &taken);
  moves.line = text_close(&line);
  return moves;
}

void moves_free(Moves *moves) {
  free(moves->masks);
  free(moves->line);
}
