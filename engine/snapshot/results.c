#include "engine/snapshot/results.h"

#include "engine/snapshot/codecs.h"
#include "engine/snapshot/comparison.h"
#include "engine/snapshot/stored.h"

#include <math.h>
#include <stdlib.h>

void results_begin(Results *results, const Sweep *sweep) {
  results->sweep = *sweep;
  results->list = allocate(sweep->combinations, sizeof(Snapshot *));
  results->measurements = NULL;
  results->finished = 0;
}

void results_end(Results *results) {
  for (int i = 0; i < results->sweep.combinations; i++) snapshot_free(results->list[i]);
  free(results->list);
  free(results->measurements);
  sweep_free(&results->sweep);
  results->sweep = (Sweep){0};
  results->list = NULL;
  results->measurements = NULL;
}

const Rates *results_rates(const Results *results, int combination) {
  return results->list[combination] ? &results->list[combination]->rates : &unknown_rates;
}

int results_count(const Results *results) {
  int count = 0;
  while (count < results->sweep.combinations && results->list[count]) count++;
  return count;
}

static bool is_ranked_by_time(const Sweep *sweep) {
  bool changes_bytes = false;
  for (const Axis *axis = sweep->axes; axis < sweep->axes + sweep->axis_count; axis++) {
    if (knob_changes_problem(axis->knob)) return false;
    changes_bytes |= knob_changes_bytes(axis->knob, settings_workload(&sweep->base));
  }
  return changes_bytes;
}

static double element_seconds(const Snapshot *result) {
  return result ? result->rates.step_seconds / snapshot_elements(result) : NAN;
}

// Then the times of their steps can be shown. Kernels with other arrays get another automatic size.
static bool have_one_size(const Results *results) {
  for (int i = 1, count = results_count(results); i < count; i++)
    if (snapshot_elements(results->list[i]) != snapshot_elements(results->list[0])) return false;
  return true;
}

// In no unit, but higher is better. NaN without a figure.
static double speed_of(const Results *results, int combination, bool by_time) {
  const Workload *workload = settings_workload(&results->sweep.base);
  const Rates *rates = results_rates(results, combination);
  return by_time ? 1 / element_seconds(results->list[combination])
                 : metric_speedup(workload->metric, headline_rate(workload, rates), 1);
}

// -1 if nothing else has a figure.
static int fastest(const Results *results, bool by_time, int but) {
  int best = -1;
  double highest = 0;
  for (int i = 0; i < results->sweep.combinations; i++) {
    double speed = speed_of(results, i, by_time);
    if (i == but || isnan(speed) || speed <= highest) continue;
    highest = speed;
    best = i;
  }
  return best;
}

static bool compares_like_work(const Sweep *sweep) {
  for (const Axis *axis = sweep->axes; axis < sweep->axes + sweep->axis_count; axis++)
    if (axis->knob == KNOB_WORKLOAD || knobs[axis->knob].changes_work) return false;
  return true;
}

Ranking results_rank(const Results *results) {
  bool by_time = is_ranked_by_time(&results->sweep);
  int best = fastest(results, by_time, -1), next = fastest(results, by_time, best);
  if (next < 0 || !compares_like_work(&results->sweep))
    return (Ranking){.best = -1, .runner_up = -1};
  const Rates *first = results_rates(results, best), *second = results_rates(results, next);
  return (Ranking){.best = best,
                   .runner_up = next,
                   .by_time = by_time,
                   .lead = speed_of(results, best, by_time) / speed_of(results, next, by_time) - 1,
                   .noise =
                       isnan(first->spread + second->spread) ? NAN : rates_noise(first, second)};
}

SweepVerdict results_judge(const Results *results) {
  const Sweep *sweep = &results->sweep;
  Ranking ranking = results_rank(results);
  if (ranking.best < 0) return (SweepVerdict){0};
  const Snapshot *best = results->list[ranking.best];
  Text figure = !ranking.by_time ? headline_text(settings_workload(&sweep->base), &best->rates)
                : have_one_size(results)
                    ? text("%s per step", seconds_text(best->rates.step_seconds).s)
                    : text("%s per element", seconds_text(element_seconds(best)).s),
       winner = text("%.80s, at %s", sweep_label(sweep, ranking.best, NULL).s, figure.s),
       lead = text("Its lead of %s over %.80s", percent_text(ranking.lead).s,
                   sweep_label(sweep, ranking.runner_up, NULL).s);
  if (!sweep_varies(sweep, KNOB_THREADS) && !settings_is_default(&sweep->base, KNOB_THREADS))
    text_add(&winner, " with threads %s", settings_get(&sweep->base, KNOB_THREADS));
  if (best->source == SOURCE_MODELLED) return (SweepVerdict){text("%s, by the model", winner.s)};
  if (isnan(ranking.noise))
    text_add(&lead, " is based on too few timings to be trusted.");
  else
    text_add(&lead, " %s the noise of %s.", ranking.lead > ranking.noise ? "exceeds" : "is within",
             percent_text(ranking.noise).s);
  return (SweepVerdict){winner, lead};
}

Text results_verdict(const Results *results) {
  SweepVerdict verdict = results_judge(results);
  return text("%s%s%s%s", verdict.winner.s, *verdict.winner.s ? "." : "",
              *verdict.lead.s ? " " : "", verdict.lead.s);
}

static json_t *json_of_best(const Results *results) {
  Ranking ranking = results_rank(results);
  if (ranking.best < 0) return json_null();
  const Snapshot *best = results->list[ranking.best];
  const Workload *workload = settings_workload(&best->asked);
  const char *by = workload->metric->key;
  double figure = headline_rate(workload, &best->rates);
  if (ranking.by_time) {
    bool whole_steps = have_one_size(results);
    by = whole_steps ? "step_seconds" : "element_seconds";
    figure = whole_steps ? best->rates.step_seconds : element_seconds(best);
  }
  return json_pack("{si so ss so si so so so}", "result", ranking.best, "knobs",
                   knobs_codec.write(NULL, &best->resolved), "by", by, by, json_of_number(figure),
                   "runner_up", ranking.runner_up, "lead", json_of_number(ranking.lead), "noise",
                   json_of_number(ranking.noise), "clear",
                   isnan(ranking.noise) ? json_null() : json_boolean(ranking.lead > ranking.noise));
}

static json_t *json_of_axes(const Sweep *sweep) {
  json_t *axes = json_array();
  for (const Axis *axis = sweep->axes; axis < sweep->axes + sweep->axis_count; axis++) {
    json_t *values = json_array();
    for (int i = 0; i < axis->count; i++)
      json_array_append_new(values, json_of_text(axis->values[i]));
    json_array_append_new(axes,
                          json_pack("{ss so}", "knob", knobs[axis->knob].name, "values", values));
  }
  return axes;
}

void results_write_json(FILE *out, const Machine *machine, const Results *results) {
  int count = results_count(results);
  json_t *document = json_document("run", machine);
  json_add_gpus(document, machine, results->list[count - 1]);
  bool timed = results->list[0]->source == SOURCE_MEASURED;
  json_object_set_new(document, "time", json_of_number(timed ? results->sweep.seconds : NAN));
  json_object_set_new(document, "rounds", json_integer(results->sweep.rounds));
  json_object_set_new(document, "sweep", json_of_axes(&results->sweep));
  json_write_head(out, document, "results");
  for (int i = 0; i < count; i++)
    json_write_element(out, snapshot_write(IN_RESULT, machine, results->list[i]), !i);
  json_write_rest(out, json_pack("{so}", "best", json_of_best(results)));
}
