// The workload that docs/architecture.md shows, built into numawhy-example as that page says.
#include "tests/support/console.h"

#define STRIDE "numawhy-example run stride --threads 1 --size 8MiB --time 0.05"

TEST(it_brings_its_knob_its_metric_its_field_and_its_reason) {
  json_t *result = field(shell_json(0, STRIDE " --stride 16 --format json"), "results.0");
  assert_true(json_is_true(field(result, "verified")) && number_at(result, "knobs.stride") == 16);
  assert_true(json_is_null(field(result, "gbs")) && json_is_null(field(result, "gflops")));
  assert_near(number_at(result, "update_ns"),
              1e9 * number_at(result, "step_seconds") / (MIB / 16.0), 1e-6);
  assert_true(number_at(result, "line_use") == 0.125);
  assert_contains(shell(STRIDE " --stride 16").out, "used of each line: 0.125");
  assert_contains(shell(STRIDE " --format csv").out, "update_ns");
  assert_contains(shell("numawhy-example --help").out, "--stride");
  assert_refused("--stride 0: the minimum is 1", STRIDE " --stride 0");
  assert_refused("runs only on CPUs", STRIDE " --gpu copy");
  json_t *plan = shell_json(0, "numawhy-example plan stride --stride 16 --threads 1 --format json");
  assert_string_equal(text_at(plan, "try.knob"), "stride");
}

TEST(it_borrows_no_model) {
  json_t *plan = shell_json(
      0, "numawhy-example plan stride --machine noctua2 --threads 2 --size 4KiB --format json");
  assert_true(json_is_null(field(plan, "model.limit")) && json_is_null(field(plan, "try")));
}

TEST(the_lowest_wins) {
  json_t *run = shell_json(0, STRIDE " --sweep stride=1,64,4096 --format json");
  double best = number_at(run, "best.update_ns");
  for (int i = 0; i < 3; i++)
    assert_true(best <= number_at(run, text("results.%d.update_ns", i).s));
  assert_true(best ==
              number_at(run, text("results.%d.update_ns", (int)number_at(run, "best.result")).s));
}

TEST(it_has_a_screen_and_recordings_that_others_can_play) {
  const char *recording = scratch_path("stride.jsonl");
  Console *console = console_open(
      100, 36, "exec numawhy-example stride --threads 1 --size 1MiB --record %s", recording);
  console_expect(console, "▸ stride");
  console_expect(console, "Trials ns");
  console_type(console, "4");
  console_expect(console, "used of each line");
  console_type(console, "w");
  console_expect(console, "▸ axpy");
  console_quit(console);
  console = console_open(100, 36, "exec numawhy-example replay %s", recording);
  console_expect(console, "  stride  ");
  console_expect(console, " ns ");
  console_quit(console);
  console = console_open(100, 36, "exec numawhy replay %s", recording);
  console_expect(console, "▸ axpy");
  assert_lacks(console->screen, "skipped");
  console_quit(console);
}

TEST_MAIN(RUN(it_brings_its_knob_its_metric_its_field_and_its_reason), RUN(it_borrows_no_model),
          RUN(the_lowest_wins), RUN(it_has_a_screen_and_recordings_that_others_can_play))
