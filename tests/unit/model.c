// The bottleneck model, and the advice that follows from it.
#include "tests/support/test.h"

#include "engine/reasons/explain.h"
#include "engine/snapshot/profile_file.h"
#include "engine/studies/calibration.h"

#include <glob.h>

static Machine *noctua2(void) { return machine_named("noctua2", &(Error){""}); }

// Lasts until the next call.
static const Snapshot *modelled(const Machine *machine, const char *words) {
  static Snapshot *last;
  snapshot_free(last);
  return last = model_snapshot(machine, plan_of(machine, words));
}

static double gbs(const Machine *machine, const char *words) {
  return modelled(machine, words)->rates.gbs;
}

TEST(it_gives_the_published_table) {
  static const struct {
    const char *words;
    double gbs, margin;
  } rows[] = {{"threads=1", 37.1, 0.1},
              {"threads=1 touch=remote", 25.7, 0.1},
              {"threads=8 pin=none touch=serial schedule=dynamic", 39.0, 0.1},
              {"threads=8 pin=cores touch=serial schedule=dynamic", 38.1, 0.1},
              {"threads=8 touch=serial schedule=dynamic", 38.9, 0.1},
              {"threads=8 schedule=dynamic", 164.8, 0.35},
              {"threads=8 touch=serial", 39.0, 0.1},
              {"threads=64 touch=serial", 35.5, 0.1},
              {"threads=128 touch=serial", 31.9, 0.1},
              {"threads=8", 304.6, 0.1}};
  Machine *machine = noctua2();
  for (int i = 0; i < COUNT_OF(rows); i++)
    assert_near(gbs(machine, text("size=2^30 chunk=block %s", rows[i].words).s), rows[i].gbs,
                rows[i].margin);
  machine_free(machine);
}

// An invented profile that has every figure but a GPU's.
static Machine *with_profile(Machine *machine) {
  Profile *p = machine->profile = profile_create(machine->node_count);
  p->core_gflops = 50, p->loaded_core_gflops = 40;
  p->l1_gbs = 300, p->l2_gbs = 120, p->l3_gbs = 60;
  p->core_gbs = p->core_read_gbs = 12, p->remote_core_gbs = 8;
  p->node_gbs = p->node_read_gbs = 90;
  p->barrier_ns = 100, p->switch_ns = 3000;
  return machine;
}

TEST(each_ceiling_binds_where_it_should) {
  static const char *const cases[][2] = {
      {"threads=2", "2 cores reading from memory"},
      {"axpy", "8 NUMA nodes' memory bandwidth"},
      {"touch=node:3", "NUMA node 3's memory bandwidth"},
      {"threads=8 touch=remote", "remote memory bandwidth"},
      {"threads=8 pin=stacked", "1 core shared by 8 threads"},
      {"threads=1 size=16KiB", "1 core reading from L1"},
      {"threads=1 size=256KiB", "1 core reading from L2"},
      {"size=1MiB", "the time spent in barriers"},
      {"threads=4 touch=serial", "the slowest thread"},
      {"gemm size=8000", "the peak FLOP rate of 128 cores"},
      {"gemm size=24x24x200000 ways=1x1x128x1x1", "the thread with the most tiles"},
      {"gemv threads=8 size=100000", "8 cores reading from memory"},
      {"bicgstab size=400000 touch=serial", "NUMA node 0's memory bandwidth"}};
  Machine *machine = with_profile(model(LARGE_MACHINE));
  for (int i = 0; i < COUNT_OF(cases); i++) {
    const Snapshot *snapshot = modelled(machine, cases[i][0]);
    assert_string_equal(snapshot->prediction.ceilings->name, cases[i][1]);
    assert_contains(snapshot->explanation.why.s, cases[i][1]);
  }
  machine->limits.cpu_quota = 2;
  assert_near(gbs(machine, "threads=8"), 24, 0.01);
  machine->limits.cpu_quota = INFINITY;
  machine->profile->gpu.gbs = 1500;
  machine->profile->gpu.link_gbs = 25;
  machine->profile->gpu.gflops = 9000;
  assert_near(gbs(machine, "gpu=resident"), 1500, 0.01);
  assert_near(gbs(machine, "gpu=copy"), 25, 0.02);
  assert_contains(explanation_advice(&modelled(machine, "gpu=copy")->explanation, true).s,
                  "--gpu resident");
  assert_true(modelled(machine, "gemm size=8000 gpu=copy")->rates.gflops > 4500);
  machine_free(machine);
  machine = with_profile(model(SMALL_MACHINE));
  assert_near(modelled(machine, "gemm threads=2 pin=compact")->rates.gflops, 50, 0.01);
  machine_free(machine);
}

