// The result of each setting that was tried, the newest last.
#include "tui/panels/panel.h"

#include "engine/plan/program/knobs.h"

#include <math.h>

enum { MARK_WIDTH = 2, FIGURE_WIDTH = 6, CHANGE_WIDTH = 6, LEAST_BAR = 5, LEAST_LABEL = 16 };

static Text flag_name(KnobId knob) { return text("%s", knobs[knob].name); }

static Text key_name(KnobId knob) {
  return knobs[knob].key ? text("%c", knobs[knob].key) : flag_name(knob);
}

static bool are_alike(const Trial *a, const Trial *b) {
  return settings_workload(&a->settings) == settings_workload(&b->settings);
}

// Where a knob changes the bytes, the longest bar is the shortest step, and not the most GB/s.
static double share_of_best(const Journal *journal, const Trial *trial) {
  double share = 1;
  for (const Trial *other = journal->trials; other < journal->trials + journal->trial_count;
       other++)
    if (are_alike(trial, other)) share = fmin(share, journal_ratio(trial, other));
  return share;
}

// What sets it apart from the trial that it is compared with; or for the first, from the next.
static Text label_of(const Journal *journal, const Trial *trial, KnobName *name) {
  const Trial *reference = journal_reference(journal, trial);
  bool opens = trial == journal->trials || !are_alike(trial - 1, trial),
       is_followed = trial + 1 < journal->trials + journal->trial_count &&
                     are_alike(trial, trial + 1) && !trial[1].swept;
  if (opens && settings_are_of_program(&trial->settings)) return program_label(&trial->settings);
  if (!reference || reference->number == trial->number)
    reference = is_followed ? trial + 1 : opens ? trial : trial - 1;
  Text label = text("%s", opens ? settings_get(&trial->settings, KNOB_WORKLOAD) : ""),
       difference = journal_difference(trial, reference, name);
  if (*difference.s) text_join(&label, ", ", difference.s);
  if (journal_compare(trial, reference).by_time && reference < trial)
    text_add(&label, " (by time)");
  return *label.s ? label : text("as before");
}

static void draw_trial(const Scene *scene, Area row, const Trial *trial, int bar, int unit_width) {
  const Journal *journal = scene->journal;
  const Trial *reference = journal_reference(journal, trial);
  const Workload *workload = settings_workload(&trial->settings);
  bool present = trial + 1 == journal->trials + journal->trial_count &&
                 settings_equal(&trial->settings, &scene->settings);
  Area change = area_take_right(&row, CHANGE_WIDTH), unit = area_take_right(&row, unit_width),
       figure = area_take_right(&row, FIGURE_WIDTH), track = area_take_right(&row, bar);
  if (present) draw_glyph(row, 0, 0, figure_style(scene), L'▸');
  Text label = label_of(journal, trial, flag_name);
  if (MARK_WIDTH + text_width(label.s) > row.width) label = label_of(journal, trial, key_name);
  draw(row, MARK_WIDTH, 0, present ? ROLE_TITLE : ROLE_TEXT, "%s", label.s);
  draw_bar(track, 1, 0, bar - 1, present ? figure_style(scene) : ROLE_EARLIER,
           share_of_best(journal, trial));
  draw_right(figure, figure.width, 0, present ? figure_style(scene) : ROLE_TEXT, "%s",
             figure_text(trial_rate(trial)).s);
  draw(unit, 1, 0, ROLE_DIM, "%s", headline_unit(workload));
  if (reference && reference->number == trial->number)
    draw_right(change, change.width, 0, ROLE_DIM, "base");
  else if (reference)
    draw_right(change, change.width, 0, change_style(trial, reference), "%s",
               journal_change(trial, reference).s);
}

// Nothing if the trials have several.
static Text common_unit(const Scene *scene) {
  const Journal *journal = scene->journal;
  const Metric *metric =
      journal->trial_count ? settings_workload(&journal->trials->settings)->metric : NULL;
  for (int i = 0; i < journal->trial_count; i++)
    if (settings_workload(&journal->trials[i].settings)->metric != metric) return (Text){""};
  return text("%s", metric ? metric->unit : "");
}

// The labels come first, and the bars get what they leave.
static void draw_trials(const Scene *scene, Area area) {
  const Journal *journal = scene->journal;
  int shown = MIN(journal->trial_count, area.height), label_width = LEAST_LABEL, unit_width = 0;
  const Trial *first = journal->trials + journal->trial_count - shown;
  for (const Trial *trial = first; trial < first + shown; trial++) {
    label_width = MAX(label_width, text_width(label_of(journal, trial, flag_name).s));
    unit_width =
        MAX(unit_width, 1 + text_width(headline_unit(settings_workload(&trial->settings))));
  }
  if (*common_unit(scene).s) unit_width = 0;
  int bar = area.width - MARK_WIDTH - label_width - FIGURE_WIDTH - unit_width - CHANGE_WIDTH;
  for (int y = 0; y < shown; y++)
    draw_trial(scene, area_part(area, 0, y, area.width, 1), first + y, bar > LEAST_BAR ? bar : 0,
               unit_width);
}

const Panel trials_panel = {"Trials", NULL, draw_trials, common_unit};
