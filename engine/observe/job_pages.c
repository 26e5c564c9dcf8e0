#include "engine/observe/job_pages.h"

#include "engine/base/file.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// The name comes first, and can hold anything.
static const char *after_name(const char *status) { return strchrnul(status, '\n'); }

void job_pages_measure(const Machine *machine, ProcessView *process) {
  static const char allowed[] = "\nMems_allowed_list:\t";
  char *status = file_slurp(text("/proc/%d", process->pid).s, "status");
  double bytes = KIB * (keyed_number(after_name(status), "RssAnon") +
                        fmax(keyed_number(after_name(status), "HugetlbPages"), 0));
  char *nodes = strstr(status, allowed);
  if (nodes) {
    nodes += strlen(allowed);
    idset_parse(strsep(&nodes, "\n"), &process->memory_nodes);
  }
  free(status);
  // A job that does nothing new still grows, when the kernel rounds a mapping up to a huge page.
  process->steady = bytes - process->anonymous_bytes <= fmax(0.01 * bytes, 4 * MIB);
  process->anonymous_bytes = bytes;
  if (machine->node_count == 1) process->node_bytes[0] = bytes;
}

Mappings job_pages_clear(const Machine *machine, ProcessView *process) {
  for (int node = 0; node < machine->node_count; node++)
    process->node_bytes[node] = process->mapped_node_bytes[node] = 0;
  return (Mappings){.node_bytes = process->node_bytes, .mapped_bytes = process->mapped_node_bytes};
}

void job_pages_conclude(const Machine *machine, const Mappings *sums, ProcessView *process) {
  double own = 0, mapped = 0;
  for (int node = 0; node < machine->node_count; node++) {
    own += sums->node_bytes[node];
    mapped += sums->mapped_bytes[node];
  }
  process->sharers = mapped > 0 ? mapped / sums->mapped_share : 1;
  process->directed = sums->directed_bytes > own / 2;
  process->bound_nodes = (IdSet){0};
  for (MemoryPolicy policy = 0; policy < POLICY_COUNT; policy++) {
    if (sums->policy_bytes[policy] <= own / 2) continue;
    process->policy = policy;
    process->bound_nodes = sums->policy_nodes[policy];
  }
}

bool job_pages_locate(const Machine *machine, ProcessView *process) {
  Mappings sums = job_pages_clear(machine, process);
  bool readable = numa_maps_read(machine, process->pid, 0, UINTPTR_MAX, &sums);
  job_pages_conclude(machine, &sums, process);
  for (int node = 0; !readable && node < machine->node_count; node++)
    process->node_bytes[node] = NAN;
  return readable;
}

static double bytes_on(const ProcessView *process, int node) {
  return process->node_bytes[node] + process->mapped_node_bytes[node];
}

// Nothing tells which thread works on which address, so both strips are shares, in node order.
static void add_strips(const Machine *machine, Snapshot *snapshot, const ProcessView *process,
                       double bytes) {
  ArrayView *array = snapshot_add_array(snapshot, process->name, bytes);
  double before = 0;
  for (int node = 0, placed = 0; node < machine->node_count; before += bytes_on(process, node++)) {
    for (int cell = (int)lround(STRIP_CELLS * before / bytes); cell < STRIP_CELLS; cell++)
      array->node[cell] = (int16_t)node;
    EACH_THREAD (thread, snapshot, process) {
      if (!thread->busy || machine_home(machine, thread->cpu) != node) continue;
      for (int cell = STRIP_CELLS * placed++ / process->busy_count; cell < STRIP_CELLS; cell++)
        array->thread[cell] = (int16_t)(thread - snapshot->threads);
    }
  }
}

void job_pages_report(const Machine *machine, Snapshot *snapshot) {
  enum { MOST_STRIPS = 3 };
  double *sums = allocate(machine->node_count, sizeof *sums), all = 0;
  EACH_PROCESS (process, snapshot) {
    double bytes = 0;
    for (int node = 0; node < machine->node_count; node++) bytes += bytes_on(process, node);
    if (!process->target || !(bytes > 0)) continue;
    for (int node = 0; node < machine->node_count; node++) {
      double counted_once =
          process->node_bytes[node] + process->mapped_node_bytes[node] / process->sharers;
      sums[node] += counted_once;
      all += counted_once;
    }
    if (snapshot->array_count < MOST_STRIPS) add_strips(machine, snapshot, process, bytes);
  }
  for (int node = 0; node < machine->node_count; node++)
    snapshot->page_share[node] = sums[node] / all;
  snapshot->data_bytes = all > 0 ? all : NAN;
  free(sums);
}
