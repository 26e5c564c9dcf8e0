#include "engine/launch/launchers.h"

#include "engine/launch/environment.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

// Until it has run, it may not be known whose an mpirun is.
#define MPI_OPTIONS                                                                                \
  .count_options = "-n -np --n --np -c -N -npernode --npernode -npersocket --npersocket -ppn "     \
                   "--ppn -perhost",                                                               \
  .bind_options = "--map-by -map-by --bind-to -bind-to --rank-by -rank-by --cpus-per-proc "        \
                  "--cpus-per-rank --depth --cpu-bind",                                            \
  .pair_options = "--mca -mca --gmca -gmca --prtemca --pmixmca -genv -env",                        \
  .word_options = "-x -H -host --host -hosts -hostfile --hostfile -machinefile -f -wdir --wdir "   \
                  "-launcher -bootstrap"
#define OPEN_MPI                                                                                   \
  .commands = "mpirun mpiexec orterun prterun mpirun.openmpi mpiexec.openmpi",                     \
  .daemons = "orted prted", .rank = "OMPI_COMM_WORLD_RANK", .ranks = "OMPI_COMM_WORLD_SIZE",       \
  .local_rank = "OMPI_COMM_WORLD_LOCAL_RANK", .local_ranks = "OMPI_COMM_WORLD_LOCAL_SIZE",         \
  .command = "mpirun", .start = "-n {ranks}", .forward = "-x",                                     \
  .bind_nodes = "--map-by ppr:{local}:node:PE={cores} --bind-to core",                             \
  .bind_cores = "--map-by slot:PE={cores} --bind-to core",                                         \
  .unbind_crowded = "--oversubscribe --bind-to none", .unbind = "--bind-to none", MPI_OPTIONS
#define HYDRA                                                                                      \
  .commands = "mpiexec.hydra mpiexec.mpich mpirun.mpich",                                          \
  .daemons = "hydra_pmi_proxy hydra_bstrap_pr", .rank = "PMI_RANK", .ranks = "PMI_SIZE",           \
  .local_rank = "MPI_LOCALRANKID", .local_ranks = "MPI_LOCALNRANKS", .command = "mpiexec.hydra",   \
  .start = "-n {ranks}", MPI_OPTIONS

