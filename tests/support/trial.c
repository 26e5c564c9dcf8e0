#include "tests/support/trial.h"

#include "engine/control/experiment.h"
#include "engine/workloads/common/blas.h"

static Experiment *experiment;
static Snapshot *last;

static void discard(void *context, Snapshot *snapshot) {
  (void)context;
  snapshot_free(snapshot);
}

static void finish(void) { experiment_close(experiment); }

const Snapshot *trial_of(const Settings *settings) {
  static const atomic_bool never;
  if (!experiment) {
    blas_confine();
    experiment = experiment_open(this_machine(), &never, discard, NULL);
    atexit(finish);
  }
  experiment_start(experiment, settings, 0);
  while (experiment_phase(experiment) == PHASE_RUNNING && experiment_time(experiment, 2e-4) == 0)
    continue;
  if (experiment_phase(experiment) == PHASE_RUNNING) experiment_check(experiment);
  snapshot_free(last);
  return last = experiment_look(experiment);
}

const void *trial_state(void) { return experiment_state(experiment); }
void check_trial_again(void) { experiment_check(experiment); }

const Snapshot *verified_trial(const char *format, ...) {
  char words[1024];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(words, sizeof words, format, arguments);
  va_end(arguments);
  Settings settings = settings_of("%s", words);
  const Snapshot *snapshot = trial_of(&settings);
  check(snapshot->verified && headline_rate(settings_workload(&settings), &snapshot->rates) > 0,
        "%s: %s", words, snapshot->status.s);
  return snapshot;
}
