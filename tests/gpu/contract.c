// Every workload on the emulated GPU, with awkward sizes, in both orders of blocks and streams.
#include "tests/support/trial.h"
#include "tests/support/workloads.h"

#include "engine/workloads/hmatrix/product.h"
#include "tests/emulation/emulation.h"

static const char *const impls[] = {"tuned", "plain", "blas"};

static const Snapshot *gpu_trial(const char *words) {
  Settings settings = settings_of("%s threads=2 pages=small", words);
  if (!settings_on_gpu(&settings)) settings_put(&settings, KNOB_GPU, "resident");
  const Snapshot *snapshot = trial_of(&settings);
  check(snapshot->verified, "%s: %s", words, snapshot->status.s);
  assert_string_equal(snapshot->offload.device.name, "Emulated GPU");
  assert_true(snapshot->rates.gbs > 0);
  return snapshot;
}

static const Snapshot *in_both_orders(const char *words) {
  setenv("EMULATED_REVERSE", "", 1);
  gpu_trial(text("%s gpu=copy", words).s);
  unsetenv("EMULATED_REVERSE");
  return gpu_trial(words);
}

static void check_all_code(const char *words, bool has_f32_blas) {
  for (int i = 0; i < COUNT_OF(impls); i++) {
    in_both_orders(text("%s impl=%s", words, impls[i]).s);
    if (has_f32_blas || i != IMPL_BLAS)
      in_both_orders(text("%s impl=%s type=f32", words, impls[i]).s);
  }
}

TEST(axpy) {
  static const int sizes[] = {1, 5, 1009, 13001};
  for (int i = 0; i < COUNT_OF(sizes); i++) check_all_code(text("axpy size=%d", sizes[i]).s, true);
  in_both_orders("axpy size=4099 store=separate host-memory=pageable touch=serial");
  const OffloadFacts *facts = &gpu_trial("axpy size=1000 gpu=copy")->offload;
  assert_true(facts->sent_bytes == 16000 && facts->fetched_bytes == 8000 && facts->bytes == 16000);
  assert_true(gpu_trial("axpy size=1000")->offload.sent_bytes == 0);
}

TEST(gemm) {
  static const char *const shapes[] = {"1", "2x131x3", "133x1x37", "5x3x601"};
  in_both_orders("gemm size=70x390x9"); // in pieces
  for (int i = 0; i < COUNT_OF(shapes); i++)
    check_all_code(text("gemm size=%s", shapes[i]).s, true);
  assert_true(gpu_trial("gemm size=1160x129x5")->offload.device.tensor_cores); // more than a band
  setenv("EMULATED_MAJOR", "7", 1);
  assert_false(in_both_orders("gemm size=130x131x19 device=1")->offload.device.tensor_cores);
  unsetenv("EMULATED_MAJOR");
}

TEST(gemv) {
  check_all_code("gemv mesh=plate size=2", false);
  check_all_code("gemv size=400", false);
  for (const Choice *batch = knobs[KNOB_BATCH].choices; batch->name; batch++) {
    in_both_orders(text("gemv size=700 batch=%s batch-count=50", batch->name).s);
    in_both_orders(text("gemv mesh=plate size=2 batch=%s", batch->name).s);
    for (const Choice *sort = knobs[KNOB_SORT].choices; sort->name; sort++)
      gpu_trial(text("gemv mesh=cube size=300 batch=%s sort=%s streams=%d type=%s", batch->name,
                     sort->name, sort->name[0] == 'a' ? 1 : 32,
                     batch->name[0] == 's' ? "f64" : "f32")
                    .s);
  }
}

static double wasted(const char *words) {
  return gpu_trial(text("gemv mesh=plate size=1500 %s", words).s)->offload.wasted;
}

TEST(better_batches_waste_less) {
  double unsorted = wasted("batch=variable batch-count=100 sort=none"),
         sorted = wasted("batch=variable batch-count=100");
  assert_true(unsorted > sorted && sorted > wasted("batch=grouped"));
  assert_true(wasted("batch=padded batch-count=100") > 0.1 &&
              wasted("batch=padded batch-count=1") == 0);
  assert_true(wasted("batch=fused") == 0 && isnan(wasted("batch=single")));
}

TEST(a_batch_may_have_more_leaves_than_a_grid_is_high) {
  if (!getenv("NUMAWHY_OPTIMISED") || !thorough()) skip();
  const Snapshot *snapshot = gpu_trial("gemv mesh=sphere size=60000 eps=0.1 impl=plain");
  assert_true(hmatrix_in(snapshot)->matrix.dense_leaves > 65535 && snapshot->offload.launches == 3);
}

