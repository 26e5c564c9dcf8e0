#include "engine/studies/steering/progress.h"

#include <math.h>
#include <string.h>

// Regions serve from so many within a meter's few seconds on, until none has begun for so long.
enum { ENOUGH_REGIONS = 5 };
static const double choosing_seconds = 2.5, silence_seconds = 10;

void progress_forget(Progress *progress, double time) {
  memset(progress->meters, 0, sizeof progress->meters);
  progress->since = time;
}

static ProgramMetric choose(const Progress *progress, const Done *done) {
  if (done->printed) return BY_MATCHES;
  if (meter_growth(&progress->meters[BY_REGIONS]) >= ENOUGH_REGIONS) return BY_REGIONS;
  if (progress->metric == BY_REGIONS && done->age < progress->last_region + silence_seconds)
    return BY_REGIONS;
  return progress->metric == BY_SPEEDUP && done->age < choosing_seconds ? BY_SPEEDUP
                                                                        : BY_EFFICIENCY;
}

void progress_measure(Progress *progress, const Done *done, Snapshot *snapshot) {
  Meter *meters = progress->meters;
  const ProgramView *inside = done->inside;
  double latest[PROGRAM_METRIC_COUNT] = {NAN, NAN, NAN, NAN};
  if (done->printed && done->printed->last_match > progress->since)
    latest[BY_MATCHES] =
        meter_mark(&meters[BY_MATCHES], done->printed->last_match, (double)done->printed->matches);
  latest[BY_REGIONS] = meter_mark(&meters[BY_REGIONS], done->time, (double)done->regions);
  if (latest[BY_REGIONS] > 0) progress->last_region = done->age;
  if (inside)
    latest[BY_EFFICIENCY] = meter_mark(&meters[BY_EFFICIENCY], done->time,
                                       100 * inside->efficiency * inside->wall_seconds);
  ProgramMetric metric = progress->metric = choose(progress, done);
  snapshot->rates = meter_rates(&meters[metric], done->time);
  snapshot->latest.own = latest[metric];
  double *figures[] = {&snapshot->rates.own, &snapshot->latest.own};
  for (int i = 0; i < COUNT_OF(figures) && metric == BY_EFFICIENCY; i++)
    if (!isnan(*figures[i])) *figures[i] = CLAMP(*figures[i], 0, 100); // differences of estimates
  if (!rates_known(&snapshot->rates))
    snapshot->status = text(metric == BY_MATCHES ? "waiting for two lines that match --progress"
                            : metric == BY_EFFICIENCY ? "waiting for enough samples"
                                                      : "measuring");
}
