// The fields of a snapshot, in results, plans and recordings. docs/formats.md describes them.
#include "engine/snapshot/snapshot_fields.h"

#include "engine/snapshot/codecs.h"

#include <math.h>
#include <string.h>

enum { MOST_THREADS = 200000, MOST_PIDS = 1 << 23 };

#define SHARE(name, index)                                                                         \
  { name, FIELD_REAL, (index) * sizeof(double) }

static int each_cpu(const Machine *machine) { return machine->cpu_count; }
static int each_node(const Machine *machine) { return machine->node_count; }
static int each_pair(const Machine *machine) { return machine->node_count * machine->node_count; }

// clang-format off
static const Field rate_fields[] = {
    FIELD(Rates, gbs, FIELD_REAL),
    FIELD(Rates, gflops, FIELD_REAL),
    {"", FIELD_CUSTOM, .detail = &own_metric_codec},
    FIELD(Rates, step_seconds, FIELD_REAL),
    FIELD(Rates, spread, FIELD_REAL),
    {0}};
// clang-format on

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

static const Field cpu_fields[] = {FIELD(CpuView, busy, FIELD_REAL),
                                   FIELD(CpuView, other, FIELD_REAL),
                                   FIELD(CpuView, stolen, FIELD_REAL),
                                   {0}};

static const Field gpu_fields[] = {FIELD(GpuView, bus_id, FIELD_TEXT),
                                   FIELD(GpuView, name, FIELD_TEXT),
                                   FIELD(GpuView, node, FIELD_INT),
                                   FIELD(GpuView, bytes, FIELD_REAL),
                                   FIELD(GpuView, used_bytes, FIELD_REAL),
                                   FIELD(GpuView, busy, FIELD_REAL),
                                   FIELD(GpuView, watts, FIELD_REAL),
                                   FIELD(GpuView, mean_busy, FIELD_REAL),
                                   FIELD(GpuView, seconds, FIELD_REAL),
                                   FIELD(GpuView, processes, FIELD_ID),
                                   FIELD(GpuView, mig, FIELD_BOOL),
                                   FIELD(GpuView, uuid, FIELD_TEXT),
                                   {0}};

const Field gpu_use_fields[] = {FIELD(GpuUse, bus_id, FIELD_TEXT),
                                FIELD(GpuUse, bytes, FIELD_WHOLE),
                                FIELD(GpuUse, through_mps, FIELD_BOOL),
                                {0}};

static void clear_gpu_use(const Machine *machine, void *use) {
  (void)machine;
  ((GpuUse *)use)->bytes = NAN;
}

// Threads and processes

static json_t *write_home(const Document *document, const void *thread) {
  int home = machine_home(document->machine, ((const ThreadView *)thread)->cpu);
  return json_of_id(home < 0 ? -1 : document->machine->nodes[home].id);
}

const Field thread_place_fields[] = {
    FIELD(ThreadView, cpu, FIELD_ID),       DERIVED("node", write_home, OUTPUT),
    FIELD(ThreadView, allowed, FIELD_SET),  FIELD(ThreadView, migrations, FIELD_WHOLE),
    FIELD(ThreadView, waiting, FIELD_REAL), {0}};

static const Field recorded_thread_fields[] = {FIELD(ThreadView, process, FIELD_INT),
                                               FIELD(ThreadView, tid, FIELD_INT),
                                               FIELD(ThreadView, name, FIELD_TEXT),
                                               FIELD(ThreadView, former_mask, FIELD_TEXT),
                                               FIELD(ThreadView, running, FIELD_REAL),
                                               FIELD(ThreadView, demand, FIELD_REAL),
                                               FIELD(ThreadView, busy, FIELD_BOOL),
                                               FIELD(ThreadView, runnable, FIELD_BOOL),
                                               FIELD(ThreadView, crossed_nodes, FIELD_BOOL),
                                               FIELD(ThreadView, pages_moved, FIELD_BOOL),
                                               FIELD(ThreadView, planned_cpu, FIELD_INT),
                                               FIELD(ThreadView, data_node, FIELD_INT),
                                               FIELD(ThreadView, blocked, FIELD_BOOL),
                                               FIELD(ThreadView, short_lived, FIELD_BOOL),
                                               {0}};

static json_t *write_node(const Document *document, const void *at) {
  int node = *(const int *)at;
  return json_of_id(node < 0 ? -1 : document->machine->nodes[node].id);
}

