#include "engine/snapshot/fields.h"
#include "engine/snapshot/stored.h"

#include <math.h>
#include <stdlib.h>

static const Field cpu_fields[] = {FIELD(Cpu, id, FIELD_INT),
                                   FIELD(Cpu, node, FIELD_INT),
                                   FIELD(Cpu, speed, FIELD_INT),
                                   {"core", FIELD_INT, offsetof(Cpu, group[LEVEL_CORE])},
                                   {"l2", FIELD_INT, offsetof(Cpu, group[LEVEL_L2])},
                                   {"llc", FIELD_INT, offsetof(Cpu, group[LEVEL_LLC])},
                                   {"domain", FIELD_INT, offsetof(Cpu, group[LEVEL_DOMAIN])},
                                   {"package", FIELD_INT, offsetof(Cpu, group[LEVEL_PACKAGE])},
                                   FIELD(Cpu, l1_bytes, FIELD_INT64),
                                   FIELD(Cpu, l2_bytes, FIELD_INT64),
                                   FIELD(Cpu, llc_bytes, FIELD_INT64),
                                   {0}};

static const Field node_fields[] = {FIELD(Node, id, FIELD_INT),
                                    FIELD(Node, cpus, FIELD_SET),
                                    FIELD(Node, usable, FIELD_BOOL),
                                    FIELD(Node, kind, FIELD_TEXT),
                                    FIELD(Node, bytes, FIELD_REAL),
                                    FIELD(Node, available_bytes, FIELD_REAL),
                                    {0}};

static const Field ability_fields[] = {FIELD(Abilities, memory_policy, FIELD_BOOL),
                                       FIELD(Abilities, page_query, FIELD_BOOL),
                                       FIELD(Abilities, inherited_policy, FIELD_BOOL),
                                       FIELD(Abilities, huge_pages, FIELD_BOOL),
                                       FIELD(Abilities, numa_balancing, FIELD_BOOL),
                                       {"avx512", FIELD_BOOL, offsetof(Abilities, isa[ISA_AVX512])},
                                       {"avx2", FIELD_BOOL, offsetof(Abilities, isa[ISA_AVX2])},
                                       {"neon", FIELD_BOOL, offsetof(Abilities, isa[ISA_NEON])},
                                       {0}};

static const Field configuration_fields[] = {FIELD(Configuration, smt, FIELD_TEXT),
                                             FIELD(Configuration, offline_cpus, FIELD_SET),
                                             FIELD(Configuration, governor, FIELD_TEXT),
                                             FIELD(Configuration, scaling_driver, FIELD_TEXT),
                                             FIELD(Configuration, huge_pages, FIELD_TEXT),
                                             FIELD(Configuration, numa_balancing, FIELD_ID),
                                             FIELD(Configuration, zone_reclaim_mode, FIELD_ID),
                                             {0}};

static bool knows_kernel(const void *machine) {
  return *((const Machine *)machine)->configuration.kernel;
}

static const Field machine_fields[] = {
    FIELD(Machine, name, FIELD_TEXT),
    FIELD(Machine, host, FIELD_TEXT),
    FIELD_AS("kernel", Machine, configuration.kernel, FIELD_TEXT),
    FIELD_AS("settings", Machine, configuration, FIELD_RECORD, configuration_fields,
             .when = knows_kernel),
    FIELD(Machine, source, FIELD_STRING),
    FIELD(Machine, sandboxed, FIELD_BOOL),
    FIELD(Machine, processor, FIELD_TEXT),
    FIELD(Machine, modelled, FIELD_BOOL),
    FIELD(Machine, usable, FIELD_SET),
    FIELD(Machine, isolated, FIELD_SET),
    FIELD(Machine, line_bytes, FIELD_INT64),
    FIELD(Machine, page_bytes, FIELD_INT64),
    FIELD(Machine, huge_page_bytes, FIELD_INT64),
    FIELD(Machine, can, FIELD_RECORD, ability_fields),
    {"available_bytes", FIELD_REAL, offsetof(Machine, limits.memory.bytes)},
    {"memory_set_by_cgroup", FIELD_BOOL, offsetof(Machine, limits.memory.set_by_cgroup)},
    {"cpu_quota", FIELD_REAL, offsetof(Machine, limits.cpu_quota)},
    {"shared", FIELD_BOOL, offsetof(Machine, limits.shared)},
    {0}};

const Field origin_fields[] = {FIELD(Origin, boot, FIELD_TEXT),
                               FIELD(Origin, pid_namespace, FIELD_INT64),
                               FIELD(Origin, version, FIELD_TEXT),
                               {0}};

#define CPU_LIST ARRAY_OF("cpu_list", Cpu, FIELD_RECORD, cpu_fields)
#define NODE_LIST ARRAY_OF("node_list", Node, FIELD_RECORD, node_fields)
#define DISTANCES ARRAY_OF("distances", int, FIELD_INT)

void machine_store(const Machine *machine, json_t *object) {
  json_object_update_new(object, fields_write(machine_fields, machine));
  array_write(object, CPU_LIST, machine->cpus, machine->cpu_count);
  array_write(object, NODE_LIST, machine->nodes, machine->node_count);
  array_write(object, DISTANCES, machine->distance, machine->node_count * machine->node_count);
}

