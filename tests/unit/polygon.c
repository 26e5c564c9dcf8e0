// Faces with more than three corners.
#include "tests/support/test.h"

#include "engine/mesh/reader.h"
#include "kernels/random.h"

enum { MOST_CORNERS = 200, TILTS = 4 };

typedef struct {
  int count;
  double xy[2 * MOST_CORNERS];
} Outline;

// As one OBJ face that begins at corner `first`, rounded as an exporter rounds it.
static Mesh *read_face(const Outline *outline, int first, int tilt, Error *error) {
  const double turn = 0.7 * tilt, lean = 1.1 * tilt;
  char *content;
  size_t size;
  FILE *out = open_memstream(&content, &size);
  for (const double *at = outline->xy; at < outline->xy + 2 * (int64_t)outline->count; at += 2) {
    double x = at[0] * cos(turn) - at[1] * sin(turn), y = at[0] * sin(turn) + at[1] * cos(turn);
    fprintf(out, "v %.6f %.6f %.6f\n", x, y * cos(lean), y * sin(lean));
  }
  fprintf(out, "f");
  for (int i = 0; i < outline->count; i++) fprintf(out, " %d", (first + i) % outline->count + 1);
  fclose(out);
  Mesh *mesh = mesh_read(read_obj, content, size, (FreeMemory){.bytes = GIB}, error);
  free(content);
  if (mesh) mesh_tidy(mesh);
  return mesh;
}

// A triangle outside the outline, or over another, would add to the area.
static void check_cover(const Outline *outline, int first, int tilt, double least_area) {
  double enclosed = 0, covered = 0;
  for (int64_t i = 0; i < outline->count; i++) {
    const double *a = outline->xy + 2 * i, *b = outline->xy + 2 * ((i + 1) % outline->count);
    enclosed += (a[0] * b[1] - a[1] * b[0]) / 2;
  }
  Error error;
  Mesh *mesh = read_face(outline, first, tilt, &error);
  check(mesh, "%d corners from %d, tilt %d: %s", outline->count, first, tilt, error.text);
  for (int i = 0; i < mesh->count; i++) {
    check(triangle_area(&mesh->panels[i]) > least_area, "a needle: %d corners from %d, tilt %d",
          outline->count, first, tilt);
    covered += triangle_area(&mesh->panels[i]);
  }
  assert_near(covered, fabs(enclosed), 1e-5);
  mesh_free(mesh);
}

TEST(triangles_cover_just_the_face_and_none_is_a_needle) {
  static const Outline outlines[] = {
      {4, {0, 0, 2, 1, 0, 2, 1, 1}},                         // a dart
      {6, {0, 0, 0, 2, 1, 2, 1, 1, 2, 1, 2, 0}},             // an L, clockwise
      {8, {0, 0, 1, 0, 2, 0, 2, 1, 2, 2, 1, 2, 0, 2, 0, 1}}, // corners on sides
      {6, {0, 0, 1, 0, 1, 0, 1, 1, 0, 1, 0, 0}},             // repeated corners
      {7, {0, 0, 2, 0, 2, 1, 4, 1, 2, 1, 2, 2, 0, 2}},       // a spike
      {12, {0, 0, 5, 0, 5, 3, 4, 3, 4, 1, 3, 1, 3, 3, 2, 3, 2, 1, 1, 1, 1, 3, 0, 3}}, // a comb
      {10, {0, 0, 3, 0, 3, 3, 0, 3, 0, 0, 1, 1, 1, 2, 2, 2, 2, 1, 1, 1}},             // a hole
      {16, {0, 0, 5, 0, 4, 1, 3, 1, 3, 2, 4, 2, 4, 1, 5, 0,                           // two holes
            5, 3, 0, 3, 0, 0, 1, 1, 1, 2, 2, 2, 2, 1, 1, 1}}};
  for (int i = 0; i < COUNT_OF(outlines); i++)
    for (int first = 0; first < outlines[i].count; first++)
      for (int tilt = 0; tilt < TILTS; tilt++) check_cover(&outlines[i], first, tilt, 0.1);
}

TEST(jagged_faces_are_covered) {
  for (int turn = 0; turn < 200; turn++) {
    Outline outline = {.count = 4 + turn % (MOST_CORNERS - 4)};
    for (int64_t i = 0; i < outline.count; i++) {
      double angle = 2 * M_PI * (double)i / outline.count,
             radius = 10 + 9 * random_signed((uint64_t)turn, i);
      outline.xy[2 * i] = radius * cos(angle);
      outline.xy[2 * i + 1] = radius * sin(angle);
    }
    check_cover(&outline, 0, turn % TILTS, 0);
  }
}

TEST(a_face_that_crosses_itself_is_refused) {
  static const Outline outlines[] = {{4, {0, 0, 1, 1, 1, 0, 0, 1}},
                                     {4, {0, 0, 3, 3, 3, 0, 0, 1}},
                                     {5, {0, 10, -6, -8, 9, 3, -9, 3, 6, -8}}};
  for (int i = 0; i < COUNT_OF(outlines) * TILTS; i++) {
    Error error;
    assert_null(read_face(&outlines[i / TILTS], 0, i % TILTS, &error));
    assert_contains(error.text, "the face crosses itself");
  }
}

TEST(a_concave_face_past_the_limit_is_refused) {
  char *content;
  size_t size;
  FILE *out = open_memstream(&content, &size);
  fprintf(out, "v 0 0 0\nv 1 0 0\nv 0 1 0\nf");
  for (int i = 0; i <= 20000; i++) fprintf(out, " %d", i % 3 + 1);
  fclose(out);
  Error error;
  assert_null(mesh_read(read_obj, content, size, (FreeMemory){.bytes = GIB}, &error));
  assert_contains(error.text, "line 4: the concave faces would take too long to cut up");
  free(content);
}

TEST_MAIN(RUN(triangles_cover_just_the_face_and_none_is_a_needle), RUN(jagged_faces_are_covered),
          RUN(a_face_that_crosses_itself_is_refused), RUN(a_concave_face_past_the_limit_is_refused))
