// Follows all the node's processes, cheaply enough to be left open: only those that run are read
// closely, and judged by the doctor.
#pragma once

#include "engine/observe/watcher.h"

Watcher *monitor_create(const Machine *machine);
// The process with the `chosen` pid is read closely even if it sleeps.
Overview *monitor_look(const Machine *machine, Watcher *monitor, int chosen);
// The seconds until the next look.
double monitor_rest(const Watcher *monitor);
