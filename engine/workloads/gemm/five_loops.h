// C += A B on a team, by five loops around a register tile, any of which may be parallel. The
// method is Smith, van de Geijn, Smelyanskiy, Hammond and Van Zee's, in "Anatomy of
// High-Performance Many-Threaded Matrix Multiplication".
//
//   JC  n by NC     each group has its own columns of B and C
//   PC  k by KC     packs a panel of B, for the last-level cache; each group sums into its own C
//   IC  m by MC     packs a block of A, for L2
//   JR  NC by NR    one micro-panel of B, for L1
//   IR  MC by MR    one tile of C, in registers
#pragma once

#include "engine/workloads/gemm/gemm.h"

typedef struct FiveLoops FiveLoops;

// Kernels that cannot pack are given each thread's part of the product as it lies.
FiveLoops *five_loops_create(Lab *lab, const Kernels *kernels, Region *a, Region *b, Region *c);
void five_loops_free(FiveLoops *loops);
void five_loops_run(FiveLoops *loops, Worker *worker);
// Who computed which part of C, in the last step that was traced.
void five_loops_owners(const FiveLoops *loops, int16_t *owners);
