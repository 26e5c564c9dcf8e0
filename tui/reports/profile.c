// The chapter on a node's profile.
#include "tui/reports/chapter.h"

#include "engine/machine/acceptance.h"
#include "engine/machine/figures.h"

#include <math.h>
#include <string.h>

static bool is_by_hand(const Saved *saved) { return json_object_get(saved->document, "topology"); }

static Outline outline(const Saved *saved) {
  const Machine *machine = saved->machine;
  const Profile *profile = machine->profile;
  int concerns = profile_concerns(machine).count;
  Text figures = text("One core gets %s GB/s from memory", figure_text(profile->core_gbs).s);
  if (!isnan(profile->node_gbs))
    text_add(&figures, ", and one NUMA node %s GB/s", figure_text(profile->node_gbs).s);
  if (!isnan(profile->core_gflops))
    text_add(&figures, ". A core's peak is %s GFLOP/s", figure_text(profile->core_gflops).s);
  // Only a profile with the figures of each core has been checked for slow ones.
  bool is_checked = json_object_get(saved->document, "concerns");
  return (Outline){.title = text("The profile of %s", machine->name),
                   .source = *profile->source ? profile->source : "its source is not given",
                   .tone = concerns || profile->disturbed ? TONE_DOUBT
                           : is_checked                   ? TONE_GOOD
                                                          : TONE_PLAIN,
                   .verdict = concerns
                                  ? text("%d concern%s about this node", concerns, plural(concerns))
                              : profile->disturbed ? text(DISTURBED_CALIBRATION)
                              : is_checked         ? text("No concern about what was measured")
                                                   : text("%s", machine_summary(machine).s),
                   .reason = text("%s.", figures.s)};
}

static void write_roofline(FILE *out, const Profile *profile) {
  const double least = 1.0 / 32, most = 64,
               roofs[] = {profile->l1_gbs, profile->l2_gbs, profile->l3_gbs, profile->core_gbs};
  static const char *const names[] = {"L1", "L2", "L3", "memory"};
  Chart chart = {.x_name = text("flops per byte"), .y_name = text("GFLOP/s")};
  for (int i = COUNT_OF(roofs); i-- && !isnan(profile->core_gflops);) {
    if (isnan(roofs[i])) continue;
    Series *series = chart_add(&chart, text("%s, %s GB/s", names[i], figure_text(roofs[i]).s),
                               (Role)(ROLE_SERIES + chart.count));
    series->stroke = PLAIN_LINE;
    const double corners[] = {least, CLAMP(profile->core_gflops / roofs[i], least, most), most};
    for (int corner = 0; corner < COUNT_OF(corners); corner++)
      series_add(series, (PlotPoint){corners[corner],
                                     fmin(corners[corner] * roofs[i], profile->core_gflops)});
  }
  chart_fit(&chart);
  chart.x = (Scale){least, most, true};
  chart.y = log_scale(least * profile->core_gbs, 1.1 * profile->core_gflops);
  chart_write(out, "The roofline of one core, in f64", &chart);
}

static void write_group(FILE *out, const Figure *figures, int count, FigureGroup group) {
  bool has_any = false;
  for (const Figure *figure = figures; figure < figures + count; figure++) {
    if (figure->group != group || isnan(figure->value)) continue;
    if (!has_any) html(out, "<tr><th colspan=\"3\">%s</th></tr>\n", figure_group_names[group]);
    has_any = true;
    double highest = 0;
    for (const Figure *other = figures; other < figures + count; other++)
      if (other->group == group && !strcmp(other->unit, figure->unit))
        highest = fmax(highest, other->value);
    html(out, "<tr><td>%s</td>", figure->name);
    html_figure_cell(out, text("%s %s", figure_text(figure->value).s, figure->unit));
    html_bar_cell(out,
                  &(BarPart){strcmp(figure->unit, "MiB") ? figure->value / highest : 0,
                             figure->lower_is_better ? ROLE_LIMIT : ROLE_FIGURE},
                  1);
    html(out, "</tr>\n");
  }
}

