#include "engine/observe/circumstances.h"

#include "engine/base/file.h"
#include "engine/launch/launchers.h"
#include "engine/launch/runtimes.h"
#include "engine/machine/cgroup.h"
#include "engine/observe/gpus.h"
#include "engine/observe/program.h"

#include <glob.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool read_environment(const Census *census, ProcessView *process) {
  const char *environment = proc_read_environment(process->pid, census->environments);
  if (environment) process->environment = environment;
  return environment;
}

static bool under_scheduler(const ProcessView *process) {
  return scheduler_of(process->environment) || scheduler_around(process->environment);
}

// A program can clear its environment, but not its ancestors'.
static bool descends_from_scheduler(const Census *census, int pid) {
  const Listed *listed = census_find(census, pid);
  Stat ancestor = {.parent = listed ? listed->stat.parent : 0};
  while (ancestor.parent > 0) {
    ProcessView view = {ancestor.parent};
    if (!proc_read_stat(text("/proc/%d", view.pid).s, &ancestor)) break;
    const Launcher *daemon = launcher_with_daemon(ancestor.name);
    if ((daemon && daemon->job) || (read_environment(census, &view) && under_scheduler(&view)))
      return true;
  }
  return false;
}

// As in a container that has no cgroups mounted. In a cgroup namespace, "/" need not be the top.
static bool may_have_unseen_cpuset(const ProcessView *process) {
  static const ino_t first_namespace = 0xEFFFFFFB;
  char path[4];
  struct stat own;
  if (process->cgroups.of[CONTROLLER_CPUSET].directory ||
      !file_peek(text("/proc/%d", process->pid).s, "cpuset", path, sizeof path))
    return false;
  return strcmp(path, "/\n") != 0 ||
         (!stat("/proc/self/ns/cgroup", &own) && own.st_ino != first_namespace);
}

static void read_allocation(const Machine *machine, const Census *census, ProcessView *process,
                            bool environment_read) {
  process->cgroups = cgroups_of(process->pid);
  process->cpuset = process->allocation = machine_all_cpus(machine);
  bool confined = cgroup_cpusets(&process->cgroups, &process->cpuset, &process->allocation);
  process->unbalanced = cgroup_is_unbalanced(&process->cgroups);
  process->allocation_size = idset_count(&process->allocation);
  process->allocation_known =
      confined || process->allocation_size < machine->cpu_count ||
      (environment_read && !under_scheduler(process) && !may_have_unseen_cpuset(process) &&
       !descends_from_scheduler(census, process->pid));
  int granted = scheduler_job_cpus(process->environment);
  if (!process->allocation_known && granted > 0)
    process->allocation_size = MIN(granted, process->allocation_size);
}

// The program of an ancestor in which OpenMP binds threads, or NULL.
static const char *binding_program(const Census *census, int pid, const Stat *stat) {
  ProcessView ancestor = {pid};
  if (!read_environment(census, &ancestor) || !*openmp_pinning(NULL, ancestor.environment).s)
    return NULL;
  program_read_libraries(&ancestor);
  if (!openmp_in(ancestor.libraries)) return NULL;
  memcpy(ancestor.name, stat->name, NAME_SIZE);
  program_read_name(&ancestor);
  return ancestor.program;
}

// Goes up for as long as the ancestors are as narrowly pinned as the process's main thread.
static void read_ancestors(const Census *census, ProcessView *process) {
  IdSet own, mask;
  const Listed *listed = census_find(census, process->pid);
  if (!listed || !proc_read_mask(process->pid, &own) || idset_within(&process->allocation, &own))
    return;
  Stat ancestor = listed->stat;
  for (int pid; (pid = ancestor.parent) > 0;) {
    if (!proc_read_stat(text("/proc/%d", pid).s, &ancestor) || !proc_read_mask(pid, &mask)) return;
    if (!idset_within(&mask, &own)) {
      process->launcher_pid = pid;
      return;
    }
    const char *driver = binding_program(census, pid, &ancestor);
    if (driver) process->driver = driver;
  }
}

#define NVIDIA_CARDS "/proc/driver/nvidia/gpus"

// The bus id of the card that /dev/nvidiaN stands for, or nothing.
static Text nvidia_bus_id(int minor) {
  Text bus_id = {""};
  glob_t cards = {0};
  glob(NVIDIA_CARDS "/*", 0, NULL, &cards);
  for (size_t i = 0; i < cards.gl_pathc; i++) {
    char information[2048];
    file_peek(cards.gl_pathv[i], "information", information, sizeof information);
    if (keyed_number(information, "Minor") == minor)
      bus_id = text("%s", basename(cards.gl_pathv[i]));
  }
  globfree(&cards);
  return bus_id;
}

static void add_gpu_node(const Machine *machine, ProcessView *process, const char *device) {
  double node = machine->node_count > 1 ? file_number(device, "numa_node") : NAN;
  if (node >= 0) idset_add(&process->gpu_nodes, (int)node);
}

static void read_gpus(const Machine *machine, ProcessView *process) {
  bool has_nvidia = !access(NVIDIA_CARDS, F_OK), readable = false;
  if (!has_nvidia && (machine->node_count == 1 || access("/sys/class/drm/renderD128", F_OK)))
    return;
  IdSet minors = {0}; // CUDA opens each of them many times
  int count, *descriptors = proc_list(text("/proc/%d/fd", process->pid).s, &count);
  for (int i = 0; i < count; i++) {
    char device[64] = "";
    int64_t minor;
    readable |= readlink(text("/proc/%d/fd/%d", process->pid, descriptors[i]).s, device,
                         sizeof device - 1) > 0;
    if (!strncmp(device, "/dev/dri/renderD", 16))
      add_gpu_node(machine, process, text("/sys/class/drm/%s/device", basename(device)).s);
    if (!strncmp(device, "/dev/nvidia", 11) && parse_count(device + 11, &minor) && minor < ID_LIMIT)
      idset_add(&minors, (int)minor);
  }
  free(descriptors);
  Text bus_ids = {""};
  IDSET_EACH (minor, &minors) {
    Text bus_id = nvidia_bus_id(minor);
    if (!*bus_id.s) continue;
    text_join(&bus_ids, " ", bus_id.s);
    add_gpu_node(machine, process, text(PCI_DEVICES "/%s", bus_id.s).s);
  }
  if (has_nvidia && readable) process->open_gpus = text_intern(bus_ids.s);
}

bool circumstances_read(const Machine *machine, const Census *census, ProcessView *process) {
  bool readable = read_environment(census, process);
  program_read_name(process);
  program_read_libraries(process);
  read_allocation(machine, census, process, readable);
  process->launcher_pid = 0;
  process->driver = NULL;
  read_ancestors(census, process);
  read_gpus(machine, process);
  return readable;
}
