// What a planned workload asks of the machine. This is all that the model, the general reasons,
// the sweeps and MPI know of it. Zero is the safe value of every member.
#pragma once

#include "engine/machine/caches.h"
#include "engine/plan/metric.h"

#include <stdint.h>

typedef enum {
  ACCESS_OWN_PART,     // a thread keeps to its part of the data, in an order that we do not know
  ACCESS_STREAMS,      // and goes through that from start to end
  ACCESS_READS_OTHERS, // it needs the parts of other threads too, wherever they lie
  ACCESS_DEPENDENT,    // it keeps to its part, and each load waits for the one before
  ACCESS_SHARES_LINES  // it writes to one cache line, and `line_sharers` threads may do that
} Access;

// Of all the cards together, but for the last two.
typedef struct {
  double sent, fetched;   // bytes in a step, under gpu copy
  double sent_first;      // those of them that even the first piece needs
  double launches;        // in a pass
  double batches, wasted; // as a trial reports them, where a pass is many small tasks
  double idle_blocks;     // in a pass
  double padding;         // zeros that are read, for each number that counts
  double blocks;          // of a launch, if those can be too few for the card; or 0
  int pieces;             // of a card's work, whose copies overlap with the kernels of others
} GpuDemand;

typedef struct {
  int64_t size;     // what the size knob came to, if that is one number
  double footprint; // bytes of data; NaN until a file has been read
  double workspace; // bytes that the threads need beside it
  Work step;        // what one pass over the data counts
  Access access;
  bool compute_bound; // the arithmetic sets the rate, rather than the memory
  bool uneven;      // equal blocks of its loop are not equal work, so a static schedule is no cure
  bool tiny_chunks; // handing one out takes about as long as its work. The plan sets this
  bool huge_chunks, chunks_share_lines; // and these: too few to go round; ending inside a line
  const char *exchange; // what MPI ranks do together in a step; NULL if each works alone
  GpuDemand gpu;

  // The rest is for the model. Without `modelled` there are no ceilings, and no advice that
  // presumes a workload to be limited by bandwidth or arithmetic.
  bool modelled;
  const char *lacking;    // what it has no figure for, with these knobs
  bool only_from_memory;  // in a cache, its loads are the limit, for which there is no figure
  bool reads_only;        // no line is written back
  bool past_caches;       // its stores leave nothing in them
  bool f32_arithmetic;    // which has twice the peak
  double uncounted_bytes; // that move to or from memory, for each that counts
  // Bytes that a core loads a second time, for each that counts. Those from memory are among the
  // uncounted ones.
  double reloads[FROM_COUNT];
  int line_sharers;
  double further_passes; // in a step, after the first; NaN if that is not known yet
  struct {
    double share;       // of all the work, where it cannot be divided evenly
    const char *pieces; // that it is divided into
  } busiest_thread;
  struct {
    const char *name;     // of this ceiling
    double alone, loaded; // GFLOP/s in f64: of one core, and of each with all at work
  } practical_peak;       // that such work reached in the calibration
} Demand;

static inline double demand_flops_per_byte(const Demand *demand) {
  return demand->step.flops / demand->step.bytes;
}

// A padded copy lies beside the data.
static inline double demand_gpu_bytes(const Demand *demand) {
  return demand->footprint * (demand->gpu.padding > 0 ? 2 + demand->gpu.padding : 1);
}

// Whether it waits for one cache line at a time. Then neither bandwidth nor more cores help it.
static inline bool demand_waits(const Demand *demand) {
  return demand->access == ACCESS_DEPENDENT || demand->access == ACCESS_SHARES_LINES;
}

// Without a profile: from so many flops for each byte on, the arithmetic of today's CPUs takes
// longer than memory.
#define USUAL_RIDGE 4.0
