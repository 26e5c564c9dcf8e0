// Misspelt keys in JSON that a person has written.
#pragma once

#include "engine/base/notes.h"

#include <jansson.h>

// Notes each unknown key that is nearly one of the known ones which the object lacks. Any other
// unknown key may be that of a later version, and is passed over.
void note_misspellings(const json_t *object, const char *const *known, int count, Notes *notes);
