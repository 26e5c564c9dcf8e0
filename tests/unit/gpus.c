// Listing GPUs from a made-up PCI bus, choosing one, and explaining its rates.
#include "tests/support/test.h"

#include "engine/observe/gpus.h"
#include "engine/reasons/explain.h"
#include "engine/reasons/reasons.h"
#include "engine/snapshot/profile_file.h"

#include <string.h>

static void plug(const char *bus_id, const char *class, const char *vendor, const char *node) {
  scratch_file(text("pci/%s/class", bus_id).s, class);
  scratch_file(text("pci/%s/vendor", bus_id).s, vendor);
  scratch_file(text("pci/%s/numa_node", bus_id).s, node);
}

TEST(gpus_are_listed_with_their_nodes) {
  plug("ffff:02:00.0", "0x030000\n", "0x1a03\n", "0\n"); // a server's console
  plug("ffff:3b:00.0", "0x030200\n", "0x10de\n", "1\n");
  plug("ffff:3b:00.1", "0x040300\n", "0x10de\n", "1\n"); // the card's audio
  plug("ffff:c1:00.0", "0x120000\n", "0x1002\n", "-1\n");
  Machine *machine = model(SMALL_MACHINE);
  Gpus *gpus = gpus_open(machine, scratch_path("pci"));
  Snapshot *snapshot = snapshot_create(machine, 0, 0);
  gpus_report(gpus, snapshot);
  assert_true(snapshot->gpu_count == 2 && snapshot->gpus[0].node == 1 &&
              snapshot->gpus[1].node == -1);
  assert_string_equal(snapshot->gpus[1].name, "AMD GPU");
  assert_true(isnan(snapshot->gpus[0].busy) && !gpu_in_use(snapshot));

  snapshot->offload.device = (DeviceFacts){"A100", "ffff:3b:00.0"};
  gpus_report(gpus, snapshot);
  assert_true(snapshot->gpu_count == 2 && gpu_in_use(snapshot) == snapshot->gpus);
  assert_string_equal(snapshot->gpus[0].name, "A100");
  snapshot_free(snapshot);
  gpus_close(gpus);
  machine_free(machine);
}

static Machine *perlmutter(void) { return machine_named("perlmutter", &(Error){""}); }

static const Plan *on_gpu(const Machine *machine, const char *words) {
  return plan_of(machine, text("gpu=resident %s", words).s);
}

static Snapshot *modelled(const Machine *machine, const char *words) {
  return model_snapshot(machine, on_gpu(machine, words));
}

// Its GPUs lie in the reverse order of its NUMA nodes.
TEST(auto_takes_the_card_nearest_to_the_first_thread) {
  Machine *machine = perlmutter();
  for (int node = 0; node < 4; node++)
    assert_int_equal(*on_gpu(machine, text("pin=%d", 16 * node + 3).s)->gpu.devices, 3 - node);
  assert_int_equal(*on_gpu(machine, "device=1")->gpu.devices, 1);
  machine->gpu_count = 2; // none is left at node 0, and node 2 is made its neighbour
  machine->distance[2] = 11;
  assert_int_equal(*on_gpu(machine, "pin=0")->gpu.devices, 1);
  assert_contains(refusal_of(machine, "gpu=resident device=2"), "has 2 GPUs");
  machine_free(machine);
}

TEST(default_sizes_follow_the_card) {
  Machine *machine = perlmutter();
  GpuLimits *card = &machine->profile->gpu;
  assert_true(on_gpu(machine, "axpy")->demand.footprint == GIB);
  assert_int_equal(on_gpu(machine, "gemv")->demand.size, 80000);
  assert_int_equal(on_gpu(machine, "gemm")->demand.size, 4096);
  assert_contains(refusal_of(machine, "gpu=resident size=50GiB"), "and it has 40 GiB");
  assert_contains(refusal_of(machine, "gemv gpu=resident size=400000 batch=padded"),
                  "GPU's memory");
  card->l2_bytes = 6 * MIB, card->multiprocessors = 40;
  assert_true(on_gpu(machine, "axpy")->demand.footprint == 128 * MIB);
  assert_int_equal(on_gpu(machine, "gemv")->demand.size, 20000);
  assert_int_equal(on_gpu(machine, "gemm")->demand.size, 2048);
  card->bytes = 256 * MIB;
  assert_true(on_gpu(machine, "axpy")->demand.footprint == 64 * MIB);
  machine_free(machine);
}

