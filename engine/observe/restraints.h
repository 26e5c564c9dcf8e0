// How the processes' cgroups hold them back: by a CPU quota, or by a lack of memory. Each group's
// counters are read once in a look, however many processes are in it.
#pragma once

#include "engine/snapshot/snapshot.h"

// It begins as zeros.
typedef struct {
  int count;
  struct FollowedGroup *groups;
} Restraints;

// Sets what a process's view has of quotas and memory limits. Its threads are in `threads`, whose
// time tells one look from the next.
void restraints_look(Restraints *restraints, const Snapshot *threads, ProcessView *process);
// For a process that is passed over in a look.
void restraints_forget_stall(ProcessView *process);
// Leaves it as it began.
void restraints_free(Restraints *restraints);
