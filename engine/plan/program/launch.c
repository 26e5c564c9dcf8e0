// From settings to the line that starts the user's program with them. It names CPUs only where it
// must, so that it still holds in the next job.
#include "engine/plan/program/program.h"

#include "engine/launch/environment.h"
#include "engine/launch/runtimes.h"

#include <stdlib.h>
#include <string.h>

// The first of its variables that is set, since that wins; or else OpenMP's, if it obeys that.
static Text count_variable(const Runtime *runtime, const char *environment) {
  Text name, first = {""};
  for (const char *names = runtime->variables; words_next(&names, &name);) {
    if (environment_has(environment, name.s)) return name;
    if (!*first.s) first = name;
  }
  return words_hold(runtime->variables, "OMP_NUM_THREADS") ? text("OMP_NUM_THREADS") : first;
}

// A BLAS that is called from OpenMP's threads keeps its own count, or the two would multiply.
static void set_threads(const UserProgram *program, int threads, Launch *launch) {
  bool has_openmp = program->libraries && openmp_in(program->libraries), any = false;
  Text count = text("%d", threads);
  for (const Runtime *runtime = runtimes; runtime->name; runtime++) {
    if (!runtime->variables || !runtime_is_loaded(runtime, program->libraries) ||
        (runtime->is_blas && has_openmp))
      continue;
    launch_set(launch, count_variable(runtime, program->environment).s, count.s);
    any = true;
  }
  if (!any) launch_set(launch, "OMP_NUM_THREADS", count.s);
}

static void add_taskset(Words *words, const IdSet *cpus) {
  char *list = idset_list(cpus);
  words_add_each(words, "taskset -c");
  words_add(words, "%s", list);
  free(list);
}

static void set_places(const UserProgram *program, const Settings *settings, Shape shape,
                       Launch *launch) {
  launch_unset_each(launch, OVERRULING_PLACES, program->environment);
  if (settings_is(settings, KNOB_PIN, "none")) {
    launch_unset_each(launch, "OMP_PLACES OMP_PROC_BIND", program->environment);
    return;
  }
  bool by_core =
      shape_size(program, shape) <= program->cores &&
      (settings_is(settings, KNOB_PIN, "numa") || settings_is(settings, KNOB_PIN, "cores"));
  TextStream places;
  text_open(&places);
  CpuOrder order = {0};
  if (settings_choice(settings, KNOB_PIN) < 0) program_pin_order(program, settings, shape, &order);
  for (int i = 0; i < order.count; i++) fprintf(places.file, "%s{%d}", i ? "," : "", order.ids[i]);
  if (!order.count) fputs(by_core ? "cores" : "threads", places.file);
  launch_set(launch, "OMP_PLACES", text_close_interned(&places));
  launch_set(launch, "OMP_PROC_BIND",
             settings_is(settings, KNOB_PIN, "numa")      ? "spread"
             : settings_is(settings, KNOB_PIN, "stacked") ? "master"
                                                          : "close");
}

// Without OpenMP, the threads as a whole are held on their CPUs.
static void hold_process(const UserProgram *program, const Settings *settings, Shape shape,
                         Launch *launch) {
  CpuOrder order;
  program_pin_order(program, settings, shape, &order);
  IdSet cpus = {0};
  for (int i = 0; i < order.count; i++) idset_add(&cpus, order.ids[i]);
  if (order.count && !idset_equal(&cpus, &program->cpus)) add_taskset(&launch->wrapper, &cpus);
}

static Text binding_options(const UserProgram *program, const Settings *settings, Shape shape) {
  const Launcher *launcher = program->launcher;
  int local = shape_local_ranks(program, shape),
      threads = shape.threads ? shape.threads
                              : MAX(environment_number(program->environment, "OMP_NUM_THREADS"), 1),
      siblings = MAX(program->most_busy / program->cores, 1);
  if (settings_is(settings, KNOB_PIN, "none") || program->confined)
    return text("%s", local > program->cores && launcher->unbind_crowded ? launcher->unbind_crowded
                                                                         : launcher->unbind);
  bool spreads = settings_is(settings, KNOB_PIN, "numa"),
       by_cpu = launcher->bind_cpus &&
                (local * threads > program->cores || settings_is(settings, KNOB_PIN, "compact"));
  int share = MAX(program->cores / local, 1), cores = spreads ? share : MIN(threads, share);
  Text options = text("%s %s",
                      by_cpu                                       ? launcher->bind_cpus
                      : program->nodes > 1 && launcher->bind_nodes ? launcher->bind_nodes
                                                                   : launcher->bind_cores,
                      !spreads && launcher->pack ? launcher->pack : "");
  options = phrase_with(options.s, "{local}", local);
  options = phrase_with(options.s, "{cores}", cores);
  return phrase_with(options.s, "{cpus}", by_cpu ? threads : cores * siblings);
}

