#include "engine/snapshot/json.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

json_t *json_of_number(double value) { return isfinite(value) ? json_real(value) : json_null(); }

static json_t *json_of_bytes(double bytes) {
  return isnan(bytes) ? json_null() : json_integer((json_int_t)bytes);
}

json_t *json_of_text(const char *string) {
  if (!string) return json_null();
  json_t *value = json_string(string);
  if (value) return value;
  char *ascii = allocate(1, strlen(string) + 1);
  for (size_t i = 0; string[i]; i++) ascii[i] = (char)(string[i] & 0x80 ? '?' : string[i]);
  value = json_string(ascii);
  free(ascii);
  return value;
}

json_t *json_of_id(int id) { return id < 0 ? json_null() : json_integer(id); }

json_t *json_of_set(const IdSet *set) {
  char *list = idset_list(set);
  json_t *value = *list ? json_string(list) : json_null();
  free(list);
  return value;
}

json_t *json_document(const char *kind, const Machine *machine) {
  json_t *described =
      json_pack("{so so si si si si so sn}", "name", json_of_text(machine->name), "processor",
                machine->processor[0] ? json_of_text(machine->processor) : json_null(), "packages",
                machine->group_count[LEVEL_PACKAGE], "numa_nodes", machine->node_count, "cores",
                machine->group_count[LEVEL_CORE], "cpus", machine->cpu_count, "usable",
                json_of_set(&machine->usable), "gpus");
  return json_pack("{si ss so}", "format", JSON_FORMAT, "kind", kind, "machine", described);
}

enum { LAYOUT = JSON_INDENT(2) | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(9) };

void json_write(FILE *out, json_t *document) {
  json_dumpf(document, out, LAYOUT);
  fputc('\n', out);
  json_decref(document);
}

// Takes over the value. The caller frees the text.
static char *laid_out(json_t *value) {
  char *written = json_dumps(value, LAYOUT);
  if (!written) out_of_memory();
  json_decref(value);
  return written;
}

void json_write_element(FILE *out, json_t *element, bool first) {
  char *written = laid_out(element);
  if (!first) fputc(',', out);
  for (char *rest = written; rest;) fprintf(out, "\n    %s", strsep(&rest, "\n"));
  free(written);
}

void json_write_rest(FILE *out, json_t *members) {
  char *written = laid_out(members);
  fprintf(out, "\n  ],%s\n", written + strlen("{"));
  free(written);
}

void json_write_results(FILE *out, const Machine *machine, Snapshot *const *results, int count) {
  json_t *document = json_document("run", machine);
  json_add_gpus(document, machine, results[count - 1]);
  char *head = laid_out(document);
  fprintf(out, "%.*s,\n  \"results\": [", (int)(strlen(head) - strlen("\n}")), head);
  free(head);
  for (int i = 0; i < count; i++) json_write_element(out, json_of_result(machine, results[i]), !i);
  fputs("\n  ]\n}\n", out);
}

static json_t *json_of_knobs(const Settings *settings) {
  json_t *object = json_object();
  for (KnobId knob = KNOB_WORKLOAD + 1; knob < KNOB_COUNT; knob++) {
    const char *value = settings_get(settings, knob);
    int64_t count;
    double real;
    json_object_set_new(object, knobs[knob].name,
                        knobs[knob].numeric && parse_count(value, &count) ? json_integer(count)
                        : knobs[knob].numeric && parse_real(value, &real) ? json_real(real)
                                                                          : json_of_text(value));
  }
  return object;
}

static json_t *json_of_thread(const Machine *machine, const ThreadView *thread) {
  int home = machine_home(machine, thread->cpu);
  return json_pack("{so so so so so}", "cpu", json_of_id(thread->cpu), "node",
                   json_of_id(home < 0 ? -1 : machine->nodes[home].id), "allowed",
                   json_of_set(&thread->allowed), "migrations",
                   isnan(thread->migrations) ? json_null()
                                             : json_integer((json_int_t)thread->migrations),
                   "waiting", json_of_number(thread->waiting));
}

