#include "tui/commands/run/report.h"

#include "engine/runtime/ranks.h"
#include "engine/studies/job.h"
#include "engine/studies/trials.h"
#include "tui/commands/doctor/report.h"
#include "tui/commands/ending.h"
#include "tui/commands/files.h"
#include "tui/commands/inputs.h"
#include "tui/display/glyphs.h"
#include "tui/display/signals.h"
#include "tui/display/stray.h"

#include <math.h>
#include <stdlib.h>
#include <unistd.h>

static const double patience_seconds = 0.5; // with an engine that was asked to stop

// The run under way. Under MPI another thread may have to end it, so the results' lock guards all.
static struct {
  const Request *request; // NULL unless there is something to report
  const Machine *machine;
  Results results;
  Files files;
  Findings told;  // of the ranks' placement
  double give_up; // the time at which an interrupted engine is no longer waited for, or 0
} current = {.results.lock = PTHREAD_MUTEX_INITIALIZER};

static void print_current(const void *unused) {
  (void)unused;
  print_results(current.request, current.machine, &current.results);
}

// Closes the recording, and prints whatever was measured. False if the recording is not whole.
static bool report(Error *error) {
  stray_end();
  print_progress("");
  bool whole = true;
  if (results_count(&current.results)) {
    whole = recorder_close(current.files.recorder, error);
    files_redirect(&current.files);
    print_or_rescue(current.request, print_current, NULL);
    files_remove_if_unwritten(&current.files);
  } else {
    recorder_abandon(current.files.recorder);
    files_abandon(&current.files);
  }
  current.request = NULL;
  return whole;
}

// For a run that ends with an error of its own.
static void report_anyway(void) {
  Error trouble;
  if (!report(&trouble)) print_line(stderr, "numawhy: %s", trouble.text);
}

static void describe_interruption(Error *error) {
  error_set(error, "%d of %d measurements were finished", current.results.finished,
            current.results.sweep.rounds * current.results.sweep.combinations);
}

void run_report_early(void) {
  Error trouble;
  pthread_mutex_lock(&current.results.lock); // for good
  if (!current.request) return;
  report_anyway();
  if (!output_was_written(&trouble)) print_line(stderr, "numawhy: %s", trouble.text);
}

// One call of a BLAS library can take minutes, and a scheduler's SIGKILL follows in seconds.
static void leave_if_overdue(void) {
  if (current.give_up == 0) current.give_up = clock_now() + patience_seconds;
  if (clock_now() < current.give_up) return;
  const Request *request = current.request;
  Error error;
  describe_interruption(&error);
  report_anyway();
  _exit(conclude(request, EXIT_REFUSED, &error));
}

static void warn_of_placement(const Findings *findings) {
  for (const Finding *finding = findings->list; finding < findings->list + findings->count;
       finding++) {
    if (findings_match(&current.told, finding)) continue;
    findings_add(&current.told, finding);
    print_line(stderr, "numawhy: %s %s, in the ranks' placement", finding->fault ? "FAULT" : "NOTE",
               rule_names[finding->rule]);
    print_grounds(stderr, finding, "");
  }
}

static void show_progress(int done, const Snapshot *snapshot) {
  int all = current.results.sweep.rounds * current.results.sweep.combinations;
  Text line = all > 1 ? text("%d of %d: ", done + 1, all) : (Text){""};
  text_add(&line, "%s", snapshot->phase == PHASE_PREPARING ? snapshot->status.s : "measuring");
  if (!isnan(snapshot->progress)) text_add(&line, " %s", percent_text(snapshot->progress).s);
  print_progress(line.s);
}

static void on_progress(void *unused, int done, const Snapshot *snapshot) {
  (void)unused;
  pthread_mutex_lock(&current.results.lock);
  if (signals_pending() && rank_count() == 1) {
    leave_if_overdue();
  } else if (snapshot->phase == PHASE_PLANNED) {
    warn_of_placement(&snapshot->findings);
  } else {
    recorder_add(current.files.recorder, snapshot);
    show_progress(done, snapshot);
  }
  pthread_mutex_unlock(&current.results.lock);
}

