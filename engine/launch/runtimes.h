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
  bool ignores_mask; // by default it has a thread for each core of the node, not of its mask
  bool serial;       // by default it has one thread

  // How its threads are counted: by the first of these variables that is set,
  const char *variables;
  const char *value;  // whose value is this, if more than the bare {threads};
  const char *option; // or on its command line; or else
  const char *call;   // only from inside the program.

  // How it comes to pin them: by any of these variables, or by an option, which this one undoes.
  const char *pin_variables, *unpin_option;
} Runtime;

extern const Runtime runtimes[]; // ends with a NULL name

// The `library` of the runtime that a mapped file belongs to, or NULL.
const char *runtime_in_mapping(const char *path);
// `libraries` has ", " between its members, and may be NULL.
bool runtime_is_loaded(const Runtime *runtime, const char *libraries);
bool openmp_is_loaded(const char *libraries);
// The first variable that makes the runtime pin its threads in this environment. Else it is empty.
Text runtime_pinning(const Runtime *runtime, const char *environment);
// The same for any OpenMP, loaded or not.
Text openmp_pinning(const char *environment);

bool is_runtime_variable(const char *name);
