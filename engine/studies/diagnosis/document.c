// A diagnosis as JSON. docs/formats.md describes it.
#include "engine/studies/diagnosis/diagnosis.h"

#include "engine/snapshot/codecs.h"
#include "engine/snapshot/gpu_use.h"
#include "engine/snapshot/snapshot_fields.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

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

// Null if they were not seen.
static json_t *json_of_gpu_uses(const Snapshot *snapshot, const ProcessView *process) {
  bool asked = false;
  for (int i = 0; i < snapshot->gpu_count; i++) asked |= snapshot->gpus[i].processes >= 0;
  if (!process->gpu_count && (!asked || snapshot->gaps & GAP_GPUS)) return json_null();
  json_t *list = json_array();
  EACH_GPU_USE (use, process) {
    json_t *entry = fields_write_in(&(Document){IN_RESULT}, gpu_use_fields, use);
    json_object_set_new(entry, "gpu", json_of_id(gpu_number(snapshot, use->bus_id)));
    json_object_set_new(entry, "stray", json_boolean(gpu_use_is_stray(process, use)));
    json_array_append_new(list, entry);
  }
  return list;
}

json_t *json_of_gpu(const Machine *machine, const GpuView *gpu, int number) {
  return json_pack("{so si so so so so so so so so sb}", "host", json_of_text(machine->name), "gpu",
                   number, "bus_id", json_of_text(gpu->bus_id), "name", json_of_text(gpu->name),
                   "node", json_of_id(gpu->node < 0 ? -1 : machine->nodes[gpu->node].id), "bytes",
                   json_of_whole(gpu->bytes), "used_bytes", json_of_whole(gpu->used_bytes), "busy",
                   json_of_number(gpu->mean_busy), "seconds", json_of_number(gpu->seconds),
                   "processes", json_of_id(gpu->processes), "mig", gpu->mig);
}

json_t *json_of_process(const Machine *machine, const Snapshot *snapshot,
                        const ProcessView *process) {
  json_t *busy = json_array();
  EACH_THREAD (thread, snapshot, process) {
    if (!thread->busy) continue;
    json_t *entry = fields_write_in(&(Document){IN_RESULT, machine}, thread_place_fields, thread);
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
  json_object_set_new(described, "gpus", json_of_gpu_uses(snapshot, process));
  double mapped = 0;
  for (int node = 0; node < machine->node_count; node++) mapped += process->mapped_node_bytes[node];
  bool located = machine->node_count > 1 && !isnan(process->node_bytes[0]);
  json_object_set_new(described, "mapped_bytes", json_of_number(located ? mapped : NAN));
  json_object_set_new(described, "mapped_page_share",
                      json_of_page_share(machine, process->mapped_node_bytes));
  return described;
}

static json_t *json_of_verdict(const Judgement *judgement) {
  return judgement->faults         ? json_string("fault")
         : is_all_clear(judgement) ? json_string("healthy")
                                   : json_null();
}

static json_t *json_of_gaps(unsigned gaps) {
  json_t *list = json_array();
  Text ids = gaps_ids(gaps), id;
  for (const char *rest = ids.s; words_next(&rest, &id);)
    json_array_append_new(list, json_string(id.s));
  return list;
}

json_t *json_of_job(const Machine *machine, const JobView *job) {
  const ProcessView *process = job->busiest;
  return json_pack("{so so si so so si si si si so so so so}", "host", json_of_text(machine->name),
                   "user", json_of_text(process->user), "job", job->number, "job_name",
                   json_of_text(process->job_name), "program", json_of_text(process_title(process)),
                   "pid", job->first_pid, "processes", job->processes, "threads", job->threads,
                   "busy", job->busy_threads, "load", json_of_number(job->load), "cpus",
                   json_of_set(&job->cpus), "verdict", json_of_verdict(&job->judgement), "gaps",
                   json_of_gaps(job->judgement.gaps));
}

json_t *json_of_finding(const Finding *finding, const Whose *whose) {
  json_t *pids = json_array(),
         *described = fields_write_in(&(Document){IN_RESULT}, finding_fields, finding);
  for (int i = 0; i < finding->pid_count; i++)
    json_array_append_new(pids, json_integer(finding->pids[i]));
  json_object_update_new(described,
                         json_pack("{so sO? so si so}", "pids", pids, "hosts", whose->hosts, "user",
                                   json_of_text(whose->user), "job", finding->job, "job_name",
                                   json_of_text(whose->job)));
  return described;
}

json_t *diagnosis_document(const Diagnosis *diagnosis) {
  bool replayed = diagnosis->inquiry.subject == OF_RECORDINGS;
  json_t *document = json_document(inquiry_command(diagnosis->inquiry), diagnosis->machine),
         *findings = json_array(), *unseen = json_array();
  if (replayed) // of the job, and not of its analysis
    json_object_set_new(document, "date",
                        json_of_date(diagnosis->snapshot ? diagnosis->snapshot->time : NAN));
  for (int i = 0; i < diagnosis->findings.count; i++)
    json_array_append_new(findings,
                          json_of_finding(&diagnosis->findings.list[i], &diagnosis->whose[i]));
  for (int i = 0; i < diagnosis->unseen.count; i++)
    json_array_append_new(unseen, json_of_text(diagnosis->unseen.lines[i].s));
  json_object_update_new(
      document,
      json_pack("{ss sO so so so so so sO}", "source", replayed ? "replayed" : "measured", "jobs",
                diagnosis->jobs, "findings", findings, "unseen", unseen, "gaps",
                json_of_gaps(diagnosis->judgement.gaps), "cover", json_of_text(diagnosis->cover),
                "verdict", json_of_verdict(&diagnosis->judgement), "gpus", diagnosis->gpus));
  json_object_set_new(document, "page_share",
                      diagnosis->snapshot
                          ? json_of_page_share(diagnosis->machine, diagnosis->snapshot->page_share)
                          : json_null());
  if (diagnosis->inquiry.looks_inside)
    json_object_set_new(document, "program",
                        diagnosis->inside
                            ? program_codec.write(&(Document){IN_RESULT, diagnosis->machine},
                                                  &diagnosis->inside->program)
                            : json_null());
  return document;
}
