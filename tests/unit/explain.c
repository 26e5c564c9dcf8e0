#include "tests/support/test.h"

#include "engine/plan/workload.h"
#include "engine/reasons/explain.h"

static Text advice_of(const Snapshot *snapshot) {
  const Explanation *explanation = &snapshot->explanation;
  return explanation->value ? text("%s=%s", knobs[explanation->knob].name, explanation->value)
                            : (Text){""};
}

TEST(each_mistake_is_named_with_its_cure) {
  static const char *const cases[][3] = {
      {"pin=stacked", "128 threads share CPU 0", "pin=numa"},
      {"threads=200", "200 threads share 128 CPUs", "threads=auto"},
      {"touch=serial", "node 0 holds 100%", "touch=parallel"},
      {"touch=node:3", "NUMA node 3 holds 100%", "touch=parallel"},
      {"touch=remote", "100% of the work is on remote pages", "touch=parallel"},
      {"touch=interleave", "88% of the work is on remote pages", "touch=parallel"},
      {"schedule=dynamic", "any free thread takes", "schedule=static"},
      {"threads=8 pin=cores", "1 of the 8 NUMA nodes", "pin=numa"},
      {"size=8MiB", "62.5 MiB of L2", "size=auto"},
      {"store=separate", "4 numbers move", "store=streaming"},
      {"gemm impl=plain", "plain loops", "impl=tuned"},
      {"threads=8", "8 of the 128", "threads=auto"},
      {"axpy", "local memory", ""}};
  Machine *machine = model(LARGE_MACHINE);
  for (int i = 0; i < COUNT_OF(cases); i++) {
    Snapshot *snapshot = model_snapshot(machine, plan_of(machine, cases[i][0]));
    assert_contains(snapshot->explanation.why.s, cases[i][1]);
    assert_string_equal(advice_of(snapshot).s, cases[i][2]);
    assert_true(snapshot->source == SOURCE_MODELLED && !rates_known(&snapshot->rates));
    snapshot_free(snapshot);
  }
  machine_free(machine);
}

TEST(following_the_advice_ends_without_a_fault) {
  Machine *machine = model(SMALL_MACHINE);
  for (int i = 0; i < 8 * 4 * 4 * 3; i++) {
    Settings settings =
        settings_of("pin=%s touch=%s schedule=%s threads=%d", knobs[KNOB_PIN].choices[i % 8].name,
                    knobs[KNOB_TOUCH].choices[i / 8 % 4].name,
                    knobs[KNOB_SCHEDULE].choices[i / 32 % 4].name, 2 + i / 128 * 4);
    Explanation explanation;
    int steps = 0;
    do {
      Plan plan;
      check(plan_make(machine, &settings, &plan, &(Error){""}) && steps++ < 6,
            "case %d goes on and on", i);
      Snapshot *snapshot = model_snapshot(machine, &plan);
      explanation = snapshot->explanation;
      snapshot_free(snapshot);
      if (explanation.value) settings_change(&settings, explanation.knob, explanation.value);
    } while (explanation.value);
    check(!explanation.fault, "case %d ends with: %s", i, explanation.why.s);
  }
  machine_free(machine);
}

TEST(observations_decide_rather_than_knobs) {
  Machine *machine = model(SMALL_MACHINE);
  Snapshot *snapshot = model_snapshot(machine, plan_of(machine, "axpy"));
  snapshot->phase = PHASE_RUNNING;
  snapshot->cpus[machine->cpu_by_id[2]] = (CpuView){1, 0.5, 0};
  snapshot->threads[1].waiting = 0;
  explain(machine, snapshot);
  assert_false(snapshot->explanation.fault); // that work only fills our gaps
  snapshot->threads[1].waiting = 0.5;
  explain(machine, snapshot);
  assert_contains(snapshot->explanation.why.s, "Someone else's work takes 50% of CPU 2");
  snapshot->threads[3].allowed = machine->usable;
  explain(machine, snapshot);
  assert_contains(snapshot->explanation.why.s, "Thread 3 is no longer pinned");
  assert_contains(snapshot->notes.lines[0].s, "Someone else's");
  snapshot_free(snapshot);
  machine_free(machine);
}

TEST_MAIN(RUN(each_mistake_is_named_with_its_cure), RUN(following_the_advice_ends_without_a_fault),
          RUN(observations_decide_rather_than_knobs))
