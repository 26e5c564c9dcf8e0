// compare, on kept files whose figures are changed by known factors.
#include "tests/support/process.h"

#include "engine/snapshot/profile_file.h"

#define KEPT SOURCE_DIRECTORY "/tests/formats/1/"

static json_t *kept(const char *name) {
  json_t *document = json_load_file(text(KEPT "%s", name).s, 0, NULL);
  check(document, "%s cannot be read", name);
  return document;
}

static void set(json_t *document, const char *parent, const char *key, const char *value) {
  json_object_set_new(*parent ? field(document, parent) : document, key,
                      json_loads(value, JSON_DECODE_ANY, NULL));
}

static void scale(json_t *object, const char *key, double factor) {
  json_object_set_new(object, key, json_real(factor * number_at(object, key)));
}

// Takes over the document.
static void save(json_t *document, const char *name) {
  assert_int_equal(json_dump_file(document, scratch_path(name), 0), 0);
  json_decref(document);
}

// Four results, each with a spread of 1%. The last is so many times as fast.
static json_t *sweep(double factor) {
  json_t *document = kept("run-sweep.json");
  for (int i = 0; i < 4; i++) set(document, text("results.%d", i).s, "spread", "0.01");
  scale(field(document, "results.3"), "gbs", factor);
  return document;
}

#define COMPARE "cd %s && numawhy compare "
static const char *here(void) { return scratch_path(""); }

TEST(only_a_loss_beyond_the_noise_fails) {
  static const struct {
    double factor;
    int status;
    const char *verdict;
  } cases[] = {
      {1, 0, "same"}, {0.92, 0, "same"}, {0.9, 1, "slower"}, {1.09, 0, "same"}, {1.5, 0, "faster"}};
  save(sweep(1), "a.json");
  for (int i = 0; i < COUNT_OF(cases); i++) {
    save(sweep(cases[i].factor), "b.json");
    json_t *found = shell_json(cases[i].status, COMPARE "a.json b.json --format json", here());
    assert_string_equal(text_at(found, "verdict"), cases[i].verdict);
    assert_string_equal(text_at(found, "figures.0.values.1.verdict"), "same");
    assert_near(1 + number_at(found, "figures.3.values.1.change"), cases[i].factor, 1e-6);
  }
  json_t *noisy = sweep(0.8);
  set(noisy, "results.3", "spread", "0.3");
  save(noisy, "b.json");
  assert_int_equal(shell(COMPARE "a.json b.json", here()).status, 0);
  noisy = sweep(0.5);
  set(noisy, "results.3", "spread", "3");
  set(noisy, "results.3", "disturbed", "true");
  save(noisy, "b.json");
  json_t *unclear = shell_json(3, COMPARE "a.json b.json --format json", here());
  assert_string_equal(text_at(unclear, "verdict"), "unclear");
  assert_contains(text_at(unclear, "notes.0"), "b.json: Other work");
  save(sweep(0.94), "b.json");
  assert_int_equal(shell(COMPARE "a.json b.json --tolerance 5%%", here()).status, 1);
  save(sweep(0.8), "b.json");
  assert_int_equal(shell(COMPARE "a.json b.json --tolerance 30%%", here()).status, 0);
  assert_refused("such as 10%", COMPARE "a.json b.json --tolerance 0.3", here());
  assert_contains(shell(COMPARE "a.json b.json --format csv", here()).out,
                  "\"touch serial, threads 4\",gbs,GB/s");
}

TEST(what_differs_is_named) {
  save(sweep(1), "a.json");
  json_t *other = sweep(0.5), *results = field(other, "results");
  set(other, "machine", "kernel", "\"5.14.0\\u001b[2J\"");
  set(other, "machine.settings", "huge_pages", "\"never\"");
  for (int i = 0; i < 4; i++) set(other, text("results.%d.knobs", i).s, "schedule", "\"dynamic\"");
  for (int i = 0; i < 2; i++) { // in another order
    json_array_append(results, json_array_get(results, 0));
    json_array_remove(results, 0);
  }
  save(other, "b.json");
  Outcome outcome = shell(COMPARE "a.json b.json", here());
  assert_int_equal(outcome.status, 1);
  static const char *const wanted[] = {
      "slower than A in 1 of 4", "-50%", "B: 5.14.0?[2J", "B: never", "A: static", "B: dynamic",
      "Thread 0 filled"};
  for (int i = 0; i < COUNT_OF(wanted); i++) assert_contains(outcome.out, wanted[i]);
  assert_lacks(outcome.out, "processor");
}