static json_t *json_of_workers(const Machine *machine, const Snapshot *snapshot) {
  json_t *workers = json_array();
  for (const ThreadView *thread = snapshot->threads;
       thread < snapshot->threads + snapshot->thread_count; thread++) {
    json_t *worker = json_of_thread(machine, thread);
    json_object_update_new(worker,
                           json_pack("{so so so}", "work_share", json_of_number(thread->work_share),
                                     "barrier_share", json_of_number(thread->barrier_share),
                                     "local", json_of_number(thread->local)));
    json_array_append_new(workers, worker);
  }
  return workers;
}

static json_t *json_of_page_share(const Machine *machine, const double *amounts) {
  double all = 0;
  for (int node = 0; node < machine->node_count; node++) all += amounts[node];
  if (!(all > 0)) return json_null();
  json_t *shares = json_object();
  for (int node = 0; node < machine->node_count; node++)
    json_object_set_new(shares, text("%d", machine->nodes[node].id).s,
                        json_of_number(amounts[node] / all));
  return shares;
}

static json_t *json_of_environment(const ProcessView *process) {
  if (!process->environment) return json_null();
  json_t *variables = json_object();
  for (const char *entry = process->environment, *end; (end = strchr(entry, '\n'));
       entry = end + 1) {
    int length = (int)strcspn(entry, "=\n");
    TextStream value;
    fprintf(text_open(&value), "%.*s", MAX((int)(end - entry) - length - 1, 0), entry + length + 1);
    json_object_set_new(variables, text("%.*s", length, entry).s, json_of_text(text_close(&value)));
    free(value.string);
  }
  return variables;
}

json_t *json_of_process(const Machine *machine, const Snapshot *snapshot,
                        const ProcessView *process) {
  json_t *busy = json_array();
  EACH_THREAD (thread, snapshot, process) {
    if (!thread->busy) continue;
    json_t *entry = json_of_thread(machine, thread);
    json_object_update_new(entry, json_pack("{si so so}", "tid", thread->tid, "name",
                                            json_of_text(thread->name), "running",
                                            json_of_number(thread->running)));
    json_array_append_new(busy, entry);
  }
  json_t *described = json_pack(
      "{si so so so sb si so so so so so}", "pid", process->pid, "name",
      json_of_text(process->name), "host", json_of_text(machine->name), "rank",
      json_of_id(process_rank(process)), "target", process->target, "threads",
      process->thread_count, "busy_threads", busy, "allocation",
      process->allocation_known ? json_of_set(&process->allocation) : json_null(), "environment",
      json_of_environment(process), "anonymous_bytes", json_of_number(process->anonymous_bytes),
      "page_share", json_of_page_share(machine, process->node_bytes));
  json_object_update_new(described, json_pack("{so so so si so}", "parent",
                                              json_of_id(process->parent ? process->parent : -1),
                                              "program", json_of_text(process->program), "user",
                                              json_of_text(process->user), "job", process->job,
                                              "job_name", json_of_text(process->job_name)));
  double mapped = 0;
  for (int node = 0; node < machine->node_count; node++) mapped += process->mapped_node_bytes[node];
  bool located = machine->node_count > 1 && !isnan(process->node_bytes[0]);
  json_object_set_new(described, "mapped_bytes", json_of_number(located ? mapped : NAN));
  json_object_set_new(described, "mapped_page_share",
                      json_of_page_share(machine, process->mapped_node_bytes));
  return described;
}

// What a plan and a result both begin and end with.
static void add_request(json_t *object, const Snapshot *snapshot) {
  json_object_update_new(
      object, json_pack("{ss so ss}", "workload", settings_get(&snapshot->resolved, KNOB_WORKLOAD),
                        "knobs", json_of_knobs(&snapshot->resolved), "source",
                        snapshot->source == SOURCE_MEASURED ? "measured" : "modelled"));
}

static json_t *json_of_prediction(const Prediction *prediction) {
  if (!prediction->profiled) return json_null();
  json_t *ceilings = json_array();
  for (const Ceiling *ceiling = prediction->ceilings;
       ceiling < prediction->ceilings + prediction->count; ceiling++)
    json_array_append_new(ceilings, json_pack("{ss so}", "name", ceiling->name, "rate",
                                              json_of_number(ceiling->rate)));
  return json_pack("{so so ss? so}", "gbs", json_of_number(prediction->gbs), "gflops",
                   json_of_number(prediction->gflops), "limit",
                   prediction->count ? prediction->ceilings->name : NULL, "ceilings", ceilings);
}

