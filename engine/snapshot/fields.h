// Records to and from JSON, by tables of their fields. One table serves both ways, so the two
// cannot disagree. A field that is absent or null keeps the value that the record had.
#pragma once

#include "engine/snapshot/json.h"

typedef enum {
  FIELD_BOOL,
  FIELD_INT,
  FIELD_INT16,
  FIELD_INT64,
  FIELD_REAL,
  FIELD_TEXT,     // an array of char, or a Text
  FIELD_STRING,   // an interned one, or NULL
  FIELD_BORROWED, // the same, but as it is read it points into the JSON
  FIELD_NAME,     // an enum, by its name
  FIELD_SET,      // an IdSet
  FIELD_SETTINGS,
  FIELD_RECORD,
} FieldKind;

typedef struct Field {
  const char *name; // NULL ends a table
  FieldKind kind;
  size_t offset, size;
  const void *detail; // FIELD_NAME: the names, ending with NULL. FIELD_RECORD: the table
} Field;

#define FIELD(type, member, kind, ...)                                                             \
  { #member, kind, offsetof(type, member), sizeof(((type *)0)->member), __VA_ARGS__ }

json_t *fields_write(const Field *fields, const void *record);
bool fields_read(const Field *fields, const json_t *object, void *record, Error *error);

// The same for an array. `element` has the kind and size of one, and the array's name.
void array_write(json_t *object, Field element, const void *array, int count);
// The list must be absent, or as long as `count`.
bool array_read(const json_t *object, Field element, void *array, int count, Error *error);
// The length of a list, or -1 with the error if it has more than `most`.
int array_length(const json_t *object, const char *name, int most, Error *error);

#define ARRAY_OF(name, type, kind, ...) ((Field){name, kind, 0, sizeof(type), __VA_ARGS__})
