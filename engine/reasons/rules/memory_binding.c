// A cpuset or a memory policy keeps the pages off the NUMA nodes on which busy threads run.
#include "engine/reasons/rules/room.h"

#include <math.h>

static const double least_stranded = 0.25;

// The busy threads that are kept from the memory of their own NUMA node.
typedef struct {
  int threads;
  IdSet cpus;
  IdSet served;      // the CPUs that are not
  double page_share; // that lies on those threads' nodes all the same
} Stranded;

static int count_special(const Machine *machine, const IdSet *node_ids) {
  int count = 0;
  IDSET_EACH (id, node_ids) {
    int node = machine_node(machine, id);
    count += node < 0 || node_is_special(&machine->nodes[node]);
  }
  return count;
}

// A CPU without memory of its own has none to be kept from.
static Stranded find_stranded(const Case *job, const ProcessView *process, const IdSet *node_ids) {
  const Machine *machine = job->machine;
  Stranded stranded = {0};
  for (const Cpu *cpu = machine->cpus; cpu < machine->cpus + machine->cpu_count; cpu++)
    if (cpu->node < 0 || isnan(machine->nodes[cpu->node].bytes) ||
        idset_has(node_ids, machine->nodes[cpu->node].id))
      idset_add(&stranded.served, cpu->id);
  IdSet homes = {0};
  EACH_BUSY_THREAD (thread, job, process) {
    if (!machine_cpu(machine, thread->cpu) || idset_has(&stranded.served, thread->cpu)) continue;
    stranded.threads++;
    idset_add(&stranded.cpus, thread->cpu);
    idset_add(&homes, machine_home(machine, thread->cpu));
  }
  double all = 0;
  for (int node = 0; node < machine->node_count; node++) {
    all += process->node_bytes[node];
    if (idset_has(&homes, node)) stranded.page_share += process->node_bytes[node];
  }
  stranded.page_share /= all;
  return stranded;
}

// A few threads, or a few pages, make no difference. A job that is wrong throughout is still named.
static bool is_notable(const ProcessView *process, const Stranded *stranded) {
  return stranded->threads == process->busy_count ||
         (stranded->threads >= least_stranded * process->busy_count &&
          !(process->anonymous_bytes < NOTABLE_BYTES));
}

// `how` is such as "Its memory is bound to". A thread that may go there is only elsewhere for now.
static Finding finding_of(const Case *job, const ProcessView *process, const Stranded *stranded,
                          const char *how, const IdSet *nodes) {
  Text who = stranded->threads < process->busy_count
                 ? text("%d of its %d busy threads run%s", stranded->threads, process->busy_count,
                        stranded->threads == 1 ? "s" : "")
                 : text("its thread%s", stranded->threads == 1 ? " runs" : "s run");
  return (Finding){
      RULE_MEMORY_BINDING, 1 - share_with_room(job, process, &stranded->served) >= least_stranded,
      .evidence = text("%s NUMA node%s %s, but %s elsewhere, on CPU%s %s.", how,
                       plural(idset_count(nodes)), idset_text(nodes, 30).s, who.s,
                       plural(idset_count(&stranded->cpus)), idset_text(&stranded->cpus, 30).s)};
}

// No policy can undo this: numactl refuses a node that the cpuset lacks.
static bool judge_cpuset(const Case *job, const ProcessView *process) {
  const IdSet *nodes = &process->memory_nodes;
  if (count_special(job->machine, nodes) == idset_count(nodes)) return false;
  Stranded stranded = find_stranded(job, process, nodes);
  if (!is_notable(process, &stranded)) return false;
  Finding finding = finding_of(job, process, &stranded, "Its cpuset allows memory only on", nodes);
  finding.fault &= !(process->anonymous_bytes < NOTABLE_BYTES);
  finding.cause = text("The NUMA nodes that the cgroup allows (cpuset.mems, or a container's "
                       "--cpuset-mems) do not match the CPUs that the job uses.");
  finding.remedy = text("Ask for the NUMA nodes of those CPUs to be added to cpuset.mems");
  finding.cpus = stranded.served;
  idset_intersect(&finding.cpus, &process->cpuset);
  if (machine_groups_in(job->machine, &finding.cpus, LEVEL_CORE) >= process->busy_count) {
    text_add(&finding.remedy, ", or run on the CPUs of the allowed NUMA nodes");
    finding.measures = MEASURE_CONFINE;
  }
  report(job, &finding, process);
  return true;
}

static void judge_policy(const Case *job, const ProcessView *process) {
  static const char *const how[POLICY_COUNT] = {[POLICY_BIND] = "Its memory is bound to",
                                                [POLICY_PREFER] = "Its memory policy prefers",
                                                [POLICY_INTERLEAVE] =
                                                    "Its memory is interleaved over"};
  const IdSet *nodes = &process->bound_nodes;
  if (!idset_count(nodes) || count_special(job->machine, nodes)) return;
  Stranded stranded = find_stranded(job, process, nodes);
  // A preference gives way when its nodes are full.
  bool gave_way = process->policy == POLICY_PREFER &&
                  stranded.page_share >= 0.5 * stranded.threads / process->busy_count;
  if (!is_notable(process, &stranded) || gave_way) return;
  Finding finding = finding_of(job, process, &stranded, how[process->policy], nodes);
  finding.cause = text("The memory binding (set by numactl, hwloc-bind, srun --mem-bind or the "
                       "program) does not match the CPU binding.");
  bool spread = process->policy == POLICY_INTERLEAVE && stranded.threads < process->busy_count;
  finding.remedy = spread ? text("Interleave over the NUMA nodes of all the threads")
                          : text("Allocate memory on the NUMA nodes where the threads run");
  finding.measures = spread ? MEASURE_INTERLEAVE : MEASURE_LOCAL_MEMORY;
  report(job, &finding, process);
}

void rule_memory_binding(const Case *job) {
  EACH_BUSY_TARGET (process, job)
    if (!judge_cpuset(job, process)) judge_policy(job, process);
}
