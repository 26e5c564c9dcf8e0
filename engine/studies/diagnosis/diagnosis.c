#include "engine/studies/diagnosis/diagnosis.h"

#include "engine/launch/launch.h"
#include "engine/launch/launchers.h"
#include "engine/observe/census.h"
#include "engine/reasons/doctor.h"
#include "engine/snapshot/gpu_use.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

Diagnosis diagnosis_begin(Inquiry inquiry) {
  return (Diagnosis){.inquiry = inquiry, .jobs = json_array(), .gpus = json_array()};
}

static Whose whose_of(const Snapshot *snapshot, const Finding *finding) {
  const ProcessView *process = process_with_finding(snapshot, finding);
  if (!process) return (Whose){.hosts = json_array(), .title = "", .ours = true};
  return (Whose){.hosts = json_array(),
                 .title = text_intern(process_title(process)),
                 .user = process->user,
                 .job = process->job_name,
                 .ours = !process->user || process->user == user_name(getuid())};
}

// Two hosts may have the same pid, so the lists are joined as they are.
static void add_finding(Diagnosis *diagnosis, const Machine *machine, const Snapshot *snapshot,
                        const Finding *finding) {
  Findings *all = &diagnosis->findings;
  Finding *same = findings_match(all, finding);
  if (same) {
    same->pids = reallocate(same->pids, same->pid_count + finding->pid_count, sizeof(int));
    for (int i = 0; i < finding->pid_count; i++) same->pids[same->pid_count++] = finding->pids[i];
  } else {
    same = findings_add(all, finding);
    ptrdiff_t place = same - all->list;
    diagnosis->whose = reallocate(diagnosis->whose, all->count, sizeof(Whose));
    memmove(diagnosis->whose + place + 1, diagnosis->whose + place,
            (size_t)(all->count - 1 - place) * sizeof(Whose));
    diagnosis->whose[place] = whose_of(snapshot, finding);
    ++*(finding->fault ? &diagnosis->judgement.faults : &diagnosis->judgement.notes);
  }
  json_array_append_new(diagnosis->whose[same - all->list].hosts, json_of_text(machine->name));
}

// A running job can be visited on each of its nodes, if its scheduler has a way.
static const char *line_that_visits(Inquiry inquiry, const ProcessView *process) {
  const Launcher *scheduler = scheduler_of(process->environment);
  if (!scheduler || !scheduler->on_each_node) return NULL;
  int job = environment_number(process->environment, scheduler->job),
      nodes = environment_number(process->environment, scheduler->job_node_count);
  if (job < 0 || nodes < 1) return NULL;
  TextStream line;
  fprintf(text_open(&line), "%s ",
          environment_expand(text("job=%d\nnodes=%d\n", job, nodes).s, scheduler->on_each_node).s);
  shell_write_word(line.file, program_invocation_name);
  fprintf(line.file, " %s --job %d", inquiry_command(inquiry), job);
  return text_close_interned(&line);
}

static const char *line_that_restarts(Inquiry inquiry, const ProcessView *process) {
  const Launcher *launcher = launcher_of(process->environment);
  if (launcher_with_command(process->name)) launcher = launcher_with_command(process->name);
  if (!launcher) return NULL;
  TextStream line;
  fprintf(text_open(&line), "%s %.*s<options> ", launcher->command,
          (int)strcspn(launcher->start, "-"), launcher->start); // as in "flux run"
  shell_write_word(line.file, program_invocation_name);
  fprintf(line.file, " %s -- <program> <arguments>",
          inquiry.looks_inside ? "explain --record rank-%r.jsonl" : "doctor");
  return text_close_interned(&line);
}

static const char *covering_line(Inquiry inquiry, const Snapshot *snapshot) {
  bool running = inquiry.subject == OF_ANY_JOB || inquiry.subject == OF_NAMED_JOB;
  const char *restart = NULL;
  EACH_PROCESS (process, snapshot) {
    if (!(process->gaps & (GAP_OTHER_NODES | GAP_TASKS | GAP_REST_OF_JOB))) continue;
    const char *visit = running ? line_that_visits(inquiry, process) : NULL;
    if (visit) return visit;
    if (!restart) restart = line_that_restarts(inquiry, process);
  }
  return restart;
}

static int weight_of(const Snapshot *snapshot) {
  enum { NOT_JUDGED, ALL_CLEAR, WITH_GAPS, WITH_NOTES, WITH_FAULTS };
  return !snapshot                               ? NOT_JUDGED
         : findings_faults(&snapshot->findings)  ? WITH_FAULTS
         : snapshot->findings.count              ? WITH_NOTES
         : gaps_forbid_all_clear(snapshot->gaps) ? WITH_GAPS
                                                 : ALL_CLEAR;
}

static void add_jobs(Diagnosis *diagnosis, const Machine *machine, const Snapshot *snapshot) {
  Jobs jobs = snapshot_jobs(snapshot);
  for (const JobView *job = jobs.list; job < jobs.list + jobs.count && !job->plumbing; job++)
    json_array_append_new(diagnosis->jobs, json_of_job(machine, job));
  free(jobs.list);
}

