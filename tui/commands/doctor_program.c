#include "tui/commands/doctor_program.h"

#include "engine/machine/source.h"
#include "engine/studies/examination.h"
#include "tui/commands/doctor_files.h"
#include "tui/commands/doctor_report.h"
#include "tui/commands/ending.h"
#include "tui/commands/turn.h"
#include "tui/display/glyphs.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const OptionId file_options[] = {OPTION_RECORD, OPTION_OUT};

static bool is_regular_file(const char *path) {
  struct stat status;
  return path && !lstat(path, &status) && S_ISREG(status.st_mode);
}

static bool differs_by_rank(const char *pattern) {
  for (const char *at = pattern; (at = strchr(at, '%')) && at[1]; at += 2)
    if (at[1] == 'r' || at[1] == 'p') return true;
  return false;
}

// A doctor that takes over must not write to the files of the one before it.
static Request with_own_files(Request request) {
  for (int i = 0; i < COUNT_OF(file_options); i++) {
    const char *pattern = request.given[file_options[i]];
    if (!pattern || differs_by_rank(pattern)) continue;
    if (!access(pattern, F_OK) && !is_regular_file(pattern)) continue; // a device or a pipe
    const char *dot = strrchr(basename(pattern), '.');
    int stem = (int)(dot ? (size_t)(dot - pattern) : strlen(pattern));
    char *own;
    if (asprintf(&own, "%.*s-from-rank-%%r%s", stem, pattern, pattern + stem) < 0) out_of_memory();
    request.given[file_options[i]] = text_intern(own);
    free(own);
  }
  return request;
}

static void remove_file(const Request *request, OptionId option, int pid) {
  const char *path =
      request->given[option] ? request_path(request, option, NULL, pid, &(Error){""}) : NULL;
  if (is_regular_file(path)) unlink(path);
}

// What this rank wrote in an earlier run would pass for a part of this one.
static void remove_stale_files(const Request *request, int pid) {
  Request own = with_own_files(*request);
  for (int i = 0; i < COUNT_OF(file_options); i++) remove_file(&own, file_options[i], pid);
}

static void mention(const Error *trouble, const char *outcome) {
  print_line(stderr, "numawhy: %s%s", trouble->text, outcome);
}

typedef struct {
  const Request *request;
  const Machine *machine;
  Snapshot *snapshot;
} Examined;

static void print_examined(const void *context) {
  const Examined *examined = context;
  print_report(examined->request, examined->machine, examined->snapshot, &(Notes){0});
}

static void deliver(const Examined *examined, const Files *files) {
  if (files->report)
    print_or_rescue(examined->request, print_examined, examined);
  else
    print_examined(examined);
  files_remove_if_unwritten(files);
  Error trouble;
  if (!output_was_written(&trouble)) mention(&trouble, "");
}

// All that the helper does.
static void look_after(const Request *request, Child *child, int supervisor, Turn turn) {
  Error trouble;
  for (const char *const *variable = topology_variables; *variable; variable++)
    unsetenv(*variable); // it is meant for the program
  Machine *machine = machine_discover(&trouble);
  if (!machine) {
    mention(&trouble, ". The command runs without the doctor");
    return;
  }
  Files files = {0};
  if (!request_recorder(request, machine, child->pid, &files.recorder, &trouble))
    mention(&trouble, ". The command runs without a recording");
  if (!files_open_report(request, machine, child->pid, &files, &trouble))
    mention(&trouble, ". The report goes to stderr instead");
  files_redirect(&files);
  Targets targets = {.supervisor = supervisor, .our_step = turn != TURN_ALONE};
  Examined examined = {request, machine,
                       examine(machine, &targets, files.recorder, child_sleep_beside, child)};
  bool nothing_to_add = turn == TURN_LATER && !examined.snapshot;
  if (nothing_to_add && files.recorder) remove_file(request, OPTION_RECORD, child->pid);
  if (nothing_to_add && files.report) remove_file(request, OPTION_OUT, child->pid);
  if (!nothing_to_add) deliver(&examined, &files);
  if (!recorder_close(files.recorder, &trouble)) mention(&trouble, "");
}

int examine_program(const Request *request) {
  Child child;
  int supervisor = getpid();
  if (!child_start(&child, request->program)) return child_finish(&child);
  if (request->given[OPTION_FORCE] && turn_may_be_anothers())
    remove_stale_files(request, child.pid);
  Turn turn = turn_await(&child);
  if (turn != TURN_NEVER && !child_fork_helper(&child)) {
    Request own = turn == TURN_LATER ? with_own_files(*request) : *request;
    look_after(&own, &child, supervisor, turn);
    _exit(EXIT_SUCCESS);
  }
  return child_finish(&child);
}
