// The rate at which a count grows, over the last few seconds.
#pragma once

#include "engine/snapshot/rates.h"

enum { METER_MARKS = 16 };

// It begins as zeros.
typedef struct {
  struct {
    double time, amount;
  } marks[METER_MARKS];
  int count;
} Meter;

// The count had reached this amount at that time. Returns the rate since the mark before; or NaN,
// also if the time is no later than that.
double meter_mark(Meter *meter, double time, double amount);
// Unknown without two marks. If the next is long overdue at `now`, the wait lowers the rate.
Rates meter_rates(const Meter *meter, double now);
// Between the first and the last mark.
double meter_growth(const Meter *meter);
