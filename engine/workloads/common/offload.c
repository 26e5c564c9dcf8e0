#include "engine/workloads/common/offload.h"

#include "engine/runtime/ranks.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

Offload *offload_open(const GpuPlan *plan, const atomic_bool *cancel) {
  const Cuda *cuda = cuda_calls();
  int count = plan->card_count;
  Offload *cards = allocate(count, sizeof *cards);
  for (int i = 0; i < count; i++) {
    cards[i] = (Offload){.cuda = cuda,
                         .index = plan->devices[i],
                         .place = i,
                         .count = count,
                         .next = i + 1 < count ? &cards[i + 1] : NULL,
                         .cancel = cancel,
                         .facts = offload_unknown(),
                         .plan = *plan};
    cards[i].device = cuda->open(cards[i].index, &cards[i].facts.device);
  }
  cards->facts.peer_copies = count > 1;
  EACH_CARD (card, cards->next) {
    bool there = cuda->enable_peer_access(cards->device, card->device),
         back = cuda->enable_peer_access(card->device, cards->device);
    cards->facts.peer_copies &= there && back;
  }
  return cards;
}

bool offload_suits(const Offload *offload, const GpuPlan *plan) {
  return plan->mode && plan->card_count == offload->plan.card_count &&
         !memcmp(plan->devices, offload->plan.devices, (size_t)plan->card_count * sizeof(int));
}

// An MPI library may have its own buffers in our context, and needs them until it is finalised.
void offload_close(Offload *offload) {
  EACH_CARD (card, offload) card->cuda->close(card->device, !ranks_are_of_mpi());
  free(offload);
}

bool offload_sound(const Offload *offload, Error *error) {
  const char *failure = offload->cuda->failure(offload->device);
  if (failure) return fail(error, "%s", failure);
  if (offload->pinning_failed && offload->plan.mode == GPU_COPY)
    return fail(error, "the host's memory cannot be pinned: try --host-memory pageable");
  return !offload->next || offload_sound(offload->next, error);
}

OffloadFacts offload_facts(const Offload *offload) {
  OffloadFacts facts = offload->facts;
  facts.cards = offload->count;
  for (const Offload *card = offload; card; card = card->next) {
    memcpy(facts.bus_ids[card->place], card->facts.device.bus_id, sizeof(BusId));
    facts.send_gbs = fmin(facts.send_gbs, card->send_gbs);
    facts.fetch_gbs = fmin(facts.fetch_gbs, card->fetch_gbs);
    facts.one_way_gbs[card->place] = card->one_way_gbs;
    if (card == offload) continue;
    facts.bytes += card->facts.bytes;
    facts.sent_bytes += card->facts.sent_bytes;
    facts.fetched_bytes += card->facts.fetched_bytes;
    facts.launches += card->facts.launches;
    facts.idle_blocks += card->facts.idle_blocks;
  }
  return facts;
}

bool offload_begin_trial(Offload *offload, const Plan *plan, Error *error) {
  static const DeviceCode codes[] = {
      [IMPL_TUNED] = CODE_TUNED, [IMPL_PLAIN] = CODE_PLAIN, [IMPL_BLAS] = CODE_CUBLAS};
  offload->plan = plan->gpu;
  offload->code = codes[plan->impl];
  OffloadFacts fresh = offload_unknown();
  fresh.device = offload->facts.device;
  fresh.peer_copies = offload->facts.peer_copies;
  offload->facts = fresh;
  offload->send_gbs = offload->fetch_gbs = offload->one_way_gbs = NAN;
  offload->pieces = plan->demand.gpu.pieces;
  offload->cublas = plan->gpu.uses_cublas ? offload->cuda->load_cublas(offload->device) : NULL;
  return offload_has_room(offload, plan->demand.footprint / offload->count, error) &&
         (!offload->next || offload_begin_trial(offload->next, plan, error));
}

// The first card has pinned the arrays that all of them use, so it lets go last.
void offload_end_trial(Offload *offload) {
  offload->cuda->wait(offload->device);
  if (offload->next) offload_end_trial(offload->next);
  offload_release_arrays(offload);
}
