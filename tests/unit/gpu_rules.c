// The rules on GPUs, on made-up snapshots: the mistakes, their fixes, and the healthy look-alikes.
#include "tests/support/job.h"

#include "engine/reasons/doctor.h"
#include "engine/snapshot/gpu_use.h"
#include "engine/snapshot/stored.h"
#include "engine/snapshot/verdict.h"

// CPUs 0-3 with GPUs 0 and 1 are one NUMA node, and CPUs 4-7 with GPUs 2 and 3 the other.
#define NODE "pack:2 [numa(memory=8000000000)] core:4 pu:1"
#define MPIRUN                                                                                     \
  "OMPI_COMM_WORLD_RANK=# OMPI_COMM_WORLD_LOCAL_RANK=# OMPI_COMM_WORLD_SIZE=2 "                    \
  "OMPI_COMM_WORLD_LOCAL_SIZE=2 "
#define SRUN                                                                                       \
  "SLURM_JOB_ID=7 SLURM_STEP_ID=0 SLURM_PROCID=# SLURM_LOCALID=# SLURM_STEP_NUM_TASKS=2 "          \
  "SLURM_STEP_TASKS_PER_NODE=2 "
#define SEES "CUDA_VISIBLE_DEVICES="
#define WRAPPED(rank)                                                                              \
  " bash -c 'gpus=(${CUDA_VISIBLE_DEVICES//,/ }); CUDA_VISIBLE_DEVICES=${gpus[" rank               \
  " % ${#gpus[@]}]} exec \"$0\" \"$@\"' ./solver"
#define BY_MPIRUN " mpirun -n 2" WRAPPED("OMPI_COMM_WORLD_LOCAL_RANK")
#define BY_SRUN "srun --ntasks=2" WRAPPED("SLURM_LOCALID")

typedef enum { NOTHING, NOTE, FAULT } Outcome;

typedef struct {
  // Of each process, with | between: a digit works on that GPU, and a letter from a is a bare
  // context.
  const char *uses;
  const char *environment; // with a space after each variable, and # for the process's number
  Outcome outcome;
  const char *line; // or NULL for none
  void (*change)(Snapshot *job);
  const char *masks; // see job_of; by default each has a CPU of the first NUMA node
} Example;

static Machine *machine;

static void add_use(Snapshot *job, ProcessView *process, char use) {
  GpuView *gpu = &job->gpus[use >= 'a' ? use - 'a' : use - '0'];
  GpuUse *added = &process->gpus[process->gpu_count++];
  *added = (GpuUse){.bytes = use >= 'a' ? 400.0 * MIB : 6.0 * GIB};
  memcpy(added->bus_id, gpu->bus_id, sizeof gpu->bus_id);
  gpu->processes++;
  if (use < 'a') gpu->busy = gpu->mean_busy = 0.95;
}

static Snapshot *job_on_gpus(const Example *example) {
  Snapshot *job = job_of(machine, example->masks ? example->masks : "0|1");
  for (int i = 0; i < 4; i++) {
    GpuView *gpu = &job->gpus[job->gpu_count++];
    *gpu = (GpuView){.name = "A100", .node = i / 2, .seconds = 10};
    snprintf(gpu->bus_id, sizeof gpu->bus_id, "0000:0%d:00.0", i);
    snprintf(gpu->uuid, sizeof gpu->uuid, "GPU-%d%d-0000", i, i);
  }
  const char *use = example->uses;
  for (int i = 0; i < job->process_count; i++, use++) {
    Text lines = {""};
    for (const char *at = example->environment; *at; at++)
      text_add(&lines, "%c", *at == ' ' ? '\n' : *at == '#' ? '0' + i : *at);
    job->processes[i].environment = text_intern(lines.s);
    job->processes[i].parent = 1;
    for (; *use && *use != '|'; use++) add_use(job, &job->processes[i], *use);
  }
  if (example->change) example->change(job);
  diagnose(machine, job);
  prescribe(machine, job, true);
  return job;
}

static void check_example(RuleId rule, const Example *example) {
  Snapshot *job = job_on_gpus(example);
  const Finding *finding = findings_get(&job->findings, rule);
  Outcome outcome = !finding ? NOTHING : finding->fault ? FAULT : NOTE;
  const char *line = finding && finding->fix ? finding->fix : "";
  check(outcome == example->outcome && !strcmp(line, example->line ? example->line : ""),
        "%s with %s gives %d: %s\n%s", example->uses, example->environment, outcome,
        finding ? finding->evidence.s : "", line);
  snapshot_free(job);
}

#define CHECK_EXAMPLES(rule, ...)                                                                  \
  static const Example examples[] = {__VA_ARGS__};                                                 \
  for (int i = 0; i < COUNT_OF(examples); i++) check_example(rule, &examples[i])

