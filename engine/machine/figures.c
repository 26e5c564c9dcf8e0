#include "engine/machine/figures.h"

#include <math.h>
#include <string.h>

const char *const figure_group_names[FIGURE_GROUPS] = {"Arithmetic", "Bandwidth", "Latency",
                                                       "Threads", "GPU"};

#define STEADY 0.15
// Depends on which two cores were used, on which pages were given, or on who else uses the L3.
#define FICKLE NAN

static double slowest_core(const Machine *machine, const double *figures) {
  double least = NAN;
  for (int cpu = 0; cpu < machine->cpu_count; cpu++) least = fmin(least, figures[cpu]);
  return least;
}

// Of a figure for each pair of NUMA nodes: on the diagonal, or off it.
static double worst_pair(const Machine *machine, const double *figures, bool local,
                         double (*worse)(double, double)) {
  int nodes = machine->node_count;
  double worst = NAN;
  for (int i = 0; i < nodes * nodes; i++)
    if ((i / nodes == i % nodes) == local) worst = worse(worst, figures[i]);
  return worst;
}

#define WORST(group, key, name, value, unit)                                                       \
  { group, key, name, value, unit, (group) == FIGURES_OF_LATENCY, STEADY }
#define ARITHMETIC(member, name)                                                                   \
  { FIGURES_OF_ARITHMETIC, #member, name, p->member, "GFLOP/s", .noise = STEADY }
#define BANDWIDTH(member, name, noise)                                                             \
  { FIGURES_OF_BANDWIDTH, #member, name, p->member, "GB/s", false, noise }
#define TIME(group, member, name, noise)                                                           \
  { group, #member, name, p->member, "ns", true, noise }
#define ON_GPU(key, member, name, unit)                                                            \
  { FIGURES_OF_GPU, key, name, p->gpu.member, unit, .noise = STEADY }

int profile_figures(const Machine *machine, Figure *figures) {
  const Profile *p = machine->profile;
  const Figure all[] = {
      ARITHMETIC(core_gflops, "f64 peak (FMA) of one core"),
      ARITHMETIC(loaded_core_gflops, "f64 peak per core, with all cores busy"),
      WORST(FIGURES_OF_ARITHMETIC, "slowest_core_gflops", "f64 peak of the slowest core",
            slowest_core(machine, p->cpu_gflops), "GFLOP/s"),
      ARITHMETIC(gemm_gflops, "f64 gemm on one core"),
      ARITHMETIC(loaded_gemm_gflops, "f64 gemm per core, with all cores busy"),
      BANDWIDTH(l1_gbs, "axpy on one core, from L1", STEADY),
      BANDWIDTH(l2_gbs, "axpy on one core, from L2", STEADY),
      BANDWIDTH(l3_gbs, "axpy on one core, from L3", FICKLE),
      BANDWIDTH(core_gbs, "axpy on one core, from local memory", STEADY),
      WORST(FIGURES_OF_BANDWIDTH, "slowest_core_gbs", "axpy on the slowest core, from memory",
            slowest_core(machine, p->cpu_gbs), "GB/s"),
      BANDWIDTH(remote_core_gbs, "axpy on one core, from remote memory", STEADY),
      BANDWIDTH(shared_l3_gbs, "axpy on an L3's cores, from L3", FICKLE),
      BANDWIDTH(l3_group_gbs, "axpy on an L3's cores, from memory", STEADY),
      BANDWIDTH(knee_gbs, text_intern(text("axpy on %d cores of a NUMA node", p->knee_threads).s),
                FICKLE),
      BANDWIDTH(node_gbs, "axpy on one NUMA node", STEADY),
      WORST(FIGURES_OF_BANDWIDTH, "slowest_node_gbs", "axpy on the slowest NUMA node",
            machine->node_count > 1 ? worst_pair(machine, p->pair_gbs, true, fmin) : NAN, "GB/s"),
      WORST(FIGURES_OF_BANDWIDTH, "slowest_pair_gbs", "axpy from the slowest remote NUMA node",
            worst_pair(machine, p->pair_gbs, false, fmin), "GB/s"),
      BANDWIDTH(remote_gbs, "axpy on all cores, from remote memory", STEADY),
      BANDWIDTH(core_read_gbs, "reading on one core", STEADY),
      BANDWIDTH(node_read_gbs, "reading on one NUMA node", STEADY),
      {FIGURES_OF_BANDWIDTH, "l3_mib", "the room that one core has in L3", p->l3_bytes / MIB, "MiB",
       .noise = FICKLE},
      TIME(FIGURES_OF_LATENCY, l1_ns, "the latency of L1", STEADY),
      TIME(FIGURES_OF_LATENCY, l2_ns, "the latency of L2", FICKLE),
      TIME(FIGURES_OF_LATENCY, l3_ns, "the latency of L3", FICKLE),
      WORST(FIGURES_OF_LATENCY, "local_ns", "the longest latency of local memory",
            worst_pair(machine, p->latency_ns, true, fmax), "ns"),
      WORST(FIGURES_OF_LATENCY, "remote_ns", "the longest latency of remote memory",
            worst_pair(machine, p->latency_ns, false, fmax), "ns"),
      TIME(FIGURES_OF_LATENCY, small_page_ns, "the latency of memory, on small pages", FICKLE),
      TIME(FIGURES_OF_THREADS, increment_ns, "an atomic increment", STEADY),
      TIME(FIGURES_OF_THREADS, shared_increment_ns, "an increment on a line of two cores", FICKLE),
      TIME(FIGURES_OF_THREADS, far_increment_ns, "an increment across L3s or NUMA nodes", FICKLE),
      TIME(FIGURES_OF_THREADS, socket_increment_ns, "an increment across sockets", FICKLE),
      TIME(FIGURES_OF_THREADS, barrier_ns, "a barrier between two cores", FICKLE),
      TIME(FIGURES_OF_THREADS, switch_ns, "a context switch on one CPU", FICKLE),
      ON_GPU("gpu_gbs", gbs, "a copy in the GPU's memory", "GB/s"),
      ON_GPU("gpu_peak_gbs", peak_gbs, "its memory's peak, by clock and bus", "GB/s"),
      ON_GPU("link_gbs", link_gbs, "the link to the GPU", "GB/s"),
      ON_GPU("pageable_link_gbs", pageable_link_gbs, "the link, from pageable memory", "GB/s"),
      ON_GPU("gpu_gflops", gflops, "the GPU's f64 peak, by its clock", "GFLOP/s"),
      ON_GPU("gpu_f32_gflops", f32_gflops, "the GPU's f32 peak, by its clock", "GFLOP/s"),
      {FIGURES_OF_GPU, "gpu_launch_ns", "a launch on the GPU", p->gpu.launch_ns, "ns", true,
       FICKLE}};
  _Static_assert(COUNT_OF(all) <= MOST_FIGURES, "there is room for all");
  memcpy(figures, all, sizeof all);
  return COUNT_OF(all);
}
