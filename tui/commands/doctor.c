#include "tui/commands/doctor_files.h"
#include "tui/commands/doctor_program.h"
#include "tui/commands/doctor_report.h"

#include "engine/studies/examination.h"
#include "engine/studies/merge.h"
#include "tui/display/glyphs.h"
#include "tui/display/signals.h"

#include <stdlib.h>
#include <unistd.h>

static int examine_processes(const Request *request, const Machine *machine, Error *error) {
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
  Snapshot *snapshot = examine(machine, &targets, files.recorder, NULL, NULL);
  int status = print_report(request, machine, snapshot, &missing);
  files_remove_if_unwritten(&files);
  snapshot_free(snapshot);
  free(targets.roots);
  return recorder_close(files.recorder, error) ? status : EXIT_REFUSED;
}

static void host_free(const Host *host) {
  snapshot_free(host->snapshot);
  machine_free(host->machine);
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
  Report report = report_begin(request);
  do {
    bool kept = report_add(&report, host.machine, host.snapshot);
    host_free(kept ? &shown : &host);
    if (kept) shown = host;
  } while (merge_next(merge, &host));
  int status = report_end(&report, merge_close(merge, &unseen), &unseen);
  files_remove_if_unwritten(&files);
  host_free(&shown);
  return status;
}

static int doctor(const Request *request, const Machine *machine, Error *error) {
  if (!request_check_choice(request, error)) return EXIT_REFUSED;
  if (request->program && (request->operand_count || !*request->program))
    error_set(error,
              "doctor takes either processes, or --from and recordings, or -- and a command");
  else if (request->given[OPTION_FROM] && request->given[OPTION_RECORD])
    error_set(error, "--from reads recordings, so it takes no --record");
  else if (request->given[OPTION_FROM])
    return examine_files(request, error);
  else
    return request->program ? examine_program(request) : examine_processes(request, machine, error);
  return EXIT_REFUSED;
}

const Command doctor_command = {
    "doctor",
    "doctor [OPTIONS] [PID or NAME]... | --job ID | --user NAME | --all | -- COMMAND... | --from "
    "FILE...",
    "Says what is wrong with a job's placement, and how to fix it. With no argument, each of yours",
    1U << OPTION_FORMAT | 1U << OPTION_FROM | 1U << OPTION_OUT | CHOOSES_JOBS | RECORDS,
    doctor,
    TAKES_PROCESSES};
