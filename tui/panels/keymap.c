#include "tui/panels/keymap.h"

#include "tui/display/terminal.h"

enum { WITH_WORKLOAD = IN_EXPERIMENT | IN_MODEL, WITH_KNOBS = WITH_WORKLOAD | IN_PROGRAM };

const Binding keymap[ACTION_COUNT] = {
    [ACTION_TURN] = {"← →",
                     "back, next",
                     "Step the lesson; PgUp, PgDn too",
                     IN_LESSON,
                     5,
                     {INPUT_LEFT, INPUT_RIGHT, INPUT_PAGE_UP, INPUT_PAGE_DOWN}},
    [ACTION_RUN] = {"Space", "pause", "Run or pause", IN_EXPERIMENT | IN_REPLAY, 4, {' '}},
    [ACTION_APPLY] = {"a", "apply", "Apply the TRY line", WITH_KNOBS, 2, {'a'}},
    [ACTION_UNDO] = {"u", "undo", "Undo the last change", WITH_KNOBS | IN_WATCH, 2, {'u'}},
    [ACTION_BASELINE] = {"b", "baseline", "Compare with the present figure", WITH_KNOBS, 1, {'b'}},
    [ACTION_CALIBRATE] = {"c", "calibrate", "Measure the ceilings", IN_EXPERIMENT, 2, {'c'}},
    [ACTION_REBUILD] = {"r", "rebuild", "Compile the kernel again", WITH_SOURCE, 3, {'r'}},
    [ACTION_SWEEP] = {"x", "sweep", "Sweep threads, sizes, places", WITH_WORKLOAD, 1, {'x'}},
    [ACTION_EXPORT] = {"e", "export", "Export trials, or this setting", WITH_WORKLOAD, 1, {'e'}},
    [ACTION_LINE] = {"e", "line", "The line for this placement", IN_PROGRAM, 3, {'e'}},
    [ACTION_RESTART] = {"r", "restart", "Start your program again", IN_PROGRAM, 1, {'r'}},
    [ACTION_THREADS] =
        {"+ -", "threads", "One thread more, or fewer", WITH_KNOBS, 0, {'+', '=', '-'}},
    [ACTION_SEEK] = {"[ ]", "seek", "Go back, or forward", IN_REPLAY, 3, {'[', ']'}},
    [ACTION_SPEED] = {"< >", "speed", "Play slower, or faster", IN_REPLAY, 3, {'<', '>'}},
    [ACTION_JOBS] = {"j", "jobs", "Pick a job to watch", IN_EXPERIMENT | IN_WATCH, 1, {'j'}},
    [ACTION_REPIN] =
        {"r", "re-pin", "Plan new pins for the job; it asks first", IN_WATCH, 3, {'r'}},
    [ACTION_VIEW] = {"Tab",
                     "views",
                     "Next view; 1 to 9 choose one",
                     ANYWHERE,
                     1,
                     {INPUT_TAB, INPUT_BACK_TAB, '1', '2', '3', '4', '5', '6', '7', '8', '9'}},
    [ACTION_SHADE] =
        {"v", "shade", "H-matrix by rank or thread", IN_EXPERIMENT | IN_REPLAY, -1, {'v'}},
    [ACTION_MOVE] = {"←↑↓→",
                     "select",
                     "Select a CPU or a thread",
                     ANYWHERE,
                     0,
                     {INPUT_UP, INPUT_DOWN, INPUT_LEFT, INPUT_RIGHT, INPUT_PAGE_UP, INPUT_PAGE_DOWN,
                      INPUT_ESCAPE}},
    [ACTION_INSPECT] = {"Enter", "inspect", "Inspect it", ANYWHERE, 0, {INPUT_ENTER}},
    [ACTION_SETTINGS] = {"o", "settings", "All the knobs", WITH_KNOBS, 3, {'o'}},
    [ACTION_HELP] = {"?", "help", "This help", ANYWHERE, 5, {'?', 'h'}},
    [ACTION_QUIT] = {"q", "quit", "Quit", ANYWHERE, 5, {'q'}},
};

Action keymap_action(const Scene *scene, int key) {
  for (Action action = 0; action < ACTION_COUNT; action++)
    for (const int *bound = keymap[action].keys; *bound; bound++)
      if (*bound == key && keymap[action].modes & scene_mode(scene)) return action;
  return ACTION_COUNT;
}
