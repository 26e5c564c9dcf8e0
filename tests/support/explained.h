// Running explain on the programs of tests/programs.
#pragma once

#include "tests/support/patient.h"

extern const char *const samplers[2];
#define EACH_SAMPLER(sampler)                                                                      \
  for (const char *const *sampler = samplers; /* NOLINT(bugprone-macro-parentheses) */             \
       (sampler) < samplers + COUNT_OF(samplers); (sampler)++)

// Both last until the next call.
typedef struct {
  json_t *document, *program;
  json_t *truth; // what the program has printed, if that is JSON
} Explained;

// On two threads, unless the command says otherwise.
PRINTF_LIKE(2) Explained explained(const char *sampler, const char *format, ...);
// The ids of its findings on the inside of the program, with spaces between.
Text inside_findings(json_t *document);
// The one with this name, which must exist.
json_t *array_named(json_t *program, const char *name);
// "memory.c:41" for the line of that file in `directory` that ends with "line: MARK".
Text marked_line(const char *directory, const char *file, const char *mark);