static bool read_node(const Document *document, json_t *id, void *at, Error *error) {
  json_int_t number = json_is_integer(id) ? json_integer_value(id) : -1;
  *(int *)at = machine_node(document->machine, (int)CLAMP(number, -1, ID_LIMIT));
  return *(int *)at >= 0 || json_is_null(id) ||
         fail(error, "it names a NUMA node that it does not have");
}

static const Field thread_fields[] = {
    {"", FIELD_RECORD, .detail = recorded_thread_fields, RECORDED},
    {"", FIELD_RECORD, .detail = thread_place_fields},
    FIELD(ThreadView, work_share, FIELD_REAL),
    FIELD(ThreadView, barrier_share, FIELD_REAL),
    FIELD(ThreadView, local, FIELD_REAL),
    FIELD(ThreadView, data_node, FIELD_CUSTOM, &(const Codec){write_node, read_node}, OUTPUT),
    {0}};

static void clear_thread(const Machine *machine, void *thread) {
  (void)machine;
  *(ThreadView *)thread = unknown_thread;
}

static const Field process_fields[] = {
    FIELD(ProcessView, pid, FIELD_INT),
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
    FIELD(ProcessView, open_gpus, FIELD_STRING),
    FIELD(ProcessView, gpus, FIELD_LIST,
          &(const List){ELEMENT(ProcessView, gpus, FIELD_RECORD, .detail = gpu_use_fields),
                        .most = MOST_GPUS, .counted = true,
                        .count_offset = offsetof(ProcessView, gpu_count), .clear = clear_gpu_use}),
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
    FIELD(ProcessView, node_bytes, FIELD_LIST,
          MACHINE_LIST(ProcessView, node_bytes, each_node, FIELD_REAL)),
    FIELD(ProcessView, mapped_node_bytes, FIELD_LIST,
          MACHINE_LIST(ProcessView, mapped_node_bytes, each_node, FIELD_REAL)),
    {0}};

static void clear_process(const Machine *machine, void *process) {
  *(ProcessView *)process = process_unknown(machine);
}

const Field array_fields[] = {
    FIELD(ArrayView, name, FIELD_TEXT),
    FIELD(ArrayView, bytes, FIELD_REAL),
    FIELD(ArrayView, huge_share, FIELD_REAL),
    FIELD(ArrayView, node, FIELD_LIST, FIXED_LIST(ArrayView, node, FIELD_INT16)),
    FIELD(ArrayView, thread, FIELD_LIST, FIXED_LIST(ArrayView, thread, FIELD_INT16)),
    {0}};

static void clear_array(const Machine *machine, void *array) {
  (void)machine;
  ((ArrayView *)array)->huge_share = NAN;
}

// Findings

static const char *const level_names[] = {"note", "fault"};

static json_t *write_level(const Document *document, const void *fault) {
  (void)document;
  return json_string(level_names[*(const bool *)fault]);
}

static bool read_level(const Document *document, json_t *level, void *fault, Error *error) {
  (void)document, (void)error;
  *(bool *)fault =
      !json_is_string(level) || strcmp(json_string_value(level), level_names[false]) != 0;
  return true;
}

// Without a line for the shell, the fix is the remedy.
static json_t *write_fix(const Document *document, const void *at) {
  const Finding *finding = at;
  (void)document;
  return json_of_text(finding->fix ? finding->fix : finding->remedy.s);
}

static json_t *write_fix_is_command(const Document *document, const void *finding) {
  (void)document;
  return json_pack("{sb}", "fix_is_command", ((const Finding *)finding)->fix != NULL);
}

static bool read_fix(const Document *document, json_t *object, void *finding, Error *error) {
  static const Field fix[] = {FIELD(Finding, fix, FIELD_STRING), {0}};
  (void)document;
  return !json_is_true(json_object_get(object, "fix_is_command")) ||
         fields_read(fix, object, finding, error);
}

const Field finding_fields[] = {
    FIELD(Finding, rule, FIELD_NAME, rule_names, RECORDED),
    FIELD_AS("id", Finding, rule, FIELD_NAME, rule_names, OUTPUT),
    FIELD(Finding, fault, FIELD_BOOL, RECORDED),
    FIELD_AS("level", Finding, fault, FIELD_CUSTOM, &(const Codec){write_level, read_level},
             OUTPUT),
    FIELD(Finding, evidence, FIELD_TEXT),
    FIELD(Finding, cause, FIELD_TEXT),
    DERIVED("fix", write_fix, OUTPUT),
    FIELD(Finding, remedy, FIELD_TEXT),
    FIELD(Finding, fix, FIELD_STRING, RECORDED),
    {"", FIELD_CUSTOM, .detail = &(const Codec){write_fix_is_command, read_fix}, OUTPUT},
    FIELD(Finding, live, FIELD_BOOL, RECORDED),
    FIELD(Finding, lacks_arguments, FIELD_BOOL, RECORDED),
    FIELD_AS("fix_needs_arguments", Finding, lacks_arguments, FIELD_BOOL, OUTPUT),
    FIELD(Finding, job, FIELD_INT, RECORDED),
    FIELD(Finding, pids, FIELD_LIST,
          HEAP_LIST(Finding, pids, pid_count, MOST_PIDS, NULL, FIELD_INT), RECORDED),
    {0}};

