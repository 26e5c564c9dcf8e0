#include "engine/observe/sampler/perf_records.h"

#include "engine/base/basics.h"

#include <string.h>
#include <sys/mman.h>

// Where each of the registers that perf gives belongs.
#if defined(__x86_64__)
const uint64_t perf_register_mask = 0xff01ff; // without the flags and the segments
static int register_at(int place) {
  static const int8_t numbers[] = {0, 3, 2, 1, 4, 5, 6, 7, 16, 8, 9, 10, 11, 12, 13, 14, 15};
  return numbers[place];
}
#else
const uint64_t perf_register_mask = (1ULL << REGISTER_COUNT) - 1;
static int register_at(int place) { return place; }
#endif

typedef struct {
  struct perf_event_header header;
  int32_t pid, tid;
  uint64_t address, bytes, offset, file[3];
  uint32_t protection, flags;
  char path[];
} MappingRecord;

typedef struct {
  struct perf_event_header header;
  int32_t pid, parent, tid, parent_tid;
} TaskRecord;

static bool read_sample(const SampleRecord *sample, int faults, Event *event) {
  if (sample->header.size < sizeof *sample || sample->abi != PERF_SAMPLE_REGS_ABI_64) return false;
  event->kind = faults ? EVENT_FAULT : EVENT_TICK;
  event->faults = faults;
  event->cpu = sample->cpu;
  event->address = sample->address;
  for (int i = 0; i < REGISTER_COUNT; i++) event->registers[register_at(i)] = sample->registers[i];
  event->stack = sample->stack;
  event->stack_bytes = (int)MIN(sample->stack_bytes, STACK_BYTES);
  return true;
}

bool perf_record_read(const struct perf_event_header *header, int faults, bool of_thread,
                      Event *event) {
  const MappingRecord *mapping = (const void *)header;
  const TaskRecord *task = (const void *)header;
  bool of_task = header->type == PERF_RECORD_FORK || header->type == PERF_RECORD_EXIT;
  event->pid = task->pid;
  event->tid = of_task ? task->tid : mapping->tid;
  switch (header->type) {
  case PERF_RECORD_SAMPLE: return read_sample((const void *)header, faults, event);
  case PERF_RECORD_MMAP2:
    event->kind = EVENT_MAPPING;
    event->address = mapping->address;
    event->bytes = mapping->bytes;
    event->offset = mapping->offset;
    event->path = strcmp(mapping->path, "//anon") ? mapping->path : "";
    event->executable = mapping->protection & PROT_EXEC;
    return mapping->protection != PROT_NONE;
  case PERF_RECORD_COMM: event->kind = EVENT_EXEC; return header->misc & PERF_RECORD_MISC_COMM_EXEC;
  case PERF_RECORD_FORK:
    event->kind = EVENT_FORK;
    event->parent = task->parent;
    return task->pid != task->parent && !of_thread; // a thread's ring does not follow its children
  case PERF_RECORD_EXIT: event->kind = EVENT_EXIT; return true;
  default: return false;
  }
}