static void add_gpus(Diagnosis *diagnosis, const Machine *machine, const Snapshot *snapshot) {
  for (int i = 0; i < snapshot->gpu_count; i++)
    json_array_append_new(diagnosis->gpus, json_of_gpu(machine, &snapshot->gpus[i], i));
  Text summary = gpu_summary(snapshot);
  if (*summary.s && diagnosis->gpu_hosts++ < MOST_NOTES)
    notes_add(&diagnosis->gpu_lines, text("On %s, i%s", machine->name, summary.s + 1));
}

static void add_snapshot(Diagnosis *diagnosis, const Machine *machine, const Snapshot *snapshot) {
  for (int i = 0; i < snapshot->findings.count; i++)
    add_finding(diagnosis, machine, snapshot, &snapshot->findings.list[i]);
  for (int i = 0; i < snapshot->unseen.count; i++)
    notes_add(&diagnosis->unseen, snapshot->unseen.lines[i]);
  diagnosis->judgement.gaps |= snapshot->gaps;
  diagnosis->process_count += snapshot->process_count;
  add_jobs(diagnosis, machine, snapshot);
  add_gpus(diagnosis, machine, snapshot);
  if (diagnosis->inquiry.looks_inside) program_merge(&diagnosis->program, snapshot->program);
  if (!diagnosis->cover) diagnosis->cover = covering_line(diagnosis->inquiry, snapshot);
}

static Text why_unjudged(Inquiry inquiry, const Machine *machine) {
  if (inquiry.subject == OF_RECORDINGS)
    return text("The job on %s: its recording ended before it could be checked.", machine->name);
  if (inquiry.subject != OF_ANY_JOB) return text("The job: it exited before it could be checked.");
  return text("Any job: there is no process to check%s.",
              census_is_partial() ? ", but /proc is mounted with hidepid" : "");
}

bool diagnosis_add(Diagnosis *diagnosis, const Machine *machine, const Snapshot *snapshot) {
  if (snapshot) {
    add_snapshot(diagnosis, machine, snapshot);
  } else {
    diagnosis->judgement.gaps |= GAP_PROCESSES;
    notes_add(&diagnosis->unseen, why_unjudged(diagnosis->inquiry, machine));
  }
  if (diagnosis->host_count++ && weight_of(snapshot) <= weight_of(diagnosis->snapshot))
    return false;
  diagnosis->machine = machine;
  diagnosis->snapshot = snapshot;
  return true;
}

// The program's rules are asked once, of all its ranks together.
static void judge_program(Diagnosis *diagnosis) {
  const Machine *machine = diagnosis->machine;
  Snapshot *inside = diagnosis->inside = snapshot_copy_look(machine, diagnosis->snapshot);
  inside->program = program_for(machine, diagnosis->program);
  for (int i = 0; i < diagnosis->findings.count; i++)
    findings_add(&inside->findings, &diagnosis->findings.list[i]);
  diagnose_program(machine, inside);
  for (int i = 0; i < inside->findings.count; i++)
    if (inside->findings.list[i].rule >= FIRST_PROGRAM_RULE)
      add_finding(diagnosis, machine, inside, &inside->findings.list[i]);
  for (int i = 0; i < inside->program->unseen.count; i++)
    notes_add(&diagnosis->unseen, inside->program->unseen.lines[i]);
  const char *own = environment_own();
  const Launcher *launcher =
      diagnosis->inquiry.subject == OF_STARTED_COMMAND ? launcher_of(own) : NULL;
  int ranks = launcher ? environment_number(own, launcher->ranks) : 1;
  if (ranks > 1 && launcher_rank(own) >= 0 && !environment_has(own, launcher->terminal))
    notes_add(&diagnosis->unseen,
              text("The other ranks: this is only rank %d of %d. Run each rank with --record "
                   "rank-%%r.jsonl, and give those files to numawhy explain --from.",
                   launcher_rank(own), ranks));
  if (!program_can_be_judged(inside->program)) diagnosis->judgement.gaps |= GAP_INSIDE;
}

void diagnosis_conclude(Diagnosis *diagnosis, unsigned gaps, const Notes *unseen) {
  if (diagnosis->program) {
    judge_program(diagnosis);
  } else if (diagnosis->inquiry.looks_inside) {
    diagnosis->judgement.gaps |= GAP_INSIDE;
    notes_add(&diagnosis->unseen, text("The program's functions and arrays: it was not sampled."));
  }
  Notes all = *unseen;
  for (int i = 0; i < diagnosis->unseen.count; i++) notes_add(&all, diagnosis->unseen.lines[i]);
  diagnosis->unseen = all;
  diagnosis->judgement.gaps |= gaps;
  // What a merge lacks may be any job's.
  size_t index;
  json_t *job;
  json_array_foreach (diagnosis->jobs, index, job)
    if (diagnosis->inquiry.subject == OF_RECORDINGS && gaps_forbid_all_clear(gaps) &&
        words_hold(json_string_value(json_object_get(job, "verdict")), "healthy"))
      json_object_set_new(job, "verdict", json_null());
}

void diagnosis_free(Diagnosis *diagnosis) {
  for (int i = 0; i < diagnosis->findings.count; i++) json_decref(diagnosis->whose[i].hosts);
  findings_free(&diagnosis->findings);
  free(diagnosis->whose);
  json_decref(diagnosis->jobs);
  json_decref(diagnosis->gpus);
  program_free(diagnosis->program);
  snapshot_free(diagnosis->inside);
}
