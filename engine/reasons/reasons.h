// A reason is one thing that can decide a rate. Each looks at the evidence, and either stays silent
// or fills in an explanation. explain.c lists them, the weightiest first.
#pragma once

#include "engine/snapshot/snapshot.h"

// A snapshot, and what several reasons want to know of it.
typedef struct {
  const Machine *machine;
  const Snapshot *snapshot;
  const Settings *knobs;
  bool compute_bound;
  bool pinned;
  IdSet cpus;         // where the threads are
  int domains;        // that those lie in
  int auto_threads;   // what `threads auto` would give
  double cache_bytes; // the last-level caches that the threads reach
  bool in_cache;
} Evidence;

typedef bool Reason(const Evidence *evidence, Explanation *explanation);

// cpus.c
Reason lost_pin, throttled, shared_cpu, too_many_threads, stuck_on_isolated, other_load,
    smt_siblings, imbalance, idle_cores;
// pages.c
Reason pages_on_one_node, remote_pages, packed_domain;
// code.c
Reason plain_loops, narrow_vectors, fits_in_cache, third_array, nothing_amiss;

// gpu.c
Reason link_bound, pageable_copies, far_from_gpu, plain_kernels, poor_batches, device_bound;

// Names a change, unless the knob has that value already or cannot have it here.
PRINTF_LIKE(5)
void advise(const Evidence *evidence, Explanation *explanation, KnobId knob, const char *value,
            const char *format, ...);
