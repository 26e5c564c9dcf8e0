// tune, from the outside. Its scripts print a figure of their own, so no result hangs on a time.
#include "tests/support/process.h"

#include <signal.h>
#include <sys/stat.h>

#define BY_RATE "--metric 'rate ([0-9.,]+)'"

static const char *script(const char *name, const char *body) {
  const char *path = scratch_file(name, text("#!/bin/sh\n%s\n", body).s);
  chmod(path, S_IRWXU);
  return path;
}

static json_t *result_with(json_t *document, const char *knob, int count) {
  json_t *result;
  size_t index;
  json_array_foreach (field(document, "results"), index, result)
    if (json_integer_value(json_object_get(field(result, "knobs"), knob)) == count) return result;
  check(false, "no result has %s %d", knob, count);
  return NULL;
}

TEST(it_names_the_winner_and_its_line_gives_that_figure) {
  const char *path = script("it's mine", "echo \"rate $((1000 * ${OMP_NUM_THREADS:-1})),000 $1\"");
  json_t *tuned = shell_json(
      0, "numawhy tune --format json " BY_RATE " --sweep threads=2,3 -- \"%s\" 'a  b'", path);
  assert_string_equal(text_at(tuned, "kind"), "tune");
  assert_int_equal(number_at(tuned, "best.knobs.threads"), 3);
  assert_int_equal(number_at(tuned, "best.metric"), 3000000);
  assert_near(number_at(tuned, "best.gain"), 3, 1e-9);
  assert_true(number_at(tuned, "best.seconds") > 0);
  assert_true(json_is_false(field(tuned, "results.1.failed")));
  Text line = text("%s", text_at(tuned, "best.line"));
  assert_string_equal(shell("%s", line.s).out, "rate 3000,000 a  b\n");

  Outcome page = shell("numawhy tune " BY_RATE " --sweep threads=1,2,3 -- \"%s\"", path);
  assert_contains(page.err, "will run this command many times");
  assert_contains(page.err, " left\n");
  assert_contains(page.out, "speed-up over threads");
  assert_contains(page.out, "FASTEST  threads 3: 3,000,000");
  assert_contains(page.out, "\n\nOMP_NUM_THREADS=3 '");
}

TEST(a_lower_figure_can_be_the_better) {
  const char *path = script("timed", "echo \"Elapsed time: ${OMP_NUM_THREADS:-4}.5D+00\"");
  json_t *tuned = shell_json(
      0, "numawhy tune --format json --metric 'time: (\\S+)' --sweep threads=1,8 -- %s", path);
  assert_near(number_at(tuned, "best.metric"), 1.5, 1e-9);
  tuned = shell_json(0,
                     "numawhy tune --format json --metric ': \\d' --better higher "
                     "--sweep threads=1,8 -- %s",
                     path);
  assert_near(number_at(tuned, "best.metric"), 8.5, 1e-9);
}

TEST(without_a_lead_the_answer_is_the_command_as_given) {
  json_t *tuned = shell_json(0, "numawhy tune --format json " BY_RATE " -- echo rate 7");
  assert_string_equal(text_at(tuned, "best.line"), "echo rate 7");
  assert_true(json_is_true(field(tuned, "best.as_given")));
  assert_near(number_at(tuned, "best.gain"), 1, 0);
}

TEST(a_knob_that_is_fixed_holds_in_every_run) {
  const char *path = script("noting", "echo $1 $OMP_WAIT_POLICY >>\"$0.seen\"; echo rate 1");
  shell_json(0, "numawhy tune --format json " BY_RATE " --ranks 3 --wait passive -- %s {ranks}",
             path);
  assert_string_equal(shell("sort -u %s.seen", path).out, "3 passive\n");
}

