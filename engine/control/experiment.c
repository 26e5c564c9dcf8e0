#include "engine/control/experiment.h"

#include "engine/control/load.h"
#include "engine/control/stopwatch.h"
#include "engine/observe/gpus.h"
#include "engine/observe/look.h"
#include "engine/observe/pages.h"
#include "engine/observe/restraints.h"
#include "engine/observe/tallies.h"
#include "engine/reasons/explain.h"
#include "engine/runtime/ranks.h"
#include "engine/workloads/common/blas.h"

#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const double report_interval_seconds = 0.18, load_lasts_seconds = 1;

struct Experiment {
  Lab lab;
  Plan plan;
  Phase phase;
  unsigned trial;
  const Executor *executor, *stand_in;
  void *state;          // NULL unless the data is in place
  const char *messages; // of its build
  bool passed;          // its check, or its first step where it has none
  double setup_seconds;
  Stopwatch stopwatch;
  int timings_reported;
  double *load, load_expires; // of other work, before a trial
  int claims;

  Observer *observer;
  Gpus *gpus;
  Cgroups cgroups;
  Restraints restraints;
  Tallies *tallies;
  PageSurvey pages;
  Publish *publish;
  void *context;
  double next_report;
};

static void describe_trial(Experiment *experiment, Snapshot *snapshot) {
  const Lab *lab = &experiment->lab;
  if (lab->offload) snapshot->offload = offload_facts(lab->offload);
  snapshot->verified = experiment->passed && !experiment->plan.unchecked;
  snapshot->unchecked = experiment->passed && experiment->plan.unchecked;
  snapshot->setup_seconds = experiment->setup_seconds;
  if (experiment->passed) {
    snapshot->rates = stopwatch_rates(&experiment->stopwatch, experiment->plan.workload, 0);
    snapshot->latest = stopwatch_rates(&experiment->stopwatch, experiment->plan.workload,
                                       experiment->timings_reported);
    experiment->timings_reported = experiment->stopwatch.count;
  }
  pages_survey(&experiment->pages, lab->machine, lab->arrays, lab->array_count);
  pages_report(&experiment->pages, lab->machine, lab->arrays, lab->array_count, snapshot);
  tallies_report(experiment->tallies, snapshot);
  if (experiment->executor->report) experiment->executor->report(experiment->state, snapshot);
}

Snapshot *experiment_look(Experiment *experiment) {
  const Lab *lab = &experiment->lab;
  Snapshot *snapshot = snapshot_of_team(lab->machine, &experiment->plan,
                                        lab->team ? team_size(lab->team) : 0, experiment->phase);
  snapshot->trial = experiment->trial;
  snapshot->messages = experiment->messages;
  snapshot->processes->pid = getpid();
  for (int i = 0; i < snapshot->thread_count; i++)
    snapshot->threads[i].tid = team_thread_id(lab->team, i);
  observer_look(lab->machine, experiment->observer, snapshot);
  snapshot->processes->cgroups = experiment->cgroups;
  restraints_look(&experiment->restraints, snapshot, snapshot->processes);
  if (experiment->state) describe_trial(experiment, snapshot);
  gpus_report(experiment->gpus, snapshot);
  if (experiment->phase == PHASE_REFUSED || experiment->phase == PHASE_FAILED)
    snapshot->status = text("%s", lab->error.text);
  if (experiment->phase == PHASE_PREPARING) {
    double seconds = snapshot->time - lab->activity_began;
    snapshot->status =
        text("%s%s", lab->activity,
             seconds < 2 || lab->steps_expected ? "" : text(", for %.0f s so far", seconds).s);
    if (lab->steps_expected)
      snapshot->progress = (double)lab->steps_done / (double)lab->steps_expected;
  }
  explain(lab->machine, snapshot);
  return snapshot;
}

static void report_if_due(void *context) {
  Experiment *experiment = context;
  if (clock_now() < experiment->next_report) return;
  experiment->publish(experiment->context, experiment_look(experiment));
  experiment->next_report = clock_now() + report_interval_seconds;
}

Experiment *experiment_open(const Machine *machine, const atomic_bool *cancel, Publish *publish,
                            void *context) {
  Experiment *experiment = allocate(1, sizeof *experiment);
  experiment->lab = (Lab){.machine = machine,
                          .plan = &experiment->plan,
                          .supervisor = {cancel, report_if_due, experiment}};
  experiment->plan.asked = experiment->plan.resolved = settings_default();
  experiment->observer = observer_create(machine);
  experiment->gpus = gpus_open(machine, PCI_DEVICES);
  experiment->pages.share = allocate(machine->node_count, sizeof(double));
  experiment->claims = open(CLAIMS_FILE, O_WRONLY | O_CLOEXEC);
  experiment->publish = publish;
  experiment->context = context;
  return experiment;
}

