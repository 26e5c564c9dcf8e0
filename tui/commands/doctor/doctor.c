#include "tui/commands/doctor/program.h"
#include "tui/commands/doctor/report.h"
#include "tui/commands/files.h"

#include "engine/studies/examination.h"
#include "engine/studies/merge.h"
#include "tui/display/glyphs.h"
#include "tui/display/signals.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { SAMPLING_SECONDS = 10 };

// Until the time is up, or a signal asks for the end.
static bool sample_until(void *deadline, double seconds) {
  double end = fmin(clock_now() + seconds, *(double *)deadline);
  if (clock_now() >= end) return false;
  for (double left; !signals_pending() && (left = end - clock_now()) > 0;)
    usleep((useconds_t)(1e6 * fmin(left, 0.1)));
  return !signals_pending();
}

static Snapshot *examine_running(const Request *request, const Machine *machine,
                                 Examination examination, double seconds) {
  double deadline = clock_now() + seconds;
  if (request->looks_inside) {
    examination.wait = sample_until;
    examination.context = &deadline;
    examination.sampler = sampler_for_running(machine);
    print_progress(text("Sampling for %g s. Ctrl-C ends it early.", seconds).s);
  }
  Snapshot *snapshot = examine(machine, &examination);
  if (request->looks_inside) print_progress("");
  sampler_free(examination.sampler);
  return snapshot;
}

static int examine_processes(const Request *request, const Machine *machine, Error *error) {
  double seconds = SAMPLING_SECONDS;
  if (!request_seconds(request, OPTION_TIME, 1, 1e7, &seconds, error)) return EXIT_REFUSED;
  Notes missing = {0}, hints = {0};
  Targets targets = request_targets(request, &missing, &hints);
  for (int i = 0; i < hints.count; i++) print_line(stderr, "numawhy: %s.", hints.lines[i].s);
  if (!targets_named(&targets)) {
    error_set(error, "%s", missing.lines[0].s);
    return EXIT_UNSEEN;
  }
  Files files;
  signals_defer(); // the verdict takes only a moment
  if (!files_open(request, machine, getpid(), &files, error)) {
    free(targets.roots);
    return EXIT_REFUSED;
  }
  files_redirect(&files);
  Snapshot *snapshot =
      examine_running(request, machine, (Examination){&targets, files.recorder}, seconds);
  int status = print_report(request, machine, snapshot, &missing);
  files_remove_if_unwritten(&files);
  snapshot_free(snapshot);
  free(targets.roots);
  return recorder_close(files.recorder, error) ? status : EXIT_REFUSED;
}

static int examine_files(const Request *request, Error *error) {
  Merge *merge = merge_open(request->operands, request->operand_count, error);
  if (!merge) return EXIT_REFUSED;
  Host host = {0}, shown = {0};
  Notes unseen = {0};
  Files files;
  if (!merge_next(merge, &host) || !files_open(request, host.machine, getpid(), &files, error)) {
    merge_close(merge, &unseen);
    if (!host.machine && unseen.count) error_set(error, "%s", unseen.lines[0].s);
    host_free(&host);
    return EXIT_REFUSED;
  }
  files_redirect(&files);
  error->text[0] = '\0';
  Diagnosis diagnosis = report_begin(request);
  do {
    bool kept = report_add(request, &diagnosis, host.machine, host.snapshot);
    host_free(kept ? &shown : &host);
    if (kept) shown = host;
  } while (merge_next(merge, &host));
  int status = report_end(request, &diagnosis, merge_close(merge, &unseen), &unseen);
  files_remove_if_unwritten(&files);
  host_free(&shown);
  return status;
}

static int doctor(const Request *request, const Machine *machine, Error *error) {
  if (!request_check_choice(request, error)) return EXIT_REFUSED;
  if (request->program && (request->operand_count || !*request->program))
    error_set(error, "%s takes either processes, or --from and recordings, or -- and a command",
              request->looks_inside ? "explain" : "doctor");
  else if (request->given[OPTION_FROM] && request->given[OPTION_RECORD])
    error_set(error, "--from reads recordings, so it takes no --record");
  else if (request->given[OPTION_FROM])
    return examine_files(request, error);
  else
    return request->program ? examine_program(request, error)
                            : examine_processes(request, machine, error);
  return EXIT_REFUSED;
}

