#include "engine/plan/export.h"

#include "engine/launch/environment.h"
#include "engine/launch/launch.h"
#include "engine/launch/launchers.h"
#include "engine/launch/runtimes.h"
#include "engine/plan/workload.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

typedef struct {
  const Machine *machine;
  const Plan *plan;
  const char *environment; // of the shell that is to run the line
} Export;

// Writes nothing if it refuses.
typedef bool Writer(const Export *export, FILE *out, Error *error);

static bool pinned(const Plan *plan) { return plan->cpus[0] != UNPINNED; }

static void write_cpus(const Plan *plan, const char *before, const char *after, FILE *out) {
  for (int thread = 0; thread < plan->threads; thread++)
    fprintf(out, "%s%s%d%s", thread ? "," : "", before, plan->cpus[thread], after);
}

static void write_team(const Export *export, const char *binding, FILE *out) {
  int unset = 0;
  Text name;
  for (const char *names = OVERRULING_PLACES; words_next(&names, &name);)
    if (environment_has(export->environment, name.s))
      fprintf(out, "%s-u %s ", unset++ ? "" : "env ", name.s);
  fprintf(out, "OMP_NUM_THREADS=%d OMP_PROC_BIND=%s", export->plan->threads, binding);
}

static bool write_omp(const Export *export, FILE *out, Error *error) {
  (void)error;
  write_team(export, pinned(export->plan) ? "close" : "false", out);
  if (!pinned(export->plan)) return true;
  fputs(" OMP_PLACES='", out);
  write_cpus(export->plan, "{", "}", out);
  fputs("'", out);
  return true;
}

// The same order in OpenMP's own words, if it has any for it.
static bool write_order_by_name(const Export *export, FILE *out) {
  static const struct {
    const char *pin, *binding, *places;
  } orders[] = {{"numa", "spread", "cores"},     {"sockets", "spread", "cores"},
                {"l3", "spread", "cores"},       {"cores", "close", "cores"},
                {"compact", "close", "threads"}, {"stacked", "master", "threads"},
                {"spread", "spread", "cores"},   {"close", "close", "cores"}};
  for (int i = 0; i < COUNT_OF(orders); i++) {
    if (!settings_is(&export->plan->asked, KNOB_PIN, orders[i].pin)) continue;
    write_team(export, orders[i].binding, out);
    fprintf(out, " OMP_PLACES=%s", orders[i].places);
    return true;
  }
  return false;
}

void plan_export_for_any_machine(const Machine *machine, const Plan *plan, FILE *out) {
  Export export = {machine, plan};
  if (!write_order_by_name(&export, out)) write_omp(&export, out, NULL);
}

// For CPUs whose numbers we do not know.
static bool write_omp_by_name(const Export *export, int cpus, FILE *out, Error *error) {
  const Plan *plan = export->plan;
  if (plan->threads > cpus)
    return fail(
        error,
        "--export slurm: the job has %d CPU%s on a node, too few for %d threads; give --threads",
        cpus, plural(cpus), plan->threads);
  if (!pinned(plan)) return write_omp(export, out, error);
  return write_order_by_name(export, out) ||
         fail(error,
              "--export slurm: this shell is not on the job's CPUs, so it cannot name them; put "
              "'srun --nodes=1 --ntasks=1 --cpus-per-task=%d --cpu-bind=none' before this command",
              cpus);
}

// If srun is asked for fewer CPUs than the job has, it chooses which. So the task gets them all,
// and OpenMP binds the threads.
static bool write_slurm(const Export *export, FILE *out, Error *error) {
  const Machine *machine = export->machine;
  const char *environment = export->environment;
  int granted = scheduler_job_cpus(environment);
  const Launcher *slurm = granted ? scheduler_of(environment) : NULL;
  Text node = slurm ? environment_word(environment, slurm->inside) : (Text){""};
  bool elsewhere = slurm && !*node.s && granted != machine->cpu_count; // as salloc's shell may be
  if (!(elsewhere ? write_omp_by_name(export, granted, out, error) : write_omp(export, out, error)))
    return false;
  fputs(" srun --export=ALL --nodes=1", out);
  if (*node.s && environment_number(environment, slurm->job_node_count) > 1) {
    fputs(" --nodelist=", out);
    shell_write_word(out, node.s);
  }
  if (slurm && environment_has(environment, slurm->step)) fputs(" --overlap", out);
  fprintf(out, " --ntasks=1 --cpus-per-task=%d --cpu-bind=none",
          slurm ? granted : machine->cpu_count);
  return true;
}

static int place_among_usable(const Machine *machine, int id) {
  int place = 0;
  for (const Cpu *cpu = machine->cpus; cpu->id != id; cpu++)
    place += idset_has(&machine->usable, cpu->id);
  return place;
}

