// Machines and snapshots, to JSON and back. What is read is checked, so that no index in it points
// outside its array.
#pragma once

#include "engine/snapshot/document.h"
#include "engine/snapshot/fields.h"
#include "engine/snapshot/recording.h"

// Adds to the "machine" of a document.
void machine_store(const Machine *machine, json_t *object);
Machine *machine_restore(const json_t *object, Error *error);
// Adds what a synthetic description cannot say: its processor, sizes, distances and GPUs.
bool machine_amend(Machine *machine, const json_t *object, Error *error);

extern const Field origin_fields[];

json_t *snapshot_write(Form form, const Machine *machine, const Snapshot *snapshot);
// Findings of rules that this version does not know are taken out of `object`.
Snapshot *snapshot_read(Form form, const Machine *machine, json_t *object, Error *error);
