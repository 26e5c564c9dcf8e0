// Finds a process's groups. The kernel gives their paths as the reader's cgroup namespace has them,
// so they are looked up under our own mounts, whatever container the process is in.
#include "engine/base/file.h"
#include "engine/machine/cgroup.h"

#include <glob.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char *const controller_names[CONTROLLER_COUNT] = {[CONTROLLER_CPU] = "cpu",
                                                               [CONTROLLER_CPUSET] = "cpuset",
                                                               [CONTROLLER_MEMORY] = "memory",
                                                               [CONTROLLER_PRESSURE] = "pressure"};

// Paths have no slash at their end, so the root of a hierarchy is empty.
typedef struct {
  Cgroup top;
  const char *path, *directory; // of one group, from which the others are found
} Mount;

typedef struct {
  Mount of[CONTROLLER_COUNT];
} Mounts;

static const char *joined(const char *directory, size_t length, const char *rest) {
  TextStream path;
  fprintf(text_open(&path), "%.*s%s", (int)length, directory, rest);
  return text_close_interned(&path);
}

Cgroup cgroup_parent(Cgroup group) {
  const char *slash = strrchr(group.directory + group.top, '/');
  group.directory = slash ? joined(group.directory, (size_t)(slash - group.directory), "") : NULL;
  return group;
}

static bool lies_in(const char *path, const char *ancestor) {
  size_t length = strlen(ancestor);
  return !strncmp(path, ancestor, length) && (!path[length] || path[length] == '/');
}

// Takes each leading "/.." off a path, and counts them.
static int take_steps_up(const char **path) {
  int steps = 0;
  for (; lies_in(*path, "/.."); *path += strlen("/..")) steps++;
  return steps;
}

// In the lines of /proc/PID/cgroup. Where both versions are mounted, a controller is v1's if v1
// names it.
static const char *find_path(const char *lines, CgroupController controller, bool *v1) {
  const char *path = NULL;
  char *copy = strdupa(lines);
  *v1 = false;
  for (char *line; !*v1 && (line = strsep(&copy, "\n"));) {
    strsep(&line, ":");
    const char *controllers = strsep(&line, ":");
    if (!line) continue;
    *v1 = words_hold(controllers, controller_names[controller]);
    if (*v1 || !*controllers) path = text_intern(strcmp(line, "/") ? line : "");
  }
  return path;
}

// mountinfo writes a space as \040.
static char *unescaped(char *word) {
  char *to = word;
  for (const char *from = word; *from; to++) {
    bool escape = *from == '\\' && strspn(from + 1, "01234567") >= 3;
    *to = (char)(escape ? strtol(text("%.3s", from + 1).s, NULL, 8) : *from);
    from += escape ? 4 : 1;
  }
  *to = '\0';
  return word;
}

// How far down its hierarchy a mount begins. The highest shows the most ancestors.
static int depth_of(const Mount *mount) {
  const char *path = mount->path;
  int steps = take_steps_up(&path);
  return *path ? (int)strlen(path) : -steps;
}

// "36 27 0:32 /docker/abc /sys/fs/cgroup/cpu rw shared:1 - cgroup none rw,cpu,cpuacct"
static void add_mount(Mounts *mounts, char *line) {
  enum { ROOT = 3, POINT = 4, TYPE = 0, OPTIONS = 2 };
  char *tail = strstr(line, " - "), *before[POINT + 1], *after[OPTIONS + 1];
  if (!tail) return;
  *tail = '\0';
  tail += strlen(" - ");
  for (int i = 0; i < COUNT_OF(before); i++) before[i] = strsep(&line, " ");
  for (int i = 0; i < COUNT_OF(after); i++) after[i] = strsep(&tail, " ");
  if (!before[POINT] || !after[OPTIONS] || !words_hold("cgroup cgroup2 cpuset", after[TYPE]))
    return;
  const char *point = text_intern(unescaped(before[POINT]));
  if (access(point, F_OK)) return; // another mount hides it
  Mount mount = {.top = {.directory = point,
                         .top = (int)strlen(point),
                         .v1 = strcmp(after[TYPE], "cgroup2") != 0,
                         .noprefix = words_hold(after[OPTIONS], "noprefix")},
                 .path = text_intern(strcmp(before[ROOT], "/") ? unescaped(before[ROOT]) : ""),
                 .directory = point};
  for (int i = 0; i < CONTROLLER_COUNT; i++) {
    Mount *known = &mounts->of[i];
    if (mount.top.v1 && !words_hold(after[OPTIONS], controller_names[i])) continue;
    if (!known->directory || known->directory == point || mount.top.v1 > known->top.v1 ||
        (mount.top.v1 == known->top.v1 && depth_of(&mount) < depth_of(known)))
      *known = mount;
  }
}

