#include "engine/snapshot/verdict.h"

#include "engine/snapshot/jobs.h"

#include <math.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

// What has ended, and filled less than this of the time since it began, is forgotten.
static const double rare_share = 0.02;
// The last look has these if the run had. Before that, tasks may only be waiting in the queue, and
// NVML may only be starting.
static const unsigned final_gaps = GAP_TASKS | GAP_PROCESSES | GAP_OTHER_NODES | GAP_GPUS_LATE,
                      early_gaps = GAP_TASKS | GAP_GPUS_LATE;

enum { EVERY_JOB = -1 };

typedef enum { OF_CAUSE, OF_RULE, OF_GAP } Topic;

// For how long a job had a finding with one cause, or with any; or a gap.
typedef struct {
  Topic topic;
  unsigned gap;
  Finding finding;   // its job and, but for a gap, a typical instance
  Snapshot *witness; // which showed that; only of a rule, since there may be thousands of causes
  int extent;        // of that instance, in processes
  double lead;       // seconds with so many processes, less those with fewer
  double first_seen, stretch_began, longest, total;
  int last_look, sightings;
} Tally;

struct Verdict {
  Tally **tallies; // the oldest first
  void *tree;      // of the same
  int count, room;
  Snapshot *busiest;
  Snapshot *on_gpus; // the last look with the most processes on GPUs
  unsigned last_gaps;
  int looks, judged_looks, last_judged_look;
  double began, last_time;
};

static int compare_tallies(const void *left, const void *right) {
  const Tally *a = left, *b = right;
  const int keys[][2] = {{(int)a->topic, (int)b->topic},
                         {(int)a->gap, (int)b->gap},
                         {a->finding.job, b->finding.job},
                         {(int)a->finding.rule, (int)b->finding.rule},
                         {a->finding.fault, b->finding.fault}};
  for (int i = 0; i < COUNT_OF(keys); i++)
    if (keys[i][0] != keys[i][1]) return keys[i][0] < keys[i][1] ? -1 : 1;
  return a->topic == OF_CAUSE ? strcmp(a->finding.cause.s, b->finding.cause.s) : 0;
}

static void free_tally(void *pointer) {
  Tally *tally = pointer;
  snapshot_free(tally->witness);
  free(tally->finding.pids);
  free(tally);
}

Verdict *verdict_create(void) { return allocate(1, sizeof(Verdict)); }

void verdict_free(Verdict *verdict) {
  tdestroy(verdict->tree, free_tally);
  snapshot_free(verdict->busiest);
  snapshot_free(verdict->on_gpus);
  free(verdict->tallies);
  free(verdict);
}

static void replace(Snapshot **held, Snapshot *snapshot) {
  snapshot_hold(snapshot);
  snapshot_free(*held);
  *held = snapshot;
}

// Missing from one look does not end it.
static bool has_ended(const Verdict *verdict, const Tally *tally) {
  return verdict->looks - tally->last_look > 2;
}

static bool has_lasted(const Verdict *verdict, const Tally *tally) {
  if (verdict->judged_looks == 1 && tally->last_look == verdict->looks) return true;
  return tally->sightings >= MIN(2, verdict->judged_looks) &&
         ((tally->topic != OF_GAP && tally->longest >= LASTING_SECONDS) ||
          tally->total >= LASTING_SHARE * (verdict->last_time - verdict->began));
}

static void make_room(Verdict *verdict) {
  int kept = 0;
  for (int i = 0; i < verdict->count; i++) {
    Tally *tally = verdict->tallies[i];
    if (has_ended(verdict, tally) && !has_lasted(verdict, tally) &&
        tally->total < rare_share * (verdict->last_time - tally->first_seen)) {
      tdelete(tally, &verdict->tree, compare_tallies);
      free_tally(tally);
    } else {
      verdict->tallies[kept++] = tally;
    }
  }
  verdict->count = kept;
  verdict->room = 2 * kept + 16;
  verdict->tallies = reallocate(verdict->tallies, verdict->room, sizeof(Tally *));
}

static Tally *find(const Verdict *verdict, const Tally *key) {
  Tally **found = tfind(key, &verdict->tree, compare_tallies);
  return found ? *found : NULL;
}

static Tally *find_or_add(Verdict *verdict, const Tally *key) {
  Tally *tally = find(verdict, key);
  if (tally) return tally;
  if (verdict->count == verdict->room) make_room(verdict);
  tally = verdict->tallies[verdict->count++] = allocate(1, sizeof *tally);
  *tally = (Tally){.topic = key->topic,
                   .gap = key->gap,
                   .first_seen = verdict->last_time,
                   .stretch_began = verdict->last_time};
  finding_set(&tally->finding, &key->finding);
  if (!tsearch(tally, &verdict->tree, compare_tallies)) out_of_memory();
  return tally;
}

