#include "tui/commands/doctor/child.h"

#include "engine/observe/targets.h"
#include "tui/display/glyphs.h"
#include "tui/display/signals.h"

#include <errno.h>
#include <math.h>
#include <poll.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { EXIT_NOT_EXECUTABLE = 126, EXIT_NOT_FOUND = 127, HELPER_PATIENCE_SECONDS = 20 };

// timeout signals us and then our group. Left pending for a moment, the two merge.
static const double merging_seconds = 0.02;
// How long a sender may take to get from us to a witness. A scheduler's daemon has far to go.
static const double sender_seconds = 0.2, daemon_seconds = 1;

typedef struct signalfd_siginfo Signal;

typedef struct {
  sigset_t mask;
  struct sigaction on_child;
} Inherited;

static int poll_until(struct pollfd *sources, int count, double deadline) {
  double left = fmax(deadline - clock_now(), 0);
  return poll(sources, (nfds_t)count, isinf(left) ? -1 : (int)ceil(1e3 * left));
}

// Not if stderr has stalled, since the program's status would then never be delivered.
static void complain(Text trouble) {
  if (poll(&(struct pollfd){.fd = STDERR_FILENO, .events = POLLOUT}, 1, 0) > 0)
    print_line(stderr, "numawhy: %s", trouble.s);
}

// Returns only if that fails, with the status that a shell would give.
static int become(char **program, const Inherited *inherited) {
  sigaction(SIGCHLD, &inherited->on_child, NULL);
  sigprocmask(SIG_SETMASK, &inherited->mask, NULL);
  execvp(program[0], program);
  int failure = errno;
  print_line(stderr, "numawhy: %s: %s", program[0], strerror(failure));
  return failure == ENOENT ? EXIT_NOT_FOUND : EXIT_NOT_EXECUTABLE;
}

// The program waits for a byte at the gate that is returned. -1, with errno, if it cannot be had.
static int fork_program(Child *child, char **program, const Inherited *inherited,
                        const Preload *preload) {
  int gate[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, gate)) return -1;
  int pid = fork();
  if (pid < 0) return -1;
  close(gate[!pid]);
  child->pid = pid;
  if (pid) return gate[1];
  prctl(PR_SET_PDEATHSIG, SIGKILL); // which cannot be relayed
  bool preloaded;
  if (read(gate[0], &preloaded, 1) != 1) _exit(EXIT_NOT_EXECUTABLE);
  if (preloaded) preload_equip(preload);
  int status = become(program, inherited);
  send(gate[0], "", 1, MSG_NOSIGNAL); // a program that starts closes the gate instead
  _exit(status);
}

static bool start_witnesses(Child *child, char **program) {
  for (int i = 0; i < WITNESS_COUNT; i++)
    if (!witness_start(&child->witnesses[i], program)) return false;
  setpgid(child->witnesses[APART].pid, 0);
  return true;
}

static void dismiss_witnesses(Child *child) {
  for (int i = 0; i < WITNESS_COUNT; i++) witness_dismiss(&child->witnesses[i]);
}

void child_prepare(Child *child, char **program, const Preload *preload) {
  Inherited inherited;
  sigset_t all;
  sigfillset(&all);
  sigprocmask(SIG_BLOCK, &all, &inherited.mask);
  sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &inherited.on_child);
  *child = (Child){.supervisor = getpid(),
                   .signals = signalfd(-1, &all, SFD_NONBLOCK | SFD_CLOEXEC),
                   .forget_at = INFINITY,
                   .helper.socket = -1};
  child->gate = child->signals < 0 ? -1 : fork_program(child, program, &inherited, preload);
  if (child->gate < 0 || !start_witnesses(child, program)) {
    complain(text("the command runs without the doctor: %s", strerror(errno)));
    child_abandon(child);
    _exit(become(program, &inherited));
  }
  prctl(PR_SET_CHILD_SUBREAPER, 1); // so that what it leaves behind is still seen as its work
  // The streams are the program's. Our copies must not keep a pipe open when it closes its own.
  dup2(STDERR_FILENO, STDIN_FILENO);
  dup2(STDERR_FILENO, STDOUT_FILENO);
}

