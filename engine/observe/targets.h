// Which processes the user means. Their descendants are meant too, and so are the tasks of any
// launcher among them.
#pragma once

#include "engine/launch/keeper.h"
#include "engine/observe/census.h"

typedef struct {
  int count;
  Listed *roots;    // which must last as long as the targets are in use
  int supervisor;   // a process whose children are meant, but not itself; or 0
  bool our_step;    // all the ranks that our own srun or mpirun has started on this node
  const char *jobs; // a scheduler's ids, with commas between; or NULL
  // These two survey a node: its processes are grouped into jobs.
  const char *users; // numbers, with commas between; or NULL
  bool everyone;
  bool only_awake; // the others are listed, but their threads are not read
} Targets;

static inline bool targets_survey(const Targets *targets) {
  return targets->users || targets->everyone;
}
static inline bool targets_named(const Targets *targets) {
  return targets->count || targets->supervisor || targets->jobs || targets_survey(targets);
}

// All of this user's processes.
Targets targets_of_ours(void);

// Adds the process with a pid, or those with a name: our own if there are any, or else anyone's.
// The caller frees `roots`.
bool targets_find(Targets *targets, const Census *census, const char *pid_or_name, Error *error);
// These add a job or a user, unless it has no process here.
bool targets_find_job(Targets *targets, const Census *census, const char *id, Error *error);
bool targets_find_user(Targets *targets, const Census *census, const char *name, Error *error);

// "4711 is also a job on this node: ...", if a pid names none of our processes. Else empty.
Text targets_job_hint(const Census *census, const char *pid);
