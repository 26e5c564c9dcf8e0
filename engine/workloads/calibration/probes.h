// Executors for the calibration alone. Each takes a plan of axpy.
#pragma once

#include "engine/workloads/common/executor.h"

// Streams as many bytes as axpy would use, without writing them.
extern const Executor reading_executor;

// What the memory of one NUMA node gives. A figure that was not measured is NaN.
typedef struct {
  double gbs[MOST_NODES], latency_ns[MOST_NODES]; // to the threads of each NUMA node
  double cpu_gbs[ID_LIMIT];                       // to each of its own cores, alone
  double cpu_gflops[ID_LIMIT];                    // the peak of each core, with all at work
} Survey;

// Its state begins with a Survey. That is complete once the trial has started, so it has no step.
extern const Executor survey_executor;
