// What each key and each button does.
#include "tui/explorer/changes.h"
#include "tui/explorer/cursor.h"
#include "tui/explorer/exports.h"
#include "tui/explorer/jobs.h"
#include "tui/explorer/menus.h"
#include "tui/explorer/monitor.h"
#include "tui/explorer/program.h"
#include "tui/explorer/sources.h"
#include "tui/explorer/sweeps.h"
#include "tui/explorer/typing.h"
#include "tui/panels/keymap.h"
#include "tui/panels/work/views.h"

#include <ctype.h>
#include <string.h>

enum { WHEEL_ROWS = 3 };

static void toggle_running(Scene *scene) {
  Playback *replay = &scene->replay;
  if (replay->active) {
    if (replay->paused && replay->position >= replay->duration) replay->position = 0;
    replay->paused = !replay->paused;
    return;
  }
  scene->running = !scene->running;
  scene->trial++;
}

static void seek(Playback *replay, int direction) {
  replay->position = CLAMP(replay->position + direction * CLAMP(replay->duration / 20, 1, 600), 0,
                           replay->duration);
}

static Text why_dead(const Scene *scene, int key) {
  static const char *const places[] = {
      [IN_EXPERIMENT] = "in an experiment",  [IN_MODEL] = "on a modelled machine",
      [IN_WATCH] = "while a job is watched", [IN_REPLAY] = "in a replay",
      [IN_PROGRAM] = "on your program",      [IN_MONITOR] = "in the list of processes"};
  if (key == ' ' && scene_mode(scene) & IN_MODEL)
    return text("This machine is a model: nothing can run on it.");
  return text("%s does nothing %s. Press ? for the keys.",
              key > ' ' && key < INPUT_BACKSPACE ? text("The key %c", key).s : "That key",
              places[scene_mode(scene) & ANYWHERE]);
}

// Workloads share keys for their own knobs, so one that applies comes first.
static KnobId knob_with_key(const Scene *scene, int key) {
  KnobId found = NO_KNOB;
  if (scene_mode(scene) & (IN_WATCH | IN_REPLAY) || key >= 128 || !isalpha(key)) return found;
  EACH_KNOB (knob)
    if (knobs[knob].key == tolower(key) &&
        (found == NO_KNOB || knob_applies(knob, settings_workload(&scene->settings))))
      found = knob;
  return found;
}

static void press_knob_key(Explorer *explorer, int key) {
  Scene *scene = &explorer->scene;
  KnobId knob = knob_with_key(scene, key);
  if (knob == KNOB_THREADS && explorer->program.steering)
    program_choose_threads(explorer);
  else if (knob != NO_KNOB && knob_applies(knob, settings_workload(&scene->settings)))
    change_to_next_in_effect(explorer, knob, islower(key) ? 1 : -1);
  else if (knob != NO_KNOB)
    scene->message =
        text("%s has no knob for the key %c.",
             scene->command ? scene->command : settings_get(&scene->settings, KNOB_WORKLOAD), key);
  else if (key == ' ' && scene->lesson) // on a model, which has nothing to pause
    change_lesson_step(explorer, 1);
  else
    scene->message = why_dead(scene, key);
}

static void toggle_overlay(Scene *scene, Overlay overlay) {
  scene->overlay = scene->overlay == overlay ? OVERLAY_NONE : overlay;
  scene->typing = TYPING_NOTHING;
  scene->search = (Text){""};
  scene->help_scroll = 0;
}

static void look_up(Scene *scene) {
  scene->overlay = OVERLAY_HELP;
  typing_begin(scene, TYPING_SEARCH);
}

static void inspect(Scene *scene) {
  if (scene_view(scene) == VIEW_THREADS)
    scene->thread = MAX(scene->thread, 0);
  else if (scene_view(scene) == VIEW_MAP)
    scene->cpu = MAX(scene->cpu, 0);
  else
    scene->message = text("Enter inspects a CPU of the map, or a thread in view 2.");
  if (!*scene->message.s) toggle_overlay(scene, OVERLAY_INSPECT);
}

static void vary_view(Scene *scene) {
  if (workload_panel(&scene->settings) == &matrix_panel) {
    scene->colouring = scene_view(scene) == VIEW_WORKLOAD ? next_colouring(scene) : BY_THREAD;
    scene->view = VIEW_WORKLOAD;
    return;
  }
  if (scene_view(scene) == VIEW_CODE) scene->language = (scene->language + 1) % LISTING_LANGUAGES;
  choose_view(scene, '1' + VIEW_CODE);
}

