#include "tui/explorer/explorer.h"

#include "tui/display/terminal.h"
#include "tui/explorer/changes.h"
#include "tui/explorer/exports.h"
#include "tui/explorer/jobs.h"
#include "tui/explorer/menus.h"
#include "tui/explorer/program.h"
#include "tui/explorer/sources.h"
#include "tui/explorer/sweeps.h"
#include "tui/panels/keymap.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { PAGE = 16, LONGEST_HELP = 24 };

Explorer *explorer_create(const Machine *machine, const Settings *settings, bool running) {
  Explorer *explorer = allocate(1, sizeof *explorer);
  explorer->snapshot = snapshot_create(machine, 0, 0);
  pthread_mutex_init(&explorer->swept.lock, NULL);
  explorer->scene = (Scene){.machine = machine,
                            .snapshot = explorer->snapshot,
                            .journal = &explorer->journal,
                            .settings = *settings,
                            .trial = 1,
                            .running = running || machine->modelled,
                            .cpu = -1,
                            .thread = -1};
  return explorer;
}

void explorer_free(Explorer *explorer) {
  for (Pick *pick = explorer->picks, *earlier; pick; pick = earlier) {
    earlier = pick->earlier;
    free(pick);
  }
  menu_close(explorer);
  sweeps_free(explorer);
  journal_clear(&explorer->journal);
  repin_free(&explorer->repinned);
  snapshot_free(explorer->snapshot);
  free(explorer);
}

// In a replay it is the snapshot that says what the user wanted.
static void follow_recording(Explorer *explorer) {
  Scene *scene = &explorer->scene;
  Phase phase = scene->snapshot->phase;
  if (scene->watching != (phase == PHASE_WATCHING)) journal_clear(&explorer->journal);
  if (scene->snapshot->rank_count && !explorer->journal.trial_count) scene->view = VIEW_RANKS;
  scene->settings = scene->snapshot->asked;
  scene->trial = scene->snapshot->trial;
  scene->watching = phase == PHASE_WATCHING;
  scene->running = phase == PHASE_PREPARING || phase == PHASE_RUNNING;
}

// Whether there is a GPU is known only by trying. If not, g should leave things as they were.
static void follow_gpu(Explorer *explorer) {
  Scene *scene = &explorer->scene;
  const Snapshot *snapshot = scene->snapshot;
  if (*snapshot->offload.device.name) scene->no_gpu.s[0] = '\0';
  if (!scene_is_current(scene) || snapshot->phase != PHASE_REFUSED ||
      !settings_on_gpu(&scene->settings) || !explorer->undo_count ||
      settings_on_gpu(&explorer->undo[explorer->undo_count - 1]))
    return;
  scene->no_gpu = snapshot->status;
  scene->message = text("Back on the CPUs: %s.", snapshot->status.s);
  change_undo(explorer);
}

void explorer_receive(Explorer *explorer, Snapshot *snapshot) {
  Scene *scene = &explorer->scene;
  snapshot_free(explorer->snapshot);
  scene->snapshot = explorer->snapshot = snapshot;
  if (scene->replay.active) follow_recording(explorer);
  if (scene->transcript && settings_are_of_program(&snapshot->asked)) // it has chosen the metric
    settings_put(&scene->settings, KNOB_WORKLOAD, settings_get(&snapshot->asked, KNOB_WORKLOAD));
  if (scene->watching == (snapshot->phase == PHASE_WATCHING))
    journal_add(&explorer->journal, scene->machine, snapshot);
  if (snapshot->thread_count) scene->thread = MIN(scene->thread, snapshot->thread_count - 1);
  if (explorer->lesson) lesson_note(explorer->lesson, snapshot);
  follow_gpu(explorer);
  sweeps_follow(explorer);
  if (!scene->running || !scene_is_current(scene) || snapshot->phase != PHASE_PAUSED) return;
  scene->running = false;
  scene->message = text("Paused, to spare the node: no key was pressed for a while (--idle-stop).");
}

