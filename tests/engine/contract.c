// Every workload must verify under every schedule, instruction set and awkward size and team.
#include "tests/support/trial.h"
#include "tests/support/workloads.h"

#include "engine/workloads/common/peak.h"

// In place of the real one, whose bursts would take most of these trials' time. peak.c tests that.
double peak_measure(__attribute__((unused)) Lab *lab) { return NAN; }

static const int teams[] = {1, 2, 3, 7};

// Every team under every schedule.
static void check_all_teams(const char *words) {
  for (int team = 0; team < COUNT_OF(teams); team++)
    for (const Choice *schedule = knobs[KNOB_SCHEDULE].choices; schedule->name; schedule++)
      verified_trial("%s threads=%d schedule=%s pages=small", words, teams[team], schedule->name);
}

// Races do not depend on the instruction set, and looking for them is slow.
static bool is_tried(Isa isa) {
#ifdef __SANITIZE_THREAD__
  if (isa != machine_best_isa(this_machine())) return false;
#endif
  return isa_runs_here(isa);
}

static void check_all_isas(const char *words) {
  for (Isa isa = 0; isa < ISA_COUNT; isa++)
    if (is_tried(isa))
      check_all_teams(text("%s isa=%s", words, knobs[KNOB_ISA].choices[isa + 1].name).s);
}

static void check_all_code(const char *words, const char *blas_types) {
  for (const Choice *type = knobs[KNOB_TYPE].choices; type->name; type++) {
    if (type->optional) continue;
    check_all_isas(text("%s type=%s", words, type->name).s);
    verified_trial("%s type=%s impl=plain threads=3", words, type->name);
    if (words_hold(blas_types, type->name))
      verified_trial("%s type=%s impl=blas threads=3 schedule=steal", words, type->name);
  }
}

TEST(axpy) {
  static const int sizes[] = {1, 5, 1009, 70001};
  for (int i = 0; i < COUNT_OF(sizes); i++)
    check_all_code(text("axpy size=%d", sizes[i]).s, "f64 f32");
  check_all_teams("axpy size=4099 store=separate chunk=block");
  check_all_teams("axpy size=4099 store=streaming chunk=13 type=f32");
  for (const Choice *touch = knobs[KNOB_TOUCH].choices; touch->name; touch++)
    if (this_machine()->can.memory_policy)
      verified_trial("axpy size=1e5 threads=3 touch=%s", touch->name);
}

TEST(gemm) {
  static const char *const shapes[] = {"1", "2x97x3", "101x1x53", "5x3x1201",
                                       "67x59x71 blocks=48x17x24"};
  for (int i = 0; i < COUNT_OF(shapes); i++)
    check_all_code(text("gemm size=%s", shapes[i]).s, "f64 f32");
  // Each way of packing that auto chooses, and slivers at the end of a shared block.
  static const char *const paths[] = {"301x277x530", "1100x140x300", "2000x3x90",   "900x50x400",
                                      "50x60x3000",  "700x300x5",    "1300x13x700", "512x40x300"};
  for (int i = 0; i < COUNT_OF(paths); i++)
    verified_trial("gemm size=%s threads=%d", paths[i], 1 + i % 3);
  for (int m = 1; m < 70; m++)
    verified_trial("gemm size=%dx9x5 blocks=96x4x8 ways=1x1x1x2x3 pages=small", m);
}

TEST(gemm_tells_its_anatomy) {
  const Snapshot *snapshot = verified_trial("gemm size=192 blocks=48x64x96 ways=2x1x2x1x1");
  const int16_t *owners = gemm_in(snapshot)->owners;
  IdSet corners = {0};
  for (int64_t i = 0; i < 4; i++)
    idset_add(&corners, owners[(i / 2 * GRID_SIDE + i % 2) * (GRID_SIDE - 1)]);
  assert_int_equal(idset_count(&corners), 4);
  for (Activity activity = 0; activity < ACTIVITY_COUNT; activity++)
    assert_int_equal(snapshot->time_split[activity] > 0,
                     activity <= ACTIVITY_PACK_B || activity == ACTIVITY_BARRIER);
}

