#include "engine/machine/topology.h"

#include "engine/base/file.h"

#include <errno.h>
#include <hwloc.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { TOPOLOGY_FILE_LIMIT = 64 * MIB, LARGEST_BASE_PAGE = 64 * KIB };
enum { LOCAL_DISTANCE = 10, REMOTE_DISTANCE = 20 };

static IdSet to_idset(hwloc_const_bitmap_t bitmap) {
  IdSet set;
  hwloc_bitmap_to_ulongs(bitmap, (unsigned)COUNT_OF(set.words), set.words);
  return set;
}

static int compare_nodes(const void *a, const void *b) {
  return ((const Node *)a)->id - ((const Node *)b)->id;
}

static void read_nodes(hwloc_topology_t topology, Machine *machine) {
  machine->node_count = hwloc_get_nbobjs_by_type(topology, HWLOC_OBJ_NUMANODE);
  machine->nodes = allocate(machine->node_count, sizeof(Node));
  for (int i = 0; i < machine->node_count; i++) {
    hwloc_obj_t object = hwloc_get_obj_by_type(topology, HWLOC_OBJ_NUMANODE, (unsigned)i);
    Node *node = &machine->nodes[i];
    node->id = (int)object->os_index;
    node->cpus = to_idset(object->cpuset);
    node->usable =
        hwloc_bitmap_isset(hwloc_topology_get_allowed_nodeset(topology), object->os_index);
    uint64_t bytes = object->attr->numanode.local_memory;
    node->bytes = node->available_bytes = bytes ? (double)bytes : NAN;
    if (object->subtype && strcmp(object->subtype, "DRAM") != 0)
      snprintf(node->kind, sizeof node->kind, "%s", object->subtype);
  }
  qsort(machine->nodes, (size_t)machine->node_count, sizeof(Node), compare_nodes);
}

static void read_distances(hwloc_topology_t topology, Machine *machine) {
  int count = machine->node_count;
  machine->distance = allocate((int64_t)count * count, sizeof(int));
  for (int i = 0; i < count * count; i++)
    machine->distance[i] = i / count == i % count ? LOCAL_DISTANCE : REMOTE_DISTANCE;
  struct hwloc_distances_s *matrix;
  unsigned found = 1;
  if (hwloc_distances_get_by_type(topology, HWLOC_OBJ_NUMANODE, &found, &matrix,
                                  HWLOC_DISTANCES_KIND_MEANS_LATENCY, 0) ||
      !found)
    return;
  for (unsigned i = 0; i < matrix->nbobjs; i++) {
    int from = machine_node(machine, (int)matrix->objs[i]->os_index);
    for (unsigned j = 0; j < matrix->nbobjs; j++) {
      int to = machine_node(machine, (int)matrix->objs[j]->os_index);
      machine->distance[from * count + to] = (int)MIN(matrix->values[i * matrix->nbobjs + j], 9999);
    }
  }
  hwloc_distances_release(topology, matrix);
}

// Of the nodes local to a CPU: ordinary memory before other kinds, then the most local.
static int find_home(const Machine *machine, int cpu_id) {
  int home = -1, best = INT32_MAX;
  for (int i = 0; i < machine->node_count; i++) {
    const Node *node = &machine->nodes[i];
    if (!idset_has(&node->cpus, cpu_id)) continue;
    int rank = idset_count(&node->cpus) + (node->kind[0] ? ID_LIMIT : 0);
    if (rank >= best) continue;
    best = rank;
    home = i;
  }
  return home;
}

// Fills in the cache sizes, and names what the CPU belongs to at each level by some address.
static void read_ancestors(const Machine *machine, hwloc_obj_t unit, Cpu *cpu, const void **owner) {
  for (hwloc_obj_t above = unit; above; above = above->parent) {
    if (above->type == HWLOC_OBJ_CORE) owner[LEVEL_CORE] = above;
    if (above->type == HWLOC_OBJ_PACKAGE) owner[LEVEL_PACKAGE] = above;
    if (!hwloc_obj_type_is_dcache(above->type)) continue;
    cpu->llc_bytes = (int64_t)MIN(above->attr->cache.size, (uint64_t)1 << 40);
    owner[LEVEL_LLC] = above;
    if (above->type == HWLOC_OBJ_L1CACHE) cpu->l1_bytes = cpu->llc_bytes;
    if (above->type != HWLOC_OBJ_L2CACHE) continue;
    cpu->l2_bytes = cpu->llc_bytes;
    owner[LEVEL_L2] = above;
  }
  owner[LEVEL_CPU] = unit;
  if (!owner[LEVEL_CORE]) owner[LEVEL_CORE] = unit;
  if (!owner[LEVEL_L2]) owner[LEVEL_L2] = owner[LEVEL_CORE];
  owner[LEVEL_DOMAIN] = cpu->node >= 0 ? &machine->nodes[cpu->node] : owner[LEVEL_PACKAGE];
  if (!owner[LEVEL_LLC]) owner[LEVEL_LLC] = owner[LEVEL_DOMAIN];
}

static void read_cpus(hwloc_topology_t topology, Machine *machine) {
  machine->cpu_count = hwloc_get_nbobjs_by_type(topology, HWLOC_OBJ_PU);
  machine->cpus = allocate(machine->cpu_count, sizeof(Cpu));
  const void *previous[LEVEL_COUNT] = {0};
  for (int i = 0; i < machine->cpu_count; i++) {
    hwloc_obj_t unit = hwloc_get_obj_by_type(topology, HWLOC_OBJ_PU, (unsigned)i);
    Cpu *cpu = &machine->cpus[i];
    cpu->id = (int)unit->os_index;
    cpu->node = find_home(machine, cpu->id);
    cpu->speed = hwloc_cpukinds_get_by_cpuset(topology, unit->cpuset, 0);
    machine->cpu_by_id[cpu->id] = (int16_t)i;
    if (hwloc_bitmap_isset(hwloc_topology_get_allowed_cpuset(topology), unit->os_index))
      idset_add(&machine->usable, cpu->id);
    const void *owner[LEVEL_COUNT] = {0};
    read_ancestors(machine, unit, cpu, owner);
    for (int level = 0; level < LEVEL_COUNT; level++) {
      machine->group_count[level] += !i || owner[level] != previous[level];
      cpu->group[level] = machine->group_count[level] - 1;
      previous[level] = owner[level];
    }
  }
}

