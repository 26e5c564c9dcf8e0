// The part of a restart that gives each rank one of the job's GPUs.
#pragma once

#include "engine/reasons/remedy/restart.h"

// Adds it to the launch, and sets the restart's `gpus`. False if it would not be sure to work.
bool wrap_for_gpus(const Patient *patient, Restart *restart);
