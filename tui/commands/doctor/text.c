// The doctor's report, for people.
#include "tui/commands/doctor/report.h"

#include "engine/launch/launchers.h"
#include "engine/reasons/doctor.h"
#include "tui/panels/panel.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_PROCESSES = 9, MOST_LISTED = 8, TABLE_WIDTH = 500 };

static void print_reasons(FILE *out, const Finding *finding, const char *preface) {
  print_wrapped(out, "Evidence", "%s%s", preface, finding->evidence.s);
  print_wrapped(out, "Likely cause", "%s", finding->cause.s);
}

void print_grounds(FILE *out, const Finding *finding, const char *preface) {
  print_reasons(out, finding, preface);
  print_wrapped(out, "Fix", "%s%s", finding->remedy.s, finding->fix ? ":" : ".");
  if (finding->fix) print_line(out, "%*s%s", LABEL_COLUMN, "", finding_line(finding));
}

static void print_place(const Diagnosis *diagnosis, const Finding *finding, const Whose *whose) {
  int pids = finding->pid_count, hosts = (int)json_array_size(whose->hosts),
      count = diagnosis->host_count > 1 ? hosts : pids;
  if (diagnosis->host_count > 1)
    printf("%d process%s on", pids, pids > 1 ? "es" : "");
  else
    printf("process%s", pids > 1 ? "es" : "");
  for (int i = 0; i < MIN(count, MOST_LISTED); i++) {
    fputs(i ? ", " : " ", stdout);
    print_text(stdout, diagnosis->host_count > 1
                           ? json_string_value(json_array_get(whose->hosts, (size_t)i))
                           : text("%d", finding->pids[i]).s);
  }
  if (count > MOST_LISTED) printf(" and %d more", count - MOST_LISTED);
}

static void print_finding(const Request *request, const Diagnosis *diagnosis,
                          const Finding *finding, bool among_jobs) {
  const Whose *whose = &diagnosis->whose[finding - diagnosis->findings.list];
  printf("\n%s %s, in ", finding->fault ? "FAULT" : "NOTE", rule_names[finding->rule]);
  print_place(diagnosis, finding, whose);
  Text owner = text("%s", among_jobs ? whose->title : "");
  if (among_jobs && whose->job) text_join(&owner, ", ", whose->job);
  if (whose->user && (!whose->ours || wants_table(request)))
    text_join(&owner, ", ", text("user %s", whose->user).s);
  print_line(stdout, *owner.s ? " (%s)" : "%s", owner.s);
  const char *preface = json_array_size(whose->hosts) > 1 ? "On the first host: " : "";
  if (!findings_repeat_fix(diagnosis->findings.list, finding)) {
    print_grounds(stdout, finding, preface);
    return;
  }
  print_reasons(stdout, finding, preface);
  print_wrapped(stdout, "Fix", "%s. The command above does that too.", finding->remedy.s);
}

// A job's findings stand together, and the jobs with faults come first.
static void print_findings(const Request *request, const Diagnosis *diagnosis, bool among_jobs) {
  const Finding *list = diagnosis->findings.list, *end = list + diagnosis->findings.count;
  for (const Finding *first = list; first < end; first++) among_jobs |= first->job != list->job;
  for (const Finding *first = list; first < end; first++) {
    const Finding *earlier = list;
    while (earlier->job != first->job) earlier++;
    for (const Finding *finding = first; earlier == first && finding < end; finding++)
      if (finding->job == first->job) print_finding(request, diagnosis, finding, among_jobs);
  }
}

void report_print_findings(const Request *request, const Diagnosis *diagnosis) {
  print_findings(request, diagnosis, false);
}

static void print_panel(const Request *request, const Diagnosis *diagnosis, const Panel *panel,
                        const Snapshot *snapshot, int most_rows) {
  Scene scene = {diagnosis->machine, snapshot, .trial = snapshot->trial};
  Canvas canvas = canvas_create(TABLE_WIDTH, panel->height(&scene, TABLE_WIDTH, most_rows));
  panel->draw(&scene, canvas_area(&canvas));
  putchar('\n');
  print_canvas(request, &canvas);
}

static void print_variables(const char *environment) {
  TextStream settings;
  text_open(&settings);
  for (const char *line = environment, *end; line && (end = strchr(line, '\n')); line = end + 1)
    if (!is_launcher_bookkeeping(text("%.*s", (int)strcspn(line, "=\n"), line).s))
      fprintf(settings.file, "%.*s ", (int)(end - line), line);
  if (*text_close(&settings)) print_wrapped(stdout, "with", "%s", settings.string);
  free(settings.string);
}

