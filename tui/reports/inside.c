// What explain has sampled of a program: its time, its hot functions and its arrays.
#include "tui/reports/chapter.h"

#include "tui/panels/program/inside.h"

#include <math.h>

enum { MOST_THREADS_SHOWN = 256 };

static void write_time_row(FILE *out, const char *label, const ThreadTime *time, bool is_mean) {
  double shares[TIME_PARTS];
  BarPart bar[TIME_PARTS];
  time_split(time, shares);
  for (int i = 0; i < TIME_PARTS; i++)
    bar[i] = (BarPart){shares[i], style_role(time_parts[i].style)};
  html(out, "<tr class=\"%s\"><td class=\"figure\">%s</td>", is_mean ? "best" : "", label);
  html_bar_cell(out, bar, TIME_PARTS);
  html_figure_cell(out, percent_text(time->work));
  html(out, "</tr>\n");
}

static void write_time(FILE *out, const ProgramView *program) {
  ThreadTime mean = program_mean_time(program);
  if (isnan(program->balance)) mean.serial = 0; // nobody waits for it
  double shares[TIME_PARTS];
  time_split(&mean, shares);
  html(out, "<h3>Where the threads' time goes</h3>\n<p class=\"legend\"><span>Of the time of all "
            "threads:</span>");
  for (int i = 0; i < TIME_PARTS; i++)
    if (shares[i] >= 0.005)
      html_key(out, style_role(time_parts[i].style),
               text("%s %s", percent_text(shares[i]).s, time_parts[i].name).s);
  html(out, "</p>\n<div class=\"long-bars\">");
  html_table_begin(out, HEADINGS("", "", ">works"));
  write_time_row(out, text("%d thread%s", program->team, plural(program->team)).s, &mean, true);
  for (int i = 0; program->thread_count > 1 && i < MIN(program->thread_count, MOST_THREADS_SHOWN);
       i++)
    write_time_row(out, text("tid %d", program->threads[i].tid).s, &program->threads[i], false);
  html_table_end(out);
  html(out, "</div>\n");
  if (program->thread_count > MOST_THREADS_SHOWN)
    html(out, "<p class=\"remark\">And %d more threads, which the JSON lists.</p>\n",
         program->thread_count - MOST_THREADS_SHOWN);
  if (!isnan(program->balance))
    html(out,
         "<p>Parallel efficiency <b>%s</b> &#183; load balance <b>%s</b> &#183; serial share "
         "<b>%s</b></p>\n",
         percent_text(program->efficiency).s, percent_text(program->balance).s,
         percent_text(program->serial_share).s);
}

static void write_functions(FILE *out, const ProgramView *program) {
  const Hotspot *list[MOST_HOTSPOTS];
  int count = notable_hotspots(program, list);
  if (!count) return;
  html(out, "<h3>Hot functions</h3>\n");
  html_table_begin(out, HEADINGS("function", ">time", "", "bound by"));
  for (int i = 0; i < count; i++) {
    const Hotspot *hotspot = list[i];
    bool is_serial = hotspot->serial && !isnan(program->balance);
    html(out, "<tr><td class=\"name\"><code>%s</code><small>%s</small></td>",
         hotspot_name(hotspot).s, hotspot_line(hotspot));
    html_figure_cell(out, percent_text(hotspot->share));
    html_bar_cell(out, &(BarPart){hotspot->share, is_serial ? ROLE_LIMIT : ROLE_LOCAL}, 1);
    html(out, "<td>%s<small>%s</small></td></tr>\n", hotspot_bound(hotspot),
         is_serial ? "serial" : "");
  }
  html_table_end(out);
}

static Text threads_text(int count) {
  return count ? text("%d thread%s", count, plural(count)) : text("?");
}

static void write_arrays(FILE *out, const Machine *machine, const ProgramView *program) {
  if (!program->array_count) return;
  html(out, "<h3>Arrays</h3>\n");
  html_table_begin(out, HEADINGS("array", ">work", "first touch", "used by",
                                 machine->node_count > 1 ? ">local" : NULL));
  for (const ProgramArray *array = program->arrays; array < program->arrays + program->array_count;
       array++) {
    html(out, "<tr><td class=\"name\"><code>%s</code> %s<small>%s</small></td>", array->view.name,
         bytes_text(array->view.bytes).s, place_text(&array->allocated).s);
    html_figure_cell(out, percent_text(array->share));
    html(out, "<td class=\"name\">%s<small>%s</small></td><td>%s</td>",
         threads_text(array->first_touch_threads).s, place_text(&array->first_touched).s,
         threads_text(array->user_threads).s);
    if (machine->node_count > 1) html_figure_cell(out, percent_text(array->local));
    html(out, "</tr>\n");
  }
  html_table_end(out);
}

void write_inside(FILE *out, const Machine *machine, const ProgramView *program) {
  if (!program->sampler) return;
  if (!isnan(program->efficiency)) write_time(out, program);
  write_functions(out, program);
  write_arrays(out, machine, program);
  html(out,
       "<p class=\"remark\">These shares are estimates from %s samples, taken by %s in %s. The "
       "program used %s of CPU time and %s of memory.</p>\n",
       count_text(program->samples).s,
       program->sampler == SAMPLER_PERF ? "perf's software events" : "a preloaded library",
       seconds_text(program->wall_seconds).s, seconds_text(program->cpu_seconds).s,
       bytes_text(program->peak_bytes).s);
}
