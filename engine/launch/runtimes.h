// The one table of what starts and pins threads inside a process: thread pools, and a few libraries
// that only pin. A member that does not apply is NULL.
#pragma once

#include "engine/base/text.h"

typedef enum {
  POOL_NONE,     // it only pins
  POOL_TEAM,     // each thread that uses it gets a team of its own, as in OpenMP
  POOL_SHARED,   // one set of workers for the process
  POOL_SCHEDULER // one set of workers that runs all of the program's code, as in Go
} PoolKind;

typedef struct {
  const char *name;
  const char *library; // as a process's `libraries` lists it
  const char *files;   // with spaces between: any of these in the path of a mapping shows it
  PoolKind pool;
  bool is_openmp, is_blas;
  bool ignores_mask; // by default it has a thread for each core of the node, and pins them
  bool serial;       // by default it has one thread
  bool sole;         // it sizes the other runtimes of its process itself

  // Its threads are counted by the first of these variables that is set,
  const char *variables;
  // or by an option of these programs, which takes the place of others that the user gave,
  const char *programs, *option, *replaces;
  bool options_last; // after the user's arguments
  // or from inside the program. In both, {threads} stands for the count.
  const char *call;

  // It pins them if one of these variables says so, or else unless it is given this option.
  const char *pin_variables, *unpin_option, *unpin_replaces;
  const char *fork_switch; // "NAME=value", for releases that pin every forked child to one core
} Runtime;

#define OVERRULING_PLACES "KMP_AFFINITY GOMP_CPU_AFFINITY" // which some OpenMPs obey instead

extern const Runtime runtimes[]; // ends with a NULL name

// The `library` of the runtime that a mapped file belongs to, or NULL.
const char *runtime_in_mapping(const char *path);
// `libraries` has ", " between its members, and may be NULL.
bool runtime_is_loaded(const Runtime *runtime, const char *libraries);
// Whether a variable counts the threads of one of them.
bool has_counted_pool(const char *libraries);
// The count that the environment gives the first of them that it gives one; or -1.
int pool_threads_asked(const char *libraries, const char *environment);
// The first OpenMP among them, or NULL.
const Runtime *openmp_in(const char *libraries);
// The variable that makes the runtime pin its threads in this environment; or an empty text.
Text runtime_pinning(const Runtime *runtime, const char *environment);
// The same for the OpenMP among these libraries; or for any, if those are unknown.
Text openmp_pinning(const char *libraries, const char *environment);

bool is_runtime_variable(const char *name);
