// The one line that a job gets, for each launcher and runtime; and when it gets none.
#include "tests/support/job.h"

#include "engine/reasons/doctor.h"
#include "kernels/random.h"

// CPUs 0-3 and 4-7 are two NUMA nodes. With SMT, 0-1 is one core.
#define FLAT "pack:2 [numa(memory=8000000000)] core:4 pu:1"
#define SMT "pack:2 [numa(memory=8000000000)] core:2 pu:2"
#define EIGHT "0-7 0-7 0-7 0-7 0-7 0-7 0-7 0-7"
#define OPEN_MPI(ranks, local)                                                                     \
  "OMPI_COMM_WORLD_RANK=# OMPI_COMM_WORLD_LOCAL_RANK=# OMPI_COMM_WORLD_SIZE=" #ranks               \
  " OMPI_COMM_WORLD_LOCAL_SIZE=" #local " "
#define HYDRA "PMI_RANK=# MPI_LOCALRANKID=# PMI_SIZE=2 MPI_LOCALNRANKS=2 "
#define SLURM                                                                                      \
  "SLURM_JOB_ID=7 SLURM_STEP_ID=0 SLURM_PROCID=# SLURM_LOCALID=# SLURM_STEP_NUM_TASKS=2 "          \
  "SLURM_STEP_TASKS_PER_NODE=2 "

typedef struct {
  const char *masks; // see job_of
  const char *libraries;
  const char *environment; // with spaces between, and # for the process's number
  const char *words;       // in the first finding's cause or remedy
  const char *line;        // or NULL for none
  const char *topology, *name;
  bool ended, forked; // `forked`: the first process is the parent of the others
  void (*change)(Snapshot *job);
} Example;

static const char *environment_of(const char *variables, int process) {
  TextStream lines;
  FILE *out = text_open(&lines);
  for (const char *at = variables; *at; at++)
    fputc(*at == ' ' ? '\n' : *at == '#' ? '0' + process : *at, out);
  if (*variables && variables[strlen(variables) - 1] != ' ') fputc('\n', out);
  return text_close_interned(&lines);
}

static void check_example(const Example *example) {
  Machine *machine = model(example->topology ? example->topology : FLAT);
  Snapshot *job = job_of(machine, example->masks);
  for (int i = 0; i < job->process_count; i++) {
    ProcessView *process = &job->processes[i];
    process->libraries = example->libraries;
    process->environment = environment_of(example->environment, i);
    process->parent = example->forked && i ? 100 : 1;
    if (example->name) snprintf(process->name, NAME_SIZE, "%s", process->program = example->name);
  }
  if (example->change) example->change(job);
  diagnose(machine, job);
  prescribe(machine, job, !example->ended);
  check(job->findings.count, "%s with %s has no finding", example->masks, example->environment);
  const Finding *first = job->findings.list;
  check((strstr(first->cause.s, example->words) || strstr(first->remedy.s, example->words)) &&
            !strcmp(first->fix ? first->fix : "", example->line ? example->line : ""),
        "%s with %s, %s:\n%s\n%s\n%s", example->masks, example->libraries, example->environment,
        first->cause.s, first->remedy.s, finding_line(first));
  for (const Finding *other = first; other < first + job->findings.count; other++)
    check(!other->fix || other->fix == first->fix, "a second line: %s", other->fix);
  snapshot_free(job);
  machine_free(machine);
}

#define CHECK_EXAMPLES(...)                                                                        \
  static const Example examples[] = {__VA_ARGS__};                                                 \
  for (int i = 0; i < COUNT_OF(examples); i++) check_example(&examples[i])

