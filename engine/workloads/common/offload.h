// The GPUs that trials run on: the arrays that they share with the host, and their steps. The first
// card stands for all, except where memory is concerned.
//
// A card's work comes in pieces, so that one can cross the link while another is worked on.
//
// Like the calls of `Cuda`, those that give no verdict may be made blindly after a failure.
#pragma once

#include "engine/runtime/region.h"
#include "engine/snapshot/snapshot.h"

enum { MOST_BUFFERS = 16 };

// Which way an array crosses the link.
enum { SENT = 1, FETCHED = 2 };

// A card's marks. Each of the last five is the first of a run, with one for each piece.
enum {
  MARK_BEGAN,
  MARK_COMPUTED,
  MARK_ENDED,
  MARK_PAUSED,
  MARK_RESUMED,
  MARK_RUN = MOST_PIECES + 1, // what is fetched last counts as one more piece
  MARK_ARRIVED = MARK_RESUMED + 1,
  MARK_STALLED = MARK_ARRIVED + MARK_RUN,
  MARK_STARTED = MARK_STALLED + MARK_RUN,
  MARK_FETCHING = MARK_STARTED + MARK_RUN,
  MARK_FETCHED = MARK_FETCHING + MARK_RUN,
  MARK_OF_WORKLOAD = MARK_FETCHED + MARK_RUN // one more such run
};
_Static_assert(MARK_OF_WORKLOAD + MARK_RUN <= DEVICE_MARKS, "a device has too few marks");

// The items of an array that a card works on.
typedef struct {
  Range all, pieces[MOST_PIECES];
} CardShare;

typedef struct {
  char *host, *device;
  const Region *region; // that `host` lies in, or NULL
  int64_t bytes;
  unsigned ways;
  Range sent[MARK_RUN], fetched[MARK_RUN]; // its bytes, with each piece
} Transfer;

// Memory that lasts for the trial. Each member may be NULL.
typedef struct {
  void *device, *host, *pinned;
} Holding;

typedef struct Offload Offload;
// Queues one step.
typedef void GpuStep(Offload *offload, void *state);

struct Offload {
  const Cuda *cuda;
  Device *device;
  int index;        // as CUDA counts
  int place, count; // among the cards
  Offload *next;
  const atomic_bool *cancel;
  OffloadFacts facts;

  // Of the present trial:
  GpuPlan plan;
  DeviceCode code;
  const char *cublas; // its file, if it is used
  int pieces;         // a workload may change it before it makes its arrays
  bool pinning_failed;
  Holding holdings[MOST_BUFFERS];
  Transfer transfers[MOST_BUFFERS];
  int holding_count, transfer_count;
  _Atomic double send_gbs, fetch_gbs, one_way_gbs; // in the last timing

  // Of the present step:
  unsigned ways;
  int pieces_started, pieces_done;
  double mpi_seconds;
};

// NOLINTNEXTLINE(bugprone-macro-parentheses): `card` is being declared
#define EACH_CARD(card, first) for (Offload *card = (first); card; (card) = (card)->next)

// offload.c

// Starts CUDA, whose own threads get the caller's CPUs.
Offload *offload_open(const GpuPlan *plan, const atomic_bool *cancel);
// Whether it was opened for the same devices.
bool offload_suits(const Offload *offload, const GpuPlan *plan);
void offload_close(Offload *offload);
// False once a device has failed. It is then of no use but to be closed.
bool offload_sound(const Offload *offload, Error *error);

bool offload_begin_trial(Offload *offload, const Plan *plan, Error *error);
// Before the host's arrays are freed.
void offload_end_trial(Offload *offload);
OffloadFacts offload_facts(const Offload *offload);

// offload_limits.c

// Completes the limits of the first card. It takes about a tenth of a second.
void offload_measure_limits(Offload *offload, const Machine *machine);

// offload_arrays.c

bool offload_has_room(const Offload *offload, double bytes, Error *error);
// Of so many items, cut at multiples of `unit`.
CardShare offload_share(const Offload *card, int64_t items, int64_t unit);
// Zeroed memory, or a copy of `host`, that stays on the device.
void *offload_allocate(Offload *offload, const void *host, int64_t bytes);
// Zeroed memory of the host's, which is pinned if the plan says so.
void *offload_allocate_host(Offload *offload, int64_t bytes);
// Joins memory of both kinds: under gpu copy, it is sent before each step, or fetched after it.
void offload_join(Offload *offload, void *host, void *device, int64_t bytes, unsigned ways);
// The same for an array of the experiment's, piece by piece. That must be placed already: the first
// card may pin it. Returns the device's memory, which begins with the share's first item.
void *offload_array(Offload *offload, Region *region, const CardShare *share, int64_t item_bytes,
                    unsigned ways);
// Queues a copy of one array, after the host has changed it.
void offload_resend(Offload *offload, const Region *region);
void offload_release_arrays(Offload *offload);

// offload_steps.c

// A launch calls these round the kernels of each piece, in order. Only its first pass waits.
void offload_start_piece(Offload *card, int piece);
void offload_end_piece(Offload *card, int piece);
// Within a launch: the time that the first card idles between these two is MPI's.
void offload_pause(Offload *first);
void offload_resume(Offload *first);
// Takes one step, and fetches its results.
void offload_step(Offload *offload, GpuStep *launch, void *state);
// Takes some, and returns the seconds by the device's clock. The worker's tally gets their parts.
double offload_time(Offload *offload, Worker *worker, GpuStep *launch, void *state, int64_t steps);
