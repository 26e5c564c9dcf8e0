// What was seen of a process and of a thread.
#pragma once

#include "engine/launch/environment.h"
#include "engine/machine/cgroup.h"
#include "engine/machine/machine.h"
#include "engine/snapshot/gaps.h"

enum { NAME_SIZE = 16, MASK_TEXT_SIZE = 24, MOST_GPUS = 16 };

// A thread is busy if it asks for this share of a CPU. Its CPU time alone would not tell: 48
// threads on one CPU get 2% each.
#define BUSY_DEMAND 0.5
// A quota is worth a word if it runs out in more than this share of its periods,
#define NOTABLE_THROTTLING 0.1
// and the place of a process's pages if it has this many bytes.
#define NOTABLE_BYTES (64.0 * MIB)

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
  bool blocked;     // of late, it has waited for a page or a disk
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

// A process's CUDA context on one card.
typedef struct {
  char bus_id[16];
  double bytes;
  bool through_mps;
} GpuUse;

// What a memory policy asks of its NUMA nodes.
typedef enum { POLICY_BIND, POLICY_PREFER, POLICY_INTERLEAVE, POLICY_COUNT } MemoryPolicy;

// Its strings are NULL where they are unknown. They are interned, except the environment: each rank
// has another, so that lasts only as long as the snapshot.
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
  int gpu_count;
  GpuUse gpus[MOST_GPUS];

  // The rest is read only once a process shows some activity.
  IdSet cpuset;
  IdSet allocation;      // its job's cpuset
  bool allocation_known; // false under a scheduler that sets none: those CPUs may be another job's
  int allocation_size;
  Cgroups cgroups;         // not stored
  bool unbalanced;         // the kernel balances no load within its cpuset
  double quota, throttled; // CPUs; the share of periods in which that ran out
  int64_t quota_group;     // the same for processes that share that quota
  // These are read only while one of its threads is blocked.
  double memory_stall;               // the share of the time that its cgroup waits for memory
  double memory_limit, memory_usage; // in bytes, of a cgroup that has reached its limit
  const char *memory_limit_name;     // "memory.high"

  const char *program; // as it was called
  bool has_arguments;
  const char *environment; // see environment.h
  const char *libraries;   // those in runtimes.h, with ", " between
  double code_bytes;       // that it had when those were read; not stored
  int launcher_pid;        // the nearest ancestor with a wider mask, or 0
  const char *driver;      // the program of a narrowed ancestor in which OpenMP binds threads
  IdSet gpu_nodes;         // of the GPUs that it has open
  const char *open_gpus;   // the bus ids of NVIDIA's among those, with spaces between

  double anonymous_bytes;    // with its huge pages
  bool steady;               // that amount is not growing
  double *node_bytes;        // of the memory that is its own, on each node
  double *mapped_node_bytes; // the same of data files and shared memory; in the same allocation
  double sharers;            // the processes that map those, on average
  bool directed;             // a policy has chosen the nodes of most of its own pages
  MemoryPolicy policy;
  IdSet bound_nodes;  // if most of its own pages are under that policy
  IdSet memory_nodes; // that its cpuset allows; empty if unknown
} ProcessView;

#define EACH_GPU_USE(use, process)                                                                 \
  for (const GpuUse *use = (process)->gpus; /* NOLINT(bugprone-macro-parentheses) */               \
       (use) < (process)->gpus + (process)->gpu_count; (use)++)

// Both allocate `node_bytes`.
ProcessView process_unknown(const Machine *machine);
ProcessView process_copy(const Machine *machine, const ProcessView *process);

extern const char *const policy_names[POLICY_COUNT + 1]; // as in numa_maps; ends with NULL

// Its MPI rank or Slurm task, or -1.
int process_rank(const ProcessView *process);
