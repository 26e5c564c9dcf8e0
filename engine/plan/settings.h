// A value for every knob, as it was written. What the values mean on a machine is the plan's job.
#pragma once

#include "engine/plan/knobs.h"

typedef struct Workload Workload;
enum { MOST_WORKLOADS = MOST_CHOICES };

// A small value, to be copied freely: the strings are interned.
typedef struct {
  const char *values[MOST_KNOBS];
  const char *sizes[MOST_WORKLOADS + 1]; // each workload keeps its own, and so does an unknown one
  int64_t rebuilds; // how often the user has had the workload's source built again
} Settings;

Settings settings_default(void);
const char *settings_get(const Settings *settings, KnobId knob);
// The index of the value among the knob's choices, or -1 if it is free-form.
int settings_choice(const Settings *settings, KnobId knob);
const Workload *settings_workload(const Settings *settings);
// The knob's record, as their workload means it.
const Knob *settings_knob(const Settings *settings, KnobId knob);
bool settings_is(const Settings *settings, KnobId knob, const char *value);
bool settings_is_default(const Settings *settings, KnobId knob);
bool settings_on_gpu(const Settings *settings);
// Whether the knob acts only on the CPUs while the work is on a GPU, or the reverse.
bool knob_is_idle(const Settings *settings, KnobId knob);
bool settings_equal(const Settings *a, const Settings *b);

// To a workload of that name, whose defaults may be others.
void settings_turn_to(Settings *settings, const char *workload);
// Sets a value that the program made.
void settings_put(Settings *settings, KnobId knob, const char *value);

// Sets a value that a person wrote. Refuses a word that the knob cannot have on any machine.
bool settings_parse(Settings *settings, KnobId knob, const char *value, Error *error);

// Errors in one form: "--pin 0,99: CPU 99 does not exist".
PRINTF_LIKE(4)
void knob_error(Error *error, KnobId knob, const char *value, const char *format, ...);
#define refuse(error, settings, knob, ...)                                                         \
  (knob_error(error, knob, settings_get(settings, knob), __VA_ARGS__), false)
// For a value in no form that the knob knows: says what it may be.
void knob_unknown_value(Error *error, const Settings *settings, KnobId knob, const char *value);
#define refuse_form(error, settings, knob)                                                         \
  (knob_unknown_value(error, settings, knob, settings_get(settings, knob)), false)
