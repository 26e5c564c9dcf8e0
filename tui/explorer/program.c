#include "tui/explorer/program.h"

#include "tui/explorer/changes.h"
#include "tui/explorer/menus.h"

#include <string.h>

#define RESTART_WARNING "That ends it now. The new run may overwrite the files that it has written."

void program_begin(Explorer *explorer, Steering *steering, const UserProgram *program,
                   Transcript *transcript) {
  Scene *scene = &explorer->scene;
  explorer->program = (ProgramKeys){steering, program_has_ranks(program), scene->settings};
  scene->watching = true;
  scene->running = false;
  scene->knob = KNOB_THREADS;
  scene->transcript = transcript;
  scene->command = basename(*program->invocation.program.list);
}

static void ask(Explorer *explorer, Menu menu, Chosen *chosen) {
  if (!scene_program_runs(&explorer->scene))
    menu.warning = text("The new run may overwrite the files that the last one has written.");
  if (!menu.lines) menu.lines = allocate(1, sizeof(Text));
  menu_open(explorer, menu.yes ? OVERLAY_QUESTION : OVERLAY_PICKER, menu, chosen);
}

static void change(Explorer *explorer, const Settings *settings, bool undoes) {
  explorer->undo_count -= undoes;
  (undoes ? change_settings : change_undoably)(explorer, settings);
}

static void restart_if_agreed(Explorer *explorer, int line) {
  ProgramKeys *keys = &explorer->program;
  if (line < 0) return;
  keys->proposed.rebuilds = keys->started.rebuilds + 1;
  keys->started = keys->proposed;
  change(explorer, &keys->started, keys->undoes);
}

static void propose_restart(Explorer *explorer, const Settings *settings, bool undoes) {
  explorer->program.proposed = *settings;
  explorer->program.undoes = undoes;
  ask(explorer,
      (Menu){"Start the program again?", text("Its knobs will be: %s.", program_label(settings).s),
             .warning = text(RESTART_WARNING), .yes = "start it again", .no = "leave it"},
      restart_if_agreed);
}

static const char *obstacle_to(const Explorer *explorer, const Settings *settings, bool undoes) {
  const Settings *present = &explorer->scene.settings, *started = &explorer->program.started;
  if (!settings_is_default(settings, KNOB_RANKS) && !explorer->program.has_ranks)
    return "The command has no ranks: it neither begins with mpirun or srun, nor has {ranks}.";
  if (!settings_is(present, KNOB_TOUCH, settings_get(settings, KNOB_TOUCH)) &&
      machine_usable_nodes(explorer->scene.machine) == 1)
    return "There is only one NUMA node here, so the pages have nowhere to go.";
  // Or the key would stop at a question on each way round.
  if (!undoes && !needs_other_start(present, settings) && needs_restart(started, settings))
    return "It was not started as given, so that value is skipped.";
  return NULL;
}

bool program_change(Explorer *explorer, const Settings *settings, bool undoes) {
  Scene *scene = &explorer->scene;
  Settings wanted = *settings;
  wanted.rebuilds = explorer->program.started.rebuilds;
  const char *obstacle = obstacle_to(explorer, &wanted, undoes);
  if (obstacle)
    scene->message = text("%s", obstacle);
  else if (needs_restart(&explorer->program.started, &wanted) || !scene_program_runs(scene))
    propose_restart(explorer, &wanted, undoes);
  else
    change(explorer, &wanted, undoes);
  return !obstacle;
}

static void restart_with_threads(Explorer *explorer, int line) {
  const Scene *scene = &explorer->scene;
  Ladder counts = knob_ladder(scene->machine, &scene->settings, KNOB_THREADS);
  explorer->program.proposed = scene->settings;
  explorer->program.undoes = false;
  settings_put(&explorer->program.proposed, KNOB_THREADS, counts.values[MAX(line, 0)]);
  restart_if_agreed(explorer, line);
}

// A list, since a key that stepped would need a restart for each step.
void program_choose_threads(Explorer *explorer) {
  const Scene *scene = &explorer->scene;
  Ladder counts = knob_ladder(scene->machine, &scene->settings, KNOB_THREADS);
  Menu menu = {"Start the program again?", text("Choose the number of threads:"),
               allocate(counts.count, sizeof(Text)), counts.count,
               .warning = text(RESTART_WARNING)};
  for (int i = 0; i < counts.count; i++) {
    menu.lines[i] = text("%s", i ? counts.values[i] : "as given");
    if (settings_is(&scene->settings, KNOB_THREADS, counts.values[i])) menu.cursor = i;
  }
  ask(explorer, menu, restart_with_threads);
}

void program_restart(Explorer *explorer) {
  propose_restart(explorer, &explorer->scene.settings, false);
}

static void quit_if_agreed(Explorer *explorer, int line) { explorer->quit = line >= 0; }

bool program_holds_back(Explorer *explorer) {
  if (!explorer->program.steering || !scene_program_runs(&explorer->scene)) return false;
  ask(explorer,
      (Menu){"Quit, and end the program?",
             text("%.100s is still running. Its output so far will be printed.",
                  explorer->scene.command),
             .yes = "quit, and end it", .no = "go on"},
      quit_if_agreed);
  return true;
}
