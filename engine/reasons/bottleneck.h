// What the model adds to an explanation: the ceiling that binds, and the change that gains most.
#pragma once

#include "engine/reasons/reasons.h"

// Sets the prediction, if the machine has a profile. On a modelled machine that gives the rates
// too.
void bottleneck_predict(const Machine *machine, Snapshot *snapshot);
// `routine`: the explanation so far only says that nothing is amiss.
void bottleneck_name(const Evidence *evidence, Explanation *explanation, bool routine);
void bottleneck_advise(const Evidence *evidence, Explanation *explanation);
