#include "engine/launch/execution.h"

#include "engine/base/thread.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <termios.h>
#include <unistd.h>

// The program's three streams, the gate at which it waits, and the line to its keeper.
enum { GATE = STDERR_FILENO + 1, KEEPER, CHANNEL_COUNT };
enum { EXIT_NOT_RUN = 127 };

struct Execution {
  const char *name;
  int keeper, pid;
  int ours[CHANNEL_COUNT]; // our ends, but for that of the input
  Feed feed;
  Transcript *transcript;
  pthread_t thread; // which serves the streams
  int stop[2];      // a pipe, which is closed to end that
  bool served, ended;
  double began;
  RunTotals totals;
};

static void close_all(const int *descriptors, int count) {
  for (int i = 0; i < count; i++)
    if (descriptors[i] >= 0) close(descriptors[i]);
}

static bool open_terminal(int *ours, int *theirs) {
  char name[64];
  struct termios modes;
  *ours = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC);
  if (*ours < 0 || unlockpt(*ours) || ptsname_r(*ours, name, sizeof name)) return false;
  *theirs = open(name, O_RDWR | O_NOCTTY | O_CLOEXEC);
  if (*theirs < 0 || tcgetattr(*theirs, &modes)) return false;
  cfmakeraw(&modes);
  return !tcsetattr(*theirs, TCSANOW, &modes);
}

static bool open_channels(Execution *execution, const Surroundings *surroundings, int *theirs) {
  int *ours = execution->ours;
  theirs[STDIN_FILENO] = surroundings->input ? feed_open(&execution->feed, surroundings->input)
                                             : open("/dev/null", O_RDONLY | O_CLOEXEC);
  if (theirs[STDIN_FILENO] < 0 || pipe2(execution->stop, O_CLOEXEC)) return false;
  int channel = STDOUT_FILENO;
  if (surroundings->line_by_line) {
    if (!open_terminal(&ours[STDOUT_FILENO], &theirs[STDOUT_FILENO])) return false;
    theirs[STDERR_FILENO] = fcntl(theirs[STDOUT_FILENO], F_DUPFD_CLOEXEC, 0);
    channel = GATE;
  }
  for (int ends[2]; channel < CHANNEL_COUNT; channel++) {
    if (channel < GATE ? pipe2(ends, O_CLOEXEC)
                       : socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
      return false;
    ours[channel] = ends[0];
    theirs[channel] = ends[1];
  }
  return true;
}

__attribute__((noreturn)) static void become(const Launch *launch, const Surroundings *surroundings,
                                             const int *theirs) {
  bool equipped;
  sigset_t none;
  setpgid(0, 0);
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  for (int stream = STDIN_FILENO; stream < GATE; stream++) dup2(theirs[stream], stream);
  if (read(theirs[GATE], &equipped, 1) != 1) _exit(EXIT_NOT_RUN);
  if (equipped) surroundings->equip(surroundings->equipment);
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, NULL);
  launch_exec(launch);
  send(theirs[GATE], &errno, sizeof errno, MSG_NOSIGNAL); // one that starts closes the gate instead
  _exit(EXIT_NOT_RUN);
}

__attribute__((noreturn)) static void keep(const Execution *execution, const Launch *launch,
                                           const Surroundings *surroundings, const int *theirs) {
  keeper_begin();
  close_all(execution->ours, CHANNEL_COUNT);
  close_all((int[]){execution->feed.pipe, execution->stop[0], execution->stop[1]}, 3);
  int pid = fork();
  if (pid < 0) _exit(EXIT_NOT_RUN);
  if (!pid) become(launch, surroundings, theirs);
  close_all(theirs, KEEPER);
  keeper_serve(theirs[KEEPER], pid);
}

// False at the stream's end.
static bool read_output(Execution *execution, int stream) {
  char chunk[16 * KIB];
  ssize_t count = read(execution->ours[STDOUT_FILENO + stream], chunk, sizeof chunk);
  if (count > 0) transcript_add(execution->transcript, stream, chunk, (size_t)count);
  return count > 0;
}

