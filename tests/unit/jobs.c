// Which job a process belongs to, what is unseen of that job, and the verdict on each.
#include "tests/support/screen.h"

#include "engine/observe/membership.h"
#include "engine/reasons/explain.h"
#include "engine/snapshot/jobs.h"

#define SLURM_V2 "0::/system.slice/slurmstepd.scope/job_4711/step_2/user/task_0\n"
#define ARRAY_TASK "SLURM_JOB_ID=4711\nSLURM_ARRAY_JOB_ID=4700\nSLURM_ARRAY_TASK_ID=11\n"

TEST(jobs_are_found_as_users_write_them) {
  static const struct {
    const char *environment, *cgroups, *right, *wrong;
  } cases[] = {
      {NULL, SLURM_V2, "4711 4711.2 4710+1", "471 47110 4711.0 4711.batch 4711+1 4711_2 . []"},
      {"", "4:cpu:/\n3:freezer:/slurm_n1/uid_5/job_4711/step_batch\n", "4711 4711.batch", "5"},
      {NULL, "0::/my/job_4711\n", "", "4711"},
      {ARRAY_TASK, SLURM_V2, "4711 4700 4700_11 4700_11.2", "4700_1 4700_111 4700_11.1 11"},
      {ARRAY_TASK "SLURMD_NODENAME=n1\n", "", "4711.batch 4700_11.batch", "4711.0"},
      {"SLURM_JOB_ID=4710\nSLURM_JOB_ID_HET_GROUP_0=4710\n", SLURM_V2, "4710 4710+1 4711",
       "4710+0"},
      {"PBS_JOBID=47[3].pbs.example\n", "", "47 47[] 47[3] 47[3].pbs 47[].pbs", "4 47[4] 47[3].p"},
      {"LSB_JOBID=47\nLSB_JOBINDEX=3\n", "", "47 47[3]", "47[4] 3"},
      {"JOB_ID=47\nSGE_TASK_ID=undefined\n", "", "47", "undefined"},
      {"JOB_ID=47\nSGE_TASK_ID=3\n", "", "47 47.3", "3 47.4"},
      {"JOB_ID=47\n", "", "", "47"},
      {"FLUX_JOB_ID=ƒ2xY\nSLURM_JOB_ID=47\n", "", "ƒ2xY f2xY 47", "f2x"},
  };
  for (int i = 0; i < COUNT_OF(cases); i++) {
    Membership membership = membership_of(cases[i].environment, cases[i].cgroups);
    Text id;
    for (const char *ids = cases[i].right; words_next(&ids, &id);)
      check(membership_matches(&membership, id.s), "case %d is not job %s", i, id.s);
    for (const char *ids = cases[i].wrong; words_next(&ids, &id);)
      check(!membership_matches(&membership, id.s), "case %d is job %s", i, id.s);
  }
}

TEST(a_cgroup_counts_for_more_than_a_stale_variable) {
  assert_string_equal(membership_of("SLURM_JOB_ID=12\n", SLURM_V2).job, "4711");
}

TEST(tasks_on_other_nodes_are_named_or_counted) {
  static const char *const cases[][2] = {
      {"OMPI_COMM_WORLD_SIZE=8\nOMPI_COMM_WORLD_LOCAL_SIZE=2\n", "(6 of 8)"},
      {"PMI_SIZE=8\nMPI_LOCALNRANKS=5\n", "(3 of 8)"},
      {"SLURM_STEP_ID=0\nSLURM_STEP_NUM_NODES=4\nSLURM_STEP_NODELIST=cn[1-4]\nSLURMD_NODENAME="
       "cn2\n",
       "cn[1-4] (except cn2)"},
      {"OMPI_COMM_WORLD_SIZE=8\nOMPI_COMM_WORLD_LOCAL_SIZE=8\nSLURM_STEP_ID=0\n"
       "SLURM_STEP_NUM_NODES=4\n"},
      {"SLURM_STEP_ID=0\nSLURM_STEP_NUM_NODES=4\nSLURM_PTY_PORT=5\n"},
      {"SLURM_STEP_ID=0\nSLURM_STEP_NUM_NODES=1\nSLURM_JOB_NUM_NODES=4\n"},
      {"OMPI_COMM_WORLD_SIZE=8\n"},
  };
  for (int i = 0; i < COUNT_OF(cases); i++) {
    check(launcher_spans_nodes(cases[i][0]) == (cases[i][1] != NULL), "%s", cases[i][0]);
    if (cases[i][1]) assert_contains(launcher_elsewhere(cases[i][0]).s, cases[i][1]);
  }
}

