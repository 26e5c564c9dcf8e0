// How many threads a job has room for, and the switches that give it so many.
#pragma once

#include "engine/reasons/remedy/restart.h"

// The mask with which a member would start.
IdSet restart_mask(const Patient *patient, const Restart *restart, const Member *member);
Sizing restart_sizing(const Patient *patient, const Restart *restart, const Member *member);
// Adds the switches to a restart whose masks are settled, unless the threads fit as they are.
void fit_threads(const Patient *patient, Restart *restart);
