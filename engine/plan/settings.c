#include "engine/plan/settings.h"

#include "engine/plan/workload.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

Settings settings_default(void) {
  Settings settings = {0};
  for (KnobId knob = 0; knob < knob_count; knob++)
    settings.values[knob] = text_intern(knobs[knob].choices[0].name);
  for (int i = 0; i < COUNT_OF(settings.sizes); i++) settings.sizes[i] = settings.values[KNOB_SIZE];
  return settings;
}

static int workload_index(const Settings *settings) {
  int index = knob_choice(KNOB_WORKLOAD, settings->values[KNOB_WORKLOAD]);
  return index < 0 ? MOST_WORKLOADS : index;
}

const Workload *settings_workload(const Settings *settings) {
  return workload_named(settings->values[KNOB_WORKLOAD]);
}

void settings_turn_to(Settings *settings, const char *workload) {
  Settings before = *settings;
  settings_put(settings, KNOB_WORKLOAD, workload);
  EACH_FLAG_KNOB (knob)
    if (knob != KNOB_SIZE && settings_is_default(&before, knob))
      settings_put(settings, knob, settings_knob(settings, knob)->choices->name);
}

const Knob *settings_knob(const Settings *settings, KnobId knob) {
  return knob_in(knob, settings_workload(settings));
}

const char *settings_get(const Settings *settings, KnobId knob) {
  return knob == KNOB_SIZE ? settings->sizes[workload_index(settings)] : settings->values[knob];
}

int settings_choice(const Settings *settings, KnobId knob) {
  return choice_of(settings_knob(settings, knob), settings_get(settings, knob));
}

bool settings_is(const Settings *settings, KnobId knob, const char *value) {
  return !strcmp(settings_get(settings, knob), value);
}

bool settings_is_default(const Settings *settings, KnobId knob) {
  return !settings_choice(settings, knob);
}

bool settings_on_gpu(const Settings *settings) { return !settings_is_default(settings, KNOB_GPU); }

bool knob_is_idle(const Settings *settings, KnobId knob) {
  return knobs[knob].reach == (settings_on_gpu(settings) ? ACTS_ON_CPU : ACTS_ON_GPU);
}

bool settings_equal(const Settings *a, const Settings *b) { return !memcmp(a, b, sizeof *a); }

void settings_put(Settings *settings, KnobId knob, const char *value) {
  if (knob == KNOB_SIZE)
    settings->sizes[workload_index(settings)] = text_intern(value);
  else
    settings->values[knob] = text_intern(value);
}

bool settings_parse(Settings *settings, KnobId knob, const char *value, Error *error) {
  // ThreadPinning.jl writes its orders as symbols, :cores.
  const Knob *record = settings_knob(settings, knob);
  int choice = choice_of(record, value + (knob == KNOB_PIN && *value == ':'));
  if (choice < 0 && (!record->free_form || !*value)) {
    knob_unknown_value(error, settings, knob, value);
    return false;
  }
  if (choice >= 0 && record->choices[choice].same_as)
    choice = choice_of(record, record->choices[choice].same_as);
  settings_put(settings, knob, choice < 0 ? value : record->choices[choice].name);
  return true;
}

void knob_error(Error *error, KnobId knob, const char *value, const char *format, ...) {
  enum { SHOWN = 60 };
  Error cause;
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(cause.text, sizeof cause.text, format, arguments);
  va_end(arguments);
  error_set(error, "%s%s %.*s%s: %s", knob == KNOB_WORKLOAD ? "" : "--", knobs[knob].name, SHOWN,
            *value ? value : "''", strlen(value) > SHOWN ? "..." : "", cause.text);
}

void knob_unknown_value(Error *error, const Settings *settings, KnobId knob, const char *value) {
  const Knob *record = settings_knob(settings, knob);
  Text expected =
      text("expected %s%s", knob_values_text(record).s, knob_suggestion(record, value).s);
  if (knob == KNOB_WORKLOAD)
    error_set(error, "unknown workload '%.40s': %s", value, expected.s);
  else
    knob_error(error, knob, value, "%s", expected.s);
}
