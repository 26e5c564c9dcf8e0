#include "engine/plan/combinations.h"

#include "engine/plan/program/knobs.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

Sweep sweep_create(const Settings *base, double seconds, int rounds) {
  return (Sweep){.base = *base, .combinations = 1, .rounds = rounds, .seconds = seconds};
}

void sweep_free(Sweep *sweep) {
  for (int i = 0; i < sweep->axis_count; i++) free(sweep->axes[i].values);
}

bool sweep_varies(const Sweep *sweep, KnobId knob) {
  for (int i = 0; i < sweep->axis_count; i++)
    if (sweep->axes[i].knob == knob) return true;
  return false;
}

static void add_value(Axis *axis, const char *value) {
  axis->values = reallocate(axis->values, axis->count + 1, sizeof *axis->values);
  axis->values[axis->count++] = value;
}

// Two counts round a hyphen, which 1e-6 is not.
static bool is_range(const Knob *knob, const char *value, int64_t *first, int64_t *last) {
  const char *hyphen = strchr(value, '-');
  return knob->numeric && !knob->takes_list && hyphen &&
         parse_count(text("%.*s", (int)(hyphen - value), value).s, first) &&
         parse_count(hyphen + 1, last);
}

static bool read_value(const Sweep *sweep, Axis *axis, const char *value, Error *error) {
  const Knob *knob = settings_knob(&sweep->base, axis->knob);
  int64_t first, last;
  if (!is_range(knob, value, &first, &last)) {
    Settings scratch = sweep->base;
    if (!settings_parse(&scratch, axis->knob, value, error)) return false;
    add_value(axis, settings_get(&scratch, axis->knob));
    return true;
  }
  if (first > last)
    return fail(error, "--sweep %s=%s: the range runs backwards", knob->name, value);
  if (last - first >= COMBINATION_LIMIT)
    return fail(error, "--sweep %s=%s: the range has %s values, and the limit is %s", knob->name,
                value, count_text(last - first + 1).s, count_text(COMBINATION_LIMIT).s);
  for (int64_t count = first; count <= last; count++)
    add_value(axis, text_intern(text("%" PRId64, count).s));
  return true;
}

static bool read_values(const Sweep *sweep, Axis *axis, const char *values, Error *error) {
  const char *separator = strchr(values, ';') ? ";" : ",";
  char *copy = strdup(values), *rest = copy;
  if (!copy) out_of_memory();
  bool good = true;
  // A last semicolon is how a single value with commas is written.
  while (good && rest && (*rest || !axis->count)) {
    char *value = strsep(&rest, separator);
    good = read_value(sweep, axis, value + strspn(value, " "), error);
    if (good && axis->count > COMBINATION_LIMIT / sweep->combinations)
      good = fail(error, "--sweep: more than the limit of %s combinations",
                  count_text(COMBINATION_LIMIT).s);
  }
  free(copy);
  return good;
}

bool sweep_add_axis(Sweep *sweep, const char *written, Error *error) {
  const char *equals = strchr(written, '=');
  if (!equals)
    return fail(error, "--sweep %s: expected KNOB=V1,V2,... such as threads=1,2,4", written);
  Text name = text("%.*s", (int)(equals - written), written);
  KnobId knob = knob_named(name.s);
  if (knob == NO_KNOB)
    return fail(error, "--sweep: there is no knob '%s'%s", name.s, knob_name_suggestion(name.s).s);
  if (settings_are_of_program(&sweep->base) && !knob_applies(knob, program_workloads))
    return fail(error, "--sweep: %s is not a knob of your program", name.s);
  if (sweep_varies(sweep, knob)) return fail(error, "--sweep: %s is swept twice", name.s);
  Axis *axis = &sweep->axes[sweep->axis_count++];
  *axis = (Axis){.knob = knob};
  if (!read_values(sweep, axis, equals + 1, error)) return false;
  sweep->combinations *= axis->count;
  return true;
}

Settings sweep_combination(const Sweep *sweep, int index) {
  Settings settings = sweep->base;
  const char *size = settings_get(&settings, KNOB_SIZE);
  for (const Axis *axis = sweep->axes + sweep->axis_count; axis-- > sweep->axes;
       index /= axis->count) {
    const char *value = axis->values[index % axis->count];
    if (axis->knob == KNOB_SIZE) size = value;
    settings_put(&settings, axis->knob, value);
  }
  settings_put(&settings, KNOB_SIZE, size); // for whichever workload it has become
  return settings;
}

void sweep_add_ladder(Sweep *sweep, KnobId knob, const Ladder *ladder) {
  Axis *axis = &sweep->axes[sweep->axis_count++];
  *axis = (Axis){knob, ladder->count, allocate(MOST_LADDER_STEPS, sizeof(char *))};
  memcpy(axis->values, ladder->values, sizeof ladder->values);
  sweep->combinations *= axis->count;
}

int sweep_position(const Sweep *sweep, const Axis *axis, int combination) {
  for (const Axis *faster = sweep->axes + sweep->axis_count; --faster > axis;)
    combination /= faster->count;
  return combination % axis->count;
}

Text sweep_label(const Sweep *sweep, int combination, const Axis *omitted) {
  Text label = {""};
  for (const Axis *axis = sweep->axes; axis < sweep->axes + sweep->axis_count; axis++)
    if (axis != omitted)
      text_join(&label, ", ",
                text("%s %s", knobs[axis->knob].name,
                     axis->values[sweep_position(sweep, axis, combination)])
                    .s);
  return label;
}
