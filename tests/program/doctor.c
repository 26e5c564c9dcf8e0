// The doctor's commands, its recordings, and jobs that misbehave. Other load changes none of this.
#include "tests/support/console.h"
#include "tests/support/patient.h"

#include <signal.h>
#include <sys/wait.h>

TEST(a_program_runs_as_if_the_doctor_were_not_there) {
  Outcome outcome = shell(
      "echo in | numawhy doctor -- sh -c 'cat; echo \"$OMP_NUM_THREADS\"; echo err >&2; exit 7'");
  assert_int_equal(outcome.status, 7);
  assert_string_equal(outcome.out, "in\n\n");
  assert_contains(outcome.err, "err\nnumawhy doctor: no verdict");
  assert_int_equal(shell("exec numawhy doctor -- sh -c 'kill -USR2 $$'").status, 128 + SIGUSR2);
  assert_int_equal(shell("numawhy doctor -- no-such-program").status, 127);
  assert_int_equal(shell("numawhy doctor -- sh -c 'trap \"exit 9\" TERM; kill -TERM $PPID; while "
                         ":; do sleep 0.1; done'")
                       .status,
                   9);
  static const char masks[] = "grep -E 'Sig(Blk|Ign)' /proc/self/status";
  Text alone = text("%s", shell("%s", masks).out);
  assert_string_equal(shell("numawhy doctor --record %s -- %s", scratch_path("masks"), masks).out,
                      alone.s);
}

TEST(a_host_that_cannot_be_judged_is_not_taken_for_fine) {
  const char *sound = scratch_path("sound.jsonl"), *brief = scratch_path("brief.jsonl");
  assert_int_equal(shell("numawhy doctor --record %s %d", sound, start_job("victim sleep")).status,
                   0);
  Outcome outcome = shell(
      "head -2 %s | sed 's/\"name\":\"%s\"/\"name\":\"other\"/' >%s; numawhy doctor --from %s %s",
      sound, this_machine()->name, brief, sound, brief);
  assert_contains(outcome.out, "The job on other");
  assert_int_equal(outcome.status, 3);
}

TEST(files_are_not_overwritten_without_force) {
  const char *path = scratch_file("precious", "mine"), *marker = scratch_path("ran");
  assert_refused("--force", "numawhy doctor --out %s --record %s %d", path, marker, getpid());
  assert_refused("--force", "numawhy run axpy --size 1 --record %s", path);
  assert_refused("%", "numawhy doctor --out a%%x %d", getpid());
  assert_string_equal(shell("cat %s; test -e %s || echo ' alone'", path, marker).out,
                      "mine alone\n");
  assert_int_equal(shell("numawhy run axpy --size 1 --time 0.01 --record %s --force", path).status,
                   0);
}

TEST(a_recording_keeps_the_matrix_and_the_solve) {
  const char *path = scratch_path("solve.jsonl");
  json_t *result = field(
      shell_json(0,
                 "numawhy run bicgstab --mesh plate --size 800 --time 1 --format json --record %s",
                 path),
      "results.0");
  Console *console = console_open(120, 36, "exec numawhy replay %s", path);
  console_expect(console, " REPLAY ");
  console_type(console, " ]]]]4");
  console_expect(console,
                 text("residual, %.0f iterations", number_at(result, "solver.iterations")).s);
  console_expect(console, "exact 0.366787");
  console_expect(console, " dense  rank   ≤");
  console_quit(console);
}

TEST(a_recording_plays_up_to_its_cut) {
  const char *whole = scratch_path("whole.jsonl"), *cut = scratch_path("cut.jsonl");
  assert_int_equal(shell("numawhy run gemm --size 200 --threads 2 --pin stacked --time 2 --record "
                         "%s && head -c -100 %s >%s",
                         whole, whole, cut)
                       .status,
                   0);
  json_t *document = shell_json(1, "numawhy doctor --from %s --format json", cut);
  assert_contains(text_at(document, "unseen.0"), "cut short");
  Console *console = console_open(100, 30, "exec numawhy replay %s", cut);
  console_expect(console, " REPLAY ");
  console_type(console, " ]]]]");
  console_expect(console, "2 threads share");
  console_expect(console, "GFLOP/s");
  console_type(console, "p[[[[");
  console_expect(console, "paused  0:00");
  console_type(console, ">> ");
  console_expect(console, "end ");
  assert_contains(console->screen, "pin stacked");
  console_quit(console);
  assert_refused("not a recording", "numawhy replay %s", scratch_file("text", "hello\n"));
  Outcome damaged =
      shell("sed '3s/.*/nonsense/' %s >%s; numawhy doctor --from %s /dev/null", whole, cut, cut);
  assert_int_equal(damaged.status, 1);
  assert_contains(damaged.out, "line 3: not JSON");
  assert_contains(damaged.out, "/dev/null: not a regular file");
  assert_contains(shell("numawhy doctor --from %s $(seq -f /dev/null/%%g 9)", whole).out,
                  "There are more notes, which are not listed");
  assert_refused("format is 2", "sed '1s/\"format\":1/\"format\":2/' %s >%s; numawhy replay %s",
                 whole, cut, cut);
}

TEST(what_cannot_be_seen_is_said) {
  Outcome outcome = shell("numawhy doctor 4194999");
  assert_int_equal(outcome.status, 3);
  assert_contains(outcome.err, "no process 4194999");
  assert_int_equal(shell("numawhy watch no-such-name").status, 3);
  int brief = start_job("victim busy");
  const char *looks = scratch_path("ending.jsonl");
  // It ends between the doctor's first look and its verdict.
  int doctor = spawn("numawhy doctor %d --record %s >/dev/null", brief, looks);
  stop_after_first_look(doctor, looks);
  kill(brief, SIGKILL);
  waitid(P_PID, (id_t)brief, &(siginfo_t){0}, WEXITED | WNOWAIT);
  kill(doctor, SIGCONT);
  assert_int_equal(await_exit(doctor), 3);
  outcome = shell("numawhy doctor %d", brief); // we have not waited for it
  assert_contains(outcome.err, "zombie");
  assert_refused("takes no --pin", "numawhy doctor --pin cores");
}

TEST(churn_and_exec_are_survived) {
  expect_health(start_job("victim churn"), 1);
  end_jobs(NULL);
  const char *looks = scratch_path("exec.jsonl");
  const char *job =
      scratch_file("exec.sh", "until [ -s $1 ] && [ $(wc -l <$1) -ge 2 ]\ndo sleep 0.1; done\n"
                              "exec victim busy\n");
  json_t *document = shell_json(0, "numawhy doctor --format json --record %s -- %s sh %s %s 2>&1",
                                looks, until_seen("\"busy\":true", looks).s, job, looks);
  assert_string_equal(text_at(document, "processes.0.name"), "victim");
}

TEST_MAIN(RUN_JOBS(a_program_runs_as_if_the_doctor_were_not_there),
          RUN_JOBS(a_host_that_cannot_be_judged_is_not_taken_for_fine),
          RUN_JOBS(files_are_not_overwritten_without_force),
          RUN_JOBS(a_recording_keeps_the_matrix_and_the_solve),
          RUN_JOBS(a_recording_plays_up_to_its_cut), RUN_JOBS(what_cannot_be_seen_is_said),
          RUN_JOBS(churn_and_exec_are_survived))
