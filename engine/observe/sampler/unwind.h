// From an event's registers and its copy of the stack to the calls that led there.
#pragma once

#include "engine/observe/sampler/event.h"
#include "engine/observe/sampler/images.h"

enum { MOST_FRAMES = 14 };

typedef struct {
  int count;
  bool skipped;           // there was no time to look for more than the first
  Code code[MOST_FRAMES]; // the event's own place, and then a byte of each call
} Frames;

typedef struct Unwinder Unwinder;

Unwinder *unwinder_create(Binaries *binaries);
void unwinder_free(Unwinder *unwinder);

// It takes a bounded share of the time, unless the event is `precious`.
Frames unwind(Unwinder *unwinder, const Images *images, const Event *event, bool precious);
