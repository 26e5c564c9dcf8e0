// One line for all of a job's findings. Each candidate is applied to a forecast of the job, and the
// rules are run on that: only a line that cures a finding, and causes no fault, is given.
#include "engine/reasons/doctor.h"
#include "engine/reasons/remedy/forecast.h"
#include "engine/reasons/remedy/remark.h"

#include <stdlib.h>
#include <string.h>

enum { MOVES = MEASURE_MOVE_PROCESSES | MEASURE_MOVE_THREADS };

typedef struct {
  char *line; // NULL if there is none that may be given
  bool live, lacks_arguments;
  Wishes wishes;
  Findings after;
  int faults_cured, notes_cured;
  Text remark; // on the line; or on why there is none
} Candidate;

static void candidate_free(Candidate *candidate) {
  free(candidate->line);
  findings_free(&candidate->after);
}

static bool has(const Findings *findings, RuleId rule, bool only_as_fault) {
  for (int i = 0; i < findings->count; i++)
    if (findings->list[i].rule == rule && (findings->list[i].fault || !only_as_fault)) return true;
  return false;
}

static bool cures(const Candidate *candidate, const Finding *finding) {
  unsigned applied = candidate->live ? MOVES : candidate->wishes.measures & ~(unsigned)MOVES;
  return candidate->line && finding->measures & applied &&
         !has(&candidate->after, finding->rule, finding->fault);
}

// The first of a kind, and of at least that level, that `before` does not have; or NULL.
static const Finding *first_new(const Findings *after, const Findings *before, bool only_faults) {
  for (const Finding *finding = after->list; finding < after->list + after->count; finding++)
    if ((finding->fault || !only_faults) && !has(before, finding->rule, finding->fault))
      return finding;
  return NULL;
}

// Takes over the forecast.
static void judge(const Patient *patient, Candidate *candidate, Snapshot *forecast) {
  const Findings *before = &patient->snapshot->findings;
  candidate->after = forecast->findings;
  forecast->findings = (Findings){0};
  snapshot_free(forecast);
  const Finding *caused = first_new(&candidate->after, before, true);
  if (caused && candidate->live)
    candidate->remark = text("Moving the threads now would cause another fault, %s: %s",
                             rule_names[caused->rule], caused->evidence.s);
  if (caused) {
    free(candidate->line);
    candidate->line = NULL;
  }
  for (const Finding *finding = before->list; finding < before->list + before->count; finding++)
    *(finding->fault ? &candidate->faults_cured : &candidate->notes_cured) +=
        cures(candidate, finding);
}

static Candidate try_moves(const Patient *patient) {
  Moves moves = moves_plan(patient);
  Candidate candidate = {.live = true, .remark = moves.warning};
  if (*moves.line) {
    candidate.line = strdup(moves.line);
    judge(patient, &candidate, forecast_after_moves(patient, &moves));
  }
  moves_free(&moves);
  return candidate;
}

static Candidate try_restart(const Patient *patient, const Wishes *wishes) {
  Restart restart;
  bool possible = restart_plan(patient, wishes, &restart);
  Candidate candidate = {.wishes = *wishes, .remark = restart_remark(patient, &restart)};
  if (possible) {
    candidate.line = launch_line(&restart.launch);
    candidate.lacks_arguments = patient->has_arguments && !restart.launch.last_options.count;
    judge(patient, &candidate, forecast_after_restart(patient, &restart));
  }
  bool by_hand = restart.overruled || (restart.threads && !restart.resized);
  if (!by_hand && !candidate.faults_cured && !candidate.notes_cured) candidate.remark = (Text){""};
  launch_free(&restart.launch);
  return candidate;
}

static void wish_for(Wishes *wishes, const Finding *finding) {
  if (finding->measures & (MEASURE_CONFINE | MEASURE_SKIP_HELPERS)) wishes->cpus = finding->cpus;
  wishes->measures |= finding->measures;
}

static void wish_for_faults(Wishes *wishes, const Findings *findings) {
  for (int i = 0; i < findings->count; i++)
    if (findings->list[i].fault) wish_for(wishes, &findings->list[i]);
}

