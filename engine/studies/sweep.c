#include "engine/studies/sweep.h"

#include "engine/base/series.h"
#include "engine/runtime/ranks.h"
#include "engine/studies/job.h"
#include "engine/studies/job_report.h"
#include "engine/workloads/executor.h"

#include <math.h>
#include <stdlib.h>

bool sweep_check(const Machine *machine, const Sweep *sweep, Error *error) {
  Plan plan;
  const char *checked_mesh = NULL;
  for (int i = 0; i < sweep->combinations; i++) {
    Settings settings = sweep_combination(sweep, i);
    if (!plan_make(machine, &settings, &plan, error))
      return sweep_varies(sweep, KNOB_WORKLOAD) &&
             fail(error, "%s: %s", settings_get(&settings, KNOB_WORKLOAD), error->text);
    if (plan.matrix.path == checked_mesh || sweep->combinations * rank_count() == 1)
      plan.matrix.path = NULL; // it need not be read once more
    else
      checked_mesh = plan.matrix.path;
    if (!executor_check_files(&plan, error)) return false;
  }
  return true;
}

typedef struct {
  Progress *progress;
  void *context;
  int done;
  const Machine *machine;
  Snapshot *placement; // of all the ranks, if there are several
  Results *results;
  Snapshot **interim; // the place of a result that is in its first round, or NULL
} Listener;

// An hour's measurement that is interrupted after 59 minutes is still a measurement.
static void keep_interim(const Listener *listener, Snapshot *snapshot) {
  if (!listener->interim || snapshot->phase != PHASE_RUNNING || !snapshot->verified ||
      isnan(snapshot->rates.gbs))
    return;
  notes_add(&snapshot->notes, text("The last measurement was interrupted: it is shorter than "
                                   "--time, and its result was checked only at its start."));
  snapshot->interrupted = true;
  pthread_mutex_lock(&listener->results->lock);
  snapshot_free(*listener->interim);
  *listener->interim = snapshot_hold(snapshot);
  pthread_mutex_unlock(&listener->results->lock);
}

static void tell(const Listener *listener, Snapshot *snapshot) {
  if (listener->progress) listener->progress(listener->context, listener->done, snapshot);
  keep_interim(listener, snapshot);
  snapshot_free(snapshot);
}

// One rank's rate is not the job's.
static void pass_on(void *context, Snapshot *snapshot) {
  if (rank_count() > 1 && snapshot->phase == PHASE_RUNNING)
    snapshot_free(snapshot);
  else
    tell(context, snapshot);
}

// A rank that was refused ends the job, so it meets no one again.
static Snapshot *look(Experiment *experiment, const Listener *listener) {
  Snapshot *snapshot = experiment_look(experiment);
  if (listener->placement && snapshot->phase != PHASE_REFUSED)
    job_combine(listener->machine, snapshot, &listener->placement->findings);
  return snapshot;
}

static Snapshot *measure(Experiment *experiment, const Settings *settings, double seconds,
                         const atomic_bool *cancel, const Listener *listener) {
  // Twenty timings; but none so short that it could fall between two throttled periods of a quota.
  double each = fmax(seconds / 20, fmin(0.1, seconds / 4));
  experiment_start(experiment, settings, (unsigned)listener->done + 1);
  while (experiment_phase(experiment) == PHASE_RUNNING && !*cancel &&
         experiment_time(experiment, each) < seconds - each / 2)
    if (listener->placement) tell(listener, look(experiment, listener));
  if (experiment_phase(experiment) != PHASE_RUNNING) return look(experiment, listener);
  Snapshot *measured = look(experiment, listener);
  experiment_check(experiment);
  if (experiment_phase(experiment) == PHASE_RUNNING) return measured;
  snapshot_free(measured);
  return look(experiment, listener);
}

Snapshot *sweep_measure(Experiment *experiment, const Settings *settings, double seconds,
                        const atomic_bool *cancel) {
  return measure(experiment, settings, seconds, cancel, &(Listener){0});
}

typedef enum { FIGURE_GBS, FIGURE_GFLOPS, FIGURE_STEP, FIGURE_SETUP, FIGURE_COUNT } Figure;

