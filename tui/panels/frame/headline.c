// The number: in big digits where there is room, with what it is made of beside it.
#include "tui/panels/panel.h"

#include "engine/snapshot/facts.h"

#include <math.h>

static bool has_no_rate(const Scene *scene) {
  if (scene_has_program(scene)) return false;
  return scene->machine->modelled ? !scene->machine->profile
                                  : scene->snapshot->phase == PHASE_IDLE && !scene->running;
}

static int height(const Scene *scene, int width, int room) {
  if (has_no_rate(scene)) return room > 7 ? 3 : 1;
  if (room >= LARGE_DIGIT_ROWS + 8 && width >= 96) return LARGE_DIGIT_ROWS + 2;
  return room > DIGIT_ROWS && width >= 70 && !glyphs_are_ascii() ? DIGIT_ROWS + (room > 7 ? 2 : 0)
                                                                 : 1;
}

// For the user's program, what the rate is of.
static Text second_rate(const Snapshot *snapshot, const Metric *metric) {
  if (settings_are_of_program(&snapshot->asked))
    return text("%s", settings_workload(&snapshot->asked)->summary);
  return other_rates_text(metric, &snapshot->rates);
}

// Half the interquartile range, on either side.
static Text spread(const Snapshot *snapshot) {
  if (snapshot->source == SOURCE_MODELLED) return text("MODEL");
  double percent = 50 * snapshot->rates.spread;
  return isnan(percent) ? (Text){""} : text("±%.*f%%", percent < 0.95, percent);
}

static Text extent(const Snapshot *snapshot) {
  const ProgramView *program = snapshot->program;
  if (!settings_are_of_program(&snapshot->asked))
    return text("%s for one step over %s", seconds_text(snapshot->rates.step_seconds).s,
                bytes_text(snapshot->data_bytes).s);
  if (settings_workload(&snapshot->asked) == &program_workloads[BY_EFFICIENCY])
    return text("not a speed: --progress REGEX gives one");
  return program && !isnan(program->efficiency)
             ? text("parallel efficiency %s", percent_text(program->efficiency).s)
             : (Text){""};
}

static Text contents(const Snapshot *snapshot) {
  if (settings_are_of_program(&snapshot->asked)) {
    double local = snapshot->program ? program_local_share(snapshot->program) : NAN;
    return isnan(local) ? (Text){""}
                        : text("%s of the sampled accesses are local", percent_text(local).s);
  }
  const Facts *kind = snapshot->facts_kind;
  Text caption = kind && kind->caption ? kind->caption(snapshot) : (Text){""};
  if (*caption.s) return caption;
  if (*snapshot->offload.device.name)
    return text("%s of that time is copying", percent_text(copy_share(snapshot)).s);
  if (snapshot->source == SOURCE_MODELLED && isnan(snapshot->local)) return (Text){""};
  return text("%s of the work is on local pages", percent_text(snapshot->local).s);
}

// The trial before was a sweep's, or a lesson compares with another step or by another figure.
static bool comparison_would_mislead(const Scene *scene) {
  const Lesson *lesson = scene->lesson;
  return scene_metric(scene) != settings_workload(&scene->snapshot->asked)->metric ||
         (scene->swept &&
          (scene->view == VIEW_SCALING || scene->trial == scene->last_swept_trial)) ||
         (lesson && lesson->steps[lesson->at].than < lesson->at - 1 &&
          settings_equal(&scene->settings, &lesson->steps[lesson->at].settings));
}

static Text label_of(KnobId knob) { return text("%s", knob_label(knob)); }

// Returns the column after it. As much is said as fits.
static int draw_comparison(const Scene *scene, Area area, int x, int y) {
  const Journal *journal = scene->journal;
  const Trial *trial = journal->trial_count ? &journal->trials[journal->trial_count - 1] : NULL;
  const Trial *reference = trial ? journal_reference(journal, trial) : NULL;
  if (!reference || !settings_equal(&trial->settings, &scene->settings) ||
      scene_hides_answer(scene) || comparison_would_mislead(scene))
    return x;
  Text change = journal_change_in_words(trial, reference),
       was = journal_compare(trial, reference).by_time
                 ? text("%s a step", seconds_text(reference->rates.step_seconds).s)
                 : headline_text(settings_workload(&reference->settings), &reference->rates),
       cause = journal_difference(reference, trial, label_of);
  bool is_baseline = reference == &journal->baseline;
  const char *verb = is_baseline ? "baseline" : "was";
  Text before = text(": %s %s%s%s", verb, was.s, *cause.s ? " with " : "", cause.s);
  if (x + text_width(change.s) + text_width(before.s) > area.width)
    before = text(": %s %s", verb, was.s);
  if (is_baseline && reference->number == trial->number)
    return draw(area, x, y, ROLE_DIM, "this is the baseline");
  return draw(area, draw(area, x, y, change_style(trial, reference), "%s", change.s), y, ROLE_DIM,
              "%s", before.s);
}

