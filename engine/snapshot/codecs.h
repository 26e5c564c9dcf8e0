// The parts of a snapshot that are not written as they are kept.
#pragma once

#include "engine/snapshot/fields.h"

extern const Codec stored_settings_codec; // Settings: those that are not at their default
extern const Codec workload_codec;        // Settings: the workload's name
extern const Codec knobs_codec;           // Settings: all the others, with numbers as numbers
extern const Codec own_metric_codec;      // Rates: `own`, under its metric's key
extern const Codec verified_codec;        // bool: null if the snapshot is unchecked
extern const Codec page_share_codec;      // double *: by the nodes' numbers
extern const Codec advice_codec;          // Explanation: the changes that it names
extern const Codec facts_codec;           // Snapshot: its workload's own fields
extern const Codec program_codec;         // ProgramView *: null if there is none
