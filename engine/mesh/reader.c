#include "engine/mesh/reader.h"

#include "engine/mesh/polygon.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

enum { VERTEX_LIMIT = 3 * PANEL_LIMIT, CONCAVE_CORNER_LIMIT = 20000 };
// Lengths are raised to the fourth power on the way to an area.
static const double largest_coordinate = 1e50;

static bool fail_for_memory(const Reader *reader) {
  return fail(reader->scanner.error, "the mesh needs more than the limit of %s",
              memory_budget_text(reader->memory).s);
}

bool reader_has_room(const Reader *reader, int64_t triangles) {
  if (triangles > PANEL_LIMIT)
    return fail(reader->scanner.error, "it has more than the limit of %s triangles",
                count_text(PANEL_LIMIT).s);
  double points = (double)reader->vertices.capacity + reader->corners.capacity,
         bytes = (double)reader->file_bytes + points * sizeof(Point) +
                 (double)triangles * BYTES_PER_PANEL;
  return bytes <= memory_budget(reader->memory.bytes) || fail_for_memory(reader);
}

bool reader_scan_point(Reader *reader, bool (*scan)(Scanner *), Point *point) {
  double *coordinates[] = {&point->x, &point->y, &point->z};
  for (int axis = 0; axis < 3; axis++) {
    scan(&reader->scanner);
    if (!word_real(&reader->scanner, "a coordinate", coordinates[axis])) return false;
  }
  return true;
}

bool reader_add_point(Reader *reader, PointList *list, Point point) {
  for (int axis = 0; axis < 3; axis++) {
    double value = point_along(point, axis);
    if (!isfinite(value)) return fail_at(&reader->scanner, "a coordinate is not a finite number");
    if (fabs(value) > largest_coordinate)
      return fail_at(&reader->scanner, "%g is beyond the limit of %g", value, largest_coordinate);
  }
  if (list->count == VERTEX_LIMIT)
    return fail_at(&reader->scanner, "more than the limit of %s vertices",
                   count_text(VERTEX_LIMIT).s);
  if (list->count == list->capacity) {
    list->capacity = 2 * list->capacity + 8;
    if (!reader_has_room(reader, reader->mesh->count)) return false;
    Point *larger = realloc(list->at, (size_t)list->capacity * sizeof point);
    if (!larger) return fail_for_memory(reader);
    list->at = larger;
  }
  list->at[list->count++] = point;
  return true;
}

bool reader_add_corner(Reader *reader, int64_t number, int first) {
  if (number < first || number - first >= reader->vertices.count)
    return fail_at(&reader->scanner,
                   "vertex %" PRId64 " is out of range: there are %d, counted from %d", number,
                   reader->vertices.count, first);
  return reader_add_point(reader, &reader->corners, reader->vertices.at[number - first]);
}

static bool grow_mesh(Reader *reader, int count) {
  Mesh *mesh = reader->mesh;
  if (!reader_has_room(reader, count)) return false;
  if (count <= reader->capacity) return true;
  reader->capacity = 2 * count;
  Triangle *panels = realloc(mesh->panels, (size_t)reader->capacity * sizeof *panels);
  if (panels) mesh->panels = panels;
  double *potential = realloc(mesh->potential, (size_t)reader->capacity * sizeof *potential);
  if (potential) mesh->potential = potential;
  return (panels && potential) || fail_for_memory(reader);
}

static bool cut_concave(Reader *reader, Polygon polygon, Triangle *triangles) {
  reader->cutting_work += (int64_t)polygon.count * polygon.count;
  if (reader->cutting_work > (int64_t)CONCAVE_CORNER_LIMIT * CONCAVE_CORNER_LIMIT)
    return fail_at(&reader->scanner,
                   "the concave faces would take too long to cut up (the limit is the work for one "
                   "face with %s vertices): export them as triangles",
                   count_text(CONCAVE_CORNER_LIMIT).s);
  if (!polygon_cut_ears(polygon, triangles))
    return fail_at(&reader->scanner, "the face crosses itself, so it cannot be cut into triangles");
  return true;
}

bool reader_end_face(Reader *reader) {
  Mesh *mesh = reader->mesh;
  const Polygon polygon = {.corners = reader->corners.at, .count = reader->corners.count};
  reader->corners.count = 0;
  if (polygon.count < 3)
    return fail_at(&reader->scanner, "a face needs three vertices, but this has %d", polygon.count);
  int count = mesh->count + polygon.count - 2;
  if (!grow_mesh(reader, count)) return false;
  Triangle *triangles = mesh->panels + mesh->count;
  if (!polygon_cut_fan(polygon, triangles) && !cut_concave(reader, polygon, triangles))
    return false;
  while (mesh->count < count) mesh->potential[mesh->count++] = 1;
  return true;
}

Mesh *mesh_read(Format *format, const char *content, size_t size, FreeMemory memory, Error *error) {
  Reader reader = {.scanner = {.at = content,
                               .end = content + size,
                               .unit = "line",
                               .place = 1,
                               .error = error,
                               .decimal_commas = true},
                   .mesh = mesh_create(0),
                   .file_bytes = size,
                   .memory = memory};
  bool read = format(&reader) && scan_commas_were_clear(&reader.scanner);
  if (read && !reader.mesh->count) read = fail(error, "it has no faces");
  free(reader.vertices.at);
  free(reader.corners.at);
  if (read) return reader.mesh;
  mesh_free(reader.mesh);
  return NULL;
}
