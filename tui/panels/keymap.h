// The keys that are not a knob's. The key bar, the help and the explorer all read this table.
#pragma once

#include "tui/panels/scene.h"

typedef enum {
  ACTION_TURN,
  ACTION_RUN,
  ACTION_APPLY,
  ACTION_UNDO,
  ACTION_BASELINE,
  ACTION_CALIBRATE,
  ACTION_REBUILD,
  ACTION_SWEEP,
  ACTION_EXPORT,
  ACTION_LINE,
  ACTION_RESTART,
  ACTION_THREADS,
  ACTION_SEEK,
  ACTION_SPEED,
  ACTION_JOBS,
  ACTION_REPIN,
  ACTION_VIEW,
  ACTION_SHADE,
  ACTION_MOVE,
  ACTION_INSPECT,
  ACTION_SETTINGS,
  ACTION_HELP,
  ACTION_QUIT,
  ACTION_COUNT
} Action;

typedef struct {
  const char *label;
  const char *word; // in the key bar
  const char *help;
  unsigned modes;
  int priority; // a narrow key bar keeps the highest
  int keys[12];
} Binding;

extern const Binding keymap[ACTION_COUNT];

// ACTION_COUNT if the key has none in the scene's mode.
Action keymap_action(const Scene *scene, int key);
