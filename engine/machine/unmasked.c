#include "engine/machine/unmasked.h"

#include <dirent.h>
#include <ftw.h>
#include <linux/magic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

static const char online[] = "/sys/devices/system/cpu/online";

// Links all that a directory holds, but for one entry.
static void mirror(const char *root, const char *directory, const char *except) {
  mkdir(text("%s%s", root, directory).s, S_IRWXU);
  DIR *entries = opendir(directory);
  for (struct dirent *entry; entries && (entry = readdir(entries));) {
    Text real = text("%s%s", directory, entry->d_name);
    if (*entry->d_name == '.' || !strcmp(entry->d_name, except)) continue;
    if (symlink(real.s, text("%s%s", root, real.s).s)) break;
  }
  if (entries) closedir(entries);
}

Text unmasked_root_create(void) {
  struct statfs system;
  if (statfs(online, &system) || system.f_type == SYSFS_MAGIC) return (Text){""};
  Text root = text("/tmp/numawhy-XXXXXX");
  if (!mkdtemp(root.s)) return (Text){""};
  for (const char *slash = online; slash; slash = strchr(slash + 1, '/'))
    mirror(root.s, text("%.*s", (int)(slash + 1 - online), online).s,
           text("%.*s", (int)strcspn(slash + 1, "/"), slash + 1).s);
  return root;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
  (void)status, (void)kind, (void)place;
  return remove(path);
}

void unmasked_root_remove(const Text *root) {
  enum { DEPTH = 8 };
  if (*root->s) nftw(root->s, remove_entry, DEPTH, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}
