#include "engine/studies/sweep.h"

#include "engine/base/series.h"

#include <math.h>
#include <stdlib.h>

// Each round visits every combination, so that a drift of the machine hits them all alike.
bool sweep_next(const Results *results, Settings *settings) {
  const Sweep *sweep = &results->sweep;
  if (results->finished == sweep->rounds * sweep->combinations) return false;
  *settings = sweep_combination(sweep, results->finished % sweep->combinations);
  return true;
}

void sweep_note(Results *results, Snapshot *interim) {
  pthread_mutex_lock(&results->lock);
  bool first_round = results->finished < results->sweep.combinations;
  snapshot_free(first_round ? results->list[results->finished] : interim);
  if (first_round) results->list[results->finished] = interim;
  pthread_mutex_unlock(&results->lock);
}

// Over the rounds of the combination that was measured last. `kept` gets the one whose snapshot
// stands for them.
static Measurement medians_of(const Results *results, const Workload *workload,
                              Measurement **kept) {
  int stride = results->sweep.combinations, count = 0;
  Rates *rates = allocate(results->sweep.rounds, sizeof *rates);
  double *setups = allocate(results->sweep.rounds, sizeof *setups);
  for (int i = results->finished - 1; i >= 0; i -= stride, count++) {
    rates[count] = results->measurements[i].rates;
    setups[count] = results->measurements[i].setup_seconds;
    if (results->measurements[i].stands_for_all) *kept = &results->measurements[i];
  }
  Measurement medians = {.rates = rates_median(workload, rates, count),
                         .setup_seconds = summarise(setups, count).median};
  free(rates);
  free(setups);
  return medians;
}

// Keeps one snapshot of two rounds: one that failed, or else the nearer to the median, so that its
// explanation fits the figures. Those become the medians so far.
static void fold(Results *results, Snapshot **result, Snapshot *fresh) {
  const Workload *workload = settings_workload(&fresh->asked);
  Measurement *last = &results->measurements[results->finished - 1], *kept = last,
              medians = medians_of(results, workload, &kept);
  double median = headline_rate(workload, &medians.rates);
  bool stays =
      !snapshot_passed(*result) || fabs(headline_rate(workload, &kept->rates) - median) <
                                       fabs(headline_rate(workload, &last->rates) - median);
  snapshot_free(stays ? fresh : *result);
  if (!stays) *result = fresh;
  kept->stands_for_all = stays;
  last->stands_for_all = !stays;
  if (!snapshot_passed(*result)) return;
  (*result)->rates = medians.rates;
  (*result)->setup_seconds = medians.setup_seconds;
}

void sweep_keep(Results *results, Snapshot *measured) {
  pthread_mutex_lock(&results->lock);
  int count = results->finished++, round = count / results->sweep.combinations;
  if (!(count & (count - 1))) // a power of two
    results->measurements =
        reallocate(results->measurements, MAX(2 * (int64_t)count, 1), sizeof(Measurement));
  results->measurements[count] = (Measurement){
      .rates = measured->rates, .setup_seconds = measured->setup_seconds, .stands_for_all = !round};
  Snapshot **result = &results->list[count % results->sweep.combinations];
  if (round) {
    fold(results, result, measured);
  } else {
    snapshot_free(*result);
    *result = measured;
  }
  (*result)->interrupted = round + 1 < results->sweep.rounds;
  pthread_mutex_unlock(&results->lock);
}

bool sweep_run(Results *results, Measurer *measure, void *context) {
  for (Settings settings; sweep_next(results, &settings);) {
    Snapshot *measured = measure(context, &settings);
    if (!measured) return false;
    sweep_keep(results, measured);
  }
  return true;
}
