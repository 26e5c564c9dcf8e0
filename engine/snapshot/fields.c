#include "engine/snapshot/fields.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const Document bare = {.form = IN_RECORDING};

static bool is_in(const Document *document, const Field *field) {
  return !field->forms || field->forms & document->form;
}

static int list_length(const Document *document, const List *list, const char *record) {
  if (list->length) return list->length(document->machine);
  return list->counted ? *(const int *)(record + list->count_offset) : list->most;
}

static json_t *write_value(const Document *document, const Field *field, const char *record);

static json_t *write_elements(const Document *document, const Field *element, const char *array,
                              int count) {
  if (!count && document->form == IN_RECORDING) return json_null();
  json_t *elements = json_array();
  for (size_t i = 0; i < (size_t)count; i++)
    json_array_append_new(elements, write_value(document, element, array + i * element->size));
  return elements;
}

static json_t *write_value(const Document *document, const Field *field, const char *record) {
  const void *at = record + field->offset;
  const List *list = field->detail;
  bool recorded = document->form == IN_RECORDING;
  switch (field->kind) {
  case FIELD_BOOL: return json_boolean(*(const bool *)at);
  case FIELD_INT:
    return !*(const int *)at && field->optional ? json_null() : json_integer(*(const int *)at);
  case FIELD_ID: return recorded ? json_integer(*(const int *)at) : json_of_id(*(const int *)at);
  case FIELD_INT16: return json_integer(*(const int16_t *)at);
  case FIELD_INT64:
    return !*(const int64_t *)at && field->optional && !recorded
               ? json_null()
               : json_integer(*(const int64_t *)at);
  case FIELD_REAL: return json_of_number(*(const double *)at);
  case FIELD_WHOLE: return (recorded ? json_of_number : json_of_whole)(*(const double *)at);
  case FIELD_TEXT:
    return !*(const char *)at && (field->optional || recorded) ? json_null() : json_of_text(at);
  case FIELD_STRING:
  case FIELD_BORROWED: return json_of_text(*(const char *const *)at);
  case FIELD_SET: return json_of_set(at);
  case FIELD_NAME:
    if (!*(const int *)at && field->optional) return json_null();
    return json_string(((const char *const *)field->detail)[*(const int *)at]);
  case FIELD_RECORD: return fields_write_in(document, field->detail, at);
  case FIELD_LIST:
    return write_elements(document, &list->element, list->on_heap ? *(const char *const *)at : at,
                          list_length(document, list, record));
  case FIELD_CUSTOM: return ((const Codec *)field->detail)->write(document, at);
  }
  return NULL;
}

