// A command line as a value. It is built in parts, and turned into text for the shell last.
#pragma once

#include "engine/base/text.h"

#include <stdio.h>

typedef struct {
  int count;
  const char **list; // interned
} Words;

typedef struct {
  Words unset;     // the names of variables
  Words variables; // "NAME=value"
  Words launcher;  // mpirun -n 4
  Words wrapper;   // numactl --localalloc
  Words command;   // the program, and options of its own
} Launch;

PRINTF_LIKE(2) void words_add(Words *words, const char *format, ...);
// Adds each of the words that spaces divide.
void words_add_each(Words *words, const char *phrase);

// Both replace what was said of that variable before.
void launch_set(Launch *launch, const char *name, const char *value);
void launch_unset(Launch *launch, const char *name);
// An environment (see environment.h) as the launch changes it.
const char *launch_environment(const Launch *launch, const char *environment);

// One line for the shell. The caller frees it.
char *launch_line(const Launch *launch);
void launch_free(Launch *launch);

// Quoted if need be, so that a shell takes it as one word and a terminal as plain text.
void shell_write_word(FILE *out, const char *word);
