#include "engine/snapshot/overview.h"

#include <math.h>
#include <stdlib.h>

Overview *overview_create(const Machine *machine, int count) {
  Overview *overview = allocate(1, sizeof *overview);
  *overview = (Overview){.count = count,
                         .rows = allocate(count, sizeof(ProcessRow)),
                         .nodes = allocate(machine->node_count, sizeof(NodeUse)),
                         .top_rows = allocate(machine->cpu_count, sizeof(int))};
  for (int i = 0; i < count; i++)
    overview->rows[i] =
        (ProcessRow){.busy_threads = -1, .load = NAN, .resident_bytes = NAN, .local = NAN};
  for (int i = 0; i < machine->node_count; i++) overview->nodes[i] = (NodeUse){NAN, NAN, NAN, NAN};
  for (int i = 0; i < machine->cpu_count; i++) overview->top_rows[i] = -1;
  return overview;
}

void overview_free(Overview *overview) {
  if (!overview) return;
  for (int i = 0; i < overview->count; i++) free(overview->rows[i].page_share);
  free(overview->rows);
  free(overview->nodes);
  free(overview->top_rows);
  text_pool_free(&overview->texts);
  free(overview);
}

static int compare_pids(const void *pid, const void *row) {
  return *(const int *)pid - ((const ProcessRow *)row)->pid;
}

const ProcessRow *overview_find(const Overview *overview, int pid) {
  return overview && overview->count ? bsearch(&pid, overview->rows, (size_t)overview->count,
                                               sizeof(ProcessRow), compare_pids)
                                     : NULL;
}

const ProcessRow *overview_top(const Overview *overview, int cpu) {
  return overview && overview->top_rows[cpu] >= 0 ? &overview->rows[overview->top_rows[cpu]] : NULL;
}
