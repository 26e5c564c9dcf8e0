// What a workload runs in: a plan, a team, and the arrays whose pages are observed.
#pragma once

#include "engine/runtime/loop.h"
#include "engine/runtime/team.h"
#include "engine/workloads/common/offload.h"

typedef struct {
  const Machine *machine;
  const Plan *plan;
  Team *team;
  Offload *offload; // NULL unless the work is on a GPU
  Supervisor supervisor;

  Region *arrays[MOST_ARRAYS]; // their owners free them
  int array_count, filled_count;
  void *kept; // what is so slow to make that it outlives a trial; see the executor's `free_kept`

  const char *activity;
  double activity_began;
  int64_t steps_expected; // 0 if that is not known
  _Atomic int64_t steps_done;
  Error error; // why a function of the lab or of an executor gave false, unless it was cancelled
} Lab;

// Names what is being done. Workers add to `steps_done` as they go.
void lab_announce(Lab *lab, const char *activity, int64_t steps);

// What is available now, but no more than this rank's share of a host.
FreeMemory lab_free_memory(const Lab *lab);
// Refuses data, with the plan's workspace, that does not fit into the memory that is available now.
bool lab_has_room(Lab *lab, double bytes);
// Maps an array of the experiment's data, untouched.
Region *lab_array(Lab *lab, const char *name, int64_t bytes);
// The plan's schedule over the whole team.
LoopShape lab_loop_shape(const Lab *lab, int64_t unit, int64_t longest);

// One step, by the team or on the GPU. The host can then read its results.
bool lab_step(Lab *lab, Job *step, GpuStep *launch, void *state);
// Runs a job that uses the GPU, on the first worker alone. The others sleep.
bool lab_drive(Lab *lab, Job *job, void *context);

typedef void Fill(void *context, Range range);

// First touch of the arrays that are new. Calls `fill` for all of [0, count), on the threads and
// under the memory policy that the plan names. A worker's member number in the loop is its
// position.
bool lab_fill(Lab *lab, LoopShape shape, int64_t count, Fill *fill, void *context);
// The same for data that is moved there, and whose old pages are freed on the way.
bool lab_move(Lab *lab, LoopShape shape, int64_t count, Fill *move, void *context);
