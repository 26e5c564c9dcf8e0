// Whom the doctor looks at, and what its verdict admits. The jobs sleep, so load changes nothing.
#include "tests/support/console.h"
#include "tests/support/patient.h"

#include <signal.h>

// No other test's job has it.
static Text job_id(int nth) { return text("9%d%d", nth, getpid()); }

static json_t *expect_no_verdict(const char *targets, const char *gap) {
  json_t *document = shell_json(3, "numawhy doctor %s --format json", targets);
  assert_true(json_is_null(field(document, "verdict")));
  assert_string_equal(text_at(document, "gaps.0"), gap);
  return document;
}

TEST(a_job_is_found_by_its_id) {
  Text id = job_id(1);
  start_job("SLURM_JOB_ID=%s victim name=another sleep", job_id(2).s);
  int script =
      start_job("SLURM_JOB_ID=%s sh -c 'env -i READY=$READY \"$(command -v victim)\" sleep "
                "& trap \"kill $!\" TERM; wait'",
                id.s);
  json_t *document = shell_json(0, "numawhy doctor --job %s --format json", id.s);
  assert_int_equal(json_array_size(field(document, "jobs")), 1);
  assert_int_equal(number_at(document, "jobs.0.processes"), 2);
  assert_int_equal(number_at(document, "jobs.0.pid"), script);
  assert_string_equal(text_at(document, "processes.1.job_name"), text("Slurm job %s", id.s).s);
  Outcome outcome = shell("numawhy doctor %s", id.s);
  assert_int_equal(outcome.status, 3);
  assert_contains(outcome.err, text("use --job %s", id.s).s);
  outcome = shell("numawhy doctor --job %s --job %s,%s", id.s, job_id(2).s, job_id(3).s);
  assert_int_equal(outcome.status, 3);
  assert_contains(outcome.out, text("job %s has no process on this node", job_id(3).s).s);
  assert_contains(outcome.out, "another");
  Console *console = console_open(100, 30, "exec numawhy watch --job %s", id.s);
  console_expect(console, text("(Slurm job %s)", id.s).s);
  console_quit(console);
}

TEST(a_task_of_an_array_has_the_name_that_squeue_shows) {
  Text array = job_id(6);
  start_job("SLURM_JOB_ID=%s SLURM_ARRAY_JOB_ID=%s SLURM_ARRAY_TASK_ID=2 victim sleep", array.s,
            array.s);
  assert_string_equal(
      text_at(shell_json(0, "numawhy doctor --job %s_2 --format json", array.s), "jobs.0.job_name"),
      text("Slurm job %s_2", array.s).s);
}

TEST(processes_are_chosen_in_one_way) {
  assert_refused("--job cannot be used with a pid", "numawhy doctor --job 1 2");
  assert_refused("--all cannot be used with --job", "numawhy watch --job 1 --all");
  assert_refused("--job cannot be used with --from", "numawhy doctor --job 1 --from x");
  assert_refused("--job needs a value", "numawhy doctor --job ,");
  assert_contains(shell("numawhy doctor --user no-such-user").err, "no user named");
}

TEST(a_job_on_other_nodes_gets_no_verdict) {
  Text id = job_id(4);
  start_job(
      "SLURM_JOB_ID=%s SLURM_JOB_NUM_NODES=3 'SLURM_JOB_NODELIST=cn[1-3]' SLURMD_NODENAME=cn1 "
      "victim sleep",
      id.s);
  Outcome outcome = shell("numawhy doctor --job %s", id.s);
  assert_int_equal(outcome.status, 3);
  assert_contains(outcome.out, "no verdict: the tasks on cn[1-3] (except cn1) were not seen");
  assert_contains(outcome.out, text("\n  srun --jobid=%s --overlap --nodes=3 ", id.s).s);
  start_job("SLURM_JOB_ID=%s SLURM_STEP_ID=0 victim sleep", job_id(5).s);
  expect_no_verdict(text("--job %s,%s.0", id.s, job_id(5).s).s, "other-nodes");
  // That line starts a doctor on each node, which need judge only its own.
  outcome = shell("SLURM_JOB_ID=%s SLURM_JOB_NUM_NODES=3 SLURM_STEP_ID=1 SLURM_STEP_NUM_NODES=3 "
                  "numawhy doctor --job %s",
                  id.s, id.s);
  assert_int_equal(outcome.status, 0);
  assert_contains(outcome.out, "no fault (not seen: other nodes)");
}