static bool fits_limits(hwloc_topology_t topology) {
  static const hwloc_obj_type_t numbered[] = {HWLOC_OBJ_PU, HWLOC_OBJ_NUMANODE};
  for (int i = 0; i < COUNT_OF(numbered); i++)
    for (hwloc_obj_t at = NULL; (at = hwloc_get_next_obj_by_type(topology, numbered[i], at));)
      if (at->os_index >= ID_LIMIT || at->logical_index >= ID_LIMIT) return false;
  return true;
}

// A node lists its base page size, and then those of hugetlbfs.
static void read_page_sizes(hwloc_topology_t topology, Machine *machine) {
  const struct hwloc_numanode_attr_s *node =
      &hwloc_get_obj_by_type(topology, HWLOC_OBJ_NUMANODE, 0)->attr->numanode;
  machine->page_bytes = USUAL_PAGE;
  machine->huge_page_bytes = USUAL_HUGE_PAGE;
  for (unsigned i = 0; i < node->page_types_len; i++) {
    int64_t bytes = (int64_t)node->page_types[i].size;
    if (bytes > USUAL_PAGE && bytes <= LARGEST_BASE_PAGE && !i) machine->page_bytes = bytes;
    if (bytes == page_table_reach(machine->page_bytes)) machine->huge_page_bytes = bytes;
  }
}

static Machine *to_machine(hwloc_topology_t topology) {
  Machine *machine = allocate(1, sizeof *machine);
  read_nodes(topology, machine);
  read_distances(topology, machine);
  read_cpus(topology, machine);
  read_page_sizes(topology, machine);
  hwloc_obj_t package = hwloc_get_obj_by_type(topology, HWLOC_OBJ_PACKAGE, 0);
  const char *processor = package ? hwloc_obj_get_info_by_name(package, "CPUModel") : NULL;
  snprintf(machine->processor, sizeof machine->processor, "%s", processor ? processor : "");
  char *padding = strstr(machine->processor, "  ");
  if (padding && !padding[strspn(padding, " ")]) *padding = '\0';
  return machine;
}

static bool load_xml(hwloc_topology_t topology, const char *path, Error *error) {
  char *xml = file_read_text(path, TOPOLOGY_FILE_LIMIT, error);
  if (!xml) return false;
  bool loaded = !hwloc_topology_set_xmlbuffer(topology, xml, (int)strlen(xml) + 1) &&
                !hwloc_topology_load(topology);
  const char *cause = "hwloc finds its XML damaged";
  if (!strstr(xml, "<topology"))
    cause = "not an hwloc XML file (lstopo --of xml writes one)";
  else if (!strstr(xml, "</topology>"))
    cause = "the XML is cut short";
  else if (strstr(xml, "<topology version=\"3"))
    cause = "XML version 3 is too new for hwloc " HWLOC_VERSION " (lstopo --export-xml-flags v2)";
  free(xml);
  return loaded || fail(error, "%s: %s", path, cause);
}

// The product of a description's arities. hwloc would try to build any number of objects.
static double synthetic_cpus(const char *description) {
  double cpus = 1;
  int depth = 0;
  for (const char *at = description; *at; at++) {
    depth += (*at == '(' || *at == '[') - (*at == ')' || *at == ']');
    if (!depth && (at == description || at[-1] == ':' || at[-1] == ' '))
      cpus *= *at == ' ' ? 1 : MAX(strtod(at, NULL), 1);
  }
  return cpus;
}

static bool load_synthetic(hwloc_topology_t topology, const char *description, Error *error) {
  if (synthetic_cpus(description) > ID_LIMIT)
    return fail(error, "'%s' has more than the limit of %d CPUs", description, ID_LIMIT);
  if (!hwloc_topology_set_synthetic(topology, description) && !hwloc_topology_load(topology))
    return true;
  return fail(error,
              "'%s' is neither a file nor an hwloc description such as 'pack:2 [numa] core:8 pu:2'",
              description);
}

static bool load(hwloc_topology_t topology, const char *source, Error *error) {
  // Other people's jobs run on the CPUs that we may not use, so those stay on the map. Left to
  // itself, hwloc would visit every CPU to ask what it is.
  hwloc_topology_set_flags(topology, HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED |
                                         HWLOC_TOPOLOGY_FLAG_DONT_CHANGE_BINDING);
  if (!source)
    return !hwloc_topology_load(topology) ||
           fail(error, "hwloc cannot read this machine: %s", strerror(errno));
  bool synthetic = access(source, F_OK) && strchr(source, ':') && !strchr(source, '/');
  return synthetic ? load_synthetic(topology, source, error) : load_xml(topology, source, error);
}

Machine *topology_load(const char *source, Error *error) {
  hwloc_topology_t topology;
  if (hwloc_topology_init(&topology)) {
    error_set(error, "hwloc cannot start: %s", strerror(errno));
    return NULL;
  }
  Machine *machine = NULL;
  if (load(topology, source, error) &&
      (fits_limits(topology) || fail(error, "CPU and node numbers end at %d", ID_LIMIT - 1)))
    machine = to_machine(topology);
  hwloc_topology_destroy(topology);
  return machine;
}
