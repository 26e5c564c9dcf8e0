// The node's processes, as htop lists them, with what a NUMA user needs to know of each.
#include "tui/panels/keymap.h"
#include "tui/panels/monitor/columns.h"
#include "tui/panels/panel.h"

#include <stdlib.h>

enum { GROWTH = 8, ROOMY_COMMAND = 40 };

static bool has_jobs(const Listing *listing) {
  for (int i = 0; i < listing->count; i++)
    if (listing->rows[i]->job) return true;
  return false;
}

// A column that does not fit has a width of 0. The one that is sorted by always fits.
static void fit_columns(const Scene *scene, const Listing *listing, int room, int *widths) {
  Column sorted = scene->processes.sorted_by;
  for (int priority = 10; priority > 0; priority--) {
    for (Column column = 0; column < COLUMN_COUNT; column++) {
      int own = column == sorted                             ? 10
                : column == COLUMN_JOB && !has_jobs(listing) ? 1
                                                             : columns[column].priority;
      if (own != priority) continue;
      widths[column] = room >= columns[column].width ? columns[column].width : 0;
      room -= widths[column] + !!widths[column];
    }
  }
  static const Column growing[] = {COLUMN_MASK, COLUMN_NODES, COLUMN_USER, COLUMN_JOB};
  for (int i = 0; i < COUNT_OF(growing) && room >= ROOMY_COMMAND; i++) {
    int more = widths[growing[i]] ? GROWTH / (i ? 2 : 1) : 0;
    widths[growing[i]] += more;
    room -= more;
  }
  widths[COLUMN_COMMAND] += MAX(room + 1, 0);
}

static Style cell_style(const ProcessRow *process, Column column) {
  bool works = process->busy_threads > 0 || process->load >= 0.05;
  if (column == COLUMN_FINDING) return process->fault ? ROLE_SHARED : ROLE_LIMIT;
  if (!works) return ROLE_DIM;
  if (column == COLUMN_LOCAL) return process->local < 0.7 ? ROLE_REMOTE : ROLE_TEXT;
  return column == COLUMN_LOAD                       ? ROLE_OTHER
         : column == COLUMN_COMMAND && process->ours ? ROLE_TITLE
                                                     : ROLE_TEXT;
}

static void draw_cell(Area cell, Column column, Style style, const char *words) {
  if (columns[column].numeric && text_width(words) <= cell.width)
    draw_right(cell, cell.width, 0, style, "%s", words);
  else
    draw(cell, 0, 0, style, "%s", words);
}

static void draw_headings(const Scene *scene, Area row, const int *widths) {
  for (int column = 0, x = 0; column < COLUMN_COUNT;
       x += widths[column] + !!widths[column], column++) {
    Area cell = area_part(row, x, 0, widths[column], 1);
    bool sorted = column == (int)scene->processes.sorted_by;
    const char *arrow = !sorted || column == COLUMN_FINDING                    ? ""
                        : columns[column].numeric != scene->processes.reversed ? "▼"
                                                                               : "▲";
    draw_cell(cell, (Column)column, sorted ? ROLE_KEY : ROLE_TITLE,
              text("%s%s", columns[column].heading, arrow).s);
    mark_button(cell, (Button){CHOOSE_COLUMN, column});
  }
}

static void draw_process(Area row, const ProcessRow *process, const int *widths, bool selected) {
  if (selected) draw_run(row, 0, 0, row.width, ROLE_FIGURE | INVERTED, L' ');
  for (int column = 0, x = 0; column < COLUMN_COUNT;
       x += widths[column] + !!widths[column], column++)
    draw_cell(area_part(row, x, 0, widths[column], 1), (Column)column,
              selected ? ROLE_FIGURE | INVERTED : cell_style(process, (Column)column),
              process_cell(process, (Column)column).s);
  mark_button(row, (Button){CHOOSE_PROCESS, process->pid});
}

static Text summary(const Scene *scene, const Listing *listing) {
  const Overview *overview = scene->snapshot->overview;
  Text said =
      listing->count < overview->count ? text("%s of ", count_text(listing->count).s) : (Text){""};
  text_add(&said, "%s process%s", count_text(overview->count).s, overview->count == 1 ? "" : "es");
  if (*scene->processes.filter.s) text_add(&said, " · filter: %.40s", scene->processes.filter.s);
  if (scene->processes.only_ours) text_add(&said, " · only yours");
  if (overview->partial) text_add(&said, " · /proc hides other users'");
  return said;
}

static void draw_list(const Scene *scene, Area area) {
  Area inside = draw_box(area, ROLE_RULE);
  draw(area, 1, 0, ROLE_TITLE, " Processes ");
  if (!scene->snapshot->overview) {
    draw(inside, 0, 0, ROLE_DIM, "Reading /proc…");
    return;
  }
  Listing listing = list_processes(scene);
  int widths[COLUMN_COUNT];
  fit_columns(scene, &listing, inside.width, widths);
  draw_headings(scene, area_take_top(&inside, 1), widths);
  int first = scroll_list(inside, scene->scroll, listing.cursor, inside.height, listing.count);
  for (int i = first; i < MIN(listing.count, first + inside.height); i++)
    draw_process(area_part(inside, 0, i - first, inside.width, 1), listing.rows[i], widths,
                 i == listing.cursor);
  if (!listing.count) draw(inside, 2, 0, ROLE_DIM, "No process matches.");
  if (area.height > 1)
    draw_right(area, area.width - 2, area.height - 1, ROLE_DIM, " %s ", summary(scene, &listing).s);
  free(listing.rows);
}

// It draws its own box.
const Panel process_list_panel = {"", NULL, draw_list};
