// Running a trial within the test's own process.
#pragma once

#include "tests/support/test.h"

#include "engine/snapshot/snapshot.h"

// Prepares, checks, times a few steps and checks again. Lasts until the next call. One experiment
// serves all calls, as in the explorer.
const Snapshot *trial_of(const Settings *settings);
// The same, for one that must be verified and have a rate.
PRINTF_LIKE(1) const Snapshot *verified_trial(const char *format, ...);
// Takes the steps of the last trial's check once more.
void check_trial_again(void);
// Its executor's.
const void *trial_state(void);