static void assert_told(Snapshot *snapshot, const char *why, const char *advice) {
  assert_contains(snapshot->explanation.why.s, why);
  Text flags = explanation_advice(&snapshot->explanation, true);
  check(*advice ? strstr(flags.s, advice) != NULL : !*flags.s, "%s: TRY %s", why, flags.s);
  snapshot_free(snapshot);
}

TEST(each_limit_of_a_gpu_is_named_where_it_binds) {
  static const char *const cases[][3] = {
      {"axpy", "ceiling is the GPU's memory bandwidth: 133", ""},
      {"axpy size=16KiB", "Starting a kernel takes 3.00 us", "--size auto"},
      {"axpy size=16KiB gpu=copy host-memory=pageable", "Starting a kernel or a copy",
       "--size auto"},
      {"axpy size=24MiB", "fits in the GPU's 40 MiB of L2", "--size auto"},
      {"axpy gpu=copy", "ceiling is the link to the GPU: 36.7", "--gpu resident"},
      {"axpy gpu=copy touch=node:3", "ceiling is the link to the GPU: 36.7", "--gpu resident"},
      {"axpy gpu=copy host-memory=pageable", "cannot read pageable", "--host-memory pinned"},
      {"gemm", "arithmetic is the limit", ""},
      {"gemm size=512", "76 of the GPU's 108 multiprocessors are idle", "--size auto"},
      {"gemm size=8192 gpu=copy", "Every step sends 1.5 GiB", "--gpu resident"},
      {"gemm size=16384 gpu=copy", "arithmetic is the limit. It waits for copies only 20%", ""},
      {"gemv batch=single", "ceiling is the rate of launches", "--batch fused"},
      {"gemv batch=padded", "are padding", "--batch fused"},
      {"gemv batch=variable", "of the thread blocks have no work", "--batch fused"},
      {"gemv device=all", "wait for x and y", ""}};
  Machine *machine = perlmutter();
  Profile *profile = machine->profile;
  for (int i = 0; i < COUNT_OF(cases); i++)
    assert_told(modelled(machine, cases[i][0]), cases[i][1], cases[i][2]);
  profile->gpu.gflops = profile->gpu.f32_gflops / 64;
  assert_told(modelled(machine, "gemm"), "arithmetic is the limit", "--type f32");
  profile->gpu.reads_pageable = true;
  assert_told(modelled(machine, "axpy gpu=copy host-memory=pageable"), "over the link at 26.1",
              "--gpu resident");
  profile->pair_gbs[3] = 12;
  assert_told(modelled(machine, "axpy gpu=copy touch=node:3"), "attached to NUMA node 0, but 100%",
              "--touch node:0");
  machine_free(machine);
}

// Each of the four cards copies a quarter of the arrays, and the last of them is at node 0.
static Explanation on_all_cards(const Machine *machine, double other_gbs, double last_gbs,
                                int node_of_last_quarter) {
  Snapshot *snapshot = modelled(machine, "axpy gpu=copy device=all");
  for (int array = 0; array < snapshot->array_count; array++)
    for (int cell = 0, quarter; quarter = 4 * cell / STRIP_CELLS, cell < STRIP_CELLS; cell++)
      snapshot->arrays[array].node[cell] =
          (int16_t)(quarter < 3 ? 3 - quarter : node_of_last_quarter);
  snapshot->offload.one_way_gbs[3] = last_gbs;
  for (int card = 0; card < 3; card++) snapshot->offload.one_way_gbs[card] = other_gbs;
  Explanation explanation = {0};
  far_from_gpu(&(Evidence){machine, snapshot, &snapshot->resolved, &snapshot->demand},
               &explanation);
  snapshot_free(snapshot);
  return explanation;
}

TEST(far_pages_are_blamed_for_any_card_but_only_if_its_copies_are_slow) {
  Machine *machine = perlmutter();
  Explanation far = on_all_cards(machine, 26, 12, 2);
  assert_contains(far.why.s, "One GPU is attached to NUMA node 0, but 100%");
  assert_contains(far.advice.s, "one MPI rank for each GPU");
  assert_true(far.fault && !on_all_cards(machine, 26, 25, 2).fault &&
              !on_all_cards(machine, 26, 12, 0).fault);
  assert_false(on_all_cards(machine, 12, 12, 2).fault); // as behind one PCIe switch
  machine_free(machine);
}

TEST_MAIN(RUN(gpus_are_listed_with_their_nodes),
          RUN(auto_takes_the_card_nearest_to_the_first_thread), RUN(default_sizes_follow_the_card),
          RUN(each_limit_of_a_gpu_is_named_where_it_binds),
          RUN(far_pages_are_blamed_for_any_card_but_only_if_its_copies_are_slow))
