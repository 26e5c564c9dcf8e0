#include "engine/observe/targets.h"

#include "engine/base/file.h"
#include "engine/observe/membership.h"

#include <ctype.h>
#include <math.h>
#include <pwd.h>
#include <string.h>
#include <unistd.h>

#define EACH_LISTED(process, census)                                                               \
  for (const Listed *process = (census)->list; /* NOLINT(bugprone-macro-parentheses) */            \
       (process) < (census)->list + (census)->count; (process)++)

Targets targets_of_ours(void) { return (Targets){.users = text_intern(text("%u", getuid()).s)}; }

static void add_root(Targets *targets, const Listed *process) {
  targets->roots = reallocate(targets->roots, targets->count + 1, sizeof(Listed));
  targets->roots[targets->count++] = *process;
}

static const char *hiding(void) {
  return census_is_partial()
             ? " that can be seen: /proc is mounted with hidepid, which hides other people's"
             : "";
}

static bool find_pid(Targets *targets, const Census *census, int pid, Error *error) {
  char status[4096];
  file_peek(text("/proc/%d", pid).s, "status", status, sizeof status);
  const char *after_name = strchr(status, '\n');
  double owner =
      keyed_number(after_name ? after_name : "", "Tgid"); // a thread's id stands for its process
  const Listed *process = census_find(census, isnan(owner) ? pid : (int)owner);
  if (process) add_root(targets, process);
  if (process) return true;
  if (!isnan(owner))
    return fail(error, "process %d %s", pid,
                strstr(status, "\nState:\tZ") ? "has exited, and is a zombie"
                                              : "is a kernel thread, or numawhy itself");
  return fail(error, "there is no process %d%s", pid, hiding());
}

static bool is_number(const char *word, int64_t *number) {
  return !word[strspn(word, "0123456789")] && parse_count(word, number);
}

bool targets_find(Targets *targets, const Census *census, const char *pid_or_name, Error *error) {
  int64_t pid;
  if (is_number(pid_or_name, &pid))
    return pid <= INT32_MAX ? find_pid(targets, census, (int)pid, error)
                            : fail(error, "there is no process %s", pid_or_name);
  int before = targets->count;
  for (int anyones = 0; anyones < 2 && targets->count == before; anyones++) {
    EACH_LISTED (process, census) {
      // The kernel keeps only the start of a name.
      bool named = !strncmp(process->stat.name, pid_or_name, NAME_SIZE - 1) ||
                   !strncmp(process->stat.name, basename(pid_or_name), NAME_SIZE - 1);
      if (named && (anyones || process->user == getuid())) add_root(targets, process);
    }
  }
  if (targets->count > before) return true;
  return fail(error, "there is no process named '%s'%s", pid_or_name, hiding());
}

// The newest processes are asked first, since a node's own services are the oldest.
static const Launcher *scheduler_with_job(const Census *census, const char *id) {
  for (int i = census->count; i--;) {
    Membership membership = membership_read(census->list[i].pid, NULL);
    if (membership_matches(&membership, id)) return membership.scheduler;
  }
  return NULL;
}

bool targets_find_job(Targets *targets, const Census *census, const char *id, Error *error) {
  if (scheduler_with_job(census, id)) {
    targets->jobs = words_with(targets->jobs, id);
    return true;
  }
  return fail(error, "job %s has no process on this node%s. Run this on one of the job's nodes%s",
              id, hiding(),
              strchr(id, '_') && getuid()
                  ? "; for another user's array task, give the id that squeue -o %A shows"
                  : "");
}

bool targets_find_user(Targets *targets, const Census *census, const char *name, Error *error) {
  const struct passwd *entry = getpwnam(name);
  int64_t user = entry ? entry->pw_uid : 0;
  if (!entry && !is_number(name, &user)) return fail(error, "there is no user named '%s'", name);
  EACH_LISTED (process, census) {
    if (process->user != user) continue;
    targets->users = words_with(targets->users, text("%u", process->user).s);
    return true;
  }
  return fail(error, "user %s has no process on this node%s", name, hiding());
}

Text targets_job_hint(const Census *census, const char *pid) {
  int64_t number;
  if (!isdigit((unsigned char)*pid)) return (Text){""};
  const Listed *process =
      is_number(pid, &number) && number <= INT32_MAX ? census_find(census, (int)number) : NULL;
  // Root owns init and the daemons, whose pids are as small as a new cluster's job ids.
  if (process && process->user == getuid() && getuid()) return (Text){""};
  const Launcher *scheduler = scheduler_with_job(census, pid);
  if (!scheduler) return (Text){""};
  return text("%s job %s runs on this node. For that job, use --job %s", scheduler->name, pid, pid);
}
