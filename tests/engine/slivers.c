// Meshes as CAD programs export them, against a solve of the whole matrix by elimination.
#include "tests/support/trial.h"
#include "tests/support/workloads.h"

#include "engine/mesh/mesh.h"

typedef void Shape(FILE *obj);

static void put_face(FILE *obj, int count, const Point *corners) {
  for (const Point *at = corners; at < corners + count; at++)
    fprintf(obj, "v %.9g %.9g %.9g\n", at->x, at->y, at->z);
  fprintf(obj, count == 3 ? "f -3 -2 -1\n" : "f -4 -3 -2 -1\n");
}

static Point on_circle(int k, int segments, double radius, double z) {
  return (Point){radius * cos(2 * M_PI * k / segments), radius * sin(2 * M_PI * k / segments), z};
}

// Its side's triangles run its whole length, and each cap is a fan within a rim.
static void put_rod(FILE *obj, int segments, double length) {
  for (int k = 0; k < segments; k++) {
    put_face(obj, 4,
             (Point[]){on_circle(k, segments, 1, 0), on_circle(k + 1, segments, 1, 0),
                       on_circle(k + 1, segments, 1, length), on_circle(k, segments, 1, length)});
    for (int end = 0; end < 2; end++) {
      double z = end * length;
      Point inner = on_circle(k, segments, 0.85, z), next = on_circle(k + 1, segments, 0.85, z);
      put_face(
          obj, 4,
          (Point[]){on_circle(k, segments, 1, z), on_circle(k + 1, segments, 1, z), next, inner});
      put_face(obj, 3, (Point[]){{0, 0, z}, inner, next});
    }
  }
}

// The lines of a grid on the unit square: evenly spaced, or each `growth` times as far out as the
// last.
static double grid_line(int i, int steps, double growth) {
  return growth == 1 || !i ? (double)i / steps : pow(growth, i - steps);
}

static void put_grid(FILE *obj, int steps, double growth, Point origin, Point u, Point v) {
  for (int cell = 0; cell < steps * steps; cell++) {
    Point corners[4];
    for (int k = 0; k < 4; k++) {
      double i = grid_line(cell / steps + (k == 1 || k == 2), steps, growth),
             j = grid_line(cell % steps + k / 2, steps, growth);
      corners[k] = point_add(origin, point_add(point_scaled(u, i), point_scaled(v, j)));
    }
    put_face(obj, 4, corners);
  }
}

static void rod(FILE *obj) { put_rod(obj, 72, 12); }
static void short_rod(FILE *obj) { put_rod(obj, 32, 3); }
static void wire(FILE *obj) { put_rod(obj, 24, 1e6); }
static void coin(FILE *obj) { put_rod(obj, 64, 1e-4); }

static void graded_plate(FILE *obj) {
  put_grid(obj, 18, 2.5, (Point){0}, (Point){1, 0, 0}, (Point){0, 1, 0});
}

static void thin_plate(FILE *obj) {
  for (int side = 0; side < 2; side++)
    put_grid(obj, 14, 1, (Point){0, 0, side * 1e-5}, (Point){1, 0, 0}, (Point){0, 1, 0});
}

static void plates_of_unlike_size(FILE *obj) {
  for (int power = 0; power <= 8; power += 4) {
    double side = pow(10, power);
    put_grid(obj, 9, 1, (Point){0, 0, side}, (Point){side, 0, 0}, (Point){0, side, 0});
  }
}

// By Gauss, with partial pivoting. Column `n` holds the right-hand side, and then the solution.
static void eliminate(int n, double (*a)[n + 1]) {
  for (int k = 0; k < n; k++) {
    int pivot = k;
    for (int i = k; i < n; i++)
      if (fabs(a[i][k]) > fabs(a[pivot][k])) pivot = i;
    for (int j = k; j <= n; j++) {
      double swapped = a[k][j];
      a[k][j] = a[pivot][j];
      a[pivot][j] = swapped;
    }
    for (int i = k + 1; i < n; i++) {
      double factor = a[i][k] / a[k][k];
      for (int j = k; j <= n; j++) a[i][j] -= factor * a[k][j];
    }
  }
  for (int k = n - 1; k >= 0; k--) {
    for (int j = k + 1; j < n; j++) a[k][n] -= a[k][j] * a[j][n];
    a[k][n] /= a[k][k];
  }
}

static double dense_charge(const char *path) {
  Error error;
  Mesh *mesh = mesh_load(&(MeshSource){.body = BODY_FILE, .path = path}, &error);
  check(mesh, "%s", error.text);
  const int n = mesh->count;
  double(*a)[n + 1] = allocate(n, sizeof *a), charge = 0;
  for (int i = 0; i < n; i++) {
    for (int j = 0; j < n; j++)
      a[i][j] = triangle_integral(&mesh->panels[j], triangle_centroid(&mesh->panels[i]));
    a[i][n] = 1;
  }
  eliminate(n, a);
  for (int i = 0; i < n; i++) charge += a[i][n] * triangle_area(&mesh->panels[i]);
  free(a);
  mesh_free(mesh);
  return charge;
}