static void set_open(Snapshot *job, const char *bus_ids) {
  for (int i = 0; i < job->process_count; i++) job->processes[i].open_gpus = bus_ids;
}

static void cgroup_has_last_two(Snapshot *job) { set_open(job, "0000:02:00.0 0000:03:00.0"); }
static void cgroup_has_first(Snapshot *job) { set_open(job, "0000:00:00.0"); }
static void first_has_little_load(Snapshot *job) { job->gpus[0].mean_busy = 0.3; }
static void first_has_a_stranger(Snapshot *job) { job->gpus[0].processes++; }
static void first_is_split(Snapshot *job) { job->gpus[0].mig = true; }
static void second_has_a_stranger(Snapshot *job) { job->gpus[1].processes++; }
static void second_was_busy(Snapshot *job) { job->gpus[1].mean_busy = 0.4; }
static void second_is_unseen(Snapshot *job) { job->gpus[1].processes = -1; }
static void second_is_for_a_display(Snapshot *job) { job->gpus[1].name[0] = 'T'; }
static void through_mps(Snapshot *job) { job->processes->gpus->through_mps = true; }
static void one_is_a_helper(Snapshot *job) { job->processes[1].parent = job->processes->pid; }
static void environment_is_hidden(Snapshot *job) { job->processes[1].environment = NULL; }

TEST(ranks_on_one_gpu_get_a_line_for_their_launcher) {
  CHECK_EXAMPLES(
      RULE_SHARED_GPU, {"0|0", MPIRUN SEES "0,1 ", FAULT, SEES "0,1" BY_MPIRUN},
      {"0|0", MPIRUN SEES "GPU-00,GPU-11 ", FAULT, SEES "GPU-00,GPU-11" BY_MPIRUN},
      {"0b|0b", MPIRUN SEES "0,1 ", FAULT, SEES "0,1" BY_MPIRUN},
      {"0|0", MPIRUN, NOTE, SEES "0,1,2,3" BY_MPIRUN},
      {"0|0", "PMI_RANK=# MPI_LOCALRANKID=# PMI_SIZE=2 MPI_LOCALNRANKS=2 " SEES "0,1 ", FAULT,
       SEES "0,1 mpiexec.hydra -n 2" WRAPPED("MPI_LOCALRANKID")},
      {"2|2", SRUN "SLURM_STEP_GPUS=2,3 " SEES "2,3 ", FAULT, BY_SRUN},
      {"2|2", SRUN "SLURM_STEP_GPUS=2,3 " SEES "0,1 ", FAULT, BY_SRUN, cgroup_has_last_two},
      {"0|0", MPIRUN SEES "0,1 ", NOTE, SEES "0,1" BY_MPIRUN, first_has_little_load},
      {"0|0", MPIRUN SEES "0,1 ", NOTE, SEES "0,1" BY_MPIRUN, first_has_a_stranger},
      // Another fault of the same job goes into the same line.
      {"0|0", MPIRUN SEES "0,1 ", FAULT,
       SEES
       "0,1 mpirun -n 2 --map-by slot:PE=1 --bind-to core" WRAPPED("OMPI_COMM_WORLD_LOCAL_RANK"),
       .masks = "0|0"});
}

TEST(a_line_that_could_take_anothers_gpu_is_not_given) {
  CHECK_EXAMPLES(RULE_SHARED_GPU, {"0|0", MPIRUN, NOTE, NULL, second_has_a_stranger},
                 {"0|0", SRUN "SLURM_STEP_GPUS=0,1 " SEES "0,1,2,3 ", FAULT},
                 {"0|0", SRUN "SLURM_STEP_GPUS=0,1 ", FAULT},
                 {"0|0", SRUN "SLURM_JOB_GPUS=0,1 " SEES "0 ", FAULT},
                 {"1|1", MPIRUN SEES "0,1 ", FAULT},
                 {"0|0", MPIRUN "PBS_JOBID=3 " SEES "0,1 ", FAULT}, {"0|0", SEES "0,1 ", NOTE});
}

TEST(idle_gpus_count_only_if_they_are_the_jobs) {
  CHECK_EXAMPLES(RULE_SHARED_GPU, {"0|0", MPIRUN SEES "0 "},
                 {"0|0", MPIRUN SEES "0,1 ", .change = second_is_for_a_display},
                 {"0|0", SRUN "SLURM_JOB_GPUS=0,1 SLURM_STEP_GPUS=0 " SEES "0 "},
                 {"0|0", MPIRUN SEES "0,-1,1 "}, {"0|0", SRUN}, {"0|0", SRUN "SLURM_JOB_GPUS=0 "},
                 {"0|0", SRUN "SLURM_JOB_GPUS=0,1 SLURM_STEP_GPUS=0 "},
                 {"0|0", SRUN "SLURM_STEP_GPUS=0 " SEES "0,1 "},
                 {"0|0", SRUN "SLURM_STEP_GPUS=2,3 " SEES "0,1 "}, {"2|2", MPIRUN SEES "0,1 "},
                 {"0|0", MPIRUN, .change = cgroup_has_first},
                 {"0|0", MPIRUN SEES "0,1 ", .change = cgroup_has_first},
                 {"0|0", MPIRUN, .change = environment_is_hidden},
                 {"0|0", MPIRUN SEES "0,1 ", .change = second_has_a_stranger},
                 {"0|0", MPIRUN SEES "0,1 ", .change = second_was_busy},
                 {"0|0", MPIRUN SEES "0,1 ", .change = second_is_unseen});
}

