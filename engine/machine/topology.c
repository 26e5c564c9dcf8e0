#include "engine/machine/topology.h"

#include "engine/base/file.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LOCAL_DISTANCE = 10, REMOTE_DISTANCE = 20, LARGEST_BASE_PAGE = 64 * KIB };
// Like cores differ by a few percent in their top clocks; the kinds of a hybrid CPU by far more.
static const double kind_gap = 1.1;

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

// hwloc lends a node without CPUs those of its neighbour, and often gives it no subtype. Linux
// still tells. In a description, such a node is one that is no CPU's home.
static bool lacks_cpus(const Machine *machine, int node, bool live) {
  const Node *asked = &machine->nodes[node];
  char list[8];
  if (live)
    return file_peek(text("/sys/devices/system/node/node%d", asked->id).s, "cpulist", list,
                     sizeof list) &&
           *list == '\n';
  IDSET_EACH (id, &asked->cpus)
    if (find_home(machine, id) == node) return false;
  return true;
}

static void label_memory_only_nodes(Machine *machine, bool live) {
  for (int i = 0; i < machine->node_count; i++) {
    Node *node = &machine->nodes[i];
    if (!node_is_special(node) && lacks_cpus(machine, i, live))
      snprintf(node->kind, sizeof node->kind, "memory only");
  }
}

// What one of hwloc's CPU kinds says under a name, or NaN. An Atom core does less in each cycle.
static double kind_strength(hwloc_topology_t topology, int kind, const char *name) {
  unsigned count = 0;
  struct hwloc_info_s *infos;
  hwloc_cpukinds_get_info(topology, (unsigned)kind, NULL, NULL, &count, &infos, 0);
  double strength = NAN, per_cycle = 1;
  for (unsigned i = 0; i < count; i++) {
    if (!strcmp(infos[i].name, name)) strength = strtod(infos[i].value, NULL);
    if (!strcmp(infos[i].value, "IntelAtom")) per_cycle = 0.5;
  }
  return strength > 0 ? strength * per_cycle : NAN;
}

// A kind's speed is the number of wide gaps in strength below it. Returns the highest, or -1 if
// some kind does not tell.
static int rank_kinds(hwloc_topology_t topology, const char *name, int count, int *speeds) {
  double *strength = allocate(count, sizeof *strength);
  int highest = 0;
  for (int kind = 0; kind < count; kind++)
    if (isnan(strength[kind] = kind_strength(topology, kind, name))) highest = -1;
  if (!highest) memset(speeds, 0, (size_t)count * sizeof *speeds);
  for (int low = 0; highest >= 0 && low < count; low++) {
    bool gap_above = true;
    for (int other = 0; other < count; other++)
      if ((strength[other] > strength[low] || (strength[other] == strength[low] && other > low)) &&
          strength[other] <= kind_gap * strength[low])
        gap_above = false;
    for (int kind = 0; gap_above && kind < count; kind++)
      if (strength[kind] > strength[low] && ++speeds[kind] > highest) highest = speeds[kind];
  }
  free(strength);
  return highest;
}

static void read_speeds(hwloc_topology_t topology, Machine *machine) {
  int count = hwloc_cpukinds_get_nr(topology, 0), *speeds = allocate(count, sizeof *speeds);
  for (int kind = 0; kind < count; kind++) speeds[kind] = kind; // hwloc's order, the slowest first
  if (rank_kinds(topology, "LinuxCapacity", count, speeds) < 1 &&
      rank_kinds(topology, "FrequencyMaxMHz", count, speeds) < 0)
    rank_kinds(topology, "FrequencyBaseMHz", count, speeds);
  for (int i = 0; i < machine->cpu_count; i++) {
    hwloc_obj_t unit = hwloc_get_obj_by_type(topology, HWLOC_OBJ_PU, (unsigned)i);
    int kind = hwloc_cpukinds_get_by_cpuset(topology, unit->cpuset, 0);
    machine->cpus[i].speed = kind < 0 ? 0 : speeds[kind];
  }
  free(speeds);
}

