#include "engine/observe/program.h"

#include "engine/base/file.h"
#include "engine/launch/launchers.h"
#include "engine/launch/runtimes.h"

#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

// Whether a path, as the process would take it, leads to its executable.
static bool is_executable(int pid, const char *directory, const char *name) {
  struct stat running, named;
  char path[PATH_MAX];
  return snprintf(path, sizeof path, "/proc/%d/%s/%s/%s", pid,
                  *(*directory ? directory : name) == '/' ? "root" : "cwd", directory,
                  name) < (int)sizeof path &&
         !stat(text("/proc/%d/exe", pid).s, &running) && !stat(path, &named) &&
         running.st_dev == named.st_dev && running.st_ino == named.st_ino;
}

static bool is_found_in_path(int pid, const char *name) {
  FILE *file = fopen(text("/proc/%d/environ", pid).s, "re");
  if (!file) return false;
  char *entry = NULL, *directories = NULL;
  for (size_t size = 0; !directories && getdelim(&entry, &size, '\0', file) > 0;)
    if (!strncmp(entry, "PATH=", strlen("PATH="))) directories = entry + strlen("PATH=");
  fclose(file);
  bool found = false;
  while (directories && !found) found = is_executable(pid, strsep(&directories, ":"), name);
  free(entry);
  return found;
}

// A program may write a title over its argv[0], and a title may hold its arguments. So argv[0] is
// believed only if it names the executable. Another user's can be checked only against its name.
static bool names_program(const ProcessView *process, const char *called, const char *executable) {
  const char *name = basename(called);
  if (!memchr(called, ' ', (size_t)(name - called)) &&
      !strcmp(name, *executable ? basename(executable) : process->name))
    return true;
  return name > called ? is_executable(process->pid, "", called)
                       : is_found_in_path(process->pid, called);
}

// The kernel names a process after the script whose #! line started it. The script's path follows
// the interpreter and at most one option. Returns that path, or NULL; the caller frees it.
static char *read_script(FILE *arguments, const ProcessView *process, const char *called) {
  char *word = NULL;
  size_t size = 0;
  if (!strncmp(basename(called), process->name, NAME_SIZE - 1)) return NULL;
  for (int i = 0; i < 2 && getdelim(&word, &size, '\0', arguments) > 0; i++)
    if (strchr(word, '/') && !strncmp(basename(word), process->name, NAME_SIZE - 1)) return word;
  free(word);
  return NULL;
}

// Another MPI's command of the same name may come first in the PATH.
static void name_former_launcher(ProcessView *process, const char *executable) {
  const Launcher *launcher = launcher_with_command(process->name);
  char path[2 * PATH_MAX];
  if (!launcher || !words_hold(launcher->becomes, process->name) || !*executable) return;
  snprintf(path, sizeof path, "%.*s%s", (int)(basename(executable) - executable), executable,
           launcher->command);
  if (!access(path, X_OK)) process->program = text_intern(path);
}

void program_read_name(ProcessView *process) {
  Text directory = text("/proc/%d", process->pid);
  char executable[PATH_MAX + 1] = "", *called = NULL;
  ssize_t length = readlink(text("%s/exe", directory.s).s, executable, PATH_MAX);
  char *deleted = length > 0 ? strstr(executable, " (deleted)") : NULL;
  if (deleted) *deleted = '\0';
  FILE *file = fopen(text("%s/cmdline", directory.s).s, "re");
  if (file && getdelim(&called, &(size_t){0}, '\0', file) > 0) {
    bool believed = *called && names_program(process, called, executable);
    process->has_arguments = !believed || ungetc(fgetc(file), file) != EOF;
    char *script = believed ? read_script(file, process, called) : NULL;
    const char *program = script ? script : believed ? called : length > 0 ? executable : NULL;
    process->program = program ? text_intern(program) : NULL;
    if (script) process->has_arguments = fgetc(file) != EOF;
    free(script);
    name_former_launcher(process, executable);
  }
  if (file) fclose(file);
  free(called);
}

// Go links its runtime statically, and puts a note of its own near the start of the file.
static bool is_built_with_go(int pid) {
  static const char note[] = {4, 0, 0, 0, 'G', 'o', 0, 0};
  char start[32 * KIB];
  int file = open(text("/proc/%d/exe", pid).s, O_RDONLY | O_CLOEXEC);
  if (file < 0) return false;
  ssize_t got = read(file, start, sizeof start);
  close(file);
  return got > 0 && memmem(start, (size_t)got, note, sizeof note);
}

void program_read_libraries(ProcessView *process) {
  char *status = file_slurp(text("/proc/%d", process->pid).s, "status");
  double code_bytes = KIB * (keyed_number(status, "VmExe") + keyed_number(status, "VmLib"));
  free(status);
  if (process->libraries && code_bytes == process->code_bytes) return;
  FILE *file = fopen(text("/proc/%d/maps", process->pid).s, "re");
  if (!file) return;
  Text names = text("%s", is_built_with_go(process->pid) ? "Go" : "");
  char *line = NULL;
  bool mapped = false; // a process that is ending has nothing left
  for (size_t size = 0; getline(&line, &size, file) > 0; mapped = true) {
    const char *library = strstr(line, " r-xp ") ? runtime_in_mapping(line) : NULL;
    if (library && !words_hold(names.s, library)) text_join(&names, ", ", library);
  }
  free(line);
  fclose(file);
  if (!mapped) return;
  process->libraries = text_intern(names.s);
  process->code_bytes = code_bytes;
}