TEST(a_figure_that_the_profile_lacks_gives_no_rate) {
  Machine *machine = noctua2();
  machine->profile->l1_gbs = NAN;
  const Snapshot *snapshot = modelled(machine, "size=1MiB");
  assert_true(!rates_known(&snapshot->rates));
  assert_string_equal(snapshot->prediction.lacking, "the caches");
  machine_free(machine);
}

TEST(a_memory_ceiling_says_when_it_counts_on_the_caches) {
  Machine *machine = noctua2();
  assert_string_equal(modelled(machine, "size=4GiB")->prediction.ceilings->name,
                      "8 NUMA nodes' memory bandwidth");
  assert_string_equal(modelled(machine, "size=700MiB")->prediction.ceilings->name,
                      "8 NUMA nodes' memory bandwidth plus caches");
  machine_free(machine);
}

TEST(a_memory_that_is_the_limit_delivers_all_that_it_can) {
  Machine *machine = noctua2();
  const Snapshot *snapshot = modelled(machine, "gemv size=160000 type=packed");
  assert_contains(snapshot->prediction.ceilings->name, "memory bandwidth plus caches");
  double share = snapshot->delivery.gbs / (8 * snapshot->delivery.node_ceiling);
  check(share > 0.95 && share < 1.01, "%g of the ceiling", share);
  machine_free(machine);
}

TEST(a_disturbed_calibration_replaces_only_a_disturbed_one) {
  static const struct {
    bool disturbed;
    double gbs, kept;
  } turns[] = {{true, 1, 1}, {true, 2, 2}, {false, 3, 3}, {true, 4, 3}, {false, 5, 5}};
  setenv("XDG_CACHE_HOME", scratch_path("cache"), 1);
  Machine *machine = with_profile(model(SMALL_MACHINE));
  for (int i = 0; i < COUNT_OF(turns); i++) {
    machine->profile->disturbed = turns[i].disturbed;
    machine->profile->core_gbs = turns[i].gbs;
    calibration_keep(machine);
    Profile *kept = profile_from_cache(machine);
    assert_true(kept && kept->core_gbs == turns[i].kept);
    profile_free(kept);
  }
  machine_free(machine);
}

TEST(a_calibration_with_few_threads_speaks_only_for_as_many) {
  Machine *machine = with_profile(model(LARGE_MACHINE));
  machine->profile->node_threads = 16;
  assert_int_equal(modelled(machine, "axpy")->notes.count, 0);
  setenv("XDG_CACHE_HOME", scratch_path("few"), 1);
  calibration_keep(machine);
  machine->profile->node_threads = 4;
  assert_contains(calibration_keep(machine).s, "had more threads");
  assert_near(gbs(machine, "threads=32"), 32 * 12, 0.01);
  const Snapshot *snapshot = modelled(machine, "threads=5 pin=cores");
  assert_true(!rates_known(&snapshot->rates) && isnan(snapshot->prediction.roofs[ROOF_MEMORY].gbs));
  assert_string_equal(snapshot->prediction.lacking, "more than 4 threads on a NUMA node");
  assert_contains(snapshot->notes.lines[0].s, "only 4 threads on a NUMA node of 16 cores");
  assert_true(gbs(machine, "gemm size=8000") > 0);
  machine_free(machine);
  machine = machine_named(
      scratch_file("released.json",
                   "{\"format\": 1, \"kind\": \"profile\", \"topology\": \"core:8 pu:1\", "
                   "\"source\": \"measured on login1, 2026-01-05, with up to 2 threads\", "
                   "\"core_gbs\": 9, \"node_gbs\": 17}"),
      &(Error){""});
  assert_near(gbs(machine, "threads=2"), 17, 0.01);
  assert_true(isnan(gbs(machine, "threads=3")));
  machine_free(machine);
}

