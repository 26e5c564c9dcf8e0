#include "engine/observe/subject.h"

#include "engine/base/file.h"

#include <math.h>
#include <string.h>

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
