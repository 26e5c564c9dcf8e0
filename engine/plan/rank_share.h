// How the ranks on one host divide it between them.
#pragma once

#include "engine/machine/machine.h"

// `masks` are those that the launcher gave. Ranks with equal masks get whole cores of them, in
// topology order; single CPUs if the cores are too few.
IdSet rank_share_cpus(const Machine *machine, const IdSet *masks, int count, int index);
// Each rank in turn takes the nearest GPU that does not yet have its fair number. Nodes may be -1.
int rank_share_gpu(const Machine *machine, const int *rank_nodes, int count, int index,
                   const int *gpu_nodes, int gpu_count);
