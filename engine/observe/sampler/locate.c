// Where the pages of a program's arrays lie, and how many of the sampled accesses were local.
#include "engine/observe/sampler/arrays.h"

#include <math.h>
#include <numaif.h>
#include <stdlib.h>
#include <string.h>

enum { PROBES = STRIP_CELLS, BATCH = 1024 }; // of each array; and in one system call

// NOLINTBEGIN(bugprone-macro-parentheses): `block` is being declared
#define EACH_BLOCK(block, space)                                                                   \
  for (const Block *block = (space)->blocks.list;                                                  \
       (block) < (space)->blocks.list + (space)->blocks.count; (block)++)
// NOLINTEND(bugprone-macro-parentheses)

// A forked child has its parent's pages, until it writes to them.
static Site *owned_site(Arrays *arrays, const Space *space, const Block *block) {
  return block->old && !space->attached ? NULL : site_in_use(arrays, block);
}

void arrays_measure(Arrays *arrays, const Spaces *spaces) {
  for (int i = 0; i < arrays->count; i++) {
    Site *site = arrays->sites[i];
    site->live_bytes = site->probe_step = 0;
    site->live_processes = site->last_pid = 0;
  }
  for (int i = 0; i < spaces->count; i++)
    EACH_BLOCK (block, spaces->list[i]) {
      Site *site = owned_site(arrays, spaces->list[i], block);
      if (!site) continue;
      site->live_bytes += (double)(block->end - block->begin);
      site->live_processes += site->last_pid != spaces->list[i]->pid;
      site->last_pid = spaces->list[i]->pid;
      site->bytes = fmax(site->bytes, site->live_bytes);
      site->processes = MAX(site->processes, site->live_processes);
    }
}

// Questions to the kernel about one process.
typedef struct {
  const Machine *machine;
  int pid, count;
  void *addresses[BATCH];
  struct {
    Site *site;
    int cpu;  // of a visit, or -1 for a probe
    int cell; // the visit's part; or the probe's cell in the strip, or -1
  } about[BATCH];
} Batch;

static void ask(Batch *batch) {
  const Machine *machine = batch->machine;
  int status[BATCH], count = batch->count;
  batch->count = 0;
  if (!count || move_pages(batch->pid, (unsigned long)count, batch->addresses, NULL, status, 0))
    return;
  for (int i = 0; i < count; i++) {
    Site *site = batch->about[i].site;
    int node = status[i] < 0 ? -1 : machine_node(machine, status[i]), cpu = batch->about[i].cpu;
    if (node < 0) continue; // untouched, or hidden by NUMA balancing
    if (cpu >= 0) {
      site->parts[batch->about[i].cell].located++;
      site->parts[batch->about[i].cell].local += idset_has(&machine->nodes[node].cpus, cpu);
      continue;
    }
    site->new_probes[node]++;
    if (batch->about[i].cell >= 0) site->nodes[batch->about[i].cell] = (int16_t)node;
  }
}

static void add(Batch *batch, uint64_t address, Site *site, int cpu, int cell) {
  batch->addresses[batch->count] = (void *)address; // NOLINT(performance-no-int-to-ptr)
  batch->about[batch->count].site = site;
  batch->about[batch->count].cpu = cpu;
  batch->about[batch->count].cell = cell;
  if (++batch->count == BATCH) ask(batch);
}

// Each probe is shifted by another amount, or they could all meet the same node of an interleaving.
static void probe(Batch *batch, Site *site, const Block *block) {
  double bytes = (double)(block->end - block->begin), golden = 0.6180339887;
  while (site->next_probe < bytes) {
    double shift = fmod(golden * ++site->probes_made, 1) * site->probe_step,
           offset = fmod(site->next_probe + shift, bytes);
    uint64_t address = block->begin + (uint64_t)offset;
    double cell =
        STRIP_CELLS * (double)site_offset(site, block, address) / fmax(site->extent, bytes);
    add(batch, address, site, -1, batch->pid == site->home && cell < STRIP_CELLS ? (int)cell : -1);
    site->next_probe += site->probe_step;
  }
  site->next_probe -= bytes;
}

static void prepare(Site *site, int node_count) {
  if (!site->nodes) {
    site->nodes = allocate(STRIP_CELLS, sizeof *site->nodes);
    memset(site->nodes, -1, STRIP_CELLS * sizeof *site->nodes);
    site->node_probes = allocate(node_count, sizeof(float));
    site->new_probes = allocate(node_count, sizeof(float));
  }
  memset(site->new_probes, 0, (size_t)node_count * sizeof(float));
  site->probe_step = site->live_bytes / PROBES;
  site->next_probe = 0;
}

// Far fewer pages than before are those of a program that is ending.
static void conclude(Site *site, int node_count) {
  double seen = 0, before = 0;
  for (int node = 0; node < node_count; node++) {
    seen += site->new_probes[node];
    before += site->node_probes[node];
  }
  if (seen >= 0.9 * before && site->live_bytes >= 0.9 * site->bytes)
    memcpy(site->node_probes, site->new_probes, (size_t)node_count * sizeof(float));
}

void arrays_locate(Arrays *arrays, const Spaces *spaces, const Machine *machine) {
  if (machine->node_count == 1 || !machine->can.page_query) return;
  int shown = arrays_rank(arrays);
  for (int i = 0; i < shown; i++) prepare(arrays->sites[i], machine->node_count);
  Batch *batch = allocate(1, sizeof *batch);
  batch->machine = machine;
  for (int i = 0; i < spaces->count; i++) {
    Space *space = spaces->list[i];
    batch->pid = space->pid;
    for (const Visit *visit = space->visits;
         visit < space->visits + MIN(space->visit_count, MOST_VISITS); visit++)
      if (visit->cpu >= 0 && visit->shared == visit->site->was_shared)
        add(batch, visit->address, visit->site, visit->cpu, visit->part);
    space->visit_count = 0;
    EACH_BLOCK (block, space) {
      Site *site = owned_site(arrays, space, block);
      if (site && site->probe_step > 0) probe(batch, site, block);
    }
    ask(batch);
  }
  for (int i = 0; i < shown; i++) conclude(arrays->sites[i], machine->node_count);
  free(batch);
}

void arrays_forget_places(Arrays *arrays, const Spaces *spaces) {
  for (int i = 0; i < arrays->count; i++)
    memset(arrays->sites[i]->parts, 0, sizeof arrays->sites[i]->parts);
  for (int i = 0; i < spaces->count; i++) spaces->list[i]->visit_count = 0;
}