json_t *fields_write_in(const Document *document, const Field *fields, const void *record) {
  json_t *object = json_object();
  for (const Field *field = fields; field->name; field++) {
    if (!is_in(document, field) || (field->when && !field->when(record))) continue;
    json_t *value = write_value(document, field, record);
    if (!*field->name)
      json_object_update_new(object, value);
    else if (document->form != IN_RECORDING || (!json_is_null(value) && !json_is_false(value)))
      json_object_set_new(object, field->name, value);
  }
  return object;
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

static bool read_scalar(const Field *field, const json_t *value, void *at) {
  json_int_t whole = json_integer_value(value);
  const char *string = json_string_value(value);
  switch (field->kind) {
  case FIELD_BOOL: *(bool *)at = json_is_true(value); return json_is_boolean(value);
  case FIELD_INT:
  case FIELD_ID: *(int *)at = (int)whole; return json_is_integer(value) && within_bits(whole, 30);
  case FIELD_INT16:
    *(int16_t *)at = (int16_t)whole;
    return json_is_integer(value) && *(int16_t *)at == whole;
  case FIELD_INT64: *(int64_t *)at = whole; return json_is_integer(value) && within_bits(whole, 56);
  case FIELD_REAL:
  case FIELD_WHOLE:
    *(double *)at = json_number_value(value);
    return json_is_number(value) && fabs(*(double *)at) < 1e20;
  case FIELD_TEXT: return string && snprintf(at, field->size, "%s", string) >= 0;
  case FIELD_STRING: *(const char **)at = string ? text_intern(string) : NULL; return string;
  case FIELD_BORROWED: *(const char **)at = string; return string;
  case FIELD_SET: return string && idset_parse(string, at);
  case FIELD_NAME: return read_name(field->detail, string, at);
  default: return false;
  }
}

static bool read_value(const Document *document, const Field *field, json_t *value, char *record,
                       Error *error);

static bool read_elements(const Document *document, const Field *element, json_t *elements,
                          char *array, int count, Error *error) {
  if (!json_is_array(elements) || json_array_size(elements) != (size_t)count)
    return fail(error, "\"%s\" should be a list of %d", element->name, count);
  for (size_t i = 0; i < (size_t)count; i++)
    if (!read_value(document, element, json_array_get(elements, i), array + i * element->size,
                    error))
      return false;
  return true;
}

static bool too_long(const char *name, int most, Error *error) {
  return fail(error, "\"%s\" has more than the limit of %s entries", name, count_text(most).s);
}

static bool read_list(const Document *document, const Field *field, json_t *elements, char *record,
                      Error *error) {
  const List *list = field->detail;
  Field element = list->element;
  element.name = field->name;
  char *array = record + field->offset, **pointer = (char **)array;
  if (list->counted) {
    if (json_array_size(elements) > (size_t)list->most)
      return too_long(field->name, list->most, error);
    int count = *(int *)(record + list->count_offset) = (int)json_array_size(elements);
    if (list->on_heap) {
      free(*pointer);
      *pointer = allocate(count, element.size);
    }
  }
  if (list->on_heap) array = *pointer;
  int count = list_length(document, list, record);
  for (size_t i = 0; list->clear && i < (size_t)count; i++)
    list->clear(document->machine, array + i * element.size);
  return read_elements(document, &element, elements, array, count, error);
}

static bool read_value(const Document *document, const Field *field, json_t *value, char *record,
                       Error *error) {
  void *at = record + field->offset;
  const Codec *codec = field->detail;
  if (value && field->kind == FIELD_CUSTOM)
    return !codec->read || codec->read(document, value, at, error);
  if (!value || json_is_null(value)) return true;
  if (field->kind == FIELD_LIST) return read_list(document, field, value, record, error);
  if (field->kind == FIELD_RECORD && json_is_object(value))
    return fields_read_in(document, field->detail, value, at, error);
  return read_scalar(field, value, at) || fail(error, "\"%s\" has an invalid value", field->name);
}

bool fields_read_in(const Document *document, const Field *fields, const json_t *object,
                    void *record, Error *error) {
  for (const Field *field = fields; field->name; field++) {
    json_t *value = *field->name ? json_object_get(object, field->name) : (json_t *)object;
    if (is_in(document, field) && !read_value(document, field, value, record, error)) return false;
  }
  return true;
}

json_t *fields_write(const Field *fields, const void *record) {
  return fields_write_in(&bare, fields, record);
}

bool fields_read(const Field *fields, const json_t *object, void *record, Error *error) {
  return fields_read_in(&bare, fields, object, record, error);
}

void array_write(json_t *object, Field element, const void *array, int count) {
  if (count)
    json_object_set_new(object, element.name, write_elements(&bare, &element, array, count));
}

bool array_read(const json_t *object, Field element, void *array, int count, Error *error) {
  json_t *elements = json_object_get(object, element.name);
  return !elements || read_elements(&bare, &element, elements, array, count, error);
}

int array_length(const json_t *object, const char *name, int most, Error *error) {
  size_t length = json_array_size(json_object_get(object, name));
  if (length <= (size_t)most) return (int)length;
  too_long(name, most, error);
  return -1;
}
