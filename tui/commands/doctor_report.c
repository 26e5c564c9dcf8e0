#include "tui/commands/doctor_report.h"

#include "engine/explain/doctor.h"
#include "tui/commands/ending.h"
#include "tui/panels/panel.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_PROCESSES = 9, MOST_LISTED = 8 };

typedef struct {
  const Patient *patients;
  int count;
  Findings findings; // of all hosts
  Notes unseen;
  const Patient *shown; // the first with the weightiest finding, or NULL if none could be judged
  const char *source;
} Report;

static const Finding *own_version(const Patient *patient, const Finding *finding) {
  return patient->snapshot ? findings_match(&patient->snapshot->findings, finding) : NULL;
}

static Report gather(const Request *request, const Patient *patients, int count,
                     const Notes *unseen) {
  Report report = {patients, count, .unseen = *unseen,
                   .source = request->given[OPTION_FROM] ? "replayed" : "measured"};
  for (const Patient *patient = patients; patient < patients + count; patient++) {
    const Snapshot *snapshot = patient->snapshot;
    if (!snapshot)
      notes_add(&report.unseen,
                text("The job%s%s: it exited, or its recording ended, before it could be judged.",
                     count > 1 ? " on " : "", count > 1 ? patient->machine->name : ""));
    for (int i = 0; snapshot && i < snapshot->findings.count; i++)
      findings_add(&report.findings, &snapshot->findings.list[i]);
    for (int i = 0; snapshot && i < snapshot->unseen.count; i++)
      notes_add(&report.unseen, snapshot->unseen.lines[i]);
  }
  for (int i = 0; (request->program || request->given[OPTION_FROM]) && i < report.findings.count;
       i++)
    if (report.findings.list[i].live) report.findings.list[i].fix = NULL;
  for (int i = count; i--;)
    if (report.findings.count ? own_version(&patients[i], report.findings.list) != NULL
                              : patients[i].snapshot != NULL)
      report.shown = &patients[i];
  return report;
}

static Text verdict(const Report *report) {
  int faults = findings_faults(&report->findings), notes = report->findings.count - faults;
  Text line = !report->shown ? text("no verdict")
              : faults       ? text("%d fault%s", faults, plural(faults))
                             : text("no fault");
  if (notes) text_add(&line, ", %d note%s", notes, plural(notes));
  return line;
}

static void print_wrapped(FILE *out, const char *label, const char *sentence) {
  enum { INDENT = 16, MOST_LINES = 12 };
  Canvas canvas = canvas_create(PAGE_WIDTH, MOST_LINES);
  draw(canvas_area(&canvas), 2, 0, ROLE_TEXT, "%s", label);
  canvas.height = draw_wrapped(area_part(canvas_area(&canvas), INDENT, 0, PAGE_WIDTH, MOST_LINES),
                               ROLE_TEXT, sentence);
  canvas_print(&canvas, NULL, out);
  canvas_free(&canvas);
}

void print_grounds(FILE *out, const Finding *finding, const char *preface) {
  print_wrapped(out, "Evidence", text("%s%s", preface, finding->evidence.s).s);
  print_wrapped(out, "Likely cause", finding->cause.s);
  print_wrapped(out, "Fix", text("%s%s", finding->remedy.s, finding->fix ? ":" : ".").s);
  if (finding->fix) print_line(out, "%16s%s", "", finding_line(finding));
}

static void print_finding(const Report *report, const Finding *finding) {
  Text where = {""};
  int hosts = 0, processes = 0;
  for (const Patient *patient = report->patients; patient < report->patients + report->count;
       patient++) {
    const Finding *own = own_version(patient, finding);
    if (!own) continue;
    processes += own->pid_count;
    if (hosts++ <= MOST_LISTED && report->count > 1)
      text_join(&where, ", ", hosts > MOST_LISTED ? "..." : patient->machine->name);
    for (int i = 0; report->count == 1 && i < MIN(own->pid_count, MOST_LISTED + 1); i++)
      text_join(&where, ", ", i == MOST_LISTED ? "..." : text("%d", own->pids[i]).s);
  }
  putchar('\n');
  print_line(stdout, "%s %s, in %s %s", finding->fault ? "FAULT" : "NOTE",
             rule_names[finding->rule],
             report->count > 1 ? text("%d process%s on", processes, processes > 1 ? "es" : "").s
             : processes > 1   ? "processes"
                               : "process",
             where.s);
  print_grounds(stdout, finding, hosts > 1 ? "On the first: " : "");
}

