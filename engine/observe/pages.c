#include "engine/observe/pages.h"

#include "engine/observe/numa_maps.h"

#include <math.h>
#include <numaif.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

// A survey holds our own mmap lock, so it gets a small share of the time.
static const double shortest_interval_seconds = 1, interval_over_cost = 100;

// Sets each sample's node. False unless nearly all were seen: some kernels hide the pages that NUMA
// balancing is watching, and a hidden page must not count as any node's.
static bool ask_by_page(const Machine *machine, Region *region, double *bytes) {
  int count = region->sample_count, seen = 0, *status = allocate(count, sizeof *status);
  void **addresses = allocate(count, sizeof *addresses);
  for (int i = 0; i < count; i++) addresses[i] = region->data + region->samples[i].offset;
  bool answered =
      machine->can.page_query && !move_pages(0, (unsigned long)count, addresses, NULL, status, 0);
  for (int i = 0; i < count; i++) {
    status[i] = answered && status[i] >= 0 ? machine_node(machine, status[i]) : -1;
    region->samples[i].node = (int16_t)(status[i] < 0 ? machine->node_count : status[i]);
    seen += status[i] >= 0;
  }
  bool complete = seen >= 0.98 * count;
  for (int i = 0; complete && i < count; i++)
    if (status[i] >= 0) bytes[status[i]] += (double)region->bytes / seen;
  free(status);
  free(addresses);
  return complete;
}

// numa_maps gives only totals. They say where each page lies only if one node has them all.
static bool ask_for_totals(const Machine *machine, Region *region, double *bytes) {
  double *totals = allocate(machine->node_count, sizeof *totals), all = 0;
  uintptr_t begin = (uintptr_t)region->pages;
  if (!numa_maps_read(machine, getpid(), begin, begin + (uintptr_t)region->mapped_bytes,
                      &(Mappings){totals}))
    totals[0] = machine->node_count == 1; // a kernel without NUMA
  for (int node = 0; node < machine->node_count; node++) all += totals[node];
  bool one_node = false;
  for (int node = 0; node < machine->node_count; node++) {
    bytes[node] += (double)region->bytes * totals[node] / all;
    if (totals[node] != all || all == 0) continue;
    one_node = true;
    for (int i = 0; i < region->sample_count; i++) region->samples[i].node = (int16_t)node;
  }
  free(totals);
  return one_node;
}

void pages_survey(PageSurvey *survey, const Machine *machine, Region *const *regions, int count) {
  double began = clock_now(), all = 0;
  if (survey->surveyed && began < survey->next_due) return;
  for (int node = 0; node < machine->node_count; node++) survey->share[node] = 0;
  survey->by_page = true;
  for (int i = 0; i < count; i++) {
    survey->by_page &= ask_by_page(machine, regions[i], survey->share) ||
                       ask_for_totals(machine, regions[i], survey->share);
    all += (double)regions[i]->bytes;
  }
  for (int node = 0; node < machine->node_count; node++) survey->share[node] /= all;
  // The less of two costs, or one stall would leave the picture stale for a hundred times as long.
  double cost = clock_now() - began;
  survey->next_due =
      began + fmax(shortest_interval_seconds, interval_over_cost * fmin(cost, survey->last_cost));
  survey->last_cost = cost;
  for (int i = 0; !survey->surveyed && i < count; i++)
    survey->huge_share[i] = huge_share_at(regions[i]->pages);
  survey->surveyed = true;
}

void pages_report(const PageSurvey *survey, const Machine *machine, Region *const *regions,
                  int count, Snapshot *snapshot) {

  snapshot->data_bytes = 0;
  for (int i = 0; i < count; i++) {
    const Region *region = regions[i];
    ArrayView *array = snapshot_add_array(snapshot, region->name, (double)region->bytes);
    array->huge_share = survey->huge_share[i];
    snapshot->data_bytes += array->bytes;
    for (int cell = 0; cell < STRIP_CELLS; cell++) {
      const PageSample *sample =
          &region->samples[(2 * cell + 1) * region->sample_count / (2 * STRIP_CELLS)];
      array->node[cell] = (int16_t)(sample->node < machine->node_count ? sample->node : -1);
      array->thread[cell] = sample->worker;
    }
  }
  ProcessView *process = snapshot->processes;
  process->steady = true;
  process->anonymous_bytes = snapshot->data_bytes;
  for (int node = 0; node < machine->node_count; node++) {
    snapshot->page_share[node] = survey->share[node];
    process->node_bytes[node] = survey->share[node] * snapshot->data_bytes;
  }
  if (isnan(survey->share[0]))
    notes_add(
        &snapshot->notes,
        text("The location of the pages is unknown: neither move_pages nor numa_maps reports it."));
  else if (!survey->by_page)
    notes_add(
        &snapshot->notes,
        text("Only the total of pages on each NUMA node is known, not which thread uses them: %s.",
             machine->can.page_query ? "NUMA balancing hides them"
                                     : "move_pages is forbidden here"));
}
