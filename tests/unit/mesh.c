#include "tests/support/damage.h"

#include "engine/mesh/reader.h"
#include "kernels/hmatrix/partition.h"
#include "kernels/random.h"

#define NODES "4\n0 0 0\n1 0 0\n0 1 0\n0 0 1.5\n"

static Mesh *load(const char *path, Error *error) {
  return mesh_load(&(MeshSource){BODY_FILE, path}, error);
}

TEST(the_integral_matches_quadrature) {
  static const struct {
    Point at;
    double integral;
  } known[] = {{{1.0 / 3, 1.0 / 3, 0}, 2.40722992316401},
               {{0, 0, 0}, 1.24645048028046},
               {{0.5, 0, 0}, 1.67634826893335},
               {{2, 0, 0}, 0.299813067711776},
               {{0, 0, 1}, 0.436999289757971},
               {{0.25, 0.25, 0.5}, 0.841292146305026},
               {{2, 3, -1}, 0.151289387141432},
               {{100, 200, 300}, 0.0013372603140204}};
  Triangle triangle = {{{0, 0, 0}, {1, 0, 0}, {0, 1, 0}}};
  for (int i = 0; i < COUNT_OF(known); i++)
    assert_near(triangle_integral(&triangle, known[i].at), known[i].integral, 1e-11);
}

// What the integral of a right triangle with the sides 1 and w tends to, at its own centroid.
static double needle_on_itself(double w) { return w * (1 + log(64 / pow(w, 4)) / 3); }

TEST(the_integral_keeps_its_digits_in_a_needle) {
  const Point along = {0.6, 0.48, 0.64}, across = {0.8, -0.36, -0.48};
  for (int digits = 5; digits <= 10; digits++) {
    const double w = pow(10, -digits);
    Triangle needle = {{{0}, along, point_scaled(across, w)}};
    for (int first = 0; first < 3; first++) {
      const Point *at = needle.corner;
      needle = (Triangle){{at[1], at[2], at[0]}};
      assert_near(triangle_integral(&needle, triangle_centroid(&needle)), needle_on_itself(w),
                  1e-5);
    }
  }
}

TEST(bodies_have_their_size_and_area) {
  static const double areas[] = {M_PI / 2, 4 * M_PI, 1, 6};
  for (Body body = 0; body < BODY_FILE; body++) {
    Mesh *mesh = mesh_of_body(body, 5000);
    double area = 0;
    for (int i = 0; i < mesh->count; i++) area += triangle_area(&mesh->panels[i]);
    assert_near(mesh->count, 5000.0, 0.06);
    assert_near(area, areas[body], 0.004);
    mesh_free(mesh);
  }
}

TEST(a_file_reads_the_same_however_it_was_saved) {
  Error error;
  Mesh *clean = load(scratch_file("a.pbf", NODES "2\n3\n0\n1\n0 1 2\n0 1 3\n1\n-1\n"), &error);
  Mesh *saved = load(
      scratch_file("b.PBF",
                   "\xEF\xBB\xBF 4\r\n\r\n0.0D+00\t0 0\r\n+1.0e+000 0 0\r\n0 1 0 0 0 .15d1\r\n"
                   "4 3 1 2\r\n0 1 2\r\n0 1 3\r\n2 1 0\r\n1 1 2\r\n7 7 7 7\r\n1 9 -1 9 5 9 5 9"),
      &error);
  check(clean && saved, "%s", error.text);
  assert_true(saved->count == 2 && !clean->notes.count);
  assert_contains(saved->notes.lines[0].s, "1 zero-area and 1 duplicate");
  assert_memory_equal(clean->panels, saved->panels, 2 * sizeof(Triangle));
  assert_memory_equal(clean->potential, saved->potential, 2 * sizeof(double));
  mesh_free(clean);
  mesh_free(saved);
}

