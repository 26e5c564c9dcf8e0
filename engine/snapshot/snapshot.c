#include "engine/snapshot/snapshot.h"

#include "engine/launch/launch.h"
#include "engine/snapshot/facts.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const ThreadView unknown_thread = {.cpu = -1,
                                   .demand = NAN,
                                   .planned_cpu = UNPINNED,
                                   .running = NAN,
                                   .waiting = NAN,
                                   .migrations = NAN,
                                   .work_share = NAN,
                                   .barrier_share = NAN,
                                   .local = NAN,
                                   .data_node = -1};
const Prediction unknown_prediction = {
    false, NAN, NAN, NAN, .roofs = {{NAN, NAN}, {NAN, NAN}, {NAN, NAN}, {NAN, NAN}, {NAN, NAN}}};
const char *const activity_names[ACTIVITY_COUNT] = {
    "kernel", "pack_a", "pack_b", "gather", "vectors", "barrier", "send", "fetch", "mpi"};
const GpuView unknown_gpu = {.node = -1,
                             .bytes = NAN,
                             .used_bytes = NAN,
                             .busy = NAN,
                             .watts = NAN,
                             .mean_busy = NAN,
                             .processes = -1};

Snapshot *snapshot_create(const Machine *machine, int process_count, int thread_count) {
  Snapshot *snapshot = allocate(1, sizeof *snapshot);
  int nodes = machine->node_count;
  *snapshot = (Snapshot){
      .progress = NAN,
      .asked = settings_default(),
      .resolved = settings_default(),
      .rates = unknown_rates,
      .latest = unknown_rates,
      .setup_seconds = NAN,
      .data_bytes = NAN,
      .process_count = process_count,
      .processes = allocate(process_count, sizeof(ProcessView)),
      .thread_count = thread_count,
      .threads = allocate(thread_count, sizeof(ThreadView)),
      .cpus = allocate(machine->cpu_count, sizeof(CpuView)),
      .holders = 1,
      .page_share = allocate(nodes, sizeof(double)),
      .traffic = allocate((int64_t)nodes * nodes, sizeof(double)),
      .local = NAN,
      .delivery = {NAN, NAN},
      .imbalance = NAN,
      .prediction = unknown_prediction,
  };
  for (int i = 0; i < thread_count; i++) snapshot->threads[i] = unknown_thread;
  for (int i = 0; i < ACTIVITY_COUNT; i++) snapshot->time_split[i] = NAN;
  snapshot->peak_gflops = NAN;
  snapshot->offload = offload_unknown();
  for (int i = 0; i < MOST_GPUS; i++) snapshot->gpus[i] = unknown_gpu;

  for (int i = 0; i < process_count; i++) snapshot->processes[i] = process_unknown(machine);
  for (int i = 0; i < machine->cpu_count; i++) snapshot->cpus[i] = (CpuView){NAN, NAN, NAN};
  for (int i = 0; i < nodes; i++) snapshot->page_share[i] = NAN;
  return snapshot;
}

Snapshot *snapshot_hold(Snapshot *snapshot) {
  snapshot->holders++;
  return snapshot;
}

void snapshot_free(Snapshot *snapshot) {
  if (!snapshot || --snapshot->holders) return;
  EACH_PROCESS (process, snapshot) free(process->node_bytes);
  free(snapshot->processes);
  findings_free(&snapshot->findings);
  text_pool_free(&snapshot->environments);
  free(snapshot->threads);
  free(snapshot->cpus);
  free(snapshot->page_share);
  free(snapshot->traffic);
  free(snapshot->ranks);
  free(snapshot->arrays);
  free(snapshot->facts);
  overview_free(snapshot->overview);
  program_free(snapshot->program);
  free(snapshot);
}

