// A reason is one thing that can decide a rate. Each looks at the evidence, and either stays silent
// or fills in an explanation. explain.c lists them, the weightiest first.
#pragma once

#include "engine/snapshot/snapshot.h"

// A snapshot, and what several reasons want to know of it.
typedef struct {
  const Machine *machine;
  const Snapshot *snapshot;
  const Settings *knobs;
  const Demand *demand;
  bool pinned;
  IdSet cpus;         // where the threads are
  int domains;        // that those lie in
  int auto_threads;   // what `threads auto` would give
  double cache_bytes; // the last-level caches that the threads reach
  Sources sources;    // of the data, by its size
  bool in_cache;
} Evidence;

#define NEAR_CEILING 0.7 // a ceiling explains a rate from this share of it on

typedef bool Reason(const Evidence *evidence, Explanation *explanation);

// A value that advice leads to, and never away from. The model must be able to judge it.
typedef struct {
  const char *knob;
  const char *from, *to; // `from` NULL means any other
  const char *advice;
} Cure;

typedef struct Traffic Traffic;

// What a workload adds to the general reasons and to the model. Each may be left out.
typedef struct Reasons {
  Reason *major;  // is asked after the threads' places, and before the pages'
  Reason *minor;  // after both
  Reason *on_gpu; // after the link
  Cure cure;
  // When nothing is amiss and there is no other advice: may name a change that saves work.
  void (*offer)(const Evidence *evidence, Explanation *explanation);
  // What commonly lies behind a rate that has such a share of its ceiling, far from 1; or NULL.
  const char *(*suspects)(const Evidence *evidence, double share);
  // Corrects a plan's demand by what a trial has shown.
  void (*refine)(Plan *plan, const Snapshot *seen);
  // Where a thread does not keep to its own part: tells traffic_add what it works on.
  void (*traffic)(const Plan *plan, int position, Traffic *traffic);
  // Where equal blocks of its loop are uneven: the share of the data, and of the work, in one.
  double (*share_of_block)(const Plan *plan, int position);
} Reasons;

const Reasons *reasons_of(const Workload *workload);
// A thread's part of the data, in times the mean. Only fixed blocks can differ from it.
double part_weight(const Plan *plan, int position);
double mean_barrier_share(const Snapshot *snapshot);

// cpus.c
Reason lost_pin, throttled, shared_cpu, too_many_threads, stuck_on_isolated, other_load,
    smt_siblings, tiny_chunks, huge_chunks, imbalance, idle_cores;
// pages.c
Reason pages_on_one_node, remote_pages, packed_domain, shared_memory;
// With the most pages.
int fullest_node(const Evidence *evidence);
// size.c
Reason short_steps, fits_in_cache, nothing_amiss;
// Why data that fits in the caches by its size may come from memory all the same; or NULL.
const char *doubt_about_cache(const Evidence *evidence);
// For a WHY that names no cause: adds a sentence if the arithmetic is far below its peak.
void admit_low_rate(const Evidence *evidence, Explanation *explanation);

// gpu.c
Reason pageable_copies, far_from_gpu, link_bound, launch_bound, too_few_blocks, shared_card,
    arithmetic_bound, fits_in_l2, device_bound;
// For a workload's reason on a GPU: with impl plain, `why` is what its plain kernels do badly.
bool plain_kernels(const Evidence *evidence, Explanation *explanation, const char *why);

// Names a change, unless the knob has that value already or cannot have it here.
PRINTF_LIKE(5)
void advise(const Evidence *evidence, Explanation *explanation, KnobId knob, const char *value,
            const char *format, ...);
