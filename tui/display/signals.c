#include "tui/display/signals.h"

#include "engine/base/foreign.h"
#include "engine/base/text.h"
#include "engine/base/thread.h"

#include <math.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

enum { EXIT_UNFINISHED = 2, PATIENCE_SECONDS = 1 };

static const struct {
  int number;
  const char *name;
  enum { ENDING, PROFILING, CRASH, FAILED_WRITE } kind;
} known[] = {
    {SIGHUP, "SIGHUP", ENDING},         {SIGINT, "SIGINT", ENDING},
    {SIGQUIT, "SIGQUIT", ENDING},       {SIGTERM, "SIGTERM", ENDING},
    {SIGUSR1, "SIGUSR1", ENDING},       {SIGUSR2, "SIGUSR2", ENDING},
    {SIGXCPU, "SIGXCPU", ENDING},       {SIGALRM, "SIGALRM", ENDING},
    {SIGVTALRM, "SIGVTALRM", ENDING},   {SIGPWR, "SIGPWR", ENDING},
    {SIGIO, "SIGIO", ENDING},           {SIGSTKFLT, "SIGSTKFLT", ENDING},
    {SIGSEGV, "SIGSEGV", CRASH},        {SIGBUS, "SIGBUS", CRASH},
    {SIGILL, "SIGILL", CRASH},          {SIGFPE, "SIGFPE", CRASH},
    {SIGABRT, "SIGABRT", CRASH},        {SIGTRAP, "SIGTRAP", CRASH},
    {SIGSYS, "SIGSYS", CRASH},          {SIGPIPE, "SIGPIPE", FAILED_WRITE},
    {SIGXFSZ, "SIGXFSZ", FAILED_WRITE}, {SIGPROF, "SIGPROF", PROFILING},
};

static struct sigaction inherited[NSIG];
static void (*_Atomic restore_terminal)(void);
static atomic_bool asked_to_end;
static atomic_int pending;
static _Atomic double pending_since;

const char *signal_name(int number) {
  for (int i = 0; i < COUNT_OF(known); i++)
    if (known[i].number == number) return known[i].name;
  return number == SIGKILL ? "SIGKILL" : "a signal";
}

static void handle(int number, void (*handler)(int)) {
  sigaction(number, &(struct sigaction){.sa_handler = handler, .sa_flags = SA_RESTART | SA_ONSTACK},
            NULL);
}

static struct sigaction action_of(int number) {
  struct sigaction action;
  sigaction(number, NULL, &action);
  return action;
}

static void leave_terminal(void) {
  void (*restore)(void) = atomic_exchange(&restore_terminal, NULL);
  if (restore) restore();
}

// Safe in a handler.
static void say_last_words(const char *words, const char *detail) {
  const char *parts[] = {"numawhy: ", foreign_code, foreign_code ? ", " : NULL,
                         words,       detail,       "\n"};
  char line[2 * sizeof(Text)], *end = line;
  for (int i = 0; i < COUNT_OF(parts); i++)
    if (parts[i]) end = stpcpy(end, parts[i]);
  leave_terminal();
  if (write(STDERR_FILENO, line, (size_t)(end - line)) < 0) return;
}

// Threads that run the same code fail together. The others leave the first the time to speak.
static void let_the_first_speak(void) {
  static atomic_flag failing = ATOMIC_FLAG_INIT;
  if (atomic_flag_test_and_set(&failing)) sleep(2 * PATIENCE_SECONDS);
}

// As by Fortran's stop. Its status might be 0, although there is no result.
static void on_exit_call(void) {
  if (!foreign_code) return;
  fflush(NULL);
  let_the_first_speak();
  say_last_words("ended the program", "");
  _exit(EXIT_UNFINISHED);
}

static void on_crash(int number) {
  let_the_first_speak();
  say_last_words("crashed with ", signal_name(number));
  sigaction(number, &inherited[number], NULL); // perhaps a sanitizer's, or MPI's
  raise(number);
}

static void end_for_lack_of_memory(void) {
  struct rlimit space, data;
  getrlimit(RLIMIT_AS, &space);
  getrlimit(RLIMIT_DATA, &data);
  say_last_words("out of memory", space.rlim_cur != RLIM_INFINITY  ? ", under ulimit -v"
                                  : data.rlim_cur != RLIM_INFINITY ? ", under ulimit -d"
                                                                   : "");
  _exit(EXIT_UNFINISHED);
}

