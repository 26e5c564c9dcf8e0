#include "engine/machine/limits.h"

#include "engine/base/file.h"
#include "engine/machine/cgroup.h"

#include <ctype.h>
#include <dirent.h>
#include <math.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

// Not SLURM_JOB_ID: salloc sets that in a shell on the login node.
static bool in_batch_job(void) {
  static const char *const signs[] = {"SLURMD_NODENAME", "PBS_ENVIRONMENT", "LSB_JOBID",
                                      "FLUX_JOB_ID", "SGE_TASK_ID"};
  for (int i = 0; i < COUNT_OF(signs); i++)
    if (getenv(signs[i])) return true;
  return false;
}

// Not every scheduler confines a job to what it has granted.
static int granted_cpus(void) {
  static const char *const counts[] = {"SLURM_CPUS_ON_NODE", "NSLOTS", "NCPUS", "LSB_DJOB_NUMPROC"};
  int64_t count;
  for (int i = 0; in_batch_job() && i < COUNT_OF(counts); i++) {
    const char *written = getenv(counts[i]);
    if (written && parse_count(written, &count)) return (int)MIN(count, ID_LIMIT);
  }
  return 0;
}

static bool is_another_person(uid_t user) {
  enum { FIRST_PERSON = 1000, FIRST_DYNAMIC_SERVICE = 61184, NOBODY = 65534 };
  return user != getuid() && user >= FIRST_PERSON &&
         (user < FIRST_DYNAMIC_SERVICE || user > NOBODY);
}

static bool others_present(void) {
  // Where other people's processes are hidden (hidepid), there are other people.
  if (access("/proc/1/stat", R_OK)) return true;
  DIR *processes = opendir("/proc");
  if (!processes) return true;
  bool present = false;
  struct stat status;
  for (struct dirent *entry; !present && (entry = readdir(processes));)
    present = isdigit((unsigned char)entry->d_name[0]) &&
              !fstatat(dirfd(processes), entry->d_name, &status, 0) &&
              is_another_person(status.st_uid);
  closedir(processes);
  return present;
}

Limits limits_read(void) {
  return (Limits){memory_available(), cgroup_quota("/proc/self").cpus, granted_cpus(),
                  !in_batch_job() && others_present()};
}

// `key` names the line of /proc/self/status that the kernel holds against the limit.
static double left_under(unsigned resource, const char *key) {
  struct rlimit limit;
  if (getrlimit(resource, &limit) || limit.rlim_cur == RLIM_INFINITY) return INFINITY;
  char lines[8192];
  file_peek("/proc/self", "status", lines, sizeof lines);
  return fmax((double)limit.rlim_cur - fmax(keyed_number(lines, key), 0) * KIB, 0);
}

FreeMemory memory_share(int processes) {
  char lines[4096];
  file_peek("/proc", "meminfo", lines, sizeof lines);
  const FreeMemory limits[] = {
      {.bytes = keyed_number(lines, "MemAvailable") * KIB / processes},
      {.bytes = cgroup_available_bytes("/proc/self") / processes, .set_by_cgroup = true},
      {.bytes = left_under(RLIMIT_AS, "VmSize"), .ulimit = 'v'},
      {.bytes = left_under(RLIMIT_DATA, "VmData"), .ulimit = 'd'}};
  FreeMemory least = {.bytes = INFINITY};
  for (int i = 0; i < COUNT_OF(limits); i++)
    if (limits[i].bytes < least.bytes) least = limits[i];
  return least;
}

FreeMemory memory_available(void) { return memory_share(1); }

double node_available_bytes(int id) {
  char lines[4096];
  file_peek(text("/sys/devices/system/node/node%d", id).s, "meminfo", lines, sizeof lines);
  // The kernel's reserve counts as free. It is divided among the nodes by their size, and reclaim
  // aims at one and a half times it.
  double all = (double)sysconf(_SC_PHYS_PAGES) * getpagesize() / KIB,
         reserve = 1.5 * fmax(file_number("/proc/sys/vm", "min_free_kbytes"), 0) *
                   keyed_number(lines, "MemTotal") / all,
         available = keyed_number(lines, "MemFree") + keyed_number(lines, "Inactive(file)") +
                     keyed_number(lines, "Active(file)") - reserve;
  return available < 0 ? 0 : KIB * available;
}

double memory_budget(double available_bytes) { return 0.8 * available_bytes; }

Text memory_budget_text(FreeMemory available) {
  Text limit = text("%s: 80%% of the %s of memory available",
                    bytes_text(memory_budget(available.bytes)).s, bytes_text(available.bytes).s);
  if (available.set_by_cgroup) text_add(&limit, " in this cgroup");
  if (available.ulimit) text_add(&limit, " under ulimit -%c", available.ulimit);
  return limit;
}

bool memory_fits(double bytes, FreeMemory available, Error *error) {
  if (bytes <= fmin(memory_budget(available.bytes), 0x1p60)) return true;
  return fail(error, "the data needs %s, but the limit is %s", bytes_text(bytes).s,
              memory_budget_text(available).s);
}
