#include "tui/commands/doctor_program.h"

#include "engine/studies/examination.h"
#include "tui/commands/child.h"
#include "tui/commands/doctor_files.h"
#include "tui/commands/doctor_report.h"
#include "tui/commands/ending.h"
#include "tui/display/glyphs.h"

#include <unistd.h>

typedef struct {
  const Request *request;
  const Machine *machine;
  Snapshot *snapshot;
} Examined;

static void print_examined(const void *context) {
  const Examined *examined = context;
  print_report(examined->request, examined->machine, examined->snapshot, &(Notes){0});
}

int examine_program(const Request *request, const Machine *machine, Error *error) {
  Child child = {0};
  if (!child_create(&child, request->program, error)) return EXIT_REFUSED;
  // The streams are the program's. Our copies must not keep a pipe open when it closes its own.
  close(STDIN_FILENO);
  dup2(STDERR_FILENO, STDOUT_FILENO);
  Files files;
  Targets targets = {.supervisor = getpid()};
  bool ready = files_open(request, machine, child.pid, &files, error);
  if (!child_release(&child, ready)) {
    if (!ready) return EXIT_REFUSED;
    files_abandon(&files);
    return child_status(&child);
  }
  files_redirect(&files);
  Examined examined = {request, machine,
                       examine(machine, &targets, files.recorder, child_wait, &child)};
  if (files.report)
    print_or_rescue(request, print_examined, &examined);
  else
    print_examined(&examined);
  files_remove_if_unwritten(&files);
  snapshot_free(examined.snapshot);
  // The exit status is the program's, so our own troubles can only be mentioned.
  Error trouble;
  if (!recorder_close(files.recorder, &trouble)) print_line(stderr, "numawhy: %s", trouble.text);
  if (!output_was_written(&trouble)) print_line(stderr, "numawhy: %s", trouble.text);
  return child_status(&child);
}
