// All that the screen is drawn from.
#pragma once

#include "engine/launch/transcript.h"
#include "engine/plan/listing.h"
#include "engine/plan/program/knobs.h"
#include "engine/snapshot/results.h"
#include "tui/lessons/lesson.h"
#include "tui/panels/journal.h"

// In the order of their tabs.
typedef enum {
  VIEW_MAP,
  VIEW_THREADS,
  VIEW_MEMORY,
  VIEW_WORKLOAD,
  VIEW_GPU,
  VIEW_SCALING,
  VIEW_ROOFLINE,
  VIEW_CODE,
  VIEW_RANKS,
  VIEW_COUNT,
  // A job that is watched has these in their places.
  VIEW_TIME = VIEW_WORKLOAD,
  VIEW_FUNCTIONS = VIEW_GPU,
  VIEW_ARRAYS = VIEW_SCALING,
  VIEW_OUTPUT = VIEW_ROOFLINE // of a program that the explorer runs
} View;
typedef enum {
  OVERLAY_NONE,
  OVERLAY_SETTINGS,
  OVERLAY_HELP,
  OVERLAY_INSPECT,
  OVERLAY_PICKER,
  OVERLAY_QUESTION
} Overlay;

// Lines to choose from, or those of a question.
typedef struct {
  const char *title;
  Text heading;
  Text *lines;
  int count, cursor;
  bool slide; // it is alone on the screen, and a presenter's clicker can choose
  Text warning;
  const char *yes, *no; // what the answers to a question do
} Menu;

typedef struct {
  bool active, paused, cut;
  double position, duration; // seconds
  double speed;
  double began; // seconds since 1970
} Playback;

// Of the monitor's list of processes, from left to right.
typedef enum {
  COLUMN_FINDING,
  COLUMN_PID,
  COLUMN_USER,
  COLUMN_JOB,
  COLUMN_LOAD,
  COLUMN_BUSY,
  COLUMN_MASK,
  COLUMN_NODES,
  COLUMN_LOCAL,
  COLUMN_MEMORY,
  COLUMN_COMMAND,
  COLUMN_COUNT
} Column;

typedef struct {
  Column sorted_by;
  bool reversed, only_ours;
  Text filter;
  int pid; // that is chosen, or 0
} ProcessList;

typedef enum { BY_BITS, BY_RANK, BY_THREAD, COLOURINGS } Colouring;

typedef enum { TYPING_NOTHING, TYPING_VALUE, TYPING_SEARCH, TYPING_FILTER } Typing;

typedef struct {
  const Machine *machine;
  const Snapshot *snapshot;
  const Journal *journal;

  Settings settings; // as the user wants them now, which the snapshot may not show yet
  Settings before;   // as they were before the last change, or zeros
  unsigned trial;
  bool running;
  bool monitoring;        // no experiment has been started since the user came to the monitor
  bool watching;          // a job, rather than an experiment
  Transcript *transcript; // of the user's program, if the explorer runs that; it is watched too
  const char *command;    // its name
  bool printed;           // as a page, which has no keys
  bool has_colours;       // as its canvas
  bool mouse_is_off;
  bool from_monitor; // it is a lesson or a model that was opened there, so that quitting leads back
  Playback replay;
  bool recording;
  bool can_repin;            // that would cure the watched job's first finding
  double age;                // of the snapshot, in seconds
  const Results *swept;      // of the last sweep, or NULL
  bool sweeping;             // it is under way
  unsigned last_swept_trial; // that it began, which may be the return to the knobs as they were
  const Lesson *lesson;      // or NULL
  Menu menu;
  Text message; // an answer to the last key
  Text no_gpu;  // why the last change to a GPU was refused

  View view;
  Colouring colouring;      // of the H-matrix's picture
  ListingLanguage language; // of the code
  Overlay overlay;
  int cpu, thread; // under the cursor, or -1
  KnobId knob;     // under the cursor of the settings
  ProcessList processes;
  Typing typing;
  Error typed; // as long as a path may be
  Text search; // in the processes, or in the help
  int scroll, help_scroll;
  bool has_scrolled; // since the last change. Until then the code view keeps that change in sight
} Scene;

enum {
  IN_EXPERIMENT = 1,
  IN_MODEL = 2,
  IN_WATCH = 4,
  IN_REPLAY = 8,
  IN_PROGRAM = 16,
  IN_MONITOR = 32,
  ANYWHERE = 63,
  IN_LESSON = 64,
  WITH_SOURCE = 128 // the workload is built from a file
};

// Up to so many have strips of their own for their threads, and need no scrolling.
enum { FEW_ARRAYS = 3 };

// One of the first six, and perhaps the others.
static inline unsigned scene_mode(const Scene *scene) {
  return scene->replay.active ? IN_REPLAY | (scene->lesson ? IN_LESSON : 0)
         : scene->transcript  ? IN_PROGRAM
         : scene->watching    ? IN_WATCH
         : scene->monitoring && !scene->running
             ? IN_MONITOR
             : (scene->machine->modelled ? IN_MODEL : IN_EXPERIMENT) |
                   (scene->lesson ? IN_LESSON : 0) |
                   (settings_source(&scene->settings) ? WITH_SOURCE : 0);
}

bool scene_has_view(const Scene *scene, View view);
// Why it has not.
Text scene_view_lack(const Scene *scene, View view);

// In the monitor, or NULL.
static inline const ProcessRow *scene_chosen_process(const Scene *scene) {
  return overview_find(scene->snapshot->overview, scene->processes.pid);
}

static inline View scene_view(const Scene *scene) {
  return scene_has_view(scene, scene->view) ? scene->view : VIEW_MAP;
}

// Whether its view is one of those for which a job must be sampled.
static inline bool scene_shows_inside(const Scene *scene) {
  return scene->watching && scene_view(scene) >= VIEW_TIME && scene_view(scene) <= VIEW_ARRAYS;
}

// Live, or in a recording.
static inline bool scene_has_program(const Scene *scene) {
  return scene->watching && settings_are_of_program(&scene->settings);
}

static inline bool scene_program_runs(const Scene *scene) {
  const Snapshot *snapshot = scene->snapshot;
  return snapshot->trial != scene->trial || !snapshot->program ||
         snapshot->program->exit_status < 0;
}

// Of the lesson's present step, if it is a puzzle.
static inline bool scene_hides_knobs(const Scene *scene) {
  return scene->lesson && scene->lesson->steps[scene->lesson->at].hide && !scene->lesson->revealed;
}

static inline bool scene_hides_answer(const Scene *scene) {
  return scene_hides_knobs(scene) || (scene->lesson && lesson_is_asking(scene->lesson));
}

// What the big digits show: the workload's figure, unless a lesson's step goes by another.
static inline const Metric *scene_metric(const Scene *scene) {
  const Step *step = scene->lesson ? &scene->lesson->steps[scene->lesson->at] : NULL;
  const Workload *workload = settings_workload(&scene->snapshot->asked);
  return step && settings_workload(&step->settings) == workload ? step_metric(step)
                                                                : workload->metric;
}

// The place of the settings' cursor among some knobs.
static inline int scene_knob_row(const Scene *scene, const KnobId *listed, int count) {
  int row = count - 1;
  while (row > 0 && listed[row] != scene->knob) row--;
  return row;
}

// Whether the snapshot answers the present settings.
static inline bool scene_is_current(const Scene *scene) {
  return scene->snapshot->trial == scene->trial;
}
