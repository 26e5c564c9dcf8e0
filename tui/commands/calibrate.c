#include "tui/commands/ending.h"
#include "tui/commands/output.h"

#include "engine/base/file.h"
#include "engine/machine/acceptance.h"
#include "engine/machine/figures.h"
#include "engine/snapshot/profile_file.h"
#include "engine/studies/calibration.h"
#include "tui/display/glyphs.h"
#include "tui/display/signals.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static void tell_progress(void *context, Snapshot *snapshot) {
  (void)context;
  print_progress(text("%s %s", percent_text(snapshot->progress).s, snapshot->status.s).s);
  snapshot_free(snapshot);
}

static void print_figures(const Machine *machine) {
  Figure figures[MOST_FIGURES];
  for (int i = 0, count = profile_figures(machine, figures); i < count; i++)
    if (!isnan(figures[i].value))
      print_line(stdout, "%-39s%6s %s", figures[i].name, figure_text(figures[i].value).s,
                 figures[i].unit);
}

static void print_pairs(const Machine *machine, const char *title, const double *figures) {
  int nodes = machine->node_count;
  bool any = false;
  for (int i = 0; i < nodes * nodes; i++) any |= !isnan(figures[i]);
  if (!any) return;
  printf("\n%s (rows: NUMA node of the threads; columns: of the pages)\n     ", title);
  for (int column = 0; column < nodes; column++) printf("%6d", machine->nodes[column].id);
  for (int i = 0; i < nodes * nodes; i++) {
    if (i % nodes == 0) printf("\n%5d", machine->nodes[i / nodes].id);
    printf("%6s", figure_text(figures[i]).s);
  }
  putchar('\n');
}

// "41.2 to 43.0", of the cores of a NUMA node.
static Text span_on(const Machine *machine, int node, const double *figures) {
  double least = NAN, most = NAN;
  for (int cpu = 0; cpu < machine->cpu_count; cpu++) {
    if (machine->cpus[cpu].node != node) continue;
    least = fmin(least, figures[cpu]);
    most = fmax(most, figures[cpu]);
  }
  if (!strcmp(figure_text(least).s, figure_text(most).s)) return figure_text(least);
  return text("%s to %s", figure_text(least).s, figure_text(most).s);
}

static void print_nodes(const Machine *machine) {
  const Profile *p = machine->profile;
  puts("\nNUMA node    GB/s   each core's GB/s   each core's GFLOP/s   free memory");
  for (int node = 0; node < machine->node_count; node++)
    print_line(stdout, "%9d %7s %18s %21s   %s of %s", machine->nodes[node].id,
               figure_text(p->pair_gbs[node * machine->node_count + node]).s,
               span_on(machine, node, p->cpu_gbs).s, span_on(machine, node, p->cpu_gflops).s,
               bytes_text(p->free_bytes[node]).s, bytes_text(machine->nodes[node].bytes).s);
}

static void print_configuration(const Machine *machine) {
  Property rows[CONFIGURATION_PROPERTIES];
  configuration_describe(&machine->configuration, rows);
  putchar('\n');
  for (int i = 0; i < COUNT_OF(rows); i++)
    print_line(stdout, "%-24s%s", rows[i].name, *rows[i].value.s ? rows[i].value.s : "unknown");
}

static void print_profile(const Request *request, const Machine *machine) {
  if (request->format == FORMAT_JSON) {
    print_json(json_of_profile(machine));
  } else if (request->format == FORMAT_CSV) {
    json_t *profile = json_of_profile(machine), *described = json_object_get(profile, "machine");
    json_object_set(profile, "kernel", json_object_get(described, "kernel"));
    json_object_set(profile, "settings", json_object_get(described, "settings"));
    json_object_del(profile, "machine");
    csv_write(stdout, json_object(), json_pack("[o]", csv_row_of_result(profile)));
  } else {
    print_machine(machine);
    putchar('\n');
    print_figures(machine);
    print_nodes(machine);
    if (machine->node_count > 1)
      print_pairs(machine, "Bandwidth in GB/s", machine->profile->pair_gbs);
    print_pairs(machine, "Latency in ns", machine->profile->latency_ns);
    print_configuration(machine);
  }
}

// Before the time is spent.
static bool can_save(const char *path, bool overwrite, Error *error) {
  struct stat status;
  if (!lstat(path, &status) && !S_ISREG(status.st_mode))
    return fail(error, "%s: it is a link, a directory or a device; name a regular file", path);
  if (overwrite && !access(path, F_OK)) return true;
  FILE *trial = file_create(path, false, &(bool){false}, error);
  return trial && !fclose(trial) && !unlink(path);
}

static int measure_ceilings(const Request *request, const Machine *machine, Error *error) {
  const atomic_bool *interrupted = signals_defer();
  bool overwrite = request->given[OPTION_FORCE];
  const char *out = request->given[OPTION_OUT]
                        ? request_path(request, OPTION_OUT, machine, getpid(), error)
                        : NULL;
  if (request->given[OPTION_OUT] && !(out && can_save(out, overwrite, error))) return EXIT_REFUSED;
  Machine measured = *machine;
  Notes notes = {0};
  measured.profile = calibrate(machine, interrupted, tell_progress, NULL, &notes, error);
  print_progress("");
  if (!measured.profile && *interrupted)
    error_set(error, "the calibration is not complete, so the profile was not changed");
  if (!measured.profile) return EXIT_REFUSED;
  bool saved = !out || profile_save(&measured, out, overwrite, error); // before a print can block
  Text fate = calibration_keep(&measured);
  print_profile(request, &measured);
  flush_output();
  Concerns concerns = profile_concerns(&measured);
  for (int i = 0; i < concerns.count; i++) print_line(stderr, "NOTE %s", concerns.list[i].words.s);
  for (int i = 0; i < notes.count; i++) print_line(stderr, "NOTE %s", notes.lines[i].s);
  print_line(stderr, "NOTE %s", fate.s);
  profile_free(measured.profile);
  return saved ? EXIT_SUCCESS : EXIT_REFUSED;
}

const Command calibrate_command = {
    .name = "calibrate",
    .summary = "Measures this node's highest rates, and names its slow cores",
    .details = "The rates are saved as the node's profile, from which other commands compute their "
               "ceilings.",
    .group = FOR_ADMINISTRATORS,
    .usages = {"[OPTIONS]"},
    .examples = {{"calibrate", "measure, and keep the profile"},
                 {"calibrate --out node.json", "a profile to give to --machine"}},
    .statuses = {[EXIT_SUCCESS] = "The profile was saved, even if a core is slow"},
    .options = {[OPTION_OUT] = true, [OPTION_FORCE] = true, [OPTION_FORMAT] = true},
    .run = measure_ceilings,
    .operands = TAKES_NOTHING,
};
