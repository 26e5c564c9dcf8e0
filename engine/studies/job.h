// How several ranks settle on one run. Every rank makes these calls at once.
#pragma once

#include "engine/plan/combinations.h"
#include "engine/snapshot/snapshot.h"

// Narrows the machine to this rank's part of it, and chooses its GPU.
void job_take_share(Machine *machine, const Sweep *sweep);
// Refuses a sweep that differs from rank 0's in what it computes.
bool job_agree(const Sweep *sweep, Error *error);
// A size that is auto becomes the least that any rank would choose.
void job_agree_on_size(const Machine *machine, Settings *settings);
