// glibc's malloc writes a header beside each block, and in fresh memory that write faults. The
// registers then hold the block's size, and the stack its caller. So perf alone sees allocations.
#pragma once

#include "engine/observe/sampler/blocks.h"
#include "engine/observe/sampler/unwind.h"

// The block that a fault is about, if it is malloc's; or an empty one.
Block block_by_fault(const Blocks *blocks, const Event *fault);
// Whether it is, by its frames. The C library may be stripped of malloc's inner functions.
bool is_within_malloc(const Binaries *binaries, const Frames *frames);
// Whether a function such as qsort has called malloc. It soon frees that memory for other uses.
bool is_for_libc(const Binaries *binaries, const Frames *frames);