TEST(a_run_that_fails_never_wins) {
  const char *path = script("failing", "echo rate ${OMP_NUM_THREADS:-1}; case $OMP_NUM_THREADS in "
                                       "3) exit 3;; 4) kill -SEGV $$;; esac");
  json_t *tuned =
      shell_json(0, "numawhy tune --format json " BY_RATE " --sweep threads=2,3,4 -- %s", path);
  assert_int_equal(number_at(tuned, "best.knobs.threads"), 2);
  assert_true(json_is_true(field(result_with(tuned, "threads", 3), "failed")));
  assert_true(json_is_null(field(result_with(tuned, "threads", 3), "seconds")));
  assert_contains(text_at(result_with(tuned, "threads", 4), "remark"), "Segmentation fault");
  tuned = shell_json(
      0, "numawhy tune --format json " BY_RATE " --ok-status 0,3 --sweep threads=2,3,4 -- %s",
      path);
  assert_int_equal(number_at(tuned, "best.knobs.threads"), 3);

  Outcome given = shell("numawhy tune -- sh -c 'echo no such input >&2; exit 5'");
  assert_int_equal(given.status, 1);
  assert_contains(given.err, "| no such input");
  assert_contains(given.err, "--ok-status 5");
  assert_lacks(given.out, "FASTEST");
}

TEST(nor_does_one_that_did_no_work) {
  too_long_for_quick_tests();
  const char *path = script("shirking", "[ \"$OMP_NUM_THREADS\" = 2 ] && exit; sleep 1; seq 40");
  json_t *tuned =
      shell_json(0, "numawhy tune --format json --rounds 1 --sweep threads=2 -- %s", path);
  assert_contains(text_at(result_with(tuned, "threads", 2), "remark"), "did no work");
  assert_true(json_is_true(field(tuned, "best.as_given")));

  path =
      script("stopping", "[ \"$OMP_NUM_THREADS\" ] && echo ERROR: no && exit; sleep 1; echo done");
  tuned = shell_json(0, "numawhy tune --format json --rounds 1 --sweep threads=64 -- %s", path);
  assert_contains(text_at(result_with(tuned, "threads", 64), "remark"), "Last output: ERROR: no");
  // One that is truly faster prints fewer heartbeats.
  path = script("beating", "n=30; [ \"$OMP_NUM_THREADS\" ] && n=4\n"
                           "for i in $(seq $n); do echo busy; sleep 0.04; done; echo done");
  tuned = shell_json(0, "numawhy tune --format json --rounds 1 --sweep threads=64 -- %s", path);
  assert_true(json_is_false(field(result_with(tuned, "threads", 64), "failed")));

  path = script("resuming", "[ -e \"$0.done\" ] && exit; sleep 1; seq 40; touch \"$0.done\"");
  Outcome second = shell("numawhy tune -- %s", path);
  assert_int_equal(second.status, 1);
  assert_contains(second.err, "--prepare");
  assert_int_equal(
      shell("numawhy tune --rounds 1 --threads 1 --prepare 'rm -f %s.done' -- %s", path, path)
          .status,
      0);
  Outcome unprepared = shell("numawhy tune --prepare 'echo full >&2; exit 9' -- %s", path);
  assert_int_equal(unprepared.status, 2);
  assert_contains(unprepared.err, "--prepare ended with status 9");
}

TEST(every_run_gets_the_same_input) {
  const char *path = script("summing", "cksum >>\"$0.sums\"; echo rate ${OMP_NUM_THREADS:-1}"),
             *input = scratch_path("input");
  Text tune = text("numawhy tune --format json " BY_RATE " --sweep threads=2 -- %s", path);
  shell("seq 200000 >%s", input);
  assert_contains(text_at(shell_json(0, "%s <%s", tune.s, input), "best.line"),
                  text(" < %s", input).s);
  assert_contains(text_at(shell_json(0, "(sleep 0.3; cat %s) | %s", input, tune.s), "notes.0"),
                  "the same standard input");
  assert_between(strtol(shell("wc -l <%s.sums", path).out, NULL, 10), 16, 100);
  Text expected = text("%s", shell("cksum <%s", input).out);
  assert_string_equal(shell("sort -u %s.sums", path).out, expected.s);
  // One that nobody reads need not end.
  assert_int_equal(shell("yes | numawhy tune " BY_RATE " -- echo rate 1").status, 0);
}

