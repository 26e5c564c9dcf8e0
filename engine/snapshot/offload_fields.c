// How a trial on GPUs is written to results and recordings.
#include "engine/snapshot/snapshot_fields.h"

static const Field limit_fields[] = {FIELD(GpuLimits, bytes, FIELD_WHOLE),
                                     FIELD(GpuLimits, l2_bytes, FIELD_WHOLE),
                                     FIELD(GpuLimits, multiprocessors, FIELD_WHOLE),
                                     FIELD(GpuLimits, peak_gbs, FIELD_REAL),
                                     FIELD(GpuLimits, l2_gbs, FIELD_REAL),
                                     FIELD(GpuLimits, gflops, FIELD_REAL),
                                     FIELD(GpuLimits, f32_gflops, FIELD_REAL),
                                     FIELD(GpuLimits, reads_pageable, FIELD_BOOL),
                                     FIELD(GpuLimits, gbs, FIELD_REAL),
                                     FIELD(GpuLimits, link_gbs, FIELD_REAL),
                                     FIELD(GpuLimits, pageable_link_gbs, FIELD_REAL),
                                     FIELD(GpuLimits, launch_ns, FIELD_REAL),
                                     FIELD(GpuLimits, block_ns, FIELD_REAL),
                                     {0}};

static const Field device_fields[] = {FIELD(DeviceFacts, name, FIELD_TEXT),
                                      FIELD(DeviceFacts, bus_id, FIELD_TEXT),
                                      FIELD(DeviceFacts, tensor_cores, FIELD_BOOL, RECORDED),
                                      FIELD(DeviceFacts, limits, FIELD_RECORD, limit_fields),
                                      {0}};

static json_t *write_gpu_seconds(const Document *document, const void *unused) {
  const Snapshot *snapshot = document->snapshot;
  double step = snapshot->rates.step_seconds;
  (void)unused;
  return json_pack("{so so}", "kernel_seconds",
                   json_of_number(step * snapshot->time_split[ACTIVITY_COMPUTE]), "copy_seconds",
                   json_of_number(step * copy_share(snapshot)));
}

static bool has_bus_ids(const void *facts) {
  const OffloadFacts *offload = facts;
  return *offload->bus_ids[0] && offload->cards <= MOST_DEVICES;
}

const Field offload_fields[] = {
    FIELD(OffloadFacts, cards, FIELD_INT),
    FIELD(OffloadFacts, bus_ids, FIELD_LIST, COUNTED_LIST(OffloadFacts, bus_ids, cards, FIELD_TEXT),
          .when = has_bus_ids),
    FIELD(OffloadFacts, peer_copies, FIELD_BOOL),
    FIELD(OffloadFacts, device, FIELD_RECORD, device_fields, RECORDED),
    FIELD_AS("", OffloadFacts, device, FIELD_RECORD, device_fields, RESULT),
    FIELD(OffloadFacts, bytes, FIELD_WHOLE),
    FIELD(OffloadFacts, sent_bytes, FIELD_WHOLE),
    FIELD(OffloadFacts, fetched_bytes, FIELD_WHOLE),
    FIELD(OffloadFacts, send_gbs, FIELD_REAL),
    FIELD(OffloadFacts, fetch_gbs, FIELD_REAL),
    DERIVED("", write_gpu_seconds, RESULT),
    FIELD(OffloadFacts, launches, FIELD_INT64, .optional = true),
    FIELD(OffloadFacts, wasted, FIELD_REAL),
    {0}};
