// The sweep's driver and its ranking, on measurements that are made up.
#include "tests/support/process.h"

#include "engine/plan/export.h"
#include "engine/snapshot/comparison.h"
#include "engine/studies/sweep.h"

typedef struct {
  const Machine *machine;
  const double
      *seconds; // of a step, for each measurement in turn; 0 fails its check, and -1 ends it
  Text order;   // the thread counts that were asked for
} Script;

static Snapshot *measure(void *context, const Settings *settings) {
  Script *script = context;
  double seconds = *script->seconds++;
  if (seconds < 0) return NULL;
  Plan plan;
  assert_true(plan_make(script->machine, settings, &plan, &(Error){""}));
  Snapshot *snapshot = snapshot_of_team(script->machine, &plan, plan.threads, PHASE_RUNNING);
  text_add(&script->order, "%d", plan.threads);
  snapshot->explanation.why = text("%g", seconds);
  snapshot->verified = seconds > 0;
  if (seconds > 0) snapshot->rates = rates_of(plan.workload, plan.demand.step, 1, seconds);
  return snapshot;
}

static Results results = {.lock = PTHREAD_MUTEX_INITIALIZER};

// Returns the order of the measurements.
static Text sweep_of(const char *words, const char *axis, int rounds, const double *seconds) {
  Machine *machine = model(SMALL_MACHINE);
  Settings settings = settings_of("%s", words);
  Sweep sweep = sweep_create(&settings, 1, rounds);
  Script script = {machine, seconds};
  assert_true(sweep_add_axis(&sweep, axis, &(Error){""}));
  results_end(&results);
  results_begin(&results, &sweep);
  sweep_run(&results, measure, &script);
  machine_free(machine);
  return script.order;
}

// The values between bars, or the cause of the refusal.
static Text values_of(const char *written) {
  Settings settings = settings_default();
  Sweep sweep = sweep_create(&settings, 1, 1);
  Error error;
  Text values = {""};
  if (sweep_add_axis(&sweep, written, &error))
    for (int i = 0; i < sweep.combinations; i++) text_join(&values, "|", sweep.axes->values[i]);
  else
    values = text("%s", error.text);
  sweep_free(&sweep);
  return values;
}

TEST(only_counts_have_ranges) {
  static const char *const cases[][2] = {{"threads=1-4,8,all", "1|2|3|4|8|all"},
                                         {"threads=2-2;5-6", "2|5|6"},
                                         {"size=1k-1001,1M", "1000|1001|1M"},
                                         {"pin=0-3", "0-3"},
                                         {"device=0-1", "0-1"},
                                         {"eps=1e-4,1e-6", "1e-4|1e-6"}};
  for (int i = 0; i < COUNT_OF(cases); i++)
    assert_string_equal(values_of(cases[i][0]).s, cases[i][1]);
  assert_contains(values_of("threads=8-1").s, "backwards");
  assert_contains(values_of("size=1-1G").s, "1,000,000,000 values");
  assert_contains(values_of("seed=0-2^62").s, "the limit is 10,000");
  assert_contains(values_of("seed=1-9k,1-9k").s, "limit of 10,000");
}

TEST(a_value_with_commas_stays_one_in_the_command) {
  static const char *const axes[] = {"pin=0,1;", "pin=0,1;1,0"};
  Machine *machine = model(SMALL_MACHINE);
  for (int i = 0; i < COUNT_OF(axes); i++) {
    Settings settings = settings_default();
    Sweep sweep = sweep_create(&settings, 1, 1);
    assert_true(sweep_add_axis(&sweep, axes[i], &(Error){""}));
    TextStream line;
    sweep_export_command(machine, &sweep, 1, false, text_open(&line));
    assert_contains(text_close_interned(&line), text("--sweep '%s'", axes[i]).s);
    sweep_free(&sweep);
  }
  machine_free(machine);
}

TEST(rounds_alternate_and_the_median_round_stands_for_all) {
  assert_string_equal(
      sweep_of("axpy size=1000", "threads=1,2", 3, (double[]){9, 2, 4, 2.01, 5, 2.02}).s, "121212");
  assert_true(results.list[0]->rates.step_seconds == 5 && !results.list[0]->interrupted);
  assert_string_equal(results.list[0]->explanation.why.s, "5");
  Ranking ranking = results_rank(&results);
  assert_true(ranking.best == 1 && ranking.runner_up == 0 && !ranking.by_time);
  assert_near(ranking.lead, 5 / 2.01 - 1, 1e-9);
  assert_contains(results_verdict(&results).s, "exceeds the noise");
}

