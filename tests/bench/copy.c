// Prints the GB/s of a copy within the first GPU's memory, counting what is read and what is
// written.
#include "engine/base/series.h"
#include "engine/workloads/common/offload.h"

#include <err.h>
#include <stdio.h>

enum { TIMINGS = 9, COPIES = 20 };

int main(void) {
  static const atomic_bool never;
  if (!cuda_calls()) errx(2, "this build has no GPU support");
  Offload *offload = offload_open(&(GpuPlan){.device_count = 1}, &never);
  const Cuda *cuda = offload->cuda;
  void *from = offload_allocate(offload, NULL, GIB), *to = offload_allocate(offload, NULL, GIB);
  double rates[TIMINGS];
  for (int timing = 0; timing < TIMINGS; timing++) {
    cuda->mark(offload->device, 0);
    for (int i = 0; i < COPIES; i++) cuda->copy(offload->device, to, from, GIB, WITHIN_DEVICE);
    cuda->mark(offload->device, 1);
    cuda->wait(offload->device);
    rates[timing] = 2.0 * COPIES * GIB / cuda->seconds_between(offload->device, 0, 1) / 1e9;
  }
  Error error;
  if (!offload_sound(offload, &error)) errx(2, "%s", error.text);
  printf("%g\n", summarise(rates, TIMINGS).median);
  offload_close(offload);
  return 0;
}
