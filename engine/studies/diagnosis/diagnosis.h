// What the doctor concludes of a job, or of several. It takes one host at a time, and keeps little
// of each; equal findings of several become one.
#pragma once

#include "engine/snapshot/document.h"
#include "engine/snapshot/jobs.h"

typedef struct {
  bool looks_inside; // as explain does
  enum { OF_ANY_JOB, OF_NAMED_JOB, OF_STARTED_COMMAND, OF_RECORDINGS } subject;
} Inquiry;

static inline const char *inquiry_command(Inquiry inquiry) {
  return inquiry.looks_inside ? "explain" : "doctor";
}

// Beside a finding of one or more hosts.
typedef struct {
  json_t *hosts;          // their names
  const char *title;      // of its process on the first
  const char *user, *job; // NULL if unknown, or outside a scheduler's job
  bool ours;
} Whose;

typedef struct {
  Inquiry inquiry;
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
} Diagnosis;

Diagnosis diagnosis_begin(Inquiry inquiry);
// `snapshot` is NULL if the job was not seen there for long enough. Returns whether the diagnosis
// holds on to both, in place of those that it held.
bool diagnosis_add(Diagnosis *diagnosis, const Machine *machine, const Snapshot *snapshot);
// After the last host, with what else was not seen.
void diagnosis_conclude(Diagnosis *diagnosis, unsigned gaps, const Notes *unseen);
void diagnosis_free(Diagnosis *diagnosis);

// In document.c: of kind "doctor" or "explain". It lacks the processes, which may be too many to
// hold, so each host's are to be written as it comes.
json_t *diagnosis_document(const Diagnosis *diagnosis);
json_t *json_of_process(const Machine *machine, const Snapshot *snapshot,
                        const ProcessView *process);
json_t *json_of_job(const Machine *machine, const JobView *job);
json_t *json_of_gpu(const Machine *machine, const GpuView *gpu, int number);
json_t *json_of_finding(const Finding *finding, const Whose *whose);

// In reading.c: what such a document tells of the host that is its machine, and of the program.
Snapshot *diagnosis_read_look(const Machine *machine, const json_t *document, Error *error);