TEST(a_lead_within_the_noise_is_said_to_be) {
  sweep_of("axpy size=1000", "threads=1,2", 3, (double[]){1, 1.5, 2, 2.1, 3, 2.5});
  assert_contains(results_verdict(&results).s, "is within the noise");
}

TEST(a_setting_that_failed_once_never_wins) {
  sweep_of("axpy size=1000", "threads=1,2,3", 3, (double[]){1, 2, 3, 0, 2, 3, 1, 2, 3});
  assert_true(!results.list[0]->verified && results_rank(&results).best == 1);
}

TEST(a_sweep_that_is_ended_keeps_what_it_has) {
  sweep_of("axpy size=1000", "threads=1,2", 2, (double[]){1, 2, 1, -1});
  assert_true(results.finished == 3 && !results.list[0]->interrupted &&
              results.list[1]->interrupted);
}

TEST(fewer_bytes_for_the_same_problem_are_ranked_by_time) {
  sweep_of("gemv size=1000", "type=f64,f32", 1, (double[]){1, 0.7});
  assert_true(results.list[0]->rates.gbs > results.list[1]->rates.gbs);
  assert_true(results_rank(&results).best == 1 && results_rank(&results).by_time);
  sweep_of("axpy size=1000", "workload=axpy,gemm", 1, (double[]){1, 2});
  assert_true(results_rank(&results).best < 0);
}

TEST(two_trials_are_compared_by_time_where_a_knob_changes_the_bytes) {
  Settings wide = settings_of("gemv size=1000"), narrow = settings_of("gemv size=1000 type=f32"),
           small = settings_of("gemv size=500 type=f32");
  Contender before = {&wide, &(Rates){.gbs = 40, .step_seconds = 1}, 1000};
  Rates after = {.gbs = 32, .step_seconds = 0.625};
  Comparison comparison = compare_trials((Contender){&narrow, &after, 1000}, before);
  assert_true(comparison.by_time && comparison.clear);
  assert_near(comparison.speedup, 1.6, 1e-9);
  comparison = compare_trials((Contender){&small, &after, 500}, before);
  assert_false(comparison.by_time);
  assert_near(comparison.speedup, 0.8, 1e-9);
}

// A second knob of one name would be dropped, and two of one workload would fight over a key.
TEST(no_two_knobs_claim_one_name_or_key) {
  for (int i = 0; i < workload_count; i++)
    for (const Knob *own = workloads[i]->knobs; own && own->name; own++)
      assert_ptr_equal(knobs[knob_named(own->name)].help, own->help);
  for (int i = 0; i < workload_count; i++)
    EACH_KNOB (knob)
      for (KnobId other = 0; knobs[knob].key && other < knob; other++)
        assert_false(knobs[knob].key == knobs[other].key && knob_applies(knob, workloads[i]) &&
                     knob_applies(other, workloads[i]));
}

TEST(the_winner_is_in_the_json) {
  json_t *run =
      shell_json(0, "numawhy run axpy --threads 1 --sweep size=1,1000 --time 0.05 --format json");
  int best = number_at(run, "results.1.gbs") > number_at(run, "results.0.gbs");
  assert_true(number_at(run, "best.result") == best && number_at(run, "best.runner_up") == !best);
  assert_string_equal(text_at(run, "best.by"), "gbs");
  assert_true(json_equal(field(run, "best.knobs"), field(run, text("results.%d.knobs", best).s)));
  assert_true(json_is_null(
      field(shell_json(0, "numawhy run axpy --size 9 --time 0.01 --format json"), "best")));
}

TEST_MAIN(RUN(only_counts_have_ranges), RUN(a_value_with_commas_stays_one_in_the_command),
          RUN(rounds_alternate_and_the_median_round_stands_for_all),
          RUN(a_lead_within_the_noise_is_said_to_be), RUN(a_setting_that_failed_once_never_wins),
          RUN(a_sweep_that_is_ended_keeps_what_it_has),
          RUN(fewer_bytes_for_the_same_problem_are_ranked_by_time),
          RUN(two_trials_are_compared_by_time_where_a_knob_changes_the_bytes),
          RUN(no_two_knobs_claim_one_name_or_key), RUN(the_winner_is_in_the_json))