TEST(it_sees_whether_the_threads_obey) {
  too_long_for_quick_tests();
  if (idset_count(&this_machine()->usable) < 2) skip();
  const char *tune = "OMP_NUM_THREADS=1 numawhy tune --format json --rounds 1 --sweep threads=2 --";
  json_t *tuned = shell_json(0, "%s steps 5 0 100 100", tune);
  assert_true(json_is_true(field(result_with(tuned, "threads", 2), "took_effect")));
  tuned = shell_json(0, "%s tunable option 400", tune);
  assert_true(json_is_false(field(result_with(tuned, "threads", 2), "took_effect")));
  assert_int_equal(number_at(result_with(tuned, "threads", 2), "threads_seen"), 1);
  assert_true(json_is_true(field(tuned, "best.as_given")));
  assert_contains(text_at(tuned, "notes.0"), "{threads}");
  json_t *two =
      result_with(shell_json(0, "%s tunable option 800 -t {threads}", tune), "threads", 2);
  assert_int_equal(number_at(two, "threads_seen"), 2);
  assert_contains(text_at(two, "line"), "tunable option 800 -t 2");
}

TEST(open_mpi_is_kept_within_our_mask) {
  const IdSet *usable = &this_machine()->usable;
  int second = idset_next(usable, idset_next(usable, -1));
  if (second < 0 || shell("command -v mpirun.openmpi").status) skip();
  const char *path = script("masked", "taskset -pc $$ | cut -d: -f2 >>\"$0.masks\"; echo rate 1");
  shell_json(0,
             "taskset -c %d numawhy tune --format json --rounds 1 " BY_RATE
             " -- mpirun.openmpi --allow-run-as-root -n 1 %s",
             second, path);
  assert_string_equal(shell("sort -u %s.masks", path).out, text(" %d\n", second).s);
}

static void await_file(const char *path) {
  for (double limit = clock_now() + patience_seconds(); access(path, F_OK); pause_for(0.02))
    check(clock_now() < limit, "%s has not come", path);
}

static void assert_all_end(const char *pids) {
  for (double limit = clock_now() + patience_seconds();
       !shell("for pid in $(cat %s); do grep -qs '^State:.[^Z]' /proc/$pid/status && exit; done; "
              "exit 1",
              pids)
            .status;
       pause_for(0.05))
    check(clock_now() < limit, "a process of %s is left", pids);
}

// Its third run starts a process that leaves its session and one that ignores SIGTERM, and hangs.
TEST(stopped_in_any_way_it_leaves_nothing_and_prints_what_it_has) {
  too_long_for_quick_tests();
  static const int signals[] = {SIGTERM, SIGHUP, SIGKILL};
  const char *path = script("hanging", "echo rate 1; [ \"$OMP_NUM_THREADS\" ] || exit 0\n"
                                       "(setsid sleep 600 & echo $! >$0.new)\n"
                                       "(trap '' TERM; exec sleep 600) & echo $! $$ >>$0.new\n"
                                       "mv $0.new $0.pids; wait");
  Text pids = text("%s.pids", path);
  for (int i = 0; i < COUNT_OF(signals); i++) {
    unlink(pids.s);
    int pid = spawn("numawhy tune --format json " BY_RATE " "
                    "--sweep threads=2 -- sh -c 'sleep 1; exec %s' >%s.json 2>/dev/null",
                    path, path);
    await_file(pids.s);
    kill(pid, signals[i]);
    assert_int_equal(await_exit(pid), 128 + signals[i]);
    assert_all_end(pids.s);
    if (signals[i] == SIGKILL) continue;
    json_t *tuned = shell_json(0, "cat %s.json", path);
    assert_true(json_is_false(field(tuned, "complete")));
    assert_true(json_is_true(field(tuned, "best.as_given")));
  }
}