static void toggle_mouse(Scene *scene) {
  scene->mouse_is_off = !scene->mouse_is_off;
  scene->message =
      text(scene->mouse_is_off
               ? "The mouse now selects text to copy. Press C to give it back to numawhy."
               : "The mouse now presses keys, selects and scrolls.");
}

static void move(Explorer *explorer, int key) {
  const Scene *scene = &explorer->scene;
  bool goes_back = key == INPUT_ESCAPE && scene->cpu < 0 && scene->thread < 0;
  if (goes_back && scene_mode(scene) == IN_WATCH && explorer->picks)
    monitor_open(explorer);
  else if (goes_back && scene->from_monitor)
    explorer->quit = true;
  else
    cursor_move(&explorer->scene, key);
}

static void act_on_list(Explorer *explorer, Action action, int key) {
  Scene *scene = &explorer->scene;
  ProcessList *list = &scene->processes;
  scene->view = VIEW_MAP;
  scene->overlay = OVERLAY_NONE;
  if (action == ACTION_WATCH && scene->cpu >= 0)
    inspect(scene);
  else if (action == ACTION_WATCH)
    monitor_watch_chosen(explorer);
  else if (action == ACTION_FIND && key == INPUT_F3 && *scene->search.s)
    monitor_find(scene, true);
  else if (action == ACTION_FIND || action == ACTION_FILTER)
    typing_begin(scene, action == ACTION_FIND ? TYPING_SEARCH : TYPING_FILTER);
  else if (action == ACTION_SORT)
    monitor_sort(scene, (list->sorted_by + (key == '<' ? COLUMN_COUNT - 1 : 1)) % COLUMN_COUNT);
  else if (action == ACTION_REVERSE)
    monitor_sort(scene, list->sorted_by);
  else
    list->only_ours = !list->only_ours;
}

static void act(Explorer *explorer, Action action, int key) {
  Scene *scene = &explorer->scene;
  switch (action) {
  case ACTION_WATCH:
  case ACTION_FIND:
  case ACTION_FILTER:
  case ACTION_SORT:
  case ACTION_REVERSE:
  case ACTION_ONLY_OURS: act_on_list(explorer, action, key); break;
  case ACTION_WATCH_OURS: jobs_watch_ours(explorer); break;
  case ACTION_LESSONS: explorer->quit = explorer->next_is_lesson = true; break;
  case ACTION_MODELS: monitor_offer_models(explorer); break;
  case ACTION_SEEK: seek(&scene->replay, key == ']' ? 1 : -1); break;
  case ACTION_SPEED:
    scene->replay.speed = CLAMP(scene->replay.speed * (key == '>' ? 2 : 0.5), 0.25, 256);
    break;
  case ACTION_JOBS: monitor_open(explorer); break;
  case ACTION_REPIN: jobs_propose_repin(explorer); break;
  case ACTION_RUN: toggle_running(scene); break;
  case ACTION_APPLY: change_as_advised(explorer); break;
  case ACTION_TURN: change_lesson_step(explorer, step_of(key, 1) > 0 ? 1 : -1); break;
  case ACTION_CALIBRATE: explorer->calibration = ++scene->trial; break;
  case ACTION_REBUILD: sources_rebuild(explorer); break;
  case ACTION_SWEEP: sweeps_start_next(explorer); break;
  case ACTION_EXPORT:
    (scene_view(scene) == VIEW_CODE ? exports_save_code : exports_open_menu)(explorer);
    break;
  case ACTION_LINE: exports_keep_program_line(explorer); break;
  case ACTION_RESTART: program_restart(explorer); break;
  case ACTION_UNDO:
    (scene_mode(scene) == IN_WATCH ? jobs_undo_repin : change_undo)(explorer);
    break;
  case ACTION_BASELINE:
    if (!journal_take_baseline(&explorer->journal))
      scene->message = text("There is no figure to take as the baseline.");
    break;
  case ACTION_THREADS: change_thread_count(explorer, key == '-' ? -1 : 1); break;
  case ACTION_VIEW: choose_view(scene, key); break;
  case ACTION_VARY: vary_view(scene); break;
  case ACTION_MOVE: move(explorer, key); break;
  case ACTION_INSPECT: inspect(scene); break;
  case ACTION_LOOK_UP: look_up(scene); break;
  case ACTION_MOUSE: toggle_mouse(scene); break;
  case ACTION_SETTINGS: toggle_overlay(scene, OVERLAY_SETTINGS); break;
  case ACTION_HELP: toggle_overlay(scene, OVERLAY_HELP); break;
  case ACTION_QUIT:
    scene->typing = TYPING_NOTHING;
    explorer->quit = !program_holds_back(explorer);
    break;
  case ACTION_COUNT: press_knob_key(explorer, key); break;
  }
}