// A launcher that runs inside a scheduler's job comes before that scheduler.
const Launcher launchers[] = {
    {.name = "Open MPI 5", .sign = "PRTE_LAUNCHED", .becomes = "prterun", OPEN_MPI},
    {.name = "Open MPI",
     .sign = "OMPI_COMM_WORLD_SIZE",
     .binding = "OMPI_MCA_hwloc_base_binding_policy",
     OPEN_MPI},
    {.name = "Intel MPI",
     .sign = "I_MPI_HYDRA_TOPOLIB",
     .binding = "I_MPI_PIN_DOMAIN",
     .bind_cores = "-genv I_MPI_PIN_DOMAIN {cpus}:compact",
     .bind_nodes = "-ppn {local} -genv I_MPI_PIN_DOMAIN {cpus}:compact",
     .unbind = "-genv I_MPI_PIN 0",
     .overruling = "I_MPI_PIN I_MPI_PIN_PROCESSOR_LIST",
     HYDRA},
    {.name = "MPICH",
     .sign = "MPI_LOCALNRANKS",
     .bind_cores = "-bind-to core:{cores}",
     .bind_nodes = "-ppn {local} -bind-to core:{cores}",
     .unbind = "-bind-to none",
     HYDRA},
    {.name = "PALS",
     .commands = "aprun",
     .daemons = "palsd",
     .sign = "PALS_RANKID",
     .rank = "PALS_RANKID",
     .ranks = "PMI_SIZE",
     .local_rank = "PALS_LOCAL_RANKID",
     .local_ranks = "PALS_LOCAL_SIZE",
     .command = "mpiexec",
     .start = "-n {ranks}",
     .bind_nodes = "--ppn {local} --depth {cores} --cpu-bind depth",
     .bind_cores = "--depth {cores} --cpu-bind depth",
     .unbind = "--cpu-bind none",
     MPI_OPTIONS},
    {.name = "Flux",
     .commands = "flux-job",
     .daemons = "flux-shell",
     .sign = "FLUX_TASK_RANK",
     .rank = "FLUX_TASK_RANK",
     .ranks = "FLUX_JOB_SIZE",
     .local_rank = "FLUX_TASK_LOCAL_ID",
     .command = "flux",
     .start = "run -n {ranks}",
     .bind_cores = "-c {cores} -o cpu-affinity=per-task",
     .unbind = "-o cpu-affinity=off",
     .step_node_count = "FLUX_JOB_NNODES",
     .job = "FLUX_JOB_ID",
     .ids = "{FLUX_JOB_ID}",
     .enclosing = "FLUX_URI",
     .inside = "FLUX_JOB_ID"},
    {.name = "Slurm",
     .commands = "srun",
     .daemons = "slurmstepd",
     .sign = "SLURM_STEP_ID",
     .rank = "SLURM_PROCID",
     .ranks = "SLURM_STEP_NUM_TASKS",
     .local_rank = "SLURM_LOCALID",
     .local_ranks = "SLURM_STEP_TASKS_PER_NODE",
     .binding = "SLURM_CPU_BIND_TYPE",
     .task_cpus = "SLURM_CPUS_PER_TASK",
     .more_cpus = "--cpus-per-task, for both sbatch and srun",
     .whole_cores = "SLURM_HINT",
     .command = "srun",
     .start = "--ntasks={ranks}",
     // Not --hint, which an inherited SLURM_CPU_BIND overrules, or turns into a crash of slurmd.
     .bind_cores = "--cpus-per-task={cores} --threads-per-core=1 --cpu-bind=threads",
     .bind_cpus = "--cpus-per-task={cpus} --cpu-bind=threads",
     .on_nodes = "--nodes={nodes}",
     .pack = "--distribution=block:block",
     .count_options = "-n --ntasks --ntasks-per-node --ntasks-per-socket --ntasks-per-core",
     .bind_options = "-c --cpus-per-task --threads-per-core --cpu-bind --cpu_bind --hint -m "
                     "--distribution",
     .word_options = "-A --account -C --constraint -D --chdir -e --error -i --input -J --job-name "
                     "-o --output -p --partition -q --qos -w --nodelist -x --exclude --mpi "
                     "--task-prolog --task-epilog --prolog --epilog",
     .kept = {{"PMIX_RANK", "--mpi=pmix"},
              {"PMI_FD", "--mpi=pmi2"},
              {"SLURM_PTY_PORT", "--overlap"}},
     .step_nodes = "SLURM_STEP_NODELIST",
     .step_node_count = "SLURM_STEP_NUM_NODES",
     .port = "SLURM_SRUN_COMM_PORT",
     .terminal = "SLURM_PTY_PORT",
     .job = "SLURM_JOB_ID",
     .job_nodes = "SLURM_JOB_NODELIST",
     .job_node_count = "SLURM_JOB_NUM_NODES",
     .ids = "{SLURM_JOB_ID} {SLURM_ARRAY_JOB_ID}_{SLURM_ARRAY_TASK_ID} {SLURM_JOB_ID_HET_GROUP_0}",
     .array_id = "{SLURM_ARRAY_JOB_ID}_{SLURM_ARRAY_TASK_ID}",
     .job_group = "/job_",
     .step_group = "/step_",
     .on_each_node = "srun --jobid={job} --overlap --nodes={nodes} --ntasks={nodes} "
                     "--ntasks-per-node=1 --cpu-bind=none",
     .step = "SLURM_STEP_ID",
     .inside = "SLURMD_NODENAME", // salloc sets SLURM_JOB_ID on the login node
     .granted = "SLURM_CPUS_ON_NODE",
     .job_cpus = "SLURM_JOB_CPUS_PER_NODE",
     .node = "SLURM_NODEID",
     .step_gpus = "SLURM_STEP_GPUS",
     .job_gpus = "SLURM_JOB_GPUS",
     .near_gpu = "--gres-flags=enforce-binding on sbatch or salloc",
     .others = "SLURM_NTASKS "
               "SLURM_THREADS_PER_CORE SLURM_MEM_BIND_TYPE SLURM_MPI_TYPE"},
    {.name = "PBS",
     .daemons = "pbs_mom",
     .job = "PBS_JOBID",
     .ids = "{PBS_JOBID}",
     .inside = "PBS_ENVIRONMENT",
     .granted = "NCPUS",
     .host_file = "PBS_NODEFILE"},
    {.name = "LSF",
     .daemons = "sbatchd",
     .job = "LSB_JOBID",
     .ids = "{LSB_JOBID}[{LSB_JOBINDEX}] {LSB_JOBID}",
     .inside = "LSB_JOBID",
     .granted = "LSB_DJOB_NUMPROC"},
    {.name = "Grid Engine",
     .daemons = "sge_shepherd",
     .job = "SGE_TASK_ID", // since JOB_ID may be anyone's variable
     .ids = "{JOB_ID}.{SGE_TASK_ID} {JOB_ID}",
     .inside = "SGE_TASK_ID",
     .granted = "NSLOTS"},
    {0}};