TEST(a_rate_far_from_every_ceiling_is_unexplained) {
  Machine *machine = with_profile(model(SMALL_MACHINE));
  Snapshot *snapshot = model_snapshot(machine, plan_of(machine, "axpy"));
  machine->modelled = false;
  snapshot->source = SOURCE_MEASURED;
  static const double shares[] = {0.4, 0.9, 2};
  for (int i = 0; i < COUNT_OF(shares); i++) {
    snapshot->rates.gbs = 48 * shares[i];
    explain(machine, snapshot);
    assert_contains(snapshot->explanation.why.s,
                    i == 1 ? "48.0 GB/s, and the rate is 90% of it" : "unexplained");
    assert_true(snapshot->rates.gbs == 48 * shares[i]);
  }
  snapshot_free(snapshot);
  machine_free(machine);
}

// Returns the rate at which the advice ends.
static double follow_advice(const Machine *machine, Settings settings, const char *words) {
  for (int presses = 0;; presses++) {
    Plan plan;
    check(plan_make(machine, &settings, &plan, &(Error){""}) && presses <= 3,
          "%s, %s: advice goes on", machine->name, words);
    Snapshot *snapshot = model_snapshot(machine, &plan);
    Explanation explanation = snapshot->explanation;
    double rate = snapshot->rates.gbs;
    snapshot_free(snapshot);
    if (!explanation.value || explanation.knob == KNOB_TYPE) return rate; // an offer, not a cure
    explanation_apply(&explanation, &settings);
  }
}

static void assert_advice_leads_home(const Machine *machine, const char *base, int stride) {
  double good = gbs(machine, base);
  for (int i = 0; i < 8 * 4 * 4 * 3; i += stride) {
    Text words = text(
        "%s pin=%s touch=%s schedule=%s threads=%s", base, knobs[KNOB_PIN].choices[i % 8].name,
        knobs[KNOB_TOUCH].choices[i / 8 % 4].name, knobs[KNOB_SCHEDULE].choices[i / 32 % 4].name,
        (const char *[]){"auto", "2", "8"}[i / 128]);
    Settings settings = settings_of("%s", words.s);
    if (!plan_possible(machine, &settings, &(Error){""})) continue;
    double reached = follow_advice(machine, settings, words.s);
    check(reached >= 0.85 * good, "%s, %s: advice ends at %g of %g GB/s", machine->name, words.s,
          reached, good);
  }
}

TEST(packing_is_offered_where_memory_is_the_limit_and_nothing_else_is_wrong) {
  static const struct {
    const char *words;
    bool offered;
  } cases[] = {{"gemv size=200000", true},
               {"bicgstab size=400000 type=f32", true},
               {"gemv size=200000 type=packed"},
               {"gemv size=200000 touch=serial"},
               {"gemv size=200000 isa=portable"},
               {"bicgstab size=400000 tol=1e-14"},
               {"gemv size=1000"},
               {"axpy size=4GiB"}};
  Machine *machine = noctua2();
  for (int i = 0; i < COUNT_OF(cases); i++) {
    Snapshot *snapshot = model_snapshot(machine, plan_of(machine, cases[i].words));
    const char *value = snapshot->explanation.value;
    check((value && !strcmp(value, "packed")) == cases[i].offered, "%s: %s", cases[i].words,
          snapshot->explanation.advice.s);
    snapshot_free(snapshot);
  }
  machine_free(machine);
}

