// The search, with the model of a large node in the place of a program.
#include "tests/support/test.h"

#include "engine/reasons/explain.h"
#include "engine/snapshot/profile_file.h"
#include "engine/studies/tune/tuning.h"
#include "kernels/random.h"

// A program is one of the model's workloads, and some costs that the model does not know.
typedef struct {
  const char *name, *workload, *touch;
  const char *environment;
  double serial;      // seconds
  double barrier;     // seconds for each thread
  double crossing;    // seconds, if its threads have more than one last-level cache
  double page_faults; // the share of time that malloc's keeping saves
  Hints hints;
} Kind;

#define ALL_HINTS .hints = {.reallocates = true, .uses_memory = true, .spins = true}
static const Kind kinds[] = {
    {"bandwidth", "axpy", "parallel", ALL_HINTS},
    {"bandwidth after a serial fill", "axpy", "serial", ALL_HINTS},
    {"a serial fill, on few threads", "axpy", "serial", "OMP_NUM_THREADS=4\n", ALL_HINTS},
    {"arithmetic", "gemm size=16000", "parallel", "OMP_NUM_THREADS=1\n", ALL_HINTS},
    {"the caches", "axpy size=192MiB", "parallel", "OMP_NUM_THREADS=16\n"},
    {"a serial part", "gemm size=16000", "parallel", .serial = 5, ALL_HINTS},
    {"barriers", "gemm size=16000", "parallel", .barrier = 0.25, .hints.spins = true},
    {"barriers and bandwidth", "axpy", "parallel", .barrier = 0.02, .hints.uses_memory = true},
    {"a contended line", "gemm size=16000", "parallel", .barrier = 0.3, .crossing = 200},
    {"page faults", "axpy", "parallel", .page_faults = 0.4, ALL_HINTS}};

typedef struct {
  const Kind *kind;
  UserProgram program;
  Sweep sweep;
  Tuning tuning;
  double noise; // the largest share by which a run is slowed
  uint64_t seed;
  const char *failing; // a label
  int runs;
} StandIn;

static Machine *noctua2(void) {
  static Machine *machine;
  if (machine) return machine;
  machine = machine_named("noctua2", &(Error){""});
  // Its profile has no figures for the caches. These are made up.
  machine->profile->l2_gbs = 100;
  machine->profile->l3_gbs = 70;
  return machine;
}

static int threads_of(const StandIn *in, const Settings *settings) {
  int asked = settings_count(settings, KNOB_THREADS),
      given = environment_number(in->kind->environment, "OMP_NUM_THREADS");
  return asked ? asked : given > 0 ? given : 128;
}

// The kernel spreads threads that are free, but now and then it moves one away from its pages.
static CpuOrder *order_of(const StandIn *in, const Settings *settings) {
  static CpuOrder order;
  Settings pinned = *settings;
  if (settings_is_default(settings, KNOB_PIN)) settings_put(&pinned, KNOB_PIN, "numa");
  program_pin_order(&in->program, &pinned, (Shape){1, threads_of(in, settings)}, &order);
  return &order;
}

static double true_seconds(const StandIn *in, const Settings *settings) {
  const Kind *kind = in->kind;
  if (!kind->workload) return 10;
  const CpuOrder *order = order_of(in, settings);
  IdSet cpus = {0};
  for (int i = 0; i < order->count; i++) idset_add(&cpus, order->ids[i]);
  Settings modelled = settings_of("%s", kind->workload);
  char *list = idset_list(&cpus);
  settings_put(&modelled, KNOB_PIN, list);
  free(list);
  settings_put(&modelled, KNOB_TOUCH,
               settings_is_default(settings, KNOB_TOUCH) ? kind->touch : "interleave");
  static Plan plan;
  Error error;
  check(plan_make(noctua2(), &modelled, &plan, &error), "%s", error.text);
  Snapshot *snapshot = model_snapshot(noctua2(), &plan);
  double seconds = snapshot->rates.step_seconds * (plan.demand.compute_bound ? 1 : 500);
  snapshot_free(snapshot);
  assert_true(seconds > 0);
  if (settings_is_default(settings, KNOB_PIN) && order->count > 1) seconds *= 1.08;
  if (settings_is_default(settings, KNOB_MALLOC)) seconds /= 1 - kind->page_faults;
  return seconds + kind->serial + kind->barrier * order->count +
         kind->crossing * (machine_groups_in(noctua2(), &cpus, LEVEL_LLC) > 1);
}