TEST(sharing_on_purpose_is_healthy) {
  CHECK_EXAMPLES(RULE_SHARED_GPU, {"0|1", MPIRUN}, {"0|a1", MPIRUN}, {"0|", MPIRUN},
                 {"01|01", MPIRUN}, {"0|0|1|1", MPIRUN, .masks = "0|1|2|3"},
                 {"0|0", MPIRUN, .change = through_mps}, {"0|0", MPIRUN, .change = first_is_split},
                 {"0|0", "", .change = one_is_a_helper});
}

static void has_all_open(Snapshot *job) { idset_parse("0-1", &job->processes->gpu_nodes); }
static void third_has_no_node(Snapshot *job) { job->gpus[2].node = -1; }

TEST(a_far_gpu_is_the_one_in_use_and_not_any_that_is_open) {
  CHECK_EXAMPLES(RULE_FAR_GPU, {"2", "", NOTE, "taskset -c 4-7 ./solver", has_all_open, "0"},
                 {"a2", "", NOTE, "taskset -c 4-7 ./solver", has_all_open, "0"},
                 {"a2", "", NOTHING, NULL, has_all_open, "4"}, {"12", "", .masks = "0"},
                 {"2", "", NOTHING, NULL, third_has_no_node, "0"}, {"0|2", MPIRUN, NOTE},
                 {"0|2", MPIRUN, .masks = "0|4"}, {"2|2", MPIRUN SEES "2,3 "});
}

TEST(a_recording_keeps_what_the_rules_need) {
  Snapshot *job = job_on_gpus(
      &(Example){"2d|2", SRUN "SLURM_STEP_GPUS=2,3 " SEES "0,1 ", .change = cgroup_has_last_two});
  json_t *line = snapshot_write(IN_RECORDING, machine, job);
  Snapshot *copy = snapshot_read(IN_RECORDING, machine, line, &(Error){""});
  diagnose(machine, copy);
  assert_string_equal(copy->findings.list->evidence.s,
                      "2 processes work on GPU 2, which was busy 95% of the time, while GPU 3 was "
                      "idle.");
  json_decref(line);
  snapshot_free(copy);
  snapshot_free(job);
}

TEST(the_verdict_tells_the_whole_run) {
  static const Example phases[] = {{"|", MPIRUN, .masks = "0 4|1 5"}, // it reads its input
                                   {"0|0", MPIRUN SEES "0,1 ", .change = first_has_little_load},
                                   {"0|0", MPIRUN SEES "0,1 "},
                                   {"0|1", MPIRUN}};
  for (int healthy = 0; healthy < 2; healthy++) {
    Verdict *verdict = verdict_create();
    for (int second = 0; second < 30; second++) {
      Snapshot *look = job_on_gpus(&phases[healthy && second >= 10 ? 3 : second / 10]);
      look->time = second;
      look->gpus[0].busy = 0;
      look->gaps = second < 10 ? GAP_GPUS_LATE : 0;
      verdict_add(verdict, look);
      snapshot_free(look);
    }
    Snapshot *telling = verdict_close(verdict);
    assert_true(telling->findings.count == !healthy && !telling->gaps);
    assert_true(findings_faults(&telling->findings) == !healthy && telling->gpus[0].busy == 0.95);
    assert_contains(gpu_summary(telling).s, healthy ? "GPUs 0-1 (95% busy" : "GPU 0 (95% busy");
    snapshot_free(telling);
    verdict_free(verdict);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {RUN(ranks_on_one_gpu_get_a_line_for_their_launcher),
                                     RUN(a_line_that_could_take_anothers_gpu_is_not_given),
                                     RUN(idle_gpus_count_only_if_they_are_the_jobs),
                                     RUN(sharing_on_purpose_is_healthy),
                                     RUN(a_far_gpu_is_the_one_in_use_and_not_any_that_is_open),
                                     RUN(a_recording_keeps_what_the_rules_need),
                                     RUN(the_verdict_tells_the_whole_run)};
  machine = model(NODE);
  int failures = cmocka_run_group_tests(tests, NULL, NULL);
  machine_free(machine);
  return tests_end(failures);
}