static int step_of(int key, int vertical) {
  switch (key) {
  case INPUT_LEFT: return -1;
  case INPUT_RIGHT: return 1;
  case INPUT_UP: return -vertical;
  case INPUT_DOWN: return vertical;
  case INPUT_PAGE_UP: return -PAGE * vertical;
  case INPUT_PAGE_DOWN: return PAGE * vertical;
  default: return 0;
  }
}

static int inside_rows(const Scene *scene) {
  const ProgramView *program = scene->snapshot->program;
  if (!program) return 0;
  return scene->view == VIEW_TIME        ? program->thread_count
         : scene->view == VIEW_FUNCTIONS ? program->hotspot_count
                                         : program->array_count;
}

static void move_cursor(Scene *scene, int key) {
  const Machine *machine = scene->machine;
  if (key == INPUT_ESCAPE)
    scene->cpu = scene->thread = -1;
  else if (scene->transcript && scene->view == VIEW_OUTPUT)
    scene->scroll = (int)CLAMP(scene->scroll - step_of(key, 1), 0,
                               MIN(transcript_printed(scene->transcript).lines, TRANSCRIPT_LINES));
  else if (scene_shows_inside(scene))
    scene->scroll = CLAMP(scene->scroll + step_of(key, 1), 0, MAX(inside_rows(scene) - 1, 0));
  else if (scene_view(scene) == VIEW_RANKS)
    scene->scroll = CLAMP(scene->scroll + step_of(key, 1), 0, scene->snapshot->rank_count - 1);
  else if (scene_view(scene) == VIEW_MEMORY && scene->snapshot->array_count > FEW_ARRAYS)
    scene->scroll = CLAMP(scene->scroll + step_of(key, 1), 0, scene->snapshot->array_count - 1);
  else if (scene->view == VIEW_THREADS)
    scene->thread = CLAMP(scene->thread + step_of(key, 1), 0, scene->snapshot->thread_count - 1);
  else if (scene->cpu < 0)
    scene->cpu = 0;
  else
    scene->cpu =
        CLAMP(scene->cpu + step_of(key, machine->cpu_count / machine->group_count[LEVEL_DOMAIN]), 0,
              machine->cpu_count - 1);
}

static void choose_view(Scene *scene, int key) {
  if (scene->watching) scene->scroll = 0;
  if (key != INPUT_TAB && key != INPUT_BACK_TAB) {
    if (key - '1' < VIEW_COUNT && scene_has_view(scene, (View)(key - '1')))
      scene->view = (View)(key - '1');
    return;
  }
  scene->view = scene_view(scene);
  do scene->view = (scene->view + (key == INPUT_TAB ? 1 : VIEW_COUNT - 1)) % VIEW_COUNT;
  while (!scene_has_view(scene, scene->view));
}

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

static void press_knob_key(Explorer *explorer, int key) {
  if (scene_mode(&explorer->scene) & (IN_WATCH | IN_REPLAY)) return;
  if (key == ' ' && explorer->scene.machine->modelled)
    explorer->scene.message = text("This machine is a model: nothing can run on it.");
  if (key >= 128 || !isalpha(key)) return;
  EACH_KNOB (knob) {
    if (knobs[knob].key != tolower(key)) continue;
    if (knob == KNOB_THREADS && explorer->program.steering)
      program_choose_threads(explorer);
    else if (knob_applies(knob, settings_workload(&explorer->scene.settings)))
      change_step(explorer, knob, islower(key) ? 1 : -1);
    else
      explorer->scene.message =
          text("%s has no %s to change.",
               explorer->scene.command ? explorer->scene.command
                                       : settings_get(&explorer->scene.settings, KNOB_WORKLOAD),
               knobs[knob].name);
  }
}

static void toggle_overlay(Scene *scene, Overlay overlay) {
  scene->overlay = scene->overlay == overlay ? OVERLAY_NONE : overlay;
  scene->scroll = 0;
}

