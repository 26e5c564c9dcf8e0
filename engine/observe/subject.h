// What the watcher remembers of a process from one look to the next.
#pragma once

#include "engine/observe/census.h"
#include "engine/observe/membership.h"
#include "engine/observe/observer.h"

typedef struct Subject Subject;

struct Subject {
  ProcessView view;
  Listed listed;
  Subject *parent; // in this look, or NULL
  bool fresh;      // new in this look, or it has become another program
  bool forked;     // it began as the same program as its parent, which may since have gone
  int idle_looks;  // since it last ran
  double first_seen;

  // Where the targets are only those that are awake:
  double cpu_seconds, load; // so far; the CPUs that it has used since the last look
  int awake_looks;          // for which it still counts as awake
  const char *mask;         // of its first thread; interned
  char command[COMMAND_SIZE];

  bool identified; // its job and user are set, and these are read:
  Membership membership;
  bool launched;    // by a launcher that is a target
  bool has_tasks;   // it is a launcher, and one of them has been seen
  const char *step; // that it launched

  bool notable;          // in this look, it is worth reading further
  unsigned gaps;         // at its last look
  unsigned passing_gaps; // that the observer found in this look
  double circumstances_due, pages_due, located_bytes;
  bool environment_hidden, pages_hidden, gpus_hidden;
};

// Reads its CPU clock, which takes a tenth of the time that its stat does. False if it has not run.
bool subject_time(Subject *subject, double seconds_since_last);
// Reads what a list of processes shows of it.
void subject_describe(Subject *subject);

// Pages that were located while it grew say little about those that it has now.
bool subject_pages_are_current(const Subject *subject);

// What could not be read or judged of a target, whose threads are in the snapshot.
unsigned subject_gaps(const Machine *machine, const Subject *subject, const Snapshot *threads);
