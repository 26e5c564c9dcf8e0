// The chapter on what doctor or explain has found.
#include "tui/reports/chapter.h"

#include "engine/launch/launchers.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_ROWS = 256, MOST_LISTED = 8 };

static bool is_fault(const json_t *finding) {
  return strcmp(json_text_in(finding, "level"), "note") != 0;
}

static bool looks_inside(const Saved *saved) {
  return !strcmp(json_text_in(saved->document, "kind"), "explain");
}

static const char *title_in(const json_t *process) {
  const char *program = json_text_in(process, "program");
  return *program ? basename(program) : json_text_in(process, "name");
}

static size_t busy_in(const json_t *process) {
  return json_array_size(json_object_get(process, "busy_threads"));
}

// NULL without a target.
static json_t *busiest_process(const json_t *document) {
  json_t *busiest = NULL;
  EACH_IN (process, document, "processes")
    if (json_true_in(process, "target") && (!busiest || busy_in(process) > busy_in(busiest)))
      busiest = process;
  return busiest;
}

static Text title_of(const Saved *saved) {
  const json_t *process = busiest_process(saved->document);
  json_t *hosts = json_object(), *jobs = json_object();
  EACH_IN (job, saved->document, "jobs") {
    json_object_set_new(hosts, json_text_in(job, "host"), json_true());
    json_object_set_new(jobs, count_in(job, "job").s, json_true());
  }
  Text title = json_object_size(jobs) > 1 ? text("%zu jobs", json_object_size(jobs))
                                          : text("%.80s", process ? title_in(process) : "A job");
  if (json_object_size(jobs) == 1 && *json_text_in(process, "job_name"))
    text_add(&title, " (%.60s)", json_text_in(process, "job_name"));
  text_add(&title, " on %s",
           json_object_size(hosts) > 1 ? text("%zu hosts", json_object_size(hosts)).s
                                       : saved->machine->name);
  json_decref(hosts);
  json_decref(jobs);
  return title;
}

static Outline outline(const Saved *saved) {
  const json_t *document = saved->document,
               *first = json_array_get(json_object_get(document, "findings"), 0);
  int faults = 0, notes = 0;
  Text ids = {""};
  EACH_IN (finding, document, "findings") {
    ++*(is_fault(finding) ? &faults : &notes);
    if (is_fault(finding) && faults == 1) first = finding;
    if (is_fault(finding) && !words_hold(ids.s, json_text_in(finding, "id")))
      text_join(&ids, ", ", json_text_in(finding, "id"));
  }
  bool is_clear = !faults && !strcmp(json_text_in(document, "verdict"), "healthy");
  Outline outline = {
      .title = title_of(saved),
      .source = !strcmp(json_text_in(document, "source"), "replayed") ? "replayed from a recording"
                                                                      : "measured",
      .tone = faults     ? TONE_BAD
              : is_clear ? TONE_GOOD
                         : TONE_DOUBT,
      .verdict =
          faults ? text("%d fault%s: %s", faults, plural(faults), ids.s)
                 : text("%s", is_clear ? "No fault" : "No verdict: the job was not seen in full"),
      .reason = text("%s", json_text_in(first, "evidence"))};
  if (notes) text_add(&outline.verdict, "; %d note%s", notes, plural(notes));
  const ProgramView *program = saved->look ? saved->look->program : NULL;
  if (!program || !*program->verdict.s) return outline;
  // As explain prints it. A program that loses time needs work, even if nothing is at fault.
  outline.reason = text("%s.", outline.verdict.s);
  outline.verdict = program->verdict;
  if (program->exit_status > 0)
    text_add(&outline.reason, " The program ended with exit status %d.", program->exit_status);
  if (is_clear && (*program->cure.s || program->exit_status > 0)) outline.tone = TONE_DOUBT;
  return outline;
}

