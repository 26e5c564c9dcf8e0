#include "engine/reasons/model/placed.h"

#include "engine/reasons/model/traffic.h"

#include <math.h>
#include <stdio.h>

static int way_of(int64_t index, int64_t count, int64_t unit, int ways) {
  int way = 0;
  while (way + 1 < ways && range_part(count, unit, way, ways).end <= index) way++;
  return way;
}

// The static schedule's, down to the blocks of IC. Within a block, its group's first thread stands
// for all.
static void model_owners(const Machine *machine, const Plan *plan, int16_t *owners) {
  const GemmPlan *gemm = &plan->gemm;
  int positions[THREAD_LIMIT], thread_at[THREAD_LIMIT] = {0};
  plan_positions(machine, plan, positions);
  for (int thread = 0; thread < plan->threads; thread++) thread_at[positions[thread]] = thread;
  for (int cell = 0; cell < GRID_CELLS; cell++) {
    int jc = way_of(grid_centre(cell % GRID_SIDE, gemm->n), gemm->n, gemm->nr, gemm->ways[LOOP_JC]);
    int ic = way_of(grid_centre(cell / GRID_SIDE, gemm->m), gemm->m, gemm->mr, gemm->ways[LOOP_IC]);
    int position = (jc * gemm->ways[LOOP_PC] * gemm->ways[LOOP_IC] + ic) * gemm->ways[LOOP_JR] *
                   gemm->ways[LOOP_IR];
    owners[cell] = (int16_t)thread_at[position];
  }
}

void plan_pin_as_seen(Plan *plan, const Snapshot *seen) {
  if (!settings_equal(&plan->asked, &seen->asked) || seen->thread_count != plan->threads) return;
  for (int thread = 0; thread < plan->threads; thread++)
    plan->cpus[thread] = seen->threads[thread].planned_cpu;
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
  snapshot->data_bytes = plan->data_bytes;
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
  if (snapshot->gemm.plan.m && plan->schedule == SCHEDULE_STATIC)
    model_owners(machine, plan, snapshot->owners);

  return snapshot;
}
