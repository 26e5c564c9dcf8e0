#include "engine/observe/census.h"

#include <pwd.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static int compare_pids(const void *a, const void *b) {
  return ((const Listed *)a)->pid - ((const Listed *)b)->pid;
}

bool census_read(int pid, Listed *process) {
  Text directory = text("/proc/%d", pid);
  struct stat status;
  if (pid == getpid() || !proc_read_stat(directory.s, &process->stat) || process->stat.of_kernel ||
      stat(directory.s, &status))
    return false;
  process->pid = pid;
  process->user = status.st_uid;
  // One that is exiting has lost its environment, and seems to be root's. But a main thread may end
  // while the others run on.
  return (process->stat.state != 'Z' && !process->stat.exiting) || process->stat.thread_count > 1;
}

Census census_take(void) {
  int count, *pids = proc_list("/proc", &count);
  Census census = {0, allocate(count, sizeof(Listed))};
  for (int i = 0; i < count; i++) census.count += census_read(pids[i], &census.list[census.count]);
  free(pids);
  qsort(census.list, (size_t)census.count, sizeof(Listed), compare_pids);
  return census;
}

const Listed *census_find(const Census *census, int pid) {
  return census->count ? bsearch(&(Listed){pid}, census->list, (size_t)census->count,
                                 sizeof(Listed), compare_pids)
                       : NULL;
}

bool census_is_partial(void) { return !proc_read_stat("/proc/1", &(Stat){0}); }

const char *user_name(unsigned user) {
  // Looking a name up may mean asking a server, and a node has few users.
  enum { REMEMBERED = 64 };
  static _Thread_local struct {
    unsigned user;
    const char *name;
  } known[REMEMBERED];
  unsigned place = user % REMEMBERED;
  if (known[place].name && known[place].user == user) return known[place].name;
  struct passwd entry, *found;
  char strings[16 * KIB];
  getpwuid_r(user, &entry, strings, sizeof strings, &found);
  known[place].user = user;
  return known[place].name = text_intern(found ? found->pw_name : text("%u", user).s);
}