TEST(bicgstab) {
  check_all_code("bicgstab mesh=plate size=2", false);
  SolverFacts on_cpu = hmatrix_in(verified_trial("bicgstab size=300"))->solver;
  for (const Choice *batch = knobs[KNOB_BATCH].choices; batch->name; batch++) {
    const SolverFacts *solver =
        &hmatrix_in(in_both_orders(text("bicgstab size=300 batch=%s", batch->name).s))->solver;
    assert_near(solver->charge, on_cpu.charge, 1e-6);
    assert_between(solver->iterations, on_cpu.iterations - 1, on_cpu.iterations + 1);
    assert_near(solver->residuals[1], on_cpu.residuals[1], 1e-6);
  }
}

// The panels at the plate's edges are narrow, so its columns are scaled.
TEST(bicgstab_is_preconditioned) {
  const SolverFacts *solver = &hmatrix_in(gpu_trial("bicgstab mesh=plate size=800"))->solver;
  assert_near(solver->charge, 0.366077, 1e-5);
  assert_between(solver->iterations, 10, 16);
}

static long waits_in(const char *words) {
  long before = emulated_waits();
  gpu_trial(words);
  return emulated_waits() - before;
}

// Only the first solve of a trial, which has nothing to go by, asks after every iteration.
TEST(the_solver_seldom_waits_for_the_device) {
  const char *few = "bicgstab mesh=plate size=200 tol=0.1",
             *many = "bicgstab mesh=plate size=200 tol=1e-10";
  int64_t more_iterations = hmatrix_in(gpu_trial(many))->solver.iterations -
                            hmatrix_in(gpu_trial(few))->solver.iterations;
  assert_true(more_iterations > 10);
  assert_true(waits_in(many) - waits_in(few) < 2 * more_iterations);
}

TEST(a_solve_that_does_not_converge_says_so) {
  Settings settings = settings_of("bicgstab mesh=plate size=200 gpu=resident max-iterations=3");
  const Snapshot *snapshot = trial_of(&settings);
  assert_int_equal(snapshot->phase, PHASE_FAILED);
  assert_contains(snapshot->status.s, "did not converge: after 3 iterations");
  assert_contains(snapshot->status.s, "raise --max-iterations");
}

TEST(several_devices_share_the_work) {
  static const char *const cases[] = {"axpy size=1",
                                      "axpy size=9001 store=separate",
                                      "axpy size=999 impl=blas",
                                      "gemm size=1",
                                      "gemm size=70x131x9 type=f32",
                                      "gemm size=9x5x7 impl=blas",
                                      "gemv mesh=plate size=2",
                                      "gemv size=500 batch=padded",
                                      "gemv size=400 batch=single",
                                      "gemv size=400 impl=plain"};
  for (int i = 0; i < COUNT_OF(cases); i++) in_both_orders(text("%s device=all", cases[i]).s);
  double charge = hmatrix_in(verified_trial("bicgstab size=500"))->solver.charge;
  for (int peers = 1; peers >= 0; peers--) {
    if (!peers) setenv("EMULATED_FAILURE", "no-peers", 1);
    const Snapshot *snapshot =
        in_both_orders(peers ? "bicgstab size=500 device=all" : "bicgstab size=500 device=1,0");
    assert_near(hmatrix_in(snapshot)->solver.charge, charge, 1e-6);
    assert_true(snapshot->offload.cards == 2 && snapshot->offload.peer_copies == peers);
    assert_between((double)emulated_bytes_used(1) / snapshot->offload.bytes, 0.4, 0.6);
  }
  unsetenv("EMULATED_FAILURE");
}

// Two cards with every row would send 2 x 8 bytes for each: x to the second, and its y back.
TEST(only_the_rows_that_a_card_reaches_travel) {
  const Snapshot *snapshot = gpu_trial("gemv mesh=plate size=1500 device=all");
  double panels = (double)hmatrix_in(snapshot)->matrix.panels;
  size_t before = emulated_peer_bytes();
  check_trial_again();
  assert_between((double)(emulated_peer_bytes() - before) / (8 * panels), 1.3, 1.7);
  // Many of them are complete, and leave, before the second piece is multiplied.
  const Segment *early = ((const Product *)trial_state())->gpu.gather->own[1];
  assert_between((double)(early->end - early->begin) / panels, 0.15, 0.35);
}