TEST(each_launcher_gets_its_own_options) {
  CHECK_EXAMPLES(
      {"0 0|1 1", "libgomp", OPEN_MPI(2, 2) "OMP_NUM_THREADS=2", "(Open MPI) bound",
       "OMP_NUM_THREADS=2 mpirun -n 2 --map-by slot:PE=2 --bind-to core ./solver"},
      {"0 0 0 0|1 1 1 1", "libgomp", OPEN_MPI(2, 2) "OMP_NUM_THREADS=4", "(Open MPI) bound",
       "OMP_NUM_THREADS=4 mpirun -n 2 --map-by slot:PE=2 --bind-to core ./solver", SMT},
      {"0 0 0 0 0|1 1 1 1 1", "libgomp", OPEN_MPI(8, 2) "PRTE_LAUNCHED=1 OMP_NUM_THREADS=5",
       "(Open MPI 5) bound",
       "OMP_NUM_THREADS=4 mpirun -n 8 --map-by ppr:2:node:PE=4 --bind-to core -x OMP_NUM_THREADS "
       "./solver"},
      {"0 0|1 1", "libgomp", HYDRA "OMP_NUM_THREADS=2", "bound each rank",
       "OMP_NUM_THREADS=2 mpiexec.hydra -n 2 -bind-to core:2 ./solver"},
      {"0 0|2 2", "libiomp5",
       HYDRA "OMP_NUM_THREADS=2 I_MPI_HYDRA_TOPOLIB=hwloc I_MPI_PIN_PROCESSOR_LIST=0,2",
       "bound each rank",
       "env -u I_MPI_PIN_PROCESSOR_LIST OMP_NUM_THREADS=2 mpiexec.hydra -n 2 -genv "
       "I_MPI_PIN_DOMAIN 4:compact "
       "./solver",
       SMT},
      {"0 0|1 1", "libgomp",
       "PALS_RANKID=# PALS_LOCAL_SIZE=2 PMI_SIZE=2 PBS_JOBID=3 OMP_NUM_THREADS=2",
       "bound each rank", "OMP_NUM_THREADS=2 mpiexec -n 2 --depth 2 --cpu-bind depth ./solver"},
      {"0 0|1 1", "libgomp", "FLUX_TASK_RANK=# FLUX_JOB_SIZE=2 PMI_SIZE=2 OMP_NUM_THREADS=2",
       "bound each rank", "OMP_NUM_THREADS=2 flux run -n 2 -c 2 -o cpu-affinity=per-task ./solver"},
      {"0|0", "libgomp", OPEN_MPI(2, 2) "OMP_NUM_THREADS=1 OMP_PROC_BIND=true", "started unbound",
       "OMP_PLACES=cores OMP_PROC_BIND=spread OMP_NUM_THREADS=1 mpirun -n 2 --map-by slot:PE=1 "
       "--bind-to core "
       "./solver"},
      {"0-7 0-7|0-7 0-7|0-7 0-7|0-7 0-7|0-7 0-7|0-7 0-7", "libgomp",
       OPEN_MPI(6, 6) "OMP_NUM_THREADS=2", "OpenMP",
       "OMP_NUM_THREADS=1 mpirun -n 6 --oversubscribe --bind-to none ./solver", SMT},
      {"0", "libopenblas", OPEN_MPI(1, 1), "one thread for each CPU of the affinity mask",
       "mpirun -n 1 --map-by slot:PE=8 --bind-to core ./solver"});
}

static void half_a_node_without_cpusets(Snapshot *job) {
  for (int i = 0; i < job->process_count; i++) {
    job->processes[i].allocation_known = false;
    job->processes[i].allocation_size = 4;
  }
}

TEST(srun_keeps_its_tasks_and_counts_hardware_threads) {
  CHECK_EXAMPLES(
      {"0 0|2 2", "libgomp", SLURM "OMP_NUM_THREADS=2 SLURM_CPUS_PER_TASK=1 PMIX_RANK=#",
       "srun (Slurm) bound",
       "OMP_NUM_THREADS=2 srun --ntasks=2 --cpus-per-task=2 --threads-per-core=1 "
       "--cpu-bind=threads --mpi=pmix "
       "./solver",
       SMT},
      {"0 0 0 0|2 2 2 2", "libgomp", SLURM "OMP_NUM_THREADS=4 SLURM_CPUS_PER_TASK=4",
       "do not inherit",
       "OMP_NUM_THREADS=4 srun --ntasks=2 --cpus-per-task=4 --cpu-bind=threads ./solver", SMT},
      {"0 0 0 0|2 2 2 2", "libgomp", SLURM "OMP_NUM_THREADS=4 SLURM_HINT=nomultithread",
       "srun (Slurm) bound",
       "OMP_NUM_THREADS=2 srun --ntasks=2 --cpus-per-task=2 --threads-per-core=1 "
       "--cpu-bind=threads ./solver",
       SMT},
      {"0 0 0|1 1 1", "libgomp", SLURM "OMP_NUM_THREADS=3", "srun (Slurm) bound",
       "OMP_NUM_THREADS=2 srun --ntasks=2 --cpus-per-task=2 --threads-per-core=1 "
       "--cpu-bind=threads ./solver",
       .change = half_a_node_without_cpusets},
      {"0 0 0|1 1 1|2 2 2|3 3 3", "libgomp",
       "SLURM_JOB_ID=7 SLURM_STEP_ID=# SLURM_PROCID=0 SLURM_STEP_NUM_TASKS=1 OMP_NUM_THREADS=3",
       "each copy",
       "OMP_NUM_THREADS=2 srun --ntasks=1 --cpus-per-task=2 --threads-per-core=1 "
       "--cpu-bind=threads ./solver"},
      {"0 0", "libgomp", SLURM "SLURM_PTY_PORT=4000 OMP_NUM_THREADS=2 OMP_PROC_BIND=master",
       "OMP_PROC_BIND binds", "OMP_PLACES=cores OMP_PROC_BIND=spread OMP_NUM_THREADS=2 ./solver"},
      {"0 0", "", "PBS_JOBID=3", "taskset", NULL, .change = half_a_node_without_cpusets});
}

