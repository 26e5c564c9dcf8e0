// The node's processes, as htop lists them, with what a NUMA user needs to know of each.
#include "tui/panels/keymap.h"
#include "tui/panels/monitor/columns.h"
#include "tui/panels/panel.h"

#include <stdlib.h>

enum { WIDE = 110 };
static const double stale_seconds = 3;

typedef struct {
  int widths[COLUMN_COUNT]; // 0 for one that does not fit
  int gap;
} Grid;

static int wanted_width(const Scene *scene, const Listing *shown, Column column, bool wide) {
  const ColumnKind *kind = &columns[column];
  int width = kind->least, most = kind->most * (wide && !kind->numeric ? 2 : 1);
  for (int i = 0; i < shown->count && column != COLUMN_COMMAND; i++)
    width = MAX(width, text_width(process_cell(shown->rows[i], column).s));
  bool has_arrow = column == scene->processes.sorted_by && column != COLUMN_FINDING;
  return MAX(MIN(width, most), text_width(kind->heading) + has_arrow);
}

// The column that is sorted by always fits, and the command has what the others leave.
static Grid fit_columns(const Scene *scene, const Listing *shown, int room) {
  enum { TOP_PRIORITY = 10, MORE_COMMAND = 12 }; // which is worth more than the last column
  Grid grid = {.gap = room >= WIDE ? 2 : 1};
  room += grid.gap;
  for (int priority = TOP_PRIORITY; priority > 0; priority--) {
    for (Column column = 0; column < COLUMN_COUNT; column++) {
      if (priority !=
          (column == scene->processes.sorted_by ? TOP_PRIORITY : columns[column].priority))
        continue;
      int width = wanted_width(scene, shown, column, grid.gap > 1);
      if (width + grid.gap + (priority == 1 ? MORE_COMMAND : 0) > room) continue;
      grid.widths[column] = width;
      room -= width + grid.gap;
    }
  }
  grid.widths[COLUMN_COMMAND] += room;
  return grid;
}

static Area take_cell(Area *row, const Grid *grid, Column column) {
  int width = grid->widths[column];
  Area cell = area_part(*row, 0, 0, width, 1);
  *row = area_part(*row, width ? width + grid->gap : 0, 0, row->width, 1);
  return cell;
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

static void draw_headings(const Scene *scene, Area row, const Grid *grid) {
  for (Column column = 0; column < COLUMN_COUNT; column++) {
    Area cell = take_cell(&row, grid, column);
    bool sorted = column == scene->processes.sorted_by;
    const char *arrow = !sorted || column == COLUMN_FINDING                    ? ""
                        : columns[column].numeric != scene->processes.reversed ? "▼"
                                                                               : "▲";
    draw_cell(cell, column, sorted ? ROLE_KEY : ROLE_TITLE,
              text("%s%s", columns[column].heading, arrow).s);
    mark_button(cell, (Button){CHOOSE_COLUMN, (int)column});
  }
}

static void draw_process(Area row, const ProcessRow *process, const Grid *grid, bool selected) {
  Area rest = row;
  if (selected) draw_run(row, 0, 0, row.width, ROLE_FIGURE | INVERTED, L' ');
  for (Column column = 0; column < COLUMN_COUNT; column++)
    draw_cell(take_cell(&rest, grid, column), column,
              selected ? ROLE_FIGURE | INVERTED : cell_style(process, column),
              process_cell(process, column).s);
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
  if (scene->age > stale_seconds) text_add(&said, " · seen %.0f s ago", scene->age);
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
  Area headings = area_take_top(&inside, 1);
  int first = scroll_list(inside, scene->scroll, listing.cursor, inside.height, listing.count);
  Listing shown = {listing.rows + first, MIN(listing.count - first, inside.height)};
  Grid grid = fit_columns(scene, &shown, inside.width);
  draw_headings(scene, headings, &grid);
  for (int y = 0; y < shown.count; y++)
    draw_process(area_part(inside, 0, y, inside.width, 1), shown.rows[y], &grid,
                 first + y == listing.cursor);
  if (!listing.count) draw(inside, 2, 0, ROLE_DIM, "No process matches.");
  if (area.height > 1)
    draw_right(area, area.width - 2, area.height - 1, ROLE_DIM, " %s ", summary(scene, &listing).s);
  free(listing.rows);
}

// It draws its own box.
const Panel process_list_panel = {"", NULL, draw_list};
