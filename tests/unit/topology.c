// Reading machines that are not plain: special memory, kinds of core, GPUs and odd distances.
#include "tests/support/test.h"

#include "engine/reasons/explain.h"
#include "engine/snapshot/profile_file.h"
#include "tui/panels/map/layout.h"

#include <glob.h>
#include <hwloc.h>

// The XML of a synthetic machine, with `inserted` before the last `marker`.
static const char *xml_with(const char *description, const char *marker, const char *inserted) {
  hwloc_topology_t topology;
  char *xml, *changed, *last = NULL;
  int length;
  hwloc_topology_init(&topology);
  hwloc_topology_set_synthetic(topology, description);
  hwloc_topology_load(topology);
  hwloc_topology_export_xmlbuffer(topology, &xml, &length, 0);
  for (char *at = xml; (at = strstr(at, marker)); at++) last = at;
  check(last, "no %s", marker);
  assert_true(asprintf(&changed, "%.*s%s%s", (int)(last - xml), xml, inserted, last) > 0);
  const char *path = scratch_file("machine.xml", changed);
  free(changed);
  hwloc_free_xmlbuffer(topology, xml);
  hwloc_topology_destroy(topology);
  return path;
}

// In percent, for each node.
static Text shares_of(const Machine *machine, const char *words) {
  Snapshot *snapshot = model_snapshot(machine, plan_of(machine, words));
  Text shares = {""};
  for (int node = 0; node < machine->node_count; node++)
    text_join(&shares, " ", text("%.0f", 100 * snapshot->page_share[node]).s);
  snapshot_free(snapshot);
  return shares;
}

TEST(memory_without_cpus_needs_no_label) {
  static const char *const cases[][3] = {
      {"pack:2 [numa(indexes=0,2,1,3)] [numa] core:2 pu:1", "50 50 0 0", "0 2 1 3"},
      {"pack:2 [numa] group:2 [numa] core:2 pu:1", "25 25 0 25 25 0", "0 1 2 3 4 5"}};
  for (int i = 0; i < COUNT_OF(cases); i++) {
    Machine *machine = model(cases[i][0]);
    assert_string_equal(shares_of(machine, "touch=parallel").s, cases[i][1]);
    assert_string_equal(shares_of(machine, "touch=remote").s, cases[i][1]);
    assert_string_equal(shares_of(machine, "touch=interleave").s, cases[i][1]);
    MapLayout layout = map_layout(machine, (MapSpace){80, 24});
    Text rows = {""};
    for (int card = 0; card < layout.card_count; card++)
      text_join(&rows, " ", text("%d", layout.cards[card].node).s);
    assert_string_equal(rows.s, cases[i][2]);
    map_layout_free(&layout);
    machine_free(machine);
  }
  Machine *machine = model("pack:1 [numa] [numa] core:2 pu:1");
  assert_contains(plan_of(machine, "touch=remote")->notes.lines[0].s, "changes nothing");
  machine_free(machine);
}

TEST(remote_gives_each_node_one_other) {
  static const int in_a_line[] = {10, 16, 32, 33, 16, 10, 25, 32, 32, 25, 10, 16, 33, 32, 16, 10},
                   sockets_in_turn[] = {10, 32, 12, 32, 32, 10, 32, 12,
                                        12, 32, 10, 32, 32, 12, 32, 10};
  const int *const matrices[] = {in_a_line, sockets_in_turn};
  Machine *machine = model("pack:4 [numa] core:1 pu:1");
  for (int i = 0; i < COUNT_OF(matrices); i++) {
    memcpy(machine->distance, matrices[i], sizeof in_a_line);
    machine_pair_nodes(machine);
    assert_string_equal(shares_of(machine, "touch=remote").s, "25 25 25 25");
    for (int cpu = 0; cpu < 4; cpu++)
      assert_int_equal(matrices[i][4 * cpu + machine_remote_node(machine, cpu)], 32);
  }
  machine->nodes[1].usable = false;
  machine->usable.words[0] = 0x7;
  machine_pair_nodes(machine);
  assert_string_equal(shares_of(machine, "touch=remote pages=small").s, "33 0 33 33");
  machine_free(machine);
}

TEST(only_a_wide_gap_makes_another_kind_of_core) {
  static const struct {
    const char *name;
    int values[4];
    const char *last_type, *speeds;
  } cases[] = {{"FrequencyMaxMHz", {3300, 3330, 3310, 3360}, "IntelCore", "0000"},
               {"FrequencyMaxMHz", {5400, 5200, 4200, 4200}, "IntelCore", "1100"},
               {"FrequencyMaxMHz", {3400, 3450, 3400, 3300}, "IntelAtom", "1110"},
               {"LinuxCapacity", {1024, 400, 1010, 750}, "IntelCore", "2021"}};
  for (int i = 0; i < COUNT_OF(cases); i++) {
    char kinds[1024] = "", speeds[5] = "";
    for (int cpu = 0; cpu < 4; cpu++)
      sprintf(kinds + strlen(kinds),
              "<cpukind cpuset=\"0x%x\"><info name=\"%s\" value=\"%d\"/>"
              "<info name=\"CoreType\" value=\"%s\"/></cpukind>",
              1U << cpu, cases[i].name, cases[i].values[cpu],
              cpu == 3 ? cases[i].last_type : "IntelCore");
    Machine *machine = model(xml_with("pack:1 [numa] core:4 pu:1", "</topology>", kinds));
    for (int cpu = 0; cpu < 4; cpu++) speeds[cpu] = (char)('0' + machine->cpus[cpu].speed);
    assert_string_equal(speeds, cases[i].speeds);
    machine_free(machine);
  }
}