static void write_figures(FILE *out, const Machine *machine) {
  Figure figures[MOST_FIGURES];
  int count = profile_figures(machine, figures);
  html(out, "<h3>All figures</h3>\n<div class=\"table\"><table>\n");
  for (FigureGroup group = 0; group < FIGURE_GROUPS; group++)
    write_group(out, figures, count, group);
  html_table_end(out);
}

static void write_pairs(FILE *out, const Machine *machine, const char *heading,
                        const double *figures) {
  int nodes = machine->node_count;
  double highest = 0;
  for (int i = 0; i < nodes * nodes; i++) highest = fmax(highest, figures[i]);
  if (nodes == 1 || highest == 0) return;
  html(out, "<h3>%s</h3>\n<div class=\"table matrix\"><table>\n<tr><th></th>", heading);
  for (int column = 0; column < nodes; column++)
    html(out, "<th>%d</th>", machine->nodes[column].id);
  for (int i = 0; i < nodes * nodes; i++) {
    if (i % nodes == 0) html(out, "</tr>\n<tr><th>%d</th>", machine->nodes[i / nodes].id);
    html(out, "<td style=\"background: rgba(0, 95, 175, %.2f)\">%s</td>",
         0.45 * fmax(figures[i], 0) / highest, figure_text(figures[i]).s);
  }
  html(out, "</tr>\n");
  html_table_end(out);
  html(out, "<p class=\"remark\">Each row is the NUMA node of the threads, and each column that of "
            "the pages.</p>\n");
}

static void write_cores(FILE *out, const Machine *machine, const char *heading, const char *unit,
                        const double *figures) {
  enum { FEW_CPUS = 4 };
  Chart chart = {.x_name = text("CPU"), .y_name = text("%s", unit), .ticks_at_points = true};
  Series *series = chart_add(&chart, (Text){""}, ROLE_FIGURE);
  for (int cpu = 0; cpu < machine->cpu_count && machine->cpu_count > FEW_CPUS; cpu++)
    series_add(series, (PlotPoint){machine->cpus[cpu].id, figures[cpu]});
  series->stroke = PLAIN_LINE;
  chart_fit(&chart);
  chart.x.logarithmic = false;
  chart_write(out, heading, &chart);
}

static void write_profile(FILE *out, const Saved *saved) {
  const Machine *machine = saved->machine;
  const Profile *profile = machine->profile;
  Concerns concerns = profile_concerns(machine);
  for (int i = 0; i < concerns.count; i++) html_statement(out, "CONCERN", concerns.list[i].words.s);
  Notes notes = {0};
  if (concerns.count && profile->disturbed) notes_add(&notes, text(DISTURBED_CALIBRATION "."));
  machine_partly_calibrated(machine, &notes);
  for (int i = 0; i < notes.count; i++) html_statement(out, "NOTE", notes.lines[i].s);
  Snapshot *nothing = snapshot_create(machine, 0, 0);
  write_map(out, saved, nothing, "The map");
  snapshot_free(nothing);
  write_roofline(out, profile);
  write_figures(out, machine);
  write_pairs(out, machine, "Bandwidth between NUMA nodes, in GB/s", profile->pair_gbs);
  write_pairs(out, machine, "Latency between NUMA nodes, in ns", profile->latency_ns);
  write_cores(out, machine, "Each core's f64 peak", "GFLOP/s", profile->cpu_gflops);
  write_cores(out, machine, "Each core's memory bandwidth", "GB/s", profile->cpu_gbs);
  html_statements(out, "CREDIT", saved->document, "credits");
}

static void write_commands(FILE *out, const Saved *saved) {
  if (!is_by_hand(saved)) html_command(out, "", "numawhy calibrate");
  write_command_on_files(out, "To explore a model of this machine:", "numawhy axpy --machine",
                         saved);
}

const Chapter profile_chapter = {outline, write_profile, write_commands};
