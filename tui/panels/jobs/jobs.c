// The jobs of a node, by user, each with its own verdict.
#include "tui/panels/panel.h"

#include <stdlib.h>

enum { USER, JOB, PROGRAM, BUSY, CPUS, GPUS, VERDICT, UNSEEN, COLUMNS };
enum { MARK_WIDTH = 2, GUTTER = 2, WIDEST_CPUS = 20 };

typedef struct {
  Text cells[COLUMNS];
} Row;

static const Row heading = {
    {{"user"}, {"job"}, {"program"}, {"busy"}, {"on CPUs"}, {"GPUs"}, {"verdict"}, {"not seen"}}};

static Text verdict_of(const Snapshot *snapshot, const JobView *job) {
  if (snapshot->progress < 1) return text("…");
  return job->idle ? text("idle") : judgement_word(&job->judgement);
}

static Row row_of(const Snapshot *snapshot, const JobView *job) {
  const ProcessView *process = job->busiest;
  Text busy = snapshot->progress < 1 ? text("?") : text("%d", job->busy_threads);
  return (Row){
      {[USER] = text("%s", process->user ? process->user : "?"),
       [JOB] = process->job_name ? text("%s", process->job_name) : text("pid %d", job->first_pid),
       [PROGRAM] = text("%s", process_title(process)),
       [BUSY] = text("%s/%d", busy.s, job->threads),
       [CPUS] = idset_text(&job->cpus, WIDEST_CPUS),
       [GPUS] = idset_count(&job->gpus) ? idset_text(&job->gpus, WIDEST_CPUS) : (Text){""},
       [VERDICT] = verdict_of(snapshot, job),
       [UNSEEN] = gaps_ids(job->judgement.gaps)}};
}

static void draw_row(Area area, int y, const Row *row, const int *widths, Style style,
                     Style verdict) {
  for (int column = 0, x = MARK_WIDTH; column < COLUMNS; column++) {
    if (!widths[column]) continue;
    if (column == BUSY)
      draw_right(area, x + widths[column], y, style, "%s", row->cells[column].s);
    else
      draw(area, x, y, column == VERDICT ? verdict : style, "%s", row->cells[column].s);
    x += widths[column] + GUTTER;
  }
}

static void measure(const Row *row, int *widths) {
  for (int column = 0; column < COLUMNS; column++)
    widths[column] = MAX(widths[column], text_width(row->cells[column].s));
}

static int width_of(const int *widths) {
  int width = MARK_WIDTH - GUTTER;
  for (int column = 0; column < COLUMNS; column++)
    width += widths[column] ? widths[column] + GUTTER : 0;
  return width;
}

static void draw_job(Area area, int y, const Snapshot *snapshot, const JobView *job,
                     const int *widths) {
  const Judgement *judgement = &job->judgement;
  bool quiet = job->idle || snapshot->progress < 1;
  Style style = quiet ? ROLE_DIM : judgement_style(judgement);
  Row row = row_of(snapshot, job);
  if (!quiet) draw_glyph(area, 0, y, style, judgement_glyph(judgement));
  draw_row(area, y, &row, widths, job->idle ? ROLE_DIM : ROLE_TEXT, style);
}

static int height(const Scene *scene, int width, int room) {
  (void)width;
  Jobs jobs = snapshot_jobs(scene->snapshot);
  free(jobs.list);
  return MIN(1 + jobs.listed + (jobs.listed < jobs.count), room);
}

static void draw_jobs(const Scene *scene, Area area) {
  const Snapshot *snapshot = scene->snapshot;
  Jobs jobs = snapshot_jobs(snapshot);
  bool fits = 1 + jobs.listed + (jobs.listed < jobs.count) <= area.height;
  int rows = fits ? jobs.listed : MAX(area.height - 2, 0), widths[COLUMNS] = {0}, idle = 0;
  for (int i = 0; i < rows; i++) {
    Row row = row_of(snapshot, &jobs.list[i]);
    measure(&row, widths);
  }
  bool all_seen = !widths[UNSEEN], no_gpus = !widths[GPUS];
  measure(&heading, widths);
  if (all_seen) widths[UNSEEN] = 0;
  if (no_gpus) widths[GPUS] = 0;
  // The verdict can go last, since its mark remains.
  static const int dispensable[] = {CPUS, UNSEEN, GPUS, BUSY, VERDICT};
  for (int i = 0; i < COUNT_OF(dispensable) && width_of(widths) > area.width; i++)
    widths[dispensable[i]] = 0;
  draw_row(area, 0, &heading, widths, ROLE_DIM, ROLE_DIM);
  for (int i = 0; i < rows; i++) draw_job(area, i + 1, snapshot, &jobs.list[i], widths);
  for (int i = rows; i < jobs.count; i++) idle += jobs.list[i].processes;
  if (!fits)
    draw(area, MARK_WIDTH, rows + 1, ROLE_DIM, "and %d more", jobs.listed - rows);
  else if (idle)
    draw(area, MARK_WIDTH, rows + 1, ROLE_DIM, "and %d other idle process%s", idle,
         idle > 1 ? "es" : "");
  free(jobs.list);
}

const Panel jobs_panel = {"Jobs", height, draw_jobs};