// What a look shows was there since the look before.
static void count_sighting(Verdict *verdict, Snapshot *snapshot, const Tally *seen) {
  Tally *tally = find_or_add(verdict, seen);
  if (tally->last_look == verdict->looks) return;
  double window = fmax(snapshot->time - verdict->last_time, 0);
  if (has_ended(verdict, tally)) tally->stretch_began = verdict->last_time;
  tally->longest = fmax(tally->longest, snapshot->time - tally->stretch_began);
  tally->total += window;
  tally->last_look = verdict->looks;
  tally->sightings++;
  // A job that is ending loses its processes one by one, which is not typical of it.
  tally->lead += seen->extent < tally->extent ? -window : window;
  if (seen->extent < tally->extent && tally->lead >= 0) return;
  tally->lead = fmax(tally->lead, window);
  tally->extent = seen->extent;
  finding_set(&tally->finding, &seen->finding);
  if (tally->topic == OF_RULE) replace(&tally->witness, snapshot);
}

static void count_gaps(Verdict *verdict, Snapshot *snapshot, int job, unsigned gaps) {
  for (gaps &= ~early_gaps; gaps; gaps &= gaps - 1)
    count_sighting(verdict, snapshot,
                   &(Tally){.topic = OF_GAP, .gap = gaps & -gaps, .finding.job = job});
}

static int count_targets(const Snapshot *snapshot, bool busy_threads) {
  int count = 0;
  EACH_PROCESS (process, snapshot)
    if (process->target) count += busy_threads ? process->busy_count : 1;
  return count;
}

static bool is_busier(const Snapshot *snapshot, const Snapshot *other) {
  int more = count_targets(snapshot, true) - count_targets(other, true);
  return more ? more > 0 : count_targets(snapshot, false) >= count_targets(other, false);
}

static int count_gpu_users(const Snapshot *snapshot) {
  int count = 0;
  EACH_PROCESS (process, snapshot) count += process->target && process->gpu_count;
  return count;
}

void verdict_add(Verdict *verdict, Snapshot *snapshot) {
  if (!verdict->looks++) verdict->began = verdict->last_time = snapshot->time;
  int targets = count_targets(snapshot, false);
  for (int i = 0; i < snapshot->findings.count; i++) {
    Tally seen = {.topic = OF_CAUSE, .finding = snapshot->findings.list[i]};
    if (seen.finding.rule >= FIRST_PROGRAM_RULE) continue; // the last word on a whole run stands
    seen.extent = seen.finding.pid_count;
    count_sighting(verdict, snapshot, &seen);
    seen.topic = OF_RULE;
    seen.extent += MIN(targets, seen.extent); // rather as a target than as a neighbour
    count_sighting(verdict, snapshot, &seen);
  }
  if (snapshot->thread_count && !(snapshot->phase == PHASE_WATCHING && snapshot->progress < 1)) {
    verdict->judged_looks++;
    verdict->last_judged_look = verdict->looks;
    count_gaps(verdict, snapshot, EVERY_JOB, snapshot->gaps);
    EACH_PROCESS (process, snapshot)
      if (process->target) count_gaps(verdict, snapshot, process->job, process->gaps);
    if (!verdict->busiest || is_busier(snapshot, verdict->busiest))
      replace(&verdict->busiest, snapshot);
    if (snapshot->gpu_count &&
        (!verdict->on_gpus || count_gpu_users(snapshot) >= count_gpu_users(verdict->on_gpus)))
      replace(&verdict->on_gpus, snapshot);
  }
  verdict->last_time = snapshot->time;
  verdict->last_gaps = snapshot->gaps;
}

static Tally *rule_of(const Verdict *verdict, const Finding *finding) {
  return find(verdict, &(Tally){.topic = OF_RULE, .finding = *finding});
}

static bool has_lasting_cause(const Findings *findings, const Finding *finding) {
  for (const Finding *other = findings->list; other < findings->list + findings->count; other++)
    if (other->rule == finding->rule && other->fault == finding->fault &&
        other->job == finding->job)
      return true;
  return false;
}

// A GPU's load decides the level of this one, and that load may have risen during the run.
static bool is_outranked(const Findings *lasting, const Finding *finding) {
  return finding->rule == RULE_SHARED_GPU && !finding->fault &&
         has_lasting_cause(lasting,
                           &(Finding){.rule = finding->rule, .fault = true, .job = finding->job});
}