// GPUs

static bool is_on_gpu(const void *snapshot) {
  return *((const Snapshot *)snapshot)->offload.device.name;
}

// Ranks

static json_t *write_rank(const Document *document, const void *rank) {
  return json_integer((const RankView *)rank - document->snapshot->ranks);
}

static const Field rank_fields[] = {
    DERIVED("rank", write_rank, RESULT),
    FIELD(RankView, host, FIELD_TEXT),
    FIELD(RankView, cpus, FIELD_TEXT),
    FIELD(RankView, threads, FIELD_INT),
    FIELD(RankView, gpu, FIELD_TEXT, .optional = true),
    FIELD(RankView, gpu_bus_id, FIELD_TEXT, .optional = true),
    FIELD(RankView, bytes, FIELD_WHOLE),
    FIELD(RankView, verified, FIELD_CUSTOM, &verified_codec),
    FIELD(RankView, setup_seconds, FIELD_REAL, RECORDED),
    FIELD(RankView, rates, FIELD_RECORD, rate_fields, RECORDED),
    FIELD_AS("", RankView, rates, FIELD_RECORD, rate_fields, RESULT),
    FIELD(RankView, seconds, FIELD_RECORD, part_fields),
    FIELD(RankView, outlier, FIELD_BOOL),
    {0}};

static void clear_rank(const Machine *machine, void *rank) {
  (void)machine;
  *(RankView *)rank = (RankView){
      .bytes = NAN, .setup_seconds = NAN, .rates = unknown_rates, .seconds = {NAN, NAN, NAN, NAN}};
}

static json_t *write_mean_seconds(const Document *document, const void *snapshot) {
  double means[PART_COUNT];
  for (StepPart part = 0; part < PART_COUNT; part++)
    means[part] = ranks_mean_seconds(snapshot, part);
  return fields_write_in(document, part_fields, means);
}

#define RANKS                                                                                      \
  HEAP_LIST(Snapshot, ranks, rank_count, MOST_THREADS, clear_rank, FIELD_RECORD,                   \
            .detail = rank_fields)

static const Field job_fields[] = {
    FIELD(Snapshot, ranks, FIELD_LIST, RANKS, RESULT),
    FIELD_AS("job", Snapshot, ranks, FIELD_LIST, RANKS, RECORDED),
    FIELD(Snapshot, imbalance, FIELD_REAL),
    DERIVED("seconds", write_mean_seconds, RESULT),
    FIELD_AS("findings", Snapshot, findings.list, FIELD_LIST,
             HEAP_LIST(Snapshot, findings.list, findings.count, MOST_THREADS, NULL, FIELD_RECORD,
                       .detail = finding_fields)),
    {0}};

static bool has_ranks(const void *snapshot) { return ((const Snapshot *)snapshot)->rank_count; }

// The model

static const Field ceiling_fields[] = {
    FIELD(Ceiling, name, FIELD_TEXT), FIELD(Ceiling, rate, FIELD_REAL), {0}};
static const Field roof_fields[] = {
    FIELD(Roof, gbs, FIELD_REAL), FIELD(Roof, gflops, FIELD_REAL), {0}};

static bool is_profiled(const void *prediction) {
  return ((const Prediction *)prediction)->profiled;
}

static const Field limit_fields[] = {
    FIELD(Prediction, ceilings, FIELD_LIST,
          COUNTED_LIST(Prediction, ceilings, count, FIELD_RECORD, .detail = ceiling_fields)),
    FIELD(Prediction, roofs, FIELD_LIST,
          &(const List){ELEMENT(Prediction, roofs, FIELD_RECORD, .detail = roof_fields),
                        .most = ROOF_GPU + 1},
          RECORDED, .when = is_profiled),
    FIELD_AS("l1_roof", Prediction, roofs[ROOF_L1], FIELD_RECORD, roof_fields, RECORDED),
    FIELD_AS("l3_roof", Prediction, roofs[ROOF_L3], FIELD_RECORD, roof_fields, RECORDED),
    {0}};