static int explain(const Request *request, const Machine *machine, Error *error) {
  const char *sampler = request->given[OPTION_SAMPLER] ? request->given[OPTION_SAMPLER] : "auto";
  Request own = *request;
  while (sampler_names[own.sampler] &&
         strcmp(sampler, own.sampler ? sampler_names[own.sampler] : "auto") != 0)
    own.sampler++;
  if (!sampler_names[own.sampler])
    error_set(error, "--sampler %s: expected auto, perf or preload", sampler);
  else if (!request->program && !request->operand_count && !request->given[OPTION_JOB])
    error_set(error, "explain needs a program, as in 'numawhy explain -- ./solver input'; or a "
                     "pid, --job or --from");
  else if (own.sampler == SAMPLER_PRELOAD && !request->program)
    error_set(
        error,
        "--sampler preload: a library can be preloaded only into a program that explain starts");
  else if (request->given[OPTION_TIME] && (request->program || request->given[OPTION_FROM]))
    error_set(
        error,
        "--time is for a job that is already running. Otherwise explain samples the whole run");
  else if (request->given[OPTION_OUT] && request->given[OPTION_RECORD] &&
           !strcmp(request->given[OPTION_OUT], request->given[OPTION_RECORD]))
    error_set(error, "--out and --record name the same file");
  else
    return doctor(&own, machine, error);
  return EXIT_REFUSED;
}

const Command explain_command = {
    .name = "explain",
    .summary = "Shows where the time goes: hot functions and their arrays",
    .details = "If it starts the program, it exits with the program's status.",
    .group = FOR_USERS,
    .usages = {"[OPTIONS] -- PROGRAM...", "[OPTIONS] PID or NAME...", "[OPTIONS] --job ID",
               "[OPTIONS] --from FILE..."},
    .examples = {{"explain -- ./solver input", "run it, and then print one page"},
                 {"explain --time 5s solver", "a program that is already running"},
                 {"explain --job 4711", "a scheduler's job on this node"},
                 {"explain --from job.jsonl", "a recording made with --record"}},
    .statuses = {[EXIT_SUCCESS] = "No fault",
                 [EXIT_FAULT] = "A fault was found",
                 [EXIT_UNSEEN] =
                     "No fault was found, but a part of the job could not be seen or judged"},
    .options = {[OPTION_FORMAT] = true,
                [OPTION_FROM] = true,
                [OPTION_OUT] = true,
                [OPTION_JOB] = true,
                [OPTION_SAMPLER] = true,
                [OPTION_TIME] = true,
                [OPTION_RECORD] = true,
                [OPTION_FORCE] = true},
    .run = explain,
    .operands = TAKES_PROCESSES,
};

const Command doctor_command = {
    .name = "doctor",
    .summary = "Says what is wrong with a job's placement, and how to fix it",
    .details = "If it starts the program, it exits with the program's status.",
    .group = FOR_USERS,
    .usages = {"[OPTIONS] [PID or NAME]...", "[OPTIONS] --job ID | --user NAME | --all",
               "[OPTIONS] -- PROGRAM...", "[OPTIONS] --from FILE..."},
    .examples = {{"doctor", "each of your jobs on this node"},
                 {"doctor solver", "a program, by its name or pid"},
                 {"doctor --job 4711", "a scheduler's job"},
                 {"doctor -- ./solver input", "run it, and report when it ends"},
                 {"doctor --all", "everyone's jobs, as a table"}},
    .statuses = {[EXIT_SUCCESS] = "No fault",
                 [EXIT_FAULT] = "A fault was found",
                 [EXIT_UNSEEN] =
                     "No fault was found, but a part of the job could not be seen or judged"},
    .options = {[OPTION_FORMAT] = true,
                [OPTION_FROM] = true,
                [OPTION_OUT] = true,
                [OPTION_JOB] = true,
                [OPTION_USER] = true,
                [OPTION_ALL] = true,
                [OPTION_RECORD] = true,
                [OPTION_FORCE] = true},
    .run = doctor,
    .operands = TAKES_PROCESSES,
};
