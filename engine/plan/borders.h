// Where the caches, NUMA nodes and sockets end within a team. Its threads are counted by their
// positions, in topology order, so those that share something always stand side by side.
#pragma once

#include "engine/machine/machine.h"

// What lies between a thread and the one before it: a bit for each Level that they do not share.
typedef uint8_t Border;

// How many of the last-level cache, the NUMA node and the socket end here. Within all three, every
// core is about as near as any other.
static inline int border_height(Border border) { return __builtin_popcount(border >> LEVEL_LLC); }
enum { HIGHEST_BORDER = LEVEL_COUNT - LEVEL_LLC };

// Those among `all` that no border above `height` parts from `position`. NULL stands for no
// borders.
Range borders_around(const Border *borders, Range all, int64_t position, int height);

// One level of a tree over some threads, which follows their highest borders. Returns the number of
// branches. A branch of one thread is a leaf.
enum { MOST_BRANCHES = 8 };
int borders_branch(const Border *borders, Range threads, Range branches[MOST_BRANCHES]);
