// explain as a command: it leaves the program alone, says what it cannot see, and is replayed.
#include "tests/support/console.h"
#include "tests/support/explained.h"

#include <signal.h>

#define FORBID_PERF "forbid EPERM perf_event_open "

TEST(the_program_notices_nothing) {
  Outcome alone = shell("unruly");
  const char *expected = text_intern(alone.out);
  assert_int_equal(alone.status, 42);
  EACH_SAMPLER (sampler)
    for (const char *const *program = (const char *[]){"unruly", "unruly_static", NULL}; *program;
         program++) {
      Outcome sampled = shell("numawhy explain --sampler %s -- %s", *sampler, *program);
      assert_string_equal(sampled.out, expected);
      assert_int_equal(sampled.status, 42);
      assert_contains(sampled.err, "VERDICT");
    }
}

TEST(streams_signals_and_status_pass_through) {
  EACH_SAMPLER (sampler) {
    Outcome outcome = shell(
        "echo in | numawhy explain --sampler %s -- sh -c 'cat; ls /proc/$$/fd; exit 9'", *sampler);
    const char *sampled = text_intern(outcome.out);
    assert_int_equal(outcome.status, 9);
    assert_string_equal(sampled, shell("echo in | sh -c 'cat; ls /proc/$$/fd; exit 9'").out);
    assert_int_equal(
        shell("numawhy explain --sampler %s -- sh -c 'kill -TERM $$'", *sampler).status,
        128 + SIGTERM);
  }
  assert_int_equal(shell("numawhy explain -- no-such-program").status, 127);
  const char *environment = text_intern(shell("env -u _ env").out);
  assert_string_equal(shell("env -u _ numawhy explain --sampler perf -- env").out, environment);
}

TEST(the_preloaded_library_keeps_others_and_stays_on_this_node) {
  if (!getenv("NUMAWHY_OPTIMISED")) skip(); // a sanitizer allows no library before its own
  assert_contains(
      shell("LD_PRELOAD=libm.so.6 numawhy explain --sampler preload -- printenv LD_PRELOAD").out,
      ":libm.so.6");
  const char *sbatch = scratch_path("sbatch"); // only its name matters
  assert_lacks(
      shell("cp /usr/bin/env %s && numawhy explain --sampler preload -- %s | grep LD_PRELOAD",
            sbatch, sbatch)
          .out,
      "/proc/");
  scratch_file("checked.c", "#include <stdlib.h>\n"
                            "int main(void) { char guarded[9]; free(malloc(2 << 20)); return "
                            "mblen(guarded, 0) * 0 + 5; }");
  assert_int_equal(shell("cd %s; cc -fno-builtin -fsanitize=address checked.c && setarch -R "
                         "numawhy explain --sampler preload -- ./a.out",
                         scratch_path("."))
                       .status,
                   5);
}

TEST(the_choice_of_sampler_is_automatic) {
  const char *report = scratch_path("report.json");
  json_t *document = shell_json(
      0,
      FORBID_PERF "numawhy explain --format json --out %s -- steps 1 0 300 300 >/dev/null; cat %s",
      report, report);
  assert_string_equal(text_at(document, "kind"), "explain");
  assert_string_equal(text_at(document, "program.sampler"), "preload");
  assert_refused("perf's events cannot be used",
                 FORBID_PERF "numawhy explain --sampler perf -- echo ran");
  assert_contains(shell("numawhy explain -- true").err, "taken by perf");
}

TEST(too_few_samples_give_unknown) {
  EACH_SAMPLER (sampler) {
    Explained run = explained(*sampler, "steps 1 20 20 5");
    for (const char *const *name =
             (const char *[]){"serial_share", "balance", "efficiency", "bound", NULL};
         *name; name++)
      assert_true(json_is_null(field(run.program, *name)));
    assert_true(json_is_null(field(run.document, "verdict")));
    assert_string_equal(inside_findings(run.document).s, "");
    assert_int_equal(number_at(run.program, "exit_status"), 0);
  }
  assert_contains(shell("numawhy explain --sampler preload -- unruly_static").err,
                  "cannot sample a static program");
}

TEST(a_recording_gives_the_same_answer_and_holds_no_argument) {
  const char *recording = scratch_path("run.jsonl"), *report = scratch_path("run.json");
  json_t *live =
      json_incref(shell_json(0,
                             "TOKEN=hunter2 numawhy explain --format json --record %s --out %s -- "
                             "sh -c 'memory serial 1' hunter2 >/dev/null; cat %s",
                             recording, report, report));
  assert_int_equal(shell("grep hunter2 %s %s", recording, report).status, 1);
  json_t *replayed =
      json_loads(shell("numawhy explain --format json --from %s", recording).out, 0, NULL);
  static const char *const same[] = {"samples",          "efficiency",     "serial_share",
                                     "hotspots.0.share", "arrays.0.bytes", "wall_seconds"};
  for (int i = 0; i < COUNT_OF(same); i++)
    assert_near(number_at(field(replayed, "program"), same[i]),
                number_at(field(live, "program"), same[i]), 1e-6);
  assert_string_equal(inside_findings(replayed).s, inside_findings(live).s);
  assert_lacks(shell("numawhy doctor --from %s", recording).out, "serial-first-touch");
  json_decref(live);
  json_decref(replayed);

  Console *console = console_open(100, 40, "numawhy replay %s", recording);
  console_expect(console, "Map");
  console_type(console, "]]]]]]]]]]6");
  console_expect(console, "first touch");
  console_quit(console);
}

TEST(a_running_program_is_sampled_for_a_while) {
  int pid = start_job("OMP_NUM_THREADS=2 omp_victim");
  json_t *document =
      json_loads(shell("numawhy explain --time 2 --format json %d", pid).out, 0, NULL);
  assert_true(json_is_true(field(document, "program.attached")));
  assert_true(json_is_null(field(document, "program.exit_status")));
  assert_between(number_at(document, "program.samples"), 100, 1e5);
  assert_between(number_at(document, "program.cpu_seconds"), 0.2,
                 2.1 * number_at(document, "program.wall_seconds"));
  json_decref(document);

  Outcome forbidden = shell(FORBID_PERF "numawhy explain --time 1 %d", pid);
  assert_contains(forbidden.out, "could not be sampled");
  assert_int_not_equal(forbidden.status, 0);

  Console *console = console_open(100, 40, "numawhy watch %d", pid);
  console_expect(console, "Time");
  console_type(console, "4");
  console_expect(console, "Parallel efficiency");
  console_quit(console);
}

TEST(bad_requests_are_refused) {
  assert_refused("explain needs a program", "numawhy explain");
  assert_refused("expected auto, perf or preload", "numawhy explain --sampler pebs -- echo ran");
  assert_refused("only into a program that explain starts", "numawhy explain --sampler preload $$");
  assert_refused("--time is for a job that is already running",
                 "numawhy explain --time 3 -- echo ran");
  assert_refused("--all goes with", "numawhy explain --all");
}

TEST_MAIN(RUN(the_program_notices_nothing), RUN(streams_signals_and_status_pass_through),
          RUN(the_preloaded_library_keeps_others_and_stays_on_this_node),
          RUN(the_choice_of_sampler_is_automatic), RUN(too_few_samples_give_unknown),
          RUN(a_recording_gives_the_same_answer_and_holds_no_argument),
          RUN_JOBS(a_running_program_is_sampled_for_a_while), RUN(bad_requests_are_refused))
