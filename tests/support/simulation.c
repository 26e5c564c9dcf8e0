#include "tests/support/simulation.h"

#include "engine/observe/job_pages.h"
#include "engine/reasons/explain.h"
#include "engine/snapshot/jobs.h"

#include <math.h>
#include <stdlib.h>

static double jitter(double time, int index) { return 0.005 * (1 + sin(1e3 * time + index)); }

static void describe_rank(const Machine *machine, const Simulation *job, int index,
                          Snapshot *look) {
  ProcessView *process = &look->processes[index];
  int rank = job->first_rank + index, cpu = job->first_cpu + index;
  TextStream environment;
  fprintf(text_open(&environment),
          "SLURM_JOB_ID=%d\nSLURM_STEP_ID=%d\nSLURM_PROCID=%d\nSLURM_LOCALID=%d\nSLURM_STEP_NUM_"
          "TASKS=%d\n"
          "SLURM_NTASKS=%d\nSLURM_STEP_TASKS_PER_NODE=%d\nSLURM_CPUS_ON_NODE=%d\nSLURM_CPUS_PER_"
          "TASK=1\n"
          "SLURM_CPU_BIND_TYPE=mask_cpu:\nSLURMD_NODENAME=%s\nSLURM_JOB_NODELIST=cn[0001-1000]\n"
          "SLURM_STEP_NODELIST=cn[0001-1000]\nSLURM_MPI_TYPE=pmix\nPMIX_RANK=%d\n",
          job->job, job->step, rank, index, job->all_ranks, job->all_ranks, job->ranks,
          machine->cpu_count, machine->name, rank);
  process->environment = text_keep(&look->environments, text_close(&environment));
  free(environment.string);
  snprintf(process->name, NAME_SIZE, "solver");
  process->program = "/home/student/project/build/solver";
  process->job = job_number(text("Slurm %d", job->job));
  process->user = "student";
  process->pid = job->first_pid + index;
  process->target = process->ours = process->allocation_known = process->steady = true;
  process->cpuset = process->allocation = machine->usable;
  process->allocation_size = machine->cpu_count;
  process->anonymous_bytes = 987654321;
  for (int node = 0; node < machine->node_count; node++)
    process->node_bytes[node] = node == machine_home(machine, cpu) ? process->anonymous_bytes : 0;
}

Snapshot *simulated_look(const Machine *machine, const Simulation *job, double time) {
  Snapshot *look =
      snapshot_create(machine, job->ranks, job->ranks * (1 + job->helpers) + job->stacked);
  look->phase = PHASE_WATCHING;
  look->progress = 1;
  look->time = time;
  ThreadView *thread = look->threads;
  for (int i = 0; i < job->ranks; i++) {
    describe_rank(machine, job, i, look);
    for (int own = 0, workers = 1 + (i < job->stacked); own < workers + job->helpers;
         own++, thread++) {
      snprintf(thread->name, NAME_SIZE, "solver");
      thread->process = i;
      thread->tid = job->first_pid + i + own * job->ranks;
      thread->cpu = job->first_cpu + i;
      thread->allowed = idset_of(thread->cpu);
      thread->busy = thread->runnable = own < workers;
      thread->demand = thread->busy;
      thread->running = thread->busy ? 1.0 / workers - jitter(time, i) : 0;
      thread->waiting = thread->demand - thread->running;
      thread->migrations = 0;
    }
  }
  for (int i = 0; i < machine->cpu_count; i++) {
    int rank = machine->cpus[i].id - job->first_cpu;
    look->cpus[i] = (CpuView){.busy = rank >= 0 && rank < job->ranks ? 1 : jitter(time, i),
                              .other = jitter(time, i)};
  }
  snapshot_count_threads(look);
  job_pages_report(machine, look);
  explain(machine, look);
  return look;
}
