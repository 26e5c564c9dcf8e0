#include "engine/base/series.h"

#include "engine/base/basics.h"

#include <math.h>
#include <stdlib.h>

static int compare_reals(const void *a, const void *b) {
  double left = *(const double *)a, right = *(const double *)b;
  return (left > right) - (left < right);
}

static double quantile(const double *sorted, int count, double share) {
  double position = share * (count - 1);
  int below = (int)position, above = MIN(below + 1, count - 1);
  return sorted[below] + (position - below) * (sorted[above] - sorted[below]);
}

Statistics summarise(const double *values, int count) {
  double *sorted = allocate(count, sizeof *sorted);
  int known = 0;
  for (int i = 0; i < count; i++)
    if (!isnan(values[i])) sorted[known++] = values[i];
  qsort(sorted, (size_t)known, sizeof *sorted, compare_reals);
  Statistics summary = {known ? quantile(sorted, known, 0.5) : NAN, NAN};
  if (known > 1)
    summary.spread =
        (quantile(sorted, known, 0.75) - quantile(sorted, known, 0.25)) / summary.median;
  free(sorted);
  return summary;
}
