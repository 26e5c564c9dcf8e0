#include "engine/observe/subject.h"

#include "engine/base/file.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const double waking_load = 0.02;
enum { AWAKE_LOOKS = 4 };

bool subject_time(Subject *subject, double seconds_since_last) {
  double now = proc_cpu_seconds(subject->listed.pid);
  subject->load =
      now >= subject->cpu_seconds ? (now - subject->cpu_seconds) / seconds_since_last : NAN;
  subject->cpu_seconds = now;
  subject->awake_looks =
      subject->load >= waking_load ? AWAKE_LOOKS : MAX(subject->awake_looks - 1, 0);
  return subject->load != 0;
}

static void read_command(Subject *subject) {
  char *command = subject->command;
  FILE *file = fopen(text("/proc/%d/cmdline", subject->listed.pid).s, "re");
  size_t length = file ? fread(command, 1, COMMAND_SIZE - 1, file) : 0;
  if (file) fclose(file);
  if (length == COMMAND_SIZE - 1) memcpy(command + length - strlen("..."), "...", sizeof "...");
  while (length && !command[length - 1]) length--;
  command[length] = '\0';
  while (length--)
    if (!command[length] || command[length] == '\n') command[length] = ' ';
}

void subject_describe(Subject *subject) {
  char state = subject->listed.stat.state;
  if (state == 'R' || state == 'D') subject->awake_looks = AWAKE_LOOKS;
  // One that is blocked may hold the lock on its memory, where its arguments are.
  if (state != 'D' && (subject->fresh || subject->awake_looks || !*subject->command))
    read_command(subject);
  IdSet mask;
  char *list = proc_read_mask(subject->listed.pid, &mask) ? idset_list(&mask) : NULL;
  subject->mask = list ? text_intern(list) : NULL;
  free(list);
}

bool subject_pages_are_current(const Subject *subject) {
  double bytes = subject->view.anonymous_bytes;
  return fabs(bytes - subject->located_bytes) <= 0.1 * bytes;
}

// None of its threads counts as busy, though one wanted a CPU for most of the time.
static bool is_held_up(const Snapshot *threads, const ProcessView *process) {
  bool held_up = false;
  EACH_THREAD (thread, threads, process)
    held_up |= !isnan(thread->demand) && thread->waiting >= NOTABLE_LOAD &&
               thread->running + thread->waiting >= BUSY_DEMAND;
  return held_up && !process->busy_count;
}

// As by `docker pause`. Version 2 of cgroups says so; under version 1, only the process's wait
// does.
static bool is_frozen(const Subject *subject) {
  const char *group = subject->view.cgroups.of[CONTROLLER_PRESSURE].directory;
  char content[128];
  if (subject->listed.stat.state == 'D')
    return file_peek(text("/proc/%d", subject->view.pid).s, "wchan", content, sizeof content) &&
           strstr(content, "refrigerator");
  return subject->notable && group && file_peek(group, "cgroup.events", content, sizeof content) &&
         keyed_number(content, "frozen") == 1;
}

// A tracer stops a process again and again, and it still gets its work done.
static bool is_stopped(const Subject *subject) {
  char state = subject->listed.stat.state;
  return state == 'T' || (subject->idle_looks && (state == 't' || is_frozen(subject)));
}

unsigned subject_gaps(const Machine *machine, const Subject *subject, const Snapshot *threads) {
  const ProcessView *view = &subject->view;
  unsigned gaps = 0;
  if (subject->environment_hidden) gaps |= GAP_ENVIRONMENT;
  if (subject->pages_hidden) gaps |= GAP_PAGES;
  if (subject->gpus_hidden) gaps |= GAP_GPUS;
  if (is_stopped(subject)) gaps |= GAP_STOPPED;
  if (is_held_up(threads, view)) gaps |= GAP_HELD_UP;
  if (!view->busy_count) return gaps;
  // A short-lived process may have ended before its pages could be read.
  if (!subject->pages_hidden && isnan(view->node_bytes[0]) &&
      !threads->threads[view->first_thread].short_lived)
    gaps |= GAP_UNREAD_PAGES;
  if (machine->node_count > 1 && !(gaps & (GAP_PAGES | GAP_UNREAD_PAGES)) && !view->steady &&
      view->anonymous_bytes >= NOTABLE_BYTES)
    gaps |= GAP_GROWING_PAGES;
  if (machine->sandboxed) gaps |= GAP_CPUS;
  if (!view->allocation_known) gaps |= GAP_ALLOCATION;
  if (isnan(threads->threads[view->first_thread].waiting)) gaps |= GAP_WAITS;
  return gaps;
}
