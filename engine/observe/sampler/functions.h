// The functions in which threads work, with the evidence of what bounds each.
#pragma once

#include "engine/observe/sampler/sweeps.h"

typedef struct Spot Spot;

typedef struct {
  Code begin; // of its symbol; or of its file, if it has none; or 0
  Spot *spots;
  int64_t samples; // in user mode
  LaneCounts lanes;
  double seconds, serial_seconds; // see contexts_find_serial

  int64_t decoded, scattered, arithmetic, moving;
  double data_bytes;        // added over those samples
  double computing, vector; // the same, as shares of a loop's instructions
  Sweeps sweeps;
} Function;

// An instruction that has been sampled.
struct Spot {
  Code code;
  Function *function;
  Spot *next; // of that
  Surroundings around;
  int64_t samples;
  uint64_t stalled_at; // the offset in its block of its last erratic load
  bool placed;
  CodePlace place;
};

typedef struct Functions Functions;

// `large_bytes` is the size from which an array does not stay in a core's caches.
Functions *functions_create(const Binaries *binaries, Walker *walker, double large_bytes);
void functions_free(Functions *functions);

Spot *functions_spot(Functions *functions, Code code);
// A sample of work.
void functions_add(Functions *functions, Spot *spot, const Sample *sample);

// Whether nearly all of its samples are one lane's.
bool function_is_of(const Function *function, int lane);
// Its hottest line.
CodePlace function_place(const Functions *functions, const Function *function);
// Sets the program's hotspots and its uneven place.
void functions_report(Functions *functions, const Lanes *lanes, ProgramView *program);
