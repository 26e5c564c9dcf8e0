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
  Patient patient = {machine, examine(machine, &targets, files.recorder, NULL, NULL)};
  int status = print_report(request, &patient, 1, &missing) ? EXIT_FAULT
               : missing.count || !patient.snapshot         ? EXIT_UNSEEN
                                                            : EXIT_SUCCESS;
  files_remove_if_unwritten(&files);
  snapshot_free(patient.snapshot);
  free(targets.roots);
  return recorder_close(files.recorder, error) ? status : EXIT_REFUSED;
}

static int examine_files(const Request *request, Error *error) {
  Merge *merge = merge_open(request->operands, request->operand_count, error);
  if (!merge) return EXIT_REFUSED;
  Host *hosts = allocate(request->operand_count, sizeof *hosts);
  Patient *patients = allocate(request->operand_count, sizeof *patients);
  Notes unseen = {0};
  bool judged = true;
  int count = 0, status = EXIT_REFUSED;
  for (; merge_next(merge, &hosts[count]); count++) {
    patients[count] = (Patient){hosts[count].machine, hosts[count].snapshot};
    judged &= hosts[count].snapshot && !gaps_forbid_all_clear(hosts[count].snapshot->gaps);
  }
  bool incomplete = merge_close(merge, &unseen);
  Files files;
  if (count && files_open(request, patients->machine, getpid(), &files, error)) {
    files_redirect(&files);
    error->text[0] = '\0';
    status = print_report(request, patients, count, &unseen) ? EXIT_FAULT
             : judged && !incomplete                         ? EXIT_SUCCESS
                                                             : EXIT_UNSEEN;
    files_remove_if_unwritten(&files);
  }
  for (int i = 0; i < count; i++) {
    snapshot_free(hosts[i].snapshot);
    machine_free(hosts[i].machine);
  }
  free(hosts);
  free(patients);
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
    return (request->program ? examine_program : examine_processes)(request, machine, error);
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