static void press_anywhere(Explorer *explorer, int key) {
  Scene *scene = &explorer->scene;
  switch (keymap_action(scene, key)) {
  case ACTION_SEEK: seek(&scene->replay, key == ']' ? 1 : -1); break;
  case ACTION_SPEED:
    scene->replay.speed = CLAMP(scene->replay.speed * (key == '>' ? 2 : 0.5), 0.25, 256);
    break;
  case ACTION_JOBS: jobs_open_picker(explorer); break;
  case ACTION_REPIN: jobs_propose_repin(explorer); break;
  case ACTION_RUN: toggle_running(scene); break;
  case ACTION_APPLY: change_as_advised(explorer); break;
  case ACTION_TURN: change_lesson_step(explorer, step_of(key, 1) > 0 ? 1 : -1); break;
  case ACTION_CALIBRATE: explorer->calibration = ++scene->trial; break;
  case ACTION_REBUILD: sources_rebuild(explorer); break;
  case ACTION_SWEEP: sweeps_start(explorer); break;
  case ACTION_EXPORT: exports_open_menu(explorer); break;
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
  case ACTION_SHADE: scene->by_thread = !scene->by_thread; break;
  case ACTION_MOVE: move_cursor(scene, key); break;
  case ACTION_INSPECT:
    move_cursor(scene, 0);
    toggle_overlay(scene, OVERLAY_INSPECT);
    break;
  case ACTION_SETTINGS: toggle_overlay(scene, OVERLAY_SETTINGS); break;
  case ACTION_HELP: toggle_overlay(scene, OVERLAY_HELP); break;
  case ACTION_QUIT: explorer->quit = !program_holds_back(explorer); break;
  case ACTION_COUNT: press_knob_key(explorer, key); break;
  }
}

static void erase_last_character(char *typed, size_t length) {
  while (length && (typed[--length] & 0xc0) == 0x80) continue; // UTF-8's continuation bytes
  typed[length] = '\0';
}

static void press_while_typing(Explorer *explorer, int key) {
  Scene *scene = &explorer->scene;
  char *typed = scene->typed.text;
  size_t length = strlen(typed);
  if (key == INPUT_ENTER)
    scene->typing = length && !change_knob(explorer, scene->knob, typed);
  else if (key == INPUT_ESCAPE)
    scene->typing = false;
  else if (key == INPUT_BACKSPACE)
    erase_last_character(typed, length);
  else if (key >= ' ' && key < INPUT_UP && length + 1 < sizeof scene->typed.text)
    memcpy(typed + length, (char[]){(char)key, '\0'}, 2);
}

// False if the key is not the settings' own.
static bool press_in_settings(Explorer *explorer, int key) {
  Scene *scene = &explorer->scene;
  if (key == INPUT_LEFT || key == INPUT_RIGHT) {
    change_step(explorer, scene->knob, step_of(key, 1));
  } else if (step_of(key, 1)) {
    KnobId offered[MOST_KNOBS];
    int count = knobs_offered(&scene->settings, offered);
    scene->knob =
        offered[CLAMP(scene_knob_row(scene, offered, count) + step_of(key, 1), 0, count - 1)];
  } else if (key == INPUT_ENTER) {
    scene->typing = settings_knob(&scene->settings, scene->knob)->free_form;
    scene->typed.text[0] = '\0';
    if (!scene->typing) scene->overlay = OVERLAY_NONE;
  } else {
    return false;
  }
  return true;
}

void explorer_press(Explorer *explorer, int key) {
  Scene *scene = &explorer->scene;
  scene->message.s[0] = '\0';
  if (scene->typing)
    press_while_typing(explorer, key);
  else if (scene->menu.slide && (key == INPUT_PAGE_DOWN || key == INPUT_RIGHT))
    menu_press(explorer, INPUT_ENTER);
  else if (scene->menu.lines && step_of(key, 1))
    scene->menu.cursor = CLAMP(scene->menu.cursor + step_of(key, 1), 0, scene->menu.count - 1);
  else if (scene->menu.lines)
    menu_press(explorer, key);
  else if (scene->overlay && key == INPUT_ESCAPE)
    scene->overlay = OVERLAY_NONE;
  else if (scene->overlay == OVERLAY_HELP && step_of(key, 1))
    scene->scroll = CLAMP(scene->scroll + step_of(key, 1), 0, LONGEST_HELP);
  else if (scene->overlay != OVERLAY_SETTINGS || !press_in_settings(explorer, key))
    press_anywhere(explorer, key);
}
