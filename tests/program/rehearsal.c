// A lesson without a terminal, from a recording, and from one of its steps on.
#include "tests/support/console.h"

#define NEXT "\033[6~"
#define BACK "\033[5~"

// Its claims are of a factor of 30 or more, and of one thread.
static const char *own_lesson(void) {
  return scratch_file("own.ini",
                      "title = Own\n"
                      "[Few flops]\nthreads = 1\nsize = 4096\nthen = It has {gflops}.\n"
                      "[Many]\nflops = 4096\nask = Why?\nanswer = Because.\nexpect = slower\nthen "
                      "= After {rate 1}.\n"
                      "[A sweep]\nsweep = flops = 2, 4096\nthen = The best is {best}.\n");
}

TEST(a_check_tells_which_claims_hold) {
  json_t *report =
      shell_json(0, "numawhy lesson %s --check --time 0.2 --format json </dev/null", own_lesson());
  assert_true(json_is_true(field(report, "holds")));
  assert_string_equal(text_at(report, "steps.0.claim"), "none");
  assert_contains(text_at(report, "steps.0.conclusion"), " GFLOP/s.");
  assert_string_equal(text_at(report, "steps.1.claim"), "holds");
  assert_string_equal(text_at(report, "steps.1.source"), "measured");
  assert_contains(text_at(report, "steps.2.conclusion"), "The best is flops 2, at ");
  Outcome outcome =
      shell("numawhy lesson %s --check --time 0.1",
            scratch_file("wrong.ini",
                         "[a]\nthreads = 1\nsize = 4096\n[b]\nflops = 4096\nexpect = faster\n"
                         "otherwise = Alas.\n[c]\nflops = 2\npin = 127\n"));
  assert_int_equal(outcome.status, 1);
  assert_contains(outcome.out, " 2 b: FAILS\n   Here ");
  assert_contains(outcome.out, "Alas.");
  if (!machine_cpu(this_machine(), 127))
    assert_contains(outcome.out, " 3 c: NOT TESTED\n   It has no rate: --pin 127");
}

TEST(a_sweep_goes_by_the_steps_figure) {
  const char *file =
      scratch_file("by.ini", "[a]\nby = gflops\nsweep = flops = 2, 2048, 4096\nthen = {best}\n");
  assert_contains(shell("numawhy lesson %s --check --machine noctua2", file).out,
                  "flops 2048 (among equals), at 5017 GFLOP/s");
  assert_lacks(shell("numawhy run axpy --size 4096 --time 0.01 --sweep flops=2,64").out, "BEST");
}

TEST(a_check_on_a_model_says_so) {
  static const char *const whole[] = {"caches",  "latency", "roofline",
                                      "stencil", "sharing", "imbalance"};
  for (int i = 0; i < COUNT_OF(whole); i++)
    assert_int_equal(shell("numawhy lesson %s --check --machine noctua2", whole[i]).status, 0);
  assert_refused("needs several NUMA nodes", "numawhy lesson axpy --check --machine 'core:4 pu:1'");
  assert_contains(
      shell("numawhy lesson axpy --check --machine noctua2").out,
      "Claims that hold: 8. That fail: 0. Steps not tested: 0. The figures are modelled.");
  Outcome outcome = shell("numawhy lesson gemm --check --machine noctua2");
  assert_int_equal(outcome.status, 1);
  assert_contains(outcome.out, "The model has no figure for the plain loops.");
}

TEST(the_shipped_recordings_have_their_findings) {
  assert_int_equal(shell("numawhy lesson amdahl --check && numawhy lesson slurm --check").status,
                   0);
  Outcome outcome = shell("numawhy lesson %s --check",
                          scratch_file("job.ini", "[a]\nrecording = slurm-crowded\nexpect = finds "
                                                  "nothing\n[b]\nexpect = finds shared-cpu\n"));
  assert_contains(outcome.out, "The recording does not show a healthy job.");
  assert_contains(outcome.out, "The recording lacks the finding shared-cpu.");
}

TEST(a_rehearsal_plays_as_the_lesson_with_its_figures) {
  const char *recording = scratch_path("rehearsal.jsonl");
  Text rehearsed = text("%s", shell("numawhy lesson %s --check --time 0.2 --record %s | grep /s",
                                    own_lesson(), recording)
                                  .out);
  assert_contains(rehearsed.s, "The best is");
  assert_string_equal(
      shell("numawhy lesson %s --check --replay %s | grep /s", own_lesson(), recording).out,
      rehearsed.s);
  Console *console =
      console_open(80, 24, "exec numawhy lesson %s --replay %s", own_lesson(), recording);
  console_expect(console, "It has ");
  assert_contains(console->screen, " REPLAY ");
  assert_string_equal(shell("ls /proc/%d/task | wc -l", console->pid).out, "1\n"); // nothing runs
  console_type(console, NEXT);
  console_expect(console, "Press → to see it");
  assert_lacks(console->screen, "Because.");
  assert_lacks(console->screen, "WHY");
  console_type(console, NEXT);
  console_expect(console, "After ");
  assert_contains(console->screen, "Because.");
  console_type(console, NEXT);
  console_expect(console, "The best is flops 2, at ");
  console_type(console, BACK);
  console_expect(console, "Because.");
  console_quit(console);
  Outcome outcome = shell("numawhy lesson caches --replay %s --check", recording);
  assert_int_equal(outcome.status, 1);
  assert_contains(outcome.out, "the recording has no trial with these settings");
}

TEST(a_lesson_starts_at_a_step_and_knows_the_earlier_figures) {
  Console *console = console_open(80, 24, "exec numawhy lesson axpy --machine noctua2 --step 7");
  console_expect(console, "7/9  A static schedule");
  console_expect(console, "One thread had 37.1 GB/s");
  console_quit(console);
  console = console_open(80, 24, "exec numawhy lesson %s --step 2", own_lesson());
  console_expect(console, "2/3  Many");
  console_type(console, NEXT);
  console_expect(console, " SO   After ");
  assert_lacks(console->screen, "After ?");
  console_quit(console);
}

TEST(options_that_do_not_go_together_are_refused) {
  static const char *const cases[][2] = {
      {"caches --step 7", "the lesson has the steps 1 to 6"},
      {"caches --step 2 --check", "takes no --step"},
      {"caches --time 1", "--time goes with --check"},
      {"--check", "needs the name or the file of a lesson"},
      {"caches --check --machine noctua2 --record x", "nothing to record"},
      {"slurm --check --record x", "nothing to record"},
      {"caches --replay absent.jsonl", "absent.jsonl: No such file"},
      {"caches", "use 'numawhy lesson --check'"}};
  for (int i = 0; i < COUNT_OF(cases); i++)
    assert_refused(cases[i][1], "numawhy lesson %s", cases[i][0]);
}

TEST_MAIN(RUN(a_sweep_goes_by_the_steps_figure), RUN(a_check_tells_which_claims_hold),
          RUN(a_check_on_a_model_says_so), RUN(the_shipped_recordings_have_their_findings),
          RUN(a_rehearsal_plays_as_the_lesson_with_its_figures),
          RUN(a_lesson_starts_at_a_step_and_knows_the_earlier_figures),
          RUN(options_that_do_not_go_together_are_refused))
