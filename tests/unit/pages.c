// The size of the pages, and the locality that a plan predicts from it.
#include "tests/support/test.h"

#include "engine/plan/arrays.h"
#include "engine/reasons/explain.h"

#define FOUR_NODES "pack:2 group:2 [numa(memory=64GB)] core:2 pu:1"

static double predicted_local(const Machine *machine, const char *words) {
  Snapshot *snapshot = model_snapshot(machine, plan_of(machine, words));
  double local = snapshot->local;
  snapshot_free(snapshot);
  return local;
}

static const char *pages_of(const Machine *machine, const char *words) {
  return settings_get(&plan_of(machine, words)->resolved, KNOB_PAGES);
}

TEST(the_setting_of_the_huge_size_wins) {
  static const struct {
    const char *all, *own;
    bool enabled;
  } settings[] = {{"[always] madvise never", NULL, true},
                  {"always madvise [never]", NULL, false},
                  {"always [madvise] never", "always [inherit] madvise never", true},
                  {"always madvise [never]", "always [inherit] madvise never", false},
                  {"[always] madvise never", "always inherit madvise [never]", false},
                  {"always madvise [never]", "always inherit [madvise] never", true}};
  const char *directory = scratch_path("thp");
  assert_false(huge_pages_enabled(directory));
  scratch_file("thp/hpage_pmd_size", "536870912\n");
  scratch_file("thp/hugepages-2048kB/enabled", "[always] inherit madvise never\n");
  assert_int_equal(huge_page_bytes(directory), 512 * MIB);
  for (int i = 0; i < COUNT_OF(settings); i++) {
    scratch_file("thp/enabled", settings[i].all);
    if (settings[i].own) scratch_file("thp/hugepages-524288kB/enabled", settings[i].own);
    assert_int_equal(huge_pages_enabled(directory), settings[i].enabled);
  }
}

TEST(the_default_is_local_at_any_size) {
  static const char *const machines[] = {FOUR_NODES, LARGE_MACHINE,
                                         "pack:2 [numa(memory=96GB)] core:36 pu:2"};
  for (int i = 0; i < COUNT_OF(machines); i++) {
    Machine *machine = model(machines[i]);
    assert_between(predicted_local(machine, "axpy"), 0.97, 1.000001);
    for (int64_t size = 100003; size < GIB; size *= 3)
      assert_between(predicted_local(machine, text("size=%d", (int)size).s), 0.97, 1.000001);
    machine_free(machine);
  }
}

TEST(auto_takes_huge_pages_where_they_do_no_harm) {
  Machine *machine = model(FOUR_NODES);
  assert_string_equal(pages_of(machine, "axpy"), "huge");
  assert_string_equal(pages_of(machine, "size=1966080"), "small");
  assert_string_equal(pages_of(machine, "size=1966080 touch=serial"), "small");
  assert_string_equal(pages_of(machine, "size=1966080 threads=2 pin=cores"), "huge");
  assert_string_equal(pages_of(machine, "chunk=4096"), "small");
  assert_string_equal(pages_of(machine, "gemm"), "huge");
  machine->page_bytes = 64 * (int64_t)KIB;
  machine->huge_page_bytes = 512 * (int64_t)MIB;
  assert_string_equal(pages_of(machine, "size=16GiB"), "small");
  assert_string_equal(pages_of(machine, "gemm"), "small");
  assert_string_equal(pages_of(machine, "size=16GiB threads=1"), "huge");
  assert_near(predicted_local(machine, "size=256MiB pages=huge"), 0.25, 0.01);
  machine->limits.memory.bytes = GIB;
  assert_contains(refusal_of(machine, "size=1MiB pages=huge"), "the data needs");
  machine_free(machine);
}

// Item by item: a page lies with the thread that has its middle byte.
static double counted_local(const Machine *machine, const Plan *plan) {
  ArrayShape shapes[MOST_ARRAYS];
  int count = plan_arrays(plan, shapes), positions[THREAD_LIMIT];
  plan_positions(machine, plan, positions);
  int64_t items = shapes->count, bytes = items * shapes->item_bytes, local = 0;
  int *homes = allocate(items, sizeof *homes);
  for (int thread = 0; thread < plan->threads; thread++) {
    Range block = range_part(items, shapes->unit, positions[thread], plan->threads);
    for (int64_t i = 0; i < items; i++)
      if (plan->chunk > 0 ? i / plan->chunk % plan->threads == positions[thread]
                          : i >= block.begin && i < block.end)
        homes[i] = machine_home(machine, plan->cpus[thread]);
  }
  for (int word = 0; word < 3; word++) {
    PagedArray array = {bytes, array_lead(MIN(word, count - 1)),
                        plan_page_bytes(machine, plan, bytes)};
    for (int64_t i = 0; i < items; i++)
      local += homes[i] == homes[page_middle(array, i * shapes->item_bytes) / shapes->item_bytes];
  }
  free(homes);
  return (double)local / 3 / (double)items;
}

TEST(the_prediction_counts_whole_pages) {
  static const char *const cases[] = {"size=90001",
                                      "size=70001 threads=7 store=separate",
                                      "size=50000 threads=11 pin=random type=f32",
                                      "size=99999 chunk=5000",
                                      "size=99999 chunk=3 threads=5",
                                      "size=3000",
                                      "size=40"};
  Machine *machine = model(FOUR_NODES);
  machine->huge_page_bytes = 128 * (int64_t)KIB; // so that few items need be counted
  for (int i = 0; i < 2 * COUNT_OF(cases); i++) {
    Text words = text("%s pages=%s", cases[i / 2], i % 2 ? "huge" : "small");
    double counted = counted_local(machine, plan_of(machine, words.s));
    assert_between(predicted_local(machine, words.s), counted - 0.01, counted + 0.01);
  }
  machine->can.inherited_policy = true;
  assert_true(isnan(predicted_local(machine, "axpy")));
  machine_free(machine);
}

TEST(interleaving_deals_out_whole_pages) {
  Machine *machine = model(FOUR_NODES);
  assert_near(predicted_local(machine, "touch=interleave"), 0.25, 0.01);
  // Each thread's part is one page, which falls to its own node; and then two pages.
  assert_near(predicted_local(machine, "touch=interleave threads=4 pages=huge size=2^20"), 1, 0.01);
  assert_near(predicted_local(machine, "touch=interleave threads=4 pages=huge size=2^21"), 0.25,
              0.01);
  machine_free(machine);
}

TEST(shared_huge_pages_are_named_as_the_cause) {
  Machine *machine = model(FOUR_NODES);
  Snapshot *snapshot = model_snapshot(machine, plan_of(machine, "size=8MiB pages=huge"));
  assert_near(snapshot->local, 0.5, 0.01);
  assert_contains(snapshot->explanation.why.s, "share huge pages");
  assert_string_equal(snapshot->explanation.value, "small");
  snapshot_free(snapshot);
  machine_free(machine);
}

TEST_MAIN(RUN(the_setting_of_the_huge_size_wins), RUN(the_default_is_local_at_any_size),
          RUN(auto_takes_huge_pages_where_they_do_no_harm), RUN(the_prediction_counts_whole_pages),
          RUN(interleaving_deals_out_whole_pages), RUN(shared_huge_pages_are_named_as_the_cause))
