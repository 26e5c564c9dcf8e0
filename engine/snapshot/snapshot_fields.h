#pragma once

#include "engine/snapshot/fields.h"

extern const Field snapshot_fields[];
// The doctor's report has these on their own.
extern const Field thread_place_fields[], gpu_use_fields[], finding_fields[], array_fields[];
extern const Field offload_fields[]; // in offload_fields.c
