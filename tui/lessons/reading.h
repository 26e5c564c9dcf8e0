// What reading.c hands to checking.c: a lesson, and where its file says what.
#pragma once

#include "tui/lessons/lesson.h"

// The keys of a step, after those of its passages.
enum { EXPECT = PASSAGE_COUNT, VIEW, HIDE, CODE, SWEEP, BY, RECORDING, KEY_COUNT };

typedef struct {
  Lesson *lesson;
  int lines[MOST_STEPS][KEY_COUNT];
  bool knob_ends_text[MOST_STEPS][MOST_KNOBS];
} Reading;

// For a lesson that is fitted to its machine. The error names the file and the line.
bool reading_check(const Reading *reading, Error *error);
