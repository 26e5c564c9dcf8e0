#include "engine/studies/job_report.h"

#include "engine/observe/circumstances.h"
#include "engine/reasons/doctor.h"
#include "engine/reasons/model/placed.h"
#include "engine/reasons/ranks.h"
#include "engine/runtime/ranks.h"
#include "engine/snapshot/stored.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// As a recording stores it. The caller frees it.
static char *stored_text(const Machine *machine, const Snapshot *snapshot) {
  json_t *stored = snapshot_write(IN_RECORDING, machine, snapshot);
  char *written = json_dumps(stored, JSON_COMPACT);
  json_decref(stored);
  return written;
}

// Without the rest, which would not fit the machine of another host.
static char *findings_text(const Machine *machine, const Snapshot *snapshot) {
  json_t *stored = snapshot_write(IN_RECORDING, machine, snapshot),
         *part = json_pack("{si sO*}", "time", 0, "findings", json_object_get(stored, "findings"));
  char *written = json_dumps(part, JSON_COMPACT);
  json_decref(part);
  json_decref(stored);
  return written;
}

static Snapshot *restore(const Machine *machine, const char *texts, const int *places, int index) {
  json_t *stored =
      json_loadb(texts + places[index], (size_t)(places[index + 1] - places[index]), 0, NULL);
  Snapshot *snapshot = snapshot_read(IN_RECORDING, machine, stored, &(Error){""});
  json_decref(stored);
  return snapshot;
}

static char *own_placement(const Machine *machine, const Settings *settings) {
  Plan plan;
  plan_make(machine, settings, &plan, &(Error){""});
  Snapshot *planned = placed_as_planned(machine, &plan);
  Listed self = {planned->processes->pid = getpid()};
  proc_read_stat("/proc/self", &self.stat);
  circumstances_read(machine, &(Census){1, &self}, planned->processes);
  snprintf(planned->processes->name, NAME_SIZE, "%s", self.stat.name);
  char *written = stored_text(machine, planned);
  snapshot_free(planned);
  return written;
}

static Snapshot *judge_placements(const Machine *machine, const char *placements, const int *places,
                                  int count) {
  Snapshot **parts = allocate(count, sizeof(Snapshot *));
  int threads = 0;
  for (int i = 0; i < count; i++) {
    parts[i] = restore(machine, placements, places, i);
    threads += parts[i]->thread_count;
  }
  Snapshot *host = snapshot_blank(machine, *parts, count, threads);
  for (int i = 0; i < count; i++) {
    snapshot_append(machine, host, parts[i], parts[i]->processes);
    snapshot_free(parts[i]);
  }
  free(parts);
  diagnose(machine, host);
  prescribe(machine, host, false);
  for (Finding *finding = host->findings.list; finding < host->findings.list + host->findings.count;
       finding++) {
    finding->evidence = text("On %s: %s", machine->name, finding->evidence.s);
  }
  return host;
}

Snapshot *job_examine(const Machine *machine, const Settings *settings) {
  int *places = allocate(rank_count() + 1, sizeof(int));
  char *own = own_placement(machine, settings),
       *placements = ranks_collect_uneven(COMM_HOST, own, strlen(own), places);
  Snapshot *host = ranks()->index[COMM_HOST]
                       ? snapshot_create(machine, 0, 0)
                       : judge_placements(machine, placements, places, ranks()->count[COMM_HOST]),
           *job = snapshot_create(machine, 0, 0);
  char *judged = findings_text(machine, host),
       *found = ranks_collect_uneven(COMM_JOB, judged, strlen(judged), places);
  for (int rank = 0; rank < rank_count(); rank++) {
    Snapshot *part = restore(machine, found, places, rank);
    for (int i = 0; i < part->findings.count; i++)
      findings_add(&job->findings, &part->findings.list[i]);
    snapshot_free(part);
  }
  job->phase = PHASE_PLANNED;
  snapshot_free(host);
  free(judged);
  free(found);
  free(placements);
  free(own);
  free(places);
  return job;
}

static RankView own_row(const Machine *machine, const Snapshot *snapshot) {
  const double *split = snapshot->time_split;
  double step = snapshot->rates.step_seconds;
  RankView row = {.threads = snapshot->thread_count,
                  .bytes = snapshot->data_bytes,
                  .rates = snapshot->rates,
                  .setup_seconds = snapshot->setup_seconds,
                  .verified = snapshot->verified,
                  .seconds = {step * (split[ACTIVITY_COMPUTE] + split[ACTIVITY_PACK_A] +
                                      split[ACTIVITY_PACK_B]),
                              step * copy_share(snapshot), step * split[ACTIVITY_MPI]}};
  row.seconds[PART_OTHER] =
      step * (split[ACTIVITY_GATHER] + split[ACTIVITY_VECTORS] + split[ACTIVITY_BARRIER]);
  IdSet cpus = {0};
  for (int i = 0; i < snapshot->thread_count; i++)
    idset_unite(&cpus, &snapshot->threads[i].allowed);
  snprintf(row.host, sizeof row.host, "%s", machine->name);
  snprintf(row.cpus, sizeof row.cpus, "%s", idset_text(&cpus, sizeof row.cpus - 1).s);
  if (*snapshot->offload.device.name)
    snprintf(row.gpu, sizeof row.gpu, "%s", settings_get(&snapshot->resolved, KNOB_DEVICE));
  snprintf(row.gpu_bus_id, sizeof row.gpu_bus_id, "%s", snapshot->offload.device.bus_id);
  return row;
}

void job_combine(const Machine *machine, Snapshot *snapshot, const Findings *placement) {
  RankView own = own_row(machine, snapshot);
  snapshot->rank_count = rank_count();
  snapshot->ranks = ranks_collect(COMM_JOB, &own, sizeof own);
  explain_ranks(snapshot, placement);
}
