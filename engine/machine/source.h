// Has hwloc load this machine, or the description of another.
#pragma once

#include "engine/machine/machine.h"

typedef enum {
  TOPOLOGY_THIS_MACHINE,
  TOPOLOGY_XML_FILE,
  TOPOLOGY_SYNTHETIC,
  TOPOLOGY_SHIPPED // synthetic, and known to be sound
} TopologySource;

// As topology_read. `written` is the path or the synthetic description.
Machine *topology_load(TopologySource source, const char *written, Error *error);

// The variables that loading this machine ignores; ends with NULL.
extern const char *const topology_variables[];