TEST(every_gap_shows_in_the_verdict) {
  for (unsigned gap = 1; gap <= GAP_INSIDE; gap <<= 1) {
    Text line = judgement_text(&(Judgement){.gaps = gap}, NULL);
    assert_contains(line.s, gaps_forbid_all_clear(gap) ? "no verdict: " : "no fault (not seen: ");
    assert_contains(judgement_text(&(Judgement){.faults = 1, .gaps = gap}, NULL).s, "1 fault (");
    assert_true(*gaps_ids(gap).s);
  }
  assert_string_equal(judgement_text(&(Judgement){.notes = 2}, NULL).s, "no fault, 2 notes");
  Text all = judgement_text(&(Judgement){.gaps = ~0U}, NULL);
  assert_true(strlen(all.s) < sizeof all.s - 1);
}

typedef struct {
  const char *name, *user, *job_name;
  int job, cpu;
  bool busy;
  unsigned gaps;
} Sketch;

// Of processes with one pinned thread each. Those of job 0 are neighbours.
static Snapshot *node_of(const Machine *machine, const Sketch *sketches, int count) {
  Snapshot *snapshot = snapshot_create(machine, count, count);
  snapshot->phase = PHASE_WATCHING;
  snapshot->progress = 1;
  for (int i = 0; i < count; i++) {
    const Sketch *sketch = &sketches[i];
    ThreadView *thread = &snapshot->threads[i];
    ProcessView *process = &snapshot->processes[i];
    thread->process = i;
    thread->tid = process->pid = 100 + i;
    thread->cpu = sketch->cpu;
    thread->allowed = idset_of(sketch->cpu);
    thread->busy = sketch->busy;
    thread->demand = thread->running = sketch->busy;
    thread->waiting = 0;
    snprintf(process->name, NAME_SIZE, "%s", sketch->name);
    process->user = text_intern(sketch->user);
    process->ours = !strcmp(sketch->user, "ada");
    process->job = sketch->job;
    process->job_name = sketch->job_name;
    process->gaps = sketch->gaps;
    process->target = sketch->job;
    process->allocation_known = true;
    process->cpuset = process->allocation = machine->usable;
    process->allocation_size = idset_count(&machine->usable);
  }
  snapshot_count_threads(snapshot);
  gaps_describe(snapshot);
  return snapshot;
}

static const char *watch_screen(const Machine *machine, const Snapshot *snapshot, int width) {
  static const Journal journal;
  Scene scene = {machine, snapshot, &journal, snapshot->asked, .watching = true, .cpu = -1};
  return screen_text(&scene, width, 50);
}

TEST(each_job_has_its_own_verdict) {
  static const Sketch node[] = {
      {"solver", "bob", "Slurm job 7", 1, 0, true},   {"solver", "bob", "Slurm job 7", 1, 0, true},
      {"python3", "ada", NULL, 2, 2, true},           {"bash", "ada", NULL, 3, 3},
      {"vim", "ada", NULL, 4, 3, false, GAP_STOPPED}, {"sleep", "ada", NULL, 5, 3},
  };
  Machine *machine = model(SMALL_MACHINE);
  Snapshot *snapshot = node_of(machine, node, COUNT_OF(node));
  explain(machine, snapshot);
  Jobs jobs = snapshot_jobs(snapshot);
  Text table = {""};
  for (const JobView *job = jobs.list; job < jobs.list + jobs.listed; job++)
    text_add(&table, "%s: %s|", job->busiest->name, judgement_text(&job->judgement, snapshot).s);
  assert_string_equal(table.s, "python3: no fault|vim: no verdict: a process is stopped|"
                               "solver: 1 fault|sleep: no fault|");
  assert_int_equal(jobs.active, 3);
  machine->modelled = false; // a model has no list of jobs
  const char *screen = watch_screen(machine, snapshot, 160);
  assert_contains(screen, "shared-cpu in solver (Slurm job 7, user bob)");
  assert_contains(screen, "and 1 other idle process");
  free(jobs.list);
  snapshot_free(snapshot);
  machine_free(machine);
}

