// Short texts as values, and numbers to and from text.
#pragma once

#include "engine/base/basics.h"

#include <stdio.h>

// A sentence or less. Returned by value, so `bytes_text(n).s` can stand among printf's arguments.
typedef struct {
  char s[320];
} Text;

PRINTF_LIKE(1) Text text(const char *format, ...);
PRINTF_LIKE(2) void text_add(Text *to, const char *format, ...);
// Adds one item to a list, after `separator` unless it is the first.
void text_join(Text *to, const char *separator, const char *item);

// A copy that lasts as long as the process. Equal strings give the same pointer.
const char *text_intern(const char *string);

// The same for strings of which there may be no end: they last as long as a pool, which belongs to
// one thread and begins as zeros.
typedef struct {
  void *tree;
} TextPool;

// NULL stays NULL. Without a pool it is text_intern.
const char *text_keep(TextPool *pool, const char *string);
void text_pool_free(TextPool *pool);

// A text without a limit, for whatever comes from outside or grows with the job.
typedef struct {
  FILE *file;
  char *string;
  size_t length;
} TextStream;

FILE *text_open(TextStream *stream);
// What was written. The caller frees it.
char *text_close(TextStream *stream);
const char *text_close_interned(TextStream *stream);

// For short lists with spaces or commas between their words. A list may be NULL.
bool words_hold(const char *list, const char *word);
// A longer list, which is interned.
const char *words_with(const char *list, const char *word);
// Takes the first word off the list. False at its end.
bool words_next(const char **list, Text *word);

// " (did you mean X?)" for the candidate that `word` nearly is, or nothing.
Text text_suggestion(const char *word, const char *const *candidates, int count);

static inline const char *plural(int64_t count) { return count == 1 ? "" : "s"; }

// Unknown values (NaN) come out as "?".
Text figure_text(double value);    // three significant digits: 0.84, 39.0, 305, 2140
Text percent_text(double share);   // 0.13 -> 13%
Text bytes_text(double bytes);     // 256 MiB
Text seconds_text(double seconds); // 84.6 ms
Text count_text(int64_t count);    // 21,600

// A finite decimal number, and nothing after it.
bool parse_real(const char *string, double *value);
// A whole number from 0 to 2^62, as 4096, 2^12, 4e3 or 4k. The suffixes k, M, G and T are decimal.
bool parse_count(const char *string, int64_t *count);
// An amount with a unit, as 512MiB or 1.5 GB.
bool parse_bytes(const char *string, int64_t *bytes);
// A time, as 50ms, 2s, 1m or 1.5h. A bare number counts units of `bare_unit` seconds.
bool parse_seconds(const char *string, double bare_unit, double *seconds);
// Positive counts joined by 'x', as 64x4000x2000. Returns how many, or 0 if it is anything else.
int parse_product(const char *string, int64_t *factors, int most);
