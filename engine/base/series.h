// Robust statistics of a few measurements.
#pragma once

typedef struct {
  double median;
  double spread; // the interquartile range over the median
} Statistics;

// NaN values are left out. The median needs one value and the spread two, or they are NaN.
Statistics summarise(const double *values, int count);
