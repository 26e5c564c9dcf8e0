#include "tui/display/stray.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { FIRST_FREE = STDERR_FILENO + 1, TAIL_BYTES = 2 * KIB, MOST_BYTES = MIB };

static atomic_int originals[FIRST_FREE]; // 0 unless that stream is diverted
static int buffer;                       // a file in memory, since a full pipe would block
static off_t seen;

static void divert(int stream, int to) {
  int original = fcntl(stream, F_DUPFD_CLOEXEC, FIRST_FREE);
  if (original < 0) return;
  originals[stream] = original;
  dup2(to, stream);
}

void stray_to_stderr(void) {
  fflush(stdout);
  divert(STDOUT_FILENO, STDERR_FILENO);
}

void stray_capture(void) {
  fflush(stdout);
  if (buffer <= 0) buffer = memfd_create("stray output", MFD_CLOEXEC);
  if (buffer <= 0 || fcntl(buffer, F_SETFL, O_APPEND)) return;
  for (int stream = STDOUT_FILENO; stream <= STDERR_FILENO; stream++)
    if (isatty(stream)) divert(stream, buffer);
}

static size_t read_tail(char *tail, off_t from, off_t end) {
  ssize_t count = pread(buffer, tail, TAIL_BYTES, MAX(from, end - TAIL_BYTES));
  return (size_t)MAX(count, 0);
}

Text stray_news(bool take) {
  if (buffer <= 0) return (Text){""};
  if (!ftrylockfile(stdout)) {
    fflush(stdout);
    funlockfile(stdout);
  }
  char tail[TAIL_BYTES + 1];
  off_t end = lseek(buffer, 0, SEEK_END);
  size_t count = read_tail(tail, seen, end);
  if (take) seen = end;
  if (end > MOST_BYTES && !ftruncate(buffer, 0)) seen = 0;
  while (count && tail[count - 1] == '\n') count--;
  tail[count] = '\0';
  const char *newline = strrchr(tail, '\n');
  return text("%s", newline ? newline + 1 : tail);
}

static void restore(void) {
  for (int stream = STDOUT_FILENO; stream <= STDERR_FILENO; stream++) {
    int original = atomic_exchange(&originals[stream], 0);
    if (!original) continue;
    dup2(original, stream);
    close(original);
  }
}

void stray_end(void) {
  fflush(stdout);
  clearerr(stdout); // it was not our output that failed
  restore();
}

void stray_end_in_handler(bool aloud) {
  char tail[TAIL_BYTES];
  restore();
  size_t count = aloud && buffer > 0 ? read_tail(tail, 0, lseek(buffer, 0, SEEK_END)) : 0;
  if (count && write(STDERR_FILENO, tail, count) < 0) return;
}
