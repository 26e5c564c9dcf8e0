// The values in the documents that scripts read. What is unknown is null.
#pragma once

#include "engine/snapshot/snapshot.h"

#include <jansson.h>

// As people and scripts get it. Takes over the document.
void json_write(FILE *out, json_t *document);
// For a document with a list that is too long to hold: all that comes before the list, one of its
// elements, and then its end with the members that follow it. Each takes over the value.
void json_write_head(FILE *out, json_t *document, const char *list);
void json_write_element(FILE *out, json_t *element, bool first);
void json_write_rest(FILE *out, json_t *members);

// By the nodes' numbers.
json_t *json_of_page_share(const Machine *machine, const double *amounts);
json_t *json_of_number(double value);
json_t *json_of_whole(double value);
json_t *json_of_id(int id);
json_t *json_of_set(const IdSet *set);
// Bytes that are not UTF-8 become '?', and NULL becomes null.
json_t *json_of_text(const char *string);
// As 2027-01-02T08:48:15Z, from seconds since 1970.
json_t *json_of_date(double seconds);

// The parser spends hundreds of bytes on each "{}," so a text's length is no bound on its memory.
bool json_has_too_many_values(const char *bytes, int64_t length);

// A member of an object from a file. One that is absent or of another type is "", or NaN.
const char *json_text_in(const json_t *object, const char *key);
double json_number_in(const json_t *object, const char *key);
static inline bool json_true_in(const json_t *object, const char *key) {
  return json_is_true(json_object_get(object, key));
}

// NOLINTBEGIN(bugprone-macro-parentheses): `element` is being declared
// Over the list that is a member of an object.
#define EACH_IN(element, object, key)                                                              \
  for (size_t element##_index = 0;                                                                 \
       element##_index < json_array_size(json_object_get(object, key)); element##_index++)         \
    for (json_t *element = json_array_get(json_object_get(object, key), element##_index); element; \
         element = NULL)
// NOLINTEND(bugprone-macro-parentheses)