bool child_admit(Child *child, bool preloaded) {
  child->began = clock_now();
  bool admitted = send(child->gate, &preloaded, 1, MSG_NOSIGNAL) == 1;
  child_wait(child, child->gate, INFINITY); // Ctrl-Z may stop it before its exec
  bool started = admitted && read(child->gate, &(char){0}, 1) <= 0;
  close(child->gate);
  child->gate = -1;
  return started;
}

void child_abandon(Child *child) {
  dismiss_witnesses(child);
  if (child->pid && !kill(child->pid, SIGKILL)) waitpid(child->pid, NULL, 0);
}

static void reap(Child *child) {
  struct rusage usage;
  for (int pid, status; (pid = wait4(-1, &status, WNOHANG | WUNTRACED | WCONTINUED, &usage)) > 0;) {
    if (pid == child->pid) child->stopped = WIFSTOPPED(status);
    if (WIFSTOPPED(status) || WIFCONTINUED(status)) continue;
    if (pid == child->pid && !child->ended) {
      child->ended = true;
      child->status = status;
      child->totals = run_totals(clock_now() - child->began, status, &usage);
    }
    if (pid == child->helper.pid) {
      child->helper.pid = 0;
      child->helper.status = status;
    }
    for (int i = 0; i < WITNESS_COUNT; i++)
      if (pid == child->witnesses[i].pid) child->witnesses[i].pid = 0;
  }
}

static bool is_pending(int number) {
  sigset_t pending;
  sigpending(&pending);
  return sigismember(&pending, number);
}

// Passes on a signal that we have had, unless the program has had it too.
static void relay(Child *child, const Signal *signal, double arrival) {
  int number = (int)signal->ssi_signo, group = getpgid(child->pid);
  bool stops = number == SIGTSTP || number == SIGTTIN || number == SIGTTOU,
       from_daemon = signal->ssi_code == SI_USER && signal->ssi_uid != getuid();
  if (stops || number == SIGCONT) child->stop_signal = stops ? number : 0;
  Witness *in_our_group = &child->witnesses[IN_OUR_GROUP],
          *witness = group == getpgrp() ? in_our_group : &child->witnesses[APART];
  struct pollfd news = {.fd = witness->socket, .events = POLLIN};
  double deadline = arrival + (from_daemon ? daemon_seconds : sender_seconds);
  while (!witness->heard[number] && witness->socket >= 0 && poll_until(&news, 1, deadline) > 0)
    witness_listen(witness);
  for (int i = 0; i < WITNESS_COUNT; i++)
    if (!witness->heard[number]) witness_catch_up(&child->witnesses[i]);
  bool to_our_group = witness_take(in_our_group, number);
  if (witness == in_our_group ? to_our_group : witness_take(witness, number)) return;
  if (stops && is_pending(SIGCONT)) return; // which has overtaken it
  if (signal->ssi_code == SI_QUEUE)
    sigqueue(child->pid, number, (union sigval){.sival_int = signal->ssi_int});
  else // without us, the group that the program has made for itself would be the one that is meant
    kill(to_our_group && group == child->pid ? -group : child->pid, number);
}

// A child's end, or a write of ours that failed.
static bool is_our_own(const Signal *signal) {
  return (signal->ssi_signo == SIGCHLD && signal->ssi_code > 0) || (int)signal->ssi_pid == getpid();
}

static void relay_pending(Child *child) {
  Signal signals[NSIG];
  double arrival = clock_now();
  if (!child->ended) poll_until(NULL, 0, arrival + merging_seconds);
  ssize_t bytes = read(child->signals, signals, sizeof signals);
  for (int i = 0; i < bytes / (ssize_t)sizeof *signals; i++)
    if (!child->ended && !is_our_own(&signals[i])) relay(child, &signals[i], arrival);
}

