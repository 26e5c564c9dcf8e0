// Gives each thread a timer of its own CPU time, whose signal takes the sample.
#include "engine/observe/sampler/preloaded/library.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

// Few programs use it, and it is ignored by default: one that resets its handlers survives.
enum { TICK_SIGNAL = SIGURG, MOST_THREADS = 4096, SIGNAL_STACK_BYTES = 64 * 1024 };

typedef struct {
  atomic_bool taken;
  atomic_int timer; // its id plus one, or 0
  void *(*routine)(void *), *argument;
  void *signal_stack; // kept for the next thread
} Thread;

static Thread threads[MOST_THREADS]; // the first is the main thread
static atomic_bool sampling;
static THREAD_LOCAL struct rusage last_usage;
static THREAD_LOCAL void *own_signal_stack;

static long microseconds(struct timeval time) { return time.tv_sec * 1000000 + time.tv_usec; }

static void read_registers(const mcontext_t *context, uint64_t *registers) {
#if defined(__x86_64__)
  static const int places[] = {REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI,
                               REG_RBP, REG_RSP, REG_R8,  REG_R9,  REG_R10, REG_R11,
                               REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP};
  for (int i = 0; i < REGISTER_COUNT; i++) registers[i] = (uint64_t)context->gregs[places[i]];
#else
  memcpy(registers, context->regs, sizeof context->regs);
  registers[REGISTER_SP] = context->sp;
  registers[REGISTER_PC] = context->pc;
#endif
}

static void tick(int number, siginfo_t *information, void *context) {
  (void)number;
  struct rusage usage;
  if (information->si_code != SI_TIMER || getrusage(RUSAGE_THREAD, &usage)) return;
  Event event = {.kind = EVENT_TICK,
                 .in_kernel = microseconds(usage.ru_stime) - microseconds(last_usage.ru_stime) >
                              microseconds(usage.ru_utime) - microseconds(last_usage.ru_utime),
                 .faulted = usage.ru_minflt > last_usage.ru_minflt};
  last_usage = usage;
  read_registers(&((ucontext_t *)context)->uc_mcontext, event.registers);
  post(QUEUE_TICKS, &event);
}

static void stop_timer(Thread *thread) {
  int saved_errno = errno, timer = atomic_exchange(&thread->timer, 0);
  if (timer) syscall(SYS_timer_delete, timer - 1);
  errno = saved_errno;
}

// A signal takes kilobytes of stack, which a coroutine may not have. False if there is none for it.
static bool give_signal_stack(Thread *thread) {
  stack_t present;
  if (syscall(SYS_sigaltstack, NULL, &present) || !(present.ss_flags & SS_DISABLE)) return true;
  void *stack = thread->signal_stack ? thread->signal_stack
                                     : NEXT(mmap)(NULL, SIGNAL_STACK_BYTES, PROT_READ | PROT_WRITE,
                                                  MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
  if (stack == MAP_FAILED) return false;
  own_signal_stack = thread->signal_stack = stack;
  return !syscall(SYS_sigaltstack, &(stack_t){stack, .ss_size = SIGNAL_STACK_BYTES}, NULL);
}

static void start_timer(Thread *thread) {
  int saved_errno = errno, timer;
  struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = TICK_SIGNAL};
  event._sigev_un._tid = (int)syscall(SYS_gettid);
  struct timespec period = {.tv_nsec = mailbox->period_ns};
  if (sampling && give_signal_stack(thread) &&
      !syscall(SYS_timer_create, CLOCK_THREAD_CPUTIME_ID, &event, &timer)) {
    sigset_t ours;
    sigemptyset(&ours);
    sigaddset(&ours, TICK_SIGNAL);
    NEXT(pthread_sigmask)(SIG_UNBLOCK, &ours, NULL);
    syscall(SYS_timer_settime, timer, 0, &(struct itimerspec){period, period}, NULL);
    thread->timer = timer + 1;
    if (!sampling) stop_timer(thread);
  }
  errno = saved_errno;
}

// A child has none of its parent's timers, and only one thread.
static void after_fork(void) {
  for (Thread *thread = threads; thread < threads + MOST_THREADS; thread++)
    if (thread->timer) thread->timer = 0;
  last_usage = (struct rusage){0};
  post(QUEUE_TICKS, &(Event){.kind = EVENT_FORK, .parent = getppid()});
  start_timer(threads);
}

static bool is_among(const char *names, const char *name) {
  size_t length = strlen(name);
  for (const char *at = names; length && (at = strstr(at, name)); at++)
    if ((at == names || at[-1] == ' ') && (!at[length] || at[length] == ' ')) return true;
  return false;
}

// We are the first in LD_PRELOAD, unless a wrapper has put more before us.
static void leave_environment(void) {
  Dl_info library;
  char *list = getenv("LD_PRELOAD"),
       *ours = list && dladdr(&mailbox, &library) ? strstr(list, library.dli_fname) : NULL;
  if (!ours) return;
  const char *rest = ours + strlen(library.dli_fname);
  memmove(ours, rest, strlen(rest) + 1);
}

static Mailbox *open_mailbox(void) {
  const char *path = getenv(MAILBOX_VARIABLE);
  int file = path ? open(path, O_RDWR | O_CLOEXEC) : -1;
  if (file < 0) return NULL;
  void *memory = lseek(file, 0, SEEK_END) == sizeof(Mailbox)
                     ? mmap(NULL, sizeof(Mailbox), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0)
                     : MAP_FAILED;
  close(file);
  return memory == MAP_FAILED ? NULL : memory;
}

