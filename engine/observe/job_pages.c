#include "engine/observe/job_pages.h"

#include "engine/base/file.h"
#include "engine/observe/proc.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void job_pages_measure(const Machine *machine, ProcessView *process) {
  char status[4096];
  file_peek(text("/proc/%d", process->pid).s, "status", status, sizeof status);
  const char *after_name = strchr(status, '\n');
  double bytes = after_name ? KIB * keyed_number(after_name, "RssAnon") : NAN;
  // A job that does nothing new still grows, when the kernel rounds a mapping up to a huge page.
  process->steady = fabs(bytes - process->anonymous_bytes) <= fmax(0.01 * bytes, 4 * MIB);
  process->anonymous_bytes = bytes;
  if (machine->node_count == 1) process->node_bytes[0] = bytes;
}

bool job_pages_locate(const Machine *machine, ProcessView *process) {
  Mappings sums = {allocate(machine->node_count, sizeof(double))};
  bool readable = proc_read_numa_maps(machine, process->pid, 0, UINTPTR_MAX, &sums);
  double all = 0;
  for (int node = 0; node < machine->node_count; node++) {
    process->node_bytes[node] = readable ? sums.node_bytes[node] : NAN;
    all += sums.node_bytes[node];
  }
  process->directed = sums.directed_bytes > all / 2;
  process->bound_nodes = sums.bound_bytes > all / 2 ? sums.bound_nodes : (IdSet){0};
  free(sums.node_bytes);
  return readable;
}

// Nothing tells which thread works on which address, so both strips are shares, in node order.
static ArrayView strips_of(const Machine *machine, const Snapshot *snapshot,
                           const ProcessView *process, double bytes) {
  ArrayView array = {.bytes = bytes, .huge_share = NAN};
  memcpy(array.name, process->name, NAME_SIZE);
  memset(array.thread, -1, sizeof array.thread);
  double before = 0;
  for (int node = 0, placed = 0; node < machine->node_count;
       before += process->node_bytes[node++]) {
    for (int cell = (int)lround(STRIP_CELLS * before / bytes); cell < STRIP_CELLS; cell++)
      array.node[cell] = (int16_t)node;
    EACH_THREAD (thread, snapshot, process) {
      if (!thread->busy || machine_home(machine, thread->cpu) != node) continue;
      for (int cell = STRIP_CELLS * placed++ / process->busy_count; cell < STRIP_CELLS; cell++)
        array.thread[cell] = (int16_t)(thread - snapshot->threads);
    }
  }
  return array;
}

void job_pages_report(const Machine *machine, Snapshot *snapshot) {
  double *sums = allocate(machine->node_count, sizeof *sums), all = 0;
  EACH_PROCESS (process, snapshot) {
    double bytes = 0;
    for (int node = 0; node < machine->node_count; node++) bytes += process->node_bytes[node];
    if (!process->target || !(bytes > 0)) continue;
    for (int node = 0; node < machine->node_count; node++) sums[node] += process->node_bytes[node];
    all += bytes;
    if (snapshot->array_count < MOST_ARRAYS)
      snapshot->arrays[snapshot->array_count++] = strips_of(machine, snapshot, process, bytes);
  }
  for (int node = 0; node < machine->node_count; node++)
    snapshot->page_share[node] = sums[node] / all;
  snapshot->data_bytes = all > 0 ? all : NAN;
  free(sums);
}
