// Our standard input, as something that each run of a program can read from its start.
#pragma once

#include "engine/base/basics.h"

#include <poll.h>

enum { INPUT_LIMIT = GIB }; // of a pipe, which is kept in memory

typedef struct {
  int source;       // a terminal counts as empty
  int64_t start;    // of a file
  const char *path; // of a file that is read from its first byte, or NULL
  bool was_read;    // by a run

  // What a pipe has given so far. It is read only as far as a run asks, so it need not ever end.
  int copy; // -1 unless the source is a pipe
  int64_t copied;
  bool ended, too_long;
} Input;

// Takes over the standard input, which is left as it is.
bool input_open(Input *input, Error *error);
void input_close(Input *input);

// One run's way through the input.
typedef struct {
  Input *input;
  int pipe; // through which it is fed; -1 if there is none, or no more to give
  int64_t offset;
} Feed;

// Returns the descriptor for the program, which the caller closes; or -1, with errno.
int feed_open(Feed *feed, Input *input);
// What it waits for. When that has come, feed_advance does the next step.
struct pollfd feed_need(const Feed *feed);
void feed_advance(Feed *feed);
void feed_close(Feed *feed);
