#include "engine/machine/cgroup.h"

#include "engine/base/file.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

// The kernel frees memory in batches, so a group that is at its limit stays a little below it.
static const double reached_share = 0.9;

static double zero_if_unknown(double value) { return isnan(value) ? 0 : value; }

// The tighter of the group's own.
static MemoryLimit memory_limit_of(Cgroup group) {
  MemoryLimit least = {.bytes = 0x1p62}; // from which on v1 means that there is none
  static const char *const names[] = {"memory.limit_in_bytes", "memory.max", "memory.high"};
  for (int i = !group.v1; i < (group.v1 ? 1 : COUNT_OF(names)); i++) {
    double bytes = file_number(group.directory, names[i]);
    if (bytes < least.bytes) least = (MemoryLimit){.name = names[i], .bytes = bytes};
  }
  if (least.name)
    least.usage =
        file_number(group.directory, group.v1 ? "memory.usage_in_bytes" : "memory.current");
  return least;
}

// `list` is "active" or "inactive".
static double cached_bytes(Cgroup group, const char *list) {
  char *stat = file_slurp(group.directory, "memory.stat");
  double bytes = keyed_number(stat, text("%s%s_file", group.v1 ? "total_" : "", list).s);
  free(stat);
  return zero_if_unknown(bytes);
}

static double available_in(Cgroup group) {
  MemoryLimit limit = memory_limit_of(group);
  if (!limit.name) return INFINITY;
  double cache = cached_bytes(group, "active") + cached_bytes(group, "inactive");
  return CLAMP(limit.bytes - zero_if_unknown(limit.usage) + cache, 0, limit.bytes);
}

double cgroup_available_bytes(const Cgroups *groups) {
  double least = INFINITY;
  EACH_CGROUP_UP(group, groups->of[CONTROLLER_MEMORY]) least = fmin(least, available_in(group));
  return least;
}

MemoryLimit cgroup_reached_limit(const Cgroups *groups) {
  MemoryLimit fullest = {.bytes = NAN, .usage = NAN};
  double share = reached_share;
  EACH_CGROUP_UP(group, groups->of[CONTROLLER_MEMORY]) {
    MemoryLimit limit = memory_limit_of(group);
    if (!limit.name || !(limit.usage / limit.bytes > share)) continue;
    share = limit.usage / limit.bytes;
    fullest = limit;
    fullest.usage -= cached_bytes(group, "inactive");
  }
  return fullest;
}

// "some avg10=0.00 avg60=0.00 avg300=0.00 total=1234", in microseconds.
double cgroup_stalled_seconds(Cgroup group) {
  char lines[256];
  if (!group.directory || !file_peek(group.directory, "memory.pressure", lines, sizeof lines))
    return NAN; // the host's figure would hold other jobs' stalls
  const char *total = strstr(lines, "total=");
  return total ? 1e-6 * strtod(total + strlen("total="), NULL) : NAN;
}

double cgroup_quota(Cgroup group) {
  char content[64], *period;
  file_peek(group.directory, group.v1 ? "cpu.cfs_quota_us" : "cpu.max", content, sizeof content);
  double quota = strtod(content, &period);
  if (!(quota > 0)) return INFINITY;
  quota /= group.v1 ? file_number(group.directory, "cpu.cfs_period_us") : strtod(period, NULL);
  return quota > 0 ? quota : INFINITY;
}

double cgroup_least_quota(const Cgroups *groups) {
  double least = INFINITY;
  EACH_CGROUP_UP(group, groups->of[CONTROLLER_CPU]) least = fmin(least, cgroup_quota(group));
  return least;
}

Quota cgroup_quota_use(Cgroup group) {
  char *stat = file_slurp(group.directory, "cpu.stat");
  Quota use = {keyed_number(stat, "nr_periods"), keyed_number(stat, "nr_throttled")};
  free(stat);
  return use;
}

static Text cpuset_file(Cgroup group, const char *name) {
  return text("%s%s", group.noprefix ? "" : "cpuset.", name);
}

// The nearest group that has the controller decides.
static void read_effective_cpus(Cgroup from, IdSet *cpus) {
  EACH_CGROUP_UP(group, from) {
    Text name = cpuset_file(group, group.v1 ? "effective_cpus" : "cpus.effective");
    if (file_id_set(group.directory, name.s, cpus)) return;
  }
}

bool cgroup_cpusets(const Cgroups *groups, IdSet *own, IdSet *job) {
  Cgroup of_job = groups->of[CONTROLLER_CPUSET];
  read_effective_cpus(of_job, own);
  while (of_job.directory && strstr(of_job.directory + of_job.top, "/step_"))
    of_job = cgroup_parent(of_job);
  read_effective_cpus(of_job, job);
  EACH_CGROUP_UP(group, of_job)
  if (group.directory[group.top] &&
      file_id_set(group.directory, cpuset_file(group, "cpus").s, &(IdSet){0}))
    return true;
  return false;
}

// In v1 any group that asks for balancing gets it for its descendants too. In v2 the nearest valid
// partition decides.
bool cgroup_is_unbalanced(const Cgroups *groups) {
  EACH_CGROUP_UP(group, groups->of[CONTROLLER_CPUSET]) {
    Text name = cpuset_file(group, group.v1 ? "sched_load_balance" : "cpus.partition");
    char setting[16];
    file_peek(group.directory, name.s, setting, sizeof setting);
    if (group.v1 ? strcmp(setting, "0\n") != 0 : !strcmp(setting, "root\n")) return false;
    if (!strcmp(setting, "isolated\n")) return true;
  }
  return groups->of[CONTROLLER_CPUSET].v1;
}
