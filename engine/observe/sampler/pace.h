// Decides when each page fault is worth its cost. Any one of them may be malloc's, which tells of
// an array. But none is to be expected in the middle of a long fill, and nothing new from a program
// that faults on the same memory again and again.
#pragma once

#include "engine/observe/sampler/blocks.h"
#include "engine/observe/sampler/event.h"

typedef struct {
  FaultDetail detail;
  double seconds; // after which to ask again
} Pace;

typedef struct {
  double allowance; // of single faults
  double last_time;
  double faults, least_bytes_left; // since then; the second in any block that they were in
  Pace pace;
} Pacer;

Pacer pacer_create(double now);
void pacer_add_memory(Pacer *pacer, uint64_t bytes);
// `block` may be NULL.
void pacer_add_fault(Pacer *pacer, Block *block, const Event *fault);
Pace pacer_decide(Pacer *pacer, double now);