json_t *json_of_advice(const Explanation *explanation) {
  if (!explanation->value) return json_null();
  json_t *advice =
      json_pack("{ss ss}", "knob", knobs[explanation->knob].name, "value", explanation->value);
  if (explanation->second_value)
    json_object_set_new(advice, "and",
                        json_pack("{ss ss}", "knob", knobs[explanation->second_knob].name, "value",
                                  explanation->second_value));
  if (explanation->gain > 0) json_object_set_new(advice, "gain", json_real(explanation->gain));
  return advice;
}

static void add_placement(json_t *object, const Machine *machine, const Snapshot *snapshot) {
  const Explanation *explanation = &snapshot->explanation;
  const GemmPlan *gemm = &snapshot->gemm.plan;
  if (gemm->m)
    json_object_set_new(object, "gemm",
                        json_pack("{so sb sb ss so}", "tile",
                                  json_string(text("%dx%d", (int)gemm->mr, (int)gemm->nr).s),
                                  "pack_a", gemm->pack_a, "pack_b", gemm->pack_b, "reason",
                                  gemm->reason.s, "peak_gflops",
                                  json_of_number(snapshot->gemm.peak_gflops)));
  json_t *warnings = json_array();
  for (int i = 0; i < snapshot->notes.count; i++)
    json_array_append_new(warnings, json_of_text(snapshot->notes.lines[i].s));
  json_object_update_new(
      object, json_pack("{so so so so so so}", "data_bytes", json_of_bytes(snapshot->data_bytes),
                        "page_share", json_of_page_share(machine, snapshot->page_share), "local",
                        json_of_number(snapshot->local), "why", json_of_text(explanation->why.s),
                        "try", json_of_advice(explanation), "warnings", warnings));
  json_object_set_new(object, "model", json_of_prediction(&snapshot->prediction));
}

void json_add_gpus(json_t *document, const Machine *machine, const Snapshot *snapshot) {
  json_t *list = json_array();
  for (const GpuView *gpu = snapshot->gpus; gpu < snapshot->gpus + snapshot->gpu_count; gpu++)
    json_array_append_new(list,
                          json_pack("{so so so so}", "bus_id", json_of_text(gpu->bus_id), "name",
                                    json_of_text(gpu->name), "node",
                                    json_of_id(gpu->node < 0 ? -1 : machine->nodes[gpu->node].id),
                                    "bytes", json_of_bytes(gpu->bytes)));
  json_object_set_new(json_object_get(document, "machine"), "gpus", list);
}

static json_t *json_of_parts(const double *seconds) {
  return json_pack("{so so so so}", "compute", json_of_number(seconds[PART_COMPUTE]), "copy",
                   json_of_number(seconds[PART_COPY]), "mpi", json_of_number(seconds[PART_MPI]),
                   "other", json_of_number(seconds[PART_OTHER]));
}

json_t *json_of_finding(const Finding *finding) {
  return json_pack("{ss ss so so so so sb sb}", "id", rule_names[finding->rule], "level",
                   finding->fault ? "fault" : "note", "evidence", json_of_text(finding->evidence.s),
                   "cause", json_of_text(finding->cause.s), "fix",
                   json_of_text(finding->fix ? finding->fix : finding->remedy.s), "remedy",
                   json_of_text(finding->remedy.s), "fix_is_command", finding->fix != NULL,
                   "fix_needs_arguments", finding->lacks_arguments);
}

static void add_ranks(json_t *result, const Snapshot *snapshot) {
  json_t *ranks = json_array(), *findings = json_array();
  for (const RankView *rank = snapshot->ranks; rank < snapshot->ranks + snapshot->rank_count;
       rank++)
    json_array_append_new(
        ranks,
        json_pack("{si so ss si ss? ss? so sb so so so so sb}", "rank",
                  (int)(rank - snapshot->ranks), "host", json_of_text(rank->host), "cpus",
                  rank->cpus, "threads", rank->threads, "gpu", *rank->gpu ? rank->gpu : NULL,
                  "gpu_bus_id", *rank->gpu_bus_id ? rank->gpu_bus_id : NULL, "bytes",
                  json_of_bytes(rank->bytes), "verified", rank->verified, "gbs",
                  json_of_number(rank->rates.gbs), "gflops", json_of_number(rank->rates.gflops),
                  "step_seconds", json_of_number(rank->rates.step_seconds), "seconds",
                  json_of_parts(rank->seconds), "outlier", rank->outlier));
  for (int i = 0; i < snapshot->findings.count; i++)
    json_array_append_new(findings, json_of_finding(&snapshot->findings.list[i]));
  double means[PART_COUNT];
  for (StepPart part = 0; part < PART_COUNT; part++)
    means[part] = ranks_mean_seconds(snapshot, part);
  json_object_update_new(result, json_pack("{so so so so}", "ranks", ranks, "imbalance",
                                           json_of_number(snapshot->imbalance), "seconds",
                                           json_of_parts(means), "findings", findings));
}

