// PLY, as text or in either byte order. Its body is read twice, first for the vertices, since the
// elements may come in any order.
#include "engine/mesh/reader.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_ELEMENTS = 64, MOST_PROPERTIES = 1024 };

typedef struct {
  const char *names;
  int bytes;
  enum { UNSIGNED, SIGNED, REAL } kind;
} Scalar;

static const Scalar scalars[] = {{"char int8", 1, SIGNED},   {"uchar uint8", 1, UNSIGNED},
                                 {"short int16", 2, SIGNED}, {"ushort uint16", 2, UNSIGNED},
                                 {"int int32", 4, SIGNED},   {"uint uint32", 4, UNSIGNED},
                                 {"int64", 8, SIGNED},       {"uint64", 8, UNSIGNED},
                                 {"float float32", 4, REAL}, {"double float64", 8, REAL}};

typedef enum { ROLE_X, ROLE_Y, ROLE_Z, ROLE_FACE, ROLE_STRIPS, ROLE_NONE } Role;

static const struct {
  const char *element, *property;
} roles[ROLE_NONE] = {[ROLE_X] = {"vertex", "x"},
                      [ROLE_Y] = {"vertex", "y"},
                      [ROLE_Z] = {"vertex", "z"},
                      [ROLE_FACE] = {"face", "vertex_indices vertex_index"},
                      [ROLE_STRIPS] = {"tristrips", "vertex_indices vertex_index"}};

typedef struct {
  const Scalar *type, *length_type; // the latter is NULL unless it is a list
  Role role;
} Property;

typedef struct {
  Scanner heading; // at its name
  int64_t count;
  Range properties;
  bool has[ROLE_NONE];
} Element;

typedef struct {
  Reader *reader;
  Scanner *scanner;
  enum { UNSTATED, ASCII, LOW_BYTE_FIRST, HIGH_BYTE_FIRST } format;
  int element_count, property_count;
  Element elements[MOST_ELEMENTS];
  Property properties[MOST_PROPERTIES];
  bool has[ROLE_NONE];
  Text unit; // of a binary body: the name of the element that is being read
} Ply;

static bool read_format(Ply *ply) {
  Scanner *scanner = ply->scanner;
  scan_word(scanner);
  if (word_is(scanner, "ascii")) ply->format = ASCII;
  if (word_is(scanner, "binary_little_endian")) ply->format = LOW_BYTE_FIRST;
  if (word_is(scanner, "binary_big_endian")) ply->format = HIGH_BYTE_FIRST;
  if (!ply->format)
    return fail_expecting(scanner, "ascii, binary_little_endian or binary_big_endian");
  scan_word(scanner);
  return word_is(scanner, "1.0 1 1,0") || fail_expecting(scanner, "the version 1.0");
}

static bool add_element(Ply *ply) {
  Scanner *scanner = ply->scanner;
  if (ply->element_count == MOST_ELEMENTS)
    return fail_at(scanner, "more than the limit of %d elements", MOST_ELEMENTS);
  if (!scan_word(scanner)) return fail_expecting(scanner, "the element's name");
  Element *element = &ply->elements[ply->element_count++];
  *element =
      (Element){.heading = *scanner, .properties = {ply->property_count, ply->property_count}};
  scan_word(scanner);
  return word_integer(scanner, "the element's count", 0, UINT32_MAX, &element->count);
}

// The last word names it. The next word has then been read.
static bool read_type(Scanner *scanner, const Scalar **type) {
  for (*type = scalars; *type < scalars + COUNT_OF(scalars); ++*type) {
    if (!word_is(scanner, (*type)->names)) continue;
    scan_word(scanner);
    return true;
  }
  return fail_expecting(scanner, "a type such as float or int");
}

static bool add_property(Ply *ply) {
  Scanner *scanner = ply->scanner;
  if (!ply->element_count) return fail_at(scanner, "a property comes before any element");
  if (ply->property_count == MOST_PROPERTIES)
    return fail_at(scanner, "more than the limit of %d properties", MOST_PROPERTIES);
  Element *element = &ply->elements[ply->element_count - 1];
  Property *property = &ply->properties[ply->property_count++];
  element->properties.end++;
  if (scan_word(scanner) && word_is(scanner, "list")) {
    scan_word(scanner);
    if (!read_type(scanner, &property->length_type)) return false;
  }
  if (!read_type(scanner, &property->type)) return false;
  if (!scanner->length) return fail_expecting(scanner, "the property's name");
  Role role = 0;
  while (role < ROLE_NONE && !(word_is(&element->heading, roles[role].element) &&
                               word_is(scanner, roles[role].property)))
    role++;
  property->role = role;
  if (role == ROLE_NONE) return true;
  if (role <= ROLE_Z ? ply->has[role] : element->has[role])
    return fail_at(scanner, "the property '%s' comes twice", word_text(scanner).s);
  if ((role > ROLE_Z) != (property->length_type != NULL))
    return fail_at(scanner, "'%s' must %sbe a list", word_text(scanner).s,
                   property->length_type ? "not " : "");
  ply->has[role] = element->has[role] = true;
  return true;
}

