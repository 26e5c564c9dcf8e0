// A step on the cards, and its time by their clocks.
//
// Sending, computing and fetching have a stream each, so they overlap. A copy is charged only with
// the time in which the kernels wait for it, and so the parts of a step add up to the whole.
#include "engine/workloads/common/offload.h"

#include <math.h>

// The first card's clock serves all. None goes past such a mark until all have reached it.
static void mark_together(Offload *first, int which) {
  EACH_CARD (card, first->next) first->cuda->follow(first->device, 0, card->device, 0);
  first->cuda->mark(first->device, 0, which);
  EACH_CARD (card, first->next) {
    first->cuda->follow(card->device, 0, first->device, 0);
    first->cuda->mark(card->device, 0, which);
  }
}

static void copy_piece(const Offload *card, int piece, unsigned way) {
  for (const Transfer *each = card->transfers; each < card->transfers + card->transfer_count;
       each++) {
    Range bytes = (way == SENT ? each->sent : each->fetched)[piece];
    if (!(each->ways & way) || !range_length(bytes)) continue;
    char *host = each->host + bytes.begin, *device = each->device + bytes.begin;
    if (way == SENT)
      card->cuda->copy(card->device, STREAM_IN, device, host, range_length(bytes), TO_DEVICE);
    else
      card->cuda->copy(card->device, STREAM_OUT, host, device, range_length(bytes), TO_HOST);
  }
}

static void send_all(const Offload *card) {
  card->cuda->follow_mark(card->device, STREAM_IN, MARK_BEGAN);
  for (int piece = 0; piece < card->pieces; piece++) {
    copy_piece(card, piece, SENT);
    card->cuda->mark(card->device, STREAM_IN, MARK_ARRIVED + piece);
  }
}

void offload_start_piece(Offload *card, int piece) {
  for (; card->ways & SENT && card->pieces_started <= piece; card->pieces_started++) {
    card->cuda->mark(card->device, 0, MARK_STALLED + card->pieces_started);
    card->cuda->follow_mark(card->device, 0, MARK_ARRIVED + card->pieces_started);
    card->cuda->mark(card->device, 0, MARK_STARTED + card->pieces_started);
  }
}

static void fetch_up_to(Offload *card, int piece) {
  for (; card->ways & FETCHED && card->pieces_done <= piece; card->pieces_done++) {
    card->cuda->follow(card->device, STREAM_OUT, card->device, 0);
    card->cuda->mark(card->device, STREAM_OUT, MARK_FETCHING + card->pieces_done);
    copy_piece(card, card->pieces_done, FETCHED);
    card->cuda->mark(card->device, STREAM_OUT, MARK_FETCHED + card->pieces_done);
  }
}

// The last is fetched after MARK_COMPUTED, since a copy to pageable memory holds up the host.
void offload_end_piece(Offload *card, int piece) {
  if (piece + 1 < card->pieces) fetch_up_to(card, piece);
}

void offload_pause(Offload *first) {
  EACH_CARD (card, first->next) first->cuda->follow(first->device, 0, card->device, 0);
  first->cuda->mark(first->device, 0, MARK_PAUSED);
}

void offload_resume(Offload *first) {
  first->cuda->mark(first->device, 0, MARK_RESUMED);
  first->cuda->spin_until(first->device, MARK_RESUMED);
  first->mpi_seconds += first->cuda->seconds_between(first->device, MARK_PAUSED, MARK_RESUMED);
}

// Returns when the devices are done.
static void run(Offload *offload, GpuStep *launch, void *state, int64_t launches, unsigned ways) {
  offload->mpi_seconds = 0;
  mark_together(offload, MARK_BEGAN);
  EACH_CARD (card, offload) {
    card->ways = ways;
    card->pieces_started = card->pieces_done = 0;
    if (ways & SENT) send_all(card);
    offload_start_piece(card, 0);
  }
  while (launches-- && !*offload->cancel) launch(offload, state);
  EACH_CARD (card, offload) offload_start_piece(card, card->pieces - 1); // if it was cancelled
  mark_together(offload, MARK_COMPUTED);
  EACH_CARD (card, offload) {
    fetch_up_to(card, card->pieces);
    if (ways & FETCHED) card->cuda->follow(card->device, 0, card->device, STREAM_OUT);
  }
  mark_together(offload, MARK_ENDED);
  EACH_CARD (card, offload) card->cuda->wait(card->device);
}

