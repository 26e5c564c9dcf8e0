// The records of perf's rings, as perf_event_open(2) lays them out for our attributes.
#pragma once

#include "engine/observe/sampler/event.h"

#include <linux/perf_event.h>

extern const uint64_t perf_register_mask; // those that a sample must hold

typedef struct {
  struct perf_event_header header;
  int32_t pid, tid;
  uint64_t time, address;
  int32_t cpu, reserved;
  uint64_t abi, registers[REGISTER_COUNT], stack_room;
  uint8_t stack[STACK_BYTES];
  uint64_t stack_bytes;
} SampleRecord;

typedef struct {
  struct perf_event_header header;
  int64_t id, count;
} LostRecord;

// False if the record is of no interest. `faults` is how many a sample of its ring stands for, or 0
// for ticks. `of_thread` says whether that ring is one thread's.
bool perf_record_read(const struct perf_event_header *header, int faults, bool of_thread,
                      Event *event);
