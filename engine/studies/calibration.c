#include "engine/studies/calibration.h"

#include "engine/control/load.h"
#include "engine/machine/acceptance.h"
#include "engine/snapshot/profile_file.h"
#include "engine/studies/readings.h"
#include "engine/studies/trials.h"
#include "engine/workloads/calibration/probes.h"

#include <math.h>
#include <stdlib.h>
#include <time.h>

enum { MOST_REPEATS = 6, MOST_ROUNDS = 3 };

// The maps go on, but the rates are not the user's trial.
static void tell_progress(void *context, Snapshot *snapshot) {
  const Calibration *c = context;
  snapshot->phase = PHASE_PREPARING;
  snapshot->status = text("calibrating: %s", c->readings[c->done].name.s);
  snapshot->progress = (double)c->done / c->count;
  snapshot->rates = snapshot->latest = unknown_rates;
  snapshot->explanation = (Explanation){text("This machine's ceilings (its highest rates) are "
                                             "being measured. Changing a knob stops that.")};
  snapshot->notes.count = 0;
  snapshot->verified = false;
  c->publish(c->context, snapshot);
}

static double figure_of(const Snapshot *result, Take take) {
  switch (take) {
  case TAKE_GBS: return result->rates.gbs;
  case TAKE_GFLOPS_EACH: return result->rates.gflops / result->thread_count;
  case TAKE_PEAK: return result->peak_gflops / result->thread_count;
  case TAKE_STEP_NS: return 1e9 * result->rates.step_seconds;
  case TAKE_OWN: return result->rates.own;
  case TAKE_GPU: return result->offload.device.limits.gbs;
  case TAKE_SURVEY: break;
  }
  return NAN;
}

// Work on other CPUs counts too, since it shares the caches and the memory.
static bool was_disturbed(const Machine *machine, const Reading *reading, const Snapshot *result) {
  if (reading->seconds < long_seconds || reading->take == TAKE_SURVEY)
    return false; // too short for the kernel's clock ticks to tell
  double others = 0;
  for (int i = 0; i < machine->cpu_count; i++)
    others += result->cpus[i].other >= NOTABLE_LOAD ? result->cpus[i].other : 0;
  return findings_get(&result->findings, RULE_OTHER_LOAD) ||
         others > 0.5 + 0.05 * machine->cpu_count;
}

// Whatever disturbs a survey makes it slower, so the best of several counts.
static void adopt_survey(Calibration *c, int node, const Survey *survey) {
  Profile *p = c->profile;
  for (int home = 0; home < c->machine.node_count; home++) {
    int pair = home * c->machine.node_count + node;
    p->pair_gbs[pair] = fmax(p->pair_gbs[pair], survey->gbs[home]);
    p->latency_ns[pair] = fmin(p->latency_ns[pair], survey->latency_ns[home]);
  }
  for (int cpu = 0; cpu < c->machine.cpu_count; cpu++) {
    p->cpu_gflops[cpu] = fmax(p->cpu_gflops[cpu], survey->cpu_gflops[cpu]);
    p->cpu_gbs[cpu] = fmax(p->cpu_gbs[cpu], survey->cpu_gbs[cpu]);
  }
}

static Snapshot *take(Calibration *c, Experiment *experiment, const Reading *reading,
                      const Settings *settings, const atomic_bool *cancel) {
  experiment_use(experiment, reading->executor);
  if (reading->take != TAKE_SURVEY) {
    Snapshot *result = trial_measure(experiment, settings, 1, reading->seconds, cancel);
    if (result->verified && reading->take == TAKE_GPU)
      c->profile->gpu = result->offload.device.limits;
    if (result->verified) *reading->figure = figure_of(result, reading->take);
    return result;
  }
  experiment_start(experiment, settings, 1);
  Snapshot *result = experiment_look(experiment);
  if (result->verified) adopt_survey(c, reading->node, experiment_state(experiment));
  return result;
}

// Those that are due.
static bool take_readings(Calibration *c, Experiment *experiment, const atomic_bool *cancel,
                          Notes *notes, Error *error) {
  bool good = true;
  c->done = 0;
  for (Settings settings; good && !*cancel && c->done < c->count;) {
    Reading *reading = &c->readings[c->done];
    if (!reading->due || !reading_settings(c, reading, &settings)) {
      c->done++;
      continue;
    }
    Snapshot *result = take(c, experiment, reading, &settings, cancel);
    bool disturbed = result->verified && was_disturbed(&c->machine, reading, result);
    // Trouble with the GPU takes nothing from the figures of the CPUs.
    bool gpu_failed = settings_on_gpu(&settings) &&
                      (result->phase == PHASE_REFUSED || result->phase == PHASE_FAILED);
    if (result->phase == PHASE_REFUSED || gpu_failed)
      notes_add(notes, text("Not measured: %s (%s).", reading->name.s, result->status.s));
    good = result->phase != PHASE_FAILED || gpu_failed ||
           fail(error, "%s: the check failed: %s", reading->name.s, result->status.s);
    snapshot_free(result);
    reading->due = disturbed && c->repeats++ < MOST_REPEATS;
    c->profile->disturbed |= disturbed && !reading->due;
  }
  return good && !*cancel && (!isnan(c->profile->core_gbs) || fail(error, "%s", notes->lines[0].s));
}

