#include "engine/snapshot/fields.h"
#include "engine/snapshot/stored.h"

#include <math.h>
#include <string.h>

enum { MOST_THREADS = 200000 };

static const char *const source_names[] = {"measured", "modelled", NULL};
static const char *const phase_names[] = {"idle",   "preparing", "running",  "paused", "refused",
                                          "failed", "planned",   "watching", NULL};

static const Field rate_fields[] = {FIELD(Rates, gbs, FIELD_REAL),
                                    FIELD(Rates, gflops, FIELD_REAL),
                                    FIELD(Rates, step_seconds, FIELD_REAL),
                                    FIELD(Rates, spread, FIELD_REAL),
                                    {0}};

static const Field matrix_fields[] = {FIELD(MatrixFacts, panels, FIELD_INT64),
                                      FIELD(MatrixFacts, dense_leaves, FIELD_INT64),
                                      FIELD(MatrixFacts, low_rank_leaves, FIELD_INT64),
                                      FIELD(MatrixFacts, bytes, FIELD_INT64),
                                      FIELD(MatrixFacts, error, FIELD_REAL),
                                      FIELD(MatrixFacts, assembly_seconds, FIELD_REAL),
                                      {0}};

static const Field solver_fields[] = {FIELD(SolverFacts, ran, FIELD_BOOL),
                                      FIELD(SolverFacts, converged, FIELD_BOOL),
                                      FIELD(SolverFacts, iterations, FIELD_INT64),
                                      FIELD(SolverFacts, residual, FIELD_REAL),
                                      FIELD(SolverFacts, charge, FIELD_REAL),
                                      FIELD(SolverFacts, known_charge, FIELD_REAL),
                                      {0}};

static const Field device_fields[] = {FIELD(DeviceFacts, name, FIELD_TEXT),
                                      FIELD(DeviceFacts, bus_id, FIELD_TEXT),
                                      FIELD(DeviceFacts, tensor_cores, FIELD_BOOL),
                                      {0}};

static const Field offload_fields[] = {FIELD(OffloadFacts, device, FIELD_RECORD, device_fields),
                                       FIELD(OffloadFacts, cards, FIELD_INT),
                                       FIELD(OffloadFacts, peer_copies, FIELD_BOOL),
                                       FIELD(OffloadFacts, bytes, FIELD_REAL),
                                       FIELD(OffloadFacts, sent_bytes, FIELD_REAL),
                                       FIELD(OffloadFacts, fetched_bytes, FIELD_REAL),
                                       FIELD(OffloadFacts, launches, FIELD_INT64),
                                       FIELD(OffloadFacts, wasted, FIELD_REAL),
                                       {0}};

static const Field gpu_fields[] = {
    FIELD(GpuView, bus_id, FIELD_TEXT),     FIELD(GpuView, name, FIELD_TEXT),
    FIELD(GpuView, node, FIELD_INT),        FIELD(GpuView, bytes, FIELD_REAL),
    FIELD(GpuView, used_bytes, FIELD_REAL), FIELD(GpuView, busy, FIELD_REAL),
    FIELD(GpuView, watts, FIELD_REAL),      {0}};

static const Field class_fields[] = {FIELD(LeafClass, dense, FIELD_INT64),
                                     FIELD(LeafClass, low_rank, FIELD_INT64),
                                     FIELD(LeafClass, bytes, FIELD_INT64),
                                     FIELD(LeafClass, mean_rank, FIELD_REAL),
                                     {0}};

static const Field gemm_fields[] = {
    FIELD(GemmPlan, m, FIELD_INT64),           FIELD(GemmPlan, n, FIELD_INT64),
    FIELD(GemmPlan, k, FIELD_INT64),           FIELD(GemmPlan, mc, FIELD_INT64),
    FIELD(GemmPlan, kc, FIELD_INT64),          FIELD(GemmPlan, nc, FIELD_INT64),
    FIELD(GemmPlan, mr, FIELD_INT64),          FIELD(GemmPlan, nr, FIELD_INT64),
    FIELD(GemmPlan, pack_a, FIELD_BOOL),       FIELD(GemmPlan, pack_b, FIELD_BOOL),
    FIELD(GemmPlan, panels_in_llc, FIELD_INT), FIELD(GemmPlan, blocks_in_l2, FIELD_INT),
    FIELD(GemmPlan, reason, FIELD_TEXT),       {0}};

