// ppohBEM's .pbf: numbers separated by white space. docs/meshes.md lists them in order.
#include "engine/mesh/reader.h"

#include <inttypes.h>
#include <math.h>

enum { MOST_PARAMETERS = 1000 };
// Potentials are squared and summed.
static const double largest_potential = 1e50;

static bool read_integer(Scanner *scanner, const char *what, int least, int most, int64_t *value) {
  scan_onwards(scanner);
  return word_integer(scanner, what, least, most, value);
}

// A count of things with three numbers each, which the rest of the file must have room for.
static bool read_count(Scanner *scanner, const char *what, int most, int64_t *count) {
  if (!read_integer(scanner, what, 1, most, count)) return false;
  if (6 * *count <= scanner->end - scanner->at) return true;
  return fail_at(scanner, "%s is %" PRId64 ", but the file is too short for that", what, *count);
}

static bool read_nodes(Reader *reader) {
  int64_t count;
  if (!read_count(&reader->scanner, "the node count", 3 * PANEL_LIMIT, &count)) return false;
  for (Point node; reader->vertices.count < count;)
    if (!reader_scan_point(reader, scan_onwards, &node) ||
        !reader_add_point(reader, &reader->vertices, node))
      return false;
  return true;
}

static bool read_face(Reader *reader) {
  for (int64_t k = 0, node; k < 3; k++)
    if (!read_integer(&reader->scanner, "a node number", 0, reader->vertices.count - 1, &node) ||
        !reader_add_corner(reader, node, 0))
      return false;
  return reader_end_face(reader);
}

// `each` for every face. If there are `potentials`, the first of each is one.
static bool read_parameters(Reader *reader, const char *what, int64_t each, double *potentials) {
  for (int64_t i = 0; i < reader->mesh->count * each; i++) {
    double value;
    scan_onwards(&reader->scanner);
    if (!word_real(&reader->scanner, what, &value)) return false;
    if (!potentials || i % each) continue;
    if (fabs(value) > largest_potential)
      return fail_at(&reader->scanner, "%g is beyond the limit of %g", value, largest_potential);
    potentials[i / each] = value;
  }
  return true;
}

bool read_pbf(Reader *reader) {
  Scanner *scanner = &reader->scanner;
  scanner->decimal_commas = false; // to Fortran, a comma separates numbers
  int64_t count, corners, integers, reals;
  if (!scan_is_text(scanner) || !read_nodes(reader) ||
      !read_count(scanner, "the face count", PANEL_LIMIT, &count) ||
      !read_integer(scanner, "the number of nodes per face", 0, INT32_MAX, &corners))
    return false;
  if (corners != 3)
    return fail_at(scanner, "faces have %" PRId64 " nodes, but only triangles can be read",
                   corners);
  if (!read_integer(scanner, "the number of integer parameters", 0, MOST_PARAMETERS, &integers) ||
      !read_integer(scanner, "the number of real parameters", 0, MOST_PARAMETERS, &reals))
    return false;
  while (reader->mesh->count < count)
    if (!read_face(reader)) return false;
  if (!read_parameters(reader, "an integer parameter", integers, NULL) ||
      !read_parameters(reader, "a real parameter", reals, reader->mesh->potential))
    return false;
  if (!scan_onwards(scanner)) return true;
  return fail_at(
      scanner, "the %" PRId64 " faces have ended, but the file goes on: is a count wrong?", count);
}
