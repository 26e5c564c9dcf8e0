#pragma once

#include <pthread.h>
#include <signal.h>
#include <stdbool.h>

// Starts a thread that leaves signals to the front end, but for those of its own crashes. Returns
// pthread_create's error number.
static inline int thread_start(pthread_t *thread, void *(*body)(void *), void *argument) {
  static const int crashes[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP, SIGSYS};
  sigset_t blocked, previous;
  sigfillset(&blocked);
  for (size_t i = 0; i < sizeof crashes / sizeof *crashes; i++) sigdelset(&blocked, crashes[i]);
  pthread_sigmask(SIG_BLOCK, &blocked, &previous);
  // A large frame would leap over the usual guard of one page, into the next thread's stack.
  enum { GUARD_BYTES = 1024 * 1024 };
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setguardsize(&attributes, GUARD_BYTES);
  int failure = pthread_create(thread, &attributes, body, argument);
  pthread_attr_destroy(&attributes);
  pthread_sigmask(SIG_SETMASK, &previous, NULL);
  return failure;
}

enum { CRASH_STACK_BYTES = 64 * 1024 };

// Gives the calling thread's crash handler a stack, so that it can tell of a stack overflow too.
// False if there is one already, as under a sanitizer.
static inline bool thread_set_crash_stack(void *stack) {
  stack_t present;
  return !sigaltstack(NULL, &present) && present.ss_flags & SS_DISABLE &&
         !sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = CRASH_STACK_BYTES}, NULL);
}
