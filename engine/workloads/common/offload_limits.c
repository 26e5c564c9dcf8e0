// Measures what a card can do with the driver's own copies, and with a kernel that does nothing.
// If our kernels set the ceilings, a slow one would pass for a slow card.
#include "engine/runtime/placement.h"
#include "engine/workloads/common/offload.h"

#include <math.h>
#include <string.h>

enum {
  TIMINGS = 4,
  L2S_IN_A_COPY = 16,
  LEAST_L2S = 4, // or the copy would partly run from L2
  LINK_BYTES = 64 * MIB,
  LAUNCHES = 100,
  BLOCKS_PER_MULTIPROCESSOR = 1000
};

typedef struct {
  void *to;
  const void *from;
  int64_t bytes;
  Direction direction;
  int64_t blocks; // of a launch, in place of a copy
} Probe;

// Of one call among so many. The best timing counts: the first warms up, and others may be
// disturbed.
static double least_seconds(const Offload *card, Probe probe, int calls) {
  const Cuda *cuda = card->cuda;
  double least = NAN;
  for (int timing = 0; timing < TIMINGS; timing++) {
    cuda->mark(card->device, 0, MARK_BEGAN);
    for (int i = 0; i < calls; i++) {
      if (probe.blocks)
        cuda->launch_nothing(card->device, probe.blocks);
      else
        cuda->copy(card->device, 0, probe.to, probe.from, probe.bytes, probe.direction);
    }
    cuda->mark(card->device, 0, MARK_ENDED);
    cuda->wait(card->device);
    least = fmin(least, cuda->seconds_between(card->device, MARK_BEGAN, MARK_ENDED) / calls);
  }
  return least;
}

static double copy_gbs(const Offload *card, Probe probe, int calls) {
  return (double)probe.bytes / least_seconds(card, probe, calls) / 1e9;
}

static void measure_link(Offload *card, const Machine *machine, void *memory, int64_t bytes) {
  GpuLimits *limits = &card->facts.device.limits;
  if (!memory_fits((double)bytes, memory_available(), &(Error){""})) return;
  Region *host = region_map(bytes, false, &(Error){""});
  if (!host) return;
  placement_prefer(machine, host, card_at(machine, card->index).node);
  memset(host->data, 0, (size_t)bytes);
  Probe probe = {memory, host->data, bytes, TO_DEVICE};
  limits->pageable_link_gbs = copy_gbs(card, probe, 1);
  if (card->cuda->pin(card->device, host->data, bytes)) {
    limits->link_gbs = copy_gbs(card, probe, 2);
    card->cuda->unpin(card->device, host->data);
  }
  region_free(host);
}

void offload_measure_limits(Offload *offload, const Machine *machine) {
  GpuLimits *limits = &offload->facts.device.limits;
  double room = (double)offload->cuda->free_bytes(offload->device);
  if (!offload_sound(offload, &(Error){""})) return;
  int64_t blocks = BLOCKS_PER_MULTIPROCESSOR * (int64_t)limits->multiprocessors,
          bytes =
              (int64_t)fmin(L2S_IN_A_COPY * limits->l2_bytes, room / 4) / CACHE_LINE * CACHE_LINE;
  limits->launch_ns = 1e9 * least_seconds(offload, (Probe){.blocks = 1}, LAUNCHES);
  limits->block_ns = 1e9 * least_seconds(offload, (Probe){.blocks = blocks}, 2) / (double)blocks;
  if (!((double)bytes >= LEAST_L2S * limits->l2_bytes)) return;
  char *memory = offload->cuda->allocate(offload->device, 2 * bytes);
  if (!memory) return;
  offload->cuda->clear(offload->device, memory, bytes);
  limits->gbs = 2 * copy_gbs(offload, (Probe){memory + bytes, memory, bytes, WITHIN_DEVICE}, 4);
  measure_link(offload, machine, memory, MIN(bytes, LINK_BYTES));
  offload->cuda->release(offload->device, memory);
}
