// The turn is the name of an abstract socket: it needs no file, and ends with its holder.
#include "tui/commands/doctor/turn.h"

#include "engine/launch/environment.h"
#include "engine/observe/membership.h"

#include <errno.h>
#include <math.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

// The node's first rank gets this start. And ranks that end together do not each take over.
static const double yielding_seconds = 1;
static const double retry_seconds = 0.1;
// A claim that fails again and again, though nobody answers, shows that no doctor holds the name.
enum { MOST_REFUSALS = 3 };

// NULL unless we are one of several ranks. An interactive shell's command stands for itself.
static const Launcher *launcher_of_ranks(const char *own) {
  const Launcher *launcher = launcher_of(own);
  return launcher && environment_number(own, launcher->ranks) != 1 &&
                 !environment_has(own, launcher->terminal)
             ? launcher
             : NULL;
}

bool turn_may_be_anothers(void) {
  const char *own = environment_own();
  const Launcher *launcher = launcher_of_ranks(own);
  return launcher && environment_number(own, launcher->local_rank) && launcher_rank(own);
}

// The name is the same for the doctors that can see each other's ranks.
static bool name_turn(struct sockaddr_un *address) {
  const char *own = environment_own();
  const Launcher *launcher = launcher_of_ranks(own);
  if (!launcher) return false;
  struct stat pid_namespace;
  int parent = own_launcher_pid();
  if (!parent || stat("/proc/self/ns/pid", &pid_namespace)) return false;
  snprintf(address->sun_path + 1, sizeof address->sun_path - 1, "numawhy %u %ju %d %.24s %.16s",
           getuid(), (uintmax_t)pid_namespace.st_ino, parent,
           environment_word(own, launcher->job).s, environment_word(own, launcher->step).s);
  return true;
}

static bool holder_is_ours(int connection) {
  struct ucred holder;
  return !getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &holder, &(socklen_t){sizeof holder}) &&
         holder.uid == geteuid();
}

static bool claim(int socket, const struct sockaddr_un *address) {
  return !bind(socket, (const struct sockaddr *)address, sizeof *address) &&
         !listen(socket, SOMAXCONN);
}

Turn turn_await(Child *child) {
  struct sockaddr_un address = {.sun_family = AF_UNIX};
  if (!name_turn(&address)) return TURN_ALONE;
  double claim_at = turn_may_be_anothers() ? clock_now() + yielding_seconds : 0;
  Turn turn = TURN_FIRST;
  for (int refusals = 0; refusals < MOST_REFUSALS;) {
    int line = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    bool connected = !connect(line, (struct sockaddr *)&address, sizeof address),
         held = connected || errno == EAGAIN, due = child->ended || clock_now() >= claim_at;
    if (connected && !holder_is_ours(line)) break;
    if (!held && due && claim(line, &address)) return turn;
    // The holder accepts no connection, so ours stays silent until the holder ends.
    if (connected) child_wait(child, line, INFINITY);
    close(line);
    refusals = held ? 0 : refusals + due;
    if (held) turn = TURN_LATER;
    if (!child_wait(child, -1, held ? yielding_seconds : retry_seconds) && turn == TURN_LATER)
      return TURN_NEVER;
  }
  return TURN_ALONE;
}
