#include "engine/observe/node_use.h"

#include "engine/base/file.h"

#include <math.h>
#include <stdlib.h>

// What the kernel can drop is cached. It counts shared memory among the files' pages, but cannot.
static void read_memory(const char *directory, NodeUse *use) {
  char *lines = file_slurp(directory, "meminfo");
  use->free_bytes = KIB * keyed_number(lines, "MemFree");
  use->cached_bytes = KIB * (keyed_number(lines, "FilePages") - keyed_number(lines, "Shmem") +
                             keyed_number(lines, "SReclaimable"));
  use->used_bytes = KIB * keyed_number(lines, "MemTotal") - use->free_bytes - use->cached_bytes;
  free(lines);
}

// To ask for a CPU's clock may interrupt that CPU, so only one of each NUMA node is asked.
void node_use_read(const Machine *machine, const char *devices, const CpuView *loads,
                   NodeUse *uses) {
  for (int node = 0; node < machine->node_count; node++) {
    read_memory(text("%s/node/node%d", devices, machine->nodes[node].id).s, &uses[node]);
    int busiest = -1;
    for (int cpu = 0; cpu < machine->cpu_count; cpu++)
      if (machine->cpus[cpu].node == node && (busiest < 0 || loads[cpu].busy > loads[busiest].busy))
        busiest = cpu;
    if (busiest >= 0)
      uses[node].hertz =
          1e3 * file_number(text("%s/cpu/cpu%d/cpufreq", devices, machine->cpus[busiest].id).s,
                            "scaling_cur_freq");
  }
}