static void set_a_quota(Snapshot *job) {
  job->processes->quota = 3.5;
  job->processes->throttled = 0.9;
}

TEST(each_pool_gets_its_own_switch) {
  CHECK_EXAMPLES(
      {EIGHT "|" EIGHT, "libopenblas", "", "OpenBLAS", "OPENBLAS_NUM_THREADS=4 ./solver"},
      {EIGHT "|" EIGHT, "libomp, libmkl", "MKL_NUM_THREADS=8", "MKL",
       "OMP_NUM_THREADS=4 MKL_NUM_THREADS=4 ./solver"},
      {EIGHT "|" EIGHT, "libblis", "BLIS_NUM_THREADS=8", "BLIS", "BLIS_NUM_THREADS=4 ./solver"},
      {EIGHT "|" EIGHT, "numba, libgomp", "OMP_NUM_THREADS=1", "numba",
       "NUMBA_NUM_THREADS=4 OMP_NUM_THREADS=1 ./solver"},
      {EIGHT "|" EIGHT, "libtorch, libgomp", "", "PyTorch", "OMP_NUM_THREADS=4 ./solver"},
      {EIGHT "|" EIGHT, "onnxruntime", "", "intra_op_num_threads = 4",
       "ORT_INTRA_OP_NUM_THREADS=4 ./solver"},
      {EIGHT "|" EIGHT, "libjvm", "", "JVM", "java -XX:ActiveProcessorCount=4", .name = "java"},
      {EIGHT " " EIGHT, "libjulia", "", "Leave out any -t", "julia --threads 8", .name = "julia"},
      {EIGHT "|" EIGHT, "libgromacs, libgomp", "OMP_NUM_THREADS=8", "GROMACS",
       "env -u OMP_NUM_THREADS gmx <arguments> -nt 4", .name = "gmx"},
      {EIGHT, "Go", "", "Go", "GOMAXPROCS=4 ./solver", .change = set_a_quota},
      {"0-7 0-7 0-7 0-7", "Go", "", "Raise the quota to 4", NULL, .change = set_a_quota},
      // Two of unequal size; two teams in one process; and threads that each call a BLAS.
      {EIGHT "|0-7 0-7", "libgomp", "", "OpenMP", "OMP_NUM_THREADS=6 ./solver"},
      {EIGHT " " EIGHT, "libgomp", "", "OpenMP", "OMP_NUM_THREADS=4 ./solver"},
      {EIGHT " 0-7 0-7 0-7", "libopenblas", "", "OpenBLAS", "OPENBLAS_NUM_THREADS=1 ./solver"});
}

TEST(where_no_switch_is_known_there_are_only_words) {
  CHECK_EXAMPLES(
      {EIGHT "|" EIGHT, "", "OMP_NUM_THREADS=1", "ignores OMP_NUM_THREADS"},
      {EIGHT "|" EIGHT, NULL, "", "libraries are unknown"},
      {EIGHT " " EIGHT, "libtorch, libgomp", "", "torch.set_num_threads(8)"},
      {"0-7 ~0-7 " EIGHT " 0-7", "libopenblas", "", "program's own"}, // whose BLAS sleeps
      {EIGHT "|" EIGHT, "libjvm", "", "newFixedThreadPool(4)"}, // a JVM inside another program
      {"0-7|0-7|0-7|0-7|0-7|0-7|0-7|0-7|0-7|0-7", "libgomp", "", "at most 8 busy processes"},
      {"~0-7 0 0", "", "", "program itself", .ended = true});
}

