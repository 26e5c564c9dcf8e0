// The memory through which the preloaded library sends its events. No sender ever waits: an event
// whose slot is taken is dropped, and a process that is killed as it writes spoils only that slot.
#pragma once

#include "engine/observe/sampler/event.h"

#include <stdatomic.h>

#define MAILBOX_VARIABLE "NUMAWHY_MAILBOX" // its path

// Allocations have slots of their own, so that a flood of small ones loses nothing else.
typedef enum { TRAY_TICKS, TRAY_LARGE_BLOCKS, TRAY_SMALL_BLOCKS, TRAY_COUNT } TrayId;
enum { TRAY_SLOTS = 2048 };

typedef enum { SLOT_FREE, SLOT_TAKEN, SLOT_FULL } SlotState;

typedef struct {
  Event event;
  uint8_t stack[STACK_BYTES];
} Slot;

typedef struct {
  _Alignas(64) atomic_uint next;
  _Alignas(64) atomic_uchar states[TRAY_SLOTS];
  Slot slots[TRAY_SLOTS];
} Tray;

typedef struct {
  long period_ns;
  Tray trays[TRAY_COUNT];
} Mailbox;
