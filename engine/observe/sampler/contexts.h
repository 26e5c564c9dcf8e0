// Tells serial work from parallel work: serial is code that only one thread runs, or only one at a
// time. A context is a loop with the calls that lead to it, so one function can be serial here and
// parallel there.
#pragma once

#include "engine/observe/sampler/functions.h"

typedef struct Contexts Contexts;

Contexts *contexts_create(const Binaries *binaries);
void contexts_free(Contexts *contexts);

// Counts a sample of work, so many seconds into the run. Returns where its time is to be added.
double *contexts_add(Contexts *contexts, const Lanes *lanes, const Spot *spot, const Sample *sample,
                     double seconds);
// Sets each lane's and each function's serial seconds, and what the program has on its serial part.
void contexts_find_serial(const Contexts *contexts, const Functions *functions, const Lanes *lanes,
                          ProgramView *program);
