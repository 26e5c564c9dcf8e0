#include "engine/snapshot/offload.h"

#include <math.h>
#include <string.h>

OffloadFacts offload_unknown(void) {
  return (OffloadFacts){
      .device.limits = gpu_limits_unknown(), .send_gbs = NAN, .fetch_gbs = NAN, .wasted = NAN};
}

// A recording of version 0.1 names only the first.
bool offload_uses(const OffloadFacts *offload, const char *bus_id) {
  for (int i = 0; i < MIN(offload->cards, MOST_DEVICES); i++)
    if (!strcmp(offload->bus_ids[i], bus_id)) return true;
  return *offload->device.name && !strcmp(offload->device.bus_id, bus_id);
}