static bool has_its_properties(const Element *element) {
  for (Role role = 0; element->count && role < ROLE_NONE; role++)
    if (word_is(&element->heading, roles[role].element) && !element->has[role])
      return fail_at(&element->heading, "the element '%s' lacks the property '%.*s'",
                     roles[role].element, (int)strcspn(roles[role].property, " "),
                     roles[role].property);
  return true;
}

static bool word_is_comment(const Scanner *scanner) {
  return word_begins(scanner, "comment") || word_begins(scanner, "obj_info");
}

// Some programs write free text without "comment". But to pass over a damaged element or property
// would shift the body's values, so the line may neither begin like one nor go on like one. Nor
// may it be the body's first, after a damaged "end_header".
static bool is_remark(Scanner line) {
  if (word_is_comment(&line)) return true;
  if (word_begins(&line, "elem") || word_begins(&line, "prop") || word_begins(&line, "end") ||
      word_is(&line, "format ply") || strchr("0123456789+-.", *line.word))
    return false;
  while (scan_word(&line)) {
    if (word_is(&line, "vertex face tristrips list")) return false;
    for (int i = 0; i < COUNT_OF(scalars); i++)
      if (word_is(&line, scalars[i].names)) return false;
  }
  return true;
}

static bool read_header(Ply *ply) {
  Scanner *scanner = ply->scanner;
  if (!scan_onwards(scanner) || !word_is(scanner, "ply"))
    return scan_is_text(scanner) && fail_at(scanner, "not a PLY file, which starts with 'ply'");
  if (!scan_line_end(scanner)) return false;
  // The first byte of a binary body can be LF, so only the first line tells what a CR stands for.
  const bool bare_cr = scanner->at[0] == '\r' && scanner->at[1] != '\n';
  while (scan_onwards(scanner) && !word_is(scanner, "end_header")) {
    bool read = true;
    if (word_is(scanner, "format") && !ply->format)
      read = read_format(ply);
    else if (word_is(scanner, "element"))
      read = add_element(ply);
    else if (word_is(scanner, "property"))
      read = add_property(ply);
    else if (is_remark(*scanner))
      scan_past_line(scanner);
    else
      read = fail_expecting(scanner, "'element', 'property', 'comment' or 'end_header'");
    if (!read || !scan_line_end(scanner)) return false;
  }
  if (!scanner->length) return fail_at(scanner, "the file ends before 'end_header'");
  if (!ply->format) return fail_at(scanner, "the header has no 'format'");
  if (!scan_line_end(scanner)) return false;
  if (ply->format != ASCII && scanner->at < scanner->end)
    scanner->at += !bare_cr && !strncmp(scanner->at, "\r\n", 2) ? 2 : 1;
  for (int i = 0; i < ply->element_count; i++)
    if (!has_its_properties(&ply->elements[i])) return false;
  return true;
}

static bool read_binary(Ply *ply, const Scalar *type, double *value) {
  Scanner *scanner = ply->scanner;
  if (scanner->end - scanner->at < type->bytes) return fail_at(scanner, "the file ends here");
  uint64_t bits = 0;
  for (int i = 0; i < type->bytes; i++)
    bits =
        bits << 8 | (uint8_t)scanner->at[ply->format == HIGH_BYTE_FIRST ? i : type->bytes - 1 - i];
  scanner->at += type->bytes;
  const uint64_t sign = type->kind == SIGNED ? (uint64_t)1 << (8 * type->bytes - 1) : 0;
  float single;
  memcpy(&single, &(uint32_t){(uint32_t)bits}, sizeof single);
  if (type->kind != REAL)
    *value = sign ? (double)(int64_t)((bits ^ sign) - sign) : (double)bits;
  else if (type->bytes == sizeof single)
    *value = single;
  else
    memcpy(value, &bits, sizeof *value);
  return true;
}

// In text, the value's word has been read before, and the next one's is read after. A value that is
// not wanted may be junk, as normals often are.
static bool read_value(Ply *ply, const Scalar *type, const char *what, double *wanted) {
  Scanner *scanner = ply->scanner;
  if (ply->format != ASCII) return read_binary(ply, type, wanted ? wanted : &(double){0});
  if (!scanner->length) return fail_expecting(scanner, what);
  if (wanted && !word_real(scanner, what, wanted)) return false;
  scan_word(scanner);
  return true;
}

