// Recordings of made-up jobs: how they are thinned, and how they are merged.
#include "tests/support/process.h"
#include "tests/support/simulation.h"

#include "engine/snapshot/recording.h"
#include "engine/studies/merge.h"

#include <sys/stat.h>

static Machine *machine;
static const char *paths[8];
static int path_count;

static Recorder *next_recorder(void) {
  paths[path_count] = scratch_path(text("%d.jsonl", path_count).s);
  return recorder_open(paths[path_count++], true, machine, &(Error){""});
}

static void record(Simulation job, double begin, double seconds) {
  Recorder *recorder = next_recorder();
  for (int i = 0; i <= 2 * seconds; i++) {
    Snapshot *look = simulated_look(machine, &job, begin + i / 2.0);
    look->progress = i >= 2;
    if (i < 2) findings_free(&look->findings);
    recorder_add(recorder, look);
    snapshot_free(look);
  }
  assert_true(recorder_close(recorder, &(Error){""}));
}

static void edit_last(const char *script) {
  assert_int_equal(shell("sed -i -E '%s' %s", script, paths[path_count - 1]).status, 0);
}

typedef struct {
  Text hosts, faults, unseen;
  int targets;
  unsigned gaps;
} Merged;

// Of the files since the last call.
static Merged merged(void) {
  Merged all = {0};
  Merge *merge = merge_open(paths, path_count, &(Error){""});
  for (Host host; merge_next(merge, &host); machine_free(host.machine)) {
    text_join(&all.hosts, ", ", host.machine->name);
    for (int i = 0; i < findings_faults(&host.snapshot->findings); i++)
      text_join(&all.faults, ", ", rule_names[host.snapshot->findings.list[i].rule]);
    EACH_PROCESS (process, host.snapshot) all.targets += process->target;
    all.gaps |= host.snapshot->gaps;
    snapshot_free(host.snapshot);
  }
  Notes unseen = {0};
  all.gaps |= merge_close(merge, &unseen);
  for (int i = 0; i < unseen.count; i++) text_join(&all.unseen, " ", unseen.lines[i].s);
  path_count = 0;
  return all;
}

// Rank 0 or 1 of two. Both are on CPU 0.
static Simulation rank(int number, int pid) {
  return (Simulation){.ranks = 1, .first_rank = number, .all_ranks = 2, .first_pid = pid};
}

static const Simulation
    healthy = {.ranks = 1, .all_ranks = 1, .job = 1, .first_pid = 100, .first_cpu = 1},
    stacked = {.ranks = 1, .all_ranks = 1, .job = 2, .first_pid = 200, .stacked = 1};

TEST(only_the_merge_sees_ranks_collide_even_with_equal_pids) {
  for (int pid = 2; pid <= 3; pid++) {
    record(rank(0, 2), 0, 4);
    record(rank(1, pid), 0.1, 4);
    Merged both = merged();
    assert_string_equal(both.faults.s, "shared-cpu");
    assert_true(both.targets == 2 && !both.gaps);
  }
}

TEST(containers_are_told_apart_without_ranks) {
  for (int i = 1; i <= 2; i++) {
    record(healthy, 0, 4);
    edit_last(text("1s/(\"pid_namespace\":)[0-9]+/\\1%d/", i).s);
  }
  assert_string_equal(merged().faults.s, "shared-cpu");
}

TEST(a_job_that_two_doctors_saw_counts_once) {
  record(healthy, 0, 4);
  record(healthy, 0.2, 4);
  Merged both = merged();
  assert_true(both.targets == 1 && !*both.faults.s);
}

TEST(hosts_differ_by_their_domain_or_their_boot) {
  for (int i = 0; i < 2; i++) {
    snprintf(machine->host, sizeof machine->host, "n01.rack%d", i);
    record(rank(i, 10 + i), 0, 2);
  }
  Merged both = merged();
  assert_string_equal(both.hosts.s, "n01.rack0, n01.rack1");
  assert_true(!*both.faults.s && !both.gaps);
  for (int i = 0; i < 2; i++) {
    record(rank(i, 10 + i), 0, 2);
    edit_last(text("1s/(\"boot\":\")[^\"]+/\\1%d/", i).s);
  }
  assert_string_equal(merged().hosts.s, "n01.rack1 (boot 0), n01.rack1 (boot 1)");
}

TEST(a_fault_that_one_recording_shows_is_never_lost) {
  for (int begin = 0; begin <= 100; begin += 50) { // with the healthy job, within it, and after it
    record(healthy, 0, 60);
    record(stacked, begin, 1);
    assert_string_equal(merged().faults.s, "shared-cpu");
  }
}

TEST(jobs_that_follow_each_other_on_a_cpu_do_not_collide) {
  record(rank(0, 10), 0, 4);
  record(rank(1, 11), 4.5, 4);
  assert_string_equal(merged().faults.s, "");
}