TEST(pinned_memory_covers_every_array_of_a_step) {
  static const char *const cases[] = {"gemv size=200", "bicgstab size=200", "axpy size=99"};
  for (int i = 0; i < 2 * COUNT_OF(cases); i++) {
    gpu_trial(text("%s gpu=copy host-memory=%s", cases[i / 2], i % 2 ? "pageable" : "pinned").s);
    size_t before = emulated_pageable_bytes();
    check_trial_again();
    check((emulated_pageable_bytes() > before) == i % 2, "case %d", i);
  }
}

// Of one iteration, on vectors whose sums depend on their order.
static Iteration dot_products(void) {
  enum { SIZE = 70001, VECTORS = 6 };
  static const atomic_bool never;
  static double host[VECTORS][SIZE];
  for (int i = 0; i < VECTORS * SIZE; i++) host[i / SIZE][i % SIZE] = sin(i) * exp(i % 23);
  Offload *card = offload_open(&(GpuPlan){.card_count = 1}, &never);
  double(*vectors)[SIZE] = offload_allocate(card, host, sizeof host);
  SolverArrays arrays = {SIZE,
                         1e-6,
                         vectors[0],
                         vectors[1],
                         vectors[2],
                         vectors[3],
                         vectors[4],
                         vectors[5],
                         offload_allocate(card, NULL, 2 * sizeof(Iteration)),
                         offload_allocate(card, NULL, sizeof(double[SOLVER_DOTS][SOLVER_BLOCKS]))};
  for (SolverStage stage = STAGE_START; stage <= STAGE_AFTER_T; stage++)
    card->cuda->solver_stage(card->device, &arrays, stage, stage != STAGE_START);
  Iteration dots;
  card->cuda->copy(card->device, 0, &dots, arrays.iterations + 1, sizeof dots, TO_HOST);
  offload_end_trial(card);
  offload_close(card);
  long double v_b = 0, sizes = 0;
  for (int i = 0; i < SIZE; i++)
    v_b += host[4][i] * host[0][i], sizes += fabs(host[4][i] * host[0][i]);
  assert_true(fabsl(dots.v_b - v_b) < 1e-13 * sizes);
  return dots;
}

TEST(dot_products_have_the_same_bits_in_any_order_of_the_blocks) {
  verified_trial("axpy size=1"); // which gives the cards back
  Iteration forwards = dot_products();
  setenv("EMULATED_REVERSE", "", 1);
  Iteration backwards = dot_products();
  unsetenv("EMULATED_REVERSE");
  assert_memory_equal(&forwards, &backwards, sizeof forwards);
}

TEST(a_rate_is_the_devices_own_time_and_its_ceiling_a_plain_copy) {
  enum { ELEMENTS = 65536, THREADS = ELEMENTS / 4, BLOCKS = THREADS / 256 };
  const Snapshot *snapshot = gpu_trial("axpy");
  const GpuLimits *limits = &snapshot->offload.device.limits;
  double kernel_ps = BLOCKS * EMULATED_BLOCK_PS + THREADS * EMULATED_THREAD_PS;
  assert_true(snapshot->data_bytes == 16 * EMULATED_L2_BYTES);
  assert_between(1e12 * snapshot->rates.step_seconds, 0.999 * kernel_ps,
                 1.001 * (kernel_ps + EMULATED_CALL_PS));
  assert_near(snapshot->rates.gbs, 24.0 * ELEMENTS / snapshot->rates.step_seconds / 1e9, 1e-6);
  assert_near(limits->gbs, EMULATED_COPY_GBS, 0.03);
  assert_near(limits->link_gbs, EMULATED_LINK_GBS, 0.01);
  assert_near(limits->pageable_link_gbs, EMULATED_PAGEABLE_GBS, 0.01);
  assert_near(limits->launch_ns, EMULATED_CALL_PS / 1e3, 0.02);
  assert_near(limits->block_ns, EMULATED_BLOCK_PS / 1e3, 0.05);
  assert_true(limits->peak_gbs == 112 && limits->gflops == 1024 && limits->f32_gflops == 1024);
  assert_contains(snapshot->explanation.why.s, "The ceiling is the GPU's memory bandwidth");
  // A slow kernel does not lower the ceiling.
  verified_trial("axpy size=1");
  setenv("EMULATED_THREAD_PS", "5000", 1);
  assert_contains(gpu_trial("axpy")->explanation.why.s, "The rate is unexplained: it is 2");
  unsetenv("EMULATED_THREAD_PS");
  assert_contains(gpu_trial("axpy size=16KiB")->explanation.why.s, "Starting a kernel takes 2.0");
}