static json_t *write_limit(const Document *document, const void *at) {
  const Prediction *prediction = at;
  (void)document;
  return json_of_text(prediction->count ? prediction->ceilings->name : NULL);
}

static const Field prediction_fields[] = {FIELD(Prediction, profiled, FIELD_BOOL, RECORDED),
                                          FIELD(Prediction, gbs, FIELD_REAL),
                                          FIELD(Prediction, gflops, FIELD_REAL),
                                          FIELD(Prediction, step_seconds, FIELD_REAL, RECORDED),
                                          FIELD(Prediction, lacking, FIELD_TEXT, RECORDED),
                                          DERIVED("limit", write_limit, OUTPUT),
                                          {"", FIELD_RECORD, .detail = limit_fields, OUTPUT},
                                          {0}};

static json_t *write_model(const Document *document, const void *prediction) {
  // A GPU tells its ceilings without a profile.
  bool has_any = is_profiled(prediction) || ((const Prediction *)prediction)->count;
  return has_any ? fields_write_in(document, prediction_fields, prediction) : json_null();
}

static bool read_model(const Document *document, json_t *model, void *prediction, Error *error) {
  ((Prediction *)prediction)->profiled = json_is_object(model);
  return fields_read_in(document, prediction_fields, model, prediction, error);
}

// The whole

static const char *const source_names[] = {"measured", "modelled", NULL};
static const char *const phase_names[] = {"idle",   "preparing", "running",  "paused", "refused",
                                          "failed", "planned",   "watching", NULL};

static const Field explanation_fields[] = {FIELD(Explanation, why, FIELD_TEXT),
                                           FIELD(Explanation, advice, FIELD_TEXT),
                                           FIELD(Explanation, fault, FIELD_BOOL),
                                           {0}};

static const Field delivery_fields[] = {
    FIELD(Delivery, gbs, FIELD_REAL), FIELD(Delivery, node_ceiling, FIELD_REAL), {0}};

#define THREADS                                                                                    \
  HEAP_LIST(Snapshot, threads, thread_count, MOST_THREADS, clear_thread, FIELD_RECORD,             \
            .detail = thread_fields)
#define PLANNED_CPUS                                                                               \
  HEAP_LIST(Snapshot, threads, thread_count, MOST_THREADS, clear_thread, FIELD_ID,                 \
            .offset = offsetof(ThreadView, planned_cpu))
#define TRAFFIC MACHINE_LIST(Snapshot, traffic, each_pair, FIELD_REAL)
#define LINES(notes)                                                                               \
  COUNTED_LIST(Snapshot, notes.lines, notes.count, FIELD_TEXT) // NOLINT(bugprone-macro-parentheses)

static bool has_traffic(const void *snapshot) {
  return !isnan(((const Snapshot *)snapshot)->local);
}

static bool is_refused(const void *snapshot) {
  return ((const Snapshot *)snapshot)->phase == PHASE_REFUSED;
}

// What only a recording has, or has in a form of its own.
static const Field recorded_fields[] = {
    FIELD(Snapshot, time, FIELD_REAL),
    FIELD(Snapshot, phase, FIELD_NAME, phase_names),
    FIELD(Snapshot, trial, FIELD_INT),
    FIELD(Snapshot, status, FIELD_TEXT),
    FIELD(Snapshot, messages, FIELD_STRING, .when = is_refused),
    FIELD(Snapshot, progress, FIELD_REAL),
    FIELD(Snapshot, asked, FIELD_CUSTOM, &stored_settings_codec),
    FIELD(Snapshot, resolved, FIELD_CUSTOM, &stored_settings_codec),
    FIELD(Snapshot, inert_knobs, FIELD_STRING),
    FIELD(Snapshot, gaps, FIELD_INT),
    FIELD(Snapshot, unchecked, FIELD_BOOL),
    FIELD(Snapshot, rates, FIELD_RECORD, rate_fields),
    FIELD(Snapshot, latest, FIELD_RECORD, rate_fields),
    FIELD(Snapshot, peak_gflops, FIELD_REAL),
    FIELD(Snapshot, offload, FIELD_RECORD, offload_fields),
    FIELD(Snapshot, prediction, FIELD_RECORD, prediction_fields),
    FIELD_AS("", Snapshot, prediction, FIELD_RECORD, limit_fields),
    FIELD(Snapshot, explanation, FIELD_RECORD, explanation_fields),
    FIELD(Snapshot, processes, FIELD_LIST,
          HEAP_LIST(Snapshot, processes, process_count, ID_LIMIT, clear_process, FIELD_RECORD,
                    .detail = process_fields)),
    FIELD(Snapshot, threads, FIELD_LIST, THREADS),
    FIELD(Snapshot, cpus, FIELD_LIST,
          MACHINE_LIST(Snapshot, cpus, each_cpu, FIELD_RECORD, .detail = cpu_fields)),
    FIELD(Snapshot, gpus, FIELD_LIST,
          COUNTED_LIST(Snapshot, gpus, gpu_count, FIELD_RECORD, .detail = gpu_fields)),
    FIELD(Snapshot, arrays, FIELD_LIST,
          HEAP_LIST(Snapshot, arrays, array_count, MOST_ARRAYS, clear_array, FIELD_RECORD,
                    .detail = array_fields)),
    FIELD(Snapshot, page_share, FIELD_LIST,
          MACHINE_LIST(Snapshot, page_share, each_node, FIELD_REAL)),
    FIELD(Snapshot, traffic, FIELD_LIST, TRAFFIC),
    FIELD_AS("notes", Snapshot, notes.lines, FIELD_LIST, LINES(notes)),
    FIELD_AS("unseen", Snapshot, unseen.lines, FIELD_LIST, LINES(unseen)),
    {"", FIELD_RECORD, .detail = job_fields},
    FIELD(Snapshot, program, FIELD_CUSTOM, &program_codec),
    {0}};

