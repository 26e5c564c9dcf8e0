// The documents that scripts read, and the values in them. What is unknown is null.
#pragma once

#include "engine/snapshot/snapshot.h"

#include <jansson.h>

enum { JSON_FORMAT = 1 };

// {"format": 1, "kind": KIND, "machine": {...}}
json_t *json_document(const char *kind, const Machine *machine);
// Fills in the machine's GPUs, which are null until then.
void json_add_gpus(json_t *document, const Machine *machine, const Snapshot *snapshot);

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
