#include "engine/base/file.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <math.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

// The other end of a named pipe may be started just after us.
enum { PIPE_PATIENCE_MS = 1000, PIPE_RETRY_MS = 20 };

int file_open(const char *path, bool pipes, Error *error) {
  struct stat status;
  if (!stat(path, &status) && !S_ISREG(status.st_mode) && !(pipes && S_ISFIFO(status.st_mode))) {
    error_set(error, "not a regular file, but a %s",
              S_ISDIR(status.st_mode)    ? "directory"
              : S_ISFIFO(status.st_mode) ? "pipe"
                                         : "device or a socket");
    return -1;
  }
  int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
  if (descriptor < 0) error_set(error, "%s", strerror(errno));
  return descriptor;
}

static bool too_large(int64_t limit, Error *error) {
  return fail(error, "larger than the limit of %s", bytes_text((double)limit).s);
}

// The caller frees `*content`, also after a failure. It has room for one more byte.
static bool read_limited(int descriptor, int64_t limit, char **content, size_t *size,
                         Error *error) {
  struct stat status;
  if (fstat(descriptor, &status)) return fail(error, "%s", strerror(errno));
  if (status.st_size > limit) return too_large(limit, error);
  bool piped = S_ISFIFO(status.st_mode);
  if (piped) {
    poll(&(struct pollfd){.fd = descriptor, .events = POLLIN}, 1, PIPE_PATIENCE_MS);
    fcntl(descriptor, F_SETFL, 0); // from here on, a read waits only while there is a writer
  }
  *size = 0;
  for (size_t room = 0;;) {
    if (*size == room) {
      room = 1 + (size_t)CLAMP(MAX(2 * (int64_t)room, status.st_size + KIB), 0, limit);
      char *larger = realloc(*content, room);
      if (!larger) return fail(error, "no memory for its %s", bytes_text((double)room).s);
      *content = larger;
    }
    ssize_t got = read(descriptor, *content + *size, room - *size);
    if (got < 0) return fail(error, "%s", strerror(errno));
    if (!got) break;
    *size += (size_t)got;
    if ((int64_t)*size > limit) return too_large(limit, error);
  }
  if (!*size) return fail(error, piped ? "nothing is written to this pipe" : "the file is empty");
  return true;
}

char *file_read(const char *path, int64_t limit, size_t *size, Error *error) {
  char *content = NULL;
  int descriptor = file_open(path, true, error);
  bool whole = descriptor >= 0 && read_limited(descriptor, limit, &content, size, error);
  if (descriptor >= 0) close(descriptor);
  if (!whole) {
    error_set(error, "%s: %s", path, error->text);
    free(content);
    return NULL;
  }
  content[*size] = '\0';
  return content;
}

char *file_read_text(const char *path, int64_t limit, Error *error) {
  static const char mark[] = "\xEF\xBB\xBF";
  size_t size;
  char *content = file_read(path, limit, &size, error);
  if (content && !strncmp(content, mark, strlen(mark)))
    memmove(content, content + strlen(mark), (size -= strlen(mark)) + 1);
  if (!content || strlen(content) == size) return content;
  error_set(error, "%s: not UTF-8 text (it is binary, or UTF-16)", path);
  free(content);
  return NULL;
}

static bool cannot_write(const char *path, Error *error) {
  return fail(error, "%s: %s", path,
              errno == EEXIST  ? "it already exists; --force overwrites it"
              : errno == ENXIO ? "nothing reads from it"
                               : strerror(errno));
}

FILE *file_create(const char *path, bool overwrite, bool *is_new, Error *error) {
  int flags = O_WRONLY | O_CREAT | O_CLOEXEC | O_NOCTTY | O_NONBLOCK;
  int descriptor = open(path, flags | O_EXCL, 0666);
  *is_new = descriptor >= 0;
  if (descriptor < 0 && errno == EEXIST && overwrite)
    for (int waited = 0;
         (descriptor = open(path, flags, 0666)) < 0 && errno == ENXIO && waited < PIPE_PATIENCE_MS;
         waited += PIPE_RETRY_MS)
      poll(NULL, 0, PIPE_RETRY_MS);
  if (descriptor < 0) {
    cannot_write(path, error);
    return NULL;
  }
  fcntl(descriptor, F_SETFL, 0);
  return fdopen(descriptor, "w");
}

