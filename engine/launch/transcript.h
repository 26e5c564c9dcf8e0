// What a program prints: its last lines, and what a pattern finds in all of them.
#pragma once

#include "engine/base/text.h"

#include <regex.h>

enum { TRANSCRIPT_LINES = 2000, STREAM_COUNT = 2 };

// POSIX's extended syntax, and \d for a digit. regfree frees it.
bool pattern_compile(regex_t *pattern, const char *written, Error *error);

typedef struct {
  int64_t lines, matches;
  double last_match; // on the monotonic clock
  double figure; // of the last match that had one: its first group, or its first number. Else NaN
} Printed;

// Any thread may read it while another writes.
typedef struct Transcript Transcript;

// `pattern` may be NULL, and so may `copy`, which gets every byte.
Transcript *transcript_create(const regex_t *pattern, FILE *copy);
void transcript_free(Transcript *transcript);

void transcript_add(Transcript *transcript, int stream, const char *bytes, size_t count);
// For a last line without a newline.
void transcript_end(Transcript *transcript, int stream);

Printed transcript_printed(Transcript *transcript);
// A line as it is shown, counted back from the last, which is 0. False if it is not kept.
bool transcript_line(Transcript *transcript, int back, Text *line);
