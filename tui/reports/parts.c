// What several kinds of chapter have.
#include "tui/reports/chapter.h"

#include "engine/launch/launch.h"

#include <math.h>
#include <stdlib.h>

void write_map(FILE *out, const Saved *saved, const Snapshot *snapshot, const char *heading) {
  const Machine *machine = saved->machine;
  if (machine->is_sketch && machine->cpus->node < 0) return;
  Scene scene = {machine,
                 snapshot,
                 .settings = snapshot->asked,
                 .cpu = -1,
                 .printed = true,
                 .has_colours = true,
                 .watching = snapshot->phase == PHASE_WATCHING};
  html(out, "<h3>%s</h3>\n<figure>", heading);
  html_panel(out, &map_panel, &scene, "A map of the machine, with its threads and pages");
  if (machine->is_sketch)
    html(out, "<figcaption>This file does not hold the whole topology, so sockets, caches and "
              "unused CPUs may be missing.</figcaption>");
  html(out, "</figure>\n");
}

// A long recording has more points than a line can show, so each is the mean of some.
static void add_history(Series *series, const Saved *saved, const Metric *metric) {
  enum { MOST_POINTS = 600 };
  int each = (int)divide_up(saved->history_length, MOST_POINTS);
  for (int first = 0; first < saved->history_length; first += each) {
    double sum = 0, count = 0;
    for (int i = first; i < MIN(first + each, saved->history_length); i++) {
      if (saved->history[i].metric != metric) continue;
      sum += saved->history[i].value;
      count++;
    }
    series_add(series, (PlotPoint){saved->history[first].seconds, sum / count});
  }
}

static void write_history_of(FILE *out, const Saved *saved, const Metric *metric) {
  Chart chart = {.x_name = text("seconds of the recording"),
                 .y_name = text("%s", metric ? metric->unit : "CPUs used")};
  Series *series = chart_add(&chart, (Text){""}, ROLE_FIGURE);
  series->stroke = PLAIN_LINE;
  add_history(series, saved, metric);
  chart_fit(&chart);
  chart.x = linear_scale(chart.x.logarithmic ? series->points[series->count - 1].x : chart.x.high);
  if (!metric) chart.y = linear_scale(chart.y.high);
  chart_write(out, text("%s over time", chart.y_name.s).s, &chart);
}

void write_history(FILE *out, const Saved *saved) {
  const Metric *written[MOST_WORKLOADS + 2];
  int count = 0;
  for (const Instant *instant = saved->history; instant < saved->history + saved->history_length;
       instant++) {
    int place = 0;
    while (place < count && written[place] != instant->metric) place++;
    if (place == count && count < COUNT_OF(written))
      write_history_of(out, saved, written[count++] = instant->metric);
  }
}

void write_command_on_files(FILE *out, const char *sentence, const char *before,
                            const Saved *saved) {
  TextStream line;
  fputs(before, text_open(&line));
  for (int i = 0; i < saved->path_count; i++) {
    fputc(' ', line.file);
    shell_write_word(line.file, saved->paths[i]);
  }
  html_command(out, sentence, text_close(&line));
  free(line.string);
}
