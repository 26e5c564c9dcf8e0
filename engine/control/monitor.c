#include "engine/control/monitor.h"

#include "engine/observe/node_use.h"
#include "engine/reasons/doctor.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const double cpu_share = 0.012, period_seconds = 1, least_running = 0.05;

Watcher *monitor_create(const Machine *machine) {
  return watcher_create(machine, &(Targets){.everyone = true, .only_awake = true});
}

double monitor_rest(const Watcher *monitor) {
  double rest = watcher_rest(monitor, cpu_share);
  return watcher_roster(monitor)->looks < LOOKS_FOR_A_VERDICT ? rest : fmax(rest, period_seconds);
}

static void list_process(const Machine *machine, const Subject *subject, ProcessRow *row) {
  const ProcessView *view = &subject->view;
  row->pid = view->pid;
  row->started = view->started;
  memcpy(row->name, view->name, NAME_SIZE);
  memcpy(row->command, subject->command, COMMAND_SIZE);
  row->user = view->user;
  row->job = view->job_name ? strrchr(view->job_name, ' ') + 1 : NULL;
  row->ours = view->ours;
  row->threads = subject->listed.stat.thread_count;
  row->busy_threads = subject->awake_looks || isnan(subject->load) ? -1 : 0;
  row->load = subject->load;
  row->resident_bytes = (double)subject->listed.stat.resident_pages * (double)machine->page_bytes;
  row->mask = subject->mask;
  if (machine->node_count == 1) row->local = 1;
}

static const char *keep_list(Overview *overview, const IdSet *set) {
  char *list = idset_list(set);
  const char *kept = text_keep(&overview->texts, list);
  free(list);
  return kept;
}

// NULL if there are no pages, or they cannot be seen.
static double *page_shares(const Machine *machine, const ProcessView *process) {
  double all = 0, *shares = allocate(machine->node_count, sizeof *shares);
  for (int node = 0; node < machine->node_count; node++) all += process->node_bytes[node];
  for (int node = 0; node < machine->node_count; node++)
    shares[node] = process->node_bytes[node] / all;
  if (all > 0) return shares;
  free(shares);
  return NULL;
}

// Nothing tells which thread uses which page. At best each has an equal part, as near as can be;
// but under interleaving each has its pages everywhere.
static double most_local(const Machine *machine, const ProcessView *process, const double *pages,
                         const double *threads) {
  bool interleaved = process->policy == POLICY_INTERLEAVE && idset_count(&process->bound_nodes);
  double local = 0, *held = allocate(machine->group_count[LEVEL_DOMAIN], sizeof *held);
  for (int node = 0; node < machine->node_count; node++) {
    const Cpu *cpu = machine_cpu(machine, idset_next(&machine->nodes[node].cpus, -1));
    if (cpu) held[cpu->group[LEVEL_DOMAIN]] += pages[node];
  }
  for (int domain = 0; domain < machine->group_count[LEVEL_DOMAIN]; domain++)
    local += interleaved ? held[domain] * threads[domain] : fmin(held[domain], threads[domain]);
  free(held);
  return local;
}

static void place_process(const Machine *machine, const Snapshot *look, const ProcessView *process,
                          bool has_pages, Overview *overview, ProcessRow *row) {
  IdSet mask = {0}, cpus = {0}, nodes = {0};
  double *threads = allocate(machine->group_count[LEVEL_DOMAIN], sizeof *threads);
  EACH_THREAD (thread, look, process) {
    const Cpu *cpu = machine_cpu(machine, thread->cpu);
    if (thread->busy || !process->busy_count) idset_unite(&mask, &thread->allowed);
    if (!cpu || !(thread->busy || thread->running >= least_running)) continue;
    idset_add(&cpus, cpu->id);
    if (cpu->node >= 0) idset_add(&nodes, machine->nodes[cpu->node].id);
    if (thread->busy) threads[cpu->group[LEVEL_DOMAIN]] += 1.0 / process->busy_count;
  }
  if (!isnan(look->threads[process->first_thread].demand) || process->busy_count)
    row->busy_threads = process->busy_count;
  row->mask = keep_list(overview, &mask);
  row->cpus = idset_count(&cpus) ? keep_list(overview, &cpus) : NULL;
  row->nodes = idset_count(&nodes) ? keep_list(overview, &nodes) : NULL;
  row->page_share = has_pages ? page_shares(machine, process) : NULL;
  row->local_is_bound = row->page_share && process->busy_count && idset_count(&cpus);
  if (row->local_is_bound) row->local = most_local(machine, process, row->page_share, threads);
  free(threads);
}

// A finding that names no process is about all those of its job that work.
static void mark_process(const Snapshot *look, const ProcessView *process, Overview *overview,
                         ProcessRow *row) {
  for (int i = 0; i < look->findings.count && !row->fault; i++) {
    const Finding *finding = &look->findings.list[i];
    bool concerned =
        finding->pid_count ? finding_has_pid(finding, process->pid) : process->busy_count;
    if (finding->job != process->job || !concerned || (row->finding && !finding->fault)) continue;
    // The evidence is that of the first process that has the finding.
    Text whose = finding->pid_count && *finding->pids != process->pid
                     ? text(", as in process %d", *finding->pids)
                     : (Text){""};
    row->finding =
        text_keep(&overview->texts,
                  text("%s%s: %s", rule_names[finding->rule], whose.s, finding->evidence.s).s);
    row->fault = finding->fault;
  }
}

static void name_top_users(const Machine *machine, const Snapshot *look, Overview *overview) {
  double *most = allocate(machine->cpu_count, sizeof *most);
  for (const ThreadView *thread = look->threads; thread < look->threads + look->thread_count;
       thread++) {
    const Cpu *cpu = machine_cpu(machine, thread->cpu);
    if (!cpu || !(thread->running >= fmax(most[cpu - machine->cpus], least_running))) continue;
    // The rest may be the work of processes that are hidden, or too short to be seen.
    if (thread->running < 0.3 * look->cpus[cpu - machine->cpus].busy) continue;
    most[cpu - machine->cpus] = thread->running;
    overview->top_rows[cpu - machine->cpus] =
        (int)(overview_find(overview, process_of(look, thread)->pid) - overview->rows);
  }
  free(most);
}

Overview *monitor_look(const Machine *machine, Watcher *monitor, int chosen) {
  watcher_choose(monitor, chosen);
  Snapshot *look = watcher_look(monitor);
  const Roster *roster = watcher_roster(monitor);
  Overview *overview = overview_create(machine, roster->census.count);
  overview->partial = roster->partial;
  for (int i = 0; i < overview->count; i++)
    list_process(machine, roster->subjects[i], &overview->rows[i]);
  if (roster->looks >= LOOKS_FOR_A_VERDICT) diagnose(machine, look);
  EACH_PROCESS (process, look) {
    ptrdiff_t place = overview_find(overview, process->pid) - overview->rows;
    ProcessRow *row = &overview->rows[place];
    bool has_pages = machine->node_count > 1 && subject_pages_are_current(roster->subjects[place]);
    place_process(machine, look, process, has_pages, overview, row);
    mark_process(look, process, overview, row);
  }
  name_top_users(machine, look, overview);
  node_use_read(machine, SYSTEM_DEVICES, look->cpus, overview->nodes);
  snapshot_free(look);
  return overview;
}
