// Completes a topology with its limits and abilities: probed here, assumed for a model.
#include "engine/base/file.h"
#include "engine/launch/environment.h"
#include "engine/launch/launchers.h"
#include "engine/machine/source.h"

#include <math.h>
#include <numaif.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

// Under a seccomp filter libnuma and hwloc still claim support, so each call is tried.
static void probe_numa_calls(Machine *machine) {
  size_t size = (size_t)getpagesize();
  void *page = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  int status, mode = MPOL_DEFAULT;
  IdSet nodes = {0};
  machine->can.page_query = !move_pages(0, 1, &page, NULL, &status, 0);
  machine->can.memory_policy = !get_mempolicy(&mode, nodes.words, ID_LIMIT, NULL, 0) &&
                               !set_mempolicy(mode, nodes.words, ID_LIMIT) &&
                               !mbind(page, size, MPOL_LOCAL, NULL, 0, 0);
  munmap(page, size);
  mode &= 0xff; // without its flags
  machine->can.inherited_policy = mode != MPOL_DEFAULT && mode != MPOL_LOCAL;
  if (mode == MPOL_BIND)
    for (int node = 0; node < machine->node_count; node++)
      machine->nodes[node].usable &= idset_has(&nodes, machine->nodes[node].id);
}

static void probe_abilities(Machine *machine) {
  probe_numa_calls(machine);
  machine->page_bytes = getpagesize();
  machine->huge_page_bytes = huge_page_bytes(HUGE_PAGE_SETTINGS);
  machine->can.huge_pages =
      huge_pages_enabled(HUGE_PAGE_SETTINGS) && prctl(PR_GET_THP_DISABLE, 0, 0, 0, 0) != 1;
  machine->can.always_huge_pages = huge_pages_always(HUGE_PAGE_SETTINGS);
  machine->can.numa_balancing = file_number("/proc/sys/kernel", "numa_balancing") > 0;
  for (Isa isa = 0; isa < ISA_COUNT; isa++) machine->can.isa[isa] = isa_runs_here(isa);
}

// gVisor leaves threads to the host's kernel. It heeds no mask, and reports CPU 0 for every thread.
static bool counts_no_cpu_time(void) {
  char start[64];
  return file_peek("/proc", "stat", start, sizeof start) && !strncmp(start, "cpu  0 0 0 0 ", 13);
}

static Machine *with_usable_cpus(Machine *machine, Error *error) {
  if (idset_count(&machine->usable)) return machine;
  error_set(error, "%s has no CPU that may be used", machine->name);
  machine_free(machine);
  return NULL;
}

Machine *machine_discover(Error *error) {
  // A user who has set one expects another machine. A scheduler sets it only to save hwloc's time.
  for (const char *const *variable = topology_variables; *variable; variable++) {
    if (!getenv(*variable) || scheduler_around(environment_own())) continue;
    error_set(error, "%s is set, so hwloc may describe another machine: unset it, or use --machine",
              *variable);
    return NULL;
  }
  Machine *machine = topology_load(TOPOLOGY_THIS_MACHINE, NULL, error);
  if (!machine) return NULL;
  IdSet mask = {0};
  sched_getaffinity(0, sizeof mask, (cpu_set_t *)&mask);
  if (!idset_meets(&machine->usable, &mask)) {
    error_set(error,
              "this process runs on CPUs %s, which /sys/devices/system/cpu/online does not list: "
              "in a container, make /tmp writable so that they can be found",
              idset_text(&mask, 60).s);
    machine_free(machine);
    return NULL;
  }
  bool masked = !idset_within(&machine->usable, &mask);
  idset_intersect(&machine->usable, &mask);
  gethostname(machine->host, sizeof machine->host);
  snprintf(machine->name, sizeof machine->name, "%.*s", (int)strcspn(machine->host, "."),
           machine->host);
  machine->limits = limits_read();
  machine->limits.masked = masked;
  for (Node *node = machine->nodes; node < machine->nodes + machine->node_count; node++)
    node->available_bytes = node_available_bytes(node->id);
  file_id_set("/sys/devices/system/cpu", "isolated", &machine->isolated);
  IdSet all = machine_all_cpus(machine);
  machine->configuration = configuration_read("", &all);
  probe_abilities(machine);
  machine->sandboxed = counts_no_cpu_time();
  machine_pair_nodes(machine);
  return machine;
}

void machine_make_model(Machine *machine) {
  machine->modelled = true;
  machine->limits = (Limits){.cpu_quota = INFINITY};
  for (Node *node = machine->nodes; node < machine->nodes + machine->node_count; node++) {
    node->available_bytes = node->bytes;
    if (node->usable && !isnan(node->bytes)) machine->limits.memory.bytes += node->bytes;
  }
  if (machine->limits.memory.bytes == 0) machine->limits.memory.bytes = INFINITY;
  machine->can = (Abilities){.memory_policy = true, .page_query = true, .huge_pages = true};
  int bits = machine->profile ? machine->profile->vector_bits : 0;
  for (Isa isa = 0; isa < ISA_COUNT; isa++)
    machine->can.isa[isa] = kernels_for(isa, TYPE_F64) &&
                            (isa == ISA_PORTABLE || !bits || isa_vector_bits(isa) <= bits);
  machine_pair_nodes(machine);
}

static Machine *as_model(Machine *machine, const char *name, Error *error) {
  if (!machine) return NULL;
  machine_make_model(machine);
  machine->configuration = UNKNOWN_CONFIGURATION;
  snprintf(machine->name, sizeof machine->name, "%s", name);
  char *extension = strrchr(machine->name, '.');
  if (extension) *extension = '\0';
  return with_usable_cpus(machine, error);
}

Machine *machine_synthetic(const char *description, Error *error) {
  return as_model(topology_load(TOPOLOGY_SYNTHETIC, description, error), "synthetic", error);
}

Machine *machine_shipped(const char *description, Error *error) {
  return as_model(topology_load(TOPOLOGY_SHIPPED, description, error), "synthetic", error);
}

Machine *machine_model(const char *source, Error *error) {
  if (access(source, F_OK) && strchr(source, ':') && !strchr(source, '/'))
    return machine_synthetic(source, error);
  return as_model(topology_load(TOPOLOGY_XML_FILE, source, error), basename(source), error);
}
