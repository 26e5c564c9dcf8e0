#include "engine/base/basics.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

Range range_part(int64_t count, int64_t unit, int part, int parts) {
  int64_t units = divide_up(count, unit), each = units / parts, extra = units % parts;
  int64_t begin = part * each + MIN(part, extra), end = begin + each + (part < extra);
  return (Range){MIN(begin * unit, count), MIN(end * unit, count)};
}

void (*on_out_of_memory)(void);

void out_of_memory(void) {
  if (on_out_of_memory) on_out_of_memory();
  abort();
}

void *reallocate(void *memory, int64_t count, size_t size) {
  memory = realloc(memory, (size_t)MAX(count, 1) * size);
  if (!memory) out_of_memory();
  return memory;
}

void *allocate(int64_t count, size_t size) {
  size_t bytes = (size_t)round_up(MAX(count, 1) * (int64_t)size, CACHE_LINE);
  void *memory = aligned_alloc(CACHE_LINE, bytes);
  if (!memory) out_of_memory();
  return memset(memory, 0, bytes);
}

static double read_clock(clockid_t clock) {
  struct timespec now;
  clock_gettime(clock, &now);
  return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

double clock_now(void) { return read_clock(CLOCK_MONOTONIC); }
double clock_of_day(void) { return read_clock(CLOCK_REALTIME); }
double clock_of_thread(void) { return read_clock(CLOCK_THREAD_CPUTIME_ID); }

void error_set(Error *error, const char *format, ...) {
  Error fresh; // the arguments may quote the error that is being replaced
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(fresh.text, sizeof fresh.text, format, arguments);
  va_end(arguments);
  *error = fresh;
}
