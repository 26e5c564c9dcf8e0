// Where the threads' time goes: a bar for all of them, POP's metrics, and a bar for each.
#include "tui/panels/program/inside.h"

#include <math.h>

enum { LABEL_WIDTH = 12, FIGURE_WIDTH = 6 };

const TimePart time_parts[TIME_PARTS] = {
    {"working", L'▇', ROLE_LOCAL},       {"working alone", L'▅', ROLE_LIMIT},
    {"in the kernel", L'▓', ROLE_PAGES}, {"spinning", L'▒', ROLE_REMOTE},
    {"in MPI", L'≈', ROLE_OTHER},        {"waiting for a CPU", L'×', ROLE_SHARED},
    {"asleep", L'░', ROLE_RULE}};

// Time in the kernel is taken from the serial and the parallel work alike.
void time_split(const ThreadTime *time, double *shares) {
  double in_user_mode = time->work > 0 ? 1 - time->kernel / time->work : 0;
  const double all[TIME_PARTS] = {(time->work - time->serial) * in_user_mode,
                                  time->serial * in_user_mode,
                                  time->kernel,
                                  time->spin,
                                  time->mpi,
                                  time->waiting,
                                  time->asleep};
  for (int i = 0; i < TIME_PARTS; i++) shares[i] = fmax(all[i], 0);
}

static void draw_time(Area row, const char *label, Style style, const ThreadTime *time) {
  double shares[TIME_PARTS], sum = 0;
  time_split(time, shares);
  draw(area_part(row, 0, 0, LABEL_WIDTH - 1, 1), 0, 0, style, "%s", label);
  draw_right(row, row.width, 0, style, "%s", percent_text(time->work).s);
  Area bar = area_part(row, LABEL_WIDTH, 0, row.width - LABEL_WIDTH - FIGURE_WIDTH, 1);
  for (int i = 0, x = 0; i < TIME_PARTS; i++) {
    int end = (int)lround(fmin(sum += shares[i], 1) * bar.width);
    draw_run(bar, x, 0, end - x, time_parts[i].style, time_parts[i].glyph);
    x = end;
  }
}

// Returns its rows.
static int draw_legend(Area area, const ThreadTime *mean) {
  double shares[TIME_PARTS];
  time_split(mean, shares);
  int x = LABEL_WIDTH, y = 0;
  for (int i = 0; i < TIME_PARTS; i++) {
    if (shares[i] < 0.005) continue;
    Text share = percent_text(shares[i]);
    int width = 3 + text_width(share.s) + text_width(time_parts[i].name);
    if (x > LABEL_WIDTH && x + width > area.width) x = LABEL_WIDTH, y++;
    draw_glyph(area, x, y, time_parts[i].style, time_parts[i].glyph);
    draw(area, draw(area, x + 2, y, ROLE_TEXT, "%s ", share.s), y, ROLE_DIM, "%s",
         time_parts[i].name);
    x += width + 2;
  }
  return y + 1;
}

static int draw_metric(Area area, int x, int y, const char *name, Text figure, bool is_good) {
  x = draw(area, x, y, ROLE_DIM, "%s ", name);
  return draw(area, x, y, is_good ? ROLE_FIGURE : ROLE_CHANGED, "%s", figure.s) + 3;
}

// All that comes before the threads. Returns its rows.
static int draw_whole(const ProgramView *program, Area area) {
  ThreadTime mean = program_mean_time(program);
  if (isnan(program->balance)) mean.serial = 0; // nobody waits for it
  draw_time(area_part(area, 0, 0, area.width, 1),
            text("%d thread%s", program->team, plural(program->team)).s, ROLE_TITLE, &mean);
  int y = 1 + draw_legend(area_part(area, 0, 1, area.width, area.height), &mean);
  if (isnan(program->balance)) return y;
  int x = draw_metric(area, 0, y, "Parallel efficiency", percent_text(program->efficiency),
                      program->efficiency >= 0.8);
  x = draw_metric(area, x, y, "Load balance", percent_text(program->balance),
                  program->balance >= 0.8);
  draw_metric(area, x, y++, "Serial share", percent_text(program->serial_share),
              program->serial_share < 0.15);
  return y + (*program->scaling.s ? draw_wrapped(area_part(area, 0, y, area.width, area.height),
                                                 ROLE_TEXT, program->scaling.s)
                                  : 0);
}

static int thread_rows(const ProgramView *program) {
  return program->thread_count > 1 ? program->thread_count : 0;
}

static bool is_known(const ProgramView *program) { return program && !isnan(program->efficiency); }

static int height(const Scene *scene, int width, int room) {
  const ProgramView *program = scene->snapshot->program;
  if (!is_known(program)) return 3;
  int whole = draw_whole(program, (Area){.width = width, .height = INT16_MAX});
  return MIN(whole + thread_rows(program), MAX(room, whole + 4));
}

static void draw_all(const Scene *scene, Area area) {
  const ProgramView *program = scene->snapshot->program;
  if (!program_to_draw(scene, area, is_known(program),
                       program && program->unseen.count
                           ? text("Not seen: %s", program->unseen.lines[0].s).s
                           : ""))
    return;
  area_take_top(&area, draw_whole(program, area));
  Window window = list_window(scene, &area, thread_rows(program), 1, "thread");
  for (int i = window.first; i < window.first + window.count; i++)
    draw_time(area_take_top(&area, 1),
              program->processes == program->thread_count
                  ? text("pid %d", program->threads[i].pid).s
                  : text("thread %d", i).s,
              ROLE_DIM, &program->threads[i]);
}

const Panel time_panel = {"Time", height, draw_all};