static void dismiss_gpu(Lab *lab) {
  offload_close(lab->offload);
  lab->offload = NULL;
}

static void release(Experiment *experiment, void *state) {
  Lab *lab = &experiment->lab;
  if (lab->offload) offload_end_trial(lab->offload);
  if (lab->offload && !offload_sound(lab->offload, &(Error){""})) dismiss_gpu(lab);
  if (state) experiment->executor->release(state);
  free(state);
  tallies_free(experiment->tallies);
  experiment->tallies = NULL;
  experiment->state = NULL;
  lab->array_count = lab->filled_count = 0;
}

static void dismiss_team(Lab *lab) {
  team_free(lab->team);
  lab->team = NULL;
}

static void drop_kept(Experiment *experiment) {
  if (experiment->lab.kept) experiment->executor->free_kept(experiment->lab.kept);
  experiment->lab.kept = NULL;
}

void experiment_close(Experiment *experiment) {
  release(experiment, experiment->state);
  drop_kept(experiment);
  dismiss_team(&experiment->lab);
  dismiss_gpu(&experiment->lab);
  gpus_close(experiment->gpus);
  observer_free(experiment->observer);
  restraints_free(&experiment->restraints);
  free(experiment->pages.share);
  free(experiment->load);
  close(experiment->claims);
  free(experiment);
}

static bool gather_team(Lab *lab) {
  if (lab->team && team_size(lab->team) != lab->plan->threads) dismiss_team(lab);
  if (!lab->team)
    lab->team = team_create(lab->machine, lab->plan->threads, lab->supervisor, &lab->error);
  return lab->team && team_pin(lab->team, lab->plan, &lab->error);
}

static bool engage_gpu(Lab *lab) {
  const GpuPlan *gpu = &lab->plan->gpu;
  if (lab->offload && !offload_suits(lab->offload, gpu)) dismiss_gpu(lab);
  if (!gpu->mode) return true;
  lab_announce(lab, "starting CUDA", 0);
  if (!lab->offload) {
    lab->offload = offload_open(gpu, lab->supervisor.cancel);
    offload_measure_limits(lab->offload, lab->machine);
  }
  return offload_begin_trial(lab->offload, lab->plan, &lab->error);
}

static bool prepare(Experiment *experiment) {
  Lab *lab = &experiment->lab;
  const Executor *executor =
      experiment->stand_in ? experiment->stand_in : experiment->plan.workload->executor;
  if (lab->kept && executor->free_kept != experiment->executor->free_kept) drop_kept(experiment);
  experiment->executor = executor;
  void *state = allocate(1, experiment->executor->state_size);
  if (!gather_team(lab) || !engage_gpu(lab) || !experiment->executor->prepare(lab, state)) {
    release(experiment, state);
    return false;
  }
  if (experiment->plan.impl == IMPL_BLAS)
    settings_put(&experiment->plan.resolved, KNOB_BLAS,
                 !lab->offload ? blas_library() : lab->offload->cublas);
  if (lab->array_count) // some workloads know their size only now
    settings_put(&experiment->plan.resolved, KNOB_PAGES,
                 lab->arrays[0]->page_bytes > lab->machine->page_bytes ? "huge" : "small");
  experiment->tallies = tallies_create(lab->machine, lab->team);
  experiment->pages.surveyed = false;
  experiment->state = state;
  return true;
}

static bool cancelled(const Experiment *experiment) { return *experiment->lab.supervisor.cancel; }

static void give_up(Experiment *experiment) {
  release(experiment, experiment->state);
  dismiss_team(&experiment->lab);
  claims_release(experiment->claims);
  if (cancelled(experiment)) return;
  dismiss_gpu(&experiment->lab);
  experiment->phase = PHASE_REFUSED;
}

// A trial whose GPU fails has no result, right or wrong.
static bool lost_gpu(Experiment *experiment) {
  Lab *lab = &experiment->lab;
  bool lost = lab->offload && !offload_sound(lab->offload, &lab->error);
  if (lost) give_up(experiment);
  return lost;
}

// If any rank has failed, all have, with the cause of the first.
static bool all_ranks_passed(Lab *lab, bool passed) {
  if (rank_count() == 1) return passed;
  int *places = allocate(rank_count() + 1, sizeof(int)), first = 0;
  char *causes = ranks_collect_uneven(COMM_JOB, lab->error.text,
                                      passed ? 0 : strlen(lab->error.text) + 1, places);
  while (first < rank_count() && !places[first + 1]) first++;
  if (first < rank_count()) error_set(&lab->error, "on rank %d, %s", first, causes);
  free(causes);
  free(places);
  return first == rank_count();
}