TEST(whoever_pinned_the_threads_is_told_not_to) {
  CHECK_EXAMPLES(
      {"1 1", "libgomp", "OMP_NUM_THREADS=2 OMP_PROC_BIND=Primary", "OMP_PROC_BIND binds",
       "OMP_PLACES=cores OMP_PROC_BIND=spread OMP_NUM_THREADS=2 ./solver"},
      {"2 2", "libgomp", "OMP_NUM_THREADS=2 OMP_PLACES={2:1}", "OMP_PLACES lists",
       "OMP_PLACES=cores OMP_PROC_BIND=spread OMP_NUM_THREADS=2 ./solver"},
      {"0 0", "libgomp", "OMP_NUM_THREADS=2 OMP_PLACES=threads(1)", "OMP_PLACES lists",
       "OMP_PLACES=cores OMP_PROC_BIND=spread OMP_NUM_THREADS=2 ./solver"},
      {"0 0", "libomp", "OMP_NUM_THREADS=2 GOMP_CPU_AFFINITY=0", "GOMP_CPU_AFFINITY lists",
       "env -u GOMP_CPU_AFFINITY OMP_PLACES=cores OMP_PROC_BIND=spread OMP_NUM_THREADS=2 ./solver"},
      {"1 1", "libiomp5", "OMP_NUM_THREADS=2 KMP_AFFINITY=explicit,proclist=[1]",
       "KMP_AFFINITY lists",
       "env -u KMP_AFFINITY OMP_PLACES=cores OMP_PROC_BIND=spread OMP_NUM_THREADS=2 ./solver"},
      {"1 1", "libgomp", "OMP_NUM_THREADS=2 OMP_PLACES={1},{2}", "taskset", "taskset -acp 0-1 100"},
      {"1 1", "libgomp", "OMP_NUM_THREADS=2 KMP_AFFINITY=compact", "taskset",
       "taskset -acp 0-1 100"},
      {"0|0", "libgomp", "OMP_NUM_THREADS=1 OMP_PROC_BIND=true", "each process",
       "env -u OMP_PROC_BIND OMP_NUM_THREADS=1 ./solver"},
      {"~0|0|0", "libiomp5", "KMP_AFFINITY=compact", "KMP_AFFINITY made",
       "env -u KMP_AFFINITY ./solver", .forked = true},
      {"0 0 0", "libgomp", "OMP_NUM_THREADS=1 OMP_PLACES=cores", "not OpenMP's",
       "env -u OMP_PLACES OMP_NUM_THREADS=1 ./solver"},
      {"~0-7|0|0", "libomp", "OMP_NUM_THREADS=1", "forked child",
       "KMP_AFFINITY=disabled OMP_NUM_THREADS=1 ./solver", .forked = true},
      {"0 1|0 1", "libjulia", "JULIA_NUM_THREADS=2 JULIA_EXCLUSIVE=1", "JULIA_EXCLUSIVE",
       "env -u JULIA_EXCLUSIVE JULIA_NUM_THREADS=2 julia", .name = "julia"},
      {"0 1|0 1", "libgromacs, libgomp", "", "GROMACS pins", "gmx <arguments> -pin off",
       .name = "gmx"});
}

static void bind_memory_to_the_first_node(Snapshot *job) {
  for (int i = 0; i < job->process_count; i++) {
    job->processes[i].bound_nodes = idset_of(0);
    job->processes[i].directed = job->processes[i].steady = true;
    job->processes[i].anonymous_bytes = job->processes[i].node_bytes[0] = 1e9;
    job->processes[i].node_bytes[1] = 0;
  }
}

static void bind_memory(Snapshot *job) { job->processes->bound_nodes = idset_of(0); }

static void fill_serially_and_drift(Snapshot *job) {
  job->processes->steady = true;
  job->processes->anonymous_bytes = job->processes->node_bytes[0] = 1e8;
  job->processes->node_bytes[1] = 0;
  for (int i = 0; i < job->thread_count; i++) {
    job->threads[i].cpu = i % 8;
    job->threads[i].crossed_nodes = true;
  }
}

static void load_the_first_cpu(Snapshot *job) {
  for (int i = 0; i < 8; i++) job->cpus[i] = (CpuView){.busy = !i, .other = i ? 0 : 0.67};
  job->threads->waiting = 0.67;
}

static void drift(Snapshot *job) {
  for (int i = 0; i < job->thread_count; i++) job->threads[i].crossed_nodes = true;
}

