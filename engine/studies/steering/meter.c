#include "engine/studies/steering/meter.h"

#include "engine/base/series.h"

#include <math.h>
#include <string.h>

static const double window_seconds = 3;

static double rate_between(const Meter *meter, int first, int last) {
  return (meter->marks[last].amount - meter->marks[first].amount) /
         (meter->marks[last].time - meter->marks[first].time);
}

double meter_mark(Meter *meter, double time, double amount) {
  if (isnan(amount) || (meter->count && time <= meter->marks[meter->count - 1].time)) return NAN;
  while (meter->count == METER_MARKS ||
         (meter->count > 1 && time - meter->marks[1].time >= window_seconds))
    memmove(meter->marks, meter->marks + 1, (size_t)--meter->count * sizeof *meter->marks);
  meter->marks[meter->count].time = time;
  meter->marks[meter->count++].amount = amount;
  return meter->count > 1 ? rate_between(meter, meter->count - 2, meter->count - 1) : NAN;
}

double meter_growth(const Meter *meter) {
  return meter->count ? meter->marks[meter->count - 1].amount - meter->marks->amount : 0;
}

Rates meter_rates(const Meter *meter, double now) {
  Rates rates = unknown_rates;
  int last = meter->count - 1;
  if (last < 1) return rates;
  double steps[METER_MARKS], span = meter->marks[last].time - meter->marks->time,
                             wait = now - meter->marks[last].time;
  for (int i = 0; i < last; i++) steps[i] = rate_between(meter, i, i + 1);
  rates.own = meter_growth(meter) / (wait > 2 * span / last ? span + wait : span);
  rates.spread = summarise(steps, last).spread;
  return rates;
}
