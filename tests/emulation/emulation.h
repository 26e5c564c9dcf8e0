// What tests can ask of the emulated GPUs. They are steered by these variables:
//
// clang-format off
//   EMULATED_FAILURE    no-driver, old-driver, stub, no-device, 802, 803, 804, no-address-space,
//                       busy, no-code, no-pinning, no-peers, or shared-context (another library
//                       uses the context, so a reset ends the process)
//   EMULATED_LAUNCHES   so many succeed, and then comes a sticky error
//   EMULATED_BYTES      each device's memory
//   EMULATED_MAJOR      its compute capability
//   EMULATED_COHERENT   if set, it uses the host's page tables: pageable copies are as fast as pinned
//   EMULATED_THREAD_PS  takes the place of the constant of that name
//   EMULATED_REVERSE    if set, blocks, threads and streams take their turns in the opposite order
// clang-format on
#pragma once

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

enum {
  EMULATED_DEVICES = 2,
  EMULATED_MULTIPROCESSORS = 4,
  EMULATED_L2_BYTES = 64 << 10,
  EMULATED_CORE_KHZ = 1000000,   // 512 GFLOP/s in f64
  EMULATED_MEMORY_KHZ = 3500000, // 112 GB/s
  EMULATED_BUS_BITS = 128,
  EMULATED_F32_PER_F64 = 2
};

// The virtual clock. Times are in picoseconds.
enum {
  EMULATED_CALL_PS = 2000000, // of the host, before each launch, copy or memset
  EMULATED_BLOCK_PS = 10000,
  EMULATED_THREAD_PS = 1024, // only in blocks of more than one warp; the tuned axpy gets 90 GB/s
  EMULATED_COPY_GBS = 100,   // within a device, read plus written
  EMULATED_LINK_GBS = 2,     // each way, from pinned memory or from another device
  EMULATED_PAGEABLE_GBS = 1,
  EMULATED_BLAS_GBS = 90,
  EMULATED_BLAS_GFLOPS = 400 // in f64
};

size_t emulated_capacity(void);
size_t emulated_bytes_used(int device);
int emulated_contexts(void);
int emulated_pinned_arrays(void);
int emulated_streams_and_events(void);
// How often the host has slept until a device was done.
long emulated_waits(void);
// The bytes copied so far from one device to another, and from or to pageable memory.
size_t emulated_peer_bytes(void);
size_t emulated_pageable_bytes(void);

#ifdef __cplusplus
}
#endif
