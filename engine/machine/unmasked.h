// A container may lay a file of its own over /sys/devices/system/cpu/online. lxcfs can put a mere
// count of CPUs there, from which hwloc would build a machine that lacks the job's real ones.
#pragma once

#include "engine/base/text.h"

// A directory of links that stands for /, without that file. Empty if the file is the kernel's own,
// or if none can be made.
Text unmasked_root_create(void);
void unmasked_root_remove(const Text *root);
