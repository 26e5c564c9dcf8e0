// The H-matrix's answers on real meshes, and what becomes of it when a knob changes.
#include "tests/support/trial.h"
#include "tests/support/workloads.h"

#include "engine/mesh/mesh.h"

TEST(bodies_hold_their_known_charge) {
  const Snapshot *plate = verified_trial("bicgstab mesh=plate size=800");
  assert_near(hmatrix_in(plate)->solver.charge, 0.366077, 1e-5);
  assert_between(hmatrix_in(plate)->solver.iterations, 10, 16);
  assert_between(hmatrix_in(plate)->matrix.error, 1e-12, 1e-6);
  assert_int_equal(hmatrix_in(plate)->solver.residual_count,
                   hmatrix_in(plate)->solver.iterations + 1);
  assert_near(hmatrix_in(plate)->solver.residuals[0], 1, 1e-9);
  assert_near(hmatrix_in(plate)->solver.residuals[hmatrix_in(plate)->solver.iterations],
              hmatrix_in(plate)->solver.residual, 1e-3);
  const Snapshot *cube = verified_trial("bicgstab mesh=cube size=768");
  assert_near(hmatrix_in(cube)->solver.charge, 0.659896, 1e-5);
  assert_between(hmatrix_in(cube)->solver.iterations, 10, 20);
  assert_near(hmatrix_in(verified_trial("bicgstab mesh=sphere size=1280"))->solver.charge, 1,
              0.004);
  assert_near(hmatrix_in(verified_trial("bicgstab mesh=two-spheres size=1000"))->solver.charge,
              0.33526495, 0.015);
}

// As .pbf or .obj, with its panels shuffled, each starting at another corner.
static const char *rewritten(Mesh *mesh, const char *format, double scale, double shift) {
  static int files;
  const char *path = scratch_path(text("%d.%s", files++, format).s);
  FILE *file = fopen(path, "w");
  bool pbf = !strcmp(format, "pbf");
  if (pbf) fprintf(file, "%d\n", 3 * mesh->count);
  for (int i = 0; i < 3 * mesh->count; i++) {
    Point at = mesh->panels[i / 3].corner[(i + i / 3) % 3];
    fprintf(file, "%s%.17g %.17g %.17g\n", pbf ? "" : "v ", scale * (at.x + shift),
            scale * (at.y - shift), scale * at.z);
  }
  if (pbf) fprintf(file, "%d 3 0 1\n", mesh->count);
  const int64_t stride = 7919; // a prime
  for (int64_t i = 0; i < mesh->count; i++) {
    int first = 3 * (int)(i * stride % mesh->count) + !pbf;
    fprintf(file, "%s%d %d %d\n", pbf ? "" : "f ", first, first + 1, first + 2);
  }
  for (int64_t i = 0; pbf && i < mesh->count; i++)
    fprintf(file, "%g\n", mesh->potential[i * stride % mesh->count]);
  fclose(file);
  return path;
}

static const char *const types[] = {"f64", "packed"};

static void check_charge(const char *path, double charge) {
  for (int i = 0; i < COUNT_OF(types); i++) {
    const HMatrixFacts *facts =
        hmatrix_in(verified_trial("bicgstab mesh=%s type=%s", path, types[i]));
    check(fabs(facts->solver.charge / charge - 1) < 1e-4 && facts->matrix.error <= 1e-6,
          "%s, %s: charge %g, not %g, with error %g", path, types[i], facts->solver.charge, charge,
          facts->matrix.error);
  }
}

TEST(real_meshes_hold_their_charge_anywhere_at_any_scale) {
  static const struct {
    const char *name;
    double charge;
  } known[] = {{"input_sample.pbf", 0.328411}, {"unit_sphere.STL", 0.996682},
               {"unit_cube.STL", 0.623467},    {"20mm-xyz-cube.stl", 12.796295},
               {"angle_block.STL", 0.720543},  {"multibody.stl", 0.206137},
               {"tube.obj", 2.455811}};
  for (int i = 0; i < COUNT_OF(known); i++) {
    Text path = text("%s", corpus_path(text("meshes/%s", known[i].name).s));
    check_charge(path.s, known[i].charge);
    Mesh *mesh = mesh_load(&(MeshSource){BODY_FILE, path.s}, &(Error){""});
    for (int power = -6; power <= 6; power += 6) {
      double scale = pow(10, power);
      check_charge(rewritten(mesh, "pbf", scale, 1e5), scale * known[i].charge);
      if (i) check_charge(rewritten(mesh, "obj", scale, 10), scale * known[i].charge);
    }
    mesh_free(mesh);
  }
}

