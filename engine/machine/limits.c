#include "engine/machine/limits.h"

#include "engine/base/file.h"
#include "engine/launch/environment.h"
#include "engine/launch/launchers.h"
#include "engine/machine/cgroup.h"

#include <ctype.h>
#include <dirent.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

// PBS lists a host once for each of its ranks, with or without its domain.
static int slots_here(const char *path) {
  char host[HOST_NAME_MAX + 1] = "", *line = NULL;
  FILE *file = path ? fopen(path, "re") : NULL;
  if (!file) return 0;
  gethostname(host, sizeof host);
  size_t length = strcspn(host, ".");
  int slots = 0;
  for (size_t size = 0; getline(&line, &size, file) > 0;)
    slots += strcspn(line, ".\n") == length && !strncmp(line, host, length);
  free(line);
  fclose(file);
  return slots;
}

// Not every scheduler confines a job to what it has granted.
static int granted_cpus(const Launcher *scheduler, const char *environment, const Cgroups *groups) {
  if (!scheduler) return 0;
  int granted = CLAMP(environment_number(environment, scheduler->granted), 0, ID_LIMIT);
  if (!scheduler->host_file) return granted;
  // The count is only that of one rank's threads.
  if (cgroup_cpusets(groups, &(IdSet){0}, &(IdSet){0})) return 0;
  int slots = slots_here(getenv(scheduler->host_file));
  return MAX(granted, slots);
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
  Cgroups groups = cgroups_of(getpid());
  const char *environment = environment_own();
  const Launcher *scheduler = scheduler_around(environment);
  return (Limits){.memory = memory_available(),
                  .cpu_quota = cgroup_least_quota(&groups),
                  .granted_cpus = granted_cpus(scheduler, environment, &groups),
                  .shared = !scheduler && others_present()};
}

// `key` names the line of /proc/self/status that the kernel holds against the limit.
static double left_under(unsigned resource, const char *key) {
  struct rlimit limit;
  if (getrlimit(resource, &limit) || limit.rlim_cur == RLIM_INFINITY) return INFINITY;
  char *status = file_slurp("/proc/self", "status");
  double used = fmax(keyed_number(status, key), 0) * KIB;
  free(status);
  return fmax((double)limit.rlim_cur - used, 0);
}

FreeMemory memory_share(int processes) {
  char lines[4096];
  file_peek("/proc", "meminfo", lines, sizeof lines);
  Cgroups groups = cgroups_of(getpid());
  const FreeMemory limits[] = {
      {.bytes = keyed_number(lines, "MemAvailable") * KIB / processes},
      {.bytes = cgroup_available_bytes(&groups) / processes, .set_by_cgroup = true},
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
  Text limit = text("%s, which is 80%% of the %s of memory available",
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
