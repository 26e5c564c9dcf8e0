// The explorer's state, and what keys and snapshots do to it. It touches neither the terminal nor
// the controller: a change of `scene.trial` is what tells its loop to post a request.
#pragma once

#include "engine/control/controller.h"
#include "engine/control/repin.h"
#include "engine/observe/targets.h"
#include "engine/snapshot/recording.h"
#include "engine/studies/steering/steering.h"
#include "tui/display/canvas.h"
#include "tui/panels/scene.h"

#include <sys/stat.h>

enum { UNDO_DEPTH = 64, KEPT_LINES = 16, KEPT_SOURCES = MOST_STEPS };

typedef struct Explorer Explorer;
// What a menu does with the line that was chosen, or -1.
typedef void Chosen(Explorer *explorer, int line);

// A process that was picked to be watched. The engine may read it at any later time.
typedef struct Pick {
  Listed process;
  struct Pick *earlier;
} Pick;

// A file that the workload is built from.
typedef struct {
  const char *path;
  struct stat built, seen; // as it was at its last build, and at the last look
  double seen_at;          // since when it has been as it was seen
} SourceFile;

typedef struct {
  SourceFile files[KEPT_SOURCES];
  int64_t rebuilds;
} SourceFiles;

// Where it runs the user's program.
typedef struct {
  Steering *steering; // or NULL
  bool has_ranks;
  Settings started;  // as that was, the last time
  Settings proposed; // for the next time, while the user is asked
  bool undoes;       // that would take back a change
} ProgramKeys;

struct Explorer {
  Scene scene;
  Journal journal;
  Snapshot *snapshot;
  Settings undo[UNDO_DEPTH];
  int undo_count;
  Targets targets; // while it is watching
  Pick *picks;
  Repin proposed, repinned; // the second holds the way back
  Chosen *chosen;
  int answer; // of a menu that is all that the explorer was opened for
  ProgramKeys program;
  Lesson *lesson;
  Results swept;       // of the last sweep
  Step *sweeping_step; // of the lesson, if that began it
  StandardSweep next_sweep;
  Settings before_sweep;
  SourceFiles sources;
  int timings;                   // of the sweep's present combination
  unsigned calibration;          // the trial that begins with one
  const char *lines[KEPT_LINES]; // exported, to be printed on the way out
  int line_count;
  unsigned stop; // the trial that ends an experiment, or the watching
  bool quit;
  // Where the user wants to go, if that is why it has quit:
  bool next_is_lesson;
  const char *next_model;
};

Explorer *explorer_create(const Machine *machine, const Settings *settings, bool running);
void explorer_free(Explorer *explorer);

void explorer_press(Explorer *explorer, int key);
void explorer_click(Explorer *explorer, Button button);
// Down, if the direction is positive.
void explorer_turn_wheel(Explorer *explorer, int direction);
// Takes over the snapshot.
void explorer_receive(Explorer *explorer, Snapshot *snapshot);

// Runs it on the terminal until the user quits. After `idle_seconds` without a key, the load
// pauses. `recorder` may be NULL.
void explorer_run(Explorer *explorer, Controller *controller, Recorder *recorder,
                  double idle_seconds);
// The same, with a recording in place of the engine.
void explorer_replay(Explorer *explorer, Recording *recording);
// The same, with the recordings of its lesson's steps.
void explorer_replay_lesson(Explorer *explorer);