TEST(the_error_follows_eps) {
  for (int i = 0; i < COUNT_OF(types); i++) {
    int64_t bytes = 0;
    for (int digits = 2; digits <= 10; digits += 4) {
      const Snapshot *snapshot =
          verified_trial("gemv size=1500 eps=1e-%d type=%s", digits, types[i]);
      assert_between(hmatrix_in(snapshot)->matrix.error, pow(10, -digits - 2), pow(10, -digits));
      assert_true(hmatrix_in(snapshot)->matrix.bytes > bytes);
      bytes = hmatrix_in(snapshot)->matrix.bytes;
    }
  }
}

// Large enough for leaves that are cut into pieces.
TEST(a_packed_matrix_gives_the_same_answer_from_a_quarter_of_the_bytes) {
  static const char words[] = "bicgstab mesh=sphere size=5000 threads=2";
  const HMatrixFacts whole = *hmatrix_in(verified_trial("%s", words));
  const Snapshot *snapshot = verified_trial("%s type=packed", words);
  const HMatrixFacts *packed = hmatrix_in(snapshot);
  assert_between((double)whole.matrix.bytes / (double)packed->matrix.bytes, 3.7, 5);
  assert_between(packed->matrix.error, 1e-7, 1e-6);
  assert_near(packed->solver.charge, whole.solver.charge, 1e-6);
  assert_true(packed->solver.iterations <= whole.solver.iterations + 1);
  assert_int_equal(8 * whole.matrix.numbers, whole.matrix.bytes);
  assert_between((double)packed->matrix.numbers / (double)whole.matrix.numbers, 1, 1.15);
  assert_near(snapshot->rates.gflops / snapshot->rates.gbs,
              2.0 * (double)packed->matrix.numbers / (double)packed->matrix.bytes, 1e-6);
  assert_between(packed->matrix.bits[0], 21, 33); // dense
  assert_between(packed->matrix.bits[GRID_SIDE - 1], 8, 20);
  assert_int_equal(whole.matrix.bits[0], 0);
}

TEST(placement_moves_the_matrix_and_does_not_assemble_it) {
  const MatrixFacts first = hmatrix_in(verified_trial("gemv size=1500 threads=2"))->matrix;
  static const char *const changes[] = {"threads=2 pin=none", "threads=3 schedule=guided",
                                        "threads=1 touch=serial"};
  for (int i = 0; i < COUNT_OF(changes); i++)
    assert_true(
        hmatrix_in(verified_trial("gemv size=1500 %s", changes[i]))->matrix.assembly_seconds ==
        first.assembly_seconds);
  const MatrixFacts single = hmatrix_in(verified_trial("gemv size=1500 type=f32"))->matrix;
  assert_true(single.assembly_seconds != first.assembly_seconds);
  assert_int_equal(2 * single.bytes, first.bytes);
}

TEST(threads_get_equal_bytes) {
  const Snapshot *snapshot = verified_trial("gemv size=3000 threads=3 pin=none");
  for (int i = 0; i < 3; i++) assert_near(snapshot->threads[i].work_share, 1.0 / 3, 0.02);
  assert_true(hmatrix_in(snapshot)->owners[0] == 0 &&
              hmatrix_in(snapshot)->owners[GRID_CELLS - 1] == 2);
  assert_true(hmatrix_in(snapshot)->matrix.ranks[0] == DENSE &&
              hmatrix_in(snapshot)->matrix.ranks[GRID_SIDE - 1] > 0);
}

TEST_MAIN(RUN(bodies_hold_their_known_charge),
          RUN(real_meshes_hold_their_charge_anywhere_at_any_scale), RUN(the_error_follows_eps),
          RUN(a_packed_matrix_gives_the_same_answer_from_a_quarter_of_the_bytes),
          RUN(placement_moves_the_matrix_and_does_not_assemble_it), RUN(threads_get_equal_bytes))