TEST(a_line_is_checked_against_all_the_rules) {
  CHECK_EXAMPLES(
      {"~0|0|0", "", "", "parent",
       "taskset -acp 0-7 100; taskset -acp 0-7 101; taskset -acp 0-7 102", .forked = true},
      {"~0|0|0", "", "", "parent", "taskset -c 0-7 ./solver", .forked = true, .ended = true},
      // A wider mask would let each worker's pool grow.
      {"~0|0|0", "libopenblas", "", "parent", "OPENBLAS_NUM_THREADS=4 taskset -c 0-7 ./solver",
       .forked = true, .ended = true},
      {"0 1 2 3|0 1 2 3", "", "", "memory-binding", NULL, .change = bind_memory_to_the_first_node},
      {EIGHT, "libgomp", "", "first written",
       "OMP_PLACES=cores OMP_PROC_BIND=spread numactl --interleave=all ./solver",
       .change = fill_serially_and_drift},
      {"0-7 0-7", "libgomp", "OMP_NUM_THREADS=2", "not pinned",
       "OMP_PLACES=cores OMP_PROC_BIND=spread OMP_NUM_THREADS=2 ./solver", .change = drift},
      {"0", "", "", "other work", "taskset -cp 1 100", .change = load_the_first_cpu},
      {"0-7 0-7", "", "", "not pinned", NULL, .change = drift},
      {"~0-7|0-7|0-7", "libgomp", "OMP_NUM_THREADS=1", "not pinned", NULL, .forked = true,
       .change = drift});
}

static void start_from_a_script(Snapshot *job) {
  snprintf(job->processes->name, NAME_SIZE, "job.sh");
  job->processes->program = "./job.sh";
  job->processes->libraries = "";
}

static void set_the_count_in_a_script(Snapshot *job) {
  start_from_a_script(job);
  job->processes[1].environment =
      text_intern(text("%sOMP_NUM_THREADS=16\n", job->processes->environment).s);
}

TEST(a_line_says_again_what_it_keeps) {
  CHECK_EXAMPLES(
      {"4-7 4-7", "libgomp", "OMP_NUM_THREADS=2", "memory binding",
       "OMP_NUM_THREADS=2 taskset -c 4-7 numactl --localalloc ./solver",
       .change = bind_memory_to_the_first_node},
      // The ranks have yet to start their other threads.
      {"4-5|6-7", "libgomp", OPEN_MPI(2, 2) "OMP_NUM_THREADS=2", "memory binding",
       "OMP_NUM_THREADS=2 mpirun -n 2 --map-by slot:PE=2 --bind-to core numactl --localalloc "
       "./solver",
       .change = bind_memory_to_the_first_node},
      {"0 0", "libgomp", "OMP_NUM_THREADS=2 OMP_PLACES={0}", "OMP_PLACES lists",
       "OMP_PLACES=cores OMP_PROC_BIND=spread OMP_NUM_THREADS=2 numactl --membind=0 ./solver",
       "pack:1 [numa(memory=8000000000)] core:4 pu:1", .change = bind_memory});
}

TEST(a_script_is_started_again_unless_it_would_overrule_the_line) {
  CHECK_EXAMPLES({"~0-7|" EIGHT " " EIGHT, "libgomp", "", "OpenMP", "OMP_NUM_THREADS=4 ./job.sh",
                  .forked = true, .change = start_from_a_script},
                 {"~0-7|0 0", "", "", "in job.sh", "taskset -c 0-7 ./solver", .ended = true,
                  .forked = true, .change = start_from_a_script},
                 {"~0-7|" EIGHT " " EIGHT, "libgomp", "", "in job.sh", "OMP_NUM_THREADS=8 ./solver",
                  .forked = true, .change = set_the_count_in_a_script},
                 {"~0-7|" EIGHT " " EIGHT, "libgomp", OPEN_MPI(1, 1),
                  "from job.sh: set OMP_NUM_THREADS=8 there", NULL, .forked = true,
                  .change = set_the_count_in_a_script});
}

static void call_it_oddly(Snapshot *job) { job->processes->program = "/a b/it's"; }
static void lose_its_name(Snapshot *job) {
  job->processes->program = NULL;
  snprintf(job->processes->name, NAME_SIZE, "heat_equation_s");
}

TEST(a_line_can_be_pasted_or_has_a_placeholder) {
  CHECK_EXAMPLES({"0 0", "", "", "taskset", "taskset -c 0-7 '/a b/it'\\''s'", .ended = true,
                  .change = call_it_oddly},
                 {"0 0", "", "", "taskset", "taskset -c 0-7 <program>", .ended = true,
                  .change = lose_its_name});
  Machine *machine = model(FLAT);
  Snapshot *job = job_of(machine, "0 0");
  job->processes->has_arguments = true;
  prescribe(machine, job, false);
  assert_string_equal(finding_line(job->findings.list), "taskset -c 0-7 ./solver <arguments>");
  snapshot_free(job);
  machine_free(machine);
}