static bool run_stand_in(void *context, const RunOrder *order, RunResult *result) {
  StandIn *in = context;
  const CpuOrder *cpus = order_of(in, order->settings);
  Sighting seen = {cpus->count,
                   cpus->count,
                   1,
                   true,
                   .libraries = "libgomp",
                   .pinned = !settings_is_default(order->settings, KNOB_PIN)};
  for (int i = 0; i < cpus->count; i++) idset_add(&seen.cpus, cpus->ids[i]);
  double seconds = true_seconds(in, order->settings) *
                   (1 + in->noise * (double)random_below(in->seed, ++in->runs, 1000) / 1000),
         limit = fmin(order->limit, order->left);
  *result = (RunResult){seconds > limit ? RUN_STOPPED : RUN_DONE, .seconds = fmin(seconds, limit),
                        .spent = fmin(seconds, limit), .seen = seen, .hints = in->kind->hints};
  result->cpu_seconds = result->seconds * cpus->count;
  if (in->failing && !strcmp(program_label(order->settings).s, in->failing))
    *result = (RunResult){RUN_FAILED, text("it crashed"), .seconds = 0.1, .seen = seen};
  return true;
}

static void prepare(StandIn *in, double budget) {
  Settings settings = program_settings(BY_SPEEDUP);
  assert_true(user_program_read(&in->program, &(Terms){noctua2()}, in->kind->environment,
                                (char *[]){"true", NULL}, &(Error){""}));
  in->sweep = sweep_create(&settings, 0, 3);
  in->tuning = (Tuning){&in->program, &in->sweep, budget, true, .run = run_stand_in, .context = in};
}

static TuningVerdict search(StandIn *in, double budget) {
  prepare(in, budget);
  tuning_search(&in->tuning);
  return tuning_verdict(&in->tuning);
}

static void finish(StandIn *in) {
  tuning_free(&in->tuning);
  user_program_free(&in->program);
  sweep_free(&in->sweep);
}

static double best_of_all(const StandIn *in) {
  static const char *const pins[] = {AS_GIVEN, "numa", "cores"};
  double best = INFINITY;
  for (int threads = 1; threads <= 128; threads += thorough() || threads < 16 ? 1 : 4)
    for (int i = 0; i < 2 * COUNT_OF(pins); i++) {
      Settings settings = program_settings(BY_SPEEDUP);
      settings_put(&settings, KNOB_THREADS, text("%d", threads).s);
      settings_put(&settings, KNOB_PIN, pins[i / 2]);
      settings_put(&settings, KNOB_TOUCH, i % 2 ? "interleave" : AS_GIVEN);
      settings_put(&settings, KNOB_MALLOC, "keep");
      best = fmin(best, true_seconds(in, &settings));
    }
  return best;
}

TEST(it_comes_within_5_percent_of_the_best_in_25_runs) {
  for (const Kind *kind = kinds; kind < kinds + COUNT_OF(kinds); kind++) {
    StandIn in = {kind, .noise = 0.01};
    TuningVerdict verdict = search(&in, 1e6);
    double loss = true_seconds(&in, &verdict.best->settings) / best_of_all(&in) - 1;
    print_message("%-30s %2d runs, %.1f%% from the best: %s; smallest: %s\n", kind->name, in.runs,
                  100 * loss, program_label(&verdict.best->settings).s,
                  program_label(&verdict.smallest->settings).s);
    assert_between(loss, 0, 0.05);
    assert_between(in.runs, 1, 25);
    finish(&in);
  }
}

