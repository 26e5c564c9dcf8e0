// Executors for calibration alone.
#pragma once

#include "engine/workloads/common/executor.h"

enum { CHASE_HOPS = 1024 };

// Streams the data without writing it.
extern const Executor reading_executor;
// A step is CHASE_HOPS loads, each of which must wait for the one before.
extern const Executor chase_executor;