static void print_processes(const Patient *patient) {
  Scene scene = {patient->machine, patient->snapshot, .trial = patient->snapshot->trial};
  Canvas canvas =
      canvas_create(PAGE_WIDTH, processes_panel.height(&scene, PAGE_WIDTH, MOST_PROCESSES + 1));
  processes_panel.draw(&scene, canvas_area(&canvas));
  canvas_print(&canvas, NULL, stdout);
  canvas_free(&canvas);
  const char *environment = patient->snapshot->processes->environment;
  Text variables = text("%s", environment ? environment : "");
  for (char *end; (end = strchr(variables.s, '\n'));) *end = ' ';
  if (*variables.s) print_wrapped(stdout, "with", variables.s);
}

static void print_as_text(const Request *request, const Report *report) {
  const Patient *shown = report->shown;
  // A batch job's log gets one line from each healthy rank.
  bool brief = request->program && !request->given[OPTION_OUT] && !report->findings.count;
  print_line(stdout, "numawhy doctor%s: %s.%s%s",
             request->given[OPTION_FROM] ? ", from a recording" : "", verdict(report).s,
             shown ? " " : "",
             !shown              ? ""
             : report->count > 1 ? text("%d hosts; this is one:", report->count).s
                                 : job_summary(shown->snapshot).s);
  if (shown && !brief) {
    print_machine(shown->machine);
    putchar('\n');
    print_map(request, shown->machine, shown->snapshot);
    putchar('\n');
    print_processes(shown);
  }
  for (int i = 0; i < report->findings.count; i++) print_finding(report, &report->findings.list[i]);
  if (report->unseen.count && shown && !brief) putchar('\n');
  for (int i = 0; i < report->unseen.count; i++)
    print_line(stdout, "Not seen: %s", report->unseen.lines[i].s);
}

static json_t *json_with_hosts(const Report *report, const Finding *finding) {
  json_t *pids = json_array(), *hosts = json_array();
  for (const Patient *patient = report->patients; patient < report->patients + report->count;
       patient++) {
    const Finding *own = own_version(patient, finding);
    if (own) json_array_append_new(hosts, json_of_text(patient->machine->name));
    for (int i = 0; own && i < own->pid_count; i++)
      json_array_append_new(pids, json_integer(own->pids[i]));
  }
  json_t *described = json_of_finding(finding);
  json_object_update_new(described, json_pack("{so so}", "pids", pids, "hosts", hosts));
  return described;
}

// In a cell, a list becomes its members with spaces between them.
static void flatten(json_t *row, const char *key) {
  char *joined = NULL;
  size_t size, index;
  FILE *out = open_memstream(&joined, &size);
  json_t *member;
  json_array_foreach (json_object_get(row, key), index, member)
    fprintf(out, "%s%s", index ? " " : "",
            json_is_string(member) ? json_string_value(member)
                                   : text("%lld", json_integer_value(member)).s);
  fclose(out);
  json_object_set_new(row, key, json_string(joined));
  free(joined);
}

static void print_as_data(const Request *request, const Report *report) {
  json_t *findings = json_array();
  for (int i = 0; i < report->findings.count; i++) {
    json_t *finding = json_with_hosts(report, &report->findings.list[i]);
    if (request->format == FORMAT_CSV) flatten(finding, "pids");
    if (request->format == FORMAT_CSV) flatten(finding, "hosts");
    json_array_append_new(findings, finding);
  }
  if (request->format == FORMAT_CSV) {
    csv_write(stdout, json_with_hosts(&(Report){0}, &(Finding){0}), findings);
    flush_output();
    for (int i = 0; i < report->unseen.count; i++)
      print_line(stderr, "Not seen: %s", report->unseen.lines[i].s);
    return;
  }
  json_t *document =
             json_document("doctor", (report->shown ? report->shown : report->patients)->machine),
         *processes = json_array(), *unseen = json_array();
  for (const Patient *patient = report->patients; patient < report->patients + report->count;
       patient++)
    for (int i = 0; patient->snapshot && i < patient->snapshot->process_count; i++)
      json_array_append_new(processes, json_of_process(patient->machine, patient->snapshot,
                                                       &patient->snapshot->processes[i]));
  for (int i = 0; i < report->unseen.count; i++)
    json_array_append_new(unseen, json_of_text(report->unseen.lines[i].s));
  json_object_update_new(document,
                         json_pack("{ss ss? so so so}", "source", report->source, "verdict",
                                   !report->shown                       ? NULL
                                   : findings_faults(&report->findings) ? "fault"
                                                                        : "healthy",
                                   "processes", processes, "findings", findings, "unseen", unseen));
  print_json(document);
}

int print_report(const Request *request, const Patient *patients, int count, const Notes *unseen) {
  Report report = gather(request, patients, count, unseen);
  (request->format == FORMAT_TEXT ? print_as_text : print_as_data)(request, &report);
  int faults = findings_faults(&report.findings);
  findings_free(&report.findings);
  return faults;
}
