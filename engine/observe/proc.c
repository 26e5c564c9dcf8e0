#include "engine/observe/proc.h"

#include "engine/base/file.h"

#include <ctype.h>
#include <dirent.h>
#include <linux/magic.h>
#include <math.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/vfs.h>
#include <time.h>
#include <unistd.h>

enum {
  STAT_PARENT = 4,
  STAT_GROUP = 5,
  STAT_TERMINAL = 7,
  STAT_FLAGS = 9,
  STAT_MINOR_FAULTS = 10,
  STAT_MAJOR_FAULTS = 12,
  STAT_USER_TICKS = 14,
  STAT_SYSTEM_TICKS = 15,
  STAT_CHILDREN_USER_TICKS = 16,
  STAT_CHILDREN_SYSTEM_TICKS = 17,
  STAT_THREADS = 20,
  STAT_STARTED = 22,
  STAT_RESIDENT_PAGES = 24,
  STAT_CPU = 39
};
enum { EXITING_FLAG = 0x4, KERNEL_THREAD_FLAG = 0x200000 };

static double seconds_of(double ticks) { return ticks / (double)sysconf(_SC_CLK_TCK); }

// The name can hold anything, so fields are counted from its closing bracket.
bool proc_parse_stat(const char *line, Stat *stat) {
  const char *open = strchr(line, '('), *close = strrchr(line, ')');
  if (!open || !close || close < open || strlen(close) < 4) return false;
  long long fields[STAT_CPU + 1];
  char *at = (char *)close + 3;
  for (int field = STAT_PARENT; field <= STAT_CPU; field++) {
    if (*at != ' ') return false;
    fields[field] = strtoll(at, &at, 10);
  }
  *stat = (Stat){.state = close[2],
                 .of_kernel = fields[STAT_FLAGS] & KERNEL_THREAD_FLAG,
                 .exiting = fields[STAT_FLAGS] & EXITING_FLAG,
                 .has_terminal = fields[STAT_TERMINAL],
                 .parent = (int)fields[STAT_PARENT],
                 .group = (int)fields[STAT_GROUP],
                 .thread_count = (int)fields[STAT_THREADS],
                 .cpu = (int)fields[STAT_CPU],
                 .started = fields[STAT_STARTED],
                 .minor_faults = fields[STAT_MINOR_FAULTS],
                 .kernel_seconds = seconds_of((double)fields[STAT_SYSTEM_TICKS]),
                 .resident_pages = fields[STAT_RESIDENT_PAGES],
                 .major_faults = fields[STAT_MAJOR_FAULTS],
                 .run_seconds = seconds_of((double)fields[STAT_USER_TICKS] +
                                           (double)fields[STAT_SYSTEM_TICKS]),
                 .children_seconds = seconds_of((double)fields[STAT_CHILDREN_USER_TICKS] +
                                                (double)fields[STAT_CHILDREN_SYSTEM_TICKS])};
  snprintf(stat->name, sizeof stat->name, "%.*s", (int)(close - open - 1), open + 1);
  return true;
}

bool proc_read_stat(const char *directory, Stat *stat) {
  char line[1024];
  return file_peek(directory, "stat", line, sizeof line) && proc_parse_stat(line, stat);
}

const char *proc_read_environment(int pid, TextPool *pool) {
  Stat stat;
  FILE *file = proc_read_stat(text("/proc/%d", pid).s, &stat)
                   ? fopen(text("/proc/%d/environ", pid).s, "re")
                   : NULL;
  if (!file) return NULL;
  const char *environment = environment_read(file, stat.has_terminal, pool);
  fclose(file);
  return environment;
}

bool proc_read_mask(int tid, IdSet *mask) {
  return !sched_getaffinity(tid, sizeof *mask, (cpu_set_t *)mask);
}

// Sets the times and the turns on a CPU. False if the kernel has no such file.
static bool read_schedstat(const char *directory, ThreadReading *reading) {
  char content[128], *rest = content;
  bool found = file_peek(directory, "schedstat", content, sizeof content);
  reading->run_seconds = 1e-9 * strtod(rest, &rest);
  reading->wait_seconds = 1e-9 * strtod(rest, &rest);
  reading->turns = strtod(rest, NULL);
  return found;
}

// Where the scheduler keeps no statistics, the clock's ticks must do.
static void complete_times(bool counted, ThreadReading *reading) {
  if (counted && (reading->run_seconds > 0 || reading->stat.run_seconds == 0 || reading->turns > 0))
    return;
  reading->run_seconds = reading->stat.run_seconds;
  reading->wait_seconds = NAN;
}

