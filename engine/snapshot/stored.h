// Machines and snapshots in full, as a recording stores them. What is read is checked, so that no
// index in it points outside its array.
#pragma once

#include "engine/snapshot/fields.h"
#include "engine/snapshot/recording.h"

// Adds to the "machine" of a document.
void machine_store(const Machine *machine, json_t *object);
Machine *machine_restore(const json_t *object, Error *error);

extern const Field origin_fields[];

json_t *snapshot_store(const Machine *machine, const Snapshot *snapshot);
Snapshot *snapshot_restore(const Machine *machine, json_t *object, Error *error);
