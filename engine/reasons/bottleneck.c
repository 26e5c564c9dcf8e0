#include "engine/reasons/bottleneck.h"

#include "engine/machine/acceptance.h"
#include "engine/reasons/model/ceilings.h"
#include "engine/reasons/model/gpu.h"
#include "engine/reasons/model/placed.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

// A rate within these shares of a ceiling is explained by it.
static const double least_share = NEAR_CEILING, most_share = 1.3;
static const double absurd_share = 10; // beyond it, the ceiling adds nothing to a fault
static const double worthwhile = 1.1, harmless = 0.97;
enum { MOST_PRESSES = 3 };

static const Cure cures[] = {
    {"pin", NULL, "numa", "Spread the threads over the cores and NUMA nodes"},
    {"touch", NULL, "parallel", "Let each thread fill its own part"},
    {"schedule", "dynamic", "static", "Give each thread the same part in every step"},
    {"schedule", "guided", "static", "Give each thread the same part in every step"},
    {"threads", NULL, "auto", "Run one thread on each core"},
    {0}, // the place of the workload's own
    {"gpu", "copy", "resident", "Leave the data on the GPU"},
    {"host-memory", "pageable", "pinned", "Let the GPU read the host's memory directly"},
    // These two are taken only for a gain:
    {"pin", "numa", "l3", "Spread the threads over the L3 caches"},
    {"schedule", "static", "steal", "Let threads that finish early help the others"},
};
enum { CURE_COUNT = COUNT_OF(cures), SURE_CURES = CURE_COUNT - 2 };

static const Cure *cure_at(const Evidence *evidence, int cure) {
  return cures[cure].knob ? &cures[cure] : &reasons_of(settings_workload(evidence->knobs))->cure;
}

static KnobId knob_of(const Evidence *evidence, int cure) {
  const char *name = cure_at(evidence, cure)->knob;
  return name ? knob_named(name) : NO_KNOB;
}

static void refine(Plan *plan, const Snapshot *seen) {
  if (reasons_of(plan->workload)->refine) reasons_of(plan->workload)->refine(plan, seen);
}

// With the load, the data and the GPU that were seen. Unpinned threads are taken to be well spread.
// `on_gpu` may be NULL.
static Prediction predict_settings(const Machine *machine, const Settings *settings,
                                   const Snapshot *seen, GpuTimes *on_gpu) {
  Settings pinned = *settings;
  if (settings_is(settings, KNOB_PIN, "none")) settings_put(&pinned, KNOB_PIN, "numa");
  Plan plan;
  double *load = allocate(machine->cpu_count, sizeof *load);
  for (int i = 0; i < machine->cpu_count; i++) load[i] = seen->cpus[i].other;
  bool possible = plan_make_beside(machine, load, &pinned, &plan, &(Error){""});
  free(load);
  if (!possible) return unknown_prediction;
  Snapshot *placed = placed_as_planned(machine, &plan);
  memcpy(placed->cpus, seen->cpus, (size_t)machine->cpu_count * sizeof(CpuView));
  refine(&plan, seen);
  if (*seen->offload.device.name) placed->offload.device = seen->offload.device;
  if (on_gpu && plan.gpu.mode) *on_gpu = gpu_times(machine, &plan, placed);
  Prediction prediction = predict(machine, &plan, placed);
  snapshot_free(placed);
  return prediction;
}

static Rates predicted_rates(const Snapshot *snapshot) {
  const Prediction *model = &snapshot->prediction;
  bool own = model->count && has_own_metric(settings_workload(&snapshot->asked));
  return (Rates){.gbs = model->gbs,
                 .gflops = model->gflops,
                 .step_seconds = model->step_seconds,
                 .spread = NAN,
                 .own = own ? model->ceilings->rate : NAN};
}

static bool lacks_links(const Machine *machine) {
  return machine->node_count > 1 && isnan(machine->profile->pair_gbs[1]);
}

// A card tells its own limits, so this needs no profile.
static void predict_on_gpu(const Machine *machine, Snapshot *snapshot) {
  Prediction prediction =
      predict_settings(machine, &snapshot->asked, snapshot, &snapshot->offload.modelled);
  if (!machine->profile && !prediction.count) return;
  snapshot->prediction = prediction;
  if (machine->profile) add_roofs(machine, &snapshot->prediction);
  if (!machine->modelled) return;
  snapshot->rates = snapshot->latest = predicted_rates(snapshot);
  offload_as_modelled(snapshot);
}

