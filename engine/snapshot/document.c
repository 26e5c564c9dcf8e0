#include "engine/snapshot/document.h"

#include "engine/snapshot/stored.h"

#include <string.h>

const char numawhy_version[] = NUMAWHY_VERSION;

json_t *json_document(const char *kind, const Machine *machine) {
  // The stored machine leaves out what is unknown, but these members are always there.
  json_t *described =
      json_pack("{so sn sn sn si si si si so sn}", "name", json_of_text(machine->name), "host",
                "kernel", "processor", "packages", machine->group_count[LEVEL_PACKAGE],
                "numa_nodes", machine->node_count, "cores", machine->group_count[LEVEL_CORE],
                "cpus", machine->cpu_count, "usable", json_of_set(&machine->usable), "gpus");
  machine_store(machine, described);
  return json_pack("{si ss ss so so}", "format", JSON_FORMAT, "kind", kind, "version",
                   numawhy_version, "date", json_of_date(clock_of_day()), "machine", described);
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

json_t *document_parse(const char *content, Error *error) {
  if (json_has_too_many_values(content, (int64_t)strlen(content)))
    return error_set(error, "it has more than the limit of a million lists and objects"), NULL;
  json_error_t syntax;
  json_t *document = json_loads(content, JSON_REJECT_DUPLICATES, &syntax);
  if (!document) error_set(error, "line %d: %s", syntax.line, syntax.text);
  return document;
}

bool document_check_format(const json_t *document, Error *error) {
  return json_number_in(document, "format") == JSON_FORMAT ||
         fail(error, "its \"format\" is not %d, which is what this numawhy reads", JSON_FORMAT);
}