TEST(the_smallest_has_just_enough_threads_for_the_bandwidth) {
  StandIn in = {kinds};
  TuningVerdict verdict = search(&in, 1e6);
  assert_int_equal(verdict.smallest->shape.threads, 8); // one in each NUMA node
  assert_int_equal(verdict.smallest->fresh.count, 2);
  finish(&in);
}

TEST(chance_hardly_ever_makes_a_winner) {
  enum { TRIES = 400 };
  static const double noises[] = {0.05, 0.2, 0.6};
  for (int i = 0; i < COUNT_OF(noises); i++) {
    int winners = 0;
    for (uint64_t seed = 0; seed < TRIES; seed++) {
      StandIn in = {&(Kind){"steady", ALL_HINTS}, .noise = noises[i], .seed = seed};
      prepare(&in, 1e6);
      in.tuning.more_rounds = seed % 2; // or else --rounds is given
      if (seed % 4 == 2) in.sweep.rounds = 1;
      tuning_search(&in.tuning);
      winners += tuning_verdict(&in.tuning).best != *in.tuning.list;
      finish(&in);
    }
    print_message("noise of %g: %d winners in %d\n", noises[i], winners, TRIES);
    assert_between(winners, 0, 0.02 * TRIES);
  }
}

TEST(a_real_gain_shows_through_noise) {
  int found = 0;
  for (uint64_t seed = 0; seed < 40; seed++) {
    StandIn in = {&kinds[COUNT_OF(kinds) - 1], .noise = 0.2, .seed = seed};
    found += settings_is(&search(&in, 1e6).best->settings, KNOB_MALLOC, "keep");
    finish(&in);
  }
  assert_int_equal(found, 40);
}

TEST(it_keeps_to_its_budget_and_still_confirms) {
  StandIn in = {&kinds[1]};
  prepare(&in, 1);
  double given = true_seconds(&in, &in.sweep.base);
  finish(&in);
  static const double runs_as_given[] = {0.5, 1.2, 3, 7, 12};
  for (int i = 0; i < COUNT_OF(runs_as_given); i++) {
    TuningVerdict verdict = search(&in, runs_as_given[i] * given);
    assert_between(in.tuning.spent, 0, in.tuning.budget);
    assert_int_equal(verdict.best != NULL, runs_as_given[i] > 1);
    if (verdict.best) assert_int_equal(verdict.best != *in.tuning.list, runs_as_given[i] > 3);
    finish(&in);
  }
}

TEST(a_setting_that_fails_never_wins) {
  StandIn in = {&kinds[1], .failing = "pin numa, touch interleave"};
  TuningVerdict verdict = search(&in, 1e6);
  int failed = 0;
  for (int i = 0; i < in.tuning.count; i++) failed += in.tuning.list[i]->fate == FATE_FAILED;
  assert_int_equal(failed, 1);
  assert_int_equal(verdict.best->fate, FATE_TIMED);
  finish(&in);
}

TEST(settings_that_are_the_same_here_are_tried_once) {
  StandIn in = {kinds};
  prepare(&in, 1e6);
  assert_true(sweep_add_axis(&in.sweep, "threads=8,128", &(Error){""}));
  assert_true(sweep_add_axis(&in.sweep, "pin=numa,cores,compact", &(Error){""}));
  tuning_search(&in.tuning);
  assert_int_equal(in.tuning.count, 4); // as given; 8 spread; 8 together; 128 pinned
  assert_contains(in.tuning.notes.lines[0].s,
                  "threads 8, pin compact is the same as threads 8, pin cores");
  finish(&in);
}

TEST_MAIN(RUN(it_comes_within_5_percent_of_the_best_in_25_runs),
          RUN(the_smallest_has_just_enough_threads_for_the_bandwidth),
          RUN(chance_hardly_ever_makes_a_winner), RUN(a_real_gain_shows_through_noise),
          RUN(it_keeps_to_its_budget_and_still_confirms), RUN(a_setting_that_fails_never_wins),
          RUN(settings_that_are_the_same_here_are_tried_once))
