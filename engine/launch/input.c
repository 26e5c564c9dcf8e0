#include "engine/launch/input.h"

#include "engine/base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum { CHUNK = 64 * KIB };

bool input_open(Input *input, Error *error) {
  struct stat status;
  *input = (Input){.copy = -1,
                   .source = isatty(STDIN_FILENO) ? open("/dev/null", O_RDONLY | O_CLOEXEC)
                                                  : fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)};
  if (input->source < 0 || fstat(input->source, &status))
    return fail(error, "the standard input: %s", strerror(errno));
  input->start = lseek(input->source, 0, SEEK_CUR);
  char path[PATH_MAX];
  if (S_ISREG(status.st_mode) && !input->start && realpath("/proc/self/fd/0", path))
    input->path = text_intern(path);
  if (input->start >= 0) return true;
  input->copy = memfd_create("input", MFD_CLOEXEC);
  return input->copy >= 0 || fail(error, "the standard input cannot be kept: %s", strerror(errno));
}

void input_close(Input *input) {
  close(input->source);
  close(input->copy);
}

int feed_open(Feed *feed, Input *input) {
  *feed = (Feed){.input = input, .pipe = -1};
  if (input->copy < 0) {
    lseek(input->source, input->start, SEEK_SET);
    return fcntl(input->source, F_DUPFD_CLOEXEC, 0);
  }
  int ends[2];
  if (pipe2(ends, O_CLOEXEC)) return -1;
  fcntl(feed->pipe = ends[1], F_SETFL, O_NONBLOCK);
  return ends[0];
}

static bool needs_more(const Feed *feed) {
  return feed->offset == feed->input->copied && !feed->input->ended;
}

struct pollfd feed_need(const Feed *feed) {
  if (feed->pipe >= 0 && needs_more(feed)) return (struct pollfd){feed->input->source, POLLIN};
  return (struct pollfd){feed->pipe, POLLOUT};
}

static void copy_more(Input *input) {
  char chunk[CHUNK];
  ssize_t count = read(input->source, chunk, sizeof chunk);
  if (count < 0 && errno == EAGAIN) return;
  input->too_long = count > 0 && (input->copied + count > INPUT_LIMIT ||
                                  pwrite(input->copy, chunk, (size_t)count, input->copied) < count);
  input->ended = count <= 0 || input->too_long;
  if (!input->ended) input->copied += count;
  input->was_read = input->copied > 0;
}

void feed_advance(Feed *feed) {
  if (needs_more(feed)) {
    copy_more(feed->input);
    return;
  }
  char chunk[CHUNK];
  ssize_t count = pread(feed->input->copy, chunk, sizeof chunk, feed->offset),
          written = count > 0 ? write(feed->pipe, chunk, (size_t)count) : 0;
  if (written > 0) feed->offset += written;
  if (written > 0 || (written < 0 && errno == EAGAIN)) return;
  close(feed->pipe);
  feed->pipe = -1;
}

void feed_close(Feed *feed) {
  Input *input = feed->input;
  if (input->copy < 0) input->was_read |= lseek(input->source, 0, SEEK_CUR) > input->start;
  close(feed->pipe);
}