static void predict_on_cpus(const Machine *machine, Snapshot *snapshot) {
  Plan plan;
  bool seen = snapshot->phase == PHASE_RUNNING && !isnan(snapshot->local) &&
              plan_make(machine, &snapshot->asked, &plan, &(Error){""});
  if (seen) {
    plan_pin_as_seen(machine, &plan, snapshot);
    refine(&plan, snapshot);
  }
  snapshot->prediction = seen ? predict(machine, &plan, snapshot)
                              : predict_settings(machine, &snapshot->asked, snapshot, NULL);
  add_roofs(machine, &snapshot->prediction);
  if (machine->modelled) snapshot->rates = snapshot->latest = predicted_rates(snapshot);
  if (machine->modelled && snapshot->local < 0.5 && rates_known(&snapshot->rates) &&
      lacks_links(machine) && snapshot->prediction.gbs > machine->profile->node_gbs)
    notes_add(&snapshot->notes, text("The profile has no figure for the links between NUMA nodes, "
                                     "so the real rate may be lower."));
  machine_partly_calibrated(machine, &snapshot->notes);
  Contradiction contradiction = profile_contradiction(machine);
  if (*contradiction.figures)
    notes_add(&snapshot->notes, contradiction.words);
  else if (machine->profile->disturbed)
    notes_add(&snapshot->notes,
              text("Something disturbed the calibration, so its ceilings may be too low."));
}

void bottleneck_predict(const Machine *machine, Snapshot *snapshot) {
  if (settings_on_gpu(&snapshot->resolved))
    predict_on_gpu(machine, snapshot);
  else if (machine->profile)
    predict_on_cpus(machine, snapshot);
}

void bottleneck_name(const Evidence *evidence, Explanation *explanation) {
  bool routine = explanation->routine;
  const Snapshot *snapshot = evidence->snapshot;
  const Ceiling *lowest = snapshot->prediction.ceilings;
  if (!snapshot->prediction.count) return;
  const Workload *workload = settings_workload(evidence->knobs);
  double share = snapshot->source == SOURCE_MEASURED
                     ? metric_speedup(workload->metric, headline_rate(workload, &snapshot->rates),
                                      lowest->rate)
                     : NAN;
  // A peak is known in GFLOP/s, whatever the workload is judged by.
  Text rate = evidence->demand->compute_bound && !isnan(snapshot->prediction.gflops)
                  ? text("%s %s", figure_text(snapshot->prediction.gflops).s, metric_gflops.unit)
                  : text("%s %s", figure_text(lowest->rate).s, headline_unit(workload));
  if (routine) explanation->why.s[0] = '\0';
  if (explanation->fault && share > absurd_share) return;
  bool astray = share < least_share || share > most_share;
  Text said;
  if (workload->metric->lower_is_better)
    said = text("%s %s for %s.",
                astray && !explanation->fault ? "But the model expects" : "The model expects",
                rate.s, lowest->name);
  else if (share < least_share && !routine) // the reason that was found is one that the model lacks
    said = text("The rate is %s of the lowest ceiling (%s: %s).", percent_text(share).s,
                lowest->name, rate.s);
  else if (astray)
    said = text("The rate is unexplained: it is %s of the lowest ceiling (%s: %s).",
                percent_text(share).s, lowest->name, rate.s);
  else
    said = text("The ceiling is %s: %s%s.", lowest->name, rate.s,
                isnan(share) ? "" : text(", and the rate is %s of it", percent_text(share).s).s);
  text_join(&explanation->why, " ", said.s);
  const Reasons *own = reasons_of(workload);
  bool open = astray && (routine || explanation->caveat) && !explanation->fault;
  const char *guess = open && own->suspects ? own->suspects(evidence, share) : NULL;
  if (guess) text_join(&explanation->why, " ", guess);
}

static bool can_cure(const Evidence *evidence, int cure) {
  const Settings *asked = &evidence->snapshot->asked;
  KnobId knob = knob_of(evidence, cure);
  const char *from = cure_at(evidence, cure)->from;
  if (knob == NO_KNOB || !knob_applies(knob, settings_workload(asked)) || knob_is_idle(asked, knob))
    return false;
  if (knob == KNOB_THREADS && (evidence->snapshot->thread_count == evidence->auto_threads ||
                               demand_waits(evidence->demand)))
    return false;
  if (knob == KNOB_SCHEDULE && evidence->demand->uneven) return false; // its own reason chooses
  return from ? settings_is(asked, knob, from)
              : !settings_is(asked, knob, cure_at(evidence, cure)->to);
}

static bool is_modelled(const Evidence *evidence, KnobId knob) {
  for (int cure = 0; cure < CURE_COUNT; cure++)
    if (knob_of(evidence, cure) == knob) return true;
  return false;
}

// In no unit, but higher is better. NaN if the model has no rate.
static double speed_with(const Evidence *evidence, const Settings *settings) {
  Prediction prediction = predict_settings(evidence->machine, settings, evidence->snapshot, NULL);
  return demand_waits(evidence->demand) ? 1 / prediction.step_seconds : prediction.gbs;
}

