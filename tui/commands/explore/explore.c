// The three commands that open the screen: the explorer, watch and replay.
#include "tui/commands/explore/screens.h"

#include "engine/workloads/common/executor.h"
#include "tui/commands/inputs.h"
#include "tui/display/glyphs.h"
#include "tui/display/terminal.h"
#include "tui/explorer/jobs.h"

#include <stdlib.h>

static bool check_settings(const Machine *machine, const Settings *settings, Error *error) {
  Plan plan;
  if (!build_workload(settings, error) || !plan_make(machine, settings, &plan, error)) return false;
  return (machine->modelled || executor_check_library(&plan, error)) &&
         executor_check_data(settings, error);
}

static int explore(const Request *request, const Machine *machine, Error *error) {
  if (request->program) return explore_program(request, machine, error);
  if (request->given[OPTION_PROGRESS] || request->given[OPTION_OUT])
    return error_set(error, "--%s is for your own program, which follows --",
                     options[request->given[OPTION_OUT] ? OPTION_OUT : OPTION_PROGRESS].name),
           EXIT_REFUSED;
  double idle_seconds = IDLE_SECONDS;
  Text instead = text("%s %s", machine->modelled ? "plan" : "run",
                      settings_get(&request->settings, KNOB_WORKLOAD));
  if (!request_seconds(request, OPTION_IDLE_STOP, 0, MOST_IDLE_SECONDS, &idle_seconds, error) ||
      !check_settings(machine, &request->settings, error) ||
      !has_terminal("the explorer", instead.s, error))
    return EXIT_REFUSED;
  if (machine->modelled && request->given[OPTION_RECORD])
    return error_set(error, "--record: nothing runs on a model, so there is nothing to record"),
           EXIT_REFUSED;
  Explorer *explorer = explorer_create(machine, &request->settings, request->names_workload);
  Notes unused = unused_knobs(&(Sweep){.base = request->settings});
  if (request->names_workload && unused.count)
    explorer->scene.message = text("%s.", unused.lines[0].s);
  if (machine->profile && machine->profile->misspellings.count)
    explorer->scene.message = machine->profile->misspellings.lines[0];
  return open_screen(request, explorer, idle_seconds, error);
}

static int watch_targets(const Request *request, const Machine *machine, const Targets *targets,
                         const Notes *hints, Error *error) {
  if (!has_terminal("watch", "doctor", error)) return EXIT_REFUSED;
  Explorer *explorer = explorer_create(machine, &request->settings, false);
  jobs_watch(explorer, targets);
  if (hints->count) explorer->scene.message = text("%s.", hints->lines[0].s);
  return open_screen(request, explorer, IDLE_SECONDS, error);
}

static int watch(const Request *request, const Machine *machine, Error *error) {
  if (!request_check_choice(request, error)) return EXIT_REFUSED;
  Notes missing = {0}, hints = {0};
  Targets targets = request_targets(request, &missing, &hints);
  if (missing.count) error_set(error, "%s", missing.lines[0].s);
  int status =
      missing.count ? EXIT_UNSEEN : watch_targets(request, machine, &targets, &hints, error);
  free(targets.roots);
  return status;
}

static int replay(const Request *request, const Machine *machine, Error *error) {
  (void)machine;
  if (request->operand_count != 1) {
    error_set(error, "replay takes one recording; 'numawhy doctor --from' merges several");
    return EXIT_REFUSED;
  }
  Recording *recording = recording_open(request->operands[0], error);
  bool opened = recording && has_terminal("replay", "doctor --from FILE", error) &&
                terminal_open(&request->theme, error);
  if (opened) {
    Explorer *explorer = explorer_create(recording_machine(recording), &request->settings, false);
    explorer->scene.mouse_is_off = request->given[OPTION_NO_MOUSE];
    explorer_replay(explorer, recording);
    terminal_close();
    explorer_free(explorer);
  }
  recording_close(recording);
  return opened ? EXIT_SUCCESS : EXIT_REFUSED;
}

const Command explore_command = {
    .name = "",
    .summary = "Shows where threads run, where their memory is, and what limits their speed",
    .details =
        "Without a command it is the explorer: live maps, and keys that change the settings.",
    .usages = {"[WORKLOAD] [KNOBS] [OPTIONS]", "[KNOBS] [OPTIONS] -- PROGRAM..."},
    .examples = {{"", "what runs where on this node"},
                 {"axpy -t 2", "a live experiment; ? lists the keys"},
                 {"lesson", "a course, for a laptop or a projector"},
                 {"doctor", "what is wrong with my running jobs?"},
                 {"explain -- ./solver input", "where does its time go?"},
                 {"-- ./solver input", "the maps and the keys on my program"}},
    .statuses =
        {[EXIT_SUCCESS] =
             "Success. After -- PROGRAM that has ended by itself, the status is the program's"},
    .options = {[OPTION_MACHINE] = true,
                [OPTION_IDLE_STOP] = true,
                [OPTION_TEMPLATE] = true,
                [OPTION_PROGRESS] = true,
                [OPTION_OUT] = true,
                [OPTION_RECORD] = true,
                [OPTION_FORCE] = true},
    .run = explore,
    .operands = TAKES_WORKLOAD,
};

const Command watch_command = {
    .name = "watch",
    .summary = "Shows a running job's maps and the doctor's findings, live",
    .group = FOR_USERS,
    .usages = {"[OPTIONS] [PID or NAME]...", "[OPTIONS] --job ID | --user NAME | --all"},
    .examples = {{"watch solver", "a program, by its name or pid"},
                 {"watch --job 4711", "a scheduler's job"},
                 {"watch --all", "all the jobs on this node"}},
    .statuses = {[EXIT_SUCCESS] = "Success", [EXIT_UNSEEN] = "A process or job was not found"},
    .options = {[OPTION_JOB] = true,
                [OPTION_USER] = true,
                [OPTION_ALL] = true,
                [OPTION_RECORD] = true,
                [OPTION_FORCE] = true},
    .run = watch,
    .operands = TAKES_PROCESSES,
};

const Command replay_command = {
    .name = "replay",
    .summary = "Plays a recording made with --record",
    .group = FOR_SAVED_RESULTS,
    .usages = {"FILE [OPTIONS]"},
    .examples = {{"replay job.jsonl", "on any machine"},
                 {"replay job.jsonl --theme projector", "for a talk"}},
    .statuses = {[EXIT_SUCCESS] = "Success"},
    .run = replay,
    .operands = TAKES_FILES,
};
