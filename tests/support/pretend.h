// An explorer on a machine that is made up, with rates that are made up.
#pragma once

#include "tests/support/screen.h"

// It looks like a real one, whatever this build's instruction sets are.
Machine *pretend_machine(const char *source);
// That runs an experiment, as in "gemm threads=2".
Explorer *pretend_explorer(const Machine *machine, const char *words);
// Answers the explorer's request with so many snapshots, which have the model's places.
void pretend_rate(Explorer *explorer, double gbs, int count);
void pretend_gpus(Snapshot *snapshot, int count, int nodes);