// Faults first. Where no one cause has lasted, but all together have, one stands for them.
static Findings lasting_findings(const Verdict *verdict) {
  Findings lasting = {.list = allocate(verdict->count, sizeof(Finding))};
  for (int kind = 0; kind < 2 * RULE_COUNT; kind++)
    for (Topic topic = OF_CAUSE; topic <= OF_RULE; topic++)
      for (int i = 0; i < verdict->count; i++) {
        const Tally *tally = verdict->tallies[i];
        if (tally->topic == topic && tally->finding.fault == (kind < RULE_COUNT) &&
            (int)tally->finding.rule == kind % RULE_COUNT && has_lasted(verdict, tally) &&
            !is_outranked(&lasting, &tally->finding) &&
            (topic == OF_CAUSE || !has_lasting_cause(&lasting, &tally->finding)))
          finding_set(&lasting.list[lasting.count++], &tally->finding);
      }
  return lasting;
}

static unsigned lasting_gaps(const Verdict *verdict, int job) {
  unsigned gaps = 0;
  for (int i = 0; i < verdict->count; i++) {
    const Tally *tally = verdict->tallies[i];
    if (tally->topic == OF_GAP && tally->finding.job == job && has_lasted(verdict, tally))
      gaps |= tally->gap;
  }
  return gaps;
}

// One look is no proof. But if it was the last, and stands for a tenth of the run, then nothing
// shows that the fault had passed.
static bool ends_with_a_suspicion(const Verdict *verdict) {
  for (int i = 0; i < verdict->count; i++) {
    const Tally *tally = verdict->tallies[i];
    if (tally->topic == OF_RULE && tally->finding.fault && !has_lasted(verdict, tally) &&
        tally->last_look == verdict->last_judged_look &&
        tally->total >= LASTING_SHARE * (verdict->last_time - verdict->began))
      return true;
  }
  return false;
}

Summary verdict_so_far(const Verdict *verdict) {
  Summary summary = {.findings = lasting_findings(verdict),
                     .gaps = lasting_gaps(verdict, EVERY_JOB) | (verdict->last_gaps & final_gaps)};
  if (!findings_faults(&summary.findings) && ends_with_a_suspicion(verdict))
    summary.gaps |= GAP_PROCESSES;
  return summary;
}

// Each job keeps its gaps that lasted. One that this look does not show goes to its first process.
static void set_gaps(const Verdict *verdict, Snapshot *snapshot, unsigned gaps) {
  ProcessView *end = snapshot->processes + snapshot->process_count;
  for (ProcessView *process = snapshot->processes; process < end; process++) process->gaps &= gaps;
  for (ProcessView *process = snapshot->processes; process < end; process++) {
    unsigned missing = process->target ? lasting_gaps(verdict, process->job) & gaps : 0;
    for (const ProcessView *other = snapshot->processes; missing && other < end; other++)
      if (other->target && other->job == process->job) missing &= ~other->gaps;
    process->gaps |= missing;
  }
  // The first release stored only the sentences.
  bool described = snapshot->gaps || gaps;
  snapshot->gaps = gaps;
  if (described) gaps_describe(snapshot);
}

// The most telling look may be from before the job began to use its GPUs. And their load is told
// for the whole run.
static void take_gpus(Snapshot *snapshot, const Snapshot *from) {
  snapshot->gpu_count = from->gpu_count;
  for (int i = 0; i < from->gpu_count; i++) {
    snapshot->gpus[i] = from->gpus[i];
    snapshot->gpus[i].busy = from->gpus[i].mean_busy;
  }
  ProcessView *end = snapshot->processes + snapshot->process_count;
  for (ProcessView *process = snapshot->processes; process < end; process++)
    EACH_PROCESS (later, from) {
      if (!later->gpu_count || later->pid != process->pid || later->started != process->started)
        continue;
      process->gpu_count = later->gpu_count;
      memmove(process->gpus, later->gpus, sizeof later->gpus);
    }
}

Snapshot *verdict_close_as(Verdict *verdict, Summary summary) {
  Snapshot *telling = verdict->busiest;
  const Finding *first = summary.findings.count ? summary.findings.list : NULL;
  const Tally *weightiest = first ? rule_of(verdict, first) : NULL;
  if (weightiest && (telling || first->fault)) telling = weightiest->witness;
  findings_free(telling ? &telling->findings : &summary.findings);
  if (!telling) return NULL;
  telling->findings = summary.findings;
  if (verdict->busiest && telling->progress < 1) telling->progress = 1;
  set_gaps(verdict, telling, summary.gaps);
  if (verdict->on_gpus) take_gpus(telling, verdict->on_gpus);
  return snapshot_hold(telling);
}

Snapshot *verdict_close(Verdict *verdict) {
  return verdict_close_as(verdict, verdict_so_far(verdict));
}

Snapshot *snapshot_unjudged(const Machine *machine, const Snapshot *last) {
  Snapshot *snapshot = snapshot_copy_look(machine, last);
  for (int i = 0; i < snapshot->process_count; i++) snapshot->processes[i].gaps &= final_gaps;
  snapshot->gaps = (snapshot->gaps & final_gaps) | GAP_PROCESSES;
  gaps_describe(snapshot);
  return snapshot;
}
