#pragma once

#include "engine/workloads/common/lab.h"

// The GFLOP/s of the lab's team when it does nothing but multiply and add in registers, with the
// plan's instruction set and type: the best of a few bursts of some milliseconds. NaN if cancelled.
double peak_measure(Lab *lab);
// The same for each thread. False if cancelled.
bool peak_measure_each(Lab *lab, double *gflops);
