#include "tui/commands/doctor_report.h"

#include "engine/launch/launch.h"
#include "engine/launch/launchers.h"
#include "engine/reasons/doctor.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

Report report_begin(const Request *request) {
  return (Report){.request = request, .jobs = json_array(), .gpus = json_array()};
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
static void add_finding(Report *report, const Machine *machine, const Snapshot *snapshot,
                        const Finding *finding) {
  Findings *all = &report->findings;
  Finding *same = findings_match(all, finding);
  if (same) {
    same->pids = reallocate(same->pids, same->pid_count + finding->pid_count, sizeof(int));
    for (int i = 0; i < finding->pid_count; i++) same->pids[same->pid_count++] = finding->pids[i];
  } else {
    same = findings_add(all, finding);
    ptrdiff_t place = same - all->list;
    report->whose = reallocate(report->whose, all->count, sizeof(Whose));
    memmove(report->whose + place + 1, report->whose + place,
            (size_t)(all->count - 1 - place) * sizeof(Whose));
    report->whose[place] = whose_of(snapshot, finding);
    ++*(finding->fault ? &report->judgement.faults : &report->judgement.notes);
  }
  json_array_append_new(report->whose[same - all->list].hosts, json_of_text(machine->name));
}

// A running job can be visited on each of its nodes, if its scheduler has a way.
static const char *line_that_visits(const Request *request, const ProcessView *process) {
  const Launcher *scheduler = scheduler_of(process->environment);
  if (!scheduler || !scheduler->on_each_node) return NULL;
  int job = environment_number(process->environment, scheduler->job),
      nodes = environment_number(process->environment, scheduler->job_node_count);
  if (job < 0 || nodes < 1) return NULL;
  TextStream line;
  fprintf(text_open(&line), "%s ",
          environment_spell(text("job=%d\nnodes=%d\n", job, nodes).s, scheduler->on_each_node).s);
  shell_write_word(line.file, program_invocation_name);
  fprintf(line.file, " %s --job %d", command_name(request), job);
  return text_close_interned(&line);
}

static const char *line_that_restarts(const Request *request, const ProcessView *process) {
  const Launcher *launcher = launcher_of(process->environment);
  if (launcher_with_command(process->name)) launcher = launcher_with_command(process->name);
  if (!launcher) return NULL;
  TextStream line;
  fprintf(text_open(&line), "%s %.*s<options> ", launcher->command,
          (int)strcspn(launcher->start, "-"), launcher->start); // as in "flux run"
  shell_write_word(line.file, program_invocation_name);
  fprintf(line.file, " %s -- <program> <arguments>",
          request->looks_inside ? "explain --record rank-%r.jsonl" : "doctor");
  return text_close_interned(&line);
}

static const char *covering_line(const Request *request, const Snapshot *snapshot) {
  bool running = !request->program && !request->given[OPTION_FROM];
  const char *restart = NULL;
  EACH_PROCESS (process, snapshot) {
    if (!(process->gaps & (GAP_OTHER_NODES | GAP_TASKS | GAP_REST_OF_JOB))) continue;
    const char *visit = running ? line_that_visits(request, process) : NULL;
    if (visit) return visit;
    if (!restart) restart = line_that_restarts(request, process);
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

static void add_snapshot(Report *report, const Machine *machine, const Snapshot *snapshot) {
  for (int i = 0; i < snapshot->findings.count; i++)
    add_finding(report, machine, snapshot, &snapshot->findings.list[i]);
  for (int i = 0; i < snapshot->unseen.count; i++)
    notes_add(&report->unseen, snapshot->unseen.lines[i]);
  report->judgement.gaps |= snapshot->gaps;
  report_add_gpus(report, machine, snapshot);
  if (report->request->looks_inside) program_merge(&report->program, snapshot->program);
  if (!report->cover) report->cover = covering_line(report->request, snapshot);
}

static Text why_unjudged(const Request *request, const Machine *machine) {
  if (request->given[OPTION_FROM])
    return text("The job on %s: its recording ended before it could be checked.", machine->name);
  if (request->program || request->operand_count || request->given[OPTION_JOB])
    return text("The job: it exited before it could be checked.");
  return text("Any job: there is no process to check%s.",
              census_is_partial() ? ", but /proc is mounted with hidepid" : "");
}

bool report_add(Report *report, const Machine *machine, const Snapshot *snapshot) {
  if (report->request->format != FORMAT_TEXT) report_add_data(report, machine, snapshot);
  if (snapshot) {
    add_snapshot(report, machine, snapshot);
  } else {
    report->judgement.gaps |= GAP_PROCESSES;
    notes_add(&report->unseen, why_unjudged(report->request, machine));
  }
  if (report->host_count++ && weight_of(snapshot) <= weight_of(report->snapshot)) return false;
  report->machine = machine;
  report->snapshot = snapshot;
  return true;
}

// The program's rules are asked once, of all its ranks together.
static void judge_program(Report *report) {
  const Machine *machine = report->machine;
  Snapshot *inside = report->inside = snapshot_copy_look(machine, report->snapshot);
  inside->program = program_for(machine, report->program);
  for (int i = 0; i < report->findings.count; i++)
    findings_add(&inside->findings, &report->findings.list[i]);
  diagnose_program(machine, inside);
  for (int i = 0; i < inside->findings.count; i++)
    if (inside->findings.list[i].rule >= FIRST_PROGRAM_RULE)
      add_finding(report, machine, inside, &inside->findings.list[i]);
  for (int i = 0; i < inside->program->unseen.count; i++)
    notes_add(&report->unseen, inside->program->unseen.lines[i]);
  const char *own = environment_own();
  const Launcher *launcher = report->request->program ? launcher_of(own) : NULL;
  int ranks = launcher ? environment_number(own, launcher->ranks) : 1;
  if (ranks > 1 && launcher_rank(own) >= 0 && !environment_has(own, launcher->terminal))
    notes_add(&report->unseen,
              text("The other ranks: this is only rank %d of %d. Run each rank with --record "
                   "rank-%%r.jsonl, and give those files to numawhy explain --from.",
                   launcher_rank(own), ranks));
  if (!program_can_be_judged(inside->program)) report->judgement.gaps |= GAP_INSIDE;
}

int report_end(Report *report, unsigned gaps, const Notes *unseen) {
  if (report->program) {
    judge_program(report);
  } else if (report->request->looks_inside) {
    report->judgement.gaps |= GAP_INSIDE;
    notes_add(&report->unseen, text("The program's functions and arrays: it was not sampled."));
  }
  Notes all = *unseen;
  for (int i = 0; i < report->unseen.count; i++) notes_add(&all, report->unseen.lines[i]);
  report->unseen = all;
  report->judgement.gaps |= gaps;
  // What a merge lacks may be any job's.
  size_t index;
  json_t *job;
  json_array_foreach (report->jobs, index, job)
    if (report->request->given[OPTION_FROM] && gaps_forbid_all_clear(gaps) &&
        words_hold(json_string_value(json_object_get(job, "verdict")), "healthy"))
      json_object_set_new(job, "verdict", json_null());
  (report->request->format == FORMAT_TEXT ? report_print_text : report_print_data)(report);
  for (int i = 0; i < report->findings.count; i++) json_decref(report->whose[i].hosts);
  findings_free(&report->findings);
  free(report->whose);
  json_decref(report->jobs);
  json_decref(report->gpus);
  program_free(report->program);
  snapshot_free(report->inside);
  return report->judgement.faults           ? EXIT_FAULT
         : is_all_clear(&report->judgement) ? EXIT_SUCCESS
                                            : EXIT_UNSEEN;
}

int print_report(const Request *request, const Machine *machine, const Snapshot *snapshot,
                 const Notes *missing) {
  Report report = report_begin(request);
  report_add(&report, machine, snapshot);
  return report_end(&report, missing->count ? GAP_PROCESSES : 0, missing);
}
