#include "tui/commands/explore/screens.h"

#include "engine/snapshot/profile_file.h"
#include "tui/commands/ending.h"
#include "tui/display/glyphs.h"
#include "tui/display/signals.h"
#include "tui/display/terminal.h"

#include <math.h>
#include <stdlib.h>
#include <unistd.h>

bool has_terminal(const char *what, const char *instead, Error *error) {
  return (isatty(STDIN_FILENO) && isatty(STDOUT_FILENO)) ||
         fail(error, "%s needs a terminal; without one, use 'numawhy %s'", what, instead);
}

// A lesson or a modelled machine, which the user has chosen in the monitor. Leaving it leads back.
static void make_excursion(const Request *request, Explorer *explorer) {
  Request visit = {settings_default(), .theme = request->theme, .is_excursion = true};
  visit.given[OPTION_IDLE_STOP] = request->given[OPTION_IDLE_STOP];
  visit.given[OPTION_NO_MOUSE] = explorer->scene.mouse_is_off ? "" : NULL;
  Error error = {""};
  Machine *model = explorer->next_model ? machine_named(explorer->next_model, &error) : NULL;
  if (model) explore_command.run(&visit, model, &error);
  if (explorer->next_is_lesson) lesson_command.run(&visit, explorer->scene.machine, &error);
  machine_free(model);
  explorer->scene.message = text("%s", error.text);
  explorer->stop = ++explorer->scene.trial;
  explorer->next_model = NULL;
  explorer->quit = explorer->next_is_lesson = false;
}

static void print_transcript(Transcript *transcript) {
  int64_t lines = transcript_printed(transcript).lines;
  if (lines > TRANSCRIPT_LINES)
    print_line(stdout, "(numawhy: %s earlier lines are left out; --out FILE keeps them all)",
               count_text(lines - TRANSCRIPT_LINES).s);
  Text line;
  for (int back = TRANSCRIPT_LINES; back-- > 0;)
    if (transcript_line(transcript, back, &line)) print_line(stdout, "%s", line.s);
}

// Ends the user's program, unless the engine still has it, and prints its output. Returns the
// status with which it has ended by itself, or else 0.
static int leave_program(Explorer *explorer, bool engine_stopped) {
  const Scene *scene = &explorer->scene;
  int status = scene_program_runs(scene) ? 0 : scene->snapshot->program->exit_status;
  if (engine_stopped) steering_free(explorer->program.steering);
  print_transcript(scene->transcript);
  fflush(stdout);
  if (status) print_line(stderr, "numawhy: %s: %s", scene->command, scene->snapshot->status.s);
  return status;
}

int open_screen(const Request *request, Explorer *explorer, double idle_seconds, Error *error) {
  const Machine *machine = explorer->scene.machine;
  Machine calibrated = *machine; // with any profile that the user has made since the start
  Recorder *recorder = NULL;
  Controller *controller = NULL;
  bool stopped = true, again = request_recorder(request, machine, getpid(), &recorder, error);
  explorer->scene.mouse_is_off = request->given[OPTION_NO_MOUSE];
  explorer->scene.from_monitor = request->is_excursion;
  calibrated.profile = NULL;
  while (again && terminal_open(&request->theme, error)) {
    controller = controller_start(explorer->scene.machine, error);
    if (controller)
      explorer_run(explorer, controller, recorder, idle_seconds > 0 ? idle_seconds : INFINITY);
    again = explorer->next_model || explorer->next_is_lesson;
    do stopped = !controller || controller_stop(controller);
    while (!stopped && (again || request->is_excursion) && !signals_pending());
    again &= stopped;
    terminal_close();
    if (!again) break;
    profile_free(calibrated.profile);
    calibrated.profile = profile_from_cache(machine);
    explorer->scene.machine = &calibrated;
    make_excursion(request, explorer);
  }
  explorer->scene.machine = machine;
  profile_free(calibrated.profile);
  int programs_status = explorer->program.steering ? leave_program(explorer, stopped) : 0;
  for (int i = 0; i < explorer->line_count; i++) print_line(stdout, "%s", explorer->lines[i]);
  explorer_free(explorer);
  if (!controller) recorder_abandon(recorder);
  int status = controller && recorder_close(recorder, error) ? EXIT_SUCCESS : EXIT_REFUSED;
  if (!status && programs_status) {
    *error = (Error){""};
    status = programs_status;
  }
  // The engine is deep in a library call, and the user has asked to leave.
  if (!stopped) _exit(conclude(request, status, error));
  return status;
}
