#include "engine/observe/restraints.h"

#include "engine/observe/observer.h"

#include <math.h>
#include <stdlib.h>
#include <sys/stat.h>

static const double quota_lasts_seconds = 10, forgotten_after_seconds = 600;

typedef struct FollowedGroup {
  Cgroup group, parent;
  int64_t inode;
  double quota, quota_read, throttled, throttle_read;
  Throttle throttle;
  double stalled_seconds, stall, stall_read;
  double used; // when it was last asked for
} FollowedGroup;

// The result lasts until the next call. Groups come and go with a job's steps, so places are
// reused.
static FollowedGroup *follow(Restraints *restraints, Cgroup group, double now) {
  FollowedGroup *place = NULL;
  for (int i = 0; i < restraints->count; i++) {
    FollowedGroup *known = &restraints->groups[i];
    if (known->group.directory == group.directory) {
      known->used = now;
      return known;
    }
    if (now - known->used > forgotten_after_seconds) place = known;
  }
  if (!place) {
    restraints->groups = reallocate(restraints->groups, restraints->count + 1, sizeof *place);
    place = &restraints->groups[restraints->count++];
  }
  *place = (FollowedGroup){.group = group,
                           .parent = group.directory ? cgroup_parent(group) : group,
                           .quota_read = -INFINITY,
                           .throttle_read = NAN,
                           .stalled_seconds = NAN,
                           .stall_read = NAN,
                           .used = now};
  return place;
}

static void read_throttling(FollowedGroup *followed, double now) {
  if (now - followed->quota_read >= quota_lasts_seconds) {
    struct stat status = {0};
    followed->quota = cgroup_quota(followed->group);
    followed->quota_read = now;
    if (isfinite(followed->quota)) stat(followed->group.directory, &status);
    if ((int64_t)status.st_ino != followed->inode) followed->throttle = (Throttle){0};
    followed->inode = (int64_t)status.st_ino;
  }
  if (!isfinite(followed->quota) || followed->throttle_read == now) return;
  Quota use = cgroup_quota_use(followed->group);
  followed->throttled = throttle_update(&followed->throttle, &use);
  followed->throttle_read = now;
}

// The kernel counts throttling in the group that ran out, which need not have the least quota.
static void find_quota(Restraints *restraints, double now, ProcessView *process) {
  process->quota = INFINITY;
  process->throttled = NAN;
  process->quota_group = 0;
  double worst = 0;
  for (Cgroup group = process->cgroups.of[CONTROLLER_CPU]; group.directory;) {
    FollowedGroup *followed = follow(restraints, group, now);
    read_throttling(followed, now);
    group = followed->parent;
    if (!isfinite(followed->quota)) continue;
    double notable = followed->throttled > NOTABLE_THROTTLING ? followed->throttled : 0;
    if (notable < worst || (notable == worst && followed->quota > process->quota)) continue;
    worst = notable;
    process->quota = followed->quota;
    process->throttled = followed->throttled;
    process->quota_group = followed->inode;
  }
}

void restraints_forget_stall(ProcessView *process) {
  process->memory_stall = process->memory_limit = process->memory_usage = NAN;
  process->memory_limit_name = NULL;
}

// A group's stalls may be another process's, so they count only for one that is itself blocked.
static void find_memory_stall(Restraints *restraints, const Snapshot *threads,
                              ProcessView *process) {
  bool blocked = false;
  EACH_THREAD (thread, threads, process) blocked |= thread->blocked;
  restraints_forget_stall(process);
  if (!blocked) return;
  double now = threads->time;
  FollowedGroup *followed = follow(restraints, process->cgroups.of[CONTROLLER_PRESSURE], now);
  if (followed->stall_read != now) {
    double seconds = cgroup_stalled_seconds(followed->group);
    followed->stall = (seconds - followed->stalled_seconds) / (now - followed->stall_read);
    followed->stalled_seconds = seconds;
    followed->stall_read = now;
  }
  if (!isnan(followed->stall)) process->memory_stall = CLAMP(followed->stall, 0, 1);
  if (process->memory_stall == 0) return;
  MemoryLimit limit = cgroup_reached_limit(&process->cgroups);
  process->memory_limit = limit.bytes;
  process->memory_usage = limit.usage;
  process->memory_limit_name = limit.name;
}

void restraints_look(Restraints *restraints, const Snapshot *threads, ProcessView *process) {
  find_quota(restraints, threads->time, process);
  find_memory_stall(restraints, threads, process);
}

void restraints_free(Restraints *restraints) {
  free(restraints->groups);
  *restraints = (Restraints){0};
}
