// Which memory a sampled thread is using. Its registers alone do not tell, so the instructions
// around the sample are followed, and the addresses that they use are worked out.
#pragma once

#include "engine/observe/sampler/binaries.h"
#include "engine/observe/sampler/event.h"

typedef struct Walker Walker;

Walker *walker_create(const Binaries *binaries);
void walker_free(Walker *walker);

// What the code around an instruction is like, whatever its registers hold.
typedef struct {
  Code previous;       // the instruction before, or 0
  Code loop, loop_end; // the innermost that holds it, or 0
  bool only_waits;     // that loop spins
  bool is_slow;        // it divides, takes a root or calls a function
  uint64_t erratic;    // a bit for each register that may give it an address that depends on data
  bool stalls;         // the instruction, or the one before, has such an address
  int instructions, accesses, computing, vector; // how many of each that loop has
} Surroundings;

Surroundings walker_survey(Walker *walker, Code code);

enum { MOST_ACCESSES = 24 };

typedef struct {
  uint64_t address;
  int bytes;
  bool writes;
  bool erratic; // it is not the next in a sweep
  bool vague;   // only its base is known, which tells the array but not the place
  bool at_hand; // it is the sample's own instruction, or the one before, which may have stalled
} MemoryAccess;

typedef struct {
  int count, steps;                 // the second of instructions
  bool complete;                    // no address on the way was unknown
  MemoryAccess list[MOST_ACCESSES]; // without those to the thread's own stack
} Accesses;

// The thread's stack ends before `stack_limit`.
Accesses walker_walk(Walker *walker, Code code, const Surroundings *around, const Event *event,
                     uint64_t stack_limit);
