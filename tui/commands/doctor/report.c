#include "tui/commands/doctor/report.h"

#include "tui/commands/ending.h"

#include <stdlib.h>

Diagnosis report_begin(const Request *request) {
  bool names_job = request->operand_count || request->given[OPTION_JOB];
  return diagnosis_begin((Inquiry){.looks_inside = request->looks_inside,
                                   .subject = request->given[OPTION_FROM] ? OF_RECORDINGS
                                              : request->program          ? OF_STARTED_COMMAND
                                              : names_job                 ? OF_NAMED_JOB
                                                                          : OF_ANY_JOB});
}

static void print_processes(const Diagnosis *diagnosis, const Machine *machine,
                            const Snapshot *snapshot) {
  if (!diagnosis->host_count)
    printf("{\n  \"format\": %d,\n  \"kind\": \"%s\",\n  \"processes\": [", JSON_FORMAT,
           inquiry_command(diagnosis->inquiry));
  for (int i = 0; snapshot && i < snapshot->process_count; i++)
    json_write_element(stdout, json_of_process(machine, snapshot, &snapshot->processes[i]),
                       !diagnosis->process_count && !i);
}

bool report_add(const Request *request, Diagnosis *diagnosis, const Machine *machine,
                const Snapshot *snapshot) {
  if (request->format == FORMAT_JSON) print_processes(diagnosis, machine, snapshot);
  return diagnosis_add(diagnosis, machine, snapshot);
}

// In a cell, a list becomes its members with spaces between them.
static void flatten(json_t *row) {
  const char *key;
  json_t *list, *member;
  size_t index;
  json_object_foreach (row, key, list) {
    if (!json_is_array(list)) continue;
    TextStream joined;
    text_open(&joined);
    json_array_foreach (list, index, member)
      fprintf(joined.file, "%s%s", index ? " " : "",
              json_is_string(member) ? json_string_value(member)
                                     : text("%lld", json_integer_value(member)).s);
    json_object_set_new(row, key, json_string(text_close(&joined)));
    free(joined.string);
  }
}

// A row for each finding of each job, and one for a job without any.
static json_t *join_jobs(json_t *jobs, json_t *findings) {
  json_t *rows = json_array(), *job, *finding;
  size_t j, f;
  json_array_foreach (jobs, j, job) {
    size_t before = json_array_size(rows);
    json_array_foreach (findings, f, finding) {
      if (!json_equal(json_object_get(job, "job"), json_object_get(finding, "job"))) continue;
      json_t *row = json_copy(job);
      json_object_update_missing(row, finding);
      json_array_append_new(rows, row);
    }
    if (json_array_size(rows) == before) json_array_append(rows, job);
  }
  json_decref(findings);
  return rows;
}

static void print_csv(const Request *request, const Diagnosis *diagnosis) {
  json_t *columns = json_of_finding(&(Finding){0}, &(Whose){0}), *rows = json_array(), *row;
  for (int i = 0; i < diagnosis->findings.count; i++)
    json_array_append_new(rows,
                          json_of_finding(&diagnosis->findings.list[i], &diagnosis->whose[i]));
  if (wants_table(request)) {
    json_t *of_findings = columns;
    columns = json_of_job(diagnosis->machine, &(JobView){.busiest = &(ProcessView){0}});
    json_object_update_new(columns, of_findings);
    rows = join_jobs(diagnosis->jobs, rows);
  }
  size_t index;
  json_array_foreach (rows, index, row) flatten(row);
  csv_write(stdout, columns, rows);
  flush_output();
  // No rows must not pass for no fault.
  if (diagnosis->judgement.gaps) report_print_verdict(diagnosis, stderr);
  report_print_unseen(diagnosis, stderr);
}

static void print_rest_of_json(const Diagnosis *diagnosis) {
  json_t *rest = diagnosis_document(diagnosis);
  json_object_del(rest, "format");
  json_object_del(rest, "kind");
  json_write_rest(stdout, rest);
}

int report_end(const Request *request, Diagnosis *diagnosis, unsigned gaps, const Notes *unseen) {
  diagnosis_conclude(diagnosis, gaps, unseen);
  switch (request->format) {
  case FORMAT_TEXT:
    (diagnosis->inside ? report_print_inside : report_print_text)(request, diagnosis);
    break;
  case FORMAT_CSV: print_csv(request, diagnosis); break;
  case FORMAT_JSON: print_rest_of_json(diagnosis); break;
  }
  Judgement judgement = diagnosis->judgement;
  diagnosis_free(diagnosis);
  return judgement.faults ? EXIT_FAULT : is_all_clear(&judgement) ? EXIT_SUCCESS : EXIT_UNSEEN;
}

int print_report(const Request *request, const Machine *machine, const Snapshot *snapshot,
                 const Notes *missing) {
  Diagnosis diagnosis = report_begin(request);
  report_add(request, &diagnosis, machine, snapshot);
  return report_end(request, &diagnosis, missing->count ? GAP_PROCESSES : 0, missing);
}
