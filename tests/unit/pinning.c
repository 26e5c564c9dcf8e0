#include "tests/support/test.h"

#include "kernels/random.h"

#include <glob.h>

static Text cpus_of(const Machine *machine, const char *words) {
  const Plan *plan = plan_of(machine, words);
  Text cpus = {""};
  for (int i = 0; i < plan->threads; i++) text_join(&cpus, " ", text("%d", plan->cpus[i]).s);
  return cpus;
}

TEST(every_value_gives_its_documented_order) {
  static const char *const cases[][2] = {{"pin=compact threads=8", "0 4 1 5 2 6 3 7"},
                                         {"pin=:Cores threads=8", "0 1 2 3 4 5 6 7"},
                                         {"pin=sockets threads=8", "0 2 1 3 4 6 5 7"},
                                         {"pin=numa threads=9", "0 2 1 3 4 6 5 7 0"},
                                         {"pin=l3", "0 2 1 3"},
                                         {"pin=spread threads=2", "0 2"},
                                         {"pin=spread threads=3", "0 2 3"},
                                         {"pin=spread", "0 1 2 3"},
                                         {"pin=close threads=2", "0 1"},
                                         {"pin=close threads=6", "0 4 1 2 6 3"},
                                         {"pin=spread threads=8", "0 4 1 5 2 6 3 7"},
                                         {"pin=stacked threads=3", "0 0 0"},
                                         {"pin=none threads=2", "-1 -1"},
                                         {"pin=0,2,4-6", "0 2 4 5 6"},
                                         {"pin=3,1 threads=3", "3 1 3"},
                                         {"pin=S0:0-2", "0 1 4"},
                                         {"pin=L:M1:1,2", "3 6"},
                                         {"pin=E:N:4", "0 4 1 5"},
                                         {"pin=E:N:4:2:4", "0 4 2 6"},
                                         {"pin=S:scatter", "0 2 1 3 4 6 5 7"},
                                         {"pin=S0:0@S1:0", "0 2"}};
  Machine *machine = model(SMALL_MACHINE);
  for (int i = 0; i < COUNT_OF(cases); i++)
    assert_string_equal(cpus_of(machine, cases[i][0]).s, cases[i][1]);
  assert_string_equal(cpus_of(machine, "pin=random seed=5").s,
                      cpus_of(machine, "pin=random seed=5").s);
  assert_string_not_equal(cpus_of(machine, "pin=random threads=8 seed=5").s,
                          cpus_of(machine, "pin=random threads=8 seed=6").s);
  machine_free(machine);
}

TEST(bad_lists_name_their_cause) {
  static const char *const cases[][2] = {{"pin=0,99", "CPU 99 is absent"},
                                         {"pin=7", "CPU 7 may not be used"},
                                         {"pin=3-1", "backwards"},
                                         {"pin=0,,1", "not a list"},
                                         {"pin=0-99999999999999999999", "largest number allowed"},
                                         {"pin=S2:0", "no S2"},
                                         {"pin=S0:4", "highest index is 3"},
                                         {"pin=X0:1", "not a likwid domain"},
                                         {"pin=E:N:9", "needs more than the"},
                                         {"pin=E:N:2:0:1", "not a count"},
                                         {"pin=S0:0@", "not a list"},
                                         {"pin=cors", "did you mean cores"}};
  Machine *machine = model(SMALL_MACHINE);
  machine->usable.words[0] = 0x7f;
  for (int i = 0; i < COUNT_OF(cases); i++)
    assert_contains(refusal_of(machine, cases[i][0]), cases[i][1]);
  machine_free(machine);
}

static void check_order(const Machine *machine, Pin pin) {
  static const Level spread_over[] = {
      [PIN_NUMA] = LEVEL_DOMAIN, [PIN_CORES] = LEVEL_CORE,  [PIN_SOCKETS] = LEVEL_PACKAGE,
      [PIN_L3] = LEVEL_LLC,      [PIN_COMPACT] = LEVEL_CPU, [PIN_RANDOM] = LEVEL_CORE};
  CpuOrder order;
  pin_order(machine, pin, 1, &order);
  int groups = machine_groups_in(machine, &machine->usable, spread_over[pin]);
  int cores = machine_groups_in(machine, &machine->usable, LEVEL_CORE);
  IdSet seen = {0};
  for (int i = 0; i < order.count; i++) {
    idset_add(&seen, order.ids[i]);
    if (i + 1 == groups)
      assert_int_equal(machine_groups_in(machine, &seen, spread_over[pin]), groups);
    if (i + 1 == cores && pin != PIN_COMPACT)
      assert_int_equal(machine_groups_in(machine, &seen, LEVEL_CORE), cores);
    if (i && i < cores && pin == PIN_CORES)
      assert_true(machine_cpu(machine, order.ids[i])->speed <=
                  machine_cpu(machine, order.ids[i - 1])->speed);
  }
  assert_int_equal(order.count, idset_count(&machine->usable));
  assert_true(idset_equal(&seen, &machine->usable));
}

