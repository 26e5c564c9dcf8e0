#include "engine/snapshot/json.h"

#include "engine/snapshot/snapshot_fields.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

json_t *json_of_number(double value) { return isfinite(value) ? json_real(value) : json_null(); }

json_t *json_of_whole(double value) {
  return isfinite(value) ? json_integer((json_int_t)value) : json_null();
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

void json_write_head(FILE *out, json_t *document, const char *list) {
  char *head = laid_out(document);
  fprintf(out, "%.*s,\n  \"%s\": [", (int)(strlen(head) - strlen("\n}")), head, list);
  free(head);
}

json_t *json_of_page_share(const Machine *machine, const double *amounts) {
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
  double mapped = 0;
  for (int node = 0; node < machine->node_count; node++) mapped += process->mapped_node_bytes[node];
  bool located = machine->node_count > 1 && !isnan(process->node_bytes[0]);
  json_object_set_new(described, "mapped_bytes", json_of_number(located ? mapped : NAN));
  json_object_set_new(described, "mapped_page_share",
                      json_of_page_share(machine, process->mapped_node_bytes));
  return described;
}

void json_add_gpus(json_t *document, const Machine *machine, const Snapshot *snapshot) {
  json_t *list = json_array();
  for (const GpuView *gpu = snapshot->gpus; gpu < snapshot->gpus + snapshot->gpu_count; gpu++)
    json_array_append_new(list,
                          json_pack("{so so so so}", "bus_id", json_of_text(gpu->bus_id), "name",
                                    json_of_text(gpu->name), "node",
                                    json_of_id(gpu->node < 0 ? -1 : machine->nodes[gpu->node].id),
                                    "bytes", json_of_whole(gpu->bytes)));
  json_object_set_new(json_object_get(document, "machine"), "gpus", list);
}

json_t *json_of_finding(const Finding *finding) {
  return fields_write_in(&(Document){IN_RESULT}, finding_fields, finding);
}
