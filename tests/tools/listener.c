// Prints the number of each signal that it gets, until SIGRTMAX ends it with status 7.
// With the argument "apart" it first moves to a process group of its own, as timeout does.
#include "tests/tools/ready.h"

#include <signal.h>
#include <unistd.h>

int main(int argc, char **argv) {
  (void)argv;
  sigset_t all;
  sigfillset(&all);
  sigprocmask(SIG_BLOCK, &all, NULL);
  if (argc > 1) setpgid(0, 0);
  say_ready();
  for (int number; (number = sigwaitinfo(&all, NULL)) != SIGRTMAX;)
    if (number > 0) dprintf(STDOUT_FILENO, "%d ", number);
  return 7;
}
