// What can be checked only once a whole lesson has been read.
#include "tui/lessons/reading.h"

#include "engine/base/file.h"
#include "engine/base/ini.h"
#include "engine/launch/launch.h"
#include "engine/snapshot/profile_file.h"

#include <stdlib.h>
#include <string.h>

// Returns the line of a key that does not go with the step's others, or 0.
static int check_step(const Reading *reading, int index, Error *error) {
  const Lesson *lesson = reading->lesson;
  const Step *step = &lesson->steps[index];
  const int *lines = reading->lines[index];
  Sweep sweep;
  if (!step->passages[PASSAGE_ASK] && step->passages[PASSAGE_ANSWER])
    return error_set(error, "an answer needs its question, in ask"), lines[PASSAGE_ANSWER];
  if (step->by && has_own_metric(settings_workload(&step->settings)))
    return error_set(error, "%s has no rate in %s", settings_get(&step->settings, KNOB_WORKLOAD),
                     step->by->unit),
           lines[BY];
  if (step->recording && !lesson->steps->recording)
    return error_set(
               error,
               "a lesson is live or recorded throughout, so its first step needs a recording too"),
           lines[RECORDING];
  if (step->expect == EXPECT_FINDING && !lesson->steps->recording)
    return error_set(error, "expect finds is for a step with the recording of a job"),
           lines[EXPECT];
  if (step->expect && step->expect != EXPECT_FINDING &&
      !lesson_can_compare(lesson, index, step->than, error))
    return lines[EXPECT];
  if (step->sweep && !lesson_sweep(lesson, index, &sweep, error)) return lines[SWEEP];
  if (step->sweep) sweep_free(&sweep);
  return 0;
}

// Returns the line of a key or a placeholder that is wrong, or 0.
static int check_references(const Reading *reading, Error *error) {
  const Lesson *lesson = reading->lesson;
  for (int i = 0; i < lesson->count; i++) {
    int line = check_step(reading, i, error);
    if (line) return line;
    for (PassageId passage = 0; passage < PASSAGE_COUNT; passage++)
      if (!lesson_expand(lesson, i, lesson->steps[i].passages[passage], error))
        return reading->lines[i][passage];
    EACH_KNOB (knob)
      if (!lesson_expand(lesson, i, lesson->steps[i].knobs[knob], error))
        return lesson->steps[i].knob_lines[knob];
  }
  return 0;
}

// Returns the line of a value that only the user may give, and has not; or 0.
static int check_allowed(const Lesson *lesson, Error *error) {
  for (const Step *step = lesson->steps; step < lesson->steps + lesson->count; step++) {
    EACH_KNOB (knob) {
      const char *value = step->knobs[knob];
      if (!value || !knobs[knob].only_from_user || lesson_allowed_value(lesson, knob, value))
        continue;
      TextStream word;
      shell_write_word(text_open(&word),
                       knobs[knob].path ? file_beside(lesson->name, value) : value);
      error_set(error, "a lesson cannot choose what code runs. If you trust it, add --%s %s",
                knobs[knob].name, text_close_interned(&word));
      return step->knob_lines[knob];
    }
  }
  return 0;
}

static bool can_plan(const Lesson *lesson, Settings settings, Error *error) {
  settings_put(&settings, KNOB_GPU, "off"); // whether there is one is no fault of the lesson's
  return plan_possible(lesson->machine, &settings, error);
}

// A standard sweep is fitted to the machine, but the lesson's own values may be wrong.
static bool can_sweep(const Lesson *lesson, int step, Error *error) {
  const char *written = lesson->steps[step].sweep;
  Sweep sweep;
  if (!written || !strchr(written, '=') || !lesson_sweep(lesson, step, &sweep, error)) return true;
  bool possible = true;
  for (int i = 0; possible && i < sweep.combinations; i++)
    possible = can_plan(lesson, sweep_combination(&sweep, i), error);
  sweep_free(&sweep);
  return possible;
}

// Where the knob that an error begins with was last set.
static int line_of_error(const Lesson *lesson, int step, const Error *error) {
  const char *name = error->text + strspn(error->text, "-");
  int knob = knob_named(text("%.*s", (int)strcspn(name, " "), name).s);
  for (int i = step; knob >= 0 && i >= 0; i--)
    if (lesson->steps[i].knobs[knob]) return lesson->steps[i].knob_lines[knob];
  return lesson->steps[step].line;
}

// A step is wrong if it can work neither here nor on a large machine. Returns its line, or 0.
static int check_knobs(const Reading *reading, Error *error) {
  const Lesson *lesson = reading->lesson;
  Machine *large = machine_named(LESSON_MODEL, error);
  Lesson *elsewhere = memcpy(allocate(1, sizeof *lesson), lesson, sizeof *lesson);
  lesson_fit(elsewhere, large);
  int line = 0;
  for (int i = 0; !line && i < lesson->count; i++)
    if (!can_plan(elsewhere, elsewhere->steps[i].settings, error) &&
        !can_plan(lesson, lesson->steps[i].settings, error))
      line = line_of_error(lesson, i, error);
    else if (!can_sweep(elsewhere, i, error) && !can_sweep(lesson, i, error))
      line = reading->lines[i][SWEEP];
  free(elsewhere);
  machine_free(large);
  return line;
}

static bool ends_text(const Reading *reading, int line) {
  for (int i = 0; i < reading->lesson->count; i++)
    EACH_KNOB (knob)
      if (reading->lesson->steps[i].knob_lines[knob] == line)
        return reading->knob_ends_text[i][knob];
  return false;
}

bool reading_check(const Reading *reading, Error *error) {
  const Lesson *lesson = reading->lesson;
  int line = check_references(reading, error);
  if (!line) line = check_allowed(lesson, error);
  if (!line) line = check_knobs(reading, error);
  if (!line) return true;
  if (ends_text(reading, line)) ini_suggest_quotes(line, error);
  return fail(error, "%s: line %d: %s", lesson->name, line, error->text);
}
