// The whole node, as the monitor shows it. It is about other people's work, so it is never stored.
#pragma once

#include "engine/snapshot/process.h"

enum { COMMAND_SIZE = 160 };

typedef struct {
  double used_bytes, cached_bytes, free_bytes;
  double hertz; // of its busiest CPU
} NodeUse;

typedef struct {
  int pid;
  int64_t started;
  char name[NAME_SIZE], command[COMMAND_SIZE];
  const char *user, *job; // interned; the second is a scheduler's id, or NULL
  bool ours;
  int threads, busy_threads; // the second is -1 until that can be told
  double load;               // the CPUs that it uses
  double resident_bytes;
  const char *mask; // a CPU list: that of its busy threads, if it has any; or NULL

  // These are read only of a process that runs, or that the user has chosen. Else NULL, or NaN.
  const char *cpus, *nodes; // lists of where its threads run
  double *page_share;       // for each NUMA node
  double local;             // the share of its own memory that is local to its threads
  bool local_is_bound;      // it may be less
  const char *finding;      // the doctor's weightiest
  bool fault;
} ProcessRow;

typedef struct {
  int count;
  ProcessRow *rows; // by pid
  bool partial;     // /proc hides other users' processes
  NodeUse *nodes;   // one for each of the machine's
  int *top_rows;    // for each of the machine's CPUs, the process that uses it most; or -1
  TextPool texts;
} Overview;

// With everything unknown.
Overview *overview_create(const Machine *machine, int count);
void overview_free(Overview *overview);
// NULL if there is no overview, or no such process.
const ProcessRow *overview_find(const Overview *overview, int pid);
// The process that uses most of a CPU, or NULL.
const ProcessRow *overview_top(const Overview *overview, int cpu);
