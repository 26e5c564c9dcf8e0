// One look: reads the kernel's counters, and hands them to the observer.
#pragma once

#include "engine/observe/observer.h"

// Of the threads that the snapshot names by pid and tid. The caller frees it.
Reading reading_take(const Machine *machine, const Observer *observer, const Snapshot *snapshot);

void observer_look(const Machine *machine, Observer *observer, Snapshot *snapshot);