// "process 12, 13 on cn01"
static Text place_of(const json_t *finding) {
  const json_t *pids = json_object_get(finding, "pids"), *hosts = json_object_get(finding, "hosts");
  size_t count = json_array_size(pids), host_count = json_array_size(hosts);
  Text place = text("%zu processes", count), names = {""};
  for (size_t i = 0; count <= MOST_LISTED && i < count; i++)
    text_join(&names, ", ", text("%lld", json_integer_value(json_array_get(pids, i))).s);
  if (*names.s) place = text("process%s %s", count > 1 ? "es" : "", names.s);
  for (size_t i = 0; i < MIN(host_count, MOST_LISTED); i++)
    text_add(&place, "%s%.24s", i ? ", " : " on ",
             json_is_string(json_array_get(hosts, i)) ? json_string_value(json_array_get(hosts, i))
                                                      : "?");
  if (host_count > MOST_LISTED) text_add(&place, " and %zu more", host_count - MOST_LISTED);
  if (*json_text_in(finding, "job_name"))
    text_add(&place, " (%s)", json_text_in(finding, "job_name"));
  return place;
}

static void write_finding(FILE *out, const json_t *finding) {
  html(out, "<div class=\"finding %s\"><h4><b>%s %s</b>, in %s</h4>\n",
       is_fault(finding) ? "bad" : "doubt", is_fault(finding) ? "FAULT" : "NOTE",
       json_text_in(finding, "id"), place_of(finding).s);
  html_statement(out, "EVIDENCE", json_text_in(finding, "evidence"));
  html_statement(out, "CAUSE", json_text_in(finding, "cause"));
  bool has_line = json_true_in(finding, "fix_is_command");
  html_statement(out, "FIX", text("%s%s", json_text_in(finding, "remedy"), has_line ? ":" : ".").s);
  if (has_line)
    html_command(
        out, "",
        finding_line(&(Finding){.fix = json_text_in(finding, "fix"),
                                .lacks_arguments = json_true_in(finding, "fix_needs_arguments")}));
  html(out, "</div>\n");
}

static Text masks_of(const json_t *process) {
  IdSet masks = {0};
  EACH_IN (thread, process, "busy_threads") {
    IdSet mask = {0};
    idset_parse(json_text_in(thread, "allowed"), &mask);
    idset_unite(&masks, &mask);
  }
  return idset_count(&masks) ? idset_text(&masks, 60) : (Text){""};
}

static Text pages_of(const json_t *process) {
  Text pages = {""};
  const char *node;
  json_t *share;
  json_object_foreach (json_object_get(process, "page_share"), node, share)
    if (json_number_value(share) >= 0.05 && json_number_value(share) <= 1)
      text_join(&pages, ", ", text("%s on %s", percent_text(json_number_value(share)).s, node).s);
  return pages;
}

static void write_process(FILE *out, const json_t *process) {
  double waiting = NAN, rank = json_number_in(process, "rank");
  EACH_IN (thread, process, "busy_threads")
    waiting = fmax(waiting, json_number_in(thread, "waiting"));
  html(out, "<tr class=\"%s\"><td class=\"name\">%s<small>pid %s on %s%s%s</small></td>",
       json_true_in(process, "target") && busy_in(process) ? "" : "dim", title_in(process),
       count_in(process, "pid").s, json_text_in(process, "host"),
       isnan(rank) ? "" : text(", rank %.0f", rank).s,
       json_true_in(process, "target") ? "" : ", a neighbour");
  html_figure_cell(out, text("%zu of %s", busy_in(process), count_in(process, "threads").s));
  html(out, "<td>%s</td>", masks_of(process).s);
  html_figure_cell(out, busy_in(process) ? percent_text(waiting) : (Text){""});
  html(out, "<td>%s<small>%s</small></td></tr>\n",
       bytes_text(json_number_in(process, "anonymous_bytes")).s, pages_of(process).s);
}

// The busy ones first.
static void write_processes(FILE *out, const json_t *document) {
  size_t count = json_array_size(json_object_get(document, "processes")), written = 0;
  if (!count) return;
  html(out, "<h3>Processes</h3>\n");
  html_table_begin(
      out, HEADINGS("process", ">busy threads", "their CPUs", ">waiting", "memory, by NUMA node"));
  for (int idle = 0; idle < 2; idle++)
    EACH_IN (process, document, "processes")
      if ((busy_in(process) == 0) == idle && written++ < MOST_ROWS) write_process(out, process);
  html_table_end(out);
  if (count > MOST_ROWS)
    html(out, "<p class=\"remark\">And %zu more, which the JSON lists.</p>\n", count - MOST_ROWS);
}

