#include "engine/workloads/hmatrix/gpu_gather.h"

#include "engine/runtime/ranks.h"

#include <stdlib.h>

typedef Range RankRows[MOST_DEVICES][MOST_PIECES];

static int64_t bytes_of(int64_t numbers) { return numbers * (int64_t)sizeof(double); }

// By round, rank and card, so that a rank's parts of a round are one message. Returns the numbers.
static int64_t lay_out(Gather *gather, RankRows *all, Segment *segments) {
  int64_t at = 0;
  for (int round = 0; round < MOST_PIECES; round++) {
    int64_t first = at;
    for (int rank = 0; rank < rank_count(); rank++) {
      int64_t before = at;
      for (int card = 0; card < MOST_DEVICES; card++) {
        Range rows = all[rank][card][round];
        Segment segment = {rows.begin, rows.end, at};
        if (rank == rank_index()) gather->own[card][round] = segment;
        if (range_length(rows)) segments[gather->segment_count++] = segment;
        at += range_length(rows);
      }
      gather->places[round * rank_count() + rank] = (int)bytes_of(before - first);
      gather->sizes[round * rank_count() + rank] = (int)bytes_of(at - before);
    }
    gather->rounds[round] = (Range){first, at};
  }
  return at;
}

Gather *gather_create(Offload *first, const Range (*rows)[MOST_PIECES]) {
  if (!first->next && rank_count() == 1) return NULL;
  Gather *gather = allocate(1, sizeof *gather);
  int64_t messages = (int64_t)MOST_PIECES * rank_count();
  gather->sizes = allocate(2 * messages, sizeof(int));
  gather->places = gather->sizes + messages;
  RankRows *all = ranks_collect(COMM_JOB, rows, sizeof(RankRows));
  Segment *segments = allocate(messages * MOST_DEVICES, sizeof *segments);
  int64_t bytes = bytes_of(lay_out(gather, all, segments));
  gather->segments =
      offload_allocate(first, segments, gather->segment_count * (int64_t)sizeof *segments);
  gather->parts = offload_allocate(first, NULL, bytes);
  if (rank_count() > 1) gather->host_parts = offload_allocate_host(first, bytes);
  free(segments);
  free(all);
  return gather;
}

void gather_free(Gather *gather) {
  if (gather) free(gather->sizes);
  free(gather);
}

void gather_piece(const Gather *gather, Offload *first, Offload *card, int piece, const double *y) {
  const Cuda *cuda = card->cuda;
  const Segment *own = &gather->own[card->place][piece];
  int64_t bytes = bytes_of(own->end - own->begin);
  cuda->follow(card->device, STREAM_OUT, card->device, 0);
  if (gather->host_parts) {
    cuda->copy(card->device, STREAM_OUT, gather->host_parts + own->at, y + own->begin, bytes,
               TO_HOST);
    cuda->mark(card->device, STREAM_OUT, MARK_OF_WORKLOAD + piece);
  } else {
    cuda->copy_between(card->device, STREAM_OUT, gather->parts + own->at, first->device,
                       y + own->begin, card->device, bytes);
  }
}

// MPI is not asked to reach into a device, so the parts go by way of the host.
static void share_with_ranks(const Gather *gather, Offload *first) {
  const Cuda *cuda = first->cuda;
  offload_pause(first);
  for (int round = 0; round < MOST_PIECES; round++) {
    Range numbers = gather->rounds[round];
    if (!range_length(numbers)) continue;
    // Even without a part in this round: then the last product no longer needs the buffers.
    EACH_CARD (card, first)
      cuda->spin_until(card->device, MARK_OF_WORKLOAD + MIN(round, card->pieces - 1));
    if (!offload_sound(first, &(Error){""})) return; // this rank is about to end the job
    double *parts = gather->host_parts + numbers.begin;
    int64_t message = (int64_t)round * rank_count();
    ranks()->share(COMM_JOB, parts, gather->sizes + message, gather->places + message);
    cuda->copy(first->device, STREAM_IN, gather->parts + numbers.begin, parts,
               bytes_of(range_length(numbers)), TO_DEVICE);
  }
  offload_resume(first);
  cuda->follow(first->device, 0, first->device, STREAM_IN);
}

void gather_finish(const Gather *gather, Offload *first, int64_t size, double *y) {
  if (gather->host_parts)
    share_with_ranks(gather, first);
  else
    EACH_CARD (card, first) first->cuda->follow(first->device, 0, card->device, STREAM_OUT);
  first->cuda->add_up(first->device, size, gather->segments, gather->segment_count, gather->parts,
                      y);
}
