// The doctor's report, for scripts.
#include "tui/commands/doctor_report.h"

#include "engine/snapshot/codecs.h"
#include "engine/snapshot/snapshot_fields.h"
#include "tui/commands/ending.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static json_t *json_of_environment(const ProcessView *process) {
  if (!process->environment) return json_null();
  json_t *variables = json_object();
  for (const char *entry = process->environment, *end; (end = strchr(entry, '\n'));
       entry = end + 1) {
    int length = (int)strcspn(entry, "=\n");
    TextStream value;
    fprintf(text_open(&value), "%.*s", MAX((int)(end - entry) - length - 1, 0), entry + length + 1);
    json_object_set_new(variables, text("%.*s", length, entry).s, json_of_text(text_close(&value)));
    free(value.string);
  }
  return variables;
}

static json_t *json_of_process(const Machine *machine, const Snapshot *snapshot,
                               const ProcessView *process) {
  json_t *busy = json_array();
  EACH_THREAD (thread, snapshot, process) {
    if (!thread->busy) continue;
    json_t *entry = fields_write_in(&(Document){IN_RESULT, machine}, thread_place_fields, thread);
    json_object_update_new(entry, json_pack("{si so so}", "tid", thread->tid, "name",
                                            json_of_text(thread->name), "running",
                                            json_of_number(thread->running)));
    json_array_append_new(busy, entry);
  }
  json_t *described = json_pack(
      "{si so so so sb si so so so so so}", "pid", process->pid, "name",
      json_of_text(process->name), "host", json_of_text(machine->name), "rank",
      json_of_id(process_rank(process)), "target", process->target, "threads",
      process->thread_count, "busy_threads", busy, "allocation",
      process->allocation_known ? json_of_set(&process->allocation) : json_null(), "environment",
      json_of_environment(process), "anonymous_bytes", json_of_number(process->anonymous_bytes),
      "page_share", json_of_page_share(machine, process->node_bytes));
  json_object_update_new(described, json_pack("{so so so si so}", "parent",
                                              json_of_id(process->parent ? process->parent : -1),
                                              "program", json_of_text(process->program), "user",
                                              json_of_text(process->user), "job", process->job,
                                              "job_name", json_of_text(process->job_name)));
  json_object_set_new(described, "gpus", json_of_gpu_uses(snapshot, process));
  double mapped = 0;
  for (int node = 0; node < machine->node_count; node++) mapped += process->mapped_node_bytes[node];
  bool located = machine->node_count > 1 && !isnan(process->node_bytes[0]);
  json_object_set_new(described, "mapped_bytes", json_of_number(located ? mapped : NAN));
  json_object_set_new(described, "mapped_page_share",
                      json_of_page_share(machine, process->mapped_node_bytes));
  return described;
}

static json_t *json_of_finding(const Finding *finding) {
  return fields_write_in(&(Document){IN_RESULT}, finding_fields, finding);
}

static json_t *json_of_verdict(const Judgement *judgement) {
  return judgement->faults         ? json_string("fault")
         : is_all_clear(judgement) ? json_string("healthy")
                                   : json_null();
}

static json_t *json_of_gaps(unsigned gaps) {
  json_t *list = json_array();
  Text ids = gaps_ids(gaps), id;
  for (const char *rest = ids.s; words_next(&rest, &id);)
    json_array_append_new(list, json_string(id.s));
  return list;
}

static json_t *json_of_job(const Machine *machine, const JobView *job) {
  const ProcessView *process = job->busiest;
  return json_pack("{so so si so so si si si si so so so so}", "host", json_of_text(machine->name),
                   "user", json_of_text(process->user), "job", job->number, "job_name",
                   json_of_text(process->job_name), "program", json_of_text(process_title(process)),
                   "pid", job->first_pid, "processes", job->processes, "threads", job->threads,
                   "busy", job->busy_threads, "load", json_of_number(job->load), "cpus",
                   json_of_set(&job->cpus), "verdict", json_of_verdict(&job->judgement), "gaps",
                   json_of_gaps(job->judgement.gaps));
}

static void print_processes(Report *report, const Machine *machine, const Snapshot *snapshot) {
  if (!report->host_count)
    printf("{\n  \"format\": %d,\n  \"kind\": \"%s\",\n  \"processes\": [", JSON_FORMAT,
           command_name(report->request));
  for (int i = 0; snapshot && i < snapshot->process_count; i++)
    json_write_element(stdout, json_of_process(machine, snapshot, &snapshot->processes[i]),
                       !report->process_count++);
}

void report_add_data(Report *report, const Machine *machine, const Snapshot *snapshot) {
  if (report->request->format == FORMAT_JSON) print_processes(report, machine, snapshot);
  if (!snapshot) return;
  Jobs jobs = snapshot_jobs(snapshot);
  for (const JobView *job = jobs.list; job < jobs.list + jobs.count && !job->plumbing; job++)
    json_array_append_new(report->jobs, json_of_job(machine, job));
  free(jobs.list);
}

static json_t *json_with_whose(const Finding *finding, const Whose *whose) {
  json_t *pids = json_array(), *described = json_of_finding(finding);
  for (int i = 0; i < finding->pid_count; i++)
    json_array_append_new(pids, json_integer(finding->pids[i]));
  json_object_update_new(described,
                         json_pack("{so sO? so si so}", "pids", pids, "hosts", whose->hosts, "user",
                                   json_of_text(whose->user), "job", finding->job, "job_name",
                                   json_of_text(whose->job)));
  return described;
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

static void print_csv(const Report *report, json_t *rows) {
  json_t *columns = json_with_whose(&(Finding){0}, &(Whose){0}), *row;
  if (wants_table(report->request)) {
    json_t *of_findings = columns;
    columns = json_of_job(report->machine, &(JobView){.busiest = &(ProcessView){0}});
    json_object_update_new(columns, of_findings);
    rows = join_jobs(report->jobs, rows);
  }
  size_t index;
  json_array_foreach (rows, index, row) flatten(row);
  csv_write(stdout, columns, rows);
  flush_output();
  // No rows must not pass for no fault.
  if (report->judgement.gaps) report_print_verdict(report, stderr);
  report_print_unseen(report, stderr);
}

void report_print_data(const Report *report) {
  json_t *findings = json_array();
  for (int i = 0; i < report->findings.count; i++)
    json_array_append_new(findings, json_with_whose(&report->findings.list[i], &report->whose[i]));
  if (report->request->format == FORMAT_CSV) {
    print_csv(report, findings);
    return;
  }
  json_t *rest = json_document("doctor", report->machine), *unseen = json_array();
  json_object_del(rest, "format");
  json_object_del(rest, "kind");
  for (int i = 0; i < report->unseen.count; i++)
    json_array_append_new(unseen, json_of_text(report->unseen.lines[i].s));
  json_object_update_new(
      rest, json_pack("{ss sO so so so so so}", "source",
                      report->request->given[OPTION_FROM] ? "replayed" : "measured", "jobs",
                      report->jobs, "findings", findings, "unseen", unseen, "gaps",
                      json_of_gaps(report->judgement.gaps), "cover", json_of_text(report->cover),
                      "verdict", json_of_verdict(&report->judgement)));
  json_object_set(rest, "gpus", report->gpus);
  if (report->request->looks_inside)
    json_object_set_new(
        rest, "program",
        report->inside
            ? program_codec.write(&(Document){IN_RESULT, report->machine}, &report->inside->program)
            : json_null());
  json_write_rest(stdout, rest);
}
