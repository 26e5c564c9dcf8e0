// Misspelt keys in JSON that a person has written.
#pragma once

#include "engine/base/text.h"

#include <jansson.h>

// Refuses an unknown key that is nearly one of the known ones which the object lacks. Any other
// unknown key may be that of a later version, and is passed over.
bool check_spelling(const json_t *object, const char *const *known, int count, Error *error);
