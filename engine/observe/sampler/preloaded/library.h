// The library that samples a program from inside it, where perf's events are forbidden. It is a
// guest there: once it has started, it takes no lock, never calls malloc, keeps no descriptor and
// leaves errno alone.
#pragma once

#include "engine/observe/sampler/mailbox.h"

#include <malloc.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>

#define EXPORTED __attribute__((visibility("default")))
#define THREAD_LOCAL _Thread_local __attribute__((tls_model("initial-exec")))

#define WRAPPED(DO)                                                                                \
  DO(malloc)                                                                                       \
  DO(calloc)                                                                                       \
  DO(realloc)                                                                                      \
  DO(aligned_alloc)                                                                                \
  DO(memalign)                                                                                     \
  DO(posix_memalign)                                                                               \
  DO(mmap)                                                                                         \
  DO(pthread_create)                                                                               \
  DO(pthread_sigmask) DO(sigprocmask) DO(sigaction) DO(signal) DO(__sysv_signal) DO(sigaltstack)

// The functions that the program would have called without us.
typedef struct {
#define DECLARE(name) __typeof__(name) *name; // NOLINT(bugprone-macro-parentheses)
  WRAPPED(DECLARE)
  bool found;
} Originals;

extern Originals originals;
// All at once, while the program has one thread: dlsym takes the loader's lock, and clears dlerror.
// False if dlsym itself is the caller. It copes with an allocation that fails.
bool find_originals(void);
#define HAS_ORIGINALS (originals.found || find_originals())
#define NEXT(name) ((void)HAS_ORIGINALS, originals.name)

extern Mailbox *mailbox; // NULL until it is found

// Adds who and when, and a copy of the stack if the event has a stack pointer.
void post(QueueId id, const Event *event);

// In regions.c. While the program starts.
void count_regions_in(atomic_llong *count);