static json_t *json_of_offload(const Snapshot *snapshot) {
  const OffloadFacts *offload = &snapshot->offload;
  double step = snapshot->rates.step_seconds;
  return json_pack("{si sb so so so so so so so so so}", "cards", offload->cards, "peer_copies",
                   offload->peer_copies, "name", json_of_text(offload->device.name), "bus_id",
                   json_of_text(offload->device.bus_id), "bytes", json_of_bytes(offload->bytes),
                   "sent_bytes", json_of_bytes(offload->sent_bytes), "fetched_bytes",
                   json_of_bytes(offload->fetched_bytes), "kernel_seconds",
                   json_of_number(step * snapshot->time_split[ACTIVITY_COMPUTE]), "copy_seconds",
                   json_of_number(step * copy_share(snapshot)), "launches",
                   offload->launches ? json_integer(offload->launches) : json_null(), "wasted",
                   json_of_number(offload->wasted));
}

json_t *json_of_result(const Machine *machine, const Snapshot *snapshot) {
  const Rates *rates = &snapshot->rates;
  const MatrixFacts *matrix = &snapshot->matrix;
  const SolverFacts *solver = &snapshot->solver;
  json_t *result = json_object();
  add_request(result, snapshot);
  json_object_update_new(result, json_pack("{sb so so so so so so}", "verified", snapshot->verified,
                                           "gbs", json_of_number(rates->gbs), "gflops",
                                           json_of_number(rates->gflops), "step_seconds",
                                           json_of_number(rates->step_seconds), "spread",
                                           json_of_number(rates->spread), "setup_seconds",
                                           json_of_number(snapshot->setup_seconds), "workers",
                                           json_of_workers(machine, snapshot)));
  json_object_set_new(result, "interrupted", json_boolean(snapshot->interrupted));
  json_t *split = json_object();
  for (Activity activity = 0; activity < ACTIVITY_COUNT; activity++)
    json_object_set_new(split, activity_names[activity],
                        json_of_number(snapshot->time_split[activity]));
  json_object_set_new(result, "time_split", split);
  add_placement(result, machine, snapshot);
  if (*snapshot->offload.device.name)
    json_object_set_new(result, "offload", json_of_offload(snapshot));
  if (snapshot->rank_count) add_ranks(result, snapshot);
  if (matrix->panels)
    json_object_set_new(result, "matrix",
                        json_pack("{sI sI sI sI so so}", "panels", (json_int_t)matrix->panels,
                                  "dense_leaves", (json_int_t)matrix->dense_leaves,
                                  "low_rank_leaves", (json_int_t)matrix->low_rank_leaves, "bytes",
                                  (json_int_t)matrix->bytes, "error", json_of_number(matrix->error),
                                  "assembly_seconds", json_of_number(matrix->assembly_seconds)));
  if (solver->ran)
    json_object_set_new(result, "solver",
                        json_pack("{sb sI so so so}", "converged", solver->converged, "iterations",
                                  (json_int_t)solver->iterations, "residual",
                                  json_of_number(solver->residual), "charge",
                                  json_of_number(solver->charge), "known_charge",
                                  json_of_number(solver->known_charge)));
  return result;
}

void json_add_plan(json_t *document, const Machine *machine, const Snapshot *snapshot) {
  json_t *cpus = json_array();
  for (int i = 0; i < snapshot->thread_count; i++)
    json_array_append_new(cpus, json_of_id(snapshot->threads[i].planned_cpu));
  add_request(document, snapshot);
  json_object_set_new(document, "cpus", cpus);

  add_placement(document, machine, snapshot);
}