static void keep_better(Candidate *best, Candidate *other) {
  bool better = other->faults_cured != best->faults_cured ? other->faults_cured > best->faults_cured
                                                          : other->notes_cured > best->notes_cured;
  if (!best->faults_cured && !best->notes_cured && !*best->remark.s) best->remark = other->remark;
  candidate_free(better ? best : other);
  if (better) *best = *other;
}

// A line may uncover another fault, as when a wider mask makes the pools grow. What cures that one
// is then added, until nothing more is asked for.
static Candidate best_restart(const Patient *patient, Wishes wishes) {
  Candidate best = {0};
  for (unsigned tried = 0; wishes.measures != tried;) {
    Candidate candidate = try_restart(patient, &wishes);
    tried = wishes.measures;
    wish_for_faults(&wishes, &candidate.after);
    keep_better(&best, &candidate);
  }
  return best;
}

// A note may be intended, so its measure is added only if it brings no new finding at all.
static void add_notes(const Patient *patient, Candidate *best) {
  const Findings *findings = &patient->snapshot->findings;
  for (int i = findings_faults(findings); i < findings->count; i++) {
    Wishes wishes = best->wishes;
    wish_for(&wishes, &findings->list[i]);
    if (wishes.measures == best->wishes.measures) continue;
    Candidate candidate = best_restart(patient, wishes);
    if (candidate.line &&
        first_new(&candidate.after,
                  best->faults_cured + best->notes_cured ? &best->after : findings, false)) {
      candidate_free(&candidate);
      continue;
    }
    keep_better(best, &candidate);
  }
}

// Moving the running job comes first, unless a switch is known that would also cure its next run.
static Candidate choose(const Patient *patient, bool running) {
  const Findings *findings = &patient->snapshot->findings;
  Wishes wishes = {0};
  wish_for_faults(&wishes, findings);
  bool lasting = patient->launcher || wishes.measures & ~(unsigned)(MOVES | MEASURE_WIDEN);
  int faults = findings_faults(findings);
  Candidate moved =
      running && (wishes.measures & MOVES || !faults) ? try_moves(patient) : (Candidate){0};
  if (faults ? !lasting && moved.faults_cured == faults : moved.notes_cured > 0) return moved;
  Candidate restarted = best_restart(patient, wishes);
  Candidate best = lasting ? restarted : moved;
  keep_better(&best, lasting ? &moved : &restarted);
  // A line for a note alone would look like the cure of a fault that it leaves.
  if (best.faults_cured ? !best.live : !faults) add_notes(patient, &best);
  return best;
}

static void prescribe_for_job(const Machine *machine, Snapshot *snapshot, int job, bool running) {
  Patient patient;
  Candidate best =
      patient_admit(&patient, machine, snapshot, job) ? choose(&patient, running) : (Candidate){0};
  bool remarked = !*best.remark.s, has_line = best.faults_cured + best.notes_cured;
  for (Finding *finding = snapshot->findings.list;
       finding < snapshot->findings.list + snapshot->findings.count; finding++) {
    if (finding->job != job) continue;
    finding->fix = NULL;
    finding->live = finding->lacks_arguments = false;
    // One that is from another look than this snapshot cannot be checked.
    const Finding *own = findings_match(&patient.snapshot->findings, finding);
    if (!own) continue;
    finding->remedy = own->remedy;
    if (cures(&best, own)) {
      finding->fix = text_intern(best.line);
      finding->live = best.live;
      finding->lacks_arguments = best.lacks_arguments;
    }
    if (remarked || !own->measures || (has_line && !finding->fix)) continue;
    text_add(&finding->remedy, ". %.*s", (int)strlen(best.remark.s) - 1, best.remark.s);
    remarked = true;
  }
  candidate_free(&best);
  patient_free(&patient);
}

void prescribe(const Machine *machine, Snapshot *snapshot, bool running) {
  const Finding *list = snapshot->findings.list;
  for (int i = 0; i < snapshot->findings.count; i++) {
    int first = 0;
    while (list[first].job != list[i].job) first++;
    if (first == i) prescribe_for_job(machine, snapshot, list[i].job, running);
  }
}
