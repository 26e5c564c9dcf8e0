// Wavefront OBJ. It is read twice, first for the vertices, since a face may come before its own.
#include "engine/mesh/reader.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

// What has no bearing on the shape. No file that they name is opened.
static const char looks[] = "vt vn vp vc g o s mg usemtl mtllib usemap maplib lod bevel c_interp "
                            "d_interp shadow_obj trace_obj ctech stech cstype deg bmat step parm "
                            "trim hole scrv sp con end";
static const char without_area[] = "p l curv curv2";

// After x, y and z may come a weight, a colour of three or four numbers, or nothing.
static bool read_vertex(Reader *reader) {
  Scanner *scanner = &reader->scanner;
  Point vertex;
  if (!reader_scan_point(reader, scan_word, &vertex)) return false;
  int extras = 0;
  double extra = 1;
  for (; scan_word(scanner); extras++) {
    extra = NAN;
    if (!word_is(scanner, "nan -nan nan(ind) -nan(ind)") &&
        !word_real(scanner, "a weight or a colour", &extra))
      return false;
  }
  if (extras == 2 || extras > 4)
    return fail_at(scanner,
                   "a vertex has %d numbers, but must have 3, 4 (with a weight), or 6 or 7 "
                   "(with a colour)",
                   3 + extras);
  if (extras == 1 && extra != 1)
    return fail_at(scanner,
                   "the vertex has the weight %g. Some programs divide by it and some "
                   "ignore it, so it must be 1",
                   extra);
  return reader_add_point(reader, &reader->vertices, vertex);
}

// Each corner is v, v/vt, v//vn or v/vt/vn. A negative v counts back from the last vertex above.
static bool read_face(Reader *reader, int vertices_above) {
  Scanner *scanner = &reader->scanner;
  while (scan_word(scanner)) {
    if (strspn(scanner->word, "0123456789+-/") < (size_t)scanner->length || *scanner->word == '/')
      return fail_expecting(scanner, "a vertex number");
    const char *slash = memchr(scanner->word, '/', (size_t)scanner->length);
    if (slash) scanner->length = (int)(slash - scanner->word);
    int64_t number;
    if (!word_integer(scanner, "a vertex number", INT32_MIN, INT32_MAX, &number)) return false;
    if (number < -vertices_above)
      return fail_at(scanner, "vertex %" PRId64 " is out of range: %d come before this face",
                     number, vertices_above);
    if (!reader_add_corner(reader, number < 0 ? vertices_above + 1 + number : number, 1))
      return false;
  }
  return reader_end_face(reader);
}

static bool pass_statement(Scanner *scanner) {
  while (scan_word(scanner)) continue;
  return true;
}

static bool fail_at_statement(const Scanner *scanner) {
  if (word_is(scanner, "surf"))
    return fail_at(scanner, "a free-form surface cannot be read: export it as polygons");
  if (word_is(scanner, "call csh"))
    return fail_at(scanner, "'%s' is refused: a mesh may not open files or run commands",
                   word_text(scanner).s);
  return fail_expecting(scanner, "an OBJ statement such as 'v' or 'f'");
}

// A name may end in a backslash, as a Windows folder does. So the line after one that is passed
// over continues it only if it is no statement itself.
static bool read_statements(Reader *reader, bool faces) {
  Scanner *scanner = &reader->scanner;
  int vertices_above = 0, left_out = 0;
  for (int64_t continued_line = 0; scan_onwards(scanner);) {
    if (word_is(scanner, "v")) {
      if (!(faces ? pass_statement(scanner) : read_vertex(reader))) return false;
      vertices_above++;
    } else if (word_is(scanner, "f fo")) {
      if (!(faces ? read_face(reader, vertices_above) : pass_statement(scanner))) return false;
    } else if (word_is(scanner, looks) || word_is(scanner, without_area) ||
               (scanner->place == continued_line && !word_is(scanner, "surf call csh"))) {
      left_out += word_is(scanner, without_area);
      if (scan_past_line(scanner)) continued_line = scanner->place + 1;
    } else {
      return fail_at_statement(scanner);
    }
  }
  if (left_out)
    notes_add(&reader->mesh->notes,
              text("Left out of the mesh, as they have no area: %d point%s, line%s or curve%s.",
                   left_out, plural(left_out), plural(left_out), plural(left_out)));
  return true;
}

bool read_obj(Reader *reader) {
  reader->scanner.continues = true;
  const Scanner start = reader->scanner;
  if (!scan_is_text(&start) || !read_statements(reader, false)) return false;
  reader->scanner.at = start.at;
  reader->scanner.word = start.word;
  reader->scanner.place = start.place;
  return read_statements(reader, true);
}