// False if the key is not the settings' own.
static bool press_in_settings(Explorer *explorer, int key) {
  Scene *scene = &explorer->scene;
  KnobId used[MOST_KNOBS];
  int count = knobs_in_use(&scene->settings, used), row = scene_knob_row(scene, used, count);
  if (key == INPUT_LEFT || key == INPUT_RIGHT)
    change_step(explorer, scene->knob, step_of(key, 1));
  else if (step_of(key, 1))
    scene->knob = used[CLAMP(row + step_of(key, 1), 0, count - 1)];
  else if (key == INPUT_ENTER && settings_knob(&scene->settings, scene->knob)->free_form)
    typing_begin(scene, TYPING_VALUE);
  else if (key == INPUT_ENTER)
    scene->overlay = OVERLAY_NONE;
  else
    return false;
  return true;
}

// False if the key is not the overlay's own.
static bool press_in_overlay(Explorer *explorer, int key) {
  Scene *scene = &explorer->scene;
  bool in_help = scene->overlay == OVERLAY_HELP;
  if (scene->menu.lines)
    menu_press(explorer, key);
  else if (key == INPUT_ESCAPE || (key == INPUT_ENTER && scene->overlay != OVERLAY_SETTINGS))
    toggle_overlay(scene, scene->overlay);
  else if (in_help && step_of(key, 1))
    scene->help_scroll = MAX(scene->help_scroll + step_of(key, 1), 0);
  else if (in_help && (key == '/' || key == INPUT_F3))
    look_up(scene);
  else
    return scene->overlay == OVERLAY_SETTINGS && press_in_settings(explorer, key);
  return true;
}

// A key may have taken the knob under the cursor out of the settings.
static void keep_cursor_on_a_knob(Scene *scene) {
  KnobId used[MOST_KNOBS];
  int count = knobs_in_use(&scene->settings, used);
  scene->knob = used[scene_knob_row(scene, used, count)];
}

void explorer_press(Explorer *explorer, int key) {
  Scene *scene = &explorer->scene;
  scene->message.s[0] = '\0';
  if (!(scene->typing && typing_press(explorer, key)) &&
      !(scene->overlay && press_in_overlay(explorer, key)))
    act(explorer, keymap_action(scene_mode(scene), key), key);
  keep_cursor_on_a_knob(scene);
}

static void choose_value(Explorer *explorer, KnobId knob, int place) {
  Scene *scene = &explorer->scene;
  Ladder ladder = knob_ladder(scene->machine, &scene->settings, knob);
  scene->knob = knob;
  if (place < ladder.count) change_knob(explorer, knob, ladder.values[place]);
}

// A click on what is selected already opens it, as Enter does.
static void choose(Explorer *explorer, int *selected, int item) {
  if (*selected == item) explorer_press(explorer, INPUT_ENTER);
  *selected = item;
}

void explorer_click(Explorer *explorer, Button button) {
  Scene *scene = &explorer->scene;
  if (!button.key) return;
  bool is_typed = button.key >= ' ' && button.key < INPUT_UP;
  if (is_typed || button.key >= CHOOSE_CPU) scene->typing = TYPING_NOTHING;
  scene->message.s[0] = '\0';
  switch (button.key) {
  case CHOOSE_CPU:
    scene->processes.pid = 0;
    choose(explorer, &scene->cpu, button.item);
    break;
  case CHOOSE_PROCESS:
    scene->cpu = -1;
    choose(explorer, &scene->processes.pid, button.item);
    break;
  case CHOOSE_THREAD: choose(explorer, &scene->thread, button.item); break;
  case CHOOSE_COLUMN: monitor_sort(scene, (Column)button.item); break;
  case CHOOSE_LINE: choose(explorer, &scene->menu.cursor, button.item); break;
  case CHOOSE_KNOB:
    scene->overlay = OVERLAY_SETTINGS;
    scene->knob = button.item;
    break;
  case CHOOSE_VALUE:
    choose_value(explorer, button.item % MOST_KNOBS, button.item / MOST_KNOBS);
    break;
  default: explorer_press(explorer, button.key);
  }
}

void explorer_turn_wheel(Explorer *explorer, int direction) {
  const Scene *scene = &explorer->scene;
  bool has_few_entries = scene->overlay
                             ? scene->overlay != OVERLAY_HELP
                             : scene_view(scene) == VIEW_MAP && scene_mode(scene) != IN_MONITOR;
  for (int i = 0; i < (has_few_entries ? 1 : WHEEL_ROWS); i++)
    explorer_press(explorer, direction > 0 ? INPUT_DOWN : INPUT_UP);
}
