// What a calibration sets out to measure on a large node, and what it makes of the figures.
#include "tests/support/test.h"

#include "engine/machine/acceptance.h"
#include "engine/snapshot/profile_file.h"
#include "engine/studies/readings.h"

// With every core and NUMA node a little different, as they are.
static Machine *healthy(void) {
  Machine *machine = machine_named("noctua2", &(Error){""});
  Profile *p = machine->profile;
  p->node_threads = 16;
  for (int cpu = 0; cpu < machine->cpu_count; cpu++)
    p->cpu_gflops[cpu] = 39 + 0.5 * (cpu % 5), p->cpu_gbs[cpu] = 34 + cpu % 7;
  for (int node = 0; node < machine->node_count; node++) p->free_bytes[node] = 20e9;
  machine->configuration =
      (Configuration){"5.14.0", "off", .governor = "performance", .scaling_driver = "acpi-cpufreq",
                      .huge_pages = "always"};
  idset_parse("128-255", &machine->configuration.offline_cpus);
  return machine;
}

static void expect_concern(Machine *machine, const char *id, const char *words) {
  Concerns concerns = profile_concerns(machine);
  check(concerns.count == (id != NULL), "%d concerns: %s", concerns.count, concerns.list->words.s);
  if (id) assert_string_equal(concerns.list->id, id);
  if (id) assert_contains(concerns.list->words.s, words);
  machine_free(machine);
}

// NOLINTNEXTLINE(bugprone-macro-parentheses): it is a statement
#define WITH(change)                                                                               \
  ({                                                                                               \
    Machine *machine = healthy();                                                                  \
    Profile *p = machine->profile;                                                                 \
    (void)p;                                                                                       \
    change;                                                                                        \
    machine;                                                                                       \
  })

TEST(a_healthy_node_is_accepted) {
  expect_concern(healthy(), NULL, NULL);
  expect_concern(WITH(strcpy(machine->configuration.governor, "powersave");
                      strcpy(machine->configuration.scaling_driver, "intel_pstate")),
                 NULL, NULL);
  // The slow cores of a hybrid processor, and a NUMA node of which the job has only one core.
  expect_concern(WITH(for (int cpu = 0; cpu < 16;
                           cpu++)(machine->cpus[cpu].speed = -1, p->cpu_gflops[cpu] = 15)),
                 NULL, NULL);
  expect_concern(WITH(idset_parse("15-127", &machine->usable); p->pair_gbs[0] = 20), NULL, NULL);
  for (int i = 0; profile_shipped(i); i++)
    expect_concern(machine_named(profile_shipped(i), &(Error){""}), NULL, NULL);
}

TEST(outliers_are_named) {
  expect_concern(WITH(p->cpu_gflops[37] = p->cpu_gflops[90] = 30), "slow-arithmetic",
                 "CPUs 37,90 have");
  expect_concern(WITH(p->cpu_gbs[5] = 20), "slow-loads", "CPU 5 has");
  expect_concern(WITH(p->pair_gbs[3 * 8 + 3] = 20), "slow-node", "NUMA node 3 has");
  expect_concern(WITH(machine->nodes[6].bytes /= 2), "small-node", "NUMA node 6 has");
  Machine *two = model("pack:2 [numa(memory=64GB)] core:4 pu:1");
  two->profile = profile_create(2);
  two->profile->pair_gbs[0] = 60, two->profile->pair_gbs[3] = 100;
  expect_concern(two, "slow-node", "NUMA node 0 has");
}

TEST(a_reading_that_contradicts_another_is_noticed) {
  expect_concern(WITH(p->core_gflops = 48; p->gemm_gflops = 63), "contradiction",
                 "gemm is faster than its peak (63.0 and 48.0)");
  expect_concern(WITH(p->l1_gbs = 80), "contradiction", "L2 is faster than L1");
  expect_concern(WITH(p->node_gbs = 20), "contradiction", "more bandwidth than its NUMA node");
}

TEST(settings_that_hurt_get_a_note) {
  expect_concern(WITH(p->free_bytes[2] = 1e9), "full-node", "NUMA node 2 has");
  expect_concern(WITH(machine->configuration.numa_balancing = 1), "numa-balancing", "is on");
  expect_concern(WITH(machine->configuration.zone_reclaim_mode = 1), "zone-reclaim", "is 1");
  expect_concern(WITH(strcpy(machine->configuration.huge_pages, "never")), "huge-pages", "are off");
  expect_concern(WITH(strcpy(machine->configuration.governor, "powersave")), "governor",
                 "lowest clock");
  expect_concern(WITH(strcpy(machine->configuration.smt, "on")), "offline-cpus",
                 "CPUs 128-255 have");
}

