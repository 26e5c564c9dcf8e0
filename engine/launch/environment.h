// The variables of a process that are about placement, as one string of "NAME=value\n"
// lines. The rest of an environment may hold secrets, and is never kept. NULL stands for one that
// could not be read, and has no variables.
#pragma once

#include "engine/base/text.h"

#include <stdio.h>

// environment_filter.c

// From entries that end with NUL, as in /proc/PID/environ. Without a pool it is interned.
// A step that is started from an interactive one inherits the variable that marks that as
// interactive. So in a process without a terminal, that variable is left empty.
const char *environment_read(FILE *entries, bool has_terminal, TextPool *pool);
// This process's.
const char *environment_own(void);

// environment.c

// The value, which ends at a newline; or NULL if the variable is not set. `name` may be NULL.
const char *environment_find(const char *environment, const char *name);
// Whether it is set to anything.
bool environment_has(const char *environment, const char *name);
// The start of the value, for ids and keywords. Empty if it is not set.
Text environment_word(const char *environment, const char *name);
// The count that the value begins with, as in "4", "4,2" or "4(x2)"; or -1.
int environment_number(const char *environment, const char *name);
// The pattern with each {NAME} replaced by its value. Empty if one of them has none.
Text environment_expand(const char *environment, const char *pattern);
