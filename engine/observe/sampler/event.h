// What a sampler tells of a program. Both samplers give the same events, in the order of time.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// Registers are numbered as in DWARF, and the program counter comes last.
#if defined(__x86_64__)
enum { REGISTER_FP = 6, REGISTER_SP = 7, REGISTER_PC = 16, REGISTER_LINK = -1 };
#else
enum { REGISTER_FP = 29, REGISTER_SP = 31, REGISTER_PC = 32, REGISTER_LINK = 30 };
#endif
enum { REGISTER_COUNT = REGISTER_PC + 1 };

// Enough to get from inside malloc, memset or MPI to the code that called them.
enum { STACK_BYTES = 1024 };

// Page faults are reported one by one, or one in so many, or not at all.
enum { SPARSE_FAULTS = 61 };
typedef enum { FAULTS_NONE, FAULTS_SPARSE, FAULTS_EACH } FaultDetail;

typedef enum {
  EVENT_TICK,       // a thread has used one more period of CPU time
  EVENT_FAULT,      // a page fault at `address`
  EVENT_ALLOCATION, // of `bytes` at `address`; the registers are the caller's
  EVENT_EXIT,       // of a thread
  EVENT_FORK,       // a new process, from `parent`
  EVENT_EXEC,
  EVENT_MAPPING, // of `bytes` at `address`, from `offset` in `path`
} EventKind;

typedef struct {
  EventKind kind;
  int pid, tid, cpu, parent;
  double time; // on the monotonic clock
  uint64_t address, bytes, offset;
  int faults; // for which a fault stands: 1, or SPARSE_FAULTS
  const char *path;
  bool executable;
  // Only the preloaded library has ticks in the kernel. Their registers are those of the way back.
  bool in_kernel;
  bool faulted; // since the thread's last tick
  uint64_t registers[REGISTER_COUNT];
  const uint8_t *stack; // a copy of its top. Like `path`, it lasts only as long as the event
  int stack_bytes;
} Event;

typedef void EventSink(void *context, const Event *event);
