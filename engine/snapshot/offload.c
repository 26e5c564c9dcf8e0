#include "engine/snapshot/offload.h"

#include "engine/snapshot/snapshot_fields.h"

#include <math.h>
#include <string.h>

const OffloadFacts unknown_offload = {.wasted = NAN};

// A recording of version 0.1 names only the first.
bool offload_uses(const OffloadFacts *offload, const char *bus_id) {
  for (int i = 0; i < MIN(offload->cards, MOST_DEVICES); i++)
    if (!strcmp(offload->bus_ids[i], bus_id)) return true;
  return *offload->device.name && !strcmp(offload->device.bus_id, bus_id);
}

static const Field device_fields[] = {FIELD(DeviceFacts, name, FIELD_TEXT),
                                      FIELD(DeviceFacts, bus_id, FIELD_TEXT),
                                      FIELD(DeviceFacts, tensor_cores, FIELD_BOOL, RECORDED),
                                      {0}};

static json_t *write_gpu_seconds(const Document *document, const void *unused) {
  const Snapshot *snapshot = document->snapshot;
  double step = snapshot->rates.step_seconds;
  (void)unused;
  return json_pack("{so so}", "kernel_seconds",
                   json_of_number(step * snapshot->time_split[ACTIVITY_COMPUTE]), "copy_seconds",
                   json_of_number(step * copy_share(snapshot)));
}

const Field offload_fields[] = {
    FIELD(OffloadFacts, cards, FIELD_INT),
    FIELD(OffloadFacts, peer_copies, FIELD_BOOL),
    FIELD(OffloadFacts, device, FIELD_RECORD, device_fields, RECORDED),
    FIELD_AS("", OffloadFacts, device, FIELD_RECORD, device_fields, RESULT),
    FIELD(OffloadFacts, bytes, FIELD_WHOLE),
    FIELD(OffloadFacts, sent_bytes, FIELD_WHOLE),
    FIELD(OffloadFacts, fetched_bytes, FIELD_WHOLE),
    DERIVED("", write_gpu_seconds, RESULT),
    FIELD(OffloadFacts, launches, FIELD_INT64, .optional = true),
    FIELD(OffloadFacts, wasted, FIELD_REAL),
    {0}};
