#include "engine/snapshot/json.h"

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
