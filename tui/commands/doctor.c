#include "tui/commands/child.h"
#include "tui/commands/doctor_report.h"

#include "engine/base/file.h"
#include "engine/studies/examination.h"
#include "tui/display/glyphs.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// Makes --out the standard output.
static bool redirect(const Request *request, const Machine *machine, int pid, Error *error) {
  if (!request->given[OPTION_OUT]) return true;
  const char *path = request_path(request, OPTION_OUT, machine, pid, error);
  FILE *file = path ? file_create(path, request->given[OPTION_FORCE], &(bool){false}, error) : NULL;
  if (!file) return false;
  file_empty(file);
  dup2(fileno(file), STDOUT_FILENO);
  fclose(file);
  return true;
}

// Makes both files or neither, so that a refusal leaves nothing in the way of the next attempt.
static bool open_files(const Request *request, const Machine *machine, int pid, Recorder **recorder,
                       Error *error) {
  if (!request_recorder(request, machine, pid, recorder, error)) return false;
  if (redirect(request, machine, pid, error)) return true;
  if (*recorder && !request->given[OPTION_FORCE])
    unlink(request_path(request, OPTION_RECORD, machine, pid, error));
  recorder_close(*recorder, error);
  return false;
}

static int examine_processes(const Request *request, const Machine *machine, Error *error) {
  Targets targets;
  Notes missing = {0};
  request_targets(request, &targets, &missing);
  if (!targets_named(&targets)) {
    error_set(error, "%s", missing.lines[0].s);
    return EXIT_UNSEEN;
  }
  Recorder *recorder;
  if (!open_files(request, machine, getpid(), &recorder, error)) return EXIT_REFUSED;
  Patient patient = {machine, examine(machine, &targets, recorder, NULL, NULL)};
  int status = print_report(request, &patient, 1, &missing) ? EXIT_FAULT
               : missing.count || !patient.snapshot         ? EXIT_UNSEEN
                                                            : EXIT_SUCCESS;
  snapshot_free(patient.snapshot);
  return recorder_close(recorder, error) ? status : EXIT_REFUSED;
}

static int examine_program(const Request *request, const Machine *machine, Error *error) {
  Child child = {0};
  if (!child_create(&child, request->program, error)) return EXIT_REFUSED;
  // The streams are the program's. Our copies must not keep a pipe open when it closes its own.
  close(STDIN_FILENO);
  dup2(STDERR_FILENO, STDOUT_FILENO);
  Recorder *recorder;
  Targets targets = {.our_children = true};
  bool ready = open_files(request, machine, child.pid, &recorder, error);
  child_release(&child, ready);
  if (!ready) return EXIT_REFUSED;
  Patient patient = {machine, examine(machine, &targets, recorder, child_wait, &child)};
  print_report(request, &patient, 1, &(Notes){0});
  snapshot_free(patient.snapshot);
  // The exit status is the program's, so our own troubles can only be mentioned.
  Error trouble;
  if (!recorder_close(recorder, &trouble)) print_line(stderr, "numawhy: %s", trouble.text);
  if (fflush(stdout))
    print_line(stderr, "numawhy: the report could not be written: %s", strerror(errno));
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
  if (count && redirect(request, patients->machine, getpid(), error)) {
    error->text[0] = '\0';
    status = print_report(request, patients, count, &unseen) ? EXIT_FAULT
             : judged && !incomplete                         ? EXIT_SUCCESS
                                                             : EXIT_UNSEEN;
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
