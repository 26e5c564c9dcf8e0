// A workload as something to run: kernels, arranged over a team.
#pragma once

#include "engine/workloads/common/lab.h"

// `state` is `state_size` zeroed bytes. All but the two steps run on the thread that owns the team.
// It needs `prepare`, `step`, `verify` and `release`; the others may be NULL.
typedef struct Executor {
  size_t state_size;
  // Makes the code that the settings name, unless that is done, before they are planned.
  // `messages` gets what a compiler has said, whether or not it has failed.
  bool (*build)(const Settings *settings, const atomic_bool *cancel, const char **messages,
                Error *error);
  bool (*prepare)(Lab *lab, void *state);
  // Runs on every worker at once. A barrier follows it.
  void (*step)(Worker *worker, void *state);
  GpuStep *launch; // the same step on a GPU
  // The work of the last `steps` steps, which is all of them since the last call, where the plan's
  // demand does not tell it.
  Work (*count)(void *state, int64_t steps);
  // Takes a step of its own, and checks it by arithmetic that the kernels have no part in.
  bool (*verify)(Lab *lab, void *state);
  void (*report)(const void *state, Snapshot *snapshot); // into its facts
  void (*release)(void *state);                          // also after a `prepare` that failed
  void (*free_kept)(void *kept); // the lab's, once a workload comes that has no use for it
  bool calls_only_level_1_blas;  // which needs none of a library's buffers
} Executor;

// The kernels that a plan's impl and isa name.
const Kernels *executor_kernels(const Plan *plan, Error *error);
// As `build`, for any workload. `cancel` may be NULL.
bool executor_build(const Settings *settings, const atomic_bool *cancel, const char **messages,
                    Error *error);

// These refuse, before anything runs, a bad file of data; and a BLAS library that will not do.
bool executor_check_data(const Settings *settings, Error *error);
bool executor_check_library(const Plan *plan, Error *error);
