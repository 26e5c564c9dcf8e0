#include "engine/observe/membership.h"

#include "engine/observe/proc.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char digits[] = "0123456789";

static void read_variables(Membership *membership) {
  const char *environment = membership->environment;
  const Launcher *scheduler = scheduler_of(environment);
  if (!scheduler) return;
  Text id = {""}, pattern, step = environment_word(environment, scheduler->step);
  for (const char *ids = scheduler->ids; !*id.s && words_next(&ids, &pattern);)
    id = environment_expand(environment, pattern.s);
  membership->scheduler = scheduler;
  membership->job = text_intern(*id.s ? id.s : environment_word(environment, scheduler->job).s);
  membership->on_its_node = environment_has(environment, scheduler->inside);
  if (*step.s)
    membership->step = text_intern(step.s);
  else if (scheduler->step && membership->on_its_node)
    membership->step = text_intern("batch");
}

// ".../job_4711/step_0/...", in either version of cgroups.
static void read_groups(Membership *membership, const Launcher *scheduler, const char *cgroups) {
  for (const char *at = cgroups; (at = strstr(at, scheduler->job_group));) {
    const char *id = at + strlen(scheduler->job_group);
    at = id + strspn(id, digits);
    if (at == id || strncmp(at, scheduler->step_group, strlen(scheduler->step_group)) != 0)
      continue;
    const char *step = at + strlen(scheduler->step_group);
    membership->scheduler = scheduler;
    membership->job = text_intern(text("%.*s", (int)(at - id), id).s);
    membership->step = text_intern(text("%.*s", (int)strcspn(step, "/\n"), step).s);
    membership->on_its_node = true;
  }
}

Membership membership_of(const char *environment, const char *cgroups) {
  Membership membership = {.environment = environment};
  read_variables(&membership);
  for (const Launcher *scheduler = launchers; scheduler->name; scheduler++)
    if (scheduler->job_group) read_groups(&membership, scheduler, cgroups);
  return membership;
}

Membership membership_read(int pid, TextPool *pool) {
  FILE *file = fopen(text("/proc/%d/cgroup", pid).s, "re");
  char *cgroups = NULL;
  bool read = file && getdelim(&cgroups, &(size_t){0}, '\0', file) > 0;
  if (file) fclose(file);
  Membership membership = membership_of(proc_read_environment(pid, pool), read ? cgroups : "");
  free(cgroups);
  return membership;
}

// The id of an array stands for all its tasks, and a server's name may be left out.
static bool id_matches(const char *id, const char *written) {
  static const char flux_letter[] = "ƒ"; // for which users type f
  if (*written == 'f' && !strncmp(id, flux_letter, strlen(flux_letter)))
    return !strcmp(id + strlen(flux_letter), written + 1);
  const char *all_tasks = strstr(written, "[]");
  size_t length = all_tasks ? (size_t)(all_tasks - written) : strlen(written);
  return length && !strncmp(id, written, length) && strchr("._[", id[length]);
}

static bool job_matches(const Membership *membership, const char *written) {
  // Slurm numbers the parts of a heterogeneous job one after another.
  char *rest;
  unsigned long first = strtoul(written, &rest, 10);
  if (rest > written && *rest == '+' && isdigit((unsigned char)rest[1])) {
    unsigned long part = strtoul(rest + 1, &rest, 10);
    return !*rest && !strcmp(membership->job, text("%lu", first + part).s);
  }
  if (id_matches(membership->job, written)) return true;
  for (const Launcher *scheduler = launchers; scheduler->name; scheduler++) {
    Text pattern;
    if (!environment_has(membership->environment, scheduler->job)) continue;
    for (const char *ids = scheduler->ids; words_next(&ids, &pattern);)
      if (id_matches(environment_expand(membership->environment, pattern.s).s, written))
        return true;
  }
  return false;
}

bool membership_matches(const Membership *membership, const char *written) {
  if (!membership->scheduler) return false;
  const char *dot = strchr(written, '.');
  if (dot && membership->step && !strcmp(dot + 1, membership->step))
    return job_matches(membership, text("%.*s", (int)(dot - written), written).s);
  return job_matches(membership, written);
}

static bool agree_on(const char *name, const char *environment, const char *other) {
  return !strcmp(environment_word(environment, name).s, environment_word(other, name).s);
}

bool same_launch(const char *environment, const char *other) {
  const Launcher *launcher = launcher_of(environment);
  return launcher && launcher == launcher_of(other) &&
         agree_on(launcher->job, environment, other) &&
         agree_on(launcher->step, environment, other);
}

// Wrappers may stand between the launcher and us. They have our rank's variables, and it has not.
int own_launcher_pid(void) {
  const char *own = environment_own();
  if (!launcher_of(own)) return 0;
  int pid = getppid();
  for (Stat stat; pid > 1 && proc_read_stat(text("/proc/%d", pid).s, &stat); pid = stat.parent) {
    const char *environment = proc_read_environment(pid, NULL);
    if (launcher_with_daemon(stat.name) || !same_launch(own, environment) ||
        launcher_rank(environment) != launcher_rank(own))
      break;
  }
  return pid;
}

// The inodes of a process's sockets, with spaces between.
static char *socket_inodes(int pid) {
  TextStream inodes;
  text_open(&inodes);
  int count, *descriptors = proc_list(text("/proc/%d/fd", pid).s, &count);
  for (int i = 0; i < count; i++) {
    char link[64] = "", inode[32];
    if (readlink(text("/proc/%d/fd/%d", pid, descriptors[i]).s, link, sizeof link - 1) > 0 &&
        sscanf(link, "socket:[%31[0-9]", inode) == 1)
      fprintf(inodes.file, "%s ", inode);
  }
  free(descriptors);
  return text_close(&inodes);
}

// "0: 00000000:8955 00000000:0000 0A 00000000:00000000 00:00000000 00000000 1000 0 1339 ..."
static void write_ports(FILE *ports, const char *path, const char *inodes) {
  FILE *table = fopen(path, "re");
  if (!table) return;
  for (char line[512], port[8], state[4], inode[32]; fgets(line, sizeof line, table);) {
    if (sscanf(line, "%*s %*[^:]:%7s %*s %3s %*s %*s %*s %*s %*s %31s", port, state, inode) != 3 ||
        strcmp(state, "0A") != 0)
      continue;
    if (words_hold(inodes, inode)) fprintf(ports, "%ld ", strtol(port, NULL, 16));
  }
  fclose(table);
}

char *listening_ports(int pid) {
  TextStream ports;
  text_open(&ports);
  char *inodes = socket_inodes(pid);
  if (*inodes) write_ports(ports.file, text("/proc/%d/net/tcp", pid).s, inodes);
  if (*inodes) write_ports(ports.file, text("/proc/%d/net/tcp6", pid).s, inodes);
  free(inodes);
  return text_close(&ports);
}