static bool read_sweep(const Request *request, Sweep *sweep, Error *error) {
  if (!request_seconds(request, OPTION_TIME, 0.001, 1e5, &sweep->seconds, error) ||
      !request_sweep(request, sweep, error))
    return false;
  return request->names_workload || sweep_varies(sweep, KNOB_WORKLOAD) ||
         fail(error, "run needs a workload: %s", knob_values_text(&knobs[KNOB_WORKLOAD]).s);
}

static void warn_of_overridden_knobs(const Sweep *sweep) {
  for (const Axis *axis = sweep->axes; axis < sweep->axes + sweep->axis_count; axis++)
    if (!settings_is_default(&sweep->base, axis->knob) &&
        (axis->knob != KNOB_WORKLOAD || !settings_workload(&sweep->base)->needed_knob))
      print_line(stderr, "numawhy: the sweep of %s overrides the value given",
                 knobs[axis->knob].name);
}

static bool begin_report(const Request *request, const Machine *machine, Error *error) {
  pthread_mutex_lock(&current.results.lock);
  bool ready = files_open(request, machine, getpid(), &current.files, error);
  if (ready) current.request = request;
  current.machine = machine;
  pthread_mutex_unlock(&current.results.lock);
  if (!ready) return false;
  warn_of_overridden_knobs(&current.results.sweep);
  warn_of_unused_knobs(&current.results.sweep);
  return true;
}

// Takes over the sweep.
static int measure(const Request *request, const Machine *machine, const Sweep *sweep,
                   Error *error) {
  static const atomic_bool never; // ranks could not stop at the same step: rank 0 ends them all
  const atomic_bool *interrupted = signals_defer();
  bool speaks = !rank_index();
  Results *results = &current.results;
  results_begin(results, sweep);
  bool good = !speaks || begin_report(request, machine, error);
  if (good) stray_to_stderr();
  good = good && trials_run(machine, rank_count() == 1 ? interrupted : &never, results,
                            speaks ? on_progress : NULL, NULL, error);
  pthread_mutex_lock(&results->lock);
  if (good && results->finished < sweep->rounds * sweep->combinations) {
    describe_interruption(error);
    good = false;
  }
  if (current.request && !good) report_anyway();
  if (current.request) good = report(error);
  pthread_mutex_unlock(&results->lock);
  int status = good ? EXIT_SUCCESS : EXIT_REFUSED;
  for (int i = 0; good && i < sweep->combinations; i++)
    if (!snapshot_passed(results->list[i])) status = EXIT_FAILED_CHECK;
  results_end(results);
  free(current.told.list);
  return status;
}

static bool build_workloads(const Sweep *sweep, Error *error) {
  for (int i = 0; i < sweep->combinations; i++) {
    Settings settings = sweep_combination(sweep, i);
    if (!build_workload(&settings, error)) return false;
  }
  return true;
}

static int run(const Request *request, const Machine *machine, Error *error) {
  Sweep sweep = sweep_create(&request->settings, USUAL_SECONDS, 1);
  Machine share = *machine;
  bool read = read_sweep(request, &sweep, error);
  if (read && rank_count() > 1) job_take_share(&share, &sweep);
  if (read && build_workloads(&sweep, error) && trials_check(&share, &sweep, error) &&
      job_agree(&sweep, error))
    return measure(request, &share, &sweep, error);
  sweep_free(&sweep);
  return EXIT_REFUSED;
}

const Command run_command = {
    .name = "run",
    .summary = "Measures a workload without a screen, or sweeps its knobs",
    .details = "numawhy-mpi takes the same command, and runs it on several MPI ranks.",
    .group = FOR_LEARNERS,
    .usages = {"WORKLOAD [KNOBS] [OPTIONS]"},
    .examples = {{"run axpy", "the memory bandwidth"},
                 {"run axpy -t 2 --size 100k", "two threads, little data"},
                 {"run axpy --sweep threads=1-4", "how it scales"},
                 {"run gemm --time 500ms --format json", "for a script"}},
    .statuses = {[EXIT_SUCCESS] = "Every result passed its check",
                 [EXIT_FAILED_CHECK] = "A result failed its check, or the solver did not converge"},
    .options = {[OPTION_TIME] = true,
                [OPTION_SWEEP] = true,
                [OPTION_ROUNDS] = true,
                [OPTION_FORMAT] = true,
                [OPTION_OUT] = true,
                [OPTION_RECORD] = true,
                [OPTION_FORCE] = true},
    .run = run,
    .operands = TAKES_WORKLOAD,
};