Snapshot *snapshot_of_team(const Machine *machine, const Plan *plan, int thread_count,
                           Phase phase) {
  Snapshot *snapshot = snapshot_create(machine, 1, thread_count);
  snapshot->phase = phase;
  snapshot->asked = plan->asked;
  snapshot->resolved = plan->resolved;
  snapshot->notes = plan->notes;
  snapshot->inert_knobs = plan->inert_knobs;
  snapshot->demand = plan->demand;
  facts_create(snapshot);
  if (snapshot->facts && snapshot->facts_kind->plan)
    snapshot->facts_kind->plan(machine, plan, snapshot);
  ProcessView *process = snapshot->processes;
  snprintf(process->name, sizeof process->name, "numawhy");
  process->target = process->allocation_known = true;
  process->cpuset = process->allocation = machine->usable;
  process->allocation_size = idset_count(&machine->usable);
  process->quota = machine->limits.cpu_quota;
  for (int i = 0; i < thread_count; i++) {
    snapshot->threads[i].planned_cpu = plan->cpus[i];
    snapshot->threads[i].busy =
        !plan->gpu.mode && (phase == PHASE_RUNNING || phase == PHASE_PLANNED); // no need to guess
  }
  snapshot_count_threads(snapshot);
  return snapshot;
}

Snapshot *snapshot_refused(const Machine *machine, const Settings *settings, const char *cause) {
  Snapshot *snapshot = snapshot_create(machine, 0, 0);
  snapshot->asked = snapshot->resolved = *settings;
  snapshot->phase = PHASE_REFUSED;
  snapshot->status = text("%s", cause);
  snapshot->explanation = (Explanation){.why = snapshot->status, .fault = true};
  return snapshot;
}

ArrayView *snapshot_add_array(Snapshot *snapshot, const char *name, double bytes) {
  snapshot->arrays = reallocate(snapshot->arrays, snapshot->array_count + 1, sizeof(ArrayView));
  ArrayView *array = &snapshot->arrays[snapshot->array_count++];
  *array = (ArrayView){.bytes = bytes, .huge_share = NAN};
  snprintf(array->name, sizeof array->name, "%s", name);
  memset(array->node, -1, sizeof array->node);
  memset(array->thread, -1, sizeof array->thread);
  return array;
}

void snapshot_count_threads(Snapshot *snapshot) {
  for (int i = 0; i < snapshot->process_count; i++)
    snapshot->processes[i].thread_count = snapshot->processes[i].busy_count = 0;
  for (int i = 0; i < snapshot->thread_count; i++) {
    ProcessView *process = &snapshot->processes[snapshot->threads[i].process];
    if (!process->thread_count++) process->first_thread = i;
    process->busy_count += snapshot->threads[i].busy;
  }
}

Snapshot *snapshot_blank(const Machine *machine, const Snapshot *loads, int processes,
                         int threads) {
  Snapshot *snapshot = snapshot_create(machine, 0, threads);
  free(snapshot->processes);
  snapshot->processes = allocate(processes, sizeof(ProcessView));
  snapshot->thread_count = 0;
  snapshot->phase = PHASE_WATCHING;
  snapshot->time = loads->time;
  memcpy(snapshot->cpus, loads->cpus, (size_t)machine->cpu_count * sizeof(CpuView));
  snapshot->gpu_count = loads->gpu_count;
  memcpy(snapshot->gpus, loads->gpus, sizeof loads->gpus);
  return snapshot;
}

void snapshot_append(const Machine *machine, Snapshot *snapshot, const Snapshot *from,
                     const ProcessView *process) {
  ProcessView *copy = &snapshot->processes[snapshot->process_count];
  *copy = process_copy(machine, process);
  copy->environment = text_keep(&snapshot->environments, process->environment);
  copy->first_thread = snapshot->thread_count;
  EACH_THREAD (thread, from, process) {
    snapshot->threads[snapshot->thread_count] = *thread;
    snapshot->threads[snapshot->thread_count++].process = snapshot->process_count;
  }
  snapshot->process_count++;
}

Snapshot *snapshot_copy_look(const Machine *machine, const Snapshot *look) {
  Snapshot *copy = snapshot_blank(machine, look, look->process_count, look->thread_count);
  EACH_PROCESS (process, look) snapshot_append(machine, copy, look, process);
  memcpy(copy->page_share, look->page_share, (size_t)machine->node_count * sizeof(double));
  copy->progress = look->progress;
  copy->gaps = look->gaps;
  copy->unseen = look->unseen;
  return copy;
}

