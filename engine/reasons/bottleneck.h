// What the model adds to an explanation: the ceiling that binds, and the change that gains most.
#pragma once

#include "engine/reasons/reasons.h"

// Sets the prediction, if the machine has a profile. On a modelled machine that gives the rates
// too.
void bottleneck_predict(const Machine *machine, Snapshot *snapshot);

void bottleneck_name(const Evidence *evidence, Explanation *explanation);
void bottleneck_advise(const Evidence *evidence, Explanation *explanation);
