// What a workload's plan is made with: knobs whose values are counts, its size, and its arrays.
#pragma once

#include "engine/plan/workload.h"

// The value of a knob that must be a whole number in a range.
bool plan_count(const Plan *plan, KnobId knob, int64_t least, int64_t most, int64_t *count,
                Error *error);
void plan_resolve_count(Plan *plan, KnobId knob, int64_t count);
// What a default size may take: a quarter of the available memory.
double plan_default_bytes(const Machine *machine);
// The same, but no more than a quarter of the memory of the plan's GPUs.
double plan_default_bytes_of(const Machine *machine, const Plan *plan);
// So much data leaves the caches of the CPUs, and is at least `least`; or leaves those of the GPUs.
double plan_uncached_bytes(const Machine *machine, const Plan *plan, double least);

// Into how many pieces a card's data can be cut, and still keep the card busy with each.
int gpu_most_pieces(const GpuPlan *gpu, double bytes);
// Sets the demand's part for GPUs, with one launch for each piece on each card.
void plan_transfers(Plan *plan, double sent, double fetched);

// For a size that counts elements, each with so many bytes in all the arrays together. The default
// is a power of two that leaves the caches.
#define ELEMENT_SIZES "2^27, 1e8, 100M, 512MiB"
bool plan_elements(const Machine *machine, Plan *plan, int64_t element_bytes, int64_t *elements,
                   Error *error);
// The same, with the default that elements of `usual_bytes` would get.
bool plan_elements_like(const Machine *machine, Plan *plan, int64_t element_bytes,
                        int64_t usual_bytes, int64_t *elements, Error *error);
// An array with an item for each of the demand's `size` elements, which adds to its footprint.
ArrayShape *plan_add_array(Plan *plan, const char *name, int64_t item_bytes);

// Sets the demand's `tiny_chunks`. For a workload that learns its demand only after it is planned.
void plan_weigh_chunks(Plan *plan);