TEST(a_launcher_is_judged_by_its_tasks) {
  expect_no_verdict(text("%d", start_job("victim name=srun sleep")).s, "tasks");
  expect_no_verdict(text("%d", start_job("victim name=ssh sleep")).s, "tasks");
  int launcher =
      start_job("sh -c 'printf mpirun >/proc/$$/comm; OMPI_COMM_WORLD_SIZE=8 "
                "OMPI_COMM_WORLD_LOCAL_SIZE=1 victim sleep & trap \"kill $!\" TERM; wait'");
  json_t *document = expect_no_verdict(text("%d", launcher).s, "other-nodes");
  assert_contains(text_at(document, "unseen.0"), "(7 of 8)");
  assert_contains(text_at(document, "cover"), "mpirun <options> numawhy doctor -- <program>");
}

TEST(a_script_whose_work_ran_elsewhere_gets_no_verdict) {
  too_long_for_quick_tests();
  const char *client = scratch_path("bin/ssh"), *looks = scratch_path("script.jsonl"),
             *script = scratch_file("script",
                                    "looks=$1; await() { n=$(($(wc -l <$looks) + $1))\n"
                                    "until [ $(wc -l <$looks) -ge $n ]; do sleep 0.1; done; }\n"
                                    "$2 60 & await 3; sleep 2; await 1; kill $!; wait; await 3\n");
  Outcome outcome = shell(
      "ln -s $(command -v sleep) %s; touch %s; numawhy doctor --force --record %s -- sh %s %s %s",
      client, looks, looks, script, looks, client);
  assert_contains(outcome.err, "no verdict");
  assert_contains(outcome.err, "task");
}

TEST(a_command_that_leaves_its_work_running_gets_no_verdict) {
  Outcome outcome =
      shell("numawhy doctor -- sh -c 'sleep 2; while :; do :; done >/dev/null 2>&1 & echo $!'");
  int left = (int)strtol(outcome.out, NULL, 10);
  assert_true(left > 1);
  kill(left, SIGKILL);
  assert_contains(outcome.err, "no verdict");
}

TEST(a_stopped_job_is_not_a_healthy_one) {
  int job = start_job("victim sleep");
  kill(job, SIGSTOP);
  expect_no_verdict(text("%d", job).s, "stopped");
  Outcome outcome = shell("numawhy doctor %d --format csv", job);
  kill(job, SIGCONT);
  assert_int_equal(outcome.status, 3);
  assert_contains(outcome.err, "no verdict: a process is stopped");
}

TEST(no_list_of_targets_is_cut) {
  enum { MANY = 1100 };
  Text name = text("many%d", getpid());
  int first = start_job("victim name=%s copies=%d sleep", name.s, MANY);
  json_t *document = shell_json(0, "numawhy doctor %s --format json", name.s);
  assert_int_equal(number_at(document, "jobs.0.processes"), MANY + 1);
  assert_int_equal(number_at(document, "jobs.0.pid"), first);
}

TEST_MAIN(RUN_JOBS(a_job_is_found_by_its_id),
          RUN_JOBS(a_task_of_an_array_has_the_name_that_squeue_shows),
          RUN(a_command_that_leaves_its_work_running_gets_no_verdict),
          RUN(processes_are_chosen_in_one_way), RUN_JOBS(a_job_on_other_nodes_gets_no_verdict),
          RUN_JOBS(a_launcher_is_judged_by_its_tasks),
          RUN(a_script_whose_work_ran_elsewhere_gets_no_verdict),
          RUN_JOBS(a_stopped_job_is_not_a_healthy_one), RUN_JOBS(no_list_of_targets_is_cut))
