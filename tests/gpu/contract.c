// Every workload on the emulated GPU, with awkward sizes, in both orders of blocks and streams.
#include "tests/support/trial.h"
#include "tests/support/workloads.h"

#include "tests/emulation/emulation.h"

static const char *const impls[] = {"tuned", "plain", "blas"};

static const Snapshot *gpu_trial(const char *words) {
  Settings settings = settings_of("%s threads=2 pages=small", words);
  if (!settings_on_gpu(&settings)) settings_put(&settings, KNOB_GPU, "resident");
  const Snapshot *snapshot = trial_of(&settings);
  check(snapshot->verified, "%s: %s", words, snapshot->status.s);
  assert_string_equal(snapshot->offload.device.name, "Emulated GPU");
  assert_true(!rates_known(&snapshot->rates) && isnan(snapshot->rates.step_seconds));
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
  static const int sizes[] = {1, 5, 1009, 9001};
  for (int i = 0; i < COUNT_OF(sizes); i++) check_all_code(text("axpy size=%d", sizes[i]).s, true);
  in_both_orders("axpy size=4099 store=separate host-memory=pageable touch=serial");
  const OffloadFacts *facts = &gpu_trial("axpy size=1000 gpu=copy")->offload;
  assert_true(facts->sent_bytes == 16000 && facts->fetched_bytes == 8000 && facts->bytes == 16000);
  assert_true(gpu_trial("axpy size=1000")->offload.sent_bytes == 0);
}

TEST(gemm) {
  static const char *const shapes[] = {"1", "2x131x3", "133x1x37", "5x3x601"};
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

TEST(the_device_is_held_only_while_it_is_used) {
  gpu_trial("gemm size=10 gpu=copy device=1");
  assert_true(emulated_contexts() == 1 && emulated_pinned_arrays() == 3 &&
              emulated_bytes_used(1) == 2400);
  gpu_trial("axpy size=10 gpu=copy host-memory=pageable device=1");
  assert_true(!emulated_pinned_arrays() && emulated_bytes_used(1) == 160);
  gpu_trial("axpy size=10");
  assert_true(emulated_contexts() == 1 && !emulated_bytes_used(1));
  assert_string_equal(verified_trial("axpy size=10")->offload.device.name, "");
  assert_true(!emulated_contexts() && !emulated_bytes_used(0));
}

TEST_MAIN(RUN(axpy), RUN(gemm), RUN(gemv), RUN(better_batches_waste_less),
          RUN(a_batch_may_have_more_leaves_than_a_grid_is_high), RUN(bicgstab),
          RUN(bicgstab_is_preconditioned), RUN(the_solver_seldom_waits_for_the_device),
          RUN(a_solve_that_does_not_converge_says_so), RUN(several_devices_share_the_work),
          RUN(the_device_is_held_only_while_it_is_used))
