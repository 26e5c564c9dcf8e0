// STL, as text or binary. Normals are passed over unread: they are often junk, and none is needed.
#include "engine/mesh/reader.h"

#include <endian.h>
#include <inttypes.h>
#include <string.h>

enum { TITLE_BYTES = 80, HEADER_BYTES = 84, NORMAL_BYTES = 12, TRIANGLE_BYTES = 50 };

static uint32_t integer_at(const char *at) {
  uint32_t value;
  memcpy(&value, at, sizeof value);
  return le32toh(value);
}

static double real_at(const char *at) {
  uint32_t bits = integer_at(at);
  float value;
  memcpy(&value, &bits, sizeof value);
  return value;
}

// Filler or a line of text, as some programs add. Triangles have both NULs and other bytes.
static bool is_trailer(const char *at, const char *end) {
  if (end - at < TRIANGLE_BYTES) return true;
  bool uniform = true, letters = true;
  for (const char *byte = at; byte < end && (uniform || letters); byte++) {
    uniform &= *byte == *at;
    letters &= (*byte >= ' ' && *byte <= '~') || *byte == '\n' || *byte == '\r';
  }
  return uniform || letters;
}

// A transfer as text puts a CR before every LF, which moves all that follows.
static bool was_sent_as_text(const char *begin, const char *end, int64_t extra_bytes) {
  int64_t added = 0;
  for (const char *byte = begin + 1; byte < end; byte++) {
    if (*byte == '\n' && byte[-1] != '\r') return false;
    added += *byte == '\n';
  }
  return added == extra_bytes;
}

// A binary solid is a header and the triangles that it counts.
static int64_t solid_bytes(const char *header) {
  return HEADER_BYTES + (int64_t)integer_at(header + TITLE_BYTES) * TRIANGLE_BYTES;
}

// Whether it is binary solids and nothing else. Gmsh can write one for each surface.
static bool is_whole_solids(const char *at, const char *end) {
  while (end - at >= HEADER_BYTES && solid_bytes(at) <= end - at) at += solid_bytes(at);
  return at == end;
}

static bool read_binary(Reader *reader) {
  Scanner *scanner = &reader->scanner;
  scanner->unit = "triangle";
  while (scanner->at < scanner->end) {
    const char *end = scanner->at + solid_bytes(scanner->at);
    scanner->at += HEADER_BYTES;
    if (!reader_has_room(reader, reader->mesh->count + (end - scanner->at) / TRIANGLE_BYTES))
      return false;
    for (; scanner->at < end; scanner->at += TRIANGLE_BYTES, scanner->place++) {
      const char *at = scanner->at + NORMAL_BYTES;
      for (int k = 0; k < 3; k++, at += 3 * sizeof(float))
        if (!reader_add_point(reader, &reader->corners,
                              (Point){real_at(at), real_at(at + 4), real_at(at + 8)}))
          return false;
      if (!reader_end_face(reader)) return false;
    }
  }
  return true;
}

// Leaves out what follows a binary solid, unless that may be part of it.
static bool drop_trailer(Scanner *scanner) {
  const int64_t size = scanner->end - scanner->at;
  if (size < HEADER_BYTES) return fail(scanner->error, "the file ends within its header");
  const int64_t extra_bytes = size - solid_bytes(scanner->at);
  if (extra_bytes > 0 && was_sent_as_text(scanner->at, scanner->end, extra_bytes))
    return fail(scanner->error, "it is binary STL, but was damaged when its LF bytes were turned "
                                "into CR LF: copy it again, as binary");
  if (extra_bytes < 0 || !is_trailer(scanner->end - extra_bytes, scanner->end))
    return fail(scanner->error,
                "as binary STL, its header counts %" PRIu32 " triangles, but it holds %" PRId64,
                integer_at(scanner->at + TITLE_BYTES), (size - HEADER_BYTES) / TRIANGLE_BYTES);
  scanner->end -= extra_bytes;
  return true;
}

// Whether the last word is `first` and `second` in one, or `first` with `second` after it. If so,
// both have been read.
static bool take_phrase(Scanner *scanner, const char *first, const char *second, const char *both) {
  Scanner ahead = *scanner;
  if (!word_is(scanner, first) || !scan_word(&ahead) || !word_is(&ahead, second))
    return word_is(scanner, both);
  *scanner = ahead;
  return true;
}

