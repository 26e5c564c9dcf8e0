#include "engine/plan/export.h"

#include "engine/launch/launch.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

typedef void Writer(const Machine *machine, const Plan *plan, FILE *out);

static bool pinned(const Plan *plan) { return plan->cpus[0] != UNPINNED; }

static void write_cpus(const Plan *plan, const char *before, const char *after, FILE *out) {
  for (int thread = 0; thread < plan->threads; thread++)
    fprintf(out, "%s%s%d%s", thread ? "," : "", before, plan->cpus[thread], after);
}

static void write_omp(const Machine *machine, const Plan *plan, FILE *out) {
  (void)machine;
  fprintf(out, "OMP_NUM_THREADS=%d OMP_PROC_BIND=%s", plan->threads,
          pinned(plan) ? "close" : "false");
  if (!pinned(plan)) return;
  fputs(" OMP_PLACES='", out);
  write_cpus(plan, "{", "}", out);
  fputs("'", out);
}

// srun binds a task, and OpenMP the threads within it.
static void write_slurm(const Machine *machine, const Plan *plan, FILE *out) {
  IdSet cpus = plan_team_cpus(machine, plan);
  write_omp(machine, plan, out);
  fprintf(out, " srun --ntasks=1 --cpus-per-task=%d --cpu-bind=mask_cpu:0x", idset_count(&cpus));
  int word = COUNT_OF(cpus.words) - 1;
  while (word && !cpus.words[word]) word--;
  fprintf(out, "%lx", cpus.words[word]);
  while (word--) fprintf(out, "%0*lx", ID_WORD_BITS / 4, cpus.words[word]);
}

static void write_likwid(const Machine *machine, const Plan *plan, FILE *out) {
  (void)machine;
  fputs("likwid-pin -c ", out);
  write_cpus(plan, "", "", out);
}

static void write_taskset(const Machine *machine, const Plan *plan, FILE *out) {
  IdSet cpus = plan_team_cpus(machine, plan);
  char *list = idset_list(&cpus);
  fprintf(out, "taskset -c %s", list);
  free(list);
}

static void write_julia(const Machine *machine, const Plan *plan, FILE *out) {
  (void)machine;
  fputs(pinned(plan) ? "using ThreadPinning; pinthreads([" : "using ThreadPinning; unpinthreads(",
        out);
  if (pinned(plan)) write_cpus(plan, "", "", out);
  fprintf(out, "%s)  # julia --threads %d", pinned(plan) ? "]" : "", plan->threads);
}

static void write_flag(const char *name, const char *value, FILE *out) {
  fprintf(out, " --%s ", name);
  shell_write_word(out, value);
}

void plan_export_command(const Machine *machine, const Plan *plan, FILE *out) {
  fprintf(out, "numawhy %s %s", machine->modelled ? "plan" : "run",
          settings_get(&plan->asked, KNOB_WORKLOAD));
  if (machine->source) write_flag("machine", machine->source, out);
  for (KnobId knob = KNOB_WORKLOAD + 1; knob < KNOB_COUNT; knob++)
    if (knob_applies(knob, plan->workload) && !settings_is_default(&plan->asked, knob))
      write_flag(knobs[knob].name, settings_get(&plan->asked, knob), out);
  fputc('\n', out);
}

bool plan_export(const Machine *machine, const Plan *plan, const char *style, FILE *out,
                 Error *error) {
  static const char *const names[] = {"omp", "slurm", "likwid", "taskset", "julia"};
  static Writer *const writers[] = {write_omp, write_slurm, write_likwid, write_taskset,
                                    write_julia};
  for (int i = 0; i < COUNT_OF(names); i++) {
    if (strcasecmp(style, names[i]) != 0) continue;
    if (writers[i] == write_likwid && !pinned(plan))
      return fail(error, "--export likwid: likwid-pin always pins, so it cannot give --pin none");
    writers[i](machine, plan, out);
    fputc('\n', out);
    return true;
  }
  return fail(error, "--export %s: expected omp, slurm, likwid, taskset or julia%s", style,
              text_suggestion(style, names, COUNT_OF(names)).s);
}