void offload_step(Offload *offload, GpuStep *launch, void *state) {
  run(offload, launch, state, 1, offload->plan.mode == GPU_COPY ? SENT | FETCHED : FETCHED);
}

static double between(const Offload *card, int first, int second) {
  return card->cuda->seconds_between(card->device, first, second);
}

static double between_runs(const Offload *card, int first, int second, int count) {
  double seconds = 0;
  for (int piece = 0; piece < count; piece++)
    seconds += between(card, first + piece, second + piece);
  return seconds;
}

// The longest that any card's first kernel waited for its data, with the waits for later pieces.
static double waited_for_data(Offload *first) {
  double longest = 0;
  EACH_CARD (card, first)
    longest =
        fmax(longest, between(card, MARK_BEGAN, MARK_STARTED) +
                          between_runs(card, MARK_STALLED + 1, MARK_STARTED + 1, card->pieces - 1));
  return longest;
}

// Returns the seconds of the last run.
static double charge(Offload *offload, Worker *worker) {
  double all = between(offload, MARK_BEGAN, MARK_ENDED), parts[ACTIVITY_COUNT] = {0};
  if (offload->ways) {
    parts[ACTIVITY_SEND] = waited_for_data(offload);
    parts[ACTIVITY_FETCH] = between(offload, MARK_COMPUTED, MARK_ENDED);
  }
  parts[ACTIVITY_MPI] = offload->mpi_seconds;
  parts[ACTIVITY_COMPUTE] =
      all - parts[ACTIVITY_SEND] - parts[ACTIVITY_FETCH] - parts[ACTIVITY_MPI];
  for (Activity part = 0; part < ACTIVITY_COUNT; part++)
    if (parts[part] > 0) tally_add(&worker->tally.nanoseconds[part], llround(1e9 * parts[part]));
  return all;
}

static double bytes_of_first_piece(const Offload *card) {
  double bytes = 0;
  for (int i = 0; i < card->transfer_count; i++)
    if (card->transfers[i].ways & SENT) bytes += (double)range_length(card->transfers[i].sent[0]);
  return bytes;
}

static double gbs_of(double bytes, int64_t steps, double seconds) {
  return bytes > 0 ? (double)steps * bytes / seconds / 1e9 : NAN;
}

double offload_time(Offload *offload, Worker *worker, GpuStep *launch, void *state, int64_t steps) {
  if (offload->plan.mode == GPU_RESIDENT) { // all in one queue, so that the device never waits
    run(offload, launch, state, steps, 0);
    return charge(offload, worker);
  }
  struct {
    double first_piece, sending, fetching;
  } sums[MOST_DEVICES] = {0};
  double seconds = 0;
  for (int64_t step = 0; step < steps && !*offload->cancel; step++) {
    offload_step(offload, launch, state);
    seconds += charge(offload, worker);
    EACH_CARD (card, offload) {
      sums[card->place].first_piece += between(card, MARK_BEGAN, MARK_ARRIVED);
      sums[card->place].sending += between(card, MARK_BEGAN, MARK_ARRIVED + card->pieces - 1);
      sums[card->place].fetching +=
          between_runs(card, MARK_FETCHING, MARK_FETCHED, card->pieces + 1);
    }
  }
  EACH_CARD (card, offload) {
    card->one_way_gbs = gbs_of(bytes_of_first_piece(card), steps, sums[card->place].first_piece);
    card->send_gbs = gbs_of(card->facts.sent_bytes, steps, sums[card->place].sending);
    card->fetch_gbs = gbs_of(card->facts.fetched_bytes, steps, sums[card->place].fetching);
  }
  return seconds;
}
