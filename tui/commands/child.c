#include "tui/commands/child.h"

#include "tui/display/glyphs.h"
#include "tui/display/signals.h"

#include <errno.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { EXIT_NOT_EXECUTABLE = 126, EXIT_NOT_FOUND = 127 };

static void become(char **program, int gate) {
  char go;
  prctl(PR_SET_PDEATHSIG, SIGKILL); // the one signal that cannot be relayed
  if (read(gate, &go, 1) != 1) _exit(EXIT_NOT_EXECUTABLE);
  execvp(program[0], program);
  int failure = errno;
  print_line(stderr, "numawhy: %s: %s", program[0], strerror(failure));
  send(gate, "", 1, 0); // a program that starts closes the gate instead
  _exit(failure == ENOENT ? EXIT_NOT_FOUND : EXIT_NOT_EXECUTABLE);
}

bool child_create(Child *child, char **program, Error *error) {
  sigset_t inherited_mask;
  struct sigaction inherited_action;
  child->relayed = signals_ending();
  sigaddset(&child->relayed, SIGURG);
  sigaddset(&child->relayed, SIGCHLD);
  sigprocmask(SIG_BLOCK, &child->relayed, &inherited_mask);
  sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &inherited_action);
  prctl(PR_SET_CHILD_SUBREAPER, 1); // so that what it leaves behind is still seen as its work
  int gate[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, gate) || (child->pid = fork()) < 0)
    return fail(error, "%s cannot be started: %s", program[0], strerror(errno));
  close(gate[!child->pid]);
  child->gate = gate[1];
  if (child->pid) return true;
  sigaction(SIGCHLD, &inherited_action, NULL);
  sigprocmask(SIG_SETMASK, &inherited_mask, NULL);
  become(program, gate[0]);
  return false;
}

bool child_release(Child *child, bool go) {
  bool started = go && write(child->gate, "", 1) == 1 && read(child->gate, &(char){0}, 1) <= 0;
  close(child->gate);
  if (!started) waitpid(child->pid, &child->status, 0);
  return started;
}

bool child_wait(void *context, double seconds) {
  Child *child = context;
  double deadline = clock_now() + seconds, left;
  while ((left = deadline - clock_now()) > 0) {
    for (int ended; (ended = waitpid(-1, &child->status, WNOHANG));)
      if (ended == child->pid || ended < 0) return false;
    siginfo_t signal;
    time_t whole = (time_t)left;
    int number = sigtimedwait(&child->relayed, &signal,
                              &(struct timespec){whole, (long)(1e9 * (left - (double)whole))});
    // Ctrl-C and Ctrl-\ come from the kernel, to the child as well as to us.
    bool typed = (number == SIGINT || number == SIGQUIT) && signal.si_code == SI_KERNEL;
    if (number > 0 && number != SIGCHLD && !typed) kill(child->pid, number);
  }
  return true;
}

int child_status(const Child *child) {
  if (WIFEXITED(child->status)) return WEXITSTATUS(child->status);
  fflush(NULL);
  signals_end_by(WTERMSIG(child->status));
}
