// The command that a user has typed, taken apart so that it can be run in other ways.
#pragma once

#include "engine/launch/launch.h"
#include "engine/launch/launchers.h"

#define THREADS_PLACEHOLDER "{threads}"
#define RANKS_PLACEHOLDER "{ranks}"

typedef struct {
  Words variables;                 // "NAME=value", with or without env before them
  const Launcher *launcher;        // by the name of its command; NULL without one
  Words launcher_words;            // that command and its options
  Words program;                   // with its arguments
  int ranks;                       // that those options ask for, or 0
  bool takes_threads, takes_ranks; // it has those placeholders
  bool chooses_cpus;               // its program is taskset or the like
} Invocation;

// `words` ends with NULL.
bool invocation_read(Invocation *invocation, char *const *words, Error *error);
void invocation_free(Invocation *invocation);

typedef enum { DROP_COUNT = 1, DROP_BINDING = 2 } Dropped;

// Adds the launcher's options to a launch whose variables are set, but for those that it overrules.
void invocation_add_options(const Invocation *invocation, unsigned dropped, Launch *launch);
// Puts the numbers in the place of the placeholders.
void launch_fill_in(Launch *launch, int ranks, int threads);

// The file that a shell would run for this word, without symbolic links; or NULL. It is interned.
const char *command_file(const char *word);