static void draw_rate(const Scene *scene, Area area, int rows) {
  const Snapshot *snapshot = scene->snapshot;
  const Metric *metric = scene_metric(scene);
  Text figure = figure_text(rate_by(metric, &snapshot->rates)),
       second = second_rate(snapshot, metric);
  bool modelled = scene->machine->modelled;
  Style style = snapshot->phase == PHASE_RUNNING || modelled || scene->watching
                    ? figure_style(scene)
                    : ROLE_DIM,
        remark = modelled ? ROLE_MODEL : ROLE_DIM;
  if (rows == 1) {
    int x = draw(area, 0, 0, style, "%s %s", figure.s, metric->unit);
    x = draw(area, x + 1, 0, remark, "%s", spread(snapshot).s) + 3;
    int end = draw_comparison(scene, area, x, 0);
    if (end == x)
      draw(area, x, 0, ROLE_TEXT, "%s", second.s);
    else if (end + 3 + text_width(second.s) <= area.width)
      draw_right(area, area.width, 0, ROLE_TEXT, "%s", second.s);
    return;
  }
  int x = MAX(draw_big_number(area, 0, rows, style, figure.s), rows == DIGIT_ROWS ? 14 : 28),
      y = rows - 3;
  draw(area, x, y + 1, remark, "%s", spread(snapshot).s);
  draw(area, x, y + 2, style, "%s", metric->unit);
  x += MAX(text_width(metric->unit), 5) + (rows == DIGIT_ROWS ? 2 : 6);
  draw_comparison(scene, area, x, y);
  Text more = extent(snapshot);
  if (x + text_width(second.s) + 3 + text_width(more.s) > area.width)
    *(settings_are_of_program(&snapshot->asked) ? &second : &more) = (Text){""};
  draw(area, draw(area, x, y + 1, ROLE_TEXT, "%s", second.s), y + 1, ROLE_DIM, "%s%s",
       *second.s && *more.s ? " · " : "", more.s);
  draw(area, x, y + 2, ROLE_DIM, "%s", contents(snapshot).s);
}

static void draw_waiting(const Scene *scene, Area area, int rows) {
  const Snapshot *snapshot = scene->snapshot;
  bool current = scene_is_current(scene);
  int x = rows == 1 ? 0 : draw_big_number(area, 0, rows, ROLE_RULE, "---") + 2, y = rows / 2;
  if (scene->machine->modelled) {
    if (current && *snapshot->prediction.lacking)
      draw(area, x, y, ROLE_MODEL, "The MODEL has no figure for %s", snapshot->prediction.lacking);
    return;
  }
  if (scene_has_program(scene)) {
    draw(area, x, y, ROLE_CHANGED, "%s%s", current ? snapshot->status.s : "changing",
         scene_program_runs(scene) ? "…" : "");
    return;
  }
  if (current && !isnan(snapshot->rates.step_seconds)) { // a later version's metric
    draw(area, x, y, ROLE_TEXT, "%s for one step", seconds_text(snapshot->rates.step_seconds).s);
    return;
  }
  if (current ? snapshot->phase != PHASE_RUNNING && snapshot->phase != PHASE_PREPARING
              : !scene->running) {
    draw(area, x, y, ROLE_DIM, "no rate was measured");
    return;
  }
  const char *activity = !current                           ? "stopping the last trial"
                         : snapshot->phase == PHASE_RUNNING ? "timing the first steps"
                                                            : snapshot->status.s;
  x = draw(area, x, y, ROLE_CHANGED, "%s…", activity) + 2;
  if (!current || isnan(snapshot->progress)) return;
  int width = CLAMP(area.width - x - 5, 0, 40);
  draw_bar(area, x, y, width, ROLE_CHANGED, snapshot->progress);
  draw(area, x + width + 1, y, ROLE_TEXT, "%s", percent_text(snapshot->progress).s);
}

static void draw_headline(const Scene *scene, Area area) {
  const Snapshot *snapshot = scene->snapshot;
  if (has_no_rate(scene)) {
    int y = area.height / 2;
    if (scene->machine->modelled) {
      int x = draw(area, 0, y, ROLE_MODEL, "Planned, not measured.");
      draw(area, x + 1, y, ROLE_DIM, "This machine has no profile, so there is no rate.");
    }
    return;
  }
  int rows = area.height > DIGIT_ROWS ? area.height - 2 : area.height;
  area = area_part(area, 0, (area.height - rows) / 2, area.width, rows);
  bool same_knobs = scene_is_current(scene) ||
                    (!scene->running && settings_equal(&snapshot->asked, &scene->settings));
  (same_knobs && rates_known(&snapshot->rates) ? draw_rate : draw_waiting)(scene, area, rows);
}

const Panel headline_panel = {"", height, draw_headline};
