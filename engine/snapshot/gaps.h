// What the doctor could not see or judge, as bits. The sentences are in a snapshot's `unseen`.
#pragma once

#include "engine/base/text.h"

// Recordings hold these as a number, so add new ones at the end.
typedef enum {
  GAP_ENVIRONMENT = 1 << 0,
  GAP_PAGES = 1 << 1,         // no permission
  GAP_GROWING_PAGES = 1 << 2, // which are not judged until they settle
  GAP_ALLOCATION = 1 << 3,
  GAP_WAITS = 1 << 4,       // which this kernel does not count
  GAP_CPUS = 1 << 5,        // this kernel does not tell where threads run
  GAP_STOPPED = 1 << 6,     // by a signal or a debugger, or frozen
  GAP_HELD_UP = 1 << 7,     // busy threads may pass for idle
  GAP_SHORT_LIVED = 1 << 8, // work that came and went between two looks
  GAP_PROCESSES = 1 << 9,   // missing, or gone too soon
  GAP_OTHER_NODES = 1 << 10,
  GAP_RECORDING = 1 << 11,   // damaged, cut short or unreadable
  GAP_TASKS = 1 << 12,       // a launcher or a client, of which no task was seen
  GAP_REST_OF_JOB = 1 << 13, // on other nodes, which were not asked about or have a doctor too
  GAP_HIDDEN = 1 << 14,      // by hidepid
  GAP_TOO_MANY = 1 << 15,    // processes
  GAP_UNREAD_PAGES = 1 << 16,
  GAP_UNKNOWN_RULE = 1 << 17, // a later version recorded a fault
  GAP_INSIDE = 1 << 18,       // of a program that was to be sampled
  GAP_GPUS = 1 << 19,         // that a process uses
  GAP_GPUS_LATE = 1 << 20,    // NVML had not answered yet
} Gap;

// Whether threads went unseen or unjudged, so that "no fault" cannot be said.
bool gaps_forbid_all_clear(unsigned gaps);
