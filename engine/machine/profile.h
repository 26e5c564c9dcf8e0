// A machine's ceilings, measured or published. A figure that it lacks is NaN.
//
// Bandwidths are in GB/s as axpy counts them, unless they are of reading.
#pragma once

#include "engine/base/idset.h"
#include "engine/base/notes.h"
#include "kernels/cuda/limits.h"

enum { MOST_NODES = 1024 }; // the kernel's own limit

typedef struct {
  char source[200];
  Notes misspellings; // in the file that it was read from
  bool disturbed;     // by other work, or so that its figures contradict each other
  int node_threads;   // that measured a node's figures; 0 stands for all its cores
  int knee_threads;   // about as many as would saturate a node, if each were as fast as one alone
  int vector_bits;    // 0 if that is not known

  double core_gflops, loaded_core_gflops; // the f64 peak of a core: alone, and with all at work
  double gemm_gflops, loaded_gemm_gflops; // what a large f64 gemm reaches there
  double l1_gbs, l2_gbs, l3_gbs;          // of one core
  double shared_l3_gbs;                   // of all the cores of one last-level cache, from it
  double core_gbs, remote_core_gbs;       // from local memory, and under touch remote
  double l3_group_gbs, node_gbs;          // of all their cores, from local memory
  double knee_gbs;                        // of `knee_threads` on one node
  double remote_gbs;                      // of all the cores of the machine, under touch remote
  double l3_bytes;                        // that one core finds room for
  double core_read_gbs, node_read_gbs;
  double barrier_ns, switch_ns; // an empty step: of two cores, and of two threads on one CPU
  double l1_ns, l2_ns, l3_ns;   // of a load that waits for the one before
  double small_page_ns;         // the same from local memory, on small pages
  double increment_ns, shared_increment_ns; // atomic: alone on a cache line, and with another core
  double far_increment_ns,
      socket_increment_ns; // that core has another L3 or node, or another socket

  GpuLimits gpu;

  // [the threads' node][the pages' node]:
  double *pair_gbs;   // of all that node's cores
  double *latency_ns; // of one

  // What tells this node from its like. The lists are in the order of the machine's CPUs and nodes.
  double cpu_gflops[ID_LIMIT], cpu_gbs[ID_LIMIT]; // as `loaded_core_gflops`, and as `core_gbs`
  double free_bytes[MOST_NODES];
} Profile;

// With every figure unknown.
Profile *profile_create(int node_count);
// NULL gives NULL.
Profile *profile_copy(const Profile *profile, int node_count);
void profile_free(Profile *profile);