#define SHARE(name, activity)                                                                      \
  { name, FIELD_REAL, (activity) * sizeof(double) }
static const Field split_fields[] = {
    SHARE("kernel", ACTIVITY_COMPUTE),  SHARE("pack_a", ACTIVITY_PACK_A),
    SHARE("pack_b", ACTIVITY_PACK_B),   SHARE("gather", ACTIVITY_GATHER),
    SHARE("vectors", ACTIVITY_VECTORS), SHARE("barrier", ACTIVITY_BARRIER),
    SHARE("send", ACTIVITY_SEND),       SHARE("fetch", ACTIVITY_FETCH),
    SHARE("mpi", ACTIVITY_MPI),         {0}};

static const Field part_fields[] = {SHARE("compute", PART_COMPUTE),
                                    SHARE("copy", PART_COPY),
                                    SHARE("mpi", PART_MPI),
                                    SHARE("other", PART_OTHER),
                                    {0}};
static const Field rank_fields[] = {FIELD(RankView, host, FIELD_TEXT),
                                    FIELD(RankView, cpus, FIELD_TEXT),
                                    FIELD(RankView, gpu, FIELD_TEXT),
                                    FIELD(RankView, gpu_bus_id, FIELD_TEXT),
                                    FIELD(RankView, threads, FIELD_INT),
                                    FIELD(RankView, verified, FIELD_BOOL),
                                    FIELD(RankView, outlier, FIELD_BOOL),
                                    FIELD(RankView, bytes, FIELD_REAL),
                                    FIELD(RankView, setup_seconds, FIELD_REAL),
                                    FIELD(RankView, rates, FIELD_RECORD, rate_fields),
                                    FIELD(RankView, seconds, FIELD_RECORD, part_fields),
                                    {0}};

static const Field ceiling_fields[] = {
    FIELD(Ceiling, name, FIELD_TEXT), FIELD(Ceiling, rate, FIELD_REAL), {0}};
static const Field roof_fields[] = {
    FIELD(Roof, gbs, FIELD_REAL), FIELD(Roof, gflops, FIELD_REAL), {0}};
static const Field prediction_fields[] = {
    FIELD(Prediction, profiled, FIELD_BOOL), FIELD(Prediction, gbs, FIELD_REAL),
    FIELD(Prediction, gflops, FIELD_REAL),   FIELD(Prediction, step_seconds, FIELD_REAL),
    FIELD(Prediction, lacking, FIELD_TEXT),  {0}};

static const Field explanation_fields[] = {FIELD(Explanation, why, FIELD_TEXT),
                                           FIELD(Explanation, advice, FIELD_TEXT),
                                           FIELD(Explanation, fault, FIELD_BOOL),
                                           {0}};

static const Field snapshot_fields[] = {
    FIELD(Snapshot, time, FIELD_REAL),
    FIELD(Snapshot, source, FIELD_NAME, source_names),
    FIELD(Snapshot, phase, FIELD_NAME, phase_names),
    FIELD(Snapshot, trial, FIELD_INT),
    FIELD(Snapshot, status, FIELD_TEXT),
    FIELD(Snapshot, progress, FIELD_REAL),
    FIELD(Snapshot, asked, FIELD_SETTINGS),
    FIELD(Snapshot, resolved, FIELD_SETTINGS),
    FIELD(Snapshot, gaps, FIELD_INT),
    FIELD(Snapshot, verified, FIELD_BOOL),
    FIELD(Snapshot, rates, FIELD_RECORD, rate_fields),
    FIELD(Snapshot, latest, FIELD_RECORD, rate_fields),
    FIELD(Snapshot, setup_seconds, FIELD_REAL),
    FIELD(Snapshot, data_bytes, FIELD_REAL),
    FIELD(Snapshot, local, FIELD_REAL),
    FIELD(Snapshot, imbalance, FIELD_REAL),
    FIELD(Snapshot, time_split, FIELD_RECORD, split_fields),
    {"gemm", FIELD_RECORD, offsetof(Snapshot, gemm.plan), 0, gemm_fields},
    {"peak_gflops", FIELD_REAL, offsetof(Snapshot, gemm.peak_gflops)},
    FIELD(Snapshot, matrix, FIELD_RECORD, matrix_fields),
    FIELD(Snapshot, solver, FIELD_RECORD, solver_fields),
    FIELD(Snapshot, offload, FIELD_RECORD, offload_fields),
    FIELD(Snapshot, prediction, FIELD_RECORD, prediction_fields),
    FIELD(Snapshot, explanation, FIELD_RECORD, explanation_fields),
    {0}};

