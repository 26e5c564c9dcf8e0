#include "tui/lessons/lesson.h"

#include "engine/snapshot/comparison.h"

#include "engine/base/file.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// An effect is claimed from the first factor on, and its absence up to the second.
static const double clear_effect = 1.1, no_effect = 1.15;
enum { SETTLING_TIMINGS = 3 };

// A file of data travels with its lesson, so it is looked for there before the working directory.
static const char *find_data(const Lesson *lesson, const char *written) {
  if (!strpbrk(written, "./")) return written;
  char *real = realpath(lesson->name, NULL); // the lesson may be opened through a link
  const char *places[] = {file_beside(lesson->name, written),
                          file_beside(real ? real : lesson->name, written), written};
  free(real);
  for (int i = 0; i < COUNT_OF(places); i++)
    if (!access(places[i], F_OK)) return places[i];
  return places[0];
}

const char *lesson_allowed_value(const Lesson *lesson, KnobId knob, const char *written) {
  if (knob_choice(knob, written) >= 0) return written;
  const char *found = NULL;
  for (const KnobValue *given = lesson->allowed.list;
       given < lesson->allowed.list + lesson->allowed.count; given++) {
    if (given->knob != knob) continue;
    if (!strcmp(given->value, written) ||
        (knobs[knob].path && !strcmp(given->value, file_beside(lesson->name, written))))
      return given->value;
    if (knobs[knob].path && !strcmp(basename(given->value), basename(written)))
      found = given->value;
  }
  return found;
}

// The user's values stand for the whole lesson, unless its steps choose among them.
static Settings first_settings(const Lesson *lesson) {
  Settings settings = settings_default();
  for (const KnobValue *given = lesson->allowed.list;
       given < lesson->allowed.list + lesson->allowed.count; given++) {
    bool chosen = false;
    for (int i = 0; i < lesson->count; i++) chosen |= lesson->steps[i].knobs[given->knob] != NULL;
    if (!chosen) settings_put(&settings, given->knob, given->value);
  }
  return settings;
}

static void apply_knob(const Lesson *lesson, int step, KnobId knob, Settings *settings) {
  const char *value = lesson->steps[step].knobs[knob];
  Error expanded;
  if (!value || !lesson_expand(lesson, step, value, &expanded)) return;
  if (strchr(value, '{')) value = expanded.text;
  if (knobs[knob].check_file) value = find_data(lesson, value);
  if (knobs[knob].only_from_user)
    value = lesson_allowed_value(lesson, knob, lesson->steps[step].knobs[knob]);
  if (!value || (knob == KNOB_BLAS && !lesson->trusted)) return;
  if (settings_parse(settings, knob, value, &(Error){""}))
    settings_change(settings, knob, settings_get(settings, knob));
}

void lesson_fit(Lesson *lesson, const Machine *machine) {
  Settings settings = first_settings(lesson);
  lesson->machine = machine;
  for (int i = 0; i < lesson->count; i++) lesson->steps[i].settings = settings; // for placeholders
  for (int i = 0; i < lesson->count; i++) {
    Step *step = &lesson->steps[i];
    EACH_KNOB (knob) apply_knob(lesson, i, knob, &settings);
    step->settings = settings;
    step->rates = unknown_rates;
    step->local = NAN;
    step->timings = 0;
  }
}

int lesson_neighbour(const Lesson *lesson, int step, int direction) {
  for (step += direction; step >= 0 && step < lesson->count; step += direction)
    if (!lesson->without_gpu || !settings_on_gpu(&lesson->steps[step].settings)) return step;
  return -1;
}

void lesson_note(Lesson *lesson, const Snapshot *snapshot) {
  Step *step = &lesson->steps[lesson->at];
  if (!settings_equal(&snapshot->asked, &step->settings)) return;
  if (snapshot->phase == PHASE_FAILED) step->timings = 0;
  if (!rates_known(&snapshot->latest) && snapshot->phase != PHASE_FAILED) return;
  step->rates = snapshot->rates;
  step->elements = snapshot_elements(snapshot);
  step->local = snapshot->local;
  step->timings += snapshot->source == SOURCE_MODELLED ? SETTLING_TIMINGS : 1;
}

bool lesson_can_compare(const Lesson *lesson, int step, int other, Error *error) {
  const char *unit = headline_unit(settings_workload(&lesson->steps[step].settings)),
             *other_unit = headline_unit(settings_workload(&lesson->steps[other].settings));
  if (step == other) return fail(error, "{factor} needs another step to compare with");
  return !strcmp(unit, other_unit) ||
         fail(error, "a rate in %s cannot be compared with step %d's, in %s", unit, other + 1,
              other_unit);
}

static Comparison compare_steps(const Step *step, const Step *other) {
  return compare_trials((Contender){&step->settings, &step->rates, step->elements},
                        (Contender){&other->settings, &other->rates, other->elements});
}

static double speedup_of(const Step *step, const Step *other) {
  return compare_steps(step, other).speedup;
}

static Text rate_text(const Step *step) {
  return headline_text(settings_workload(&step->settings), &step->rates);
}

static bool fact_text(const Machine *machine, const char *name, Text *value) {
  const Cpu *cpu = machine_cpu(machine, idset_next(&machine->usable, -1));
  int cores = plan_auto_threads(machine, NULL),
      nodes = machine_groups_in(machine, &machine->usable, LEVEL_DOMAIN);
  const struct {
    const char *name;
    Text value;
  } facts[] = {{"cores", text("%d", cores)},
               {"nodes", text("%d", MIN(nodes, cores))},
               {"in_l1", text("%dKiB", (int)(cpu_bytes_within(cpu, LEVEL_CORE) / KIB))},
               {"in_l2", text("%dKiB", (int)(cpu_bytes_within(cpu, LEVEL_L2) / KIB))},
               {"in_l3", text("%dKiB", (int)(cpu_bytes_within(cpu, LEVEL_LLC) / KIB))}};
  for (int i = 0; i < COUNT_OF(facts); i++)
    if (!strcmp(name, facts[i].name)) return *value = facts[i].value, true;
  return false;
}

