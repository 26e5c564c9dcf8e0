#include "engine/workloads/user/compiler.h"

#include "engine/base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>
#include <wordexp.h>

extern const char *const built_in_kernel_header[]; // its name, and its content

enum { MOST_MESSAGE_BYTES = 64 * KIB, POLL_MS = 20 };

// They wait while a directory exists that we must remove.
static const int ending_signals[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM};

static bool is_interrupted(const Compilation *compilation) {
  sigset_t pending;
  sigpending(&pending);
  for (int i = 0; i < COUNT_OF(ending_signals); i++)
    if (sigismember(&pending, ending_signals[i])) return true;
  return *compilation->cancel;
}

// With quotes as in a shell, but no shell runs.
static bool split_words(const char *what, const char *written, wordexp_t *words, Error *error) {
  if (!wordexp(written, words, WRDE_NOCMD)) return true;
  return fail(error, "%s %s: a quote is not closed, or one of | & ; < > ( ) { } ` lacks quotes",
              what, written);
}

// Returns an error number, or 0.
static int start(char *const *arguments, int output, pid_t *pid) {
  posix_spawn_file_actions_t streams;
  posix_spawnattr_t attributes;
  sigset_t none, children;
  sigemptyset(&none);
  sigemptyset(&children);
  sigaddset(&children, SIGCHLD);
  posix_spawn_file_actions_init(&streams);
  posix_spawn_file_actions_addopen(&streams, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_adddup2(&streams, output, STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&streams, output, STDERR_FILENO);
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigmask(&attributes, &none);
  posix_spawnattr_setsigdefault(&attributes, &children);
  // In a group of its own, so that it can be ended with all that it has started.
  posix_spawnattr_setflags(&attributes,
                           POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETPGROUP);
  int failure = posix_spawnp(pid, arguments[0], &streams, &attributes, arguments, environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&streams);
  return failure;
}

// Returns its status, as waitpid gives it. That is 0 if SIGCHLD is ignored, and so it is lost.
static int await(const Compilation *compilation, pid_t pid) {
  int status = 0;
  for (int ending = SIGTERM; !waitpid(pid, &status, WNOHANG); poll(NULL, 0, POLL_MS)) {
    if (!is_interrupted(compilation)) continue;
    kill(-pid, ending);
    ending = SIGKILL;
  }
  return status;
}

static const char *read_messages(int log) {
  char *bytes = allocate(MOST_MESSAGE_BYTES + 1, 1);
  ssize_t count = pread(log, bytes, MOST_MESSAGE_BYTES, 0);
  off_t all = lseek(log, 0, SEEK_END);
  TextStream messages;
  FILE *out = text_open(&messages);
  for (ssize_t i = 0; i < count; i++) fputc(bytes[i] == '\t' || !bytes[i] ? ' ' : bytes[i], out);
  if (all > count) fprintf(out, "\n(%s more are left out)\n", bytes_text((double)(all - count)).s);
  free(bytes);
  const char *kept = text_close_interned(&messages);
  return *kept ? kept : NULL;
}

static const char *inside(const char *directory, const char *name) {
  TextStream path;
  fprintf(text_open(&path), "%s/%s", directory, name);
  return text_close_interned(&path);
}

static bool run_compiler(Compilation *compilation, char *const *arguments, const char *directory,
                         Error *error) {
  int log = open(inside(directory, "log"), O_RDWR | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);
  if (log < 0) return fail(error, "%s: %s", directory, strerror(errno));
  pid_t pid;
  int failure = start(arguments, log, &pid), status = failure ? 0 : await(compilation, pid);
  compilation->messages = read_messages(log);
  close(log);
  if (failure)
    return fail(error,
                "the compiler '%s' cannot be run: %s. Name one in CC, or give --kernel a .so that "
                "was built elsewhere",
                arguments[0], strerror(failure));
  if (WIFSIGNALED(status))
    return fail(error, "%s was ended by signal %d", arguments[0], WTERMSIG(status));
  if (status)
    return fail(error, "%s does not compile with %s", compilation->source, compilation->command);
  return true;
}

// The flags come last, since a library must follow the file that needs it.
static bool compile_with(Compilation *compilation, const wordexp_t *compiler,
                         const wordexp_t *flags, const char *directory, Error *error) {
  const char *source = compilation->source;
  if (strchr("-@", *source)) source = inside(".", source); // or it would be taken for an option
  const char *ours[] = {"-shared", "-fPIC", "-I", directory, "-o", inside(directory, "kernel.so"),
                        source};
  const char **arguments =
                 allocate((int64_t)(compiler->we_wordc + flags->we_wordc) + COUNT_OF(ours) + 2,
                          sizeof *arguments),
             **next = arguments;
  for (size_t i = 0; i < compiler->we_wordc; i++) *next++ = compiler->we_wordv[i];
  for (int i = 0; i < COUNT_OF(ours); i++) *next++ = ours[i];
  for (size_t i = 0; i < flags->we_wordc; i++) *next++ = flags->we_wordv[i];
  *next = "-lm";
  bool compiled = run_compiler(compilation, (char *const *)arguments, directory, error);
  free(arguments);
  return compiled;
}

// The header travels inside the program, so it is found wherever that lies.
static bool compile_in(Compilation *compilation, const char *directory, Error *error) {
  const char *named = getenv("CC"), *name = named && named[strspn(named, " \t")] ? named : "cc";
  TextStream command;
  fprintf(text_open(&command), "%s %s", name, compilation->flags);
  compilation->command = text_close_interned(&command);
  mkdir(inside(directory, "numawhy"), S_IRWXU);
  wordexp_t compiler, flags;
  if (!file_write_whole(inside(directory, "numawhy/kernel.h"), built_in_kernel_header[1], false,
                        error) ||
      !split_words("CC", name, &compiler, error))
    return false;
  bool compiled = split_words("--cflags", compilation->flags, &flags, error);
  if (compiled) {
    compiled = compile_with(compilation, &compiler, &flags, directory, error);
    wordfree(&flags);
  }
  wordfree(&compiler);
  return compiled;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk) {
  (void)status, (void)kind, (void)walk;
  remove(path);
  return 0;
}

char *compile(Compilation *compilation, size_t *size, Error *error) {
  enum { OPEN_DIRECTORIES = 4 };
  sigset_t ending, before;
  sigemptyset(&ending);
  for (int i = 0; i < COUNT_OF(ending_signals); i++) {
    struct sigaction action;
    sigaction(ending_signals[i], NULL, &action);
    if (action.sa_handler != SIG_IGN) sigaddset(&ending, ending_signals[i]);
  }
  pthread_sigmask(SIG_BLOCK, &ending, &before);
  const char *named = getenv("TMPDIR"), *parent = named && *named ? named : "/tmp";
  char *directory = strdup(inside(parent, "numawhy-XXXXXX")), *library = NULL;
  if (mkdtemp(directory)) {
    if (compile_in(compilation, directory, error))
      library = file_read(inside(directory, "kernel.so"), LIBRARY_LIMIT, size, error);
    nftw(directory, remove_entry, OPEN_DIRECTORIES, FTW_DEPTH | FTW_PHYS);
  } else {
    error_set(error, "the compiler needs a directory in %s: %s (see TMPDIR)", parent,
              strerror(errno));
  }
  free(directory);
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  return library;
}
