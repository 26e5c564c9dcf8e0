// The library that samples a program from inside it, where perf's events are forbidden. It is a
// guest there: it takes no lock, allocates nothing, keeps no descriptor and leaves errno alone.
#pragma once

#include "engine/observe/sampler/mailbox.h"

#include <dlfcn.h>
#include <stddef.h>

#define EXPORTED __attribute__((visibility("default")))
#define THREAD_LOCAL _Thread_local __attribute__((tls_model("initial-exec")))

// The function of this name that the program would have called without us.
#define NEXT(name)                                                                                 \
  ({                                                                                               \
    static void *_Atomic next;                                                                     \
    if (!next) next = dlsym(RTLD_NEXT, #name);                                                     \
    (__typeof__(name) *)next;                                                                      \
  })

extern Mailbox *mailbox; // NULL until it is found

// Adds who and when, and a copy of the stack if the event has a stack pointer.
void post(TrayId id, const Event *event);