// The speed after some cures: a bit for each.
static double cured(const Evidence *evidence, unsigned chosen) {
  Settings changed = evidence->snapshot->asked;
  for (int cure = 0; cure < CURE_COUNT; cure++)
    if (chosen >> cure & 1)
      settings_change(&changed, knob_of(evidence, cure), cure_at(evidence, cure)->to);
  return speed_with(evidence, &changed);
}

static double gain_of(const Evidence *evidence, const Explanation *change, double before) {
  if (!change->value || !is_modelled(evidence, change->knob)) return NAN;
  Settings changed = evidence->snapshot->asked;
  explanation_apply(change, &changed);
  return speed_with(evidence, &changed) / before;
}

// The fewest that reach what all would. One alone may gain nothing: neither spread threads nor
// spread pages are of use without the other.
static unsigned needed_cures(const Evidence *evidence, unsigned needed, double before) {
  if (!needed) return needed;
  double best = cured(evidence, needed);
  if (isnan(best) || best < worthwhile * before) return 0;
  for (int cure = SURE_CURES; cure--;)
    if (needed >> cure & 1 && cured(evidence, needed & ~(1U << cure)) >= best / worthwhile)
      needed &= ~(1U << cure);
  return needed;
}

static void advise_cure(const Evidence *evidence, Explanation *explanation, int cure) {
  *explanation = (Explanation){.why = explanation->why, .fault = explanation->fault};
  if (cure >= 0)
    advise(evidence, explanation, knob_of(evidence, cure), cure_at(evidence, cure)->to, "%s",
           cure_at(evidence, cure)->advice);
}

static bool is_among(const Evidence *evidence, const Explanation *explanation, unsigned chosen) {
  for (int cure = 0; cure < CURE_COUNT; cure++)
    if (chosen >> cure & 1 && explanation->value && knob_of(evidence, cure) == explanation->knob &&
        !strcmp(cure_at(evidence, cure)->to, explanation->value))
      return true;
  return false;
}

// The advice of the reasons stands, unless the model knows better.
static void take_largest_gain(const Evidence *evidence, Explanation *explanation, double before,
                              unsigned needed) {
  double own = gain_of(evidence, explanation, before);
  if (!is_among(evidence, explanation, needed) &&
      (own < harmless ||
       (own < worthwhile && !explanation->fault && explanation->knob == KNOB_THREADS)))
    advise_cure(evidence, explanation, -1);
  // What the model cannot judge, such as plain loops, comes first.
  if (explanation->value && isnan(own)) return;
  bool gains = !isnan(own) && own >= worthwhile;
  double to_beat =
      needed && !is_among(evidence, explanation, needed) && !gains ? 0 : worthwhile * fmax(own, 1);
  for (int cure = 0; cure < CURE_COUNT; cure++) {
    if (needed ? !(needed >> cure & 1) : !can_cure(evidence, cure)) continue;
    double gain = cured(evidence, 1U << cure) / before;
    if (isnan(gain) || gain <= to_beat) continue;
    advise_cure(evidence, explanation, cure);
    to_beat = gain;
  }
}

// Where more is wrong than a few presses would mend, one press mends two things.
static void add_second_change(const Evidence *evidence, Explanation *explanation,
                              unsigned possible) {
  int presses = __builtin_popcount(possible);
  for (int cure = SURE_CURES;
       presses > 1 && evidence->snapshot->prediction.count && cure < CURE_COUNT; cure++)
    presses += cured(evidence, possible | 1U << cure) > worthwhile * cured(evidence, possible);
  if (presses <= MOST_PRESSES || !explanation->value) return;
  for (int cure = 0; cure < SURE_CURES && !explanation->second_value; cure++) {
    Explanation second = {0};
    if (possible >> cure & 1 && knob_of(evidence, cure) != explanation->knob)
      advise_cure(evidence, &second, cure);
    explanation->second_knob = second.knob;
    explanation->second_value = second.value;
  }
}

void bottleneck_advise(const Evidence *evidence, Explanation *explanation) {
  double before = evidence->snapshot->prediction.count ? cured(evidence, 0) : NAN;
  unsigned possible = 0;
  for (int cure = 0; cure < SURE_CURES; cure++)
    possible |= (unsigned)can_cure(evidence, cure) << cure;
  // On a GPU, each reason has its own cure, and the threads' places hardly matter.
  if (!settings_on_gpu(evidence->knobs)) {
    if (!isnan(before))
      take_largest_gain(evidence, explanation, before, needed_cures(evidence, possible, before));
    add_second_change(evidence, explanation, possible);
  }
  double gain = isnan(before) ? NAN : gain_of(evidence, explanation, before);
  explanation->gain = gain >= worthwhile ? gain : 0;
}