static bool read_integer(Ply *ply, const Scalar *type, const char *what, int64_t least,
                         int64_t *integer) {
  double value = NAN;
  if (!read_value(ply, type, what, &value)) return false;
  if (value != floor(value) || value < (double)least || value > UINT32_MAX)
    return fail_at(ply->scanner, "%s is %.10g, which is out of range", what, value);
  *integer = (int64_t)value;
  return true;
}

static bool read_face(Ply *ply, const Scalar *type, int64_t length) {
  for (int64_t i = 0, vertex; i < length; i++)
    if (!read_integer(ply, type, "a vertex number", 0, &vertex) ||
        !reader_add_corner(ply->reader, vertex, 0))
      return false;
  return reader_end_face(ply->reader);
}

// Each vertex makes a triangle with the two before it, and -1 begins a new strip.
static bool read_strips(Ply *ply, const Scalar *type, int64_t length) {
  int64_t last[3];
  for (int64_t i = 0, run = 0; i < length; i++) {
    if (!read_integer(ply, type, "a vertex number", -1, &last[run % 3])) return false;
    run = last[run % 3] < 0 ? 0 : run + 1;
    for (int k = 0; run >= 3 && k < 3; k++)
      if (!reader_add_corner(ply->reader, last[k], 0)) return false;
    if (run >= 3 && !reader_end_face(ply->reader)) return false;
  }
  return true;
}

static bool read_property(Ply *ply, const Property *property, bool faces, double *coordinates) {
  int64_t length = 1;
  if (property->length_type &&
      !read_integer(ply, property->length_type, "the length of a list", 0, &length))
    return false;
  if (property->role <= ROLE_Z && !faces)
    return read_value(ply, property->type, "a coordinate", &coordinates[property->role]);
  if (property->role == ROLE_FACE && faces) return read_face(ply, property->type, length);
  if (property->role == ROLE_STRIPS && faces) return read_strips(ply, property->type, length);
  for (int64_t i = 0; i < length; i++)
    if (!read_value(ply, property->type, "another value", NULL)) return false;
  return true;
}

// In text, each has a line to itself.
static bool read_element(Ply *ply, const Element *element, bool faces) {
  Scanner *scanner = ply->scanner;
  ply->unit = word_text(&element->heading);
  for (int64_t i = 1; i <= element->count && range_length(element->properties); i++) {
    if (ply->format != ASCII) {
      scanner->unit = ply->unit.s;
      scanner->place = i;
    }
    if (ply->format == ASCII ? !scan_onwards(scanner) : scanner->at == scanner->end)
      return fail(scanner->error, "the file ends before %s %s of %s", ply->unit.s, count_text(i).s,
                  count_text(element->count).s);
    double at[3] = {0};
    for (int64_t p = element->properties.begin; p < element->properties.end; p++)
      if (!read_property(ply, &ply->properties[p], faces, at)) return false;
    if (ply->format == ASCII && scanner->length)
      return fail_at(scanner, "the line has more values than the header gives a %s", ply->unit.s);
    if (element->has[ROLE_X] && !faces &&
        !reader_add_point(ply->reader, &ply->reader->vertices, (Point){at[0], at[1], at[2]}))
      return false;
  }
  return true;
}

static bool read_body(Ply *ply, bool faces) {
  Scanner *scanner = ply->scanner;
  for (int i = 0; i < ply->element_count; i++)
    if (!read_element(ply, &ply->elements[i], faces)) return false;
  Scanner rest = *scanner;
  scan_without_padding(&rest);
  while (scan_onwards(&rest) && ply->format == ASCII && word_is_comment(&rest))
    scan_past_line(&rest);
  if (!rest.length) return true;
  return fail_at(ply->format == ASCII ? &rest : scanner,
                 "the header's counts have been read, but the file goes on: is a count wrong?");
}

static bool read_whole(Ply *ply) {
  Scanner *scanner = ply->scanner;
  if (!read_header(ply)) return false;
  if (ply->format == ASCII) {
    scan_without_padding(scanner);
    if (!scan_is_text(scanner)) return false;
  }
  const Scanner body = *scanner;
  if (!read_body(ply, false)) return false;
  scanner->at = body.at;
  scanner->place = body.place;
  return read_body(ply, true);
}

bool read_ply(Reader *reader) {
  Ply *ply = allocate(1, sizeof *ply);
  ply->reader = reader;
  ply->scanner = &reader->scanner;
  bool read = read_whole(ply);
  reader->scanner.unit = "line";
  free(ply);
  return read;
}
