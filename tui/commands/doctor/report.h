// Prints a diagnosis, in the request's format.
#pragma once

#include "engine/studies/diagnosis/diagnosis.h"
#include "tui/commands/output.h"

Diagnosis report_begin(const Request *request);
// As diagnosis_add. JSON's processes are printed as their hosts come.
bool report_add(const Request *request, Diagnosis *diagnosis, const Machine *machine,
                const Snapshot *snapshot);
// Concludes, prints and frees it. Returns the exit status.
int report_end(const Request *request, Diagnosis *diagnosis, unsigned gaps, const Notes *unseen);

// All three, for one host. `missing` is about targets that were not found.
int print_report(const Request *request, const Machine *machine, const Snapshot *snapshot,
                 const Notes *missing);

// In explain_text.c.
void report_print_inside(const Request *request, const Diagnosis *diagnosis);

// In gpus.c.
void report_print_gpus(const Diagnosis *diagnosis);

// In text.c.
void report_print_findings(const Request *request, const Diagnosis *diagnosis);
void report_print_text(const Request *request, const Diagnosis *diagnosis);
void report_print_machine(const Diagnosis *diagnosis);
void report_print_verdict(const Diagnosis *diagnosis, FILE *out);
void report_print_unseen(const Diagnosis *diagnosis, FILE *out);
// A finding's evidence, cause and fix.
void print_grounds(FILE *out, const Finding *finding, const char *preface);

static inline bool wants_table(const Request *request) {
  return request->given[OPTION_USER] || request->given[OPTION_ALL];
}
