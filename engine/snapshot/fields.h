// Records to and from JSON, by tables of their fields. One table serves both ways, so the two
// cannot disagree. A field that is absent or null keeps the value that the record had.
#pragma once

#include "engine/snapshot/json.h"

// The documents that hold a snapshot. A recording leaves out what is unknown, empty or false.
typedef enum { IN_RECORDING = 1, IN_RESULT = 2, IN_PLAN = 4, IN_OUTPUT = IN_RESULT | IN_PLAN } Form;

typedef struct {
  Form form;
  const Machine *machine;
  Snapshot *snapshot; // that the fields belong to
} Document;

typedef enum {
  FIELD_BOOL,
  FIELD_INT,
  FIELD_ID, // an int that is -1 if unknown
  FIELD_INT16,
  FIELD_INT64,
  FIELD_REAL,
  FIELD_WHOLE,    // a double that holds a whole number, such as bytes
  FIELD_TEXT,     // an array of char, or a Text
  FIELD_STRING,   // an interned one, or NULL
  FIELD_BORROWED, // the same, but as it is read it points into the JSON
  FIELD_SET,      // an IdSet
  // These have a `detail`:
  FIELD_NAME,   // an enum; its names, ending with NULL
  FIELD_RECORD, // its table
  FIELD_LIST,   // a List
  FIELD_CUSTOM, // a Codec
} FieldKind;

typedef struct Field {
  const char *name; // NULL ends a table. "" puts a record's members among those of its parent
  FieldKind kind;
  size_t offset, size;
  const void *detail;
  unsigned forms;                   // that have it; 0 for all
  bool (*when)(const void *record); // is it written? NULL for always
  bool optional; // 0, an empty text or an enum's first name means none, which is null in the output

  // A workload's field that has a label is shown to people too.
  const char *label, *unit;
  int digits;    // of a real; 0 for three
  bool in_table; // of a sweep
} Field;

// Its length is the machine's `length`, or is counted by a member, or else is always `most`.
typedef struct {
  Field element;
  int most;
  int (*length)(const Machine *machine);
  bool counted, on_heap;
  size_t count_offset;                                  // of an int in the same record
  void (*clear)(const Machine *machine, void *element); // before it is read; NULL leaves zeros
} List;

// For a value that is not written as it is kept.
typedef struct {
  json_t *(*write)(const Document *document, const void *at);
  // NULL if the value follows from others. It gets a null too.
  bool (*read)(const Document *document, json_t *value, void *at, Error *error);
} Codec;

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and members
#define MEMBER_SIZE(type, member) sizeof(__typeof__(((type *)0)->member))
// A field's JSON name is its member's, so renaming that changes the format.
#define FIELD(type, member, kind, ...) FIELD_AS(#member, type, member, kind, __VA_ARGS__)
#define FIELD_AS(name, type, member, kind, ...)                                                    \
  { name, kind, offsetof(type, member), MEMBER_SIZE(type, member), __VA_ARGS__ }

// The details of lists. `...` are an element's kind and detail.
#define ELEMENT(type, member, ...)                                                                 \
  { "", .size = MEMBER_SIZE(type, member[0]), .kind = __VA_ARGS__ }
#define ROOM(type, member) (int)(MEMBER_SIZE(type, member) / MEMBER_SIZE(type, member[0]))
#define FIXED_LIST(type, member, ...)                                                              \
  &(const List) { ELEMENT(type, member, __VA_ARGS__), .most = ROOM(type, member) }
#define COUNTED_LIST(type, member, count, ...)                                                     \
  &(const List) {                                                                                  \
    ELEMENT(type, member, __VA_ARGS__), .most = ROOM(type, member), .counted = true,               \
                                        .count_offset = offsetof(type, count)                      \
  }
#define RECORDED .forms = IN_RECORDING
#define RESULT .forms = IN_RESULT
#define OUTPUT .forms = IN_OUTPUT
// A value that follows from others, and so is not read.
#define DERIVED(name, write, ...)                                                                  \
  { name, FIELD_CUSTOM, .detail = &(const Codec){write}, __VA_ARGS__ }
#define HEAP_LIST(type, member, count, limit, clear_one, ...)                                      \
  &(const List) {                                                                                  \
    ELEMENT(type, member, __VA_ARGS__), .most = limit, .counted = true, .on_heap = true,           \
                                        .count_offset = offsetof(type, count), .clear = clear_one  \
  }
#define MACHINE_LIST(type, member, length_on, ...)                                                 \
  &(const List) { ELEMENT(type, member, __VA_ARGS__), .length = length_on, .on_heap = true }
// NOLINTEND(bugprone-macro-parentheses)

json_t *fields_write_in(const Document *document, const Field *fields, const void *record);
bool fields_read_in(const Document *document, const Field *fields, const json_t *object,
                    void *record, Error *error);
// The same as in a recording, for records that need neither a machine nor a snapshot.
json_t *fields_write(const Field *fields, const void *record);
bool fields_read(const Field *fields, const json_t *object, void *record, Error *error);

// The same for an array on its own. `element` has the kind and size of one, and the array's name.
void array_write(json_t *object, Field element, const void *array, int count);
// The list must be absent, or as long as `count`.
bool array_read(const json_t *object, Field element, void *array, int count, Error *error);
// The length of a list, or -1 with the error if it has more than `most`.
int array_length(const json_t *object, const char *name, int most, Error *error);

#define ARRAY_OF(name, type, kind, ...) ((Field){name, kind, 0, sizeof(type), __VA_ARGS__})
