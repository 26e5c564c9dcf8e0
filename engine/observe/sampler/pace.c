#include "engine/observe/sampler/pace.h"

#include <math.h>
#include <unistd.h>

// Beside one for each page that is mapped.
static const double faults_a_second = 2000, spare_faults = 8000;
// At a lower rate, as with huge pages, they cost little.
static const double costly_faults_a_second = 100000;
// A fill counts as ending this long before it does, since our thread may be kept waiting.
static const double margin_seconds = 0.015;

Pacer pacer_create(double now) {
  return (Pacer){spare_faults, now, .least_bytes_left = INFINITY, .pace = {FAULTS_EACH, INFINITY}};
}

void pacer_add_memory(Pacer *pacer, uint64_t bytes) {
  pacer->allowance += (double)bytes / getpagesize();
}

void pacer_add_fault(Pacer *pacer, Block *block, const Event *fault) {
  if (fault->faults == 1) {
    pacer->allowance = fmax(pacer->allowance - 1, -spare_faults / 4);
    return;
  }
  pacer->faults += fault->faults;
  if (block) block->filled_bytes += (double)fault->faults * getpagesize();
  bool is_array = block && is_variable(block->kind);
  pacer->least_bytes_left =
      fmin(pacer->least_bytes_left,
           is_array ? (double)(block->end - block->begin) - block->filled_bytes : 0);
}

Pace pacer_decide(Pacer *pacer, double now) {
  double seconds = now - pacer->last_time, rate = pacer->faults / seconds;
  if (seconds < margin_seconds / 10) return pacer->pace;
  double fill_seconds = pacer->least_bytes_left / getpagesize() / rate - margin_seconds;
  bool in_fill = rate >= costly_faults_a_second && fill_seconds > margin_seconds / 5;
  if (pacer->allowance < spare_faults) pacer->allowance += faults_a_second * seconds;
  // The pages of that fill have had their turn.
  if (pacer->pace.detail == FAULTS_SPARSE)
    pacer->allowance = fmax(pacer->allowance - pacer->faults, fmin(pacer->allowance, spare_faults));
  *pacer = (Pacer){pacer->allowance, now, .least_bytes_left = INFINITY,
                   .pace = {in_fill                ? FAULTS_SPARSE
                            : pacer->allowance > 0 ? FAULTS_EACH
                                                   : FAULTS_NONE,
                            in_fill ? fmin(fill_seconds / 2, margin_seconds) : INFINITY}};
  return pacer->pace;
}
