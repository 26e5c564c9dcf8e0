// Which thread pools a process's working threads come from, and how many it would have if those
// were sized otherwise. Nothing tells whose a thread is, so this is an estimate from the counts.
#pragma once

#include "engine/launch/launch.h"
#include "engine/launch/runtimes.h"
#include "engine/snapshot/snapshot.h"

enum { MOST_POOLS = 16 }; // more than the table has

typedef struct {
  const Runtime *runtime;
  int size;
  enum {
    HOLDS_ALL,  // it may hold all the working threads
    INNER_POOL, // it is called from several threads
    OUTER_POOL, // it may hold the threads that call an inner one
    DORMANT,    // it has one thread, but might get more
  } role;
  bool by_option; // its size is set on the program's command line
} Pool;

typedef struct {
  int threads; // at work
  int cpus;    // that its pools saw when they were sized
  const char *environment;
  const Runtime *overridden; // whose count the program seems to set itself, or NULL
  int count;
  Pool list[MOST_POOLS]; // in the table's order
} Pools;

// What sizes the pools of a process that is started anew.
typedef struct {
  const char *environment;
  const Launch *launch; // that changes it, or NULL
  int cpus;
  int option_threads; // or 0, without such an option
} Sizing;

Pools pools_of(const Machine *machine, const Snapshot *snapshot, const ProcessView *process);
int pool_size(const Pools *pools, const Pool *pool, const Sizing *sizing);
// The working threads that the process would have.
int pools_predict(const Pools *pools, const Sizing *sizing);

// The pools that may hold its threads, as "numba or OpenBLAS"; empty if none is known to.
Text pools_text(const Pools *pools);
// The one that several of its threads call at once, or NULL.
const Runtime *pools_nested(const Pools *pools);
// Whether its working threads are one OpenMP team.
bool pools_are_openmp(const Pools *pools);
// One that is at work with as many threads as its mask allows, and would take more; or NULL.
const Runtime *pools_held_by_mask(const Pools *pools);