// Groups must count up from 0 without gaps, as they do in a topology.
static bool index_cpus(Machine *machine) {
  IdSet seen = {0};
  for (int i = 0; i < machine->cpu_count; i++) {
    Cpu *cpu = &machine->cpus[i];
    if (cpu->id < 0 || cpu->id >= ID_LIMIT || idset_has(&seen, cpu->id) || cpu->node < -1 ||
        cpu->node >= machine->node_count ||
        MIN(cpu->l1_bytes, MIN(cpu->l2_bytes, cpu->llc_bytes)) < 0 ||
        MAX(cpu->l1_bytes, MAX(cpu->l2_bytes, cpu->llc_bytes)) > (int64_t)1 << 40)
      return false;
    idset_add(&seen, cpu->id);
    machine->cpu_by_id[cpu->id] = (int16_t)i;
    cpu->group[LEVEL_CPU] = i;
    for (int level = 0; level < LEVEL_COUNT; level++) {
      int *count = &machine->group_count[level];
      if (cpu->group[level] != *count && (!i || cpu->group[level] != *count - 1)) return false;
      *count = cpu->group[level] + 1;
    }
  }
  for (int node = 0; node < machine->node_count; node++)
    if (machine->nodes[node].id <= (node ? machine->nodes[node - 1].id : -1) ||
        machine->nodes[node].id >= ID_LIMIT)
      return false;
  return idset_count(&machine->usable) && idset_within(&machine->usable, &seen);
}

static bool check_sizes(const Machine *machine, Error *error) {
  if (machine->line_bytes < CACHE_LINE || machine->line_bytes > USUAL_PAGE ||
      machine->line_bytes % CACHE_LINE)
    return fail(error, "the machine's cache lines must have a multiple of 64 bytes, up to 4,096");
  if (machine->page_bytes >= USUAL_PAGE && machine->page_bytes <= machine->huge_page_bytes &&
      machine->huge_page_bytes <= 16 * (int64_t)GIB)
    return true;
  return fail(error, "the machine's page sizes must be from 4 KiB to 16 GiB, and its huge pages "
                     "must not be the smaller ones");
}

Machine *machine_restore(const json_t *object, Error *error) {
  int cpus = array_length(object, CPU_LIST.name, ID_LIMIT, error),
      nodes = array_length(object, NODE_LIST.name, MOST_NODES, error);
  if (!cpus || !nodes) error_set(error, "the machine has no list of CPUs and NUMA nodes");
  if (cpus <= 0 || nodes <= 0) return NULL;
  Machine *machine = allocate(1, sizeof *machine);
  *machine = (Machine){.cpu_count = cpus,
                       .node_count = nodes,
                       .cpus = allocate(cpus, sizeof(Cpu)),
                       .nodes = allocate(nodes, sizeof(Node)),
                       .distance = allocate((int64_t)nodes * nodes, sizeof(int)),
                       .line_bytes = CACHE_LINE,
                       .page_bytes = USUAL_PAGE,
                       .huge_page_bytes = USUAL_HUGE_PAGE,
                       .limits = {{INFINITY}, INFINITY},
                       .configuration = UNKNOWN_CONFIGURATION,
                       .can.isa[ISA_PORTABLE] = true};
  for (int node = 0; node < nodes; node++)
    machine->nodes[node].bytes = machine->nodes[node].available_bytes = NAN;
  if (fields_read(machine_fields, object, machine, error) && check_sizes(machine, error) &&
      array_read(object, CPU_LIST, machine->cpus, cpus, error) &&
      array_read(object, NODE_LIST, machine->nodes, nodes, error) &&
      array_read(object, DISTANCES, machine->distance, nodes * nodes, error) &&
      (index_cpus(machine) ||
       fail(error, "the machine's CPUs and NUMA nodes do not fit together"))) {
    machine_pair_nodes(machine);
    return machine;
  }
  machine_free(machine);
  return NULL;
}

static bool read_gpus(const json_t *object, Machine *machine, Error *error) {
  enum { MOST_LISTED = 64 };
  static const Field gpu_fields[] = {FIELD(Gpu, name, FIELD_TEXT),
                                     FIELD(Gpu, bus_id, FIELD_TEXT),
                                     FIELD(Gpu, node, FIELD_INT),
                                     {0}};
  int count = array_length(object, "gpu_list", MOST_LISTED, error);
  if (count <= 0) return !count;
  free(machine->gpus);
  machine->gpus = allocate(count, sizeof(Gpu));
  machine->gpu_count = count;
  if (!array_read(object, ARRAY_OF("gpu_list", Gpu, FIELD_RECORD, gpu_fields), machine->gpus, count,
                  error))
    return false;
  for (int i = 0; i < count; i++)
    if (machine->gpus[i].node < 0 || machine->gpus[i].node >= machine->node_count)
      return fail(error, "GPU %d is at NUMA node %d, which the machine does not have", i,
                  machine->gpus[i].node);
  return true;
}

bool machine_amend(Machine *machine, const json_t *object, Error *error) {
  static const Field fields[] = {FIELD(Machine, processor, FIELD_TEXT),
                                 FIELD(Machine, line_bytes, FIELD_INT64),
                                 FIELD(Machine, page_bytes, FIELD_INT64),
                                 FIELD(Machine, huge_page_bytes, FIELD_INT64),
                                 {0}};
  int pairs = machine->node_count * machine->node_count;
  if (!json_is_object(object)) return fail(error, "\"machine\" must be an object");
  if (!fields_read(fields, object, machine, error) || !check_sizes(machine, error) ||
      !array_read(object, DISTANCES, machine->distance, pairs, error))
    return false;
  for (int i = 0; i < pairs; i++)
    if (machine->distance[i] < 0) return fail(error, "a NUMA distance is negative");
  return read_gpus(object, machine, error);
}