static void add_launcher(const UserProgram *program, const Settings *settings, Shape shape,
                         Launch *launch) {
  const Launcher *launcher = program->launcher;
  bool pins = !settings_is_default(settings, KNOB_PIN),
       counts = pins || !settings_is_default(settings, KNOB_RANKS),
       binds = pins || program->confined; // left to itself, it may bind outside our mask
  words_add(&launch->launcher, "%s", *program->invocation.launcher_words.list);
  if (counts) words_add_each(&launch->launcher, launcher->start);
  if (counts && launcher->on_nodes &&
      environment_number(program->environment, launcher->job_node_count) > program->nodes)
    words_add_each(&launch->launcher, phrase_with(launcher->on_nodes, "{nodes}", program->nodes).s);
  if (binds) {
    words_add_each(&launch->launcher, binding_options(program, settings, shape).s);
    launch_unset_each(launch, launcher->overruling, program->environment);
  }
  invocation_add_options(&program->invocation, counts * DROP_COUNT | binds * DROP_BINDING, launch);
  if (program->nodes > 1 && launcher->forward) launch_forward_variables(launch, launcher->forward);
}

static void ask_for_huge_pages(Launch *launch) {
  const char *others = launch_value(launch, NULL, "GLIBC_TUNABLES");
  if (!others) others = getenv("GLIBC_TUNABLES");
  TextStream tunables;
  fprintf(text_open(&tunables), "%s%sglibc.malloc.hugetlb=1", others ? others : "",
          others ? ":" : "");
  launch_set(launch, "GLIBC_TUNABLES", text_close_interned(&tunables));
}

static void set_variables(const UserProgram *program, const Settings *settings, Shape shape,
                          Launch *launch) {
  const Invocation *invocation = &program->invocation;
  bool pins = !settings_is_default(settings, KNOB_PIN);
  for (int i = 0; i < invocation->variables.count; i++)
    words_add(&launch->variables, "%s", invocation->variables.list[i]);
  // Under a launcher, OpenMP's own choice of the count would follow the new binding.
  bool counts = invocation->takes_threads ? environment_has(program->environment, "OMP_NUM_THREADS")
                                          : !settings_is_default(settings, KNOB_THREADS) ||
                                                (pins && program->launcher && shape.threads &&
                                                 program_has_openmp(program));
  if (counts && invocation->takes_threads)
    launch_set(launch, "OMP_NUM_THREADS", text("%d", shape.threads).s);
  else if (counts)
    set_threads(program, shape.threads, launch);
  if (pins && program_has_openmp(program)) set_places(program, settings, shape, launch);
  if (!settings_is_default(settings, KNOB_WAIT))
    launch_set(launch, "OMP_WAIT_POLICY", settings_get(settings, KNOB_WAIT));
  if (!settings_is_default(settings, KNOB_PAGES)) ask_for_huge_pages(launch);
  if (!settings_is_default(settings, KNOB_MALLOC))
    launch_keep_freed_memory(launch, program->workers_allocate);
}

Launch program_launch(const UserProgram *program, const Settings *settings) {
  const Words *words = &program->invocation.program;
  Launch launch = {.program = *words->list, .input = program->input};
  Shape shape = program_shape(program, settings);
  for (int i = 1; i < words->count; i++) words_add(&launch.options, "%s", words->list[i]);
  set_variables(program, settings, shape, &launch);
  if (program->confined) add_taskset(&launch.launcher, &program->cpus);
  if (program->launcher)
    add_launcher(program, settings, shape, &launch);
  else if (!program_has_openmp(program))
    hold_process(program, settings, shape, &launch);
  if (settings_is(settings, KNOB_TOUCH, "interleave"))
    words_add_each(&launch.wrapper, "numactl --interleave=all");
  if (has_counted_pool(program->libraries))
    launch_restate(&launch, program->environment, program->environment);
  launch_fill_in(&launch, shape.ranks, shape.threads);
  return launch;
}

char *program_line(const UserProgram *program, const Settings *settings) {
  Launch launch = program_launch(program, settings);
  char *line = launch_line(&launch);
  launch_free(&launch);
  return line;
}
