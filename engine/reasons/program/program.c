#include "engine/reasons/program/program.h"

#include "engine/launch/runtimes.h"

#include <math.h>

void report_loss(const Case *job, Finding finding, double loss) {
  const ProgramView *program = job->snapshot->program;
  finding.gain = loss > 0 ? 1 / (1 - fmin(loss, 0.999)) : 0;
  finding.job = job->snapshot->process_count ? job->snapshot->processes->job : 0;
  Finding *kept = findings_add(job->findings, &finding);
  for (int i = 0; i < program->thread_count; i++) finding_add_pid(kept, program->threads[i].pid);
}

const ProcessView *working_process(const Case *job) {
  const ProgramView *program = job->snapshot->program;
  EACH_PROCESS (process, job->snapshot)
    for (int i = 0; process->target && i < program->thread_count; i++)
      if (program->threads[i].pid == process->pid) return process;
  return NULL;
}

Parallelism parallelism_of(const Case *job) {
  const ProgramView *program = job->snapshot->program;
  const ProcessView *worker = working_process(job);
  if (program->processes > 1 && program->team <= program->processes)
    return !worker || process_rank(worker) >= 0 ? BY_RANKS : BY_PROCESSES;
  EACH_PROCESS (process, job->snapshot)
    if (process->target && openmp_in(process->libraries)) return BY_OPENMP;
  return BY_OTHER_THREADS;
}

const char *worker_word(const Case *job) {
  Parallelism parallelism = parallelism_of(job);
  return parallelism == BY_RANKS ? "rank" : parallelism == BY_PROCESSES ? "process" : "thread";
}

Language language_at(const ProgramView *program, const CodePlace *place) {
  Language language = place->language;
  for (int i = 0; !language && i < program->hotspot_count; i++)
    language = program->hotspots[i].place.language;
  return language;
}

Text parallel_loop(Language language, const char *clauses) {
  return text("%s%s%s",
              language == LANGUAGE_FORTRAN ? "!$omp parallel do" : "#pragma omp parallel for",
              *clauses ? " " : "", clauses);
}

Text in_place(const CodePlace *place) {
  Text name = place_text(place);
  return *name.s ? text(" %s %s", place->function ? "in" : "at", name.s) : name;
}

bool has_spare_time(const ProgramView *program) {
  return program->team <= program->cpus ||
         program->efficiency * program->team < 0.8 * program->cpus;
}

double most_kernel_time(const ProgramView *program) {
  double most = 0;
  for (int i = 0; i < program->thread_count; i++) most = fmax(most, program->threads[i].kernel);
  return most;
}

int nodes_in_use(const Machine *machine, const ProgramView *program) {
  IdSet cpus = {0};
  for (int i = 0; i < program->thread_count; i++)
    if (machine_cpu(machine, program->threads[i].cpu)) idset_add(&cpus, program->threads[i].cpu);
  return MAX(machine_groups_in(machine, &cpus, LEVEL_DOMAIN), 1);
}