TEST(settings_are_read_and_kept) {
  static const char *const files[][2] = {
      {"proc/sys/kernel/osrelease", "5.14.0-427.el9.x86_64\n"},
      {"proc/sys/kernel/numa_balancing", "0\n"},
      {"sys/devices/system/cpu/smt/control", "on\n"},
      {"sys/devices/system/cpu/present", "0-7\n"},
      {"sys/devices/system/cpu/offline", "7-255\n"},
      {"sys/devices/system/cpu/cpu0/cpufreq/scaling_governor", "performance\n"},
      {"sys/devices/system/cpu/cpu1/cpufreq/scaling_governor", "ondemand\n"},
      {"sys/devices/system/cpu/cpu2/cpufreq/scaling_governor", "performance\n"},
      {"sys/devices/system/node/node1/meminfo",
       "Node 1 MemTotal: 900 kB\nNode 1 MemFree:  300 kB\n"},
      {"sys/kernel/mm/transparent_hugepage/enabled", "always [madvise] never\n"}};
  for (int i = 0; i < COUNT_OF(files); i++)
    scratch_file(text("root/%s", files[i][0]).s, files[i][1]);
  Machine *machine = healthy();
  machine->configuration = configuration_read(scratch_path("root"), &machine->usable);
  machine->profile->free_bytes[1] = node_free_bytes(scratch_path("root"), 1);
  assert_true(profile_save(machine, scratch_path("node.json"), false, &(Error){""}));
  machine_free(machine);
  machine = machine_named(scratch_path("node.json"), &(Error){""});
  const Configuration *kept = &machine->configuration;
  assert_string_equal(kept->kernel, "5.14.0-427.el9.x86_64");
  assert_string_equal(kept->governor, "performance ondemand");
  assert_string_equal(kept->huge_pages, "madvise");
  assert_string_equal(idset_text(&kept->offline_cpus, 20).s, "7");
  assert_true(kept->numa_balancing == 0 && kept->zone_reclaim_mode == -1);
  assert_true(machine->profile->free_bytes[1] == 300 * KIB && machine->profile->cpu_gbs[8] == 35);
  assert_false(machine->can.isa[ISA_AVX512]);
  machine_free(machine);
}

static Calibration *planned_on(const char *topology) {
  Calibration *c = allocate(1, sizeof *c);
  Machine *machine = model(topology);
  *c = (Calibration){*machine, profile_create(machine->node_count),
                     plan_auto_threads(machine, NULL)};
  free(machine);
  readings_list(c);
  return c;
}

static void discard(Calibration *c) {
  c->machine.profile = c->profile;
  Machine *machine = allocate(1, sizeof *machine);
  *machine = c->machine;
  machine_free(machine);
  free(c);
}

TEST(every_numa_node_is_surveyed_and_every_reading_can_run) {
  static const char *const machines[] = {LARGE_MACHINE, SMALL_MACHINE,
                                         ("pack:4 l3:1(size=105MB) group:4 [numa(memory=16GB)] "
                                          "l2:6(size=2MB) l1d:1(size=48kB) core:1 pu:2")};
  for (int i = 0; i < COUNT_OF(machines); i++) {
    Calibration *c = planned_on(machines[i]);
    IdSet surveyed = {0};
    c->profile->core_gflops = c->profile->loaded_core_gflops = 40;
    c->profile->core_gbs = 20, c->profile->node_gbs = 60;
    for (const Reading *reading = c->readings; reading < c->readings + c->count; reading++) {
      Settings settings;
      Plan plan;
      Error error;
      if (!reading_settings(c, reading, &settings) || settings_on_gpu(&settings)) continue;
      check(plan_make(&c->machine, &settings, &plan, &error), "%s: %s", reading->name.s,
            error.text);
      if (reading->figure == &c->profile->knee_gbs) assert_int_equal(plan.threads, 3);
      if (reading->take != TAKE_SURVEY) continue;
      assert_int_equal(plan.threads, c->most_threads);
      idset_add(&surveyed, plan.touch_node);
    }
    assert_int_equal(idset_count(&surveyed), c->machine.node_count);
    discard(c);
  }
}

TEST(the_room_in_l3_is_where_the_bandwidth_falls) {
  for (int size = 20; size < 300; size += size * 7 / 10) {
    double room = size;
    Calibration *c = planned_on("pack:1 [numa(memory=64GB)] l3:1(size=320MiB) l2:2(size=2MiB) "
                                "l1d:1(size=48KiB) core:1 pu:1");
    c->profile->l3_gbs = 30, c->profile->core_gbs = 15;
    for (int step = 0; step < L3_STEPS; step++)
      c->step_gbs[step] = 30 / (1 + cache_miss_share(c->step_bytes[step], room * MIB));
    readings_conclude(c);
    assert_near(c->profile->l3_bytes, room * MIB, 0.1);
    discard(c);
  }
}

TEST_MAIN(RUN(a_healthy_node_is_accepted), RUN(outliers_are_named),
          RUN(a_reading_that_contradicts_another_is_noticed), RUN(settings_that_hurt_get_a_note),
          RUN(settings_are_read_and_kept),
          RUN(every_numa_node_is_surveyed_and_every_reading_can_run),
          RUN(the_room_in_l3_is_where_the_bandwidth_falls))
