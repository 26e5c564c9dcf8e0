#include "engine/machine/profile.h"

#include "engine/base/basics.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

Profile *profile_create(int node_count) {
  Profile *p = allocate(1, sizeof *p);
  p->core_gflops = p->loaded_core_gflops = p->l1_gbs = p->l2_gbs = p->l3_gbs = p->shared_l3_gbs =
      NAN;
  p->gemm_gflops = p->loaded_gemm_gflops = NAN;
  p->core_gbs = p->remote_core_gbs = p->l3_group_gbs = p->node_gbs = NAN;
  p->core_read_gbs = p->node_read_gbs = p->barrier_ns = p->switch_ns = NAN;
  p->l1_ns = p->l2_ns = p->l3_ns = p->small_page_ns = p->increment_ns = p->shared_increment_ns =
      NAN;
  p->gpu = gpu_limits_unknown();
  p->knee_gbs = p->remote_gbs = p->l3_bytes = p->far_increment_ns = p->socket_increment_ns = NAN;
  for (int i = 0; i < ID_LIMIT; i++) p->cpu_gflops[i] = p->cpu_gbs[i] = NAN;
  for (int i = 0; i < MOST_NODES; i++) p->free_bytes[i] = NAN;
  int pairs = node_count * node_count;
  p->pair_gbs = allocate(pairs, sizeof(double));
  p->latency_ns = allocate(pairs, sizeof(double));
  for (int i = 0; i < pairs; i++) p->pair_gbs[i] = p->latency_ns[i] = NAN;
  return p;
}

Profile *profile_copy(const Profile *profile, int node_count) {
  if (!profile) return NULL;
  Profile *copy = profile_create(node_count);
  double *pair_gbs = copy->pair_gbs, *latency_ns = copy->latency_ns;
  size_t bytes = (size_t)node_count * (size_t)node_count * sizeof(double);
  *copy = *profile;
  copy->pair_gbs = memcpy(pair_gbs, profile->pair_gbs, bytes);
  copy->latency_ns = memcpy(latency_ns, profile->latency_ns, bytes);
  return copy;
}

void profile_free(Profile *profile) {
  if (!profile) return;
  free(profile->pair_gbs);
  free(profile->latency_ns);
  free(profile);
}