TEST(gemm_with_every_loop_parallel) {
  for (int bits = 0; bits < 1 << LOOP_COUNT; bits++) {
    Text ways = {""};
    for (int loop = 0; loop < LOOP_COUNT; loop++)
      text_join(&ways, "x", !(bits >> loop & 1) ? "1" : bits == 1 << loop ? "7" : "2");
    for (const Choice *schedule = knobs[KNOB_SCHEDULE].choices; schedule->name; schedule++)
      verified_trial("gemm size=109x43x37 blocks=48x16x16 pages=small ways=%s schedule=%s chunk=%s",
                     ways.s, schedule->name, bits % 3 ? "auto" : "1");
    verified_trial("gemm size=3x2x1 pages=small ways=%s", ways.s);
    verified_trial("gemm size=70x50x30 pages=small impl=plain ways=%s", ways.s);
  }
}

TEST(gemv) {
  check_all_code("gemv mesh=plate size=2", "f64");
  check_all_code("gemv size=400", "f64");
  check_all_isas("gemv mesh=plate size=2 type=packed");
  check_all_isas("gemv size=400 type=packed");
  for (const Choice *sort = knobs[KNOB_SORT].choices; sort->name; sort++)
    check_all_teams(text("gemv mesh=cube size=300 chunk=3 sort=%s", sort->name).s);
}

TEST(bicgstab) {
  check_all_code("bicgstab mesh=plate size=2", "f64");
  check_all_code("bicgstab size=160", "f64");
  check_all_isas("bicgstab size=160 type=packed");
}

TEST(axpy_with_more_flops) {
  check_all_code("axpy size=1009 flops=6", NULL);
  check_all_teams("axpy size=7 flops=4096 type=f32 store=separate");
}

TEST(stencil) {
  static const char *const grids[] = {"3", "37x11x9 block=4", "5x30x23 block=1 chunk=2"};
  for (int i = 0; i < COUNT_OF(grids); i++)
    check_all_code(text("stencil size=%s", grids[i]).s, NULL);
  check_all_teams("stencil size=70x300x4 block=auto touch=serial");
}

TEST(spmv) {
  check_all_code("spmv size=1", NULL);
  check_all_code("spmv size=701 rows=uneven", NULL);
  check_all_teams("spmv size=1500 chunk=7 touch=serial");
  // It is wider than high, has empty rows, and values of very different sizes.
  const char *file = scratch_file("a.mtx", "%%MatrixMarket matrix coordinate real general\n"
                                           "70 300 4\n1 300 1e30\n1 1 -1e30\n69 2 1e-42\n1 7 3\n");
  check_all_code(text("spmv matrix=%s", file).s, NULL);
  const Snapshot *snapshot = verified_trial("spmv matrix=%s", file);
  assert_near(snapshot->rates.gbs / snapshot->rates.gflops, (4 * 12 + 70 * 16 + 300 * 8) / 8.0,
              1e-9);
}

TEST(latency_and_sharing) {
  static const char *const cases[] = {"latency size=14", "latency size=1031 touch=serial",
                                      "sharing size=100", "sharing size=1 pad=4096"};
  for (int i = 0; i < COUNT_OF(cases); i++) check_all_teams(cases[i]);
  const Snapshot *snapshot = verified_trial("latency size=100");
  assert_true(isnan(snapshot->rates.gbs) && isnan(snapshot->rates.gflops));
}

TEST(the_same_knobs_give_the_same_bits) {
  double first = hmatrix_in(verified_trial("bicgstab size=700 threads=3"))->solver.residual;
  verified_trial("bicgstab size=700 threads=2 schedule=dynamic touch=serial");
  assert_true(hmatrix_in(verified_trial("bicgstab size=700 threads=3"))->solver.residual == first);
  verified_trial("axpy size=1");
  assert_true(hmatrix_in(verified_trial("bicgstab size=700 threads=3"))->solver.residual == first);
}

TEST(a_wrong_kernel_gets_no_rate) {
  static const char *const cases[] = {"axpy size=5000", "gemm size=90", "gemv size=200",
                                      "bicgstab size=200"};
  for (int i = 0; i < COUNT_OF(cases); i++) {
    Settings settings =
        settings_of("%s threads=1 impl=blas blas=%s", cases[i], getenv("WRONG_BLAS"));
    const Snapshot *snapshot = trial_of(&settings);
    assert_true(snapshot->phase == PHASE_FAILED && !snapshot->verified &&
                !rates_known(&snapshot->rates));
  }
}

TEST_MAIN(RUN(axpy), RUN(gemm), RUN(gemm_tells_its_anatomy), RUN(gemm_with_every_loop_parallel),
          RUN(gemv), RUN(bicgstab), RUN(axpy_with_more_flops), RUN(stencil), RUN(spmv),
          RUN(latency_and_sharing), RUN(the_same_knobs_give_the_same_bits),
          RUN(a_wrong_kernel_gets_no_rate))
