#include "tui/panels/monitor/columns.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

const ColumnKind columns[COLUMN_COUNT] = {
    [COLUMN_FINDING] = {"!", "the doctor's findings", 1, 1, true, 9},
    [COLUMN_PID] = {"pid", "pid", 5, 7, true, 9},
    [COLUMN_USER] = {"user", "user", 6, 9, false, 8},
    [COLUMN_JOB] = {"job", "job id", 4, 12, false, 4},
    [COLUMN_LOAD] = {"CPUs", "CPUs used", 4, 6, true, 7},
    [COLUMN_BUSY] = {"busy", "busy threads", 5, 9, true, 6},
    [COLUMN_MASK] = {"mask", "affinity mask", 5, 9, false, 5},
    [COLUMN_NODES] = {"NUMA", "NUMA nodes", 4, 6, false, 3},
    [COLUMN_LOCAL] = {"local", "share of local memory", 5, 5, true, 2},
    [COLUMN_MEMORY] = {"memory", "memory", 8, 8, true, 1},
    [COLUMN_COMMAND] = {"command", "command", 15, 15, false, 9}};

// Without the directory of the program, which would leave no room for its arguments.
static const char *short_command(const ProcessRow *process) {
  const char *command = process->command, *slash = memrchr(command, '/', strcspn(command, " "));
  return !*command ? process->name : slash ? slash + 1 : command;
}

static const char *words_in(const ProcessRow *process, Column column) {
  const char *words = column == COLUMN_USER    ? process->user
                      : column == COLUMN_JOB   ? process->job
                      : column == COLUMN_MASK  ? process->mask
                      : column == COLUMN_NODES ? process->nodes
                                               : short_command(process);
  return words ? words : "";
}

static double number_in(const ProcessRow *process, Column column) {
  switch (column) {
  case COLUMN_FINDING: return !!process->finding + process->fault;
  case COLUMN_PID: return process->pid;
  case COLUMN_LOAD:
    return round(10 * process->load); // or like ones would change places all the time
  case COLUMN_BUSY: return process->busy_threads;
  case COLUMN_LOCAL: return process->local;
  default: return process->resident_bytes;
  }
}

Text process_cell(const ProcessRow *process, Column column) {
  switch (column) {
  case COLUMN_FINDING: return text("%s", process->fault ? "✗" : process->finding ? "!" : "");
  case COLUMN_PID: return text("%d", process->pid);
  case COLUMN_LOAD: return isnan(process->load) ? text("?") : text("%.1f", process->load);
  case COLUMN_BUSY:
    return text("%s/%d", process->busy_threads < 0 ? "?" : text("%d", process->busy_threads).s,
                process->threads);
  case COLUMN_LOCAL:
    return process->busy_threads > 0
               ? text("%s%s", process->local_is_bound ? "≤" : "", percent_text(process->local).s)
               : (Text){""};
  case COLUMN_MEMORY: return bytes_text(process->resident_bytes);
  case COLUMN_MASK: return text("%s", process->mask ? process->mask : "?");
  default: return text("%s", words_in(process, column));
  }
}

bool process_matches(const ProcessRow *process, const char *words) {
  return strcasestr(process->command, words) || strcasestr(process->name, words) ||
         strcasestr(words_in(process, COLUMN_USER), words) ||
         strstr(words_in(process, COLUMN_JOB), words) || strstr(text("%d", process->pid).s, words);
}

static bool is_blank(const ProcessRow *process, Column column) {
  if (column == COLUMN_LOCAL && process->busy_threads <= 0) return true;
  return columns[column].numeric ? isnan(number_in(process, column)) : !*words_in(process, column);
}

static int compare_in(const ProcessRow *a, const ProcessRow *b, Column column, bool reversed) {
  if (is_blank(a, column) || is_blank(b, column)) return is_blank(a, column) - is_blank(b, column);
  int order = columns[column].numeric ? (number_in(a, column) < number_in(b, column)) -
                                            (number_in(a, column) > number_in(b, column))
                                      : strverscmp(words_in(a, column), words_in(b, column));
  return reversed ? -order : order;
}

static int compare_rows(const void *left, const void *right, void *context) {
  const ProcessRow *a = *(const ProcessRow *const *)left, *b = *(const ProcessRow *const *)right;
  const ProcessList *list = context;
  int order = compare_in(a, b, list->sorted_by, list->reversed);
  if (!order) order = compare_in(a, b, COLUMN_LOAD, false);
  return order ? order : b->pid - a->pid;
}

Listing list_processes(const Scene *scene) {
  const Overview *overview = scene->snapshot->overview;
  ProcessList list = scene->processes;
  int all = overview ? overview->count : 0;
  Listing listing = {allocate(all, sizeof(ProcessRow *)), .cursor = -1};
  for (int i = 0; i < all; i++)
    if ((overview->rows[i].ours || !list.only_ours) &&
        process_matches(&overview->rows[i], list.filter.s))
      listing.rows[listing.count++] = &overview->rows[i];
  qsort_r(listing.rows, (size_t)listing.count, sizeof(ProcessRow *), compare_rows, &list);
  for (int i = 0; i < listing.count; i++)
    if (listing.rows[i]->pid == list.pid) listing.cursor = i;
  return listing;
}
