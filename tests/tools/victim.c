// A job for the doctor to look at. Each argument is a setting or a thread; the first thread is
// main.
//
//   memory=MIB   main fills so much before any other thread starts, and busy threads read it
//   seconds=S    exit after so long         name=TEXT   the name of the process and its threads
//   idle=N       so many more that sleep    map=FILE    map all of a file, as a library is
//   maps=N       so many small mappings copies=N    so many children that sleep
//   KIND[@CPUS]  busy; sleep; burst (a tenth of the time); step (briefly, with the others of its
//                kind); churn (starts and ends threads); pulse (a tenth of the time, ahead of
//                other threads; only root may)
#include "engine/base/idset.h"
#include "tests/tools/ready.h"

#include <err.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

static volatile char *memory;
static size_t memory_bytes;
static pthread_barrier_t steppers;
static atomic_int unsettled; // threads that are not yet on their CPUs

static void work_for(double seconds) {
  static _Thread_local size_t at;
  for (double end = clock_of_thread() + seconds; clock_of_thread() < end;)
    for (int i = 0; i < 1000 && memory_bytes; i++, at = (at + 4096) % memory_bytes)
      (void)memory[at];
}

static void go_to(const IdSet *cpus) {
  if (idset_count(cpus) && sched_setaffinity(0, sizeof *cpus, (const cpu_set_t *)cpus))
    err(1, "sched_setaffinity");
}

// It never waits, and goes by the wall clock: a guest's stalls then hardly change its share.
static void pulse(void) {
  if (sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){.sched_priority = 1}))
    err(1, "sched_setscheduler");
  for (double end = clock_now() + 0.025; clock_now() < end;) continue;
  usleep(225000);
}

static void *do_nothing(void *argument) { return argument; }

static void *sleep_for_ever(void *argument) {
  while (pause()) continue;
  return argument;
}

static void *act(void *argument) {
  const char *at = strchr(argument, '@');
  Text kind = text("%.*s", (int)strcspn(argument, "@"), (char *)argument);
  IdSet cpus = {0};
  if (at && !idset_parse(at + 1, &cpus)) errx(2, "bad CPUs in %s", (char *)argument);
  go_to(&cpus);
  if (!--unsettled) say_ready();
  if (!strcmp(kind.s, "sleep")) return sleep_for_ever(NULL);
  for (pthread_t thread;;) {
    if (!strcmp(kind.s, "burst")) usleep(7000);
    if (!strcmp(kind.s, "pulse")) pulse();
    if (!strcmp(kind.s, "step")) usleep(6000), pthread_barrier_wait(&steppers);
    if (!strcmp(kind.s, "churn") && !pthread_create(&thread, NULL, do_nothing, NULL))
      while (pthread_tryjoin_np(thread, NULL)) work_for(0.001); // a join would sleep, under load
    work_for(0.001);
  }
}

static void *exit_later(void *seconds) {
  usleep((useconds_t)(1e6 * strtod(seconds, NULL)));
  _exit(0);
}

static void start(void *(*body)(void *), char *argument) {
  pthread_t thread;
  if (pthread_create(&thread, NULL, body, argument)) errx(1, "no more threads");
}

static void fork_sleepers(long count) {
  for (int parent = getpid(); count > 0; count--) {
    int child = fork();
    if (child < 0) err(1, "fork");
    if (child) continue;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() == parent) sleep_for_ever(NULL);
    _exit(0);
  }
}

static void fill(const char *mebibytes) {
  size_t bytes = strtoul(mebibytes, NULL, 10) * MIB;
  char *fresh = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (fresh == MAP_FAILED) err(1, "mmap");
  for (size_t at = 0; at < bytes; at += 4096) fresh[at] = 1;
  memory = fresh;
  memory_bytes = bytes;
}

static void map(const char *path) {
  int file = open(path, O_RDONLY);
  if (mmap(NULL, (size_t)lseek(file, 0, SEEK_END), PROT_READ, MAP_PRIVATE | MAP_POPULATE, file,
           0) == MAP_FAILED)
    err(1, "%s", path);
}

int main(int argc, char **argv) {
  unsigned stepping = 0;
  for (int i = 1; i < argc; i++) {
    stepping += !strncmp(argv[i], "step", 4);
    unsettled += !strchr(argv[i], '=');
  }
  pthread_barrier_init(&steppers, NULL, MAX(stepping, 1));
  char *own = NULL;
  IdSet home = {0}, inherited;
  sched_getaffinity(0, sizeof inherited, (cpu_set_t *)&inherited);
  for (int i = 1; i < argc; i++) {
    char *value = strchr(argv[i], '=');
    if (!strncmp(argv[i], "memory=", 7)) { // "memory=96@0" fills it from CPU 0
      if (strchr(value, '@') && idset_parse(strchr(value, '@') + 1, &home)) go_to(&home);
      fill(value + 1);
      go_to(&inherited);
    }
    if (!strncmp(argv[i], "map=", 4)) map(value + 1);
    for (long n = strncmp(argv[i], "maps=", 5) != 0 ? 0 : strtol(value + 1, NULL, 10); n > 0;
         n--) // unlike neighbours do not merge
      if (mmap(NULL, 1, n % 2 ? PROT_READ : PROT_READ | PROT_WRITE,
               MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0) == MAP_FAILED)
        err(1, "mmap");
    if (!strncmp(argv[i], "name=", 5)) prctl(PR_SET_NAME, value + 1);
    if (!strncmp(argv[i], "copies=", 7)) fork_sleepers(strtol(value + 1, NULL, 10));
    if (!strncmp(argv[i], "seconds=", 8)) start(exit_later, value + 1);
    for (long n = strncmp(argv[i], "idle=", 5) != 0 ? 0 : strtol(value + 1, NULL, 10); n > 0; n--)
      start(sleep_for_ever, NULL);
    if (!value && own) start(act, argv[i]);
    if (!value && !own) own = argv[i];
  }
  if (own) act(own);
  say_ready();
  sleep_for_ever(NULL);
  return 0;
}