TEST(a_wrong_result_fails_and_a_missing_one_is_refused) {
  save(sweep(1), "a.json");
  json_t *other = sweep(1);
  set(other, "results.1", "gbs", "null");
  save(json_deep_copy(other), "b.json");
  assert_refused("b.json: it has no figure for touch parallel, threads 4", COMPARE "a.json b.json",
                 here());
  set(other, "results.1", "verified", "false");
  save(other, "b.json");
  assert_string_equal(
      text_at(shell_json(1, COMPARE "a.json b.json --format json", here()), "verdict"), "wrong");
  assert_refused("failed the check", COMPARE "b.json a.json", here());
}

TEST(unlike_experiments_are_refused) {
  json_t *other = kept("run-gemm.json");
  set(other, "results.0.knobs", "size", "80");
  set(other, "results.0.knobs", "type", "\"f32\"");
  save(other, "b.json");
  assert_refused("size 40 against 80; type f64 against f32", COMPARE KEPT "run-gemm.json b.json",
                 here());
  other = kept("run-gemm.json");
  set(other, "results.0", "source", "\"modelled\"");
  save(other, "b.json");
  assert_refused("measured against modelled", COMPARE KEPT "run-gemm.json b.json", here());
  const char *const kept_pairs[][2] = {
      {"run-gemm.json run-bicgstab.json", "workload gemm against bicgstab"},
      {"run-gemm.json run-sweep.json", "1 result of gemm, against 4 results of axpy"},
      {"run-gemm.json profile.json", "one is a profile"},
      {"doctor.json doctor.json", "its kind is doctor"},
      {"gemm.jsonl gemm.jsonl", "it is a recording"},
      {"theme.ini theme.ini", "not JSON"},
      {"profile.json", "two files or more"}};
  for (int i = 0; i < COUNT_OF(kept_pairs); i++)
    assert_refused(kept_pairs[i][1], COMPARE "%s", KEPT, kept_pairs[i][0]);
}

// Each machine's own, and so the same experiment.
TEST(automatic_sizes_are_alike) {
  for (int file = 0; file < 2; file++) {
    json_t *document = sweep(1);
    for (int i = 0; i < 4; i++) {
      json_object_del(field(document, text("results.%d.asked", i).s), "size");
      set(document, text("results.%d.knobs", i).s, "size", file ? "8000" : "4000");
    }
    save(document, file ? "b.json" : "a.json");
  }
  assert_string_equal(
      text_at(shell_json(0, COMPARE "a.json b.json --format json", here()), "differences.0.name"),
      "--size");
}

// More GB/s for the same problem are no gain, if they come from more bytes.
TEST(the_time_decides_where_the_bytes_differ) {
  json_t *other = kept("run-bicgstab.json"), *result = field(other, "results.0");
  scale(result, "gbs", 2);
  scale(result, "step_seconds", 2);
  save(other, "b.json");
  assert_string_equal(
      text_at(shell_json(1, COMPARE KEPT "run-bicgstab.json b.json --format json", here()),
              "figures.0.by"),
      "step_ms");
}

// Each rank has arrays of that size, so two ranks take longer for a step, and yet do more.
TEST(the_rate_decides_between_numbers_of_ranks) {
  json_t *other = kept("run-bicgstab.json"), *result = field(other, "results.0");
  json_object_set_new(result, "ranks", json_pack("[{}{}]"));
  scale(result, "gbs", 1.5);
  scale(result, "step_seconds", 2 / 1.5);
  save(other, "b.json");
  assert_string_equal(
      text_at(shell_json(0, COMPARE KEPT "run-bicgstab.json b.json --format json", here()),
              "verdict"),
      "faster");
}

// A measured profile, with the figures of the built-in one.
static json_t *large_node(void) {
  Machine *machine = machine_named("noctua2", &(Error){""});
  for (int cpu = 0; cpu < machine->cpu_count; cpu++) machine->profile->cpu_gbs[cpu] = 30;
  machine->profile->gpu.link_gbs = 20;
  json_t *profile = json_of_profile(machine);
  machine_free(machine);
  return profile;
}

