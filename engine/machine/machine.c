#include "engine/machine/machine.h"

#include <math.h>
#include <stdlib.h>

void machine_free(Machine *machine) {
  if (!machine) return;
  profile_free(machine->profile);
  free(machine->cpus);
  free(machine->nodes);
  free(machine->distance);
  free(machine->gpus);
  free(machine);
}

const Cpu *machine_cpu(const Machine *machine, int id) {
  if (id < 0 || id >= ID_LIMIT) return NULL;
  const Cpu *cpu = &machine->cpus[machine->cpu_by_id[id]];
  return cpu->id == id ? cpu : NULL;
}

int machine_node(const Machine *machine, int id) {
  for (int node = 0; node < machine->node_count; node++)
    if (machine->nodes[node].id == id) return node;
  return -1;
}

int machine_home(const Machine *machine, int cpu_id) {
  const Cpu *cpu = machine_cpu(machine, cpu_id);
  return cpu ? cpu->node : -1;
}

// Whether this is the first CPU of the set, in its group, that the caller comes to.
static bool opens_group(const Cpu *cpu, const IdSet *cpus, Level level, IdSet *seen) {
  if (!idset_has(cpus, cpu->id) || idset_has(seen, cpu->group[level])) return false;
  idset_add(seen, cpu->group[level]);
  return true;
}

int machine_groups_in(const Machine *machine, const IdSet *cpus, Level level) {
  IdSet seen = {0};
  int count = 0;
  for (int i = 0; i < machine->cpu_count; i++)
    count += opens_group(&machine->cpus[i], cpus, level, &seen);
  return count;
}

int machine_cores_in_a_domain(const Machine *machine, const IdSet *cpus) {
  IdSet seen = {0};
  int most = 0, cores = 0;
  for (const Cpu *cpu = machine->cpus; cpu < machine->cpus + machine->cpu_count; cpu++) {
    if (cpu > machine->cpus && cpu->group[LEVEL_DOMAIN] != cpu[-1].group[LEVEL_DOMAIN]) cores = 0;
    cores += opens_group(cpu, cpus, LEVEL_CORE, &seen);
    most = MAX(most, cores);
  }
  return most;
}

double machine_cache_bytes(const Machine *machine, const IdSet *cpus, Level level) {
  IdSet seen = {0};
  double bytes = 0;
  for (const Cpu *cpu = machine->cpus; cpu < machine->cpus + machine->cpu_count; cpu++)
    if (opens_group(cpu, cpus, level, &seen))
      bytes += (double)(level == LEVEL_CORE ? cpu->l1_bytes
                        : level == LEVEL_L2 ? cpu->l2_bytes
                                            : cpu->llc_bytes);
  return bytes;
}

Isa machine_best_isa(const Machine *machine) {
  Isa best = 0;
  while (!machine->can.isa[best]) best++;
  return best;
}

int machine_usable_nodes(const Machine *machine) {
  int count = 0;
  for (int node = 0; node < machine->node_count; node++) count += machine->nodes[node].usable;
  return count;
}

IdSet machine_all_cpus(const Machine *machine) {
  IdSet all = {0};
  for (int i = 0; i < machine->cpu_count; i++) idset_add(&all, machine->cpus[i].id);
  return all;
}

bool node_is_special(const Node *node) { return node->kind[0] || idset_next(&node->cpus, -1) < 0; }

bool nodes_share_a_socket(const Machine *machine, int node, int other) {
  const Cpu *here = machine_cpu(machine, idset_next(&machine->nodes[node].cpus, -1)),
            *there = machine_cpu(machine, idset_next(&machine->nodes[other].cpus, -1));
  return here && there && here->group[LEVEL_PACKAGE] == there->group[LEVEL_PACKAGE];
}

bool machine_interleaves_on(const Machine *machine, int node) {
  const Node *nodes = machine->nodes;
  if (!nodes[node].usable) return false;
  for (int other = 0; node_is_special(&nodes[node]) && other < machine->node_count; other++)
    if (nodes[other].usable && !node_is_special(&nodes[other])) return false;
  return true;
}

// The kernel's order: by distance, and then a later node, or one without CPUs, before others.
int machine_nearest_node(const Machine *machine, int cpu_id) {
  int count = machine->node_count, home = MAX(machine_home(machine, cpu_id), 0), best = home;
  if (machine->nodes[home].usable) return home;
  int64_t least = INT64_MAX;
  for (int node = 0; node < count; node++) {
    int64_t score = (int64_t)machine->distance[home * count + node] + (node < home) +
                    !node_is_special(&machine->nodes[node]);
    if (!machine->nodes[node].usable || score >= least) continue;
    best = node;
    least = score;
  }
  return best;
}

int machine_remote_node(const Machine *machine, int cpu_id) {
  return machine->nodes[MAX(machine_home(machine, cpu_id), 0)].remote;
}

bool machine_partly_calibrated(const Machine *machine, Notes *notes) {
  IdSet all = machine_all_cpus(machine);
  int threads = machine->profile->node_threads, cores = machine_cores_in_a_domain(machine, &all);
  if (!threads || threads >= cores) return false;
  notes_add(notes,
            text("The calibration ran only %d thread%s on a NUMA node of %d cores, so the memory "
                 "bandwidth may be higher. Repeat it in a job that has the whole compute node.",
                 threads, plural(threads), cores));
  return true;
}

// Other makers' display chips only serve a server's console, as do two of ATI's.
const char *gpu_kind(int class, int vendor, int device) {
  enum { DISPLAY = 0x03, ACCELERATOR = 0x12, NVIDIA = 0x10de, AMD = 0x1002, INTEL = 0x8086 };
  enum { RAGE_XL = 0x4752, ES1000 = 0x515e };
  if (class != DISPLAY && class != ACCELERATOR) return NULL;
  if (vendor == NVIDIA) return "NVIDIA GPU";
  if (vendor == AMD && device != RAGE_XL && device != ES1000) return "AMD GPU";
  return vendor == INTEL && class == DISPLAY ? "Intel GPU" : NULL;
}

Text machine_summary(const Machine *machine) {
  int packages = machine->group_count[LEVEL_PACKAGE], cores = machine->group_count[LEVEL_CORE];
  int usable = idset_count(&machine->usable);
  Text summary = text("%d socket%s · %d NUMA node%s · %d core%s", packages, plural(packages),
                      machine->node_count, plural(machine->node_count), cores, plural(cores));
  if (usable < machine->cpu_count)
    text_add(&summary, " · %d/%d CPUs usable", usable, machine->cpu_count);
  else if (machine->cpu_count > cores)
    text_add(&summary, " · %d CPUs", machine->cpu_count);
  return summary;
}

int64_t cpu_bytes_within(const Cpu *cpu, Level level) {
  int64_t l1 = cpu->l1_bytes ? cpu->l1_bytes : 32 * (int64_t)KIB,
          l2 = cpu->l2_bytes ? cpu->l2_bytes : 512 * (int64_t)KIB;
  return level == LEVEL_CORE ? l1 / 2
         : level == LEVEL_L2 ? l2 / 2
                             : MIN(MAX(cpu->llc_bytes, l2) * 6 / 10, 8 * l2);
}