TEST(ranks_that_no_recording_has_are_a_gap) {
  for (int step = 0; step < 2; step++)
    record((Simulation){.ranks = 2,
                        .first_rank = 1 + step,
                        .all_ranks = 4,
                        .job = 7,
                        .step = step,
                        .first_pid = 10},
           10 * step, 2);
  Merged both = merged();
  assert_true(gaps_forbid_all_clear(both.gaps));
  assert_string_equal(both.unseen.s,
                      "2 of the 4 ranks of job 7, step 0: no recording has ranks 0, 3. "
                      "2 of the 4 ranks of job 7, step 1: no recording has ranks 0-1.");
}

TEST(other_hosts_stay_unseen_unless_the_ranks_account_for_them) {
  for (int step_nodes = 1; step_nodes <= 3; step_nodes++) {
    record(healthy, 0, 2);
    edit_last(text("s/\"gaps\":0/\"gaps\":%d/; "
                   "s/SLURM_STEP_ID=/SLURM_JOB_NUM_NODES=3\\\\nSLURM_STEP_NUM_NODES=%d\\\\n&/",
                   GAP_OTHER_NODES, step_nodes)
                  .s);
    assert_int_equal(merged().gaps, step_nodes < 3 ? GAP_OTHER_NODES : 0);
  }
}

TEST(an_interactive_shell_has_no_ranks_to_miss) {
  record(rank(0, 10), 0, 2);
  edit_last("s/SLURM_STEP_ID=/SLURM_PTY_PORT=1\\\\n&/");
  assert_int_equal(merged().gaps, 0);
}

TEST(a_long_path_leaves_room_for_the_cause) {
  record(healthy, 0, 2);
  char path[1024];
  snprintf(path, sizeof path, "%s%0200d/%0200d/x", scratch_path("long/"), 1, 2);
  paths[path_count++] = path;
  assert_contains(merged().unseen.s, "2/x: No such file");
}

TEST(damage_anywhere_is_a_gap) {
  static const char *const damage[] = {"2s/.*/x/", "4s/.{20}$//", "$s/.{20}$//"};
  for (int i = 0; i < COUNT_OF(damage); i++) {
    record(healthy, 0, 4);
    edit_last(damage[i]);
    assert_int_equal(merged().gaps, GAP_RECORDING);
  }
}

// Half an hour of steps that last 10 s each. Some of them have a fault for a while.
static void check_thinned(int faulty_looks, int every, const char *faults) {
  enum { LOOKS = 3600 };
  Recorder *recorder = next_recorder();
  Verdict *verdict = verdict_create();
  for (int i = 0; i < LOOKS; i++) {
    Simulation job = {.ranks = 7,
                      .all_ranks = 7,
                      .helpers = 2,
                      .step = i / 20,
                      .first_pid = 100 * (1 + i / 20),
                      .stacked = i % every >= every - faulty_looks};
    Snapshot *look = simulated_look(machine, &job, i / 2.0);
    recorder_add(recorder, look);
    verdict_add(verdict, look);
    snapshot_free(look);
  }
  Snapshot *live = verdict_close(verdict);
  assert_int_equal(findings_faults(&live->findings), *faults != '\0');
  assert_true(recorder_close(recorder, &(Error){""}));
  snapshot_free(live);
  verdict_free(verdict);

  struct stat status;
  assert_int_equal(stat(*paths, &status), 0);
  assert_between(status.st_size, 1e6, 10e6);
  Recording *recording = recording_open(*paths, &(Error){""});
  int lines = recording_length(recording);
  assert_between(lines, 1, LOOKS / 4.0);
  assert_near(recording_time(recording, lines - 1) - recording_time(recording, 0),
              (LOOKS - 1) / 2.0, 1e-6);
  recording_close(recording);
  Merged replayed = merged();
  assert_string_equal(replayed.faults.s, faults);
  assert_int_equal(replayed.gaps, 0);
}

TEST(a_thinned_recording_gives_the_verdict_of_all_looks) {
  check_thinned(11, 2000, "shared-cpu"); // once, for just long enough
  check_thinned(9, 100, "");             // often, and never for long enough
}

static int begin(void **state) {
  (void)state;
  machine = model(SMALL_MACHINE);
  machine->modelled = false;
  snprintf(machine->name, sizeof machine->name, "n01");
  path_count = 0;
  return 0;
}

static int end(void **state) {
  (void)state;
  machine_free(machine);
  return 0;
}

#define ON_HOST(name) cmocka_unit_test_setup_teardown(name, begin, end)
TEST_MAIN(ON_HOST(only_the_merge_sees_ranks_collide_even_with_equal_pids),
          ON_HOST(containers_are_told_apart_without_ranks),
          ON_HOST(a_job_that_two_doctors_saw_counts_once),
          ON_HOST(hosts_differ_by_their_domain_or_their_boot),
          ON_HOST(a_fault_that_one_recording_shows_is_never_lost),
          ON_HOST(jobs_that_follow_each_other_on_a_cpu_do_not_collide),
          ON_HOST(ranks_that_no_recording_has_are_a_gap), ON_HOST(damage_anywhere_is_a_gap),
          ON_HOST(other_hosts_stay_unseen_unless_the_ranks_account_for_them),
          ON_HOST(an_interactive_shell_has_no_ranks_to_miss),
          ON_HOST(a_long_path_leaves_room_for_the_cause),
          ON_HOST(a_thinned_recording_gives_the_verdict_of_all_looks))
