// How a process was started: its allocation, environment, ancestors, libraries and GPUs. These
// explain a fault; they never decide one.
#pragma once

#include "engine/observe/census.h"

// False if its environment could not be read.
bool circumstances_read(const Machine *machine, const Census *census, ProcessView *process);
