// A trial's memory on a card, and the host's memory that belongs to it.
#include "engine/workloads/common/offload.h"

#include <stdlib.h>
#include <unistd.h>

bool offload_has_room(const Offload *offload, double bytes, Error *error) {
  double room = (double)offload->cuda->free_bytes(offload->device);
  if (!offload_sound(offload, error)) return false;
  return !(bytes > room) ||
         fail(error, "GPU %d has too little memory: this needs %s, and %s is free", offload->index,
              bytes_text(bytes).s, bytes_text(room).s);
}

CardShare offload_share(const Offload *card, int64_t items, int64_t unit) {
  CardShare share = {range_part(items, unit, card->place, card->count)};
  for (int piece = 0; piece < card->pieces; piece++) {
    Range part = range_part(range_length(share.all), unit, piece, card->pieces);
    share.pieces[piece] = (Range){share.all.begin + part.begin, share.all.begin + part.end};
  }
  return share;
}

static Holding *hold(Offload *offload) {
  offload->holdings[offload->holding_count] = (Holding){0};
  return &offload->holdings[offload->holding_count++];
}

void *offload_allocate(Offload *offload, const void *host, int64_t bytes) {
  void *memory = hold(offload)->device =
      offload->cuda->allocate(offload->device, MAX(bytes, 1)); // a card's part may be empty
  offload->facts.bytes += (double)bytes;
  if (host)
    offload->cuda->copy(offload->device, 0, memory, host, bytes, TO_DEVICE);
  else
    offload->cuda->clear(offload->device, memory, bytes);
  offload->cuda->wait(offload->device); // the caller may free what was copied
  return memory;
}

static void pin(Offload *offload, Holding *holding, void *host, int64_t bytes) {
  if (offload->cuda->pin(offload->device, host, bytes))
    holding->pinned = host;
  else
    offload->pinning_failed = true;
}

// On pages of its own, since no page may be pinned twice.
void *offload_allocate_host(Offload *offload, int64_t bytes) {
  int64_t page = getpagesize(), whole = round_up(MAX(bytes, 1), page);
  Holding *holding = hold(offload);
  char *block = holding->host = allocate(whole + page, 1),
       *memory = block + page - (intptr_t)block % page;
  if (offload->plan.pinned) pin(offload, holding, memory, whole);
  return memory;
}

static void send_whole(Offload *offload, const Transfer *transfer) {
  offload->cuda->copy(offload->device, 0, transfer->device, transfer->host, transfer->bytes,
                      TO_DEVICE);
}

static void add_transfer(Offload *offload, const Transfer *transfer) {
  offload->transfers[offload->transfer_count++] = *transfer;
  if (transfer->ways & SENT) send_whole(offload, transfer);
  if (offload->plan.mode != GPU_COPY) return;
  offload->facts.sent_bytes += transfer->ways & SENT ? (double)transfer->bytes : 0;
  offload->facts.fetched_bytes += transfer->ways & FETCHED ? (double)transfer->bytes : 0;
}

void offload_join(Offload *offload, void *host, void *device, int64_t bytes, unsigned ways) {
  Transfer transfer = {.host = host, .device = device, .bytes = bytes, .ways = ways};
  transfer.sent[0] = transfer.fetched[offload->pieces] = (Range){0, bytes};
  add_transfer(offload, &transfer);
}

void *offload_array(Offload *offload, Region *region, const CardShare *share, int64_t item_bytes,
                    unsigned ways) {
  if (offload->plan.mode == GPU_COPY && offload->plan.pinned && !offload->place)
    pin(offload, hold(offload), region->data, region->bytes);
  int64_t first = share->all.begin, bytes = range_length(share->all) * item_bytes;
  Transfer transfer = {.host = region->data + first * item_bytes,
                       .device = offload_allocate(offload, NULL, bytes),
                       .region = region,
                       .bytes = bytes,
                       .ways = ways};
  for (int i = 0; i < offload->pieces; i++)
    transfer.sent[i] = transfer.fetched[i] = range_scaled(
        (Range){share->pieces[i].begin - first, share->pieces[i].end - first}, item_bytes);
  add_transfer(offload, &transfer);
  return transfer.device;
}

void offload_resend(Offload *offload, const Region *region) {
  EACH_CARD (card, offload)
    for (int i = 0; i < card->transfer_count; i++)
      if (card->transfers[i].region == region) send_whole(card, &card->transfers[i]);
}

void offload_release_arrays(Offload *offload) {
  offload->transfer_count = 0;
  offload->pinning_failed = false;
  while (offload->holding_count) {
    const Holding *holding = &offload->holdings[--offload->holding_count];
    if (holding->pinned) offload->cuda->unpin(offload->device, holding->pinned);
    if (holding->device) offload->cuda->release(offload->device, holding->device);
    free(holding->host);
  }
}