// The home of all the CPUs near a device, or -1.
static int device_node(hwloc_topology_t topology, const Machine *machine, hwloc_obj_t device) {
  IdSet near = to_idset(hwloc_get_non_io_ancestor_obj(topology, device)->cpuset);
  int node = machine_home(machine, idset_next(&near, -1));
  IDSET_EACH (id, &near)
    if (machine_home(machine, id) != node) return -1;
  return node;
}

// By their PCI functions, since one GPU can be several of the operating system's devices.
static void read_gpus(hwloc_topology_t topology, Machine *machine) {
  machine->gpus = allocate(hwloc_get_nbobjs_by_type(topology, HWLOC_OBJ_PCI_DEVICE), sizeof(Gpu));
  for (hwloc_obj_t device = NULL; (device = hwloc_get_next_pcidev(topology, device));) {
    const struct hwloc_pcidev_attr_s *pci = &device->attr->pcidev;
    const char *name = gpu_kind(pci->class_id >> 8, pci->vendor_id, pci->device_id);
    for (hwloc_obj_t child = device->io_first_child; child; child = child->next_sibling) {
      const char *model = hwloc_obj_get_info_by_name(child, "GPUModel");
      if (model) name = model;
    }
    if (!name) continue;
    Gpu *gpu = &machine->gpus[machine->gpu_count++];
    snprintf(gpu->name, sizeof gpu->name, "%s", name);
    snprintf(gpu->bus_id, sizeof gpu->bus_id, "%04x:%02x:%02x.%x", pci->domain & 0xffffU, pci->bus,
             pci->dev, pci->func);
    gpu->node = device_node(topology, machine, device);
  }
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

static bool check_numbers(hwloc_topology_t topology, hwloc_obj_type_t type, const char *name,
                          int most, Error *error) {
  IdSet seen = {0};
  int count = hwloc_get_nbobjs_by_type(topology, type);
  if (count < 1) return fail(error, "it has no %s", name);
  if (count > most) return fail(error, "it has more than the limit of %d %ss", most, name);
  for (hwloc_obj_t at = NULL; (at = hwloc_get_next_obj_by_type(topology, type, at));) {
    if (at->os_index >= ID_LIMIT)
      return fail(error, "CPU and NUMA node numbers must be at most %d", ID_LIMIT - 1);
    if (idset_has(&seen, (int)at->os_index))
      return fail(error, "it has %s %u twice", name, at->os_index);
    idset_add(&seen, (int)at->os_index);
  }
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

Machine *topology_read(hwloc_topology_t topology, Error *error) {
  if (!check_numbers(topology, HWLOC_OBJ_PU, "CPU", ID_LIMIT, error) ||
      !check_numbers(topology, HWLOC_OBJ_NUMANODE, "NUMA node", MOST_NODES, error))
    return NULL;
  Machine *machine = allocate(1, sizeof *machine);
  read_nodes(topology, machine);
  label_memory_only_nodes(machine, hwloc_topology_is_thissystem(topology));
  read_distances(topology, machine);
  read_cpus(topology, machine);
  read_speeds(topology, machine);
  read_gpus(topology, machine);
  read_page_sizes(topology, machine);
  hwloc_obj_t l1 = hwloc_get_obj_by_type(topology, HWLOC_OBJ_L1CACHE, 0);
  machine->line_bytes = CLAMP(l1 ? l1->attr->cache.linesize : 0, CACHE_LINE, USUAL_PAGE);
  hwloc_obj_t package = hwloc_get_obj_by_type(topology, HWLOC_OBJ_PACKAGE, 0);
  const char *processor = package ? hwloc_obj_get_info_by_name(package, "CPUModel") : NULL;
  snprintf(machine->processor, sizeof machine->processor, "%s", processor ? processor : "");
  char *padding = strstr(machine->processor, "  ");
  if (padding && !padding[strspn(padding, " ")]) *padding = '\0';
  return machine;
}