// The rounds of one combination.
typedef struct {
  double *figures[FIGURE_COUNT]; // by round
  double kept_gbs;               // of the round whose snapshot stands for all
} Rounds;

// Returns the snapshot to keep: one that failed, or else the nearer to the median, so that its
// explanation fits the figures. Those become the medians so far.
static Snapshot *fold(Rounds *rounds, int round, Snapshot *kept, Snapshot *fresh) {
  double own[FIGURE_COUNT] = {fresh->rates.gbs, fresh->rates.gflops, fresh->rates.step_seconds,
                              fresh->setup_seconds};
  Summary all[FIGURE_COUNT];
  for (int i = 0; i < FIGURE_COUNT; i++) {
    rounds->figures[i] = reallocate(rounds->figures[i], round + 1, sizeof(double));
    rounds->figures[i][round] = own[i];
    all[i] = summarise(rounds->figures[i], round + 1);
  }
  double median = all[FIGURE_GBS].median;
  bool keep = kept && (!kept->verified ||
                       fabs(rounds->kept_gbs - median) < fabs(fresh->rates.gbs - median));
  snapshot_free(keep ? fresh : kept);
  if (!keep) rounds->kept_gbs = own[FIGURE_GBS];
  Snapshot *result = keep ? kept : fresh;
  if (!round || !result->verified) return result;
  result->rates =
      (Rates){median, all[FIGURE_GFLOPS].median, all[FIGURE_STEP].median, all[FIGURE_GBS].spread};
  result->setup_seconds = all[FIGURE_SETUP].median;
  return result;
}

// Takes over the snapshot that ends a measurement.
static void keep_result(const Listener *listener, const Sweep *sweep, Rounds *rounds,
                        Snapshot *fresh) {
  int index = listener->done % sweep->combinations, round = listener->done / sweep->combinations;
  Results *results = listener->results;
  // Findings are large, and a result shows only those on ranks.
  if (!fresh->rank_count) findings_free(&fresh->findings);
  pthread_mutex_lock(&results->lock);
  if (!round) {
    snapshot_free(results->list[index]);
    results->list[index] = NULL;
  }
  if (fresh->phase == PHASE_REFUSED) {
    snapshot_free(fresh);
  } else {
    results->list[index] = fold(&rounds[index], round, results->list[index], fresh);
    results->list[index]->interrupted = round + 1 < sweep->rounds;
    results->finished++;
  }
  pthread_mutex_unlock(&results->lock);
}

bool sweep_run(const Machine *machine, const Sweep *sweep, const atomic_bool *cancel,
               Results *results, Progress *progress, void *context, Error *error) {
  Listener listener = {
      .progress = progress, .context = context, .machine = machine, .results = results};
  Experiment *experiment = experiment_open(machine, cancel, pass_on, &listener);
  Rounds *rounds = allocate(sweep->combinations, sizeof *rounds);
  bool going = true;
  for (; going && !*cancel && listener.done < sweep->rounds * sweep->combinations;
       listener.done++) {
    int index = listener.done % sweep->combinations;
    Settings settings = sweep_combination(sweep, index);
    listener.interim = listener.done == index ? &results->list[index] : NULL;
    if (rank_count() > 1) {
      job_agree_on_size(machine, &settings);
      listener.placement = job_examine(machine, &settings);
      tell(&listener, snapshot_hold(listener.placement));
    }
    Snapshot *fresh = measure(experiment, &settings, sweep->seconds, cancel, &listener);
    snapshot_free(listener.placement);
    if (*cancel && fresh->phase != PHASE_FAILED) { // its last check may have been cut short
      snapshot_free(fresh);
      break;
    }
    if (progress) progress(context, listener.done, fresh);
    going = fresh->phase != PHASE_REFUSED;
    if (!going) error_set(error, "%s", fresh->status.s);
    keep_result(&listener, sweep, rounds, fresh);
  }
  for (int i = 0; i < sweep->combinations * FIGURE_COUNT; i++)
    free(rounds[i / FIGURE_COUNT].figures[i % FIGURE_COUNT]);
  free(rounds);
  experiment_close(experiment);
  return going;
}
