// Gives each thread a timer of its own CPU time, whose signal takes the sample.
#include "engine/observe/sampler/preloaded/library.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

// Few programs use it, and it is ignored by default: one that resets its handlers survives.
enum { TICK_SIGNAL = SIGURG, MOST_THREADS = 4096 };

typedef struct {
  atomic_bool taken;
  atomic_int timer; // its id plus one, or 0
  void *(*routine)(void *), *argument;
} Thread;

static Thread threads[MOST_THREADS]; // the first is the main thread
static atomic_bool sampling;
static THREAD_LOCAL struct rusage last_usage;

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
  post(TRAY_TICKS, &event);
}

static void stop_timer(Thread *thread) {
  int saved_errno = errno, timer = atomic_exchange(&thread->timer, 0);
  if (timer) syscall(SYS_timer_delete, timer - 1);
  errno = saved_errno;
}

static void start_timer(Thread *thread) {
  int saved_errno = errno, timer;
  struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = TICK_SIGNAL};
  event._sigev_un._tid = (int)syscall(SYS_gettid);
  struct timespec period = {.tv_nsec = mailbox->period_ns};
  if (sampling && !syscall(SYS_timer_create, CLOCK_THREAD_CPUTIME_ID, &event, &timer)) {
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
  post(TRAY_TICKS, &(Event){.kind = EVENT_FORK, .parent = getppid()});
  start_timer(threads);
}

static bool is_named(const char *names) {
  size_t length = strlen(program_invocation_short_name);
  const char *found = length ? strstr(names, program_invocation_short_name) : NULL;
  return found && found > names && found[-1] == ' ' && found[length] == ' ';
}

// These carry their environment to another node or a later time, where this library does not exist.
static bool sends_environment_away(void) {
  const char *nodes = getenv("SLURM_JOB_NUM_NODES");
  if (is_named(" srun ")) return !getenv("SLURMD_NODENAME") || !nodes || strcmp(nodes, "1") != 0;
  return is_named(" sbatch salloc qsub bsub flux aprun jsrun ");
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
  // Handlers may call these, and must then not have to look them up.
  sigprocmask(SIG_BLOCK, NULL, NULL);
  pthread_sigmask(SIG_BLOCK, NULL, NULL);
  signal(0, SIG_DFL);
  struct sigaction present,
      ours = {.sa_sigaction = tick, .sa_flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK};
  sigaction(TICK_SIGNAL, NULL, &present);
  if (sends_environment_away()) leave_environment();
  mailbox = open_mailbox();
  if (mailbox) {
    sampling = present.sa_handler == SIG_DFL && !sigaction(TICK_SIGNAL, &ours, NULL);
    threads->taken = true;
    pthread_atfork(NULL, NULL, after_fork);
    post(TRAY_TICKS, &(Event){.kind = EVENT_EXEC});
    start_timer(threads);
  }
  errno = saved_errno;
}

static void end_thread(void *thread) {
  stop_timer(thread);
  ((Thread *)thread)->taken = false;
  post(TRAY_TICKS, &(Event){.kind = EVENT_EXIT});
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

// A program that wants the signal for itself gets it, and none of ours.
static void give_way(int number, sighandler_t handler) {
  if (number != TICK_SIGNAL || handler == SIG_DFL || handler == SIG_IGN ||
      (void *)handler == (void *)tick)
    return;
  sampling = false;
  for (Thread *thread = threads; thread < threads + MOST_THREADS; thread++)
    if (thread->timer) stop_timer(thread);
}

EXPORTED int sigaction(int sig, const struct sigaction *act, struct sigaction *oact) {
  if (act) give_way(sig, act->sa_handler);
  return NEXT(sigaction)(sig, act, oact);
}

EXPORTED sighandler_t signal(int sig, sighandler_t handler) {
  give_way(sig, handler);
  return NEXT(signal)(sig, handler);
}

// A thread that blocks every signal would else go unseen, or find ours with sigwait.
static const sigset_t *without_ours(int how, const sigset_t *set, sigset_t *copy) {
  if (!sampling || !set || how == SIG_UNBLOCK) return set;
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
