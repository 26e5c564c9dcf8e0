// The result of each setting that was tried, the newest last.
#include "tui/panels/panel.h"

#include <math.h>

enum { FIGURE_WIDTH = 6, CHANGE_WIDTH = 6, LABEL_WIDTH = 20 };

static double best_of(const Journal *journal, const Workload *workload) {
  double best = 0;
  for (const Trial *trial = journal->trials; trial < journal->trials + journal->trial_count;
       trial++)
    if (settings_workload(&trial->settings) == workload) best = fmax(best, trial_rate(trial));
  return best;
}

static void draw_trials(const Scene *scene, Area area) {
  const Journal *journal = scene->journal;
  int shown = MIN(journal->trial_count, area.height), figure_end = area.width - CHANGE_WIDTH;
  int bar = figure_end - FIGURE_WIDTH - LABEL_WIDTH - 3;
  if (bar < 5) bar = 0;
  for (int y = 0; y < shown; y++) {
    const Trial *trial = &journal->trials[journal->trial_count - shown + y],
                *reference = journal_reference(journal, trial);
    const Workload *workload = settings_workload(&trial->settings);
    bool present = y == shown - 1 && settings_equal(&trial->settings, &scene->settings);
    bool opens = trial == journal->trials || settings_workload(&trial[-1].settings) != workload;
    Area label = area_part(area, 2, y, figure_end - FIGURE_WIDTH - bar - 2 - (bar > 0), 1);
    if (present) draw_glyph(area, 0, y, figure_style(scene), L'▸');
    int x = draw(label, 0, 0, present ? ROLE_TITLE : ROLE_TEXT, "%s", trial->label);
    if (opens)
      draw(label, x + 1, 0, ROLE_DIM, "%s", headline_unit(workload));
    else if (reference && journal_compare(trial, reference).by_time)
      draw(label, x + 1, 0, ROLE_DIM, "by time");
    draw_bar(area, figure_end - FIGURE_WIDTH - bar, y, bar,
             present ? figure_style(scene) : ROLE_EARLIER,
             trial_rate(trial) / best_of(journal, workload));
    draw_right(area, figure_end, y, present ? figure_style(scene) : ROLE_TEXT, "%s",
               figure_text(trial_rate(trial)).s);
    if (reference && reference->number == trial->number)
      draw_right(area, area.width, y, ROLE_DIM, "base");
    else if (reference)
      draw_right(area, area.width, y, change_style(trial, reference), "%s",
                 journal_change(trial, reference).s);
  }
}

const Panel trials_panel = {"Trials", NULL, draw_trials};