// Another library's constructor may start threads before ours is called.
__attribute__((constructor)) static void begin(void) {
  static atomic_bool begun;
  if (atomic_exchange(&begun, true)) return;
  int saved_errno = errno;

  struct sigaction present,
      ours = {.sa_sigaction = tick, .sa_flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK};
  sigfillset(&ours.sa_mask); // or the program's handlers could run on our stack
  sigaction(TICK_SIGNAL, NULL, &present);

  Mailbox *found = open_mailbox();
  if (found && is_among(found->distant_commands, program_invocation_short_name))
    leave_environment();
  if (found && found->counts_regions) count_regions_in(&found->regions);
  if (found && found->period_ns) {
    mailbox = found;
    sampling = present.sa_handler == SIG_DFL && !sigaction(TICK_SIGNAL, &ours, NULL);
    threads->taken = true;
    pthread_atfork(NULL, NULL, after_fork);
    post(QUEUE_TICKS, &(Event){.kind = EVENT_EXEC});
    start_timer(threads);
  }
  errno = saved_errno;
}

static void end_thread(void *thread) {
  stop_timer(thread);
  NEXT(sigaltstack)(own_signal_stack ? &(stack_t){.ss_flags = SS_DISABLE} : NULL, NULL);
  ((Thread *)thread)->taken = false;
  post(QUEUE_TICKS, &(Event){.kind = EVENT_EXIT});
}

static void *run_thread(void *context) {
  Thread *thread = context;
  void *result;
  start_timer(thread);
  pthread_cleanup_push(end_thread, thread);
  result = thread->routine(thread->argument);
  pthread_cleanup_pop(true);
  return result;
}

EXPORTED int pthread_create(pthread_t *newthread, const pthread_attr_t *attr,
                            void *(*start_routine)(void *), void *arg) {
  begin();
  for (Thread *thread = threads; sampling && thread < threads + MOST_THREADS; thread++) {
    if (thread->taken || atomic_exchange(&thread->taken, true)) continue;
    thread->routine = start_routine;
    thread->argument = arg;
    int failure = NEXT(pthread_create)(newthread, attr, run_thread, thread);
    if (failure) thread->taken = false;
    return failure;
  }
  return NEXT(pthread_create)(newthread, attr, start_routine, arg);
}

static void stop_sampling(void) {
  sampling = false;
  for (Thread *thread = threads; thread < threads + MOST_THREADS; thread++)
    if (thread->timer) stop_timer(thread);
}

// A program that wants the signal for itself gets it, and none of ours.
static void give_way(int number, sighandler_t handler) {
  if (number == TICK_SIGNAL && handler != SIG_DFL && handler != SIG_IGN &&
      (void *)handler != (void *)tick)
    stop_sampling();
}

EXPORTED int sigaction(int sig, const struct sigaction *act, struct sigaction *oact) {
  if (act) give_way(sig, act->sa_handler);
  return NEXT(sigaction)(sig, act, oact);
}

EXPORTED sighandler_t signal(int sig, sighandler_t handler) {
  give_way(sig, handler);
  return NEXT(signal)(sig, handler);
}

// NOLINTNEXTLINE(bugprone-reserved-identifier): what signal is under a strict C standard
EXPORTED sighandler_t __sysv_signal(int sig, sighandler_t handler) {
  give_way(sig, handler);
  return NEXT(__sysv_signal)(sig, handler);
}

// A stack that was sized for smaller registers than this CPU has would overflow at a tick.
EXPORTED int sigaltstack(const stack_t *ss, stack_t *oss) {
  enum { MINIMAL_STACK_ENTRY = 51, USUAL_FRAME = 3600, OUR_FRAMES = 1500 };
  int saved_errno = errno;
  size_t frame = getauxval(MINIMAL_STACK_ENTRY);
  errno = saved_errno;
  if (ss && !(ss->ss_flags & SS_DISABLE) &&
      ss->ss_size < (frame ? frame : USUAL_FRAME) + OUR_FRAMES)
    stop_sampling();
  int failure = NEXT(sigaltstack)(ss, oss);
  if (!failure && oss && own_signal_stack && oss->ss_sp == own_signal_stack)
    *oss = (stack_t){.ss_flags = SS_DISABLE};
  if (!failure && ss) own_signal_stack = NULL;
  return failure;
}

// A thread that blocks every signal would else go unseen, or find ours with sigwait. One that picks
// ours out means to wait for it.
static const sigset_t *without_ours(int how, const sigset_t *set, sigset_t *copy) {
  if (!sampling || !set || how == SIG_UNBLOCK || !sigismember(set, TICK_SIGNAL)) return set;
  if (!sigismember(set, SIGXFSZ) && !sigismember(set, SIGTTOU)) {
    stop_sampling();
    return set;
  }
  *copy = *set;
  sigdelset(copy, TICK_SIGNAL);
  return copy;
}

EXPORTED int sigprocmask(int how, const sigset_t *set, sigset_t *oset) {
  return NEXT(sigprocmask)(how, without_ours(how, set, &(sigset_t){0}), oset);
}

EXPORTED int pthread_sigmask(int how, const sigset_t *newmask, sigset_t *oldmask) {
  return NEXT(pthread_sigmask)(how, without_ours(how, newmask, &(sigset_t){0}), oldmask);
}

// Or AddressSanitizer would end a program in which it is not the first library.
EXPORTED const char *__asan_default_options(void) { // NOLINT(bugprone-reserved-identifier)
  return "verify_asan_link_order=0";
}