IdSet snapshot_allocation(const Machine *machine, const Snapshot *snapshot) {
  IdSet cpus = {0};
  EACH_PROCESS (process, snapshot)
    if (process->target) idset_unite(&cpus, &process->allocation);
  return idset_count(&cpus) ? cpus : machine->usable;
}

double snapshot_cpus_used(const Snapshot *snapshot) {
  double used = NAN;
  for (const ThreadView *thread = snapshot->threads;
       thread < snapshot->threads + snapshot->thread_count; thread++)
    if (process_of(snapshot, thread)->target && !isnan(thread->running))
      used = fmax(used, 0) + thread->running;
  return used;
}

void snapshot_add_traffic(const Machine *machine, Snapshot *snapshot, int thread,
                          const double *bytes) {
  ThreadView *view = &snapshot->threads[thread];
  if (view->cpu < 0) return;
  int home = machine_home(machine, view->cpu), most = 0;
  double all = 0, local = 0;
  for (int node = 0; node < machine->node_count; node++) {
    all += bytes[node];
    if (idset_has(&machine->nodes[node].cpus, view->cpu)) local += bytes[node];
    if (bytes[node] > bytes[most]) most = node;
    if (home >= 0) snapshot->traffic[home * machine->node_count + node] += bytes[node];
  }
  if (!(all > 0)) return;
  view->local = local / all;
  view->data_node = most;
}

void snapshot_close_traffic(const Machine *machine, Snapshot *snapshot) {
  double all = 0, work = 0, local = 0;
  int cells = machine->node_count * machine->node_count;
  for (int i = 0; i < cells; i++) all += snapshot->traffic[i];
  for (int i = 0; all > 0 && i < cells; i++) snapshot->traffic[i] /= all;
  for (const ThreadView *view = snapshot->threads;
       view < snapshot->threads + snapshot->thread_count; view++) {
    if (isnan(view->local)) continue;
    double weight = isnan(view->work_share) ? 1.0 / snapshot->thread_count : view->work_share;
    work += weight;
    local += weight * view->local;
  }
  snapshot->local = work > 0 ? local / work : NAN;
}

double share_of_peak(const Snapshot *snapshot) {
  double share = (snapshot->rank_count ? snapshot->ranks->rates : snapshot->rates).gflops /
                 snapshot->peak_gflops;
  return share <= 1 ? share : NAN; // or else the peak was disturbed while it was measured
}

double ranks_mean_seconds(const Snapshot *snapshot, StepPart part) {
  double sum = 0;
  for (int i = 0; i < snapshot->rank_count; i++) sum += snapshot->ranks[i].seconds[part];
  return sum / snapshot->rank_count;
}

const GpuView *gpu_in_use(const Snapshot *snapshot) {
  const DeviceFacts *ours = &snapshot->offload.device;
  for (int i = 0; *ours->name && i < snapshot->gpu_count; i++)
    if (!strcmp(snapshot->gpus[i].bus_id, ours->bus_id)) return &snapshot->gpus[i];
  return NULL;
}

void explanation_apply(const Explanation *explanation, Settings *settings) {
  if (explanation->value) settings_change(settings, explanation->knob, explanation->value);
  if (explanation->second_value)
    settings_change(settings, explanation->second_knob, explanation->second_value);
}

static Text change_text(KnobId knob, const char *value, bool as_flag) {
  if (!as_flag) return text("%s %s", knob_label(knob), value);
  TextStream word;
  shell_write_word(text_open(&word), value);
  return text("--%s %s", knobs[knob].name, text_close_interned(&word));
}

Text explanation_advice(const Explanation *explanation, bool as_flags) {
  Text line = explanation->advice;
  if (explanation->value)
    text_add(&line, ": %s", change_text(explanation->knob, explanation->value, as_flags).s);
  if (explanation->second_value)
    text_add(&line, "%s%s", as_flags ? " " : ", and ",
             change_text(explanation->second_knob, explanation->second_value, as_flags).s);
  if (explanation->gain > 0)
    text_add(&line, " (%.*f times as fast, by the model)", explanation->gain < 9.95,
             explanation->gain);
  return line;
}
