// What every document begins with: its kind, and who wrote it, when and where.
#pragma once

#include "engine/snapshot/json.h"

enum { JSON_FORMAT = 1 };

extern const char numawhy_version[];

// {"format": 1, "kind": KIND, "version": ..., "date": ..., "machine": {...}}
json_t *json_document(const char *kind, const Machine *machine);
// Fills in the machine's GPUs, which are null until then.
void json_add_gpus(json_t *document, const Machine *machine, const Snapshot *snapshot);

// A document from a file that holds nothing else. Errors do not name the file.
json_t *document_parse(const char *content, Error *error);
bool document_check_format(const json_t *document, Error *error);