static const Field thread_fields[] = {
    FIELD(ThreadView, process, FIELD_INT),        FIELD(ThreadView, tid, FIELD_INT),
    FIELD(ThreadView, name, FIELD_TEXT),          FIELD(ThreadView, cpu, FIELD_INT),
    FIELD(ThreadView, allowed, FIELD_SET),        FIELD(ThreadView, former_mask, FIELD_TEXT),
    FIELD(ThreadView, running, FIELD_REAL),       FIELD(ThreadView, waiting, FIELD_REAL),
    FIELD(ThreadView, demand, FIELD_REAL),        FIELD(ThreadView, busy, FIELD_BOOL),
    FIELD(ThreadView, runnable, FIELD_BOOL),      FIELD(ThreadView, migrations, FIELD_REAL),
    FIELD(ThreadView, crossed_nodes, FIELD_BOOL), FIELD(ThreadView, pages_moved, FIELD_BOOL),
    FIELD(ThreadView, planned_cpu, FIELD_INT),    FIELD(ThreadView, work_share, FIELD_REAL),
    FIELD(ThreadView, barrier_share, FIELD_REAL), FIELD(ThreadView, local, FIELD_REAL),
    FIELD(ThreadView, data_node, FIELD_INT),      FIELD(ThreadView, blocked, FIELD_BOOL),
    FIELD(ThreadView, short_lived, FIELD_BOOL),   {0}};

static const Field process_fields[] = {FIELD(ProcessView, pid, FIELD_INT),
                                       FIELD(ProcessView, started, FIELD_INT64),
                                       FIELD(ProcessView, name, FIELD_TEXT),
                                       FIELD(ProcessView, target, FIELD_BOOL),
                                       FIELD(ProcessView, ours, FIELD_BOOL),
                                       FIELD(ProcessView, cpuset, FIELD_SET),
                                       FIELD(ProcessView, allocation, FIELD_SET),
                                       FIELD(ProcessView, allocation_known, FIELD_BOOL),
                                       FIELD(ProcessView, allocation_size, FIELD_INT),
                                       FIELD(ProcessView, quota, FIELD_REAL),
                                       FIELD(ProcessView, throttled, FIELD_REAL),
                                       FIELD(ProcessView, environment, FIELD_BORROWED),
                                       FIELD(ProcessView, launcher_pid, FIELD_INT),
                                       FIELD(ProcessView, driver, FIELD_STRING),
                                       FIELD(ProcessView, libraries, FIELD_STRING),
                                       FIELD(ProcessView, gpu_nodes, FIELD_SET),
                                       FIELD(ProcessView, anonymous_bytes, FIELD_REAL),
                                       FIELD(ProcessView, steady, FIELD_BOOL),
                                       FIELD(ProcessView, directed, FIELD_BOOL),
                                       FIELD(ProcessView, bound_nodes, FIELD_SET),
                                       FIELD(ProcessView, parent, FIELD_INT),
                                       FIELD(ProcessView, user, FIELD_STRING),
                                       FIELD(ProcessView, job, FIELD_INT),
                                       FIELD(ProcessView, job_name, FIELD_STRING),
                                       FIELD(ProcessView, gaps, FIELD_INT),
                                       FIELD(ProcessView, unbalanced, FIELD_BOOL),
                                       FIELD(ProcessView, quota_group, FIELD_INT64),
                                       FIELD(ProcessView, memory_limit, FIELD_REAL),
                                       FIELD(ProcessView, memory_stall, FIELD_REAL),
                                       FIELD(ProcessView, program, FIELD_STRING),
                                       FIELD(ProcessView, has_arguments, FIELD_BOOL),
                                       FIELD(ProcessView, memory_usage, FIELD_REAL),
                                       FIELD(ProcessView, memory_limit_name, FIELD_STRING),
                                       FIELD(ProcessView, sharers, FIELD_REAL),
                                       FIELD(ProcessView, policy, FIELD_NAME, policy_names),
                                       FIELD(ProcessView, memory_nodes, FIELD_SET),
                                       {0}};

