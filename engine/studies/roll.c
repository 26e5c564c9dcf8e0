#include "engine/studies/roll.h"

#include "engine/launch/environment.h"
#include "engine/launch/launchers.h"

#include <stdlib.h>
#include <string.h>

// A step that only one look caught was so short that other hosts' looks may all have missed it.
enum { FEWEST_LOOKS = 2, MOST_LISTED = 8 };

// The ranks that one launcher started together.
typedef struct {
  const Launcher *launcher;
  Text job, step;
  int size;
  int *ranks, count;               // those that were seen, in order
  int recording, looks, last_look; // in the recording that last had it
  bool lasted;
} Step;

struct Roll {
  Step *steps;
  int step_count, looks;
};

Roll *roll_create(void) { return allocate(1, sizeof(Roll)); }

void roll_free(Roll *roll) {
  for (int i = 0; i < roll->step_count; i++) free(roll->steps[i].ranks);
  free(roll->steps);
  free(roll);
}

// Ranks that mpirun started through ssh do not know their job's id.
static Step *find_step(Roll *roll, const Step *wanted) {
  for (int i = roll->step_count; i--;) {
    Step *step = &roll->steps[i];
    if (step->launcher == wanted->launcher && step->size == wanted->size &&
        !strcmp(step->step.s, wanted->step.s) &&
        (!*step->job.s || !*wanted->job.s || !strcmp(step->job.s, wanted->job.s)))
      return step;
  }
  roll->steps = reallocate(roll->steps, roll->step_count + 1, sizeof(Step));
  roll->steps[roll->step_count] = *wanted;
  return &roll->steps[roll->step_count++];
}

static void add_rank(Step *step, int rank) {
  int low = 0;
  for (int high = step->count; low < high;) {
    int middle = (low + high) / 2;
    if (step->ranks[middle] == rank) return;
    if (step->ranks[middle] < rank)
      low = middle + 1;
    else
      high = middle;
  }
  step->ranks = reallocate(step->ranks, step->count + 1, sizeof(int));
  memmove(step->ranks + low + 1, step->ranks + low, (size_t)(step->count++ - low) * sizeof(int));
  step->ranks[low] = rank;
}

bool roll_add(Roll *roll, const Snapshot *look, int recording) {
  bool any = false;
  roll->looks++;
  EACH_PROCESS (process, look) {
    const char *environment = process->environment;
    const Launcher *launcher = process->target ? launcher_to_repeat(environment) : NULL;
    if (!launcher) continue;
    const Launcher *scheduler = scheduler_of(environment);
    int rank = environment_number(environment, launcher->rank),
        size = environment_number(environment, launcher->ranks);
    if (rank < 0 || rank >= size) continue;
    Step *step = find_step(
        roll, &(Step){.launcher = launcher,
                      .job = environment_word(environment, scheduler ? scheduler->job : NULL),
                      .step = environment_word(environment, launcher->step),
                      .size = size});
    add_rank(step, rank);
    if (step->recording != recording) step->looks = 0;
    step->looks += step->last_look != roll->looks;
    step->last_look = roll->looks;
    step->recording = recording;
    step->lasted |= step->looks >= FEWEST_LOOKS;
    int job_nodes = scheduler ? environment_number(environment, scheduler->job_node_count) : -1,
        step_nodes = environment_number(environment, launcher->step_node_count);
    any |= launcher_spans_nodes(environment) && (step_nodes < 0 || step_nodes >= job_nodes);
  }
  return any;
}

// "2, 8-15"
static Text missing_ranks(const Step *step) {
  Text list = {""};
  for (int i = 0, listed = 0; i <= step->count && listed <= MOST_LISTED; i++) {
    int first = i ? step->ranks[i - 1] + 1 : 0,
        last = (i < step->count ? step->ranks[i] : step->size) - 1;
    if (first > last) continue;
    Text range = first < last ? text("%d-%d", first, last) : text("%d", first);
    text_join(&list, ", ", listed++ < MOST_LISTED ? range.s : "...");
  }
  return list;
}

bool roll_report_missing(const Roll *roll, Notes *unseen) {
  bool any = false;
  for (const Step *step = roll->steps; step < roll->steps + roll->step_count; step++) {
    int missing = step->size - step->count;
    if (!missing || !step->lasted) continue;
    Text line = text("%s of the %s ranks", count_text(missing).s, count_text(step->size).s);
    if (*step->job.s) text_add(&line, " of job %.40s", step->job.s);
    if (*step->step.s) text_add(&line, ", step %.20s", step->step.s);
    text_add(&line, ": no recording has rank%s %s.", plural(missing), missing_ranks(step).s);
    notes_add(unseen, line);
    any = true;
  }
  return any;
}
