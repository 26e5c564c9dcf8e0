#include "tui/commands/doctor/program.h"

#include "engine/launch/launchers.h"
#include "engine/machine/source.h"
#include "engine/snapshot/profile_file.h"
#include "engine/studies/examination.h"
#include "tui/commands/doctor/report.h"
#include "tui/commands/doctor/turn.h"
#include "tui/commands/ending.h"
#include "tui/commands/files.h"
#include "tui/display/glyphs.h"

#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

enum { READINESS_SECONDS = 20 };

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

static Machine *find_machine(const Request *request) {
  Error trouble;
  for (const char *const *variable = topology_variables; *variable; variable++)
    unsetenv(*variable);                  // it is meant for the program
  setenv("HWLOC_PLUGINS_PATH", "", true); // loading them would keep the program waiting
  symbols_stay_on_this_host();
  Machine *machine = machine_discover(&trouble);
  if (!machine)
    mention(&trouble, request->looks_inside ? ". The command runs unsampled"
                                            : ". The command runs without the doctor");
  if (machine && request->looks_inside) machine->profile = profile_from_cache(machine);
  return machine;
}

static void look_after(const Request *request, const Machine *machine, Child *child, Turn turn,
                       Sampler *sampler) {
  Error trouble;
  Files files = {0};
  if (!request_recorder(request, machine, child->pid, &files.recorder, &trouble))
    mention(&trouble, ". The command runs without a recording");
  if (!files_open_report(request, machine, child->pid, &files, &trouble))
    mention(&trouble, ". The report goes to stderr instead");
  files_redirect(&files);
  Targets targets = {.supervisor = child->supervisor, .our_step = turn != TURN_ALONE};
  Examination examination = {&targets, files.recorder, child_sleep_beside,
                             child,    sampler,        &child->totals};
  Examined examined = {request, machine, examine(machine, &examination)};
  bool nothing_to_add = turn == TURN_LATER && !examined.snapshot;
  if (nothing_to_add && files.recorder) remove_file(request, OPTION_RECORD, child->pid);
  if (nothing_to_add && files.report) remove_file(request, OPTION_OUT, child->pid);
  // A page from each of many ranks would bury the job's own output.
  bool left_to_rank_0 = sampler && !files.report && request->format == FORMAT_TEXT &&
                        launcher_rank(environment_own()) > 0;
  if (!nothing_to_add && !left_to_rank_0) deliver(&examined, &files);
  if (!recorder_close(files.recorder, &trouble)) mention(&trouble, "");
}

static int doctor_program(const Request *request) {
  Child child;
  child_prepare(&child, request->program, NULL);
  if (!child_admit(&child, false)) return child_finish(&child);
  if (request->given[OPTION_FORCE] && turn_may_be_anothers())
    remove_stale_files(request, child.pid);
  Turn turn = turn_await(&child);
  if (turn != TURN_NEVER && !child_fork_helper(&child)) {
    Request own = turn == TURN_LATER ? with_own_files(*request) : *request;
    Machine *machine = find_machine(request);
    if (machine) look_after(&own, machine, &child, turn, NULL);
    _exit(EXIT_SUCCESS);
  }
  return child_finish(&child);
}

// What the helper tells before the program may start.
typedef struct {
  SamplerKind sampler;
  Error refusal; // of the one that the user has asked for
} Readiness;

static void sample_program(const Request *request, Child *child, const Preload *preload) {
  Readiness readiness = {0};
  Machine *machine = find_machine(request);
  Error trouble = {""};
  Sampler *sampler =
      machine ? sampler_for_program(machine, child->pid, request->sampler, preload, &trouble)
              : NULL;
  readiness.sampler = sampler_kind(sampler);
  if (request->sampler) readiness.refusal = trouble;
  if (machine && !sampler && !request->sampler) mention(&trouble, ". The command runs unsampled");
  bool started = false;
  send(child->helper.socket, &readiness, sizeof readiness, MSG_NOSIGNAL);
  recv(child->helper.socket, &started, sizeof started, 0);
  // Several ranks must not write to one file.
  Request own = launcher_rank(environment_own()) > 0 ? with_own_files(*request) : *request;
  if (started && machine) look_after(&own, machine, child, TURN_ALONE, sampler);
}

// The first page faults come within a millisecond, so the sampler must be there before them. Each
// rank has its own: a program can be sampled from its start only by whoever starts it.
static int explain_program(const Request *request, Error *error) {
  Child child;
  Preload preload = request->sampler == SAMPLER_PERF ? (Preload){0} : preload_create();
  child_prepare(&child, request->program, &preload);
  int helper = child_fork_helper(&child);
  if (!helper) {
    sample_program(request, &child, &preload);
    _exit(EXIT_SUCCESS);
  }
  Readiness readiness = {0};
  if (helper > 0 && child_wait(&child, child.helper.socket, READINESS_SECONDS))
    recv(child.helper.socket, &readiness, sizeof readiness, MSG_DONTWAIT);
  if (*readiness.refusal.text) {
    child_abandon(&child);
    error_set(error, "--sampler %s: %s", sampler_names[request->sampler], readiness.refusal.text);
    return EXIT_REFUSED;
  }
  bool started = child_admit(&child, readiness.sampler == SAMPLER_PRELOAD);
  send(child.helper.socket, &started, sizeof started, MSG_NOSIGNAL);
  return child_finish(&child);
}

int examine_program(const Request *request, Error *error) {
  return request->looks_inside ? explain_program(request, error) : doctor_program(request);
}
