#include "tui/commands/child.h"
#include "tui/commands/doctor_report.h"
#include "tui/commands/ending.h"

#include "engine/base/file.h"
#include "engine/studies/examination.h"
#include "tui/display/glyphs.h"
#include "tui/display/signals.h"

#include <stdlib.h>
#include <unistd.h>

// What --record and --out name.
typedef struct {
  Recorder *recorder;
  FILE *report;
  const char *report_path;
  bool report_is_new;
} Files;

// Opens both or neither, so that a refusal leaves nothing in the way of the next attempt.
static bool open_files(const Request *request, const Machine *machine, int pid, Files *files,
                       Error *error) {
  *files = (Files){0};
  if (!request_recorder(request, machine, pid, &files->recorder, error)) return false;
  if (!request->given[OPTION_OUT]) return true;
  files->report_path = request_path(request, OPTION_OUT, machine, pid, error);
  if (files->report_path)
    files->report =
        file_create(files->report_path, request->given[OPTION_FORCE], &files->report_is_new, error);
  if (!files->report) recorder_abandon(files->recorder);
  return files->report;
}

static void abandon_files(const Files *files) {
  recorder_abandon(files->recorder);
  if (files->report) fclose(files->report);
  if (files->report_is_new) unlink(files->report_path);
}

// Makes --out the standard output.
static void redirect(const Files *files) {
  if (!files->report) return;
  file_empty(files->report);
  dup2(fileno(files->report), STDOUT_FILENO);
  fclose(files->report);
}

// Half a report would pass for a whole one, and block the next attempt.
static void remove_if_unwritten(const Files *files) {
  if (files->report_is_new && !output_was_written(&(Error){""})) unlink(files->report_path);
}

static int examine_processes(const Request *request, const Machine *machine, Error *error) {
  Targets targets;
  Notes missing = {0};
  request_targets(request, &targets, &missing);
  if (!targets_named(&targets)) {
    error_set(error, "%s", missing.lines[0].s);
    return EXIT_UNSEEN;
  }
  Files files;
  signals_defer(); // the verdict takes only a moment
  if (!open_files(request, machine, getpid(), &files, error)) return EXIT_REFUSED;
  redirect(&files);
  Patient patient = {machine, examine(machine, &targets, files.recorder, NULL, NULL)};
  int status = print_report(request, &patient, 1, &missing) ? EXIT_FAULT
               : missing.count || !patient.snapshot         ? EXIT_UNSEEN
                                                            : EXIT_SUCCESS;
  remove_if_unwritten(&files);
  snapshot_free(patient.snapshot);
  return recorder_close(files.recorder, error) ? status : EXIT_REFUSED;
}

typedef struct {
  const Request *request;
  Patient patient;
} Examined;

static void print_examined(const void *context) {
  const Examined *examined = context;
  print_report(examined->request, &examined->patient, 1, &(Notes){0});
}

static int examine_program(const Request *request, const Machine *machine, Error *error) {
  Child child = {0};
  if (!child_create(&child, request->program, error)) return EXIT_REFUSED;
  // The streams are the program's. Our copies must not keep a pipe open when it closes its own.
  close(STDIN_FILENO);
  dup2(STDERR_FILENO, STDOUT_FILENO);
  Files files;
  Targets targets = {.our_children = true};
  bool ready = open_files(request, machine, child.pid, &files, error);
  if (!child_release(&child, ready)) {
    if (!ready) return EXIT_REFUSED;
    abandon_files(&files);
    return child_status(&child);
  }
  redirect(&files);
  Examined examined = {request,
                       {machine, examine(machine, &targets, files.recorder, child_wait, &child)}};
  if (files.report)
    print_or_rescue(request, print_examined, &examined);
  else
    print_examined(&examined);
  remove_if_unwritten(&files);
  snapshot_free(examined.patient.snapshot);
  // The exit status is the program's, so our own troubles can only be mentioned.
  Error trouble;
  if (!recorder_close(files.recorder, &trouble)) print_line(stderr, "numawhy: %s", trouble.text);
  if (!output_was_written(&trouble)) print_line(stderr, "numawhy: %s", trouble.text);
  return child_status(&child);
}

static int examine_files(const Request *request, Error *error) {
  Host *hosts = allocate(request->operand_count, sizeof *hosts);
  Patient *patients = allocate(request->operand_count, sizeof *patients);
  Notes unseen = {0};
  bool incomplete, judged = true;
  int count = examine_recordings(request->operands, request->operand_count, hosts, &unseen,
                                 &incomplete, error),
      status = EXIT_REFUSED;
  for (int i = 0; i < count; i++) {
    patients[i] = (Patient){recording_machine(hosts[i].recording), hosts[i].snapshot};
    judged &= hosts[i].snapshot != NULL;
  }
  Files files;
  if (count && open_files(request, patients->machine, getpid(), &files, error)) {
    redirect(&files);
    error->text[0] = '\0';
    status = print_report(request, patients, count, &unseen) ? EXIT_FAULT
             : judged && !incomplete                         ? EXIT_SUCCESS
                                                             : EXIT_UNSEEN;
    remove_if_unwritten(&files);
  }
  for (int i = 0; i < count; i++) {
    snapshot_free(hosts[i].snapshot);
    recording_close(hosts[i].recording);
  }
  free(hosts);
  free(patients);
  return status;
}

static int doctor(const Request *request, const Machine *machine, Error *error) {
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
    "doctor [OPTIONS] [PID or NAME]... | -- COMMAND... | --from FILE...",
    "Says what is wrong with a job's placement, and how to mend it. With no argument, all of yours",
    1U << OPTION_FORMAT | 1U << OPTION_FROM | 1U << OPTION_OUT | RECORDS,
    doctor,
    TAKES_PROCESSES};