// A name is the rest of its line, unless the facets are on that line too.
static void pass_name(Scanner *scanner) {
  for (Scanner ahead = *scanner; scan_word(&ahead) && !take_phrase(&ahead, "facet", "normal", "");)
    *scanner = ahead;
}

static bool read_facet(Reader *reader) {
  enum { NORMAL_WORDS = 4 };
  Scanner *scanner = &reader->scanner;
  for (int passed = 0; !take_phrase(scanner, "outer", "loop", "outerloop"); passed++)
    if (passed > NORMAL_WORDS || !scan_onwards(scanner) || word_is(scanner, "vertex"))
      return fail_expecting(scanner, "'outer loop'");
  for (Point corner; scan_onwards(scanner) && word_is(scanner, "vertex");)
    if (!reader_scan_point(reader, scan_onwards, &corner) ||
        !reader_add_point(reader, &reader->corners, corner))
      return false;
  if (!take_phrase(scanner, "end", "loop", "endloop"))
    return fail_expecting(scanner, "'vertex' or 'endloop'");
  if (!reader_end_face(reader)) return false;
  scan_onwards(scanner);
  return take_phrase(scanner, "end", "facet", "endfacet") || fail_expecting(scanner, "'endfacet'");
}

// "solid" and "endsolid" may have the name joined to them.
static bool take_end_of_solid(Scanner *scanner) {
  return word_begins(scanner, "endsolid") || take_phrase(scanner, "end", "solid", "");
}

// Whether nothing of a facet is in this line, from the last word on.
static bool holds_no_facet(Scanner line) {
  do
    if (word_is(&line, "facet outer outerloop vertex endloop endfacet")) return false;
  while (scan_word(&line));
  return true;
}

// The name may be on the line after "solid".
static bool read_text_solid(Reader *reader) {
  Scanner *scanner = &reader->scanner;
  pass_name(scanner);
  for (bool first = true; scan_onwards(scanner); first = false) {
    if (take_end_of_solid(scanner)) return true;
    if (word_is(scanner, "color") || (first && holds_no_facet(*scanner)))
      pass_name(scanner);
    else if (!word_is(scanner, "facet"))
      return fail_expecting(scanner, "'facet' or 'endsolid'");
    else if (!read_facet(reader))
      return false;
  }
  return fail_at(scanner, "the file ends before 'endsolid'");
}

// The name after "endsolid" may have the next solid joined to it, if files were put together.
static bool read_text(Reader *reader) {
  Scanner *scanner = &reader->scanner;
  scan_without_padding(scanner);
  if (!scan_onwards(scanner) || !word_begins(scanner, "solid"))
    return scan_is_text(scanner) && fail_at(scanner, "not an STL file, which starts with 'solid'");
  while (read_text_solid(reader)) {
    pass_name(scanner);
    Scanner ahead = *scanner;
    for (; scan_onwards(&ahead) && take_end_of_solid(&ahead); *scanner = ahead) pass_name(&ahead);
    if (!ahead.length) return true;
    if (word_is(&ahead, "facet")) continue;
    *scanner = ahead;
    if (!word_begins(scanner, "solid"))
      return fail_expecting(scanner, "'solid' or the end of the file");
  }
  return false;
}

// Binary files begin with "solid" too. Their count has a NUL byte; but so may the name of a solid
// that has been converted to text, which a facet then follows.
static bool is_text(Scanner scanner) {
  if (!memchr(scanner.at, '\0', (size_t)MIN(scanner.end - scanner.at, HEADER_BYTES))) return true;
  if (!strncmp(scanner.at, "\xFF\xFE", 2) || !strncmp(scanner.at, "\xFE\xFF", 2))
    return true; // UTF-16
  scan_past_line(&scanner);
  return scan_onwards(&scanner) && word_is(&scanner, "facet");
}

bool read_stl(Reader *reader) {
  Scanner *scanner = &reader->scanner;
  if (is_whole_solids(scanner->at, scanner->end)) return read_binary(reader);
  if (is_text(*scanner)) return read_text(reader);
  return drop_trailer(scanner) && read_binary(reader);
}
