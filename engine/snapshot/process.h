// What was seen of a process and of a thread.
#pragma once

#include "engine/launch/environment.h"
#include "engine/machine/machine.h"
#include "engine/snapshot/gaps.h"

enum { NAME_SIZE = 16, MASK_TEXT_SIZE = 24 };

// A thread is busy if it asks for this share of a CPU. Its CPU time alone would not tell: 48
// threads on one CPU get 2% each.
#define BUSY_DEMAND 0.5

typedef struct {
  int process; // an index into the snapshot's
  int tid;
  char name[NAME_SIZE];
  int cpu; // the id of the last one that it ran on
  IdSet allowed;
  char former_mask[MASK_TEXT_SIZE]; // if its mask changed while it was busy

  double running, waiting; // shares of the time: on a CPU, and in its run queue
  double demand;           // their sum, in whichever of the last two windows it was lower
  bool busy, runnable;
  bool short_lived; // it is judged on its own short life, as one of a series
  // Since it was first seen:
  double migrations;
  bool crossed_nodes, pages_moved; // the second by NUMA balancing

  // Known only of our own workers:
  int planned_cpu;      // or UNPINNED
  double work_share;    // of the team's work
  double barrier_share; // of its own time
  double local;         // the share of its work that is done on local pages
  int data_node;        // the node with most of its data
} ThreadView;

// Its strings are interned, and NULL where they are unknown.
typedef struct {
  int pid, parent;
  int64_t started;
  char name[NAME_SIZE];
  const char *user;
  bool target; // or else a neighbour, whose threads may be in the way
  bool ours;
  int job;              // targets with different numbers are judged apart
  const char *job_name; // "Slurm job 4711"
  int first_thread, thread_count, busy_count;
  unsigned gaps;

  // The rest is read only once a process shows some activity.
  IdSet cpuset;
  IdSet allocation;      // its job's cpuset
  bool allocation_known; // false under a scheduler that sets none: those CPUs may be another job's
  int allocation_size;
  bool unbalanced;                   // the kernel balances no load within its cpuset
  double quota, throttled;           // CPUs; the share of periods in which that ran out
  int64_t quota_group;               // the same for processes that share that quota
  double memory_limit, memory_stall; // bytes; the share of the time for which it holds the job up

  const char *program; // as it was called
  bool has_arguments;
  const char *environment; // see environment.h
  const char *libraries;   // those in runtimes.h, with ", " between
  int launcher_pid;        // the nearest ancestor with a wider mask, or 0
  const char *driver;      // the program of a narrowed ancestor in which OpenMP binds threads
  IdSet gpu_nodes;         // of the GPUs that it has open

  double anonymous_bytes;
  double mapped_bytes; // of data files and shared memory
  bool steady;         // those amounts are not changing
  double *node_bytes;  // of them, on each node
  bool directed;       // most of it is under an explicit policy
  IdSet bound_nodes;   // if most of it is bound to these, or prefers them
  IdSet memory_nodes;  // that its cpuset allows; empty if unknown
} ProcessView;

// Both allocate `node_bytes`.
ProcessView process_unknown(const Machine *machine);
ProcessView process_copy(const Machine *machine, const ProcessView *process);

// Its MPI rank or Slurm task, or -1.
int process_rank(const ProcessView *process);
