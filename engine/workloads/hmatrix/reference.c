#include "engine/workloads/hmatrix/reference.h"

#include "kernels/random.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_ROWS = 1000, FEWEST_ROWS = 100, ENTRIES = 5000000 };

// It takes both signs, because a positive one would hide most of the error.
static double random_density(int panel) { return random_signed(1, panel); }

static void compute_rows(Worker *worker, void *context) {
  Lab *lab = context;
  const HMatrix *matrix = lab_matrix(lab);
  const Reference *reference = &matrix->reference;
  Range own = range_part(reference->count, 1, worker->index, worker->count);
  for (int64_t i = own.begin; i < own.end && !worker_cancelled(worker); i++, lab->steps_done++) {
    double sum = 0;
    for (int j = 0; j < matrix->mesh->count; j++)
      sum += triangle_integral(&matrix->mesh->panels[j], matrix->centroids[reference->rows[i]]) *
             random_density(j);
    reference->values[i] = sum;
  }
}

bool reference_compute(Lab *lab, HMatrix *matrix) {
  int panels = matrix->mesh->count,
      count = MIN(panels, CLAMP(ENTRIES / panels, FEWEST_ROWS, MOST_ROWS));
  Reference *reference = &matrix->reference;
  *reference = (Reference){allocate(vector_room(matrix), sizeof(double)), count,
                           allocate(count, sizeof(int)), allocate(count, sizeof(double))};
  for (int j = 0; j < panels; j++) reference->x[j] = random_density(j) * matrix->divisors[j];
  for (int i = 0; i < count; i++) {
    Range stratum = range_part(panels, 1, i, count);
    reference->rows[i] = (int)(stratum.begin + random_below(2, i, range_length(stratum)));
  }
  lab_announce(lab, "computing exact rows to check against", count);
  return team_run(lab->team, compute_rows, lab);
}

void reference_free(Reference *reference) {
  free(reference->x);
  free(reference->rows);
  free(reference->values);
}

double reference_error(const Reference *reference, const double *y) {
  double wrong = 0, all = 0;
  for (int i = 0; i < reference->count; i++) {
    wrong = hypot(wrong, y[reference->rows[i]] - reference->values[i]);
    all = hypot(all, reference->values[i]);
  }
  return wrong / all;
}