TEST(a_clear_loser_and_a_run_past_the_budget_are_stopped) {
  const char *path = script("slow", "[ \"$OMP_NUM_THREADS\" ] && exec sleep 600; echo rate 1");
  json_t *tuned =
      shell_json(0, "numawhy tune --format json " BY_RATE " --sweep threads=2 -- %s", path);
  assert_string_equal(text_at(result_with(tuned, "threads", 2), "remark"), "stopped early");
  assert_true(json_is_null(field(result_with(tuned, "threads", 2), "seconds")));
  tuned = shell_json(1, "numawhy tune --format json --budget 0.3s -- sleep 600");
  assert_true(json_is_null(field(tuned, "best")));
  assert_contains(text_at(tuned, "notes.0"), "--budget");
}

TEST(a_dry_run_runs_nothing) {
  const char *mark = scratch_path("mark");
  Outcome plan = shell("numawhy tune --dry-run --prepare 'touch %s' -- touch %s", mark, mark);
  assert_int_equal(plan.status, 0);
  assert_contains(plan.out, "MALLOC_TRIM_THRESHOLD_=");
  assert_contains(plan.out, "Nothing has run");
  Outcome listed = shell("OMP_NUM_THREADS=1 numawhy tune --dry-run --format json -- true");
  assert_contains(listed.out, "OMP_NUM_THREADS=1 numawhy tune -- true\"");
  assert_contains(listed.out, "\"took_effect\": null");
  assert_null(strstr(listed.out, "\"took_effect\": true"));
  assert_int_not_equal(access(mark, F_OK), 0);
}

TEST(bad_requests_are_refused_before_anything_runs) {
  static const char *const cases[][2] = {
      {"", "needs a command"},
      {"--", "a command must follow"},
      {"true", "put -- before"},
      {"-- no-such-program", "no such command"},
      {"--budget soon -- true", "expected a time"},
      {"--budget 0 -- true", "expected a time"},
      {"--ok-status 300 -- true", "from 0 to 255"},
      {"--metric 'x=(.*)' -- true", "needs --better higher or --better lower"},
      {"--metric '(.*) ms/step' -- true", "needs --better higher or --better lower"},
      {"--metric 'rate (' -- true", "--metric rate ("},
      {"--better lower -- true", "can only be used with --metric"},
      {"--sweep schedule=static -- true", "not a knob of your program"},
      {"--sweep wait=pasive -- true", "did you mean passive"},
      {"--sweep threads=0 -- true", "expected a count"},
      {"--ranks 2 -- true", "{ranks}"},
      {"--pin 9999 -- true", "--pin 9999"},
      {"--schedule static -- true", "no such knob"}};
  for (int i = 0; i < COUNT_OF(cases); i++)
    assert_refused(cases[i][1], "numawhy tune %s", cases[i][0]);
  assert_refused("for your own program", "numawhy axpy --wait passive");
  assert_refused("no such knob", "numawhy run axpy --wait passive");
  assert_refused("either a workload", "numawhy axpy -- true");
  assert_refused("needs a terminal", "numawhy -- true");
}

TEST_MAIN(RUN(it_names_the_winner_and_its_line_gives_that_figure),
          RUN(a_lower_figure_can_be_the_better),
          RUN(without_a_lead_the_answer_is_the_command_as_given),
          RUN(a_knob_that_is_fixed_holds_in_every_run), RUN(a_run_that_fails_never_wins),
          RUN(nor_does_one_that_did_no_work), RUN(every_run_gets_the_same_input),
          RUN(it_sees_whether_the_threads_obey), RUN(open_mpi_is_kept_within_our_mask),
          RUN(stopped_in_any_way_it_leaves_nothing_and_prints_what_it_has),
          RUN(a_clear_loser_and_a_run_past_the_budget_are_stopped), RUN(a_dry_run_runs_nothing),
          RUN(bad_requests_are_refused_before_anything_runs))