TEST(the_gpus_of_a_file_are_shown) {
  Machine *machine =
      model(xml_with("pack:2 [numa] core:2 pu:1", "<object type=\"Core\"",
                     "<object type=\"PCIDev\" gp_index=\"801\" pci_busid=\"0000:c1:00.0\""
                     " pci_type=\"0380 [1002:740f] [1002:0c34] 02\" pci_link_speed=\"0\"/>"
                     "<object type=\"PCIDev\" gp_index=\"802\" pci_busid=\"0000:c2:00.0\""
                     " pci_type=\"0300 [1002:515e] [0000:0000] 02\" pci_link_speed=\"0\"/>"));
  Snapshot *snapshot = model_snapshot(machine, plan_of(machine, "axpy"));
  assert_true(snapshot->gpu_count == 1 && snapshot->gpus->node == 1);
  assert_string_equal(snapshot->gpus->name, "AMD GPU");
  assert_string_equal(snapshot->gpus->bus_id, "0000:c1:00.0");
  assert_contains(refusal_of(machine, "gpu=resident"), "no performance figures for its GPUs");
  snapshot_free(snapshot);
  machine_free(machine);
}

static const char *refusal_to_model(const char *source) {
  static Error error;
  check(!machine_named(source, &error), "%s is not refused", source);
  return error.text;
}

TEST(a_harmful_description_is_refused) {
  assert_contains(refusal_to_model("pack:600 [numa] [numa] pu:1"), "1024 NUMA nodes");
  assert_contains(refusal_to_model("pack:2 [numa(indexes=1,1)] pu:1"), "NUMA node 1 twice");
  const char *xml = xml_with(SMALL_MACHINE, "</topology>", "");
  Text profile =
      text("{\"format\": 1, \"kind\": \"profile\", \"core_gbs\": 9, \"topology\": \"%s\"}", xml);
  assert_contains(refusal_to_model(scratch_file("profile.json", profile.s)), "hwloc description");
  // hwloc 2.9 reads through a null pointer here.
  assert_contains(
      refusal_to_model(scratch_file(
          "bare.xml", "<topology version=\"2.0\"><object type=\"Machine\" cpuset=\"0x1\""
                      " nodeset=\"0x1\"><object type=\"PU\" os_index=\"0\" cpuset=\"0x1\""
                      " nodeset=\"0x1\"/></object></topology>")),
      "bare.xml: ");
}

static void check_real_machine(const Machine *machine) {
  IdSet asked = {0}, homes = {0};
  IDSET_EACH (id, &machine->usable) {
    int home = machine_home(machine, id), remote = machine_remote_node(machine, id);
    check(machine_interleaves_on(machine, remote), "%s: node %d is special", machine->name, remote);
    if (home < 0 || !machine->nodes[home].usable || machine->node_count == 1) continue;
    assert_int_not_equal(home, remote);
    idset_add(&homes, home);
    idset_add(&asked, remote);
  }
  check(idset_count(&asked) == idset_count(&homes), "%s: remote piles up", machine->name);
}

TEST(real_machines_are_read_rightly) {
  static const struct {
    const char *name, *gpu_nodes;
    int fastest;
  } known[] = {{"epyc-trento-4numa-8gpu", "00112233", 0},
               {"epyc-turin-2s-8numa-4gpu", "1267", 0},
               {"xeon-2s-8gpu", "00001111", 0},
               {"xeon-2s-interleaved-numbering", "011", 0},
               {"power9-smt4-4gpu-cpuless-nodes", "0011", 0},
               {"hybrid-intel-6p-8e", "", 1},
               {"hybrid-arm-gb10", "", 1}};
  glob_t found;
  assert_int_equal(glob(corpus_path("topologies/*.xml"), 0, NULL, &found), 0);
  for (size_t i = 0; i < found.gl_pathc; i++) {
    Machine *machine = model(found.gl_pathv[i]);
    check_real_machine(machine);
    Text gpu_nodes = {""};
    int fastest = 0, entry = 0;
    for (int gpu = 0; gpu < machine->gpu_count; gpu++)
      text_add(&gpu_nodes, "%d", machine->gpus[gpu].node);
    for (int cpu = 0; cpu < machine->cpu_count; cpu++)
      fastest = MAX(fastest, machine->cpus[cpu].speed);
    while (entry < COUNT_OF(known) && strcmp(known[entry].name, machine->name) != 0) entry++;
    assert_string_equal(gpu_nodes.s, entry < COUNT_OF(known) ? known[entry].gpu_nodes : "");
    assert_int_equal(fastest, entry < COUNT_OF(known) ? known[entry].fastest : 0);
    machine_free(machine);
  }
  globfree(&found);
}

TEST_MAIN(RUN(memory_without_cpus_needs_no_label), RUN(remote_gives_each_node_one_other),
          RUN(only_a_wide_gap_makes_another_kind_of_core), RUN(the_gpus_of_a_file_are_shown),
          RUN(a_harmful_description_is_refused), RUN(real_machines_are_read_rightly))