static const Field cpu_fields[] = {FIELD(CpuView, busy, FIELD_REAL),
                                   FIELD(CpuView, other, FIELD_REAL),
                                   FIELD(CpuView, stolen, FIELD_REAL),
                                   {0}};
static const Field array_fields[] = {FIELD(ArrayView, name, FIELD_TEXT),
                                     FIELD(ArrayView, bytes, FIELD_REAL),
                                     FIELD(ArrayView, huge_share, FIELD_REAL),
                                     {0}};

static const Field finding_fields[] = {FIELD(Finding, rule, FIELD_NAME, rule_names),
                                       FIELD(Finding, fault, FIELD_BOOL),
                                       FIELD(Finding, evidence, FIELD_TEXT),
                                       FIELD(Finding, cause, FIELD_TEXT),
                                       FIELD(Finding, remedy, FIELD_TEXT),
                                       FIELD(Finding, fix, FIELD_STRING),
                                       FIELD(Finding, live, FIELD_BOOL),
                                       FIELD(Finding, lacks_arguments, FIELD_BOOL),
                                       FIELD(Finding, job, FIELD_INT),
                                       {0}};

// Writes or reads one array.
typedef bool Visit(json_t *object, Field element, void *array, int count, Error *error);

static json_t *entry(json_t *object, const char *list, int index) {
  return json_array_get(json_object_get(object, list), (size_t)index);
}

static bool visit_workload_arrays(Snapshot *s, json_t *object, Visit *visit, Error *error) {
  bool gemm = s->gemm.plan.m, matrix = s->matrix.panels;
  return (!(gemm || matrix) ||
          visit(object, ARRAY_OF("owners", int16_t, FIELD_INT16), s->owners, GRID_CELLS, error)) &&
         (!gemm ||
          visit(object, ARRAY_OF("ways", int, FIELD_INT), s->gemm.plan.ways, LOOP_COUNT, error)) &&
         (!matrix || visit(object, ARRAY_OF("ranks", int16_t, FIELD_INT16), s->matrix.ranks,
                           GRID_CELLS, error)) &&
         (!matrix || visit(object, ARRAY_OF("leaves", LeafClass, FIELD_RECORD, class_fields),
                           s->matrix.classes, LEAF_CLASSES, error)) &&
         visit(object, ARRAY_OF("ceilings", Ceiling, FIELD_RECORD, ceiling_fields),
               s->prediction.ceilings, s->prediction.count, error) &&
         visit(object, ARRAY_OF("roofs", Roof, FIELD_RECORD, roof_fields), s->prediction.roofs,
               s->prediction.profiled ? ROOF_COUNT : 0, error) &&
         visit(object, ARRAY_OF("residuals", double, FIELD_REAL), s->solver.residuals,
               s->solver.residual_count, error);
}

