// Which variables are kept when an environment is read: those that the tables name.
#include "engine/launch/environment.h"

#include "engine/launch/launchers.h"
#include "engine/launch/runtimes.h"

#include <fcntl.h>
#include <pthread.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// OMP_NUM_THREADS has many relatives that no table knows. They are kept if they hold counts.
static bool holds_thread_count(const char *name, const char *value) {
  static const char suffix[] = "_NUM_THREADS";
  size_t length = strlen(name);
  return length > strlen(suffix) && !strcmp(name + length - strlen(suffix), suffix) &&
         !value[strspn(value, "0123456789,")];
}

// What is kept in the place of a value that only matters for being there; or NULL.
static const char *mere_mark(const char *name, bool has_terminal) {
  for (const Launcher *launcher = launchers; launcher->name; launcher++) {
    if (!has_terminal && words_hold(launcher->terminal, name)) return "";
    if (words_hold(launcher->enclosing, name)) return "1";
  }
  return NULL;
}

static int compare_names(const void *a, const void *b) { return strcmp(a, b); }

// The tables are long, and all the ranks of a node ask about the same hundreds of names.
static bool is_in_a_table(const char *name) {
  static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
  static void *listed, *unlisted;
  pthread_mutex_lock(&lock);
  bool found = tfind(name, &listed, compare_names);
  if (!found && !tfind(name, &unlisted, compare_names)) {
    found = is_launcher_variable(name) || is_runtime_variable(name);
    tsearch(text_intern(name), found ? &listed : &unlisted, compare_names);
  }
  pthread_mutex_unlock(&lock);
  return found;
}

static void keep_if_placement(FILE *kept, const char *entry, bool has_terminal) {
  int length =
      (int)strspn(entry, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz_0123456789");
  if (entry[length] != '=') return;
  Text name = text("%.*s", length, entry);
  if (!is_in_a_table(name.s) && !holds_thread_count(name.s, entry + length + 1)) return;
  const char *mark = mere_mark(name.s, has_terminal);
  if (mark) {
    fprintf(kept, "%s=%s\n", name.s, mark);
    return;
  }
  for (; *entry; entry++) fputc(*entry == '\n' ? ' ' : *entry, kept);
  fputc('\n', kept);
}

const char *environment_read(FILE *entries, bool has_terminal, TextPool *pool) {
  TextStream kept;
  text_open(&kept);
  char *entry = NULL;
  for (size_t size = 0; getdelim(&entry, &size, '\0', entries) > 0;)
    keep_if_placement(kept.file, entry, has_terminal);
  free(entry);
  const char *environment = text_keep(pool, text_close(&kept));
  free(kept.string);
  return environment;
}

const char *environment_own(void) {
  TextStream kept;
  text_open(&kept);
  int terminal = open("/dev/tty", O_RDONLY | O_NONBLOCK | O_CLOEXEC);
  if (terminal >= 0) close(terminal);
  for (char **entry = environ; *entry; entry++) keep_if_placement(kept.file, *entry, terminal >= 0);
  return text_close_interned(&kept);
}