TEST(three_presses_mend_any_setting) {
  Machine *machines[] = {noctua2(), with_profile(model(SMALL_MACHINE))};
  for (int i = 0; i < COUNT_OF(machines); i++) {
    assert_advice_leads_home(machines[i], "axpy size=4GiB", 1);
    assert_advice_leads_home(machines[i], "gemm size=8000", 7);
    assert_advice_leads_home(machines[i], "gemv size=200000", 11);
    machine_free(machines[i]);
  }
}

TEST(it_makes_sense_on_every_real_machine) {
  glob_t found;
  assert_int_equal(glob(corpus_path("topologies/*.xml"), 0, NULL, &found), 0);
  for (size_t i = 0; i < found.gl_pathc; i++) {
    Machine *machine = with_profile(model(found.gl_pathv[i]));
    const char *size = text_intern(
        text("size=%s", settings_get(&plan_of(machine, "touch=serial")->resolved, KNOB_SIZE)).s);
    double one = gbs(machine, text("%s threads=1", size).s);
    for (int j = 0; j < 8 * 3; j++) {
      Text words =
          text("%s pages=small pin=%s threads=%s", size, knobs[KNOB_PIN].choices[j % 8].name,
               (const char *[]){"1", "3", "all"}[j / 8]);
      double local = gbs(machine, words.s);
      check(local > 0, "%s, %s: no rate", machine->name, words.s);
      check(j % 8 != PIN_STACKED || local <= 1.001 * one, "%s, %s: stacked beats one core",
            machine->name, words.s);
      for (Touch touch = TOUCH_INTERLEAVE; touch <= TOUCH_REMOTE; touch++) {
        Text other = text("%s touch=%s", words.s, knobs[KNOB_TOUCH].choices[touch].name);
        Settings settings = settings_of("%s", other.s);
        if (!plan_possible(machine, &settings, &(Error){""})) continue;
        double rate = gbs(machine, other.s);
        check(rate <= 1.001 * local, "%s, %s: %g beats %g", machine->name, other.s, rate, local);
      }
    }
    assert_advice_leads_home(machine, size, thorough() ? 13 : 41);
    machine_free(machine);
  }
  globfree(&found);
}

TEST(a_misspelt_key_of_a_profile_is_named_and_a_new_one_is_not) {
  static const char *const cases[][2] = {
      {"\"node_gsb\": 40", "unknown key \"node_gsb\" is ignored (did you mean node_gbs?)"},
      {"\"machine\": {\"procesor\": \"x\"}", "did you mean processor?"},
      {"\"l4_gbs\": 40, \"core_write_gbs\": 9, \"comment\": \"\", \"date\": \"\"", NULL}};
  for (int i = 0; i < COUNT_OF(cases); i++) {
    Error error = {""};
    json_t *document =
        json_loads(text("{\"format\": 1, \"kind\": \"profile\", \"topology\": \"pu:2\", "
                        "\"core_gbs\": 9, %s}",
                        cases[i][0])
                       .s,
                   0, NULL);
    Machine *machine = profile_read(document, "mine.json", &error);
    check(machine, "%s", error.text);
    const Notes *notes = &machine->profile->misspellings;
    assert_int_equal(notes->count, cases[i][1] != NULL);
    if (notes->count) assert_contains(notes->lines->s, cases[i][1]);
    machine_free(machine);
    json_decref(document);
  }
}

TEST_MAIN(RUN(it_gives_the_published_table), RUN(each_ceiling_binds_where_it_should),
          RUN(a_disturbed_calibration_replaces_only_a_disturbed_one),
          RUN(a_calibration_with_few_threads_speaks_only_for_as_many),
          RUN(a_figure_that_the_profile_lacks_gives_no_rate),
          RUN(a_memory_ceiling_says_when_it_counts_on_the_caches),
          RUN(a_memory_that_is_the_limit_delivers_all_that_it_can),
          RUN(a_rate_far_from_every_ceiling_is_unexplained), RUN(three_presses_mend_any_setting),
          RUN(packing_is_offered_where_memory_is_the_limit_and_nothing_else_is_wrong),
          RUN(it_makes_sense_on_every_real_machine),
          RUN(a_misspelt_key_of_a_profile_is_named_and_a_new_one_is_not))