// One job with its neighbours, and without whatever else is idle. The caller frees it.
static Snapshot *part_of(const Diagnosis *diagnosis, const JobView *job) {
  const Snapshot *whole = diagnosis->snapshot;
  Snapshot *part =
      snapshot_blank(diagnosis->machine, whole, whole->process_count, whole->thread_count);
  EACH_PROCESS (process, whole)
    if (!process->target || process->job == job->number)
      snapshot_append(diagnosis->machine, part, whole, process);
  return part;
}

static Text summary_of(const Diagnosis *diagnosis, const Jobs *jobs) {
  if (diagnosis->host_count > 1)
    return text("%d hosts; one of them is shown:", diagnosis->host_count);
  if (jobs->active != 1) {
    Text summary = jobs->active ? text("%d jobs: ", jobs->active) : (Text){""};
    text_add(&summary, "%s", job_summary(diagnosis->snapshot).s);
    return summary;
  }
  Snapshot *part = part_of(diagnosis, jobs->list);
  Text summary = job_summary(part);
  snapshot_free(part);
  return summary;
}

void report_print_verdict(const Diagnosis *diagnosis, FILE *out) {
  Text verdict = text("no verdict"), summary = {""};
  if (diagnosis->snapshot) {
    Jobs jobs = snapshot_jobs(diagnosis->snapshot);
    verdict = judgement_text(&diagnosis->judgement, diagnosis->snapshot);
    summary = summary_of(diagnosis, &jobs);
    if (diagnosis->host_count == 1 && (jobs.count == 1 || jobs.active == 1)) {
      const ProcessView *process = jobs.list->busiest;
      Text owner = process_owner(process, process->user != user_name(getuid()));
      if (*owner.s)
        summary = text("%c%s: %s", toupper((unsigned char)*owner.s), owner.s + 1, summary.s);
    }
    free(jobs.list);
  }
  print_line(out, "numawhy %s%s: %s.%s%s", inquiry_command(diagnosis->inquiry),
             diagnosis->inquiry.subject == OF_RECORDINGS ? ", from a recording" : "", verdict.s,
             *summary.s ? " " : "", summary.s);
}

void report_print_unseen(const Diagnosis *diagnosis, FILE *out) {
  for (int i = 0; i < diagnosis->unseen.count; i++) {
    int column = fprintf(out, "Not seen:");
    print_words(out, column, column + 1, PAGE_WIDTH, diagnosis->unseen.lines[i].s);
  }
  if (!diagnosis->cover) return;
  const char *how =
      !diagnosis->inquiry.looks_inside
          ? "To see all of the job, run one doctor on each of its nodes:"
      : strstr(diagnosis->cover, "--record")
          ? "To see all of the job, record each rank, and give the files to numawhy explain --from:"
          : "To see all of the job, run explain on each of its nodes:";
  print_paragraph(out, text("%s", how));
  print_line(out, "  %s", diagnosis->cover);
}

// The doctor's own affinity mask says nothing about the job.
void report_print_machine(const Diagnosis *diagnosis) {
  Machine machine = *diagnosis->machine;
  machine.usable = snapshot_allocation(&machine, diagnosis->snapshot);
  print_machine(&machine);
}

static void print_host(const Request *request, const Diagnosis *diagnosis, const Jobs *jobs) {
  report_print_machine(diagnosis);
  putchar('\n');
  print_map(request, diagnosis->machine, diagnosis->snapshot);
  bool table = wants_table(request) || (jobs->count > 1 && jobs->active != 1);
  if (table) print_panel(request, diagnosis, &jobs_panel, diagnosis->snapshot, jobs->count + 2);
  if (table || !jobs->count) return;
  Snapshot *part = part_of(diagnosis, jobs->list);
  print_panel(request, diagnosis, &processes_panel, part, MOST_PROCESSES + 1);
  print_variables(jobs->list->busiest->environment);
  snapshot_free(part);
  int others = 0;
  for (int i = 1; i < jobs->count; i++) others += jobs->list[i].processes;
  if (others)
    printf("  Apart from this job, %d process%s idle.\n", others, others > 1 ? "es are" : " is");
}

void report_print_text(const Request *request, const Diagnosis *diagnosis) {
  // A batch job's log gets one line from each healthy node.
  bool brief = !diagnosis->snapshot ||
               (request->program && !request->given[OPTION_OUT] && !diagnosis->findings.count);
  bool unseen_first =
      brief || (!diagnosis->judgement.faults && !is_all_clear(&diagnosis->judgement));
  report_print_verdict(diagnosis, stdout);
  if (unseen_first) report_print_unseen(diagnosis, stdout);
  if (brief) return;
  if (unseen_first) putchar('\n');
  Jobs jobs = snapshot_jobs(diagnosis->snapshot);
  print_host(request, diagnosis, &jobs);
  report_print_gpus(diagnosis);
  print_findings(request, diagnosis, jobs.active > 1 || wants_table(request));
  free(jobs.list);
  if (unseen_first || !diagnosis->unseen.count) return;
  putchar('\n');
  report_print_unseen(diagnosis, stdout);
}
