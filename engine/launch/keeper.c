#include "engine/launch/keeper.h"

#include "engine/base/file.h"

#include <dirent.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

// A launcher needs a while to end its ranks, which may be on other nodes.
static const double grace_seconds = 3;
enum { SWEEP_MS = 20 };

static double seconds_of(struct timeval time) {
  return (double)time.tv_sec + 1e-6 * (double)time.tv_usec;
}

RunTotals run_totals(double wall_seconds, int status, const struct rusage *usage) {
  return (RunTotals){.wall_seconds = wall_seconds,
                     .cpu_seconds = seconds_of(usage->ru_utime) + seconds_of(usage->ru_stime),
                     .peak_bytes = (double)usage->ru_maxrss * KIB,
                     .page_faults = (double)usage->ru_minflt,
                     .status = WIFEXITED(status) ? WEXITSTATUS(status)
                                                 : STATUS_BY_SIGNAL + WTERMSIG(status)};
}

Text status_text(int status) {
  int number = status - STATUS_BY_SIGNAL;
  return text("status %d%s", status,
              number > 0 && number <= SIGSYS ? text(" (%s)", strsignal(number)).s : "");
}

void keeper_begin(void) {
  sigset_t all;
  sigfillset(&all);
  sigprocmask(SIG_BLOCK, &all, NULL);
  signal(SIGCHLD, SIG_DFL);
  setpgid(0, 0);
  prctl(PR_SET_NAME, HELPER_PROCESS);
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  // Outside the foreground, a program that asked the terminal a question would be stopped for good.
  int terminal = open("/dev/tty", O_RDONLY | O_NONBLOCK | O_CLOEXEC);
  if (terminal < 0) return;
  ioctl(terminal, TIOCNOTTY);
  close(terminal);
}

// The children that have had SIGTERM. A second one would cut a launcher's own tidying short.
typedef struct {
  int count, *pids;
} Asked;

static bool ask_once(Asked *asked, int pid) {
  for (int i = 0; i < asked->count; i++)
    if (asked->pids[i] == pid) return false;
  asked->pids = reallocate(asked->pids, asked->count + 1, sizeof pid);
  asked->pids[asked->count++] = pid;
  return true;
}

// Each child of ours, with the process group that it leads.
static void signal_children(Asked *asked, bool by_force) {
  DIR *processes = opendir("/proc");
  for (struct dirent *entry; processes && (entry = readdir(processes));) {
    char stat[512];
    int pid = (int)strtol(entry->d_name, NULL, 10);
    if (pid <= 0 || !file_peek(text("/proc/%d", pid).s, "stat", stat, sizeof stat)) continue;
    const char *after_name = strrchr(stat, ')');
    if (!after_name || strtol(after_name + strlen(") S "), NULL, 10) != getpid()) continue;
    int group = getpgid(pid);
    if (by_force || ask_once(asked, pid))
      kill(group == pid ? -pid : pid, by_force ? SIGKILL : SIGTERM);
  }
  if (processes) closedir(processes);
}

static bool has_children(void) {
  int pid;
  while ((pid = waitpid(-1, NULL, WNOHANG)) > 0) continue;
  return !pid;
}

// A process becomes our child when its parent ends, so this reaches every descendant in turn.
static void end_descendants(void) {
  Asked asked = {0};
  for (double impatient = clock_now() + grace_seconds; has_children(); poll(NULL, 0, SWEEP_MS))
    signal_children(&asked, clock_now() > impatient);
  free(asked.pids);
}

static bool reap(int program, RunTotals *totals) {
  struct rusage usage;
  for (int pid, status; (pid = wait4(-1, &status, WNOHANG, &usage)) > 0;) {
    if (pid != program) continue;
    *totals = run_totals(clock_now(), status, &usage);
    return true;
  }
  return false;
}

void keeper_serve(int socket, int program) {
  sigset_t children;
  sigemptyset(&children);
  sigaddset(&children, SIGCHLD);
  struct pollfd sources[] = {{.fd = socket, .events = POLLIN},
                             {.fd = signalfd(-1, &children, SFD_NONBLOCK), .events = POLLIN}};
  send(socket, &program, sizeof program, MSG_NOSIGNAL);
  RunTotals totals;
  bool ended = false;
  while (!(ended = reap(program, &totals)) && !sources[0].revents) {
    poll(sources, COUNT_OF(sources), -1);
    for (struct signalfd_siginfo signal; read(sources[1].fd, &signal, sizeof signal) > 0;) continue;
  }
  if (ended) send(socket, &totals, sizeof totals, MSG_NOSIGNAL);
  end_descendants();
  _exit(0);
}