bool file_empty(FILE *file) {
  return !ftruncate(fileno(file), 0) || errno == EINVAL; // a pipe or a device holds nothing
}

// Leaves no file after a failure, and the cause in errno.
static bool write_new(const char *path, const char *content) {
  FILE *file = fopen(path, "wxe");
  if (!file) return false;
  // Some file systems have no fsync, and some report a full disk only there, or on closing.
  bool written = fprintf(file, "%s\n", content) >= 0 && !fflush(file) &&
                 (!fsync(fileno(file)) || errno == EINVAL || errno == ENOSYS);
  int failure = written ? 0 : errno;
  if (fclose(file) && !failure) failure = errno;
  if (failure) unlink(path);
  errno = failure;
  return !failure;
}

bool file_write_whole(const char *path, const char *content, bool overwrite, Error *error) {
  if (!overwrite) return write_new(path, content) || cannot_write(path, error);
  // Other nodes may share the directory, so the pid alone is no unique name.
  const char *beside = file_beside(path, text(".numawhy-%d-%.0f", getpid(), 1e6 * clock_now()).s);
  if (write_new(beside, content) && !rename(beside, path)) return true;
  cannot_write(path, error);
  unlink(beside);
  return false;
}

Text file_unused_name(const char *stem, const char *extension) {
  Text name = text("%s.%s", stem, extension);
  struct stat status;
  for (int number = 2; !lstat(name.s, &status); number++)
    name = text("%s-%d.%s", stem, number, extension);
  return name;
}

const char *file_beside(const char *path, const char *name) {
  char *joined;
  if (asprintf(&joined, "%.*s%s", *name == '/' ? 0 : (int)(basename(path) - path), path, name) < 0)
    out_of_memory();
  const char *lasting = text_intern(joined);
  free(joined);
  return lasting;
}

// Returns the bytes read, or -1.
static ssize_t read_fully(int descriptor, char *buffer, size_t size) {
  size_t used = 0;
  while (used < size) {
    ssize_t got = read(descriptor, buffer + used, size - used);
    if (got < 0) return -1;
    if (!got) break;
    used += (size_t)got;
  }
  return (ssize_t)used;
}

static int open_in(const char *directory, const char *name) {
  char path[PATH_MAX];
  if (snprintf(path, sizeof path, "%s/%s", directory, name) >= (int)sizeof path) return -1;
  return open(path, O_RDONLY | O_CLOEXEC);
}

bool file_peek(const char *directory, const char *name, char *buffer, size_t size) {
  int descriptor = open_in(directory, name);
  ssize_t got = descriptor < 0 ? -1 : read_fully(descriptor, buffer, size - 1);
  if (descriptor >= 0) close(descriptor);
  buffer[MAX(got, 0)] = '\0';
  return got > 0;
}

char *file_slurp(const char *directory, const char *name) {
  int descriptor = open_in(directory, name);
  char *content = NULL;
  size_t used = 0;
  for (size_t room = 4096; !content || used == room / 2; room *= 2) {
    content = reallocate(content, (int64_t)room + 1, 1);
    ssize_t got = descriptor < 0 ? 0 : read_fully(descriptor, content + used, room - used);
    used = got < 0 ? 0 : used + (size_t)got;
  }
  if (descriptor >= 0) close(descriptor);
  content[used] = '\0';
  return content;
}

static double leading_number(const char *string) {
  char *rest;
  double value = strtod(string, &rest);
  return rest > string ? value : NAN;
}

double file_number(const char *directory, const char *name) {
  char content[64];
  file_peek(directory, name, content, sizeof content);
  return leading_number(content);
}

bool file_id_set(const char *directory, const char *name, IdSet *set) {
  char *list = file_slurp(directory, name);
  bool parsed = *list && idset_parse(list, set);
  free(list);
  return parsed;
}

double keyed_number(const char *lines, const char *key) {
  for (const char *at = strstr(lines, key); at; at = strstr(at + 1, key)) {
    const char *rest = at + strlen(key);
    size_t gap = strspn(rest, " \t:");
    if (gap && (at == lines || isspace((unsigned char)at[-1]))) return leading_number(rest + gap);
  }
  return NAN;
}
