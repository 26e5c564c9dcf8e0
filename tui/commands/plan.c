#include "tui/commands/output.h"

#include "engine/control/load.h"
#include "engine/plan/export.h"
#include "engine/plan/listing.h"
#include "engine/reasons/explain.h"
#include "engine/snapshot/profile_file.h"
#include "engine/snapshot/stored.h"
#include "engine/workloads/common/executor.h"
#include "tui/commands/inputs.h"
#include "tui/display/glyphs.h"

#include <stdlib.h>
#include <strings.h>

static void print_as_text(const Request *request, const Machine *machine,
                          const Snapshot *snapshot) {
  print_machine(machine);
  print_knobs(&snapshot->resolved, NULL);
  print_facts(snapshot);
  puts("\nPlanned, not measured:");
  print_map(request, machine, snapshot);
  fputs("\nCPUs in thread order:", stdout);
  for (int i = 0; i < snapshot->thread_count && snapshot->threads[i].cpu >= 0; i++)
    printf(" %d", snapshot->threads[i].cpu);
  puts(snapshot->threads[0].cpu < 0 ? " not pinned\n" : "\n");
  print_ceilings(snapshot);
  print_explanation(snapshot);
}

static json_t *thread_rows(const Machine *machine, const Plan *plan) {
  json_t *rows = json_array();
  for (int thread = 0; thread < plan->threads; thread++) {
    const Cpu *cpu = machine_cpu(machine, plan->cpus[thread]);
    json_array_append_new(
        rows,
        json_pack("{si so so so so ss}", "thread", thread, "cpu", json_of_id(cpu ? cpu->id : -1),
                  "core", json_of_id(cpu ? cpu->group[LEVEL_CORE] : -1), "node",
                  json_of_id(cpu && cpu->node >= 0 ? machine->nodes[cpu->node].id : -1), "package",
                  json_of_id(cpu ? cpu->group[LEVEL_PACKAGE] : -1), "source", "modelled"));
  }
  return rows;
}

static bool print_code(const Request *request, const Machine *machine, const Plan *plan,
                       Error *error) {
  const char *written = request->given[OPTION_CODE];
  if (request->format != FORMAT_TEXT || request->given[OPTION_EXPORT])
    return fail(error, "--code prints a program, so it takes neither --format nor --export");
  ListingLanguage language = 0;
  while (language < LISTING_LANGUAGES && strcasecmp(written, languages[language].name) != 0)
    language++;
  if (language == LISTING_LANGUAGES)
    return fail(error, "--code %s: expected c, fortran or julia", written);
  char *program = listing_program(machine, plan, language, plan->workload->name, error);
  if (!program) return fail(error, "--code: %s", error->text);
  fputs(program, stdout);
  free(program);
  return true;
}

static int list_machines(const Request *request, Error *error) {
  if (request->format != FORMAT_TEXT)
    return error_set(error, "--machine needs a value; without one, it lists the machines as text"),
           EXIT_REFUSED;
  for (int i = 0; profile_shipped(i); i++) print_line(stdout, "%s", profile_shipped_line(i).s);
  puts("\nGive --machine one of these names, a file from calibrate --out, or one from lstopo --of "
       "xml.");
  return EXIT_SUCCESS;
}

static int show_plan(const Request *request, const Machine *machine, Error *error) {
  if (request->lists_machines) return list_machines(request, error);
  Plan plan;
  if (!build_workload(&request->settings, error)) return EXIT_REFUSED;
  if (settings_on_gpu(&request->settings)) cards_discover(machine);
  const char *style = request->given[OPTION_EXPORT];
  double *load = style ? NULL : load_sample(machine); // an exported line outlives the moment
  bool planned = plan_make_beside(machine, load, &request->settings, &plan, error);
  free(load);
  if (!planned || !executor_check_data(&request->settings, error)) return EXIT_REFUSED;
  warn_of_unused_knobs(&(Sweep){.base = request->settings});
  if (request->given[OPTION_CODE])
    return print_code(request, machine, &plan, error) ? EXIT_SUCCESS : EXIT_REFUSED;
  if (style) {
    bool exported = (request->format == FORMAT_TEXT ||
                     fail(error, "--export prints a command line, so it takes no --format")) &&
                    plan_export(machine, &plan, environment_own(), style, stdout, error);
    if (exported && plan.touch != TOUCH_PARALLEL)
      print_line(stderr, "numawhy: that command places only the threads; numactl --interleave or "
                         "--membind places the pages");
    if (exported && machine->modelled)
      print_line(stderr, "numawhy: for the MODEL of %s", machine->name);
    return exported ? EXIT_SUCCESS : EXIT_REFUSED;
  }
  Snapshot *snapshot = model_snapshot(machine, &plan);
  if (request->format == FORMAT_TEXT) print_as_text(request, machine, snapshot);
  if (request->format == FORMAT_CSV) csv_write(stdout, json_object(), thread_rows(machine, &plan));
  if (request->format == FORMAT_JSON) {
    json_t *document = json_document("plan", machine);
    if (snapshot->gpu_count) json_add_gpus(document, machine, snapshot);
    json_object_update_new(document, snapshot_write(IN_PLAN, machine, snapshot));
    print_json(document);
  }
  snapshot_free(snapshot);
  return EXIT_SUCCESS;
}

const Command plan_command = {
    .name = "plan",
    .summary = "Prints where the knobs would put the threads; measures nothing",
    .group = FOR_LEARNERS,
    .usages = {"[WORKLOAD] [KNOBS] [OPTIONS]"},
    .examples = {{"plan -t 2 --pin spread", "the map, and the CPU of each thread"},
                 {"plan -t 2 --export omp", "the same placement for any program"},
                 {"plan gemm --machine noctua2", "a model of a 128-core node"},
                 {"plan --machine", "the built-in machines"},
                 {"plan stencil --code c", "the experiment as a program"}},
    .statuses = {[EXIT_SUCCESS] = "Success"},
    .options = {[OPTION_MACHINE] = true,
                [OPTION_EXPORT] = true,
                [OPTION_CODE] = true,
                [OPTION_FORMAT] = true},
    .run = show_plan,
    .operands = TAKES_WORKLOAD,
};
