// What the names of files and symbols tell.
#pragma once

#include "engine/observe/sampler/binaries.h"

CodeKind kind_of_file(const char *path);
// A static program has the runtimes' functions among its own.
CodeKind kind_of_function(const char *symbol, CodeKind of_its_file);

// As its source has it, without parameters, template arguments or a compiler's additions. Interned.
const char *plain_name(const char *symbol);
// Whether it is a parallel region whose name does not tell its function, as clang makes them.
bool is_nameless_region(const char *symbol);

// The variables that a line of source allocates, such as "a" or "a, b"; or nothing.
Text names_allocated_by(const char *line);