TEST(damage_is_refused_with_its_line) {
  static const char *const cases[][2] = {
      {NODES "1\n3\n0\n1\n0 1 2\n", "line 10: the file ends"},
      {NODES "1\n3\n0\n0\n0 1 4\n", "line 10: a node number is 4"},
      {"1\n0 NaN 0\n", "line 2: expected a coordinate"},
      {"1\n0,5 0 0\n", "decimal point"},
      {"4000000\n0 0 0\n", "too short"},
      {NODES "1\n4\n0\n0\n0 1 2 3\n", "only triangles"},
      {NODES "1\n3\n0\n0\n0 1 1\n", "no triangle with an area"},
      {NODES "1\n3\n0\n0\n0 1 2\n0 1 3\n", "goes on"},
      {NODES "1\n3\n0\n1\n0 1 2\n0\n", "every potential is 0"},
      {"", "empty"}};
  for (int i = 0; i < COUNT_OF(cases); i++) {
    Error error;
    assert_null(load(scratch_file("bad.pbf", cases[i][0]), &error));
    assert_contains(error.text, "bad.pbf: ");
    assert_contains(error.text, cases[i][1]);
  }
}

// Whatever is done to a file, it is either refused with a line, or every number is finite.
TEST(no_damage_upsets_the_reader) {
  static const char clean[] = NODES "2\n3\n1\n1\n0 1 2\n0 1 3\n7\n7\n1\n-1\n";
  int accepted = 0, turns = 50000;
  for (int turn = 0; turn < turns; turn++) {
    Text file = text("%s", damaged(clean, turn));
    Error error;
    Mesh *mesh = mesh_read(read_pbf, file.s, strlen(file.s), (FreeMemory){.bytes = GIB}, &error);
    check(mesh || !strncmp(error.text, "line ", 5), "%s from:\n%s", error.text, file.s);
    for (int i = 0; mesh && i < mesh->count; i++)
      check(isfinite(triangle_area(&mesh->panels[i]) + mesh->potential[i]), "%s", file.s);
    accepted += mesh != NULL;
    mesh_free(mesh);
  }
  assert_between(accepted, turns / 100.0, turns / 2.0);
}

TEST(the_partition_is_hacapks) {
  static const atomic_bool never;
  static const struct {
    const char *name;
    int far, dense;
  } known[] = {{"meshes/input_sample.pbf", 210, 1216}, {"meshes/input_216h.pbf", 17002, 33096}};
  for (int i = 0; i < COUNT_OF(known); i++) {
    Mesh *mesh = load(corpus_path(known[i].name), &(Error){""});
    Partition partition;
    check(mesh && partition_build(&partition, mesh->panels, mesh->count, PARTITION_HACAPK,
                                  INT64_MAX, &never),
          "%s", known[i].name);
    int64_t far = 0, covered = 0;
    for (const Block *block = partition.blocks; block < partition.blocks + partition.block_count;
         block++) {
      far += block->far;
      covered += (int64_t)block->rows * block->columns;
    }
    assert_int_equal(far, known[i].far);
    assert_int_equal(partition.block_count - far, known[i].dense);
    assert_int_equal(covered, (int64_t)mesh->count * mesh->count);
    partition_free(&partition);
    mesh_free(mesh);
  }
}

TEST(panels_on_top_of_each_other_cannot_fill_the_memory_with_leaves) {
  enum { COUNT = 960, LEAVES = (COUNT / 15) * (COUNT / 15) };
  static const atomic_bool never;
  static Triangle panels[COUNT];
  for (int i = 0; i < COUNT; i++) panels[i] = (Triangle){{{i, 0, 0}, {-i, 1, 0}, {0, -1, 0}}};
  for (int most = LEAVES - 1; most <= LEAVES; most++) {
    Partition partition;
    assert_int_equal(partition_build(&partition, panels, COUNT, PARTITION_COARSE, most, &never),
                     most == LEAVES);
    partition_free(&partition);
  }
}

TEST_MAIN(RUN(panels_on_top_of_each_other_cannot_fill_the_memory_with_leaves),
          RUN(the_integral_matches_quadrature), RUN(the_integral_keeps_its_digits_in_a_needle),
          RUN(bodies_have_their_size_and_area), RUN(a_file_reads_the_same_however_it_was_saved),
          RUN(damage_is_refused_with_its_line), RUN(no_damage_upsets_the_reader),
          RUN(the_partition_is_hacapks))