// Within a cpuset or a mask, likwid-pin takes no CPU's own number, only indices. With SMT, the
// order of N: depends on what likwid takes for a core, but that of an expression does not.
static bool write_likwid(const Export *export, FILE *out, Error *error) {
  const Machine *machine = export->machine;
  const Plan *plan = export->plan;
  if (!pinned(plan))
    return fail(error, "--export likwid: likwid-pin always pins, so it cannot give --pin none");
  fputs("likwid-pin -c ", out);
  if (idset_count(&machine->usable) == machine->cpu_count) {
    write_cpus(plan, "", "", out);
    return true;
  }
  bool smt = machine->group_count[LEVEL_CORE] < machine->cpu_count;
  const char *first = smt ? "E:N:1:1:1:" : "N:", *next = smt ? "@E:N:1:1:1:" : ",";
  for (int thread = 0; thread < plan->threads; thread++)
    fprintf(out, "%s%d", thread ? next : first, place_among_usable(machine, plan->cpus[thread]));
  return true;
}

static bool write_taskset(const Export *export, FILE *out, Error *error) {
  (void)error;
  IdSet cpus = plan_team_cpus(export->machine, export->plan);
  char *list = idset_list(&cpus);
  fprintf(out, "taskset -c %s", list);
  free(list);
  return true;
}

static bool write_julia(const Export *export, FILE *out, Error *error) {
  (void)error;
  const Plan *plan = export->plan;
  fputs(pinned(plan) ? "using ThreadPinning; pinthreads([" : "using ThreadPinning; unpinthreads(",
        out);
  if (pinned(plan)) write_cpus(plan, "", "", out);
  fprintf(out, "%s)  # julia --threads %d", pinned(plan) ? "]" : "", plan->threads);
  return true;
}

static void write_axis(const Axis *axis, FILE *out) {
  bool has_commas = false;
  for (int i = 0; i < axis->count; i++) has_commas |= strchr(axis->values[i], ',') != NULL;
  TextStream value;
  fprintf(text_open(&value), "%s=", knobs[axis->knob].name);
  for (int i = 0; i < axis->count; i++)
    fprintf(value.file, "%s%s", !i ? "" : has_commas ? ";" : ",", axis->values[i]);
  if (has_commas && axis->count == 1) fputc(';', value.file);
  shell_write_flag(out, "sweep", text_close(&value));
  free(value.string);
}

void sweep_export_command(const Machine *machine, const Sweep *sweep, int ranks, bool only_plans,
                          FILE *out) {
  const Settings *base = &sweep->base;
  bool of_workloads = sweep_varies(sweep, KNOB_WORKLOAD);
  if (ranks > 1) fprintf(out, "mpirun -n %d ", ranks);
  fprintf(out, "numawhy%s %s", ranks > 1 ? "-mpi" : "", only_plans ? "plan" : "run");
  if (!of_workloads) {
    fputc(' ', out);
    shell_write_word(out, settings_get(base, KNOB_WORKLOAD));
  }
  if (machine->modelled)
    shell_write_flag(out, "machine", machine->source ? machine->source : machine->name);
  EACH_FLAG_KNOB (knob) {
    bool acts = of_workloads || (knob_applies(knob, settings_workload(base)) &&
                                 (!knob_is_idle(base, knob) || sweep_varies(sweep, KNOB_GPU)));
    if (acts && !settings_is_default(base, knob) && !sweep_varies(sweep, knob))
      shell_write_flag(out, knobs[knob].name, settings_get(base, knob));
  }
  for (int i = 0; i < sweep->axis_count; i++) write_axis(&sweep->axes[i], out);
  if (only_plans) return;
  if (sweep->seconds > 0 && sweep->seconds != USUAL_SECONDS)
    fprintf(out, " --time %g", sweep->seconds);
  if (sweep->rounds > 1) fprintf(out, " --rounds %d", sweep->rounds);
}

bool plan_export(const Machine *machine, const Plan *plan, const char *environment,
                 const char *style, FILE *out, Error *error) {
  static const char *const names[] = {"omp", "slurm", "likwid", "taskset", "julia"};
  static Writer *const writers[] = {write_omp, write_slurm, write_likwid, write_taskset,
                                    write_julia};
  for (int i = 0; i < COUNT_OF(names); i++) {
    if (strcasecmp(style, names[i]) != 0) continue;
    // A line for a model is run elsewhere.
    if (!writers[i](&(Export){machine, plan, machine->modelled ? NULL : environment}, out, error))
      return false;
    fputc('\n', out);
    return true;
  }
  return fail(error, "--export %s: expected omp, slurm, likwid, taskset or julia%s", style,
              text_suggestion(style, names, COUNT_OF(names)).s);
}