TEST(one_bad_part_of_a_large_node_fails) {
  static const struct {
    const char *list;
    size_t index;
    double value;
    const char *named;
  } faults[] = {{"cpu_gbs", 17, 4, "the slowest core, from memory"},
                {"pair_gbs", 7, 5, "the slowest remote"},
                {"pair_gbs", 9, 20, "the slowest NUMA node"},
                {"latency_ns", 6, 900, "latency of remote"}};
  save(large_node(), "a.json");
  for (int i = 0; i < COUNT_OF(faults); i++) {
    json_t *profile = large_node();
    json_array_set_new(field(profile, faults[i].list), faults[i].index, json_real(faults[i].value));
    save(profile, "b.json");
    assert_int_equal(shell(COMPARE "a.json b.json", here()).status, 1);
    assert_contains(shell(COMPARE "a.json b.json | grep SLOWER", here()).out, faults[i].named);
  }
  json_t *profile = large_node();
  set(profile, "machine.node_list.3", "bytes", "1e9");
  save(profile, "b.json");
  assert_string_equal(text_at(shell_json(1, COMPARE "a.json b.json --format json", here()),
                              "figures.0.values.1.verdict"),
                      "missing");
  profile = large_node();
  json_object_del(profile, "link_gbs");
  save(profile, "b.json");
  assert_string_equal(
      text_at(shell_json(1, COMPARE "a.json b.json --format json", here()), "verdict"), "missing");
  assert_string_equal(text_at(shell_json(1, COMPARE "a.json b.json a.json --format json", here()),
                              "files.1.verdict"),
                      "missing");
  assert_int_equal(shell(COMPARE "b.json a.json", here()).status, 0);
}

TEST(the_outliers_among_many_profiles_are_named) {
  for (int node = 0; node < 9; node++) {
    json_t *profile = kept("profile.json");
    set(profile, "", "name", text("\"cn%d\"", node).s);
    scale(profile, "node_gbs", node == 4 ? 0.7 : 1 + 0.01 * node);
    set(profile, "", "l1_ns", text("%g", node == 6 ? 1.5 : 1 + 0.01 * node).s); // lower is better
    scale(profile, "barrier_ns", node == 2 ? 3 : 1); // depends on the two cores, and is not judged
    if (node == 4) set(profile, "machine", "processor", "\"another\"");
    save(profile, text("cn%d.json", node).s);
  }
  json_t *found = shell_json(1, COMPARE "cn*.json --format json", here());
  assert_contains(text_at(found, "summary"), "Slower than the median: 2 of 9 (cn4, cn6)");
  assert_true(number_at(found, "differences.0.values.1.files.0") == 4);
  assert_contains(shell(COMPARE "cn*.json", here()).out, "32% below the median");
  assert_int_equal(shell(COMPARE "cn[0-3].json", here()).status, 0);
  scratch_file("cn.json", "");
  assert_contains(
      text_at(shell_json(1, COMPARE "cn.json cn[0-3].json --format json", here()), "summary"),
      "missing: 1 of 5 (cn.json)");
  assert_refused("empty", COMPARE "cn0.json cn.json", here());
}

TEST(a_fresh_result_compares_with_one_of_the_first_release) {
  json_t *fresh = shell_json(0, "numawhy run gemm --size 40 --time 0.05 --format json");
  assert_contains(shell("numawhy --version").out, text_at(fresh, "version"));
  assert_contains(shell("uname -r").out, text_at(fresh, "machine.kernel"));
  assert_contains(shell("uname -n").out, text_at(fresh, "machine.host"));
  assert_int_equal(
      shell("test $(($(date +%%s) - $(date +%%s -d %s))) -lt 3600", text_at(fresh, "date")).status,
      0);
  save(json_incref(fresh), "b.json");
  assert_contains(shell(COMPARE KEPT "run-gemm.json b.json", here()).out, "A: 0.1.0");
}

TEST(run_writes_a_file_for_its_host_and_leaves_none_when_refused) {
  assert_refused("size", "cd %s; numawhy run axpy --size 1e15 --format json --out %%h.json",
                 scratch_path("hosts/"));
  assert_string_equal(shell("ls %s", scratch_path("hosts/")).out, "");
  Outcome outcome =
      shell("cd %s; numawhy run axpy --size 1k --time 10ms --format json --out %%h.json",
            scratch_path("hosts/"));
  assert_true(!outcome.status && !*outcome.out);
  assert_string_equal(
      text_at(shell_json(0, "cat %s$(hostname -s).json", scratch_path("hosts/")), "kind"), "run");
  assert_refused("exists", "cd %s; numawhy run axpy --size 1k --out %%h.json",
                 scratch_path("hosts/"));
}

TEST_MAIN(RUN(run_writes_a_file_for_its_host_and_leaves_none_when_refused),
          RUN(only_a_loss_beyond_the_noise_fails), RUN(what_differs_is_named),
          RUN(a_wrong_result_fails_and_a_missing_one_is_refused),
          RUN(unlike_experiments_are_refused), RUN(automatic_sizes_are_alike),
          RUN(the_rate_decides_between_numbers_of_ranks), RUN(one_bad_part_of_a_large_node_fails),
          RUN(the_time_decides_where_the_bytes_differ),
          RUN(the_outliers_among_many_profiles_are_named),
          RUN(a_fresh_result_compares_with_one_of_the_first_release))
