#include "engine/explain/verdict.h"

#include <math.h>
#include <stdlib.h>

static const double lasting_seconds = 5, lasting_share = 0.1;

// The life of one finding.
typedef struct {
  double began, longest;
  int last_look, sightings;
  int pid;           // the first that had it at the last look
  Snapshot *witness; // from its longest spell
} Spell;

struct Verdict {
  Findings seen;
  Spell *spells; // of each of those
  Snapshot *busiest;
  int most_busy, looks, judged_looks;
  double began, last_time;
};

Verdict *verdict_create(void) { return allocate(1, sizeof(Verdict)); }

void verdict_free(Verdict *verdict) {
  for (int i = 0; i < verdict->seen.count; i++) snapshot_free(verdict->spells[i].witness);
  snapshot_free(verdict->busiest);
  findings_free(&verdict->seen);
  free(verdict->spells);
  free(verdict);
}

static void replace(Snapshot **held, Snapshot *snapshot) {
  snapshot_hold(snapshot);
  snapshot_free(*held);
  *held = snapshot;
}

static int targets_with(const Snapshot *snapshot, const Finding *finding) {
  int count = 0;
  EACH_PROCESS (process, snapshot)
    count += process->target && finding_has_pid(finding, process->pid);
  return count;
}

static void follow(Verdict *verdict, Snapshot *snapshot, const Finding *finding) {
  Finding *known = findings_match(&verdict->seen, finding);
  bool fresh = !known;
  if (fresh) {
    int count = ++verdict->seen.count;
    verdict->seen.list = reallocate(verdict->seen.list, count, sizeof(Finding));
    verdict->spells = reallocate(verdict->spells, count, sizeof(Spell));
    verdict->spells[count - 1] = (Spell){0};
    *(known = &verdict->seen.list[count - 1]) = (Finding){0};
  }
  Spell *spell = &verdict->spells[known - verdict->seen.list];
  // Missing from one look does not end it. It was there in the window before it was first seen.
  if (fresh || verdict->looks - spell->last_look > 2 || !finding_has_pid(finding, spell->pid))
    spell->began = verdict->last_time;
  spell->last_look = verdict->looks;
  spell->pid = finding->pids[0];
  spell->sightings++;
  if (!fresh && snapshot->time - spell->began < spell->longest) return;
  spell->longest = snapshot->time - spell->began;
  // A job that is ending loses its processes one by one.
  if (!fresh && (finding->pid_count < known->pid_count ||
                 targets_with(snapshot, finding) < targets_with(spell->witness, known)))
    return;
  finding_set(known, finding);
  replace(&spell->witness, snapshot);
}

void verdict_add(Verdict *verdict, Snapshot *snapshot) {
  if (!verdict->looks++) verdict->began = verdict->last_time = snapshot->time;
  for (int i = 0; i < snapshot->findings.count; i++)
    follow(verdict, snapshot, &snapshot->findings.list[i]);
  verdict->last_time = snapshot->time;
  int busy = 0;
  EACH_PROCESS (process, snapshot) busy += process->target ? process->busy_count : 0;
  if (!snapshot->thread_count || (snapshot->phase == PHASE_WATCHING && snapshot->progress < 1))
    return;
  verdict->judged_looks++;
  // Among equals, one that says what it could not see is the more telling.
  if (busy < verdict->most_busy || (verdict->busiest && busy == verdict->most_busy &&
                                    snapshot->unseen.count < verdict->busiest->unseen.count))
    return;
  verdict->most_busy = busy;
  replace(&verdict->busiest, snapshot);
}

Snapshot *verdict_close(Verdict *verdict) {
  double enough = fmin(lasting_seconds, lasting_share * (verdict->last_time - verdict->began));
  Findings lasting = {0};
  Snapshot *telling = verdict->busiest;
  for (int rule = 0; rule < RULE_COUNT; rule++) {
    for (int i = 0; i < verdict->seen.count; i++) {
      const Finding *finding = &verdict->seen.list[i];
      if ((int)finding->rule != rule || verdict->spells[i].longest < enough ||
          verdict->spells[i].sightings < MIN(2, verdict->judged_looks))
        continue;
      if (finding->fault && !findings_faults(&lasting)) telling = verdict->spells[i].witness;
      findings_add(&lasting, finding);
    }
  }
  findings_free(telling ? &telling->findings : &lasting);
  if (telling) telling->findings = lasting;
  return telling ? snapshot_hold(telling) : NULL;
}
