// The doctor's report, in the request's format. It takes one host at a time, and keeps little of
// each; equal findings of several become one.
#pragma once

#include "engine/snapshot/jobs.h"
#include "tui/commands/output.h"

// Beside a finding of one or more hosts.
typedef struct {
  json_t *hosts;          // their names
  const char *title;      // of its process on the first
  const char *user, *job; // NULL if unknown, or outside a scheduler's job
  bool ours;
} Whose;

typedef struct {
  const Request *request;
  int host_count, process_count;
  Findings findings; // each with the pids of all its hosts
  Whose *whose;      // one for each of those
  Judgement judgement;
  Notes unseen;
  const char *cover; // a line for the shell that sees the nodes that were not seen, or NULL
  json_t *jobs, *gpus;
  int gpu_hosts;   // on which the job uses a GPU
  Notes gpu_lines; // about the first of them

  // The first host with the weightiest finding. Without a snapshot, none could be judged.
  const Machine *machine;
  const Snapshot *snapshot;

  ProgramView *program; // of all hosts, if they were sampled
  Snapshot *inside;     // at the end: that host's look, with that program
} Report;

Report report_begin(const Request *request);
// `snapshot` is NULL if the job was not seen there for long enough. Returns whether the report
// holds on to both, in place of those that it held.
bool report_add(Report *report, const Machine *machine, const Snapshot *snapshot);
// Prints and frees it, with what else was not seen. Returns the exit status.
int report_end(Report *report, unsigned gaps, const Notes *unseen);

// All three, for one host. `missing` is about targets that were not found.
int print_report(const Request *request, const Machine *machine, const Snapshot *snapshot,
                 const Notes *missing);

// In explain_text.c.
void report_print_inside(const Report *report);

// In doctor_gpus.c.
void report_add_gpus(Report *report, const Machine *machine, const Snapshot *snapshot);
void report_print_gpus(const Report *report);
// Null if they were not seen.
json_t *json_of_gpu_uses(const Snapshot *snapshot, const ProcessView *process);

// In doctor_text.c.
void report_print_findings(const Report *report);
void print_wrapped(FILE *out, const char *label, const char *format, ...) PRINTF_LIKE(3);
void print_paragraph(FILE *out, Text sentence);
void report_print_text(const Report *report);
void report_print_verdict(const Report *report, FILE *out);
void report_print_unseen(const Report *report, FILE *out);
// A finding's evidence, cause and fix.
void print_grounds(FILE *out, const Finding *finding, const char *preface);

// In doctor_data.c. JSON's processes are printed as their hosts come.
void report_add_data(Report *report, const Machine *machine, const Snapshot *snapshot);
void report_print_data(const Report *report);

static inline const char *command_name(const Request *request) {
  return request->looks_inside ? "explain" : "doctor";
}

static inline bool wants_table(const Request *request) {
  return request->given[OPTION_USER] || request->given[OPTION_ALL];
}
