// The machine that a document was written on.
#include "engine/studies/saved/saved.h"

#include "engine/snapshot/profile_file.h"
#include "engine/snapshot/stored.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

// What the threads and the pages of a document tell of its machine.
typedef struct {
  IdSet nodes, cpus;
  int node_of[ID_LIMIT];
} Sketch;

static bool is_id(double number, int limit) { return number >= 0 && number < limit; }

static void add_cpu(Sketch *sketch, double cpu, double node) {
  if (!is_id(cpu, ID_LIMIT) || !is_id(node, MOST_NODES)) return;
  idset_add(&sketch->cpus, (int)cpu);
  idset_add(&sketch->nodes, (int)node);
  sketch->node_of[(int)cpu] = (int)node;
}

static void add_holder(Sketch *sketch, const json_t *holder, const char *threads) {
  const char *key;
  json_t *share;
  int64_t node;
  json_object_foreach (json_object_get(holder, "page_share"), key, share)
    if (parse_count(key, &node) && node < MOST_NODES) idset_add(&sketch->nodes, (int)node);
  EACH_IN (thread, holder, threads)
    add_cpu(sketch, json_number_in(thread, "cpu"), json_number_in(thread, "node"));
}

static void fill_sketch(Sketch *sketch, const json_t *document) {
  const json_t *described = json_object_get(document, "machine");
  add_holder(sketch, document, "workers");
  EACH_IN (result, document, "results") add_holder(sketch, result, "workers");
  EACH_IN (process, document, "processes")
    if (!strcmp(json_text_in(process, "host"), json_text_in(described, "name")))
      add_holder(sketch, process, "busy_threads");
  if (!idset_count(&sketch->nodes)) idset_add(&sketch->nodes, 0);
  IdSet usable = {0};
  if (json_number_in(described, "numa_nodes") == 1)
    idset_parse(json_text_in(described, "usable"), &usable);
  IDSET_EACH (cpu, &usable) add_cpu(sketch, cpu, idset_next(&sketch->nodes, -1));
}

static json_t *json_of_cpu(int id, int node, int core, int domain) {
  return json_pack("{si si si si si si}", "id", id, "node", node, "core", core, "l2", core, "llc",
                   domain, "domain", domain);
}

// In the form in which a topology is stored.
static void store_sketch(const Sketch *sketch, json_t *described) {
  json_t *cpus = json_array(), *nodes = json_array();
  int domains = 0;
  IDSET_EACH (node, &sketch->nodes) {
    IdSet own = {0};
    IDSET_EACH (cpu, &sketch->cpus) {
      if (sketch->node_of[cpu] != node) continue;
      idset_add(&own, cpu);
      json_array_append_new(
          cpus, json_of_cpu(cpu, (int)json_array_size(nodes), (int)json_array_size(cpus), domains));
    }
    domains += idset_count(&own) > 0;
    json_array_append_new(nodes,
                          json_pack("{si so sb ss}", "id", node, "cpus", json_of_set(&own),
                                    "usable", true, "kind", idset_count(&own) ? "" : "no thread"));
  }
  if (!domains)
    json_array_append_new(cpus, json_of_cpu(ID_LIMIT - 1, -1, 0, 0)); // a machine needs one
  IdSet all = domains ? sketch->cpus : idset_of(ID_LIMIT - 1);
  json_object_update_new(described, json_pack("{so so so}", "cpu_list", cpus, "node_list", nodes,
                                              "usable", json_of_set(&all)));
}

Machine *saved_machine(const json_t *document, Error *error) {
  json_t *described = json_object_get(document, "machine");
  if (!json_is_object(described)) return error_set(error, "it has no \"machine\""), NULL;
  if (json_object_get(described, "cpu_list")) return machine_restore(described, error);
  Sketch *sketch = allocate(1, sizeof *sketch);
  fill_sketch(sketch, document);
  described = json_copy(described);
  store_sketch(sketch, described);
  Machine *machine = machine_restore(described, error);
  json_decref(described);
  free(sketch);
  if (!machine) return NULL;
  machine->is_sketch = true;
  for (int i = 0; !*machine->processor && profile_shipped(i); i++)
    machine->modelled |= !strcmp(machine->name, profile_shipped(i));
  return machine;
}

static void put(json_t *properties, const char *name, Text value) {
  if (*value.s) json_object_set_new(properties, name, json_of_text(value.s));
}

static void put_count(json_t *properties, const char *name, double count) {
  if (!isnan(count)) put(properties, name, text("%.0f", count));
}

static void put_bytes(json_t *properties, const char *name, double bytes) {
  if (bytes > 0) put(properties, name, bytes_text(bytes));
}

static void put_topology(json_t *properties, const Machine *machine) {
  double memory = 0;
  for (int node = 0; node < machine->node_count; node++) memory += machine->nodes[node].bytes;
  put_count(properties, "sockets", machine->group_count[LEVEL_PACKAGE]);
  put_count(properties, "NUMA nodes", machine->node_count);
  put_count(properties, "cores", machine->group_count[LEVEL_CORE]);
  put_count(properties, "CPUs", machine->cpu_count);
  put(properties, "usable CPUs", idset_text(&machine->usable, 200));
  put_bytes(properties, "last-level cache", (double)machine->cpus->llc_bytes);
  put_bytes(properties, "memory", memory);
  if (isfinite(machine->limits.cpu_quota))
    put(properties, "CPU quota", figure_text(machine->limits.cpu_quota));
  else if (!machine->modelled)
    put(properties, "CPU quota", text("none"));
}

static void put_counts(json_t *properties, const json_t *described) {
  put_count(properties, "sockets", json_number_in(described, "packages"));
  put_count(properties, "NUMA nodes", json_number_in(described, "numa_nodes"));
  put_count(properties, "cores", json_number_in(described, "cores"));
  put_count(properties, "CPUs", json_number_in(described, "cpus"));
  put(properties, "usable CPUs", text("%s", json_text_in(described, "usable")));
}

json_t *saved_properties(const Saved *saved) {
  const Machine *machine = saved->machine;
  const json_t *described = json_object_get(saved->document, "machine"),
               *gpus = json_object_get(described, "gpus");
  json_t *properties = json_object();
  put(properties, "processor", text("%s", machine->processor));
  if (machine->is_sketch)
    put_counts(properties, described);
  else
    put_topology(properties, machine);
  if (json_array_size(gpus))
    put(properties, "GPUs",
        text("%zu x %s", json_array_size(gpus), json_text_in(json_array_get(gpus, 0), "name")));
  Property settings[CONFIGURATION_PROPERTIES];
  configuration_describe(&machine->configuration, settings);
  for (int i = 0; i < COUNT_OF(settings); i++) put(properties, settings[i].name, settings[i].value);
  // A profile with a topology was written by hand. The first release did not tell its version.
  const char *version = json_text_in(saved->document, "version");
  if (!json_object_get(saved->document, "topology"))
    put(properties, "version of numawhy", text("%s", *version ? version : "0.1.0"));
  return properties;
}
