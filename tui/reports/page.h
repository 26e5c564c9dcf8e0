// One HTML page that needs no other file, no network and no script.
#pragma once

#include "engine/studies/saved/saved.h"

enum { MOST_CHAPTERS = 100 };

// A chapter for each. Results or profiles that are alike are first compared.
void page_write(FILE *out, const SavedList *all);
