// What /proc says of one thread, and of each CPU, at one moment.
#pragma once

#include "engine/snapshot/process.h"

// The fields of a process's or a thread's `stat`.
typedef struct {
  char name[NAME_SIZE];
  char state; // R runnable, D blocked in the kernel, Z a zombie
  bool of_kernel, has_terminal, exiting;
  int parent, group, thread_count;
  int cpu;         // the last that it ran on
  int64_t started; // ticks after boot. With the pid, it tells a process from any later one
  int64_t minor_faults, major_faults, resident_pages;
  double run_seconds, kernel_seconds; // the second is a part of the first
  double children_seconds;            // of CPU, used by those that its process has waited for
} Stat;

bool proc_parse_stat(const char *line, Stat *stat);
// False if it is gone, or hidden.
bool proc_read_stat(const char *directory, Stat *stat);
// As environment_read. NULL if it cannot be read.
const char *proc_read_environment(int pid, TextPool *pool);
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
// Only its stat, and its times so far. It is for those who ask many times a second.
bool proc_read_times(int pid, int tid, ThreadReading *reading);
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
