// The memory through which the preloaded library sends its events. No sender ever waits: an event
// whose slot is taken is dropped, and a process that is killed as it writes spoils only that slot.
#pragma once

#include "engine/observe/sampler/event.h"

#include <stdatomic.h>

#define MAILBOX_VARIABLE "NUMAWHY_MAILBOX" // its path

// Allocations have slots of their own, so that a flood of small ones loses nothing else.
typedef enum { QUEUE_TICKS, QUEUE_LARGE_BLOCKS, QUEUE_SMALL_BLOCKS, QUEUE_COUNT } QueueId;
enum { QUEUE_SLOTS = 2048 };

typedef enum { SLOT_FREE, SLOT_TAKEN, SLOT_FULL } SlotState;

typedef struct {
  Event event;
  uint8_t stack[STACK_BYTES];
} Slot;

typedef struct {
  _Alignas(64) atomic_uint next;
  _Alignas(64) atomic_uchar states[QUEUE_SLOTS];
  Slot slots[QUEUE_SLOTS];
} Queue;

typedef struct {
  long period_ns; // 0 if it is not to sample
  bool counts_regions;
  char distant_commands[320]; // with spaces between: they must not pass the library on
  _Alignas(64) atomic_llong regions;
  Queue queues[QUEUE_COUNT];
} Mailbox;