// A shell knows of Ctrl-Z only by our stopping. We never stop unasked: nobody would wake us.
static void stop_with_program(Child *child) {
  if (!child->stopped || !child->stop_signal || is_pending(SIGCONT)) return;
  if (child->helper.pid) kill(child->helper.pid, SIGSTOP);
  signals_obey(child->stop_signal);
  if (child->helper.pid) kill(child->helper.pid, SIGCONT);
  child->stop_signal = 0;
}

// What the witnesses have heard, and we have not, must not hide a later signal to us alone.
static void listen_to_witnesses(Child *child, bool news) {
  bool forget = !news && clock_now() >= child->forget_at;
  for (Witness *witness = child->witnesses; witness < child->witnesses + WITNESS_COUNT; witness++) {
    if (forget) memset(witness->heard, 0, sizeof witness->heard);
    if (news) witness_listen(witness);
  }
  if (news || forget) child->forget_at = news ? clock_now() + sender_seconds : INFINITY;
}

// Handles whatever comes next. Returns whether the descriptor is readable.
static bool attend(Child *child, int descriptor, double deadline) {
  struct pollfd sources[] = {{.fd = descriptor, .events = POLLIN},
                             {.fd = child->signals, .events = POLLIN},
                             {.fd = child->witnesses[IN_OUR_GROUP].socket, .events = POLLIN},
                             {.fd = child->witnesses[APART].socket, .events = POLLIN}};
  int ready = poll_until(sources, COUNT_OF(sources), fmin(deadline, child->forget_at));
  reap(child);
  if (sources[1].revents) relay_pending(child);
  listen_to_witnesses(child, ready > 0);
  reap(child); // whose SIGCHLD may just have been read
  stop_with_program(child);
  return sources[0].revents;
}

bool child_wait(Child *child, int descriptor, double seconds) {
  double deadline = clock_now() + seconds;
  while (!child->ended && clock_now() < deadline && !attend(child, descriptor, deadline)) continue;
  return !child->ended;
}

int child_fork_helper(Child *child) {
  int ends[2], pid = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) ? -1 : fork();
  if (pid < 0) {
    complain(text("the command runs without the doctor: %s", strerror(errno)));
    return pid;
  }
  close(ends[!pid]);
  child->helper.pid = pid;
  child->helper.socket = ends[!!pid];
  if (pid) return pid;
  close(child->gate);
  prctl(PR_SET_NAME, HELPER_PROCESS);
  setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0}); // its core file would pass for the program's
  return 0;
}

bool child_sleep_beside(void *context, double seconds) {
  Child *child = context;
  if (poll_until(&(struct pollfd){.fd = child->helper.socket, .events = POLLIN}, 1,
                 clock_now() + seconds) <= 0)
    return true;
  recv(child->helper.socket, &child->totals, sizeof child->totals, MSG_WAITALL);
  return false;
}

static void await_helper(Child *child) {
  send(child->helper.socket, &child->totals, sizeof child->totals, MSG_NOSIGNAL);
  close(child->helper.socket);
  if (child->helper.pid) kill(child->helper.pid, SIGCONT);
  double deadline = clock_now() + HELPER_PATIENCE_SECONDS;
  while (child->helper.pid && clock_now() < deadline) attend(child, -1, deadline);
  if (child->helper.pid) {
    kill(child->helper.pid, SIGKILL);
    complain(
        text("the report was given up %d s after the command ended, because writing it had stalled",
             HELPER_PATIENCE_SECONDS));
  } else if (WIFSIGNALED(child->helper.status)) {
    complain(text("there is no report, since the doctor was ended by %s",
                  signal_name(WTERMSIG(child->helper.status))));
  }
}

int child_finish(Child *child) {
  child_wait(child, -1, INFINITY);
  if (child->helper.socket >= 0) await_helper(child);
  dismiss_witnesses(child);
  if (WIFEXITED(child->status)) return WEXITSTATUS(child->status);
  signals_end_by(WTERMSIG(child->status));
}
