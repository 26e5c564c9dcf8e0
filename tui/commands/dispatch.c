#include "tui/commands/ending.h"

#include "engine/control/stopwatch.h"
#include "engine/runtime/ranks.h"
#include "engine/snapshot/profile_file.h"
#include "engine/workloads/blas.h"
#include "engine/workloads/executor.h"
#include "tui/display/glyphs.h"
#include "tui/display/signals.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

const Command *const commands[] = {&explore_command,   &run_command,    &plan_command,
                                   &doctor_command,    &watch_command,  &replay_command,
                                   &calibrate_command, &lesson_command, NULL};

// A knob of another workload takes effect when the user switches to that, so it is checked now.
static bool check_idle_knobs(const Machine *machine, const Settings *settings, Error *error) {
  for (KnobId knob = 0; knob < KNOB_COUNT; knob++) {
    if (knob_applies(knob, settings_workload(settings)) || settings_is_default(settings, knob))
      continue;
    Settings alone = settings_default();
    settings_put(&alone, knob, settings_get(settings, knob));
    settings_turn_to_user_of(&alone, knob);
    Plan plan;
    if (!plan_make(machine, &alone, &plan, error) || !executor_check_files(&plan, error))
      return false;
  }
  return true;
}

static int execute(const Command *command, const Request *request, Error *error) {
  double asked[] = {request->given[OPTION_HELP] != NULL, request->given[OPTION_VERSION] != NULL};
  ranks_take_largest(asked, COUNT_OF(asked)); // no rank may leave the others waiting
  if (asked[0] > 0 || asked[1] > 0) {
    if (asked[0] > 0)
      print_help(command);
    else
      print_version();
    return EXIT_SUCCESS;
  }
  if (rank_count() > 1 && command != &run_command)
    return error_set(error, "several ranks can share only the command 'run'"), EXIT_REFUSED;
  if (command->operands == TAKES_RECORDING || request->given[OPTION_FROM] || request->program)
    return command->run(request, NULL, error);
  if (command != &doctor_command) {
    blas_confine();
    stopwatch_notice_stops();
  }
  const char *source = request->given[OPTION_MACHINE];
  Machine *machine = source ? machine_named(source, error) : machine_discover(error);
  if (machine && !source && command != &doctor_command)
    machine->profile = profile_from_cache(machine);
  int status = machine && check_idle_knobs(machine, &request->settings, error)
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
  occupy_closed_streams();
  json_set_alloc_funcs(allocate_for_json, free);
  const Command *command = &explore_command;
  for (const Command *const *other = commands + 1; argc > 1 && *other; other++)
    if (!strcmp(argv[1], (*other)->name)) command = *other;
  int skipped = command != &explore_command;
  Request request;
  Error error = {""};
  glyphs_choose(false);
  int status = request_parse(command, argc - skipped, argv + skipped, &request, &error)
                   ? execute(command, &request, &error)
                   : EXIT_REFUSED;
  status = conclude(&request, status, &error);
  free(request.operands);
  return status;
}