const Launcher *launcher_of(const char *environment) {
  for (const Launcher *launcher = launchers; launcher->name; launcher++)
    if (environment_has(environment, launcher->sign) &&
        (!launcher->step ||
         environment_number(environment, launcher->step) >= 0)) // salloc's shell is no task
      return launcher;
  return NULL;
}

const Launcher *launcher_to_repeat(const char *environment) {
  const Launcher *launcher = launcher_of(environment);
  return launcher && !environment_has(environment, launcher->terminal) ? launcher : NULL;
}

const Launcher *scheduler_of(const char *environment) {
  for (const Launcher *launcher = launchers; launcher->name; launcher++)
    if (environment_has(environment, launcher->job)) return launcher;
  return NULL;
}

const Launcher *scheduler_around(const char *environment) {
  for (const Launcher *launcher = launchers; launcher->name; launcher++)
    if (environment_has(environment, launcher->inside)) return launcher;
  for (const Launcher *launcher = launchers; launcher->name; launcher++)
    if (environment_has(environment, launcher->enclosing)) return launcher;
  return NULL;
}

// From a list such as "72(x2),36". Without a place in it, the least.
static long count_at(const char *list, long place) {
  long least = 0;
  for (char *rest; list && isdigit((unsigned char)*list); list = *rest == ',' ? rest + 1 : NULL) {
    long count = strtol(list, &rest, 10),
         repeats = strncmp(rest, "(x", 2) ? 1 : strtol(rest + 2, &rest, 10);
    if (place >= 0 && place < repeats) return count;
    if (place >= 0) place -= MAX(repeats, 0);
    least = least ? MIN(least, count) : count;
    rest += *rest == ')';
  }
  return least;
}

int scheduler_job_cpus(const char *environment) {
  const Launcher *scheduler = scheduler_of(environment);
  if (!scheduler || !scheduler->job_cpus) return 0;
  // A step on only some of the job's nodes numbers them in its own way.
  int step_nodes = environment_number(environment, scheduler->step_node_count);
  bool whole =
      step_nodes < 0 || step_nodes == environment_number(environment, scheduler->job_node_count);
  long of_job = count_at(environment_find(environment, scheduler->job_cpus),
                         whole ? environment_number(environment, scheduler->node) : -1);
  int of_step = environment_number(environment, scheduler->granted);
  return (int)MIN(MAX(of_job, of_step), INT32_MAX);
}

Text scheduler_gpus(const char *environment) {
  const Launcher *scheduler = scheduler_of(environment);
  if (!scheduler) return (Text){""};
  bool of_step = environment_has(environment, scheduler->step_gpus);
  return environment_word(environment, of_step ? scheduler->step_gpus : scheduler->job_gpus);
}

const Launcher *launcher_with_command(const char *name) {
  for (const Launcher *launcher = launchers; launcher->name; launcher++)
    if (words_hold(launcher->commands, name)) return launcher;
  return NULL;
}

const Launcher *launcher_with_daemon(const char *name) {
  for (const Launcher *launcher = launchers; launcher->name; launcher++)
    if (words_hold(launcher->daemons, name)) return launcher;
  return NULL;
}

static const char remote_clients[] =
    "ssh rsh pdsh clush sbatch salloc sattach qsub qrsh pbsdsh bsub blaunch jsrun "
    "docker podman kubectl systemd-run";

bool is_remote_client(const char *name) { return words_hold(remote_clients, name); }

Text distant_commands(const char *environment) {
  const Launcher *scheduler = scheduler_around(environment);
  int nodes = scheduler ? environment_number(environment, scheduler->job_node_count) : 0;
  Text commands = text("%s apptainer singularity", remote_clients);
  for (const Launcher *launcher = launchers; launcher->name; launcher++) {
    // Outside a job, mpiexec stays here, but a scheduler's own command asks for a node.
    bool leaves = launcher->job ? nodes != 1 : nodes > 1;
    if (leaves && launcher->commands && !words_hold(commands.s, launcher->commands))
      text_add(&commands, " %s", launcher->commands);
  }
  return commands;
}

