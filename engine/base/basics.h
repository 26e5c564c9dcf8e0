// Small things that every layer of the engine uses.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/param.h> // MIN and MAX

#define COUNT_OF(array) ((int)(sizeof(array) / sizeof((array)[0])))
#define CLAMP(value, low, high) MAX(low, MIN(value, high))
#define PRINTF_LIKE(at) __attribute__((format(printf, at, (at) + 1)))

enum { KIB = 1 << 10, MIB = 1 << 20, GIB = 1 << 30, CACHE_LINE = 64 };

// The indices from `begin` up to, but without, `end`.
typedef struct {
  int64_t begin, end;
} Range;

static inline int64_t range_length(Range range) { return range.end - range.begin; }
static inline int64_t divide_up(int64_t count, int64_t unit) { return (count + unit - 1) / unit; }
static inline int64_t round_up(int64_t count, int64_t unit) {
  return divide_up(count, unit) * unit;
}

// Part `part` of `parts` nearly equal parts of [0, count), cut at multiples of `unit`.
Range range_part(int64_t count, int64_t unit, int part, int parts);

// Zeroed, cache-line aligned memory for book-keeping, to be passed to free(). Without it the
// program ends: whatever can be large is checked against the limits and mapped as a Region instead.
__attribute__((returns_nonnull, malloc)) void *allocate(int64_t count, size_t size);
// The same for an array that grows. What is added is neither zeroed nor aligned.
__attribute__((returns_nonnull)) void *reallocate(void *memory, int64_t count, size_t size);
// Ends the program: through the front end's `on_out_of_memory` if that is set, or else by abort().
__attribute__((noreturn)) void out_of_memory(void);
extern void (*on_out_of_memory)(void);

// Seconds on the monotonic clock.
double clock_now(void);
// Seconds since 1970.
double clock_of_day(void);
// The CPU time that the calling thread has used.
double clock_of_thread(void);

// Why something was refused: one line that names the cause.
typedef struct {
  char text[1280];
} Error;

PRINTF_LIKE(2) void error_set(Error *error, const char *format, ...);

// For `return fail(error, ...)`. A macro, so that analysers see that it is always false.
#define fail(error, ...) (error_set(error, __VA_ARGS__), false)
