// The job as it would be after a remedy, diagnosed. It is a model, and errs on the side of trouble:
// what no known switch explains is taken to come back.
#pragma once

#include "engine/reasons/remedy/moves.h"
#include "engine/reasons/remedy/restart.h"

Snapshot *forecast_after_moves(const Patient *patient, const Moves *moves);
Snapshot *forecast_after_restart(const Patient *patient, const Restart *restart);
