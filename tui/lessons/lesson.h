// A lesson: steps that each set some knobs, say something, and then quote what was measured.
#pragma once

#include "engine/snapshot/comparison.h"
#include "engine/snapshot/results.h"
#include "tui/lessons/footage.h"

enum { MOST_STEPS = 40, LONGEST_PASSAGE = 480, MOST_CODE_LINES = 20, LONGEST_CODE_LINE = 200 };

// Where a lesson is shown that this machine cannot show.
#define LESSON_MODEL "noctua2"
#define LESSON_GPU_MODEL "perlmutter"

typedef enum { NEED_CORES, NEED_NODES, NEED_GPU, NEED_COUNT } Need;
typedef enum {
  EXPECT_NOTHING,
  EXPECT_FASTER,
  EXPECT_SLOWER,
  EXPECT_SAME,
  EXPECT_FINDING
} Expectation;
typedef enum { CLAIM_NONE, CLAIM_HOLDS, CLAIM_FAILS, CLAIM_UNTESTED, CLAIM_COUNT } Claim;
typedef enum {
  PASSAGE_TEXT,
  PASSAGE_LOOK,
  PASSAGE_THEN,
  PASSAGE_OTHERWISE,
  PASSAGE_ASK,
  PASSAGE_ANSWER,
  PASSAGE_COUNT
} PassageId;

typedef struct {
  const char *title;
  const char *passages[PASSAGE_COUNT];  // as written, or NULL
  const char *knobs[MOST_KNOBS];        // the same
  const char *code, *sweep, *recording; // and these
  int line, knob_lines[MOST_KNOBS];
  int view;  // the number of its tab, less one
  bool hide; // whatever would give the answer away
  Expectation expect;
  int than;         // the step that it is compared with
  RuleId rule;      // that it expects a recorded job to have; RULE_COUNT for a healthy one
  const Metric *by; // that takes the place of its workload's, or NULL
  Footage *footage; // that it is played from, or NULL. Neighbouring steps may share one

  // Once the lesson is fitted to a machine:
  Settings settings;
  Rates rates;
  double elements, local;
  int timings;
  Text best;             // of its sweep
  bool disturbed;        // by other work on its CPUs
  bool is_of_job, found; // that finding
} Step;

static inline const Metric *step_metric(const Step *step) {
  return step->by ? step->by : settings_workload(&step->settings)->metric;
}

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
  bool revealed; // the answer to the present step's question
} Lesson;

static inline bool lesson_is_asking(const Lesson *lesson) {
  return lesson->steps[lesson->at].passages[PASSAGE_ASK] && !lesson->revealed;
}

// The number that a rehearsal gives to a step's own trial (0), or to the nth of its sweep. By it a
// replay tells apart the trials that have the same settings.
static inline unsigned rehearsal_trial(int step, int nth) {
  return (unsigned)(1000 * (step + 1) + nth);
}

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
// False if the step has none; or with the reason, if it is wrong.
bool lesson_sweep(const Lesson *lesson, int step, Sweep *sweep, Error *error);
// Opens the recordings that its steps name, or has all played from `footage`, which it takes over.
// It is then fitted to the recorded machine. lesson_free closes them.
bool lesson_use_recordings(Lesson *lesson, Footage *footage, Error *error);
void lesson_free(Lesson *lesson);

// placeholders.c

// With each {placeholder} filled in. False, with the reason, if one is wrong.
bool lesson_expand(const Lesson *lesson, int step, const char *written, Error *expanded);
// Whether any step from `first` on quotes that one, or is compared with it.
bool lesson_refers_to(const Lesson *lesson, int first, int step);

// claims.c

// Keeps the figures of a snapshot, if it has the present step's settings.
void lesson_note(Lesson *lesson, const Snapshot *snapshot);
// The same for a trial that is over.
void step_settle(Step *step, const Snapshot *last);
void step_keep_sweep(Step *step, const Results *swept);
// Whether they are two steps whose rates have the same unit.
bool lesson_can_compare(const Lesson *lesson, int step, int other, Error *error);
Comparison compare_steps(const Step *step, const Step *other);
Claim lesson_claim(const Lesson *lesson, int at);
// What may be said of a step's figures, once they are there. `borne_out` is false if they are not
// as the lesson expected.
Error lesson_conclusion(const Lesson *lesson, int at, bool *borne_out);