TEST(jobs_are_judged_and_cured_apart) {
  Machine *machine = model(FLAT);
  Snapshot *jobs = job_of(machine, "0 0|4-7 4-7 4-7|" EIGHT);
  for (int i = 0; i < 3; i++) jobs->processes[i].job = i;
  diagnose(machine, jobs);
  prescribe(machine, jobs, true);
  assert_int_equal(findings_faults(&jobs->findings), 1);
  assert_string_equal(jobs->findings.list->fix, "taskset -acp 0-1 100");
  snapshot_free(jobs);
  machine_free(machine);
}

static const char *pick(uint64_t seed, int draw, const char *const *choices, int count) {
  return choices[random_below(seed, draw, count)];
}

// Whatever the variables claim, a line stays within the cpuset, and a forecast can be made.
TEST(no_line_names_a_cpu_that_is_not_the_jobs) {
  static const char *const masks[] = {"2", "3", "2-3", "2-5", "~2", "~2-5"},
                           *const libraries[] =
                               {NULL,          "",   "libgomp",           "libomp, libmkl",
                                "libopenblas", "Go", "libtorch, libgomp", "onnxruntime"},
                           *const variables[] = {"",
                                                 OPEN_MPI(2, 2),
                                                 OPEN_MPI(0, 2000000000),
                                                 SLURM,
                                                 HYDRA,
                                                 "OMP_PROC_BIND=true ",
                                                 "OMP_PLACES={2} ",
                                                 "OMP_NUM_THREADS=2 ",
                                                 "OMP_NUM_THREADS=2000000000 ",
                                                 "LIKWID_PIN=2 ",
                                                 "KMP_AFFINITY=compact "};
  Machine *machine = model(SMT);
  assert_true(idset_parse("2-5", &machine->usable));
  int lists = 0;
  for (uint64_t seed = 0; seed < 1500; seed++) {
    Text threads = {""};
    for (int i = 0, count = 2 + (int)random_below(seed, 0, 6); i < count; i++)
      text_join(&threads, random_below(seed, 10 + i, 2) ? " " : "|",
                pick(seed, 20 + i, masks, COUNT_OF(masks)));
    Snapshot *job = job_of(machine, threads.s);
    Text chosen = text("%s%s", pick(seed, 1, variables, COUNT_OF(variables)),
                       pick(seed, 2, variables, COUNT_OF(variables)));
    for (int i = 0; i < job->process_count; i++) {
      job->processes[i].libraries = pick(seed, 3, libraries, COUNT_OF(libraries));
      job->processes[i].environment = environment_of(chosen.s, i);
      job->processes[i].parent = 100 + (int)random_below(seed, 30 + i, 4);
      job->processes[i].target =
          !i || (job->processes[i - 1].target && random_below(seed, 40 + i, 5));
    }
    diagnose(machine, job);
    prescribe(machine, job, seed % 2);
    const char *line =
        job->findings.count && job->findings.list->fix ? job->findings.list->fix : "";
    for (char list[64]; (line = strstr(line, "taskset -")); line++, lists++) {
      IdSet cpus;
      check(sscanf(line, "taskset %*s %63s", list) == 1 && idset_parse(list, &cpus) &&
                idset_within(&cpus, &machine->usable),
            "%s with %s: %s", threads.s, chosen.s, line);
    }
    snapshot_free(job);
  }
  assert_true(lists > 100);
  machine_free(machine);
}

TEST_MAIN(RUN(no_line_names_a_cpu_that_is_not_the_jobs), RUN(each_launcher_gets_its_own_options),
          RUN(srun_keeps_its_tasks_and_counts_hardware_threads), RUN(each_pool_gets_its_own_switch),
          RUN(where_no_switch_is_known_there_are_only_words),
          RUN(whoever_pinned_the_threads_is_told_not_to),
          RUN(a_line_is_checked_against_all_the_rules),
          RUN(a_script_is_started_again_unless_it_would_overrule_the_line),
          RUN(a_line_says_again_what_it_keeps), RUN(a_line_can_be_pasted_or_has_a_placeholder),
          RUN(jobs_are_judged_and_cured_apart))