// A recording's line begins with its time. The workload comes before all that depends on it.
const Field snapshot_fields[] = {
    {"", FIELD_RECORD, .detail = recorded_fields, RECORDED},
    FIELD_AS("workload", Snapshot, resolved, FIELD_CUSTOM, &workload_codec, OUTPUT),
    FIELD_AS("knobs", Snapshot, resolved, FIELD_CUSTOM, &knobs_codec, OUTPUT),
    FIELD(Snapshot, asked, FIELD_CUSTOM, &stored_settings_codec, OUTPUT),
    FIELD(Snapshot, source, FIELD_NAME, source_names),
    FIELD_AS("cpus", Snapshot, threads, FIELD_LIST, PLANNED_CPUS, .forms = IN_PLAN),
    FIELD(Snapshot, verified, FIELD_CUSTOM, &verified_codec, .forms = IN_RECORDING | IN_RESULT),
    FIELD_AS("", Snapshot, rates, FIELD_RECORD, rate_fields, RESULT),
    FIELD(Snapshot, setup_seconds, FIELD_REAL, .forms = IN_RECORDING | IN_RESULT),
    FIELD_AS("workers", Snapshot, threads, FIELD_LIST, THREADS, OUTPUT),
    FIELD(Snapshot, interrupted, FIELD_BOOL, RESULT),
    FIELD(Snapshot, disturbed, FIELD_BOOL, .forms = IN_RECORDING | IN_RESULT),
    FIELD(Snapshot, time_split, FIELD_RECORD, split_fields, .forms = IN_RECORDING | IN_RESULT),
    FIELD(Snapshot, data_bytes, FIELD_WHOLE),
    FIELD(Snapshot, page_share, FIELD_CUSTOM, &page_share_codec, OUTPUT),
    FIELD(Snapshot, local, FIELD_REAL),
    FIELD(Snapshot, traffic, FIELD_LIST, TRAFFIC, OUTPUT, .when = has_traffic),
    FIELD(Snapshot, delivery, FIELD_RECORD, delivery_fields),
    FIELD_AS("why", Snapshot, explanation.why, FIELD_TEXT, OUTPUT),
    FIELD_AS("held_back", Snapshot, explanation.fault, FIELD_BOOL, OUTPUT),
    FIELD_AS("advice", Snapshot, explanation.advice, FIELD_TEXT, OUTPUT, .optional = true),
    FIELD_AS("try", Snapshot, explanation, FIELD_CUSTOM, &advice_codec),
    FIELD_AS("warnings", Snapshot, notes.lines, FIELD_LIST, LINES(notes), OUTPUT),
    FIELD_AS("model", Snapshot, prediction, FIELD_CUSTOM, &(const Codec){write_model, read_model},
             OUTPUT),
    FIELD(Snapshot, offload, FIELD_RECORD, offload_fields, RESULT, .when = is_on_gpu),
    {"", FIELD_RECORD, .detail = job_fields, RESULT, .when = has_ranks},
    {"", FIELD_CUSTOM, .detail = &facts_codec},
    {0}};