TEST(copies_overlap_with_each_other_and_with_the_kernels) {
  const double send = MIB / (EMULATED_LINK_GBS * 1e9), fetch = send / 2;
  const Snapshot *snapshot = gpu_trial("axpy gpu=copy");
  assert_near(snapshot->rates.step_seconds, send + fetch / MOST_PIECES, 0.02);
  assert_near(snapshot->offload.send_gbs, EMULATED_LINK_GBS, 0.02);
  assert_near(snapshot->offload.fetch_gbs, EMULATED_LINK_GBS, 0.05);
  assert_near(snapshot->rates.gbs, snapshot->prediction.gbs, 0.03);
  snapshot = gpu_trial("axpy gpu=copy host-memory=pageable");
  assert_true(snapshot->rates.step_seconds > 2 * (send + fetch));
  assert_near(snapshot->time_split[ACTIVITY_FETCH], 1.0 / 3, 0.03);
  assert_true(snapshot->time_split[ACTIVITY_COMPUTE] < 0.02);
  assert_contains(snapshot->explanation.why.s, "cannot read pageable memory");
  setenv("EMULATED_THREAD_PS", "64000", 1); // so that the kernels take twice as long as the sending
  snapshot = gpu_trial("axpy gpu=copy");
  assert_near(snapshot->rates.step_seconds, 2 * send + (send + fetch) / MOST_PIECES, 0.02);
  assert_near(snapshot->time_split[ACTIVITY_SEND] * snapshot->rates.step_seconds,
              send / MOST_PIECES, 0.05);
  assert_near(snapshot->time_split[ACTIVITY_COMPUTE] + copy_share(snapshot), 1, 1e-6);
  unsetenv("EMULATED_THREAD_PS");
}

// A matrix is laid out otherwise for the CPUs, but has nearly the same leaves.
TEST(padded_batches_fit_a_small_card_at_the_defaults) {
  if (!getenv("NUMAWHY_OPTIMISED")) skip();
  verified_trial("gemv size=20000");
  const HMatrix *matrix = ((const Product *)trial_state())->matrix;
  BatchPlan plan = {BATCH_PADDED, auto_batch_count(BATCH_PADDED, matrix->mesh->count), 1};
  Batches batches = batches_make(matrix, &(Range){0, matrix->leaf_count}, 1, &plan);
  assert_between(8 * (double)batches.padded_numbers, (double)matrix->facts.bytes, 2.0 * GIB);
  batches_free(&batches);
}

TEST(the_model_knows_the_batches_roughly) {
  static const char *const batchings[] = {"single", "padded", "variable", "grouped"};
  for (int i = 0; i < COUNT_OF(batchings); i++) {
    Settings settings = settings_of("gemv size=2000 eps=1e-6 gpu=resident batch=%s", batchings[i]);
    const Snapshot *snapshot = trial_of(&settings);
    assert_between((double)snapshot->offload.launches / snapshot->demand.gpu.batches, 0.8, 1.25);
    if (i == 1)
      assert_between((1 + snapshot->demand.gpu.padding) * (1 - snapshot->offload.wasted), 0.5, 2);
  }
}

TEST(the_device_is_held_only_while_it_is_used) {
  gpu_trial("gemm size=10 gpu=copy device=1");
  assert_true(emulated_contexts() == 1 && emulated_pinned_arrays() == 3 &&
              emulated_bytes_used(1) == 2400);
  gpu_trial("axpy size=10 gpu=copy host-memory=pageable device=1");
  assert_true(!emulated_pinned_arrays() && emulated_bytes_used(1) == 160);
  gpu_trial("axpy size=10");
  assert_true(emulated_contexts() == 1 && !emulated_bytes_used(1));
  assert_string_equal(verified_trial("axpy size=10")->offload.device.name, "");
  assert_true(!emulated_contexts() && !emulated_bytes_used(0) && !emulated_streams_and_events());
}

TEST_MAIN(RUN(axpy), RUN(gemm), RUN(gemv), RUN(better_batches_waste_less),
          RUN(a_batch_may_have_more_leaves_than_a_grid_is_high), RUN(bicgstab),
          RUN(bicgstab_is_preconditioned), RUN(the_solver_seldom_waits_for_the_device),
          RUN(a_solve_that_does_not_converge_says_so), RUN(several_devices_share_the_work),
          RUN(only_the_rows_that_a_card_reaches_travel),
          RUN(pinned_memory_covers_every_array_of_a_step),
          RUN(dot_products_have_the_same_bits_in_any_order_of_the_blocks),
          RUN(a_rate_is_the_devices_own_time_and_its_ceiling_a_plain_copy),
          RUN(copies_overlap_with_each_other_and_with_the_kernels),
          RUN(padded_batches_fit_a_small_card_at_the_defaults),
          RUN(the_model_knows_the_batches_roughly), RUN(the_device_is_held_only_while_it_is_used))
