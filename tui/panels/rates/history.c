// The rate over time, with a mark at each change. Before any experiment, the load of the machine.
#include "tui/display/plot.h"
#include "tui/panels/panel.h"

#include <math.h>

static bool is_of_rates(const Scene *scene) {
  return scene->running || (scene->journal->trial_count && scene_mode(scene) != IN_MONITOR);
}

static double plotted(const Scene *scene, const Moment *moment) {
  const Workload *workload = settings_workload(&scene->settings);
  if (!is_of_rates(scene)) return moment->busy_cpus;
  if (has_own_metric(workload) && moment->metric != workload->metric) return NAN;
  return headline_rate(workload, &moment->rates);
}

static Text unit_of(const Scene *scene) {
  return text("%s", is_of_rates(scene) ? headline_unit(settings_workload(&scene->settings))
                    : scene->watching  ? "CPUs used"
                                       : "busy CPUs");
}

static void draw_history(const Scene *scene, Area area) {
  const Journal *journal = scene->journal;
  bool of_rates = is_of_rates(scene);
  if (!journal->moment_count || (of_rates && !journal->trial_count)) return;
  Area foot = area_take_bottom(&area, area.height > 2);
  int columns = MAX(area.width - AXIS_WIDTH, 0), dots_each = 2 + 2 * (columns / 100),
      shown = MIN(journal->moment_count, 2 * columns / dots_each);
  const Moment *moments = journal->moments + journal->moment_count - shown;
  double highest = of_rates ? 1e-9 : 1;
  for (int i = 0; i < shown; i++) highest = fmax(highest, plotted(scene, &moments[i]));
  Plot plot = plot_open(area, (Scale){0, 1}, linear_scale(highest));
  if (!shown) return;
  Text span = text("%.0f s", moments[shown - 1].began - moments->began);
  int end = AXIS_WIDTH + shown * dots_each / 2;
  if (end - text_width(span.s) > AXIS_WIDTH) draw_right(foot, end, 0, ROLE_DIM, "%s", span.s);
  for (int i = 0; i < shown; i++) {
    int x = i * dots_each / 2;
    for (int y = 0; moments[i].mark && y < area.height; y++)
      draw_glyph(plot.area, x, y, ROLE_RULE, L'┆');
    if (moments[i].mark)
      draw_glyph(foot, AXIS_WIDTH + x, 0, ROLE_CHANGED, (wchar_t)moments[i].mark);
    Style style = !of_rates                                      ? ROLE_OTHER
                  : moments[i].trial == moments[shown - 1].trial ? ROLE_FIGURE
                                                                 : ROLE_EARLIER;
    for (int dot = 0; dot < dots_each; dot++)
      plot_fill(&plot, style, i * dots_each + dot, plotted(scene, &moments[i]));
  }
}

const Panel history_panel = {"History", NULL, draw_history, unit_of};