static void write_jobs(FILE *out, const json_t *document) {
  if (json_array_size(json_object_get(document, "jobs")) < 2) return;
  html(out, "<h3>Jobs</h3>\n");
  html_table_begin(out, HEADINGS("job", "host", "user", ">busy threads", "their CPUs", "verdict"));
  EACH_IN (job, document, "jobs") {
    const char *verdict = json_text_in(job, "verdict");
    html(out, "<tr><td class=\"name\">%s<small>%s</small></td><td>%s</td><td>%s</td>",
         json_text_in(job, "program"), json_text_in(job, "job_name"), json_text_in(job, "host"),
         json_text_in(job, "user"));
    html_figure_cell(out, text("%s of %s", count_in(job, "busy").s, count_in(job, "threads").s));
    html(out, "<td>%s</td><td class=\"%s\">%s</td></tr>\n", json_text_in(job, "cpus"),
         !*verdict                    ? "doubt"
         : strcmp(verdict, "healthy") ? "bad"
                                      : "good",
         *verdict ? verdict : "none");
  }
  html_table_end(out);
}

static void write_gpus(FILE *out, const json_t *document) {
  if (!json_array_size(json_object_get(document, "gpus"))) return;
  html(out, "<h3>GPUs</h3>\n");
  html_table_begin(out, HEADINGS("GPU", ">busy", "", ">memory in use"));
  EACH_IN (gpu, document, "gpus") {
    html(out, "<tr><td>%s: %s<small>%s on %s</small></td>", count_in(gpu, "gpu").s,
         json_text_in(gpu, "name"), json_text_in(gpu, "bus_id"), json_text_in(gpu, "host"));
    html_figure_cell(out, percent_text(json_number_in(gpu, "busy")));
    html_bar_cell(out, &(BarPart){json_number_in(gpu, "busy"), ROLE_FIGURE}, 1);
    html_figure_cell(out, bytes_text(json_number_in(gpu, "used_bytes")));
    html(out, "</tr>\n");
  }
  html_table_end(out);
}

static void write_variables(FILE *out, const json_t *process) {
  json_t *variables = json_object(), *value;
  const char *name;
  json_object_foreach (json_object_get(process, "environment"), name, value)
    if (json_is_string(value) && !is_launcher_bookkeeping(name))
      json_object_set(variables, name, value);
  if (json_object_size(variables)) {
    html(out, "<h3>The environment of %s</h3>\n", title_in(process));
    html_properties(out, variables);
  }
  json_decref(variables);
}

static void write_diagnosis(FILE *out, const Saved *saved) {
  const json_t *document = saved->document;
  const ProgramView *program = saved->look ? saved->look->program : NULL;
  if (program) html_statement(out, "TRY", program->cure.s);
  if (program && program->gain > 1)
    html_statement(
        out, "GAIN",
        text("Fixing that could make the run %s (an estimate).", gain_text(program->gain).s).s);
  html_statements(out, "NOT SEEN", document, "unseen");
  if (*json_text_in(document, "cover"))
    html_command(out, "To see all of the job:", json_text_in(document, "cover"));
  if (saved->look && saved->look->thread_count)
    write_map(out, saved, saved->look, text("The map of %s", saved->machine->name).s);
  EACH_IN (finding, document, "findings") write_finding(out, finding);
  if (program) write_inside(out, saved->machine, program);
  write_history(out, saved);
  write_jobs(out, document);
  write_processes(out, document);
  write_gpus(out, document);
  write_variables(out, busiest_process(document));
}

static void write_commands(FILE *out, const Saved *saved) {
  const char *command = looks_inside(saved) ? "explain" : "doctor";
  const json_t *process = busiest_process(saved->document);
  if (saved->is_recorded)
    write_command_on_files(out, "From the recording:", text("numawhy %s --from", command).s, saved);
  html_command(out,
               "The job's own command is not saved, since its arguments may hold secrets. Put it "
               "after the dashes:",
               text("numawhy %s -- <the command that starts %.80s>", command,
                    process ? title_in(process) : "the job")
                   .s);
}

const Chapter diagnosis_chapter = {outline, write_diagnosis, write_commands};
