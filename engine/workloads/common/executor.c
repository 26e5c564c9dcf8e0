#include "engine/workloads/common/executor.h"

#include "engine/workloads/common/blas.h"

const Kernels *executor_kernels(const Plan *plan, Error *error) {
  if (plan->impl == IMPL_BLAS && !plan->gpu.mode) return blas_kernels(plan, error);
  return plan->impl == IMPL_PLAIN ? kernels_plain(plan->type) : kernels_for(plan->isa, plan->type);
}

bool executor_build(const Settings *settings, const atomic_bool *cancel, const char **messages,
                    Error *error) {
  static const atomic_bool never;
  const Executor *executor = settings_workload(settings)->executor;
  *messages = NULL;
  return !executor->build || executor->build(settings, cancel ? cancel : &never, messages, error);
}

bool executor_check_data(const Settings *settings, Error *error) {
  EACH_KNOB (knob) {
    bool names_file = knobs[knob].check_file && settings_choice(settings, knob) < 0;
    if (names_file && knob_applies(knob, settings_workload(settings)) &&
        !knobs[knob].check_file(settings_get(settings, knob), error))
      return false;
  }
  return true;
}

bool executor_check_library(const Plan *plan, Error *error) {
  Plan least = *plan;
  if (plan->chose_threads) least.threads = 1; // a trial takes as many as the library can serve
  return executor_kernels(&least, error);
}
