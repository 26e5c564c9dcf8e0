#include "tests/support/job.h"

#include "engine/reasons/explain.h"

static void describe_process(const Machine *machine, ProcessView *process, int index) {
  snprintf(process->name, NAME_SIZE, "solver");
  process->pid = 100 + index;
  process->program = "./solver";
  process->environment = process->libraries = "";
  process->target = process->allocation_known = true;
  process->cpuset = process->allocation = machine->usable;
  process->allocation_size = idset_count(&machine->usable);
}

Snapshot *job_of(const Machine *machine, const char *masks) {
  int processes = 1, threads = 1;
  for (const char *at = masks; *at; at++)
    processes += *at == '|', threads += *at == '|' || *at == ' ';
  Snapshot *snapshot = snapshot_create(machine, processes, threads);
  snapshot->phase = PHASE_WATCHING;
  snapshot->progress = 1;
  for (int i = 0, process = 0; i < threads; i++, process += masks[-1] == '|') {
    ThreadView *thread = &snapshot->threads[i];
    thread->busy = *masks != '~';
    masks += !thread->busy;
    assert_true(idset_parse(text("%.*s", (int)strcspn(masks, " |"), masks).s, &thread->allowed));
    masks += strcspn(masks, " |") + 1;
    thread->process = process;
    thread->tid = i && thread[-1].process == process ? 1000 + i : 100 + process;
    thread->cpu = idset_next(&thread->allowed, -1);
    thread->demand = thread->busy;
    describe_process(machine, &snapshot->processes[process], process);
  }
  snapshot_count_threads(snapshot);
  explain(machine, snapshot);
  return snapshot;
}
