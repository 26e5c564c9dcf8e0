// Profiles as JSON files: those that users name, the built-in ones, and this machine's own.
#pragma once

#include "engine/snapshot/document.h"

// What --machine names: a built-in profile, a profile's file, or whatever machine_model takes.
Machine *machine_named(const char *source, Error *error);
// The name of the nth built-in profile, or NULL after the last.
const char *profile_shipped(int number);
// Its name, and what kind of machine it is.
Text profile_shipped_line(int number);

json_t *json_of_profile(const Machine *machine);
// The machine as it was, and not a model of it. The path names it if the document does not.
Machine *profile_read(const json_t *document, const char *path, Error *error);
// A reader sees the old file or the new, never a part.
bool profile_save(const Machine *machine, const char *path, bool overwrite, Error *error);

// The cache has a file for each kind of node and set of usable CPUs, since one home directory
// serves a whole cluster. Returns its path, which the caller frees, or NULL.
char *profile_cache(const Machine *machine, Error *error);
// NULL if there is none, or it is damaged.
Profile *profile_from_cache(const Machine *machine);
