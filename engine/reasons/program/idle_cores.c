// The program has cores on which none of its threads works.
#include "engine/reasons/program/program.h"

#include "engine/launch/launchers.h"
#include "engine/launch/runtimes.h"

#include <math.h>

// Outside a scheduler's job, nothing says that a machine's cores are the user's to fill. So there
// it must have asked for more threads than work, or have only one.
static int cores_meant(const Case *job, const ProcessView *process, int asked) {
  const ProgramView *program = job->snapshot->program;
  if (asked > 0 && asked * program->processes > program->team)
    return MIN(asked * program->processes, program->cores);
  if (launcher_of(process->environment) && launcher_rank(process->environment) >= 0 &&
      environment_number(process->environment, launcher_of(process->environment)->ranks) >
          program->processes)
    return 0; // the other cores are those of ranks that were not sampled
  if (scheduler_around(process->environment) && process->allocation_known)
    return machine_groups_in(job->machine, &process->allocation, LEVEL_CORE);
  return program->team == 1 ? program->cores : 0;
}

void rule_idle_cores(const Case *job) {
  const ProgramView *program = job->snapshot->program;
  const ProcessView *process = working_process(job);
  if (!process || program->efficiency < 0.5) return;
  if (process->gpu_count) return; // one thread is enough to feed a GPU
  int asked = environment_number(process->environment, "OMP_NUM_THREADS"),
      cores = cores_meant(job, process, asked), team = program->team;
  if (cores < 2 * team) return;
  Finding finding = {RULE_IDLE_CORES,
                     .evidence =
                         text("Only %d thread%s work%s, although the program may use %d cores.",
                              team, plural(team), team == 1 ? "s" : "", cores)};
  bool has_mpi = words_hold(process->libraries, "libmpi");
  if (asked * program->processes > team) {
    finding.cause = text("OMP_NUM_THREADS is %d, but the code that takes most of the time does not "
                         "run on that many threads.",
                         asked);
    finding.remedy =
        text("Switch on the program's threaded code, or its own option for the number of threads");
  } else if (asked > 0 && openmp_in(process->libraries)) {
    finding.cause = text("OMP_NUM_THREADS is %d.", asked);
    finding.remedy = text("If those cores are yours, raise OMP_NUM_THREADS");
  } else {
    finding.cause = text("The code that takes most of the time does not use more threads.");
    finding.remedy = program->hotspot_count && program->hotspots->place.at
                         ? text("Run the hot loops in parallel, with %s and -fopenmp",
                                parallel_loop(program->hotspots->place.language, "").s)
                         : text("Use the program's own option for more threads, if it has one");
  }
  if (has_mpi) text_add(&finding.remedy, ". Or start more MPI ranks");
  if (scheduler_around(process->environment)) text_add(&finding.remedy, ". Or ask for fewer cores");
  report_loss(job, finding, program->efficiency * (1 - (double)team / cores));
}
