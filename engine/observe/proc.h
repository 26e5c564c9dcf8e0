// What /proc says of one thread, and of each CPU, at one moment.
#pragma once

#include "engine/snapshot/process.h"

// The fields of a process's or a thread's `stat`.
typedef struct {
  char name[NAME_SIZE];
  char state; // R runnable, Z a zombie
  bool of_kernel;
  int parent, group, thread_count;
  int cpu;         // the last that it ran on
  int64_t started; // ticks after boot. With the pid, it tells a process from any later one
  double run_seconds;
  double children_seconds; // of CPU, used by those that its process has waited for
} Stat;

bool proc_parse_stat(const char *line, Stat *stat);
// False if it is gone, or hidden.
bool proc_read_stat(const char *directory, Stat *stat);
bool proc_read_mask(int tid, IdSet *mask);

typedef struct {
  Stat stat;
  // So far; NaN if this kernel does not count them.
  double run_seconds, wait_seconds, migrations, pages_moved, turns, sleeps;
  bool sleepless; // it has been runnable ever since the previous reading, or else since it began
  // Only of a target; else 0:
  double age;
  double process_seconds; // of CPU, with the threads and children that have ended
} ThreadReading;

// `reading` holds the previous one, or zeros: what cannot have changed is not read again.
bool proc_read_thread(int pid, int tid, ThreadReading *reading);
// The seconds since a thread began, too long by up to a tick.
double proc_age(const Stat *stat);
// The CPU time of a process, with its threads that have ended; or NaN.
double proc_cpu_seconds(int pid);

// The numbered entries of a directory such as /proc or /proc/1/task. The caller frees them.
int *proc_list(const char *directory, int *count);

typedef struct {
  double all, idle, stolen; // so far, in clock ticks; NaN for a CPU that is offline
} CpuReading;

// One for each of the machine's CPUs.
void proc_read_cpus(const Machine *machine, CpuReading *readings);

typedef struct {
  double *node_bytes;
  double bound_bytes, directed_bytes; // under a binding; under that or any other explicit policy
  IdSet bound_nodes;
} Mappings;

// Adds a line of numa_maps, from after its address.
void proc_parse_mapping(const Machine *machine, const char *policy, Mappings *sums);
// Adds up the anonymous mappings that begin between two addresses. False if numa_maps cannot be
// read. It walks the page tables and stalls the process meanwhile, so it is for rare use.
bool proc_read_numa_maps(const Machine *machine, int pid, uintptr_t begin, uintptr_t end,
                         Mappings *sums);
// The share of our own mapping at this address that is on huge pages, or NaN.
double proc_read_huge_share(const void *begin);
