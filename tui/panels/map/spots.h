// What the map shows of a CPU, or of several folded into one.
#pragma once

#include "tui/display/canvas.h"
#include "tui/panels/scene.h"

// A fold shows the last of these that any member has.
typedef enum {
  SPOT_NOT_OURS,
  SPOT_UNSEEN, // before the first window of looking has passed
  SPOT_UNUSED, // by the threads of a saved file, which does not tell of other work
  SPOT_FREE,
  SPOT_IN_MASK, // of the monitor's chosen process, or of a model's unpinned threads
  SPOT_OTHER_WORK,
  SPOT_CHOSEN, // that process runs here
  SPOT_ASLEEP,
  SPOT_UNPINNED, // a model's thread, in one of the places that Linux might choose
  SPOT_THREAD,   // whose pages cannot be seen
  SPOT_LOCAL,
  SPOT_MIXED,
  SPOT_REMOTE,
  SPOT_SHARED,
  SPOT_KIND_COUNT
} SpotKind;

typedef struct {
  SpotKind kind;
  int threads, first_thread;
  int data_node;     // with most of its thread's data, or -1
  double other_load; // or NaN
  double waiting;    // the longest, or NaN
} Spot;

// One for each of the machine's CPUs; the caller frees them.
Spot *spots_of(const Scene *scene);
Spot spots_fold(const Spot *spots, int count);

wchar_t spot_glyph(SpotKind kind);
// On several NUMA nodes, a thread has the colour of the one that holds its data.
Style spot_style(const Machine *machine, const Spot *spot);
const char *spot_meaning(SpotKind kind);
// The legend's entry for a kind. Returns the column after it.
int spot_draw_legend(Area area, int x, int y, SpotKind kind);
