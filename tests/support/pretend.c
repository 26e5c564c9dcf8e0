#include "tests/support/pretend.h"

#include "engine/reasons/explain.h"

Machine *pretend_machine(const char *source) {
  Machine *machine = model(source);
  machine->modelled = false;
  memcpy(machine->can.isa, (bool[ISA_COUNT]){[ISA_PORTABLE] = true}, sizeof machine->can.isa);
  snprintf(machine->name, sizeof machine->name, "cn0417");
  glyphs_choose(GLYPHS_ALL);
  return machine;
}

void pretend_gpus(Snapshot *snapshot, int count, int nodes) {
  for (int i = 0; i < count; i++) {
    GpuView *gpu = &snapshot->gpus[snapshot->gpu_count++];
    *gpu = (GpuView){"",         "NVIDIA A100-SXM4-40GB", (2 * i + 1) % nodes,
                     40.0 * GIB, (25.0 - i) * GIB,        0.97 / (i + 1),
                     213,        .mean_busy = NAN,        .processes = -1};
    snprintf(gpu->bus_id, sizeof gpu->bus_id, "0000:%02x:00.0", 3 + 0x11 * i);
  }
}

void pretend_rate(Explorer *explorer, double gbs, int count) {
  const Machine *machine = explorer->scene.machine;
  Plan plan;
  assert_true(plan_make(machine, &explorer->scene.settings, &plan, &(Error){""}));
  while (count--) {
    Snapshot *snapshot = model_snapshot(machine, &plan);
    snapshot->trial = explorer->scene.trial;
    snapshot->time = explorer->snapshot->time + 0.4;
    if (!machine->modelled) {
      snapshot->source = SOURCE_MEASURED;
      snapshot->phase = PHASE_RUNNING;
      snapshot->verified = true;
      snapshot->rates = snapshot->latest = has_own_metric(plan.workload)
                                               ? (Rates){NAN, NAN, 1e-3, 0.02, gbs}
                                               : (Rates){gbs, gbs / 12, 25.8 / gbs, 0.02};
      for (int i = 0; i < machine->cpu_count; i++) snapshot->cpus[i] = (CpuView){0};
      for (ThreadView *thread = snapshot->threads; thread < snapshot->threads + plan.threads;
           thread++) {
        thread->waiting = thread->barrier_share = 0.01;
        thread->migrations = 0;
        thread->work_share = 1.0 / plan.threads;
        snapshot->cpus[machine->cpu_by_id[MAX(thread->cpu, 0)]].busy = thread->running = 0.99;
      }
      snapshot->notes = plan.notes;
      if (machine->node_count == 80) pretend_gpus(snapshot, MOST_GPUS, 80);
      explain(machine, snapshot);
    }
    explorer_receive(explorer, snapshot);
  }
}

Explorer *pretend_explorer(const Machine *machine, const char *words) {
  Settings settings = settings_of("%s", words);
  return explorer_create(machine, &settings, true);
}
