// The doctor finds Slurm's jobs and tasks, and stands beside them. This Slurm sets no cpusets.
#include "tests/support/console.h"
#include "tests/support/slurm.h"

#include <signal.h>

static int busy_targets_in(json_t *document) {
  json_t *process;
  size_t index;
  int count = 0;
  json_array_foreach (field(document, "processes"), index, process)
    count +=
        json_is_true(field(process, "target")) && json_array_size(field(process, "busy_threads"));
  return count;
}

// Returns its id, once the program runs.
static int submit(const char *options, const char *command) {
  const char *ready = scratch_file("submitted", "");
  return (int)strtol(shell("READY=%s sbatch --parsable %s --wrap '%s' && until [ -s %s ]; do sleep "
                           "0.3; done",
                           ready, options, command, ready)
                         .out,
                     NULL, 10);
}

static int cancel_jobs(void **state) {
  (void)state;
  return shell("kill $(pidof victim); while squeue -h | grep .; do sleep 0.3; done").status;
}

TEST(jobs_are_found_by_their_ids_and_judged_apart) {
  int other = submit("--cpus-per-task=2", "srun victim name=other busy"),
      sound = submit("--cpus-per-task=2", "victim busy busy");
  assert_null(finding_in(shell_json(0, "numawhy doctor --format json"), "oversubscribed"));
  json_t *document = shell_json(0, "numawhy doctor --job %d --format json", sound);
  assert_int_equal(busy_targets_in(document), 1);
  assert_string_equal(text_at(document, "processes.0.name"), "victim");
  assert_int_equal(shell("numawhy doctor --job %d", sound + 1).status, 3);
  Console *console = console_open(100, 40, "exec numawhy watch --job %d", other);
  console_expect(console, "other");
  console_quit(console);
}

TEST(a_step_that_is_smaller_than_its_job_gets_more_cpus) {
  INSIDE("sbatch --ntasks=1 --cpus-per-task=8");
  setenv("OMP_NUM_THREADS", "3", 1);
  json_t *finding =
      expect_finding(start_job("srun --cpus-per-task=1 omp_victim"), "shared-cpu", "fault");
  expect_health(restart_with_fix(finding, "", ""), 3);
  end_jobs(NULL);
  assert_string_equal(cpus_of_export("--pin 6,1").s, "6 1");
}

TEST(the_doctor_follows_srun_to_its_tasks) {
  INSIDE("sbatch --exclusive");
  const char *looks = scratch_path("srun.jsonl");
  Outcome outcome = shell(
      "numawhy doctor --record %s -- srun --ntasks=1 --cpu-bind=map_cpu:2 %s victim busy busy",
      looks, until_seen("shared-cpu", looks).s);
  assert_int_equal(outcome.status, 0);
  assert_contains(outcome.err, "FAULT shared-cpu");
}

TEST(one_doctor_looks_and_each_task_gets_a_signal_once) {
  INSIDE("sbatch --ntasks=2");
  assert_int_equal(chdir(scratch_path("ranks/")), 0);
  int srun =
      start_job("srun --ntasks=2 --output=heard-%%t --error=said --unbuffered numawhy doctor "
                "--record run-%%j-%%s-%%r.jsonl -- listener");
  shell("until grep -q PROCID=0 run-* && grep -q PROCID=1 run-*; do sleep 0.5; done");
  shell("scancel --signal=USR1 $SLURM_JOB_ID.0; until [ -s heard-0 -a -s heard-1 ]; do sleep 0.3; "
        "done");
  // Each doctor relays in order, so a second copy would come before this one.
  shell("kill -%d $(grep -lx numawhy /proc/[0-9]*/comm | cut -d/ -f3)", SIGRTMAX);
  assert_int_equal(await_exit(srun), 7);
  assert_string_equal(shell("cat heard-0 heard-1").out, text("%d %d ", SIGUSR1, SIGUSR1).s);
  assert_string_equal(
      shell("ls run-$SLURM_JOB_ID-0-*.jsonl | wc -l; grep -c 'numawhy doctor' said").out, "1\n1\n");
}

TEST(explain_samples_the_tasks_of_a_step) {
  INSIDE("sbatch -n 2");
  json_t *document = shell_json(0, "numawhy explain --format json --out /tmp/inside.json -- srun "
                                   "victim busy seconds=4; cat /tmp/inside.json");
  assert_int_equal(json_array_size(field(document, "program.threads")), 2);
  assert_true(number_at(document, "program.threads.0.pid") !=
              number_at(document, "program.threads.1.pid"));
}

TEST_MAIN(RUN(explain_samples_the_tasks_of_a_step),
          cmocka_unit_test_teardown(jobs_are_found_by_their_ids_and_judged_apart, cancel_jobs),
          RUN_JOBS(a_step_that_is_smaller_than_its_job_gets_more_cpus),
          RUN(the_doctor_follows_srun_to_its_tasks),
          RUN_JOBS(one_doctor_looks_and_each_task_gets_a_signal_once))
