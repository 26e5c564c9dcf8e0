#include "engine/reasons/model/model.h"

#include <stdio.h>

void add_time_ceiling(Model *model, double seconds, Text name) {
  Prediction *prediction = model->prediction;
  static const double negligible = 1e-3;
  if (!(seconds > negligible * model->seconds) || prediction->count == MOST_CEILINGS) return;
  const Metric *metric = model->plan->workload->metric;
  Ceiling ceiling = {.rate = metric->measure(model->demand->step, seconds)};
  snprintf(ceiling.name, sizeof ceiling.name, "%s", name.s);
  int at = prediction->count++;
  for (; at && metric_speedup(metric, prediction->ceilings[at - 1].rate, ceiling.rate) > 1; at--)
    prediction->ceilings[at] = prediction->ceilings[at - 1];
  prediction->ceilings[at] = ceiling;
  model->seconds = fmax(model->seconds, seconds);
}

void add_ceiling(Model *model, double gbs, Text name) {
  add_time_ceiling(model, model->demand->step.bytes / gbs / 1e9, name);
}

void lack(Model *model, const char *what) {
  snprintf(model->prediction->lacking, sizeof model->prediction->lacking, "%s", what);
}

void traffic_shares(const Model *model, int home, double *shares) {
  int nodes = model->machine->node_count;
  double all = 0;
  for (int i = 0; home >= 0 && i < nodes; i++) all += model->placed->traffic[home * nodes + i];
  for (int node = 0; node < nodes; node++)
    shares[node] = all > 0 ? model->placed->traffic[home * nodes + node] / all
                           : either(model->placed->page_share[node], node == MAX(home, 0));
}