static int ranks_elsewhere(const Launcher *launcher, const char *environment) {
  int local = environment_number(environment, launcher->local_ranks);
  return local > 0 ? environment_number(environment, launcher->ranks) - local : 0;
}

bool launcher_spans_nodes(const char *environment) {
  const Launcher *launcher = launcher_of(environment);
  if (!launcher || environment_has(environment, launcher->terminal)) return false;
  int nodes = environment_number(environment, launcher->step_node_count);
  return nodes > 0 ? nodes > 1 : ranks_elsewhere(launcher, environment) > 0;
}

static Text nodes_text(const char *environment, const Launcher *scheduler, const char *variable) {
  enum { LONGEST_LIST = 120 };
  Text list = environment_word(environment, variable),
       here = environment_word(environment, scheduler->inside);
  if (!*list.s) return list;
  return text("the tasks on %.*s%s%s", LONGEST_LIST, list.s,
              strlen(list.s) > LONGEST_LIST ? "..." : "",
              *here.s ? text(" (except %.64s)", here.s).s : "");
}

Text launcher_elsewhere(const char *environment) {
  const Launcher *launcher = launcher_of(environment), *scheduler = scheduler_of(environment);
  if (!launcher_spans_nodes(environment))
    return scheduler ? nodes_text(environment, scheduler, scheduler->job_nodes) : (Text){""};
  Text nodes = nodes_text(environment, launcher, launcher->step_nodes);
  int ranks = ranks_elsewhere(launcher, environment);
  if (*nodes.s || ranks <= 0) return nodes;
  return text("the ranks on other nodes (%d of %d)", ranks,
              environment_number(environment, launcher->ranks));
}

int launcher_rank(const char *environment) {
  const Launcher *own = launcher_of(environment);
  int rank = own ? environment_number(environment, own->rank) : -1;
  for (const Launcher *other = launchers; other->name && rank < 0; other++)
    rank = environment_number(environment, other->rank);
  return rank < 0 ? environment_number(environment, "PMIX_RANK") : rank;
}

bool is_launcher_bookkeeping(const char *name) {
  Text in_braces = text("{%s}", name);
  for (const Launcher *launcher = launchers; launcher->name; launcher++) {
    const char *const names[] = {launcher->sign,
                                 launcher->rank,
                                 launcher->ranks,
                                 launcher->local_rank,
                                 launcher->local_ranks,
                                 launcher->step_nodes,
                                 launcher->step_node_count,
                                 launcher->port,
                                 launcher->terminal,
                                 launcher->job,
                                 launcher->step,
                                 launcher->inside,
                                 launcher->job_nodes,
                                 launcher->job_cpus,
                                 launcher->kept[0].sign,
                                 launcher->kept[1].sign,
                                 launcher->kept[2].sign,
                                 launcher->node,
                                 launcher->enclosing,
                                 launcher->job_node_count};
    for (int i = 0; i < COUNT_OF(names); i++)
      if (words_hold(names[i], name)) return true;
    if (launcher->ids && strstr(launcher->ids, in_braces.s)) return true;
  }
  return !strcmp(name, "PMIX_RANK");
}

int launcher_local_ranks(const char *environment) {
  const Launcher *launcher = launcher_of(environment);
  if (!launcher) return -1;
  const char *counts = environment_find(environment, launcher->local_ranks);
  long count = count_at(counts, MAX(environment_number(environment, launcher->node), 0));
  if (count > 0) return (int)MIN(count, INT32_MAX);
  int ranks = environment_number(environment, launcher->ranks),
      nodes = environment_number(environment, launcher->step_node_count);
  return ranks > 0 ? (int)divide_up(ranks, MAX(nodes, 1)) : -1;
}

bool is_launcher_variable(const char *name) {
  for (const Launcher *launcher = launchers; launcher->name; launcher++)
    if (words_hold(launcher->binding, name) || words_hold(launcher->granted, name) ||
        words_hold(launcher->others, name) || words_hold(launcher->task_cpus, name) ||
        words_hold(launcher->whole_cores, name) || words_hold(launcher->overruling, name) ||
        words_hold(launcher->step_gpus, name) || words_hold(launcher->job_gpus, name))
      return true;
  return !strcmp(name, VISIBLE_GPUS) || is_launcher_bookkeeping(name);
}