static bool visit_arrays(const Machine *machine, Snapshot *s, json_t *object, Visit *visit,
                         Error *error) {
  int nodes = machine->node_count;
  bool good =
      visit(object, ARRAY_OF("processes", ProcessView, FIELD_RECORD, process_fields), s->processes,
            s->process_count, error) &&
      visit(object, ARRAY_OF("threads", ThreadView, FIELD_RECORD, thread_fields), s->threads,
            s->thread_count, error) &&
      visit(object, ARRAY_OF("cpus", CpuView, FIELD_RECORD, cpu_fields), s->cpus,
            machine->cpu_count, error) &&
      visit(object, ARRAY_OF("gpus", GpuView, FIELD_RECORD, gpu_fields), s->gpus, s->gpu_count,
            error) &&
      visit(object, ARRAY_OF("job", RankView, FIELD_RECORD, rank_fields), s->ranks, s->rank_count,
            error) &&
      visit(object, ARRAY_OF("arrays", ArrayView, FIELD_RECORD, array_fields), s->arrays,
            s->array_count, error) &&
      visit(object, ARRAY_OF("findings", Finding, FIELD_RECORD, finding_fields), s->findings.list,
            s->findings.count, error) &&
      visit(object, ARRAY_OF("page_share", double, FIELD_REAL), s->page_share, nodes, error) &&
      visit(object, ARRAY_OF("traffic", double, FIELD_REAL), s->traffic, nodes * nodes, error) &&
      visit(object, ARRAY_OF("notes", Text, FIELD_TEXT), s->notes.lines, s->notes.count, error) &&
      visit(object, ARRAY_OF("unseen", Text, FIELD_TEXT), s->unseen.lines, s->unseen.count,
            error) &&
      visit_workload_arrays(s, object, visit, error);
  for (int i = 0; good && i < s->process_count; i++)
    good = visit(entry(object, "processes", i), ARRAY_OF("node_bytes", double, FIELD_REAL),
                 s->processes[i].node_bytes, nodes, error) &&
           visit(entry(object, "processes", i), ARRAY_OF("mapped_node_bytes", double, FIELD_REAL),
                 s->processes[i].mapped_node_bytes, nodes, error);
  for (int i = 0; good && i < s->array_count; i++)
    good = visit(entry(object, "arrays", i), ARRAY_OF("node", int16_t, FIELD_INT16),
                 s->arrays[i].node, STRIP_CELLS, error) &&
           visit(entry(object, "arrays", i), ARRAY_OF("thread", int16_t, FIELD_INT16),
                 s->arrays[i].thread, STRIP_CELLS, error);
  for (int i = 0; good && i < s->findings.count; i++)
    good = visit(entry(object, "findings", i), ARRAY_OF("pids", int, FIELD_INT),
                 s->findings.list[i].pids, s->findings.list[i].pid_count, error);
  return good;
}

static bool write_array(json_t *object, Field element, void *array, int count, Error *error) {
  (void)error;
  array_write(object, element, array, count);
  return true;
}

static bool read_array(json_t *object, Field element, void *array, int count, Error *error) {
  return array_read(object, element, array, count, error);
}

json_t *snapshot_store(const Machine *machine, const Snapshot *snapshot) {
  json_t *object = fields_write(snapshot_fields, snapshot);
  if (snapshot->explanation.value)
    json_object_set_new(object, "try", json_of_advice(&snapshot->explanation));
  visit_arrays(machine, (Snapshot *)snapshot, object, write_array, NULL);
  return object;
}

