#include "engine/reasons/model/placed.h"

#include "engine/reasons/model/gpu.h"
#include "engine/reasons/model/traffic.h"

#include <math.h>
#include <stdio.h>

void plan_pin_as_seen(const Machine *machine, Plan *plan, const Snapshot *seen) {
  if (!settings_equal(&plan->asked, &seen->asked) || seen->thread_count != plan->threads) return;
  for (int thread = 0; thread < plan->threads; thread++)
    plan->cpus[thread] = seen->threads[thread].planned_cpu;
  plan_find_borders(machine, plan);
}

static void model_gpus(const Machine *machine, Snapshot *snapshot) {
  snapshot->gpu_count = MIN(machine->gpu_count, MOST_GPUS);
  for (int i = 0; i < snapshot->gpu_count; i++) {
    GpuView *view = &snapshot->gpus[i];
    snprintf(view->bus_id, sizeof view->bus_id, "%s", machine->gpus[i].bus_id);
    snprintf(view->name, sizeof view->name, "%s", machine->gpus[i].name);
    view->node = machine->gpus[i].node;
  }
  if (machine->gpu_count > MOST_GPUS)
    notes_add(&snapshot->notes,
              text("Only the first %d of the %d GPUs are shown.", MOST_GPUS, machine->gpu_count));
}

Snapshot *placed_as_planned(const Machine *machine, const Plan *plan) {
  Snapshot *snapshot = snapshot_of_team(machine, plan, plan->threads, PHASE_PLANNED);
  snapshot->source = SOURCE_MODELLED;
  model_gpus(machine, snapshot);
  if (plan->gpu.mode) offload_as_planned(machine, plan, snapshot);
  snapshot->data_bytes = plan->demand.footprint;
  for (int thread = 0; thread < plan->threads; thread++) {
    snapshot->threads[thread].cpu = plan->cpus[thread];
    snapshot->threads[thread].allowed = plan_thread_cpus(machine, plan, thread);
  }
  if (plan_page_share(machine, plan, snapshot->page_share)) {
    model_pages(machine, plan, snapshot);
  } else {
    // A serial touch fills one node. Which is up to the kernel, but a model's are all alike.
    bool first = machine->modelled && machine->profile && plan->touch == TOUCH_SERIAL;
    for (int node = 0; node < machine->node_count; node++)
      snapshot->page_share[node] = first ? (double)!node : (double)NAN;
  }

  return snapshot;
}