static bool surveys_an_outlier(const Machine *machine, const Outliers *outliers,
                               const Reading *reading) {
  const Node *node = &machine->nodes[reading->node];
  return reading->take == TAKE_SURVEY && (idset_has(&outliers->slow_nodes, node->id) ||
                                          idset_meets(&outliers->slow_loads, &node->cpus) ||
                                          idset_meets(&outliers->slow_arithmetic, &node->cpus));
}

// A moment's disturbance must not pass for a slow core. Returns whether any reading is due again.
static bool doubt_readings(Calibration *c, const Machine *measured) {
  Contradiction contradiction = profile_contradiction(measured);
  Outliers outliers = profile_outliers(measured);
  bool any = false;
  for (Reading *reading = c->readings; reading < c->readings + c->count; reading++) {
    const double *figure = reading->figure;
    reading->due =
        surveys_an_outlier(measured, &outliers, reading) ||
        (figure && (figure == contradiction.figures[0] || figure == contradiction.figures[1]));
    any |= reading->due;
  }
  return any;
}

static bool take_until_sure(Calibration *c, const Machine *measured, const atomic_bool *cancel,
                            Notes *notes, Error *error) {
  Experiment *experiment = experiment_open(&c->machine, cancel, tell_progress, c);
  bool taken;
  int round = 0;
  do taken = take_readings(c, experiment, cancel, notes, error);
  while (taken && ++round < MOST_ROUNDS && doubt_readings(c, measured));
  experiment_close(experiment);
  readings_conclude(c);
  c->profile->disturbed |= *profile_contradiction(measured).figures != NULL;
  return taken;
}

// Before the calibration's own data has changed any of it.
static void note_starting_state(const Machine *machine, Profile *profile) {
  profile->vector_bits = MAX(isa_vector_bits(machine_best_isa(machine)), 128);
  for (int node = 0; node < machine->node_count; node++)
    profile->free_bytes[node] = node_free_bytes("", machine->nodes[node].id);
}

Profile *calibrate(const Machine *machine, const atomic_bool *cancel, Publish *publish,
                   void *context, Notes *notes, Error *error) {
  Calibration *c = allocate(1, sizeof *c);
  Profile *profile = c->profile = profile_create(machine->node_count);
  c->machine = *machine;
  c->machine.profile = NULL;
  c->most_threads = plan_auto_threads(machine, notes);
  double *load = load_sample(machine);
  c->machine.usable = plan_quiet_cpus(machine, load, c->most_threads);
  free(load);
  c->publish = publish;
  c->context = context;
  readings_list(c);
  char date[16];
  strftime(date, sizeof date, "%F", localtime_r(&(time_t){time(NULL)}, &(struct tm){0}));
  snprintf(profile->source, sizeof profile->source, "measured on %s, %s, with up to %d thread%s",
           machine->name, date, c->most_threads, plural(c->most_threads));
  note_starting_state(machine, profile);
  Machine measured = *machine;
  measured.profile = profile;
  bool taken = take_until_sure(c, &measured, cancel, notes, error);
  machine_partly_calibrated(&measured, notes);
  free(c);
  if (taken) return profile;
  profile_free(profile);
  return NULL;
}

static bool has_fewer_threads(const Profile *profile, const Profile *earlier) {
  return profile->node_threads && profile->node_threads < earlier->node_threads;
}

static bool is_worse(const Profile *profile, const Profile *earlier) {
  if (!earlier || earlier->disturbed) return false;
  return profile->disturbed || has_fewer_threads(profile, earlier);
}

Text calibration_keep(const Machine *machine) {
  Profile *earlier = profile_from_cache(machine);
  bool worse = is_worse(machine->profile, earlier);
  profile_free(earlier);
  if (worse && machine->profile->disturbed)
    return text("Something disturbed this calibration, so the earlier one stays in use; repeat it "
                "when the node is idle.");
  if (worse) return text("The earlier calibration had more threads, so it stays in use.");
  Error error;
  char *path = profile_cache(machine, &error);
  Text fate = path ? text("and saved in %s", path) : text("but could not be saved: %s", error.text);
  free(path);
  return text(
      "%s, %s.",
      machine->profile->disturbed
          ? "Something disturbed this calibration; repeat it when the node is idle. It is done"
          : "The calibration is done",
      fate.s);
}

void calibration_study(Machine *machine, const atomic_bool *cancel, Publish *publish, void *context,
                       Text *outcome) {
  Error error;
  Profile *profile = calibrate(machine, cancel, publish, context, &(Notes){0}, &error);
  if (!profile) {
    if (!*cancel) *outcome = text("The calibration failed: %s", error.text);
    return;
  }
  Profile *earlier = machine->profile;
  machine->profile = profile;
  *outcome = calibration_keep(machine);
  if (is_worse(profile, earlier)) machine->profile = earlier;
  profile_free(machine->profile == earlier ? profile : earlier);
}