static Text file_of(const char *name, Shape *shape) {
  Text path = text("%s", scratch_path(name));
  FILE *obj = fopen(path.s, "w");
  shape(obj);
  assert_int_equal(fclose(obj), 0);
  return path;
}

TEST(they_compress_within_eps_and_converge_to_the_dense_answer) {
  static const struct {
    const char *name;
    Shape *shape;
  } meshes[] = {{"rod.obj", rod},
                {"short-rod.obj", short_rod},
                {"wire.obj", wire},
                {"coin.obj", coin},
                {"graded.obj", graded_plate},
                {"thin.obj", thin_plate},
                {"unlike.obj", plates_of_unlike_size}};
  static const char *const settings[] = {"", "type=f32", "impl=plain"};
  for (int i = 0; i < COUNT_OF(meshes); i++) {
    Text path = file_of(meshes[i].name, meshes[i].shape);
    double charge = dense_charge(path.s);
    for (int k = 0; k < COUNT_OF(settings); k++) {
      const Snapshot *snapshot =
          verified_trial("bicgstab threads=1 mesh=%s %s", path.s, settings[k]);
      check(hmatrix_in(snapshot)->matrix.error <= 1e-6 &&
                hmatrix_in(snapshot)->solver.iterations <= 40 &&
                fabs(hmatrix_in(snapshot)->solver.charge / charge - 1) < 1e-5,
            "%s %s: error %g, and the charge is %.8g after %d iterations, not %.8g", meshes[i].name,
            settings[k], hmatrix_in(snapshot)->matrix.error, hmatrix_in(snapshot)->solver.charge,
            (int)hmatrix_in(snapshot)->solver.iterations, charge);
    }
  }
}

static void fine_rod(FILE *obj) { put_rod(obj, 200, 12); }

TEST(a_rod_compresses_at_every_eps) {
  Text path = file_of("fine-rod.obj", fine_rod);
  for (int digits = 2; digits <= 10; digits += 4) {
    const MatrixFacts *matrix =
        &hmatrix_in(verified_trial("gemv threads=1 mesh=%s eps=1e-%d", path.s, digits))->matrix;
    assert_between(matrix->error, 0, pow(10, -digits));
    assert_between((double)matrix->bytes / (8 * pow(1600, 2)), 0.02, 0.1 + 0.03 * digits);
  }
}

// Separate plates of 50 x 50 x 0.1, of twelve triangles each, turned about two axes.
static Text stack_file(int plates, double pitch, double angle) {
  Text path = text("%s", scratch_path("stack.obj"));
  FILE *obj = fopen(path.s, "w");
  const double c = cos(angle), s = sin(angle);
  const Point across = {c, s * c, s * s}, along = {-s, c * c, c * s},
              sides[] = {point_scaled(across, 0.1), point_scaled(along, 50),
                         point_scaled(point_cross(across, along), 50)};
  for (int i = 0; i < 6 * plates; i++) {
    const int plate = i / 6;
    Point origin =
        point_add(point_scaled(across, plate * pitch), point_scaled(sides[i % 3], i % 2));
    put_grid(obj, 1, 1, origin, sides[(i + 1) % 3], sides[(i + 2) % 3]);
  }
  assert_int_equal(fclose(obj), 0);
  return path;
}

// An edge's triangle passes close by single centroids of clusters that are far from its own.
TEST(stacks_of_plates_compress_within_eps) {
  for (int i = 1; i <= 5; i += 2) {
    Text path = stack_file(100 + 10 * i, 0.5 - 0.05 * i, 0.2 * i);
    assert_between(hmatrix_in(verified_trial("gemv threads=1 mesh=%s", path.s))->matrix.error, 0,
                   1e-6);
  }
}

static const char *note_on_eps(const Snapshot *snapshot) {
  for (int i = 0; i < snapshot->notes.count; i++)
    if (strstr(snapshot->notes.lines[i].s, "--eps")) return snapshot->notes.lines[i].s;
  return "";
}

TEST(an_error_above_eps_gets_a_note) {
  Text path = file_of("short-rod.obj", short_rod);
  const Snapshot *snapshot = verified_trial("gemv threads=1 type=f32 eps=1e-9 mesh=%s", path.s);
  assert_between(hmatrix_in(snapshot)->matrix.error, 1e-9, 1e-6);
  assert_contains(note_on_eps(snapshot),
                  "more than --eps 1e-09. For a smaller error, use --type f64.");
  assert_string_equal(note_on_eps(verified_trial("gemv threads=1 mesh=%s", path.s)), "");
}

TEST(a_solve_that_runs_out_names_the_option) {
  Settings settings = settings_of("bicgstab threads=1 max-iterations=2 mesh=%s",
                                  file_of("graded.obj", graded_plate).s);
  const Snapshot *snapshot = trial_of(&settings);
  assert_int_equal(snapshot->phase, PHASE_FAILED);
  assert_contains(snapshot->explanation.why.s, "raise --max-iterations");
}

TEST_MAIN(RUN(they_compress_within_eps_and_converge_to_the_dense_answer),
          RUN(a_rod_compresses_at_every_eps), RUN(stacks_of_plates_compress_within_eps),
          RUN(an_error_above_eps_gets_a_note), RUN(a_solve_that_runs_out_names_the_option))