// Unlike SIG_IGN, a handler is not passed on by exec.
static void let_the_write_fail(int number) { (void)number; }

void signals_start(void) {
  static char crash_stack[CRASH_STACK_BYTES];
  thread_set_crash_stack(crash_stack);
  atexit(on_exit_call);
  for (int i = 0; i < COUNT_OF(known); i++) {
    int number = known[i].number;
    inherited[number] = action_of(number);
    if (inherited[number].sa_handler == SIG_IGN) continue;
    if (known[i].kind == CRASH) handle(number, on_crash);
    if (known[i].kind == FAILED_WRITE) handle(number, let_the_write_fail);
  }
  on_out_of_memory = end_for_lack_of_memory;
}

// Those that ask a program to end: from a terminal, a user or a scheduler.
static sigset_t signals_ending(void) {
  sigset_t set;
  sigemptyset(&set);
  for (int i = 0; i < COUNT_OF(known); i++)
    if (known[i].kind == ENDING) sigaddset(&set, known[i].number);
  for (int number = SIGRTMIN; number <= SIGRTMAX; number++) sigaddset(&set, number);
  return set;
}

void signals_obey(int number) {
  sigset_t only, before;
  sigemptyset(&only);
  sigaddset(&only, number);
  signal(number, SIG_DFL);
  pthread_sigmask(SIG_UNBLOCK, &only, &before);
  raise(number);
  pthread_sigmask(SIG_SETMASK, &before, NULL);
}

void signals_end_by(int number) {
  leave_terminal();
  setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
  signals_obey(number);
  _exit(128 + number); // a container's first process outlives the signal
}

void signals_end_by_closed_pipe(void) {
  if (inherited[SIGPIPE].sa_handler != SIG_IGN) signals_end_by(SIGPIPE);
}

static void on_deadline(int number) {
  (void)number;
  leave_terminal();
  if (poll(&(struct pollfd){.fd = STDERR_FILENO, .events = POLLOUT}, 1, 0) > 0)
    say_last_words("interrupted by ", signal_name(pending));
  signals_end_by(pending);
}

// A repeat need not mean impatience: timeout and shells send twice, and the kernel repeats SIGXCPU.
static void on_ending(int number) {
  if (pending) {
    bool insists = number == SIGINT || number == SIGQUIT || number == SIGTERM;
    if (insists && clock_now() > pending_since + PATIENCE_SECONDS) signals_end_by(number);
    return;
  }
  pending_since = clock_now();
  pending = number;
  asked_to_end = true;
  if (!restore_terminal) return;
  handle(SIGALRM, on_deadline);
  alarm(PATIENCE_SECONDS);
}

// From the kernel it is our own timer, and means that the CPU time is running out.
static void on_profiling(int number, siginfo_t *origin, void *context) {
  (void)context;
  on_ending(origin->si_code == SI_KERNEL ? SIGXCPU : number);
}

// At the hard limit of CPU time the kernel kills without warning, and ulimit -t sets that one too.
// So a timer on the same clock warns us, in time for every CPU's thread to stop.
static void warn_before_cpu_limit(void) {
  struct rlimit limit;
  if (getrlimit(RLIMIT_CPU, &limit) || limit.rlim_max == RLIM_INFINITY) return;
  double most = (double)limit.rlim_max, used = (double)clock() / CLOCKS_PER_SEC,
         margin = fmin(most / 4, 1 + 0.1 * (double)sysconf(_SC_NPROCESSORS_ONLN)), whole,
         fraction = modf(CLAMP(most - margin - used, 1e-3, 1e9), &whole);
  struct itimerval timer = {.it_value = {(time_t)whole, (suseconds_t)(1e6 * fraction)}};
  setitimer(ITIMER_PROF, &timer, NULL);
}

const atomic_bool *signals_defer(void) {
  if (pending) return &asked_to_end;
  sigset_t ending = signals_ending();
  for (int number = 1; number < NSIG; number++)
    if (sigismember(&ending, number) == 1 && action_of(number).sa_handler != SIG_IGN)
      handle(number, on_ending);
  if (action_of(SIGPROF).sa_handler == SIG_DFL) { // or else a profiler has that timer
    struct sigaction action = {.sa_sigaction = on_profiling,
                               .sa_flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK};
    sigaction(SIGPROF, &action, NULL);
    warn_before_cpu_limit();
  }
  return &asked_to_end;
}

int signals_pending(void) { return pending; }

void signals_guard_terminal(void (*restore)(void)) { restore_terminal = restore; }
