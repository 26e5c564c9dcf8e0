// The knobs. A knob's flag, key, help, settings row and JSON field all come from its one record.
#pragma once

#include "engine/base/text.h"

// These are general. A workload's own knobs get the further ids, when it is added.
typedef int KnobId;
enum {
  KNOB_WORKLOAD,
  KNOB_THREADS,
  KNOB_PIN,
  KNOB_SCHEDULE,
  KNOB_TOUCH,
  KNOB_GPU,
  KNOB_SIZE,
  KNOB_TYPE,
  KNOB_IMPL,
  KNOB_DEVICE,
  KNOB_HOST_MEMORY,
  KNOB_CHUNK,
  KNOB_ISA,
  KNOB_PAGES,
  KNOB_AUTONUMA,
  KNOB_SEED,
  KNOB_BLAS,
  GENERAL_KNOB_COUNT
};

// Each of these follows the order of its knob's choices.
typedef enum {
  PIN_NUMA,
  PIN_CORES,
  PIN_SOCKETS,
  PIN_L3,
  PIN_COMPACT,
  PIN_RANDOM,
  PIN_STACKED,
  PIN_NONE,
  PIN_SPREAD,
  PIN_CLOSE
} Pin;
typedef enum { SCHEDULE_STATIC, SCHEDULE_DYNAMIC, SCHEDULE_GUIDED, SCHEDULE_STEAL } Schedule;
typedef enum { TOUCH_PARALLEL, TOUCH_SERIAL, TOUCH_INTERLEAVE, TOUCH_REMOTE, TOUCH_NODE } Touch;
typedef enum { IMPL_TUNED, IMPL_PLAIN, IMPL_BLAS } Impl;

typedef enum { GPU_OFF, GPU_RESIDENT, GPU_COPY } GpuMode;

enum { MOST_KNOBS = 64, MOST_CHOICES = 16, NO_KNOB = -1 };

typedef enum { ACTS_ANYWHERE, ACTS_ON_CPU, ACTS_ON_GPU } Reach;

// The heading under which the help lists a knob.
typedef enum {
  KNOBS_OF_WORKLOAD,
  KNOBS_OF_THREADS,
  KNOBS_OF_MEMORY,
  KNOBS_OF_CODE,
  KNOBS_OF_GPU,
  KNOB_TOPIC_COUNT
} KnobTopic;

typedef struct {
  const char *name, *help;
  const char *same_as; // the choice for which this is another name; or NULL
  bool optional;       // only for the workloads that name it
  bool typed_only;     // the knob's key skips it
} Choice;

typedef struct {
  const char *name;  // the flag, and the JSON field
  const char *label; // on the screen, where that differs
  const char *help;
  Choice choices[MOST_CHOICES + 1]; // the first is the default
  const char *usual;     // what results give for an auto that no plan has resolved; or NULL
  const char *free_form; // what else may be written, or NULL if nothing
  Reach reach;
  KnobTopic topic;
  char key;
  bool numeric;        // a number in JSON, once resolved
  bool takes_list;     // so 0-3 is one value, and not a range to sweep
  bool path;           // its free form names a file, so case matters
  bool must_agree;     // between the ranks of a job, since it changes what they compute
  bool changes_work;   // so that none of its values is the best
  bool has_own_size;   // its file does, so that the size must be auto
  bool is_source;      // of a program, which is built again when the file is saved
  bool only_from_user; // it decides what code runs, so no lesson may choose its value
  struct {
    KnobId knob;
    const char *value;
  } only_with; // it has no effect unless that knob has that value; NULL if it always has
  bool shapes_built_in_data; // so it has no effect where a file gives the data
  const char *follows;       // the knob whose change in the explorer returns it to its default
  // Reads the file, to refuse a bad one before anything runs.
  bool (*check_file)(const char *path, Error *error);
} Knob;

extern Knob knobs[MOST_KNOBS];
extern int knob_count;

// Unless there is one of that name, which workloads may share. Before there are threads.
void knob_add(const Knob *knob);

// In the order in which they are shown.
KnobId knob_after(KnobId knob);
// NOLINTBEGIN(bugprone-macro-parentheses): `knob` is being declared
#define EACH_KNOB(knob)                                                                            \
  for (KnobId knob = KNOB_WORKLOAD; (knob) != NO_KNOB; (knob) = knob_after(knob))
// All but the workload, which is an operand.
#define EACH_FLAG_KNOB(knob)                                                                       \
  for (KnobId knob = knob_after(KNOB_WORKLOAD); (knob) != NO_KNOB; (knob) = knob_after(knob))
// NOLINTEND(bugprone-macro-parentheses)

// NO_KNOB if there is none.
KnobId knob_named(const char *name);
// " (did you mean X?)", or nothing.
Text knob_name_suggestion(const char *name);
// -1 if the value is none of its choices.
int knob_choice(KnobId knob, const char *value);
int choice_of(const Knob *knob, const char *value);

const char *knob_label(KnobId knob);

// "static, dynamic, guided or steal"
Text knob_values_text(const Knob *knob);
// " (did you mean X?)", or nothing.
Text knob_suggestion(const Knob *knob, const char *value);
