// The GPUs that trials run on: the arrays that they share with the host, and their steps. The first
// card stands for all, except where memory is concerned.
//
// Like the calls of `Cuda`, those that give no verdict may be made blindly after a failure.
#pragma once

#include "engine/runtime/region.h"
#include "engine/snapshot/snapshot.h"
#include "kernels/cuda/cuda.h"

enum { MOST_BUFFERS = 12 };

// Which way an array crosses the link.
enum { SENT = 1, FETCHED = 2 };

typedef struct {
  void *host, *device;
  const Region *region; // that `host` lies in, or NULL
  int64_t bytes;
  unsigned ways;
  bool owned, pinned; // its device memory, and its host memory
} DeviceBuffer;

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
  DeviceBuffer buffers[MOST_BUFFERS];
  int buffer_count;
  double waited[ACTIVITY_COUNT]; // seconds of the last launches, in which the host had the work
};

// NOLINTNEXTLINE(bugprone-macro-parentheses): `card` is being declared
#define EACH_CARD(card, first) for (Offload *card = (first); card; (card) = (card)->next)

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

static inline Range offload_part(const Offload *card, int64_t count, int64_t unit) {
  return range_part(count, unit, card->place, card->count);
}
bool offload_has_room(const Offload *offload, double bytes, Error *error);
// Zeroed memory, or a copy of `host`, that lasts for the trial and stays on the device.
void *offload_allocate(Offload *offload, const void *host, int64_t bytes);
// Joins some of that to an array of the host's: under gpu copy, it crosses in every step.
void offload_join(Offload *offload, void *host, void *device, int64_t bytes, unsigned ways);
// Both at once, for some bytes of an array of the experiment's. That must be placed already: the
// first card may pin it.
void *offload_array(Offload *offload, Region *region, Range bytes, unsigned ways);
// Queues a copy of one array, after the host has changed it.
void offload_resend(Offload *offload, const Region *region);

// Within a launch: the time since `*began`, which becomes now, was not the kernels'.
void offload_charge(Offload *offload, Activity activity, double *began);
// Takes one step, and fetches its results.
void offload_step(Offload *offload, GpuStep *launch, void *state);
// Takes some, and returns the seconds by the device's clock. The worker's tally gets their parts.
double offload_time(Offload *offload, Worker *worker, GpuStep *launch, void *state, int64_t steps);
