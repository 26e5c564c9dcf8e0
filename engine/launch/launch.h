// A command line as a value. It is built in parts, and turned into text for the shell last.
#pragma once

#include "engine/base/text.h"

#include <stdio.h>

// We never read a job's arguments, which may hold secrets. A shell refuses to run this.
#define ARGUMENTS_PLACEHOLDER "<arguments>"

typedef struct {
  int count;
  const char **list; // interned
} Words;

typedef struct {
  Words unset;         // the names of variables
  Words variables;     // "NAME=value"
  Words launcher;      // mpirun -n 4
  Words wrapper;       // numactl --localalloc
  const char *program; // NULL if it is not known
  Words options;       // of the program,
  Words last_options;  // and those that follow the user's own arguments
  const char *input;   // the file that it reads as its standard input, or NULL
} Launch;

PRINTF_LIKE(2) void words_add(Words *words, const char *format, ...);
// Adds each of the words that spaces divide.
void words_add_each(Words *words, const char *phrase);

// A phrase of one of the tables, with a number in the place of each `key`, such as "{ranks}".
Text phrase_with(const char *phrase, const char *key, int number);

// Both replace what was said of that variable before.
void launch_set(Launch *launch, const char *name, const char *value);
void launch_unset(Launch *launch, const char *name);
// Whether either was called for the variable, which is "NAME" or "NAME=value".
bool launch_changes(const Launch *launch, const char *variable);
// Unsets those of the names, with spaces between, that an environment has.
void launch_unset_each(Launch *launch, const char *names, const char *environment);

// glibc's malloc then gives no memory back to the kernel. A thread's own arena holds no more than
// 64 MiB, so threads that allocate more need to share one.
#define MALLOC_TRIM "MALLOC_TRIM_THRESHOLD_"
#define MALLOC_MAP "MALLOC_MMAP_THRESHOLD_"
#define MALLOC_KEPT_BYTES "4000000000"
#define MALLOC_ARENAS "MALLOC_ARENA_MAX"
void launch_keep_freed_memory(Launch *launch, bool one_arena);

// Says again what an environment has on threads and their pinning, where the launch does not change
// it: the user may have set that for the one command alone. What differs in the `inner` one is set
// later.
void launch_restate(Launch *launch, const char *environment, const char *inner);
// Has the launcher hand each variable to the ranks on other nodes, by this option.
void launch_forward_variables(Launch *launch, const char *option);
// A variable of an environment (see environment.h) as the launch leaves it, or NULL if it is not
// set. `launch` may be NULL.
const char *launch_value(const Launch *launch, const char *environment, const char *name);

// One line for the shell. The caller frees it.
char *launch_line(const Launch *launch);
// Its first word, after the variables.
const char *launch_command(const Launch *launch);
// Does in this process what that line says, but for the input. Returns only if that fails, with
// errno.
void launch_exec(const Launch *launch);
void launch_free(Launch *launch);

// Quoted if need be, so that a shell takes it as one word and a terminal as plain text.
void shell_write_word(FILE *out, const char *word);
// " --NAME VALUE"
void shell_write_flag(FILE *out, const char *name, const char *value);
