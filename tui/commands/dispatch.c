#include "tui/commands/ending.h"

#include "engine/control/stopwatch.h"
#include "engine/observe/sampler/sampler.h"
#include "engine/runtime/ranks.h"
#include "engine/snapshot/profile_file.h"
#include "engine/workloads/common/blas.h"
#include "engine/workloads/list.h"
#include "tui/commands/help.h"
#include "tui/commands/inputs.h"
#include "tui/display/glyphs.h"
#include "tui/display/signals.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

const Command *const commands[] = {&explore_command,
                                   &run_command,
                                   &plan_command,
                                   &doctor_command,
                                   &explain_command,
                                   &tune_command,
                                   &watch_command,
                                   &report_command,
                                   &compare_command,
                                   &replay_command,
                                   &calibrate_command,
                                   &lesson_command,
                                   NULL};

// The explorer, unless the word is the name of another command.
static const Command *command_named(const char *word) {
  for (const Command *const *command = commands; *command; command++)
    if (!strcmp(word, (*command)->name)) return *command;
  return &explore_command;
}

static int print_template(const Request *request, Error *error) {
  const Workload *workload = settings_workload(&request->settings);
  if (!workload->example)
    return error_set(error, "--template: %s is built in, so it has no template", workload->name),
           EXIT_REFUSED;
  fputs(*workload->example, stdout);
  return EXIT_SUCCESS;
}

static int execute(const Command *command, const Request *request, Error *error) {
  double asked[] = {request->given[OPTION_HELP] != NULL, request->given[OPTION_VERSION] != NULL};
  ranks_take_largest(asked, COUNT_OF(asked)); // no rank may leave the others waiting
  if (asked[0] > 0 || asked[1] > 0) {
    if (asked[0] > 0)
      print_help(command, request);
    else
      print_version();
    return EXIT_SUCCESS;
  }
  if (request->given[OPTION_TEMPLATE]) return print_template(request, error);
  if (rank_count() > 1 && command != &run_command)
    return error_set(error, "only the command 'run' works with several ranks"), EXIT_REFUSED;
  if (command->operands == TAKES_FILES || request->given[OPTION_FROM] ||
      (request->program && command->operands == TAKES_PROCESSES))
    return command->run(request, NULL, error);
  symbols_stay_on_this_host();
  if (command != &doctor_command && command != &explain_command && !request->program) {
    blas_confine();
    stopwatch_notice_stops();
  }
  const char *source = request->given[OPTION_MACHINE];
  Machine *machine = source ? machine_named(source, error) : machine_discover(error);
  for (int i = 0; machine && machine->profile && i < machine->profile->misspellings.count; i++)
    print_line(stderr, "numawhy: %s: %s", source, machine->profile->misspellings.lines[i].s);
  if (machine && !source && command != &doctor_command)
    machine->profile = profile_from_cache(machine);
  int status = machine && check_other_workloads(machine, &request->settings, error)
                   ? command->run(request, machine, error)
                   : EXIT_REFUSED;
  machine_free(machine);
  return status;
}

// Or jansson would leave out, in silence, whatever it has no memory for.
static void *allocate_for_json(size_t size) { return reallocate(NULL, 1, size); }

// Or the first file that we open would get the number of a closed stream, and its output too.
static void occupy_closed_streams(void) {
  for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
    if (fcntl(stream, F_GETFD) < 0) open("/dev/null", O_RDONLY | O_CLOEXEC);
}

int numawhy(int argc, char **argv) {
  signals_start();
  workloads_register();
  occupy_closed_streams();
  json_set_alloc_funcs(allocate_for_json, free);
  const Command *command = command_named(argc > 1 ? argv[1] : "");
  int skipped = command != &explore_command;
  Request request;
  Error error = {""};
  glyphs_choose(GLYPHS_ALL);
  int status = request_parse(command, argc - skipped, argv + skipped, &request, &error)
                   ? execute(command, &request, &error)
                   : EXIT_REFUSED;
  status = conclude(&request, status, &error);
  free(request.operands);
  return status;
}