bool proc_read_times(int pid, int tid, ThreadReading *reading) {
  Text directory = text("/proc/%d/task/%d", pid, tid);
  bool counted = read_schedstat(directory.s, reading);
  if (!proc_read_stat(directory.s, &reading->stat)) return false;
  complete_times(counted, reading);
  return true;
}

bool proc_read_thread(int pid, int tid, ThreadReading *reading) {
  Text directory = text("/proc/%d/task/%d", pid, tid);
  ThreadReading now = {0};
  if (reading->turns > 0 && reading->stat.state != 'R' && read_schedstat(directory.s, &now) &&
      now.turns == reading->turns && now.run_seconds == reading->run_seconds)
    return true;
  // First, since under nohz_full this makes newer kernels bring the run time up to date.
  if (!proc_read_stat(directory.s, &now.stat) || now.stat.state == 'Z') return false;
  bool counted = read_schedstat(directory.s, &now);
  char content[4096];
  file_peek(directory.s, "sched", content, sizeof content);
  const char *figures = strstr(content, "---\n"); // after the name
  // It may have ended since the first file was read.
  if ((!counted || !figures) && access(directory.s, F_OK)) return false;
  complete_times(counted, &now);
  now.migrations = keyed_number(figures ? figures : "", "se.nr_migrations");
  now.pages_moved = keyed_number(figures ? figures : "", "numa_pages_migrated");
  now.sleeps = keyed_number(figures ? figures : "", "nr_voluntary_switches");
  bool known = reading->stat.state && reading->stat.started == now.stat.started;
  now.sleepless =
      now.stat.state == 'R' &&
      (known ? reading->stat.state == 'R' && now.sleeps == reading->sleeps : now.sleeps == 0);
  *reading = now;
  return true;
}

static double read_clock(clockid_t clock) {
  struct timespec now;
  return clock_gettime(clock, &now) ? NAN : (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

double proc_age(const Stat *stat) {
  return read_clock(CLOCK_BOOTTIME) - seconds_of((double)stat->started);
}

double proc_cpu_seconds(int pid) {
  clockid_t clock;
  return clock_getcpuclockid(pid, &clock) ? NAN : read_clock(clock);
}

int *proc_list(const char *directory, int *count) {
  int *ids = NULL;
  size_t bytes = 0;
  FILE *list = open_memstream((char **)&ids, &bytes);
  DIR *entries = opendir(directory);
  for (struct dirent *entry; entries && (entry = readdir(entries));)
    if (isdigit((unsigned char)entry->d_name[0]))
      fwrite(&(int){(int)strtol(entry->d_name, NULL, 10)}, sizeof(int), 1, list);
  if (entries) closedir(entries);
  fclose(list);
  *count = (int)(bytes / sizeof(int));
  return ids;
}

static void parse_cpu_line(const Machine *machine, char *line, CpuReading *readings) {
  enum { IDLE = 3, IO_WAIT = 4, STEAL = 7 };
  const Cpu *cpu = machine_cpu(machine, (int)strtol(line + strlen("cpu"), &line, 10));
  if (!cpu) return;
  CpuReading reading = {0};
  for (int field = 0; field <= STEAL; field++) {
    double ticks = strtod(line, &line);
    reading.all += ticks;
    if (field == IDLE || field == IO_WAIT) reading.idle += ticks;
    if (field == STEAL) reading.stolen = ticks;
  }
  readings[cpu - machine->cpus] = reading;
}

static void forget_cpus(const Machine *machine, CpuReading *readings) {
  for (int i = 0; i < machine->cpu_count; i++) readings[i] = (CpuReading){NAN, NAN, NAN};
}

void proc_read_cpus(const Machine *machine, CpuReading *readings) {
  forget_cpus(machine, readings);
  FILE *file = fopen("/proc/stat", "re");
  if (!file) return;
  int listed = 0;
  for (char line[512]; fgets(line, sizeof line, file) && !strncmp(line, "cpu", 3);) {
    if (!isdigit((unsigned char)line[3])) continue;
    parse_cpu_line(machine, line, readings);
    listed++;
  }
  // lxcfs lists only a container's CPUs, and numbers them anew from 0.
  struct statfs system;
  if (listed < machine->cpu_count && !fstatfs(fileno(file), &system) &&
      system.f_type != PROC_SUPER_MAGIC)
    forget_cpus(machine, readings);
  fclose(file);
}