// Takes the lengths of the lists, and makes room for them.
static Snapshot *make_room(const Machine *machine, json_t *object, Error *error) {
  int lengths[] = {array_length(object, "processes", ID_LIMIT, error),
                   array_length(object, "threads", MOST_THREADS, error),
                   array_length(object, "arrays", MOST_ARRAYS, error),
                   array_length(object, "findings", MOST_THREADS, error),
                   array_length(object, "notes", MOST_NOTES, error),
                   array_length(object, "unseen", MOST_NOTES, error),
                   array_length(object, "residuals", RESIDUAL_POINTS, error),
                   array_length(object, "gpus", MOST_GPUS, error),
                   array_length(object, "ceilings", MOST_CEILINGS, error),
                   array_length(object, "job", MOST_THREADS, error)};
  for (int i = 0; i < COUNT_OF(lengths); i++)
    if (lengths[i] < 0) return NULL;
  Snapshot *snapshot = snapshot_create(machine, lengths[0], lengths[1]);
  snapshot->array_count = lengths[2];
  snapshot->findings = (Findings){lengths[3], allocate(lengths[3], sizeof(Finding))};
  snapshot->notes.count = lengths[4];
  snapshot->unseen.count = lengths[5];
  snapshot->solver.residual_count = lengths[6];
  snapshot->gpu_count = lengths[7];
  snapshot->prediction.count = lengths[8];
  snapshot->ranks = allocate(snapshot->rank_count = lengths[9], sizeof(RankView));
  for (int i = 0; i < snapshot->rank_count; i++)
    snapshot->ranks[i] = (RankView){.bytes = NAN,
                                    .setup_seconds = NAN,
                                    .rates = unknown_rates,
                                    .seconds = {NAN, NAN, NAN, NAN}};
  snapshot->time = snapshot->matrix.error = snapshot->solver.residual = snapshot->solver.charge =
      NAN;
  for (int i = 0; i < snapshot->array_count; i++) snapshot->arrays[i].huge_share = NAN;
  for (int i = 0; i < snapshot->findings.count; i++) {
    Finding *finding = &snapshot->findings.list[i];
    json_t *stored = entry(object, "findings", i);
    finding->pid_count = (int)json_array_size(json_object_get(stored, "pids"));
    finding->pids = allocate(finding->pid_count, sizeof(int));
    // The first release did not store `live`.
    const char *fix = json_string_value(json_object_get(stored, "fix"));
    finding->live =
        fix && (!strncmp(fix, "taskset -acp ", 13) || !strncmp(fix, "taskset -cp ", 12));
  }
  return snapshot;
}

static bool indices_hold(const Machine *machine, const Snapshot *snapshot) {
  for (int i = 0; i < snapshot->thread_count; i++) {
    const ThreadView *thread = &snapshot->threads[i];
    if (thread->process < (i ? thread[-1].process : 0) ||
        thread->process >= snapshot->process_count || thread->data_node >= machine->node_count ||
        thread->cpu >= ID_LIMIT)
      return false;
  }
  for (int i = 0; i < snapshot->gpu_count; i++)
    if (snapshot->gpus[i].node >= machine->node_count) return false;
  for (int i = 0; i < snapshot->array_count * STRIP_CELLS; i++)
    if (snapshot->arrays[i / STRIP_CELLS].node[i % STRIP_CELLS] >= machine->node_count)
      return false;
  return true;
}

// Returns its value, or NULL.
static const char *read_change(json_t *change, KnobId *knob) {
  const char *name, *value;
  if (json_unpack(change, "{ss ss}", "knob", &name, "value", &value) || knob_named(name) < 0)
    return NULL;
  *knob = (KnobId)knob_named(name);
  return text_intern(value);
}

Snapshot *snapshot_restore(const Machine *machine, json_t *object, Error *error) {
  Snapshot *snapshot = make_room(machine, object, error);
  if (!snapshot || !fields_read(snapshot_fields, object, snapshot, error) ||
      !visit_arrays(machine, snapshot, object, read_array, error) ||
      !(!isnan(snapshot->time) || fail(error, "it is not a snapshot: it has no time")) ||
      !(indices_hold(machine, snapshot) ||
        fail(error, "it names a process or node that it does not have"))) {
    snapshot_free(snapshot);
    return NULL;
  }
  snapshot_count_threads(snapshot);
  for (int i = 0; i < snapshot->process_count; i++)
    snapshot->processes[i].environment =
        text_keep(&snapshot->environments, snapshot->processes[i].environment);
  Explanation *explanation = &snapshot->explanation;
  json_t *advice = json_object_get(object, "try");
  explanation->value = read_change(advice, &explanation->knob);
  explanation->second_value =
      read_change(json_object_get(advice, "and"), &explanation->second_knob);
  explanation->gain = json_number_value(json_object_get(advice, "gain"));
  return snapshot;
}
