// Does what could go wrong under a sampler, and prints what it notices. That must be the same with
// and without one.
#include "tests/programs/truth.h"

#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

static atomic_int heard[NSIG];

static void hear(int number) { heard[number]++; }

static void use_own_timers(void) {
  signal(SIGPROF, hear);
  signal(SIGALRM, hear);
  setitimer(ITIMER_PROF, &(struct itimerval){.it_value.tv_usec = 20000}, NULL);
  setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = 20000}, NULL);
  burn(0.2);
  printf("timers: %d %d\n", heard[SIGPROF], heard[SIGALRM]);
}

static void sleep_between_work(void) {
  int interrupted = 0, changed = 0;
  for (int i = 0; i < 200; i++) {
    errno = 0;
    burn(0.0005);
    changed += errno != 0;
    interrupted += usleep(100) != 0;
  }
  printf("interrupted: %d, errno: %d\n", interrupted, changed);
}

static void wait_for_signals(void) {
  sigset_t all, before;
  sigfillset(&all);
  sigprocmask(SIG_BLOCK, &all, &before);
  burn(0.05);
  printf("pending: %d\n", sigtimedwait(&all, NULL, &(struct timespec){0}));
  sigprocmask(SIG_SETMASK, &before, NULL);
}

static void start_processes(void) {
  fflush(stdout);
  for (int i = 0; i < 20; i++) {
    int status, child = fork();
    if (!child) {
      for (int number = 1; number < NSIG; number++) signal(number, SIG_DFL);
      burn(0.01);
      if (i % 2) execl("/bin/sh", "sh", "-c", "exit 7", NULL);
      _exit(3);
    }
    waitpid(child, &status, 0);
    printf("%d%c", status, i < 19 ? ' ' : '\n');
    fflush(stdout);
  }
}

static pthread_barrier_t all_there;

static void *meet(void *number) {
  free(realloc(calloc(1, 100000), 300000));
  pthread_barrier_wait(&all_there);
  if ((uintptr_t)number % 2) pthread_exit(number);
  return number;
}

static void start_threads(void) {
  enum { THREADS = 5000 };
  static pthread_t threads[THREADS];
  pthread_attr_t small;
  pthread_attr_init(&small);
  pthread_attr_setstacksize(&small, 32768);
  pthread_barrier_init(&all_there, NULL, THREADS);
  uintptr_t sum = 0;
  for (uintptr_t i = 0; i < THREADS; i++)
    if (pthread_create(&threads[i], &small, meet, (void *)i)) abort(); // NOLINT(*-no-int-to-ptr)
  for (int i = 0; i < THREADS; i++) {
    void *result;
    pthread_join(threads[i], &result);
    sum += (uintptr_t)result;
  }
  printf("threads: %zu\n", (size_t)sum);
}

static void burn_briefly(void) { burn(0.05); }

static void run_on_another_stack(void) {
  enum { SMALL_STACK = 2048 };
  char *stack = mmap(NULL, 8192, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  mprotect(stack, 4096, PROT_NONE);
  static ucontext_t here, there;
  getcontext(&there);
  there.uc_stack = (stack_t){.ss_sp = stack + 4096, .ss_size = SMALL_STACK};
  there.uc_link = &here;
  makecontext(&there, burn_briefly, 0);
  printf("context: %d\n", swapcontext(&here, &there));
}

static void handle_every_signal(void) {
  int before = 0, after = 0;
  for (int number = 1; number < NSIG; number++) {
    before += heard[number];
    sigaction(number, &(struct sigaction){.sa_handler = hear}, NULL);
  }
  burn(0.1);
  raise(SIGURG);
  for (int number = 1; number < NSIG; number++) after += heard[number];
  printf("signals: %d\n", after - before);
}

// Each of these ends the sampling by the preloaded library, so it is done in a child.
static void in_child(const char *name, void (*deed)(void)) {
  int status;
  fflush(stdout);
  if (!fork()) {
    alarm(60);
    deed();
    _exit(0);
  }
  wait(&status);
  printf("%s: %d\n", name, status);
}

static void await_urgent_data(void) {
  sigset_t one;
  sigemptyset(&one);
  sigaddset(&one, SIGURG);
  sigprocmask(SIG_BLOCK, &one, NULL);
  raise(SIGURG);
  if (sigtimedwait(&one, NULL, &(struct timespec){0}) != SIGURG) _exit(1);
}

static void use_small_signal_stack(void) {
  char *pages = mmap(NULL, 8192, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  mprotect(pages, 4096, PROT_NONE);
  sigaltstack(&(stack_t){.ss_sp = pages + 4096, .ss_size = 2048}, NULL);
  burn(0.05);
}

static void handle_as_in_iso_c(void) {
  __sysv_signal(SIGURG, hear);
  burn(0.05);
  _exit(heard[SIGURG]);
}

int main(void) {
  in_child("urgent", await_urgent_data);
  in_child("small stack", use_small_signal_stack);
  in_child("ISO C", handle_as_in_iso_c);
  use_own_timers();
  sleep_between_work();
  wait_for_signals();
  start_processes();
  start_threads();
  run_on_another_stack();
  handle_every_signal();
  return 42;
}
