#include "engine/snapshot/fields.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

static json_t *write_settings(const Settings *settings) {
  json_t *object = json_object();
  for (KnobId knob = 0; knob < KNOB_COUNT; knob++)
    if (!knob || !settings_is_default(settings, knob))
      json_object_set_new(object, knobs[knob].name, json_of_text(settings_get(settings, knob)));
  return object;
}

static json_t *write_value(const Field *field, const void *at) {
  switch (field->kind) {
  case FIELD_BOOL: return json_boolean(*(const bool *)at);
  case FIELD_INT: return json_integer(*(const int *)at);
  case FIELD_INT16: return json_integer(*(const int16_t *)at);
  case FIELD_INT64: return json_integer(*(const int64_t *)at);
  case FIELD_REAL: return json_of_number(*(const double *)at);
  case FIELD_TEXT: return *(const char *)at ? json_of_text(at) : json_null();
  case FIELD_STRING:
  case FIELD_BORROWED:
    return *(const char *const *)at ? json_of_text(*(const char *const *)at) : json_null();
  case FIELD_NAME: return json_string(((const char *const *)field->detail)[*(const int *)at]);
  case FIELD_SET: return json_of_set(at);
  case FIELD_SETTINGS: return write_settings(at);
  case FIELD_RECORD: return fields_write(field->detail, at);
  }
  return NULL;
}

json_t *fields_write(const Field *fields, const void *record) {
  json_t *object = json_object();
  for (const Field *field = fields; field->name; field++) {
    json_t *value = write_value(field, (const char *)record + field->offset);
    if (!json_is_null(value) && !json_is_false(value))
      json_object_set_new(object, field->name, value);
  }
  return object;
}

// Knobs of a later version are passed over.
static bool read_settings(const json_t *object, Settings *settings, Error *error) {
  for (KnobId knob = 0; knob < KNOB_COUNT; knob++) {
    const char *value = json_string_value(json_object_get(object, knobs[knob].name));
    if (value && !settings_parse(settings, knob, value, error)) return false;
  }
  return json_is_object(object);
}

static bool read_name(const char *const *names, const char *name, int *index) {
  for (*index = 0; name && names[*index]; ++*index)
    if (!strcmp(names[*index], name)) return true;
  *index = 0;
  return false;
}

// Larger numbers come only from damage, and would overflow in sums.
static bool within_bits(json_int_t whole, int bits) {
  return whole >= -(1LL << bits) && whole <= 1LL << bits;
}

static bool read_value(const Field *field, const json_t *value, void *at, Error *error) {
  if (!value || json_is_null(value)) return true;
  json_int_t whole = json_integer_value(value);
  const char *string = json_string_value(value);
  bool good = json_is_integer(value);
  switch (field->kind) {
  case FIELD_BOOL: good = json_is_boolean(value), *(bool *)at = json_is_true(value); break;
  case FIELD_INT: good &= within_bits(whole, 30), *(int *)at = (int)whole; break;
  case FIELD_INT16: good &= (*(int16_t *)at = (int16_t)whole) == whole; break;
  case FIELD_INT64: good &= within_bits(whole, 56), *(int64_t *)at = whole; break;
  case FIELD_REAL:
    good = json_is_number(value) && fabs(*(double *)at = json_number_value(value)) < 1e20;
    break;
  case FIELD_TEXT: good = string && snprintf(at, field->size, "%s", string) >= 0; break;
  case FIELD_STRING: good = string && (*(const char **)at = text_intern(string)); break;
  case FIELD_BORROWED: good = (*(const char **)at = string); break;
  case FIELD_NAME: good = read_name(field->detail, string, at); break;
  case FIELD_SET: good = string && idset_parse(string, at); break;
  case FIELD_SETTINGS: good = read_settings(value, at, error); break;
  case FIELD_RECORD:
    if (json_is_object(value)) return fields_read(field->detail, value, at, error);
    good = false;
  }
  return good || fail(error, "\"%s\" has a value that it cannot have", field->name);
}

bool fields_read(const Field *fields, const json_t *object, void *record, Error *error) {
  for (const Field *field = fields; field->name; field++)
    if (!read_value(field, json_object_get(object, field->name), (char *)record + field->offset,
                    error))
      return false;
  return true;
}

void array_write(json_t *object, Field element, const void *array, int count) {
  if (!count) return;
  json_t *list = json_array();
  for (size_t i = 0; i < (size_t)count; i++)
    json_array_append_new(list, write_value(&element, (const char *)array + i * element.size));
  json_object_set_new(object, element.name, list);
}

bool array_read(const json_t *object, Field element, void *array, int count, Error *error) {
  const json_t *list = json_object_get(object, element.name);
  if (list && json_array_size(list) != (size_t)count)
    return fail(error, "\"%s\" should be a list of %d", element.name, count);
  for (size_t i = 0; list && i < (size_t)count; i++)
    if (!read_value(&element, json_array_get(list, i), (char *)array + i * element.size, error))
      return false;
  return true;
}

int array_length(const json_t *object, const char *name, int most, Error *error) {
  size_t length = json_array_size(json_object_get(object, name));
  if (length <= (size_t)most) return (int)length;
  error_set(error, "\"%s\" has more than the limit of %s entries", name, count_text(most).s);
  return -1;
}