static bool holds_us(const char *directory, const char *path) {
  char *pids = file_slurp(joined(directory, strlen(directory), path), "cgroup.procs");
  bool found = false;
  for (char *rest = pids; rest && !found;)
    found = strtol(strsep(&rest, "\n"), NULL, 10) == getpid();
  free(pids);
  return found;
}

// A mount that is older than our cgroup namespace begins at "/../..": it tells how deep the
// namespace's root lies, but not its name. That is the group below which we are listed.
static void find_namespace_root(Mount *mount, const char *own_path) {
  const char *pattern = mount->directory;
  for (int depth = depth_of(mount); depth < 0; depth++)
    pattern = joined(pattern, strlen(pattern), "/*");
  glob_t groups;
  if (glob(pattern, GLOB_NOESCAPE | GLOB_ONLYDIR, NULL, &groups)) return;
  for (size_t i = 0; i < groups.gl_pathc && *mount->path; i++) {
    if (!holds_us(groups.gl_pathv[i], own_path)) continue;
    mount->directory = text_intern(groups.gl_pathv[i]);
    mount->path = "";
  }
  globfree(&groups);
}

static Mounts read_mounts(const char *self) {
  Mounts mounts = {0};
  char *table = file_slurp(self, "mountinfo"), *paths = file_slurp(self, "cgroup");
  for (char *rest = table; rest;) add_mount(&mounts, strsep(&rest, "\n"));
  for (CgroupController i = 0; i < CONTROLLER_COUNT; i++) {
    bool v1;
    const char *own_path = find_path(paths, i, &v1);
    if (own_path && mounts.of[i].directory && depth_of(&mounts.of[i]) < 0)
      find_namespace_root(&mounts.of[i], own_path);
  }
  free(table);
  free(paths);
  return mounts;
}

static Cgroup find_group(const Mount *mount, const char *path, bool v1) {
  if (!path || !mount->directory || v1 != mount->top.v1 || !lies_in(path, mount->path))
    return (Cgroup){0};
  Cgroup group = mount->top;
  group.directory = mount->directory;
  path += strlen(mount->path);
  for (int steps = take_steps_up(&path); steps && group.directory; steps--)
    group = cgroup_parent(group);
  if (group.directory) group.directory = joined(group.directory, strlen(group.directory), path);
  return group;
}

static Cgroups find_groups(const Mounts *mounts, const char *process) {
  Cgroups groups;
  char *paths = file_slurp(process, "cgroup");
  for (CgroupController i = 0; i < CONTROLLER_COUNT; i++) {
    bool v1;
    const char *path = find_path(paths, i, &v1);
    groups.of[i] = find_group(&mounts->of[i], path, v1);
  }
  free(paths);
  return groups;
}

static Mounts own_mounts;
static void read_own_mounts(void) { own_mounts = read_mounts("/proc/self"); }

Cgroups cgroups_of(int pid) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, read_own_mounts);
  return find_groups(&own_mounts, pid == getpid() ? "/proc/self" : text("/proc/%d", pid).s);
}

Cgroups cgroups_seen_from(const char *self, const char *process) {
  Mounts mounts = read_mounts(self);
  return find_groups(&mounts, process);
}