static bool no_placeholder(const Lesson *lesson, const char *written, Error *error) {
  return fail(
      error,
      "%.*s is not one of {rate}, {rate STEP}, {factor}, {factor STEP}, {local}, "
      "{local STEP}, {cores}, {nodes}, {in_l1}, {in_l2} and {in_l3}, with STEP from 1 to %d",
      MIN((int)strcspn(written, "}") + 1, 24), written, lesson->count);
}

// `written` begins with its brace. "{rate}" is of this step, "{rate 2}" of the second; "{factor 2}"
// is the larger of the two over the less.
static bool placeholder_text(const Lesson *lesson, int at, const char *written, Text *value,
                             Error *error) {
  Text inside = text("%.*s", (int)strcspn(written + 1, "}"), written + 1);
  char *number = inside.s, *name = strsep(&number, " ");
  int64_t named = 0;
  if (!strchr(written, '}') ||
      (number && (!parse_count(number, &named) || named < 1 || named > lesson->count)))
    return no_placeholder(lesson, written, error);
  const Step *step = &lesson->steps[at], *quoted = named ? &lesson->steps[named - 1] : step;
  if (!strcmp(name, "rate")) {
    *value = rate_text(quoted);
  } else if (!strcmp(name, "local")) {
    *value = percent_text(quoted->local);
  } else if (!strcmp(name, "factor")) {
    int other = named ? (int)named - 1 : step->than;
    double ratio = speedup_of(step, &lesson->steps[other]), factor = fmax(ratio, 1 / ratio);
    *value = isnan(factor) ? text("?") : text("%.*f", factor < 9.95, factor);
    return lesson_can_compare(lesson, at, other, error);
  } else if (named || !fact_text(lesson->machine, name, value)) {
    return no_placeholder(lesson, written, error);
  }
  return true;
}

// A misspelt one counts too, so that it is refused, unless its brace belongs to what is before it,
// as in T_{total} and ${NODES}. Other braces are text, as in {0},{1} and { rate = 0; }.
static bool is_placeholder(const char *brace, char before) {
  static const char *const names[] = {"rate",  "factor", "local", "cores",
                                      "nodes", "in_l1",  "in_l2", "in_l3"};
  const char *start = brace + 1 + strspn(brace + 1, " ");
  Text inside = text("%.*s", (int)strcspn(start, "{}"), start),
       name = text("%.*s", (int)strcspn(inside.s, " ,.:)]"), inside.s);
  bool is_code = start[strlen(inside.s)] == '}' && strpbrk(inside.s, "=;");
  if (!isalpha((unsigned char)*start) || is_code) return false;
  for (int i = 0; i < COUNT_OF(names); i++)
    if (!strcmp(name.s, names[i])) return true;
  if (isalpha((unsigned char)before) || strchr("_^$}", before)) return false;
  return *text_suggestion(name.s, names, COUNT_OF(names)).s ||
         *text_suggestion(inside.s, names, COUNT_OF(names)).s;
}

static const char *next_placeholder(const char *at) {
  for (char before = ' '; *at && (*at != '{' || !is_placeholder(at, before));) before = *at++;
  return at;
}

bool lesson_expand(const Lesson *lesson, int step, const char *written, Error *expanded) {
  *expanded = (Error){""};
  for (const char *at = written ? written : ""; *at;) {
    const char *brace = next_placeholder(at);
    Text value = {""};
    if (*brace && !placeholder_text(lesson, step, brace, &value, expanded)) return false;
    error_set(expanded, "%s%.*s%s", expanded->text, (int)(brace - at), at, value.s);
    at = *brace ? strchr(brace, '}') + 1 : brace;
  }
  return true;
}

static bool as_expected(const Step *step, const Step *other) {
  double ratio = speedup_of(step, other);
  bool differ = compare_steps(step, other).clear;
  switch (step->expect) {
  case EXPECT_FASTER: return differ && ratio >= clear_effect;
  case EXPECT_SLOWER: return differ && ratio <= 1 / clear_effect;
  case EXPECT_SAME: return fmax(ratio, 1 / ratio) <= no_effect;
  default: return true;
  }
}

Error lesson_conclusion(const Lesson *lesson, int at, bool *borne_out) {
  static const char *const hopes[] = {"", "clearly faster than", "clearly slower than",
                                      "the same as"};
  const Step *step = &lesson->steps[at], *other = &lesson->steps[step->than];
  Error said = {""}, more;
  *borne_out = as_expected(step, other);
  if (step->timings < SETTLING_TIMINGS) return said;
  if (step->expect && !rates_known(&other->rates)) {
    error_set(&said, "Step %d has no figure to compare this with.", step->than + 1);
  } else if (*borne_out && step->passages[PASSAGE_THEN]) {
    lesson_expand(lesson, at, step->passages[PASSAGE_THEN], &said);
  } else if (step->expect) {
    lesson_expand(lesson, at, *borne_out ? NULL : step->passages[PASSAGE_OTHERWISE], &more);
    error_set(&said, "Here %s is %s%s step %d's %s%s. %s", rate_text(step).s,
              *borne_out ? "" : "not ", hopes[step->expect], step->than + 1, rate_text(other).s,
              compare_steps(step, other).by_time ? ", compared by time" : "", more.text);
  }
  return said;
}
