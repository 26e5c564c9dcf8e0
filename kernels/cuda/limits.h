// What bounds a GPU's rates. None of it depends on our kernels. A figure that is not known is NaN.
#pragma once

#include <math.h>
#include <stdbool.h>

typedef struct {
  // From the device's attributes:
  double bytes, l2_bytes, multiprocessors;
  double peak_gbs, l2_gbs;   // clock rates times widths
  double gflops, f32_gflops; // the first with tensor cores, where they are faster
  bool reads_pageable;       // through the host's page tables, as in a GH200

  // Measured with plain copies, and with a kernel that does nothing:
  double gbs;                         // what a copy within its memory reads and writes
  double link_gbs, pageable_link_gbs; // from its own NUMA node
  double launch_ns, block_ns; // for each of many launches, and for each block of a large one
} GpuLimits;

static inline GpuLimits gpu_limits_unknown(void) {
  GpuLimits unknown;
  unknown.bytes = unknown.l2_bytes = unknown.multiprocessors = NAN;
  unknown.peak_gbs = unknown.l2_gbs = unknown.gflops = unknown.f32_gflops = NAN;
  unknown.gbs = unknown.link_gbs = unknown.pageable_link_gbs = NAN;
  unknown.launch_ns = unknown.block_ns = NAN;
  unknown.reads_pageable = false;
  return unknown;
}