// Each thread has a core of its own while there are enough, in the order of the topology.
static void check_openmp(const Machine *machine, const char *pin, int threads) {
  const Plan *plan = plan_of(machine, text("size=64 pin=%s threads=%d", pin, threads).s);
  IdSet cpus = plan_team_cpus(machine, plan);
  assert_int_equal(machine_groups_in(machine, &cpus, LEVEL_CORE),
                   MIN(threads, machine_groups_in(machine, &machine->usable, LEVEL_CORE)));
  for (int i = 0; i < threads; i++) {
    assert_true(idset_has(&machine->usable, plan->cpus[i]));
    assert_true(!i || machine_cpu(machine, plan->cpus[i - 1])->group[LEVEL_CORE] <=
                          machine_cpu(machine, plan->cpus[i])->group[LEVEL_CORE]);
  }
}

static void check_machine(const Machine *machine) {
  int usable = idset_count(&machine->usable), counts[] = {1, usable, usable + 1};
  check_openmp(machine, "spread", usable / 3 + 1);
  check_openmp(machine, "close", usable + 1);
  for (Pin pin = 0; pin <= PIN_NONE; pin++) {
    if (pin < PIN_STACKED) check_order(machine, pin);
    for (int i = 0; i < COUNT_OF(counts); i++) {
      const Plan *plan = plan_of(
          machine,
          text("size=64 pin=%s threads=%d", knobs[KNOB_PIN].choices[pin].name, counts[i]).s);
      IdSet cpus = plan_team_cpus(machine, plan), ours = cpus;
      idset_intersect(&ours, &machine->usable);
      assert_true(idset_equal(&ours, &cpus));
      assert_int_equal(idset_count(&cpus), pin == PIN_STACKED ? 1
                                           : pin == PIN_NONE  ? usable
                                                              : MIN(counts[i], usable));
    }
  }
}

TEST(orders_hold_on_random_machines_with_random_masks) {
  for (uint64_t seed = 0; seed < 60; seed++) {
    int arity[5];
    for (int i = 0; i < COUNT_OF(arity); i++) arity[i] = 1 + (int)random_below(seed, i, 3);
    Machine *machine = model(text("pack:%d group:%d [numa] l3:%d core:%d pu:%d", arity[0], arity[1],
                                  arity[2], arity[3], arity[4])
                                 .s);
    machine->usable = idset_of((int)random_below(seed, 9, machine->cpu_count));
    for (int id = 0; id < machine->cpu_count; id++)
      if (random_below(seed, 10 + id, 4) > (int64_t)(seed % 3)) idset_add(&machine->usable, id);
    check_machine(machine);
    machine_free(machine);
  }
}

TEST(orders_hold_beyond_1024_cpus) {
  Machine *machine = model("pack:8 group:4 [numa] l3:2 core:8 pu:4");
  check_machine(machine);
  machine_free(machine);
}

TEST(orders_hold_on_real_machines) {
  glob_t found;
  assert_int_equal(glob(corpus_path("topologies/*.xml"), 0, NULL, &found), 0);
  for (size_t i = 0; i < found.gl_pathc; i++) {
    Machine *machine = model(found.gl_pathv[i]);
    check_machine(machine);
    machine_free(machine);
  }
  globfree(&found);
}

TEST(real_machines_have_their_known_counts) {
  static const struct {
    const char *name;
    int packages, nodes, domains, cores, cpus, usable;
  } known[] = {{"epyc-naples-2s-8numa-xmlv1", 2, 8, 8, 64, 128, 128},
               {"xeon-cpu0-and-node0-offline", 2, 1, 2, 17, 17, 17},
               {"power9-smt4-4gpu-cpuless-nodes", 2, 6, 2, 40, 160, 160},
               {"knl-snc4-flat-hbm", 1, 8, 4, 68, 272, 272},
               {"hybrid-intel-6p-8e", 1, 1, 1, 14, 20, 20},
               {"opteron-cgroup2-6-of-32", 4, 8, 8, 32, 32, 6},
               {"opteron-cpuset-cpus-and-mems-differ", 8, 8, 8, 15, 15, 10},
               {"itanium-64numa", 128, 64, 64, 256, 256, 256}};
  for (int i = 0; i < COUNT_OF(known); i++) {
    Machine *machine = model(corpus_path(text("topologies/%s.xml", known[i].name).s));
    int found[] = {machine->group_count[LEVEL_PACKAGE],
                   machine->node_count,
                   machine->group_count[LEVEL_DOMAIN],
                   machine->group_count[LEVEL_CORE],
                   machine->cpu_count,
                   idset_count(&machine->usable)};
    assert_memory_equal(found, &known[i].packages, sizeof found);
    machine_free(machine);
  }
}

TEST_MAIN(RUN(every_value_gives_its_documented_order), RUN(bad_lists_name_their_cause),
          RUN(orders_hold_on_random_machines_with_random_masks), RUN(orders_hold_beyond_1024_cpus),
          RUN(orders_hold_on_real_machines), RUN(real_machines_have_their_known_counts))
