// A lesson: steps that each set some knobs, say something, and then quote what was measured.
#pragma once

#include "engine/snapshot/snapshot.h"

enum { MOST_STEPS = 40, LONGEST_PASSAGE = 480 };

// Where a lesson is shown that this machine cannot show.
#define LESSON_MODEL "noctua2"

typedef enum { NEED_CORES, NEED_NODES, NEED_GPU, NEED_COUNT } Need;
typedef enum { EXPECT_NOTHING, EXPECT_FASTER, EXPECT_SLOWER, EXPECT_SAME } Expectation;
typedef enum {
  PASSAGE_TEXT,
  PASSAGE_LOOK,
  PASSAGE_THEN,
  PASSAGE_OTHERWISE,
  PASSAGE_COUNT
} PassageId;

typedef struct {
  const char *title;
  const char *passages[PASSAGE_COUNT]; // as written, or NULL
  const char *knobs[MOST_KNOBS];       // the same
  int line, knob_lines[MOST_KNOBS];
  int view;  // the number of its tab, less one
  bool hide; // whatever would give the answer away
  Expectation expect;
  int than; // the step that it is compared with

  // Once the lesson is fitted to a machine:
  Settings settings;
  Rates rates;
  double elements, local;
  int timings;
} Step;

typedef struct {
  KnobId knob;
  const char *value;
} KnobValue;

// The user's values for the knobs that decide what code runs. A lesson can only choose among them.
typedef struct {
  int count;
  KnobValue list[MOST_STEPS];
} Allowed;

typedef struct {
  const char *name, *title, *summary;
  unsigned needs; // a bit for each
  int count;
  Step steps[MOST_STEPS];

  const Machine *machine;
  Allowed allowed;
  bool trusted;     // by the user. Until then, the libraries that it names are left out
  bool without_gpu; // the steps on one are passed over
  int at;
} Lesson;

// Whatever `number`, from 0, the shipped lessons have; NULL after the last.
const char *lesson_shipped(int number);
// A shipped lesson's name, or a file. The caller frees it. It is fitted to `machine`.
Lesson *lesson_load(const char *name, const Machine *machine, Error *error);
Lesson *lesson_load_allowing(const char *name, const Machine *machine, const Allowed *allowed,
                             Error *error);
// The user's value that a step means by its own, or NULL. Files are matched by their last names.
const char *lesson_allowed_value(const Lesson *lesson, KnobId knob, const char *written);
// Works out each step's settings, and forgets its figures. Nothing is planned or refused here.
void lesson_fit(Lesson *lesson, const Machine *machine);

// The next (+1) or previous (-1) step that is shown, or -1.
int lesson_neighbour(const Lesson *lesson, int step, int direction);
// Keeps the figures of a snapshot, if it has the present step's settings.
void lesson_note(Lesson *lesson, const Snapshot *snapshot);

// Whether they are two steps whose rates have the same unit.
bool lesson_can_compare(const Lesson *lesson, int step, int other, Error *error);
// With each {placeholder} filled in. False, with the reason, if one is wrong.
bool lesson_expand(const Lesson *lesson, int step, const char *written, Error *expanded);
// What may be said of a step's figures, once they are there. `borne_out` is false if they are not
// as the lesson expected.
Error lesson_conclusion(const Lesson *lesson, int at, bool *borne_out);
