// Machines and snapshots as the JSON that scripts read. What is unknown is null.
#pragma once

#include "engine/snapshot/snapshot.h"

#include <jansson.h>

enum { JSON_FORMAT = 1 };

// {"format": 1, "kind": KIND, "machine": {...}}
json_t *json_document(const char *kind, const Machine *machine);
// Fills in the machine's GPUs, which are null until then.
void json_add_gpus(json_t *document, const Machine *machine, const Snapshot *snapshot);
json_t *json_of_result(const Machine *machine, const Snapshot *snapshot);
// With its busy threads.
json_t *json_of_process(const Machine *machine, const Snapshot *snapshot,
                        const ProcessView *process);
// Adds the fields of a plan document.
void json_add_plan(json_t *document, const Machine *machine, const Snapshot *snapshot);

// As people and scripts get it. Takes over the document.
void json_write(FILE *out, json_t *document);
// For a document with a list that is too long to hold: one of its elements, and then its end with
// the members that follow it. Both take over the value.
void json_write_element(FILE *out, json_t *element, bool first);
void json_write_rest(FILE *out, json_t *members);
// The document of a run, a result at a time, since a sweep may have thousands.
void json_write_results(FILE *out, const Machine *machine, Snapshot *const *results, int count);

json_t *json_of_finding(const Finding *finding);
json_t *json_of_advice(const Explanation *explanation);
json_t *json_of_number(double value);
json_t *json_of_id(int id);
json_t *json_of_set(const IdSet *set);
// Bytes that are not UTF-8 become '?', and NULL becomes null.
json_t *json_of_text(const char *string);
