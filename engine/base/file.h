// Reading and writing whole files: the user's, and the kernel's under /proc and /sys.
#pragma once

#include "engine/base/idset.h"

#include <stdio.h>

// Opens a regular file, or with `pipes` also a pipe, without waiting. A device is never opened.
// Returns the descriptor, or -1 and the cause without the path.
int file_open(const char *path, bool pipes, Error *error);

// A user's file or pipe, with a NUL after it; the caller frees it.
// Refuses a device, a pipe without a writer, and whatever is empty or has more than `limit` bytes.
// Errors begin with the path.
char *file_read(const char *path, int64_t limit, size_t *size, Error *error);
// The same for a string: it drops a byte-order mark, and refuses NUL bytes.
char *file_read_text(const char *path, int64_t limit, Error *error);

// Opens a file for writing. One that exists is refused, unless it may be overwritten; and even then
// it keeps its content until file_empty, so that a command that is refused later loses nothing.
FILE *file_create(const char *path, bool overwrite, bool *is_new, Error *error);
// False, with errno, if that fails.
bool file_empty(FILE *file);

// Writes the content and a newline at one stroke. After a failure there is no new file, and an old
// one is as it was.
bool file_write_whole(const char *path, const char *content, bool overwrite, Error *error);

// "STEM.EXTENSION", or else the first of "STEM-2.EXTENSION", ... that the working directory lacks.
Text file_unused_name(const char *stem, const char *extension);
// The path of `name`, taken from the directory that holds `path`. It is interned.
const char *file_beside(const char *path, const char *name);

// The start of a kernel file, as a string. False, and an empty string, if it cannot be read.
bool file_peek(const char *directory, const char *name, char *buffer, size_t size);

// All of a kernel file, however long; empty if it cannot be read. The caller frees it.
char *file_slurp(const char *directory, const char *name);

// The number that a kernel file begins with, or NaN.
double file_number(const char *directory, const char *name);

// The CPU list that a kernel file holds. False, and the set is left alone, if it holds none.
bool file_id_set(const char *directory, const char *name, IdSet *set);

// The number after the word `key` in "key 12" or "key:  12" lines, or NaN.
double keyed_number(const char *lines, const char *key);
