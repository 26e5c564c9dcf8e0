#include "tui/commands/doctor/witness.h"

#include "engine/observe/targets.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

// Each byte that it sends is the number of a signal, or this answer to a question.
enum { NOTHING_MORE = 0, ANSWER_PATIENCE_MS = 2000 };

// So that pkill, with or without -f, takes it for the job's process and not for the doctor's.
static void take_another_name(char **program) {
  static const char title[] = "witness";
  prctl(PR_SET_NAME, HELPER_PROCESS);
  memset(program_invocation_name, ' ', (size_t)(program[0] - program_invocation_name));
  memcpy(program_invocation_name, title, sizeof title - 1);
}

static void tell(int socket, unsigned number) { send(socket, &(uint8_t){(uint8_t)number}, 1, 0); }

__attribute__((noreturn)) static void testify(int socket) {
  sigset_t all;
  sigfillset(&all);
  for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++) close(stream);
  struct pollfd sources[] = {{.fd = socket, .events = POLLIN},
                             {.fd = signalfd(-1, &all, SFD_NONBLOCK), .events = POLLIN}};
  for (;;) {
    poll(sources, COUNT_OF(sources), -1);
    bool asked = sources[0].revents;
    if (asked && read(socket, &(char){0}, 1) != 1) _exit(0);
    for (struct signalfd_siginfo signal; read(sources[1].fd, &signal, sizeof signal) > 0;)
      tell(socket, signal.ssi_signo);
    if (asked) tell(socket, NOTHING_MORE);
  }
}

bool witness_start(Witness *witness, char **program) {
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends)) return false;
  int pid = fork();
  close(ends[!pid]);
  if (!pid) {
    take_another_name(program);
    testify(ends[0]);
  }
  *witness = (Witness){.pid = MAX(pid, 0), .socket = ends[1]};
  return pid > 0;
}

// Returns the byte, or -1 if none has come in that time.
static int hear_one(Witness *witness, int milliseconds) {
  uint8_t number;
  struct pollfd news = {.fd = witness->socket, .events = POLLIN};
  if (witness->socket < 0 || poll(&news, 1, milliseconds) <= 0) return -1;
  if (read(witness->socket, &number, 1) != 1) {
    close(witness->socket);
    witness->socket = -1;
    return -1;
  }
  witness->heard[number]++;
  return number;
}

void witness_listen(Witness *witness) {
  while (hear_one(witness, 0) >= 0) continue;
}

void witness_catch_up(Witness *witness) {
  if (send(witness->socket, "", 1, MSG_NOSIGNAL | MSG_DONTWAIT) != 1) return;
  while (hear_one(witness, ANSWER_PATIENCE_MS) > NOTHING_MORE) continue;
}

bool witness_take(Witness *witness, int number) {
  if (!witness->heard[number]) return false;
  witness->heard[number]--;
  return true;
}

void witness_dismiss(Witness *witness) {
  if (!witness->pid) return;
  kill(witness->pid, SIGKILL);
  waitpid(witness->pid, NULL, 0);
  witness->pid = 0;
}