static void *serve_streams(void *context) {
  enum { FEED = STREAM_COUNT, STOP, SOURCE_COUNT };
  Execution *execution = context;
  struct pollfd sources[SOURCE_COUNT] = {{execution->ours[STDOUT_FILENO], POLLIN},
                                         {execution->ours[STDERR_FILENO], POLLIN},
                                         [STOP] = {execution->stop[0], POLLIN}};
  for (bool had_output = true; had_output || !sources[STOP].revents;) {
    sources[FEED] = feed_need(&execution->feed);
    poll(sources, SOURCE_COUNT, -1);
    had_output = sources[0].revents || sources[1].revents;
    for (int stream = 0; stream < STREAM_COUNT; stream++)
      if (sources[stream].revents && !read_output(execution, stream)) sources[stream].fd = -1;
    if (sources[FEED].revents) feed_advance(&execution->feed);
  }
  for (int stream = 0; stream < STREAM_COUNT; stream++)
    transcript_end(execution->transcript, stream);
  return NULL;
}

// Returns an error number, or 0.
static int start(Execution *execution, const Launch *launch, const Surroundings *surroundings) {
  int theirs[CHANNEL_COUNT];
  memset(theirs, -1, sizeof theirs);
  execution->keeper = open_channels(execution, surroundings, theirs) ? fork() : -1;
  if (!execution->keeper) keep(execution, launch, surroundings, theirs);
  int failure = execution->keeper < 0 ? errno : 0;
  close_all(theirs, CHANNEL_COUNT);
  if (failure) return failure;
  if (recv(execution->ours[KEEPER], &execution->pid, sizeof execution->pid, MSG_WAITALL) <= 0)
    return EAGAIN;
  failure = thread_start(&execution->thread, serve_streams, execution);
  execution->served = !failure;
  return failure;
}

Execution *execution_create(const Launch *launch, const Surroundings *surroundings, Error *error) {
  Execution *execution = allocate(1, sizeof *execution);
  *execution = (Execution){.name = launch_command(launch),
                           .feed.pipe = -1,
                           .transcript = surroundings->transcript,
                           .stop = {-1, -1}};
  memset(execution->ours, -1, sizeof execution->ours);
  int failure = start(execution, launch, surroundings);
  if (!failure) return execution;
  error_set(error, "%s cannot be started: %s", execution->name, strerror(failure));
  execution_free(execution);
  return NULL;
}

int execution_pid(const Execution *execution) { return execution->pid; }
int execution_keeper(const Execution *execution) { return execution->keeper; }

bool execution_admit(Execution *execution, bool equipped, Error *error) {
  int failure = 0;
  execution->began = clock_now();
  send(execution->ours[GATE], &equipped, 1, MSG_NOSIGNAL);
  recv(execution->ours[GATE], &failure, sizeof failure, MSG_WAITALL);
  return !failure || fail(error, "%s: %s", execution->name, strerror(failure));
}

const RunTotals *execution_wait(Execution *execution, double seconds) {
  RunTotals *totals = &execution->totals;
  struct pollfd news = {execution->ours[KEEPER], POLLIN};
  if (!execution->ended && poll(&news, 1, (int)ceil(1e3 * CLAMP(seconds, 0, 1e5))) > 0) {
    // Unless its keeper tells, that was killed, and the program with it.
    *totals = (RunTotals){.wall_seconds = clock_now(), .status = STATUS_BY_SIGNAL + SIGKILL};
    recv(news.fd, totals, sizeof *totals, MSG_WAITALL);
    totals->wall_seconds -= execution->began;
    execution->ended = true;
  }
  return execution->ended ? totals : NULL;
}

double execution_age(const Execution *execution) {
  return execution->ended ? execution->totals.wall_seconds : clock_now() - execution->began;
}

void execution_free(Execution *execution) {
  if (!execution) return;
  close_all(execution->ours + GATE, CHANNEL_COUNT - GATE);
  if (execution->keeper > 0) waitpid(execution->keeper, NULL, 0);
  close_all(execution->stop + 1, 1);
  if (execution->served) pthread_join(execution->thread, NULL);
  close_all(execution->stop, 1);
  close_all(execution->ours, GATE);
  if (execution->feed.input) feed_close(&execution->feed);
  free(execution);
}