void experiment_check(Experiment *experiment) {
  bool passed = experiment->executor->verify(&experiment->lab, experiment->state);
  if (lost_gpu(experiment) || cancelled(experiment)) return;
  experiment->passed = passed = all_ranks_passed(&experiment->lab, passed);
  experiment->phase = passed ? PHASE_RUNNING : PHASE_FAILED;
}

void experiment_use(Experiment *experiment, const Executor *executor) {
  experiment->stand_in = executor;
}

static bool plan_trial(Experiment *experiment, const Settings *settings) {
  return plan_and_claim(experiment->lab.machine, experiment->load, experiment->claims, settings,
                        &experiment->plan, &experiment->lab.error);
}

// How many threads a BLAS library can serve is known only once it is loaded.
static bool fit_threads_to_blas(Experiment *experiment, const Settings *settings) {
  Plan *plan = &experiment->plan;
  if (plan->impl != IMPL_BLAS || plan->gpu.mode || !plan->chose_threads) return true;
  int most = blas_most_threads(plan);
  if (plan->threads <= most) return true;
  Settings fewer = *settings;
  settings_put(&fewer, KNOB_THREADS, text("%d", most).s);
  if (!plan_trial(experiment, &fewer)) return false;
  plan->asked = *settings;
  notes_add(&plan->notes,
            text("This BLAS library was built for %d calling thread%s, so the default "
                 "number of threads is %d.",
                 most, plural(most), most));
  return true;
}

// The team sleeps between trials, so all the load that is seen then is other people's.
static bool make_plan(Experiment *experiment, const Settings *settings) {
  Lab *lab = &experiment->lab;
  if (settings_on_gpu(settings)) cards_discover(lab->machine);
  if (settings_is_default(settings, KNOB_PIN) && clock_now() > experiment->load_expires) {
    free(experiment->load);
    experiment->load = load_sample(lab->machine);
    experiment->load_expires = clock_now() + load_lasts_seconds;
  }
  return plan_trial(experiment, settings) && fit_threads_to_blas(experiment, settings);
}

static bool build(Experiment *experiment, const Settings *settings) {
  Lab *lab = &experiment->lab;
  if (settings->rebuilds > experiment->plan.asked.rebuilds) lab_announce(lab, "compiling", 0);
  if (executor_build(settings, lab->supervisor.cancel, &experiment->messages, &lab->error))
    return true;
  experiment->plan = (Plan){.asked = *settings, .resolved = *settings};
  return false;
}

void experiment_start(Experiment *experiment, const Settings *settings, unsigned trial) {
  Lab *lab = &experiment->lab;
  release(experiment, experiment->state);
  experiment->trial = trial;
  experiment->phase = PHASE_PREPARING;
  experiment->passed = false;
  experiment->stopwatch = (Stopwatch){0};
  experiment->timings_reported = 0;
  experiment->next_report = 0;
  lab->activity = "starting the threads";
  lab->steps_expected = 0;
  bool planned = build(experiment, settings) && make_plan(experiment, settings);
  double began = lab->activity_began = clock_now();
  if (!planned || !prepare(experiment)) {
    give_up(experiment);
    return;
  }
  experiment->setup_seconds = clock_now() - began;
  experiment->next_report = 0; // so that the pages are known before any step is traced
  lab_announce(lab, experiment->plan.unchecked ? "running once to warm up" : "checking the result",
               0);
  experiment_check(experiment);
  // A library may bind each thread that calls it for the first time.
  if (experiment->phase == PHASE_RUNNING && experiment->plan.impl == IMPL_BLAS &&
      !team_pin(lab->team, &experiment->plan, &lab->error)) {
    give_up(experiment);
    return;
  }
  // NUMA balancing may have hidden pages before they were held. The check's touch has shown them.
  experiment->pages.surveyed &= experiment->pages.by_page;
  observer_forget(experiment->observer);
  restraints_free(&experiment->restraints);
  experiment->cgroups = cgroups_of(getpid());
  snapshot_free(experiment_look(experiment));
}

double experiment_time(Experiment *experiment, double seconds) {
  if (stopwatch_time(&experiment->stopwatch, &experiment->lab, experiment->executor,
                     experiment->state, seconds))
    report_if_due(experiment);
  else
    lost_gpu(experiment);
  return experiment->stopwatch.seconds;
}

void experiment_pause(Experiment *experiment, unsigned trial) {
  claims_release(experiment->claims);
  experiment->trial = trial;
  if (experiment->phase == PHASE_RUNNING || experiment->phase == PHASE_PREPARING)
    experiment->phase = PHASE_PAUSED;
}

const void *experiment_state(const Experiment *experiment) { return experiment->state; }
Phase experiment_phase(const Experiment *experiment) { return experiment->phase; }
