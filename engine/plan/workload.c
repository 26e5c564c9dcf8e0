#include "engine/plan/workload.h"

#include "engine/plan/program/knobs.h"

#include <stdlib.h>
#include <string.h>

const Workload *workloads[MOST_WORKLOADS];
int workload_count;

static bool refuse_unknown(const Machine *machine, Plan *plan, Error *error) {
  (void)machine;
  return refuse_form(error, &plan->asked, KNOB_WORKLOAD);
}

const Workload unknown_workload = {
    .name = "", .summary = "", .metric = &metric_gbs, .plan = refuse_unknown};

// "axpy, kernel: 2^27, 1e8, 512MiB; gemm: N, MxNxK"
static const char *forms_of_size(void) {
  TextStream forms;
  FILE *out = text_open(&forms);
  for (int i = 0; i < workload_count; i++) {
    const char *names = NULL;
    int first = -1;
    for (int other = 0; other < workload_count; other++) {
      if (strcmp(workloads[other]->sizes, workloads[i]->sizes) != 0) continue;
      names = names ? text_intern(text("%s, %s", names, workloads[other]->name).s)
                    : workloads[other]->name;
      if (first < 0) first = other;
    }
    if (first == i) fprintf(out, "%s%s: %s", i ? "; " : "", names, workloads[i]->sizes);
  }
  return text_close_interned(&forms);
}

void workload_add(const Workload *workload) {
  if (knob_choice(KNOB_WORKLOAD, workload->name) >= 0) return;
  if (workload_count == MOST_WORKLOADS) abort();
  knobs[KNOB_WORKLOAD].choices[workload_count] = (Choice){workload->name, workload->summary};
  workloads[workload_count++] = workload;
  knobs[KNOB_SIZE].free_form = forms_of_size();
  for (const Knob *knob = workload->knobs; knob && knob->name; knob++) knob_add(knob);
}

const Workload *workload_named(const char *name) {
  int index = knob_choice(KNOB_WORKLOAD, name);
  if (index >= 0) return workloads[index];
  for (int i = 0; i < PROGRAM_METRIC_COUNT; i++)
    if (!strcmp(name, program_workloads[i].name)) return &program_workloads[i];
  return &unknown_workload;
}

static const Knob *own_knob(KnobId knob, const Workload *workload) {
  for (const Knob *own = workload->knobs; own && own->name; own++)
    if (!strcmp(own->name, knobs[knob].name)) return own;
  return NULL;
}

const Knob *knob_in(KnobId knob, const Workload *workload) {
  const Knob *own = workload->only_own_knobs ? own_knob(knob, workload) : NULL;
  return own ? own : &knobs[knob];
}

bool knob_applies(KnobId knob, const Workload *workload) {
  bool has_it =
      (knob < GENERAL_KNOB_COUNT && !workload->only_own_knobs) || own_knob(knob, workload);
  return has_it && !words_hold(workload->unused_knobs, knobs[knob].name);
}

bool workload_has_value(const Workload *workload, KnobId knob, const char *value) {
  int choice = knob_choice(knob, value);
  return choice < 0 || !knobs[knob].choices[choice].optional ||
         words_hold(workload->optional_choices, value);
}

bool workload_is_offered(const Workload *workload, const Settings *settings) {
  return !workload->needed_knob ||
         !settings_is_default(settings, knob_named(workload->needed_knob));
}

bool knob_is_offered(KnobId knob, const Settings *settings) {
  if (settings_are_of_program(settings)) return knob_applies(knob, settings_workload(settings));
  for (int i = 0; i < workload_count; i++)
    if (knob_applies(knob, workloads[i]) && workload_is_offered(workloads[i], settings))
      return true;
  return false;
}

bool knob_is_overridden(const Settings *settings, KnobId knob) {
  const char *needed = knobs[knob].only_with.value;
  if (needed) return !settings_is(settings, knobs[knob].only_with.knob, needed);
  return knobs[knob].shapes_built_in_data && settings_data_file(settings);
}

static bool can_act(const Settings *settings, KnobId knob) {
  return !knob_is_idle(settings, knob) && !knob_is_overridden(settings, knob);
}

int knobs_in_use(const Settings *settings, KnobId *used) {
  int count = 0;
  EACH_KNOB (knob)
    if (knob_applies(knob, settings_workload(settings)) &&
        (can_act(settings, knob) || !settings_is_default(settings, knob)))
      used[count++] = knob;
  return count;
}

const char *settings_source(const Settings *settings) {
  EACH_KNOB (knob)
    if (knobs[knob].is_source && knob_applies(knob, settings_workload(settings)) &&
        !settings_is_default(settings, knob))
      return settings_get(settings, knob);
  return NULL;
}

const char *settings_data_file(const Settings *settings) {
  EACH_KNOB (knob)
    if (knobs[knob].has_own_size && knob_applies(knob, settings_workload(settings)) &&
        settings_choice(settings, knob) < 0)
      return settings_get(settings, knob);
  return NULL;
}

void settings_change(Settings *settings, KnobId knob, const char *value) {
  settings_put(settings, knob, value);
  EACH_KNOB (other)
    if (words_hold(knobs[other].follows, knobs[knob].name) ||
        (knob == KNOB_WORKLOAD &&
         !workload_has_value(settings_workload(settings), other, settings_get(settings, other))))
      settings_put(settings, other, knobs[other].choices->name);
  if (!knobs[knob].has_own_size || settings_choice(settings, knob) >= 0) return;
  for (int i = 0; i < workload_count; i++)
    if (knob_applies(knob, workloads[i])) settings->sizes[i] = text_intern("auto");
}

void settings_turn_to_user_of(Settings *settings, KnobId knob) {
  for (int i = 0; i < workload_count && !knob_applies(knob, settings_workload(settings)); i++)
    settings_put(settings, KNOB_WORKLOAD, workloads[i]->name);
}