TEST(the_screen_gives_no_tick_to_a_job_that_it_cannot_judge) {
  Machine *machine = model(SMALL_MACHINE);
  Snapshot *snapshot =
      node_of(machine, &(Sketch){"solver", "bob", .job = 1, .gaps = GAP_STOPPED}, 1);
  const char *screen = watch_screen(machine, snapshot, 100);
  assert_contains(screen, "? no verdict  a process is stopped  solver (user bob)");
  assert_lacks(screen, "no fault");
  snapshot_free(snapshot);
  machine_free(machine);
}

TEST(findings_that_share_a_line_show_it_once) {
  Machine *machine = model(SMALL_MACHINE);
  Snapshot *snapshot = node_of(machine, &(Sketch){"solver", "ada", .job = 1, .busy = true}, 1);
  Finding finding = {.fault = true, .job = 1, .fix = "X=1 ./solver", .lacks_arguments = true};
  for (finding.rule = 0; finding.rule < 2; finding.rule++)
    findings_add(&snapshot->findings, &finding);
  const char *screen = watch_screen(machine, snapshot, 100), *line = strstr(screen, "X=1");
  assert_contains(screen, "\n      X=1 ./solver <arguments>\n");
  assert_lacks(line + 1, "X=1");
  snapshot_free(snapshot);
  machine_free(machine);
}

TEST(the_neighbour_is_named_whoever_owns_it) {
  static const Sketch node[] = {{"solver", "ada", NULL, 1, 0, true},
                                {"elsewhere", "eve", NULL, 0, 1, true},
                                {"hog", "bob", "Slurm job 7", 0, 0, true}};
  Machine *machine = model(SMALL_MACHINE);
  Snapshot *snapshot = node_of(machine, node, COUNT_OF(node));
  snapshot->threads[0].running = snapshot->threads[0].waiting = snapshot->threads[2].running = 0.5;
  snapshot->cpus[0] = (CpuView){.busy = 1, .other = 0.5};
  explain(machine, snapshot);
  assert_int_equal(findings_faults(&snapshot->findings), 0);
  assert_contains(findings_get(&snapshot->findings, RULE_OTHER_LOAD)->evidence.s,
                  "The other work is process 102 (hog, Slurm job 7, user bob).");
  snapshot_free(snapshot);
  machine_free(machine);
}

TEST(a_neighbour_that_has_a_cpu_to_itself_is_named_too) {
  static const Sketch node[] = {{"solver", "ada", NULL, 1, 0, true},
                                {"solver", "ada", NULL, 1, 0, true},
                                {"xz", "ada", NULL, 0, 1, true}};
  Machine *machine = model("pack:1 [numa] core:2 pu:1");
  Snapshot *snapshot = node_of(machine, node, COUNT_OF(node));
  for (int i = 0; i < 3; i++) snapshot->threads[i].allowed = machine->usable;
  for (int i = 0; i < 2; i++) snapshot->threads[i].running = snapshot->threads[i].waiting = 0.5;
  snapshot->cpus[0] = (CpuView){.busy = 1};
  snapshot->cpus[1] = (CpuView){.busy = 1, .other = 1};
  explain(machine, snapshot);
  const Finding *note = findings_get(&snapshot->findings, RULE_OTHER_LOAD);
  check(note, "the neighbour is not noted");
  assert_contains(note->evidence.s, "100% of CPU 1. The other work is process 102 (xz, user ada).");
  snapshot_free(snapshot);
  machine_free(machine);
}

TEST_MAIN(RUN(jobs_are_found_as_users_write_them),
          RUN(a_cgroup_counts_for_more_than_a_stale_variable),
          RUN(tasks_on_other_nodes_are_named_or_counted), RUN(every_gap_shows_in_the_verdict),
          RUN(each_job_has_its_own_verdict),
          RUN(the_screen_gives_no_tick_to_a_job_that_it_cannot_judge),
          RUN(findings_that_share_a_line_show_it_once), RUN(the_neighbour_is_named_whoever_owns_it),
          RUN(a_neighbour_that_has_a_cpu_to_itself_is_named_too))
