#include "engine/workloads/common/offload.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { BEFORE_SENDING, BEFORE_KERNELS, BEFORE_FETCHING, AFTER_ALL };

Offload *offload_open(const GpuPlan *plan, const atomic_bool *cancel) {
  const Cuda *cuda = cuda_calls();
  BusId ids[MOST_DEVICES];
  int count = plan->device_count ? plan->device_count : cuda->list(ids, MOST_DEVICES);
  count = MAX(count, 1); // which then tells why there is none
  Offload *cards = allocate(count, sizeof *cards);
  for (int i = 0; i < count; i++) {
    cards[i] = (Offload){
        cuda,           .index = plan->device_count ? plan->devices[i] : i, .place = i,
        .count = count, .next = i + 1 < count ? &cards[i + 1] : NULL,       .cancel = cancel,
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
  return plan->mode && plan->device_count == offload->plan.device_count &&
         !memcmp(plan->devices, offload->plan.devices, (size_t)plan->device_count * sizeof(int));
}

void offload_close(Offload *offload) {
  EACH_CARD (card, offload) card->cuda->close(card->device);
  free(offload);
}

bool offload_sound(const Offload *offload, Error *error) {
  const char *failure = offload->cuda->failure(offload->device);
  return failure ? fail(error, "%s", failure)
                 : !offload->next || offload_sound(offload->next, error);
}

OffloadFacts offload_facts(const Offload *offload) {
  OffloadFacts facts = offload->facts;
  facts.cards = offload->count;
  for (const Offload *card = offload; card; card = card->next)
    memcpy(facts.bus_ids[card->place], card->facts.device.bus_id, sizeof(BusId));
  EACH_CARD (card, offload->next) {
    facts.bytes += card->facts.bytes;
    facts.sent_bytes += card->facts.sent_bytes;
    facts.fetched_bytes += card->facts.fetched_bytes;
    facts.launches += card->facts.launches;
  }
  return facts;
}

bool offload_begin_trial(Offload *offload, const Plan *plan, Error *error) {
  static const DeviceCode codes[] = {
      [IMPL_TUNED] = CODE_TUNED, [IMPL_PLAIN] = CODE_PLAIN, [IMPL_BLAS] = CODE_CUBLAS};
  offload->plan = plan->gpu;
  offload->code = codes[plan->impl];
  offload->facts = (OffloadFacts){offload->facts.device, .peer_copies = offload->facts.peer_copies,
                                  .wasted = NAN};
  offload->cublas = plan->gpu.uses_cublas ? offload->cuda->load_cublas(offload->device) : NULL;
  return offload_has_room(offload, plan->demand.footprint / offload->count, error) &&
         (!offload->next || offload_begin_trial(offload->next, plan, error));
}

void offload_end_trial(Offload *offload) {
  offload->cuda->wait(offload->device);
  if (offload->next) offload_end_trial(offload->next);
  while (offload->buffer_count) {
    const DeviceBuffer *buffer = &offload->buffers[--offload->buffer_count];
    if (buffer->pinned) offload->cuda->unpin(offload->device, buffer->region->data);
    if (buffer->owned) offload->cuda->release(offload->device, buffer->device);
  }
}

bool offload_has_room(const Offload *offload, double bytes, Error *error) {
  double room = (double)offload->cuda->free_bytes(offload->device);
  if (!offload_sound(offload, error)) return false;
  return !(bytes > room) ||
         fail(error, "GPU %d has too little memory: this needs %s, and %s is free", offload->index,
              bytes_text(bytes).s, bytes_text(room).s);
}

static DeviceBuffer *add_buffer(Offload *offload, DeviceBuffer buffer) {
  offload->buffers[offload->buffer_count] = buffer;
  return &offload->buffers[offload->buffer_count++];
}

void *offload_allocate(Offload *offload, const void *host, int64_t bytes) {
  void *memory =
      offload->cuda->allocate(offload->device, MAX(bytes, 1)); // a card's part may be empty
  add_buffer(offload, (DeviceBuffer){.device = memory, .owned = true});
  offload->facts.bytes += (double)bytes;
  if (host)
    offload->cuda->copy(offload->device, memory, host, bytes, TO_DEVICE);
  else
    offload->cuda->clear(offload->device, memory, bytes);
  offload->cuda->wait(offload->device); // the caller may free what was copied
  return memory;
}

static void send(Offload *offload, const DeviceBuffer *buffer) {
  offload->cuda->copy(offload->device, buffer->device, buffer->host, buffer->bytes, TO_DEVICE);
}

static DeviceBuffer *join(Offload *offload, DeviceBuffer buffer) {
  if (buffer.ways & SENT) send(offload, &buffer);
  if (offload->plan.mode == GPU_COPY) {
    offload->facts.sent_bytes += buffer.ways & SENT ? (double)buffer.bytes : 0;
    offload->facts.fetched_bytes += buffer.ways & FETCHED ? (double)buffer.bytes : 0;
  }
  return add_buffer(offload, buffer);
}

void offload_join(Offload *offload, void *host, void *device, int64_t bytes, unsigned ways) {
  join(offload, (DeviceBuffer){host, device, NULL, bytes, ways});
}

void *offload_array(Offload *offload, Region *region, Range bytes, unsigned ways) {
  bool pinned = offload->plan.mode == GPU_COPY && offload->plan.pinned && !offload->place;
  if (pinned) offload->cuda->pin(offload->device, region->data, region->bytes);
  void *memory = offload_allocate(offload, NULL, range_length(bytes));
  return join(offload, (DeviceBuffer){region->data + bytes.begin, memory, region,
                                      range_length(bytes), ways, .pinned = pinned})
      ->device;
}

void offload_resend(Offload *offload, const Region *region) {
  EACH_CARD (card, offload)
    for (int i = 0; i < card->buffer_count; i++)
      if (card->buffers[i].region == region) send(card, &card->buffers[i]);
}

// The first card's clock serves all. None goes past a mark until all have reached it.
static void mark(Offload *first, int which) {
  EACH_CARD (card, first->next) first->cuda->follow(first->device, card->device);
  first->cuda->mark(first->device, which);
  EACH_CARD (card, first->next) first->cuda->follow(card->device, first->device);
}

static void copy_buffers(Offload *first, unsigned way) {
  EACH_CARD (card, first) {
    for (const DeviceBuffer *buffer = card->buffers; buffer < card->buffers + card->buffer_count;
         buffer++) {
      if (buffer->ways & way & SENT) send(card, buffer);
      if (buffer->ways & way & FETCHED)
        card->cuda->copy(card->device, buffer->host, buffer->device, buffer->bytes, TO_HOST);
    }
  }
}

// Returns when the devices are done.
static void run(Offload *offload, GpuStep *launch, void *state, int64_t launches, unsigned ways) {
  memset(offload->waited, 0, sizeof offload->waited);
  mark(offload, BEFORE_SENDING);
  copy_buffers(offload, ways & SENT);
  mark(offload, BEFORE_KERNELS);
  while (launches-- && !*offload->cancel) launch(offload, state);
  mark(offload, BEFORE_FETCHING);
  copy_buffers(offload, ways & FETCHED);
  mark(offload, AFTER_ALL);
  EACH_CARD (card, offload) card->cuda->wait(card->device);
}

void offload_charge(Offload *offload, Activity activity, double *began) {
  double now = clock_now();
  offload->waited[activity] += now - *began;
  offload->waited[ACTIVITY_COMPUTE] -= now - *began;
  *began = now;
}

void offload_step(Offload *offload, GpuStep *launch, void *state) {
  run(offload, launch, state, 1, offload->plan.mode == GPU_COPY ? SENT | FETCHED : FETCHED);
}

static double charge(Offload *offload, Worker *worker, Activity activity, int from) {
  double seconds = offload->cuda->seconds_between(offload->device, from, from + 1);
  if (!(seconds > 0)) return seconds;
  tally_add(&worker->tally.nanoseconds[activity], (int64_t)(1e9 * seconds));
  for (Activity other = 0; activity == ACTIVITY_COMPUTE && other < ACTIVITY_COUNT; other++)
    tally_add(&worker->tally.nanoseconds[other], (int64_t)(1e9 * offload->waited[other]));
  return seconds;
}

double offload_time(Offload *offload, Worker *worker, GpuStep *launch, void *state, int64_t steps) {
  if (offload->plan.mode ==
      GPU_RESIDENT) { // all in one queue, so that the device never waits for us
    run(offload, launch, state, steps, 0);
    return charge(offload, worker, ACTIVITY_COMPUTE, BEFORE_KERNELS);
  }
  double seconds = 0;
  while (steps-- && !*offload->cancel) {
    offload_step(offload, launch, state);
    seconds += charge(offload, worker, ACTIVITY_SEND, BEFORE_SENDING) +
               charge(offload, worker, ACTIVITY_COMPUTE, BEFORE_KERNELS) +
               charge(offload, worker, ACTIVITY_FETCH, BEFORE_FETCHING);
  }
  return seconds;
}
