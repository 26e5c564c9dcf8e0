// The command tune, and what it says while it runs.
#include "tui/commands/tune/report.h"

#include "engine/control/load.h"
#include "engine/studies/tune/runs.h"
#include "tui/commands/ending.h"
#include "tui/commands/files.h"
#include "tui/commands/output.h"
#include "tui/commands/tune/options.h"
#include "tui/display/signals.h"

#include <math.h>
#include <stdlib.h>
#include <unistd.h>

enum { BUDGET_SECONDS = 600, ROUNDS = 3, LAST_LINES = 10 };

typedef struct {
  const Request *request;
  Sweep sweep;
  UserProgram program;
  regex_t pattern;
  Metric metric;
  Input input;
  Runs runs;
  Tuning tuning;
} Session;

static bool read_metric(Session *session, Error *error) {
  const Request *request = session->request;
  const char *written = request->given[OPTION_METRIC];
  if (!written)
    return !request->given[OPTION_BETTER] || fail(error, "--better can only be used with --metric");
  if (!request_direction(request, &session->metric, error) ||
      !request_pattern(request, OPTION_METRIC, &session->pattern, error))
    return false;
  session->runs.metric = &session->pattern;
  session->tuning.metric = &session->metric;
  return true;
}

// The most threads that the user has asked for by hand, or 0.
static int threads_named(const Sweep *sweep) {
  int most = 0;
  for (int i = 0; i < sweep->combinations; i++) {
    Settings settings = sweep_combination(sweep, i);
    int64_t ranks = settings_count(&settings, KNOB_RANKS),
            threads = settings_count(&settings, KNOB_THREADS);
    most = (int)CLAMP(MAX(ranks, 1) * MAX(threads, ranks > 0), most, ID_LIMIT);
  }
  return most;
}

static bool read_program(Session *session, const Machine *machine, Error *error) {
  const Sweep *sweep = &session->sweep;
  double *load = load_sample(machine);
  Shape fixed = {settings_count(&sweep->base, KNOB_RANKS),
                 settings_count(&sweep->base, KNOB_THREADS)};
  bool good =
      user_program_read(&session->program, &(Terms){machine, load, threads_named(sweep), fixed},
                        environment_own(), session->request->program, error);
  free(load);
  for (int i = 0; good && i < sweep->combinations; i++) {
    Settings settings = sweep_combination(sweep, i);
    good = program_can_start(&session->program, &settings, error);
  }
  return good;
}

static double seconds_left(const Tuning *tuning, double running) {
  int runs = MAX(tuning->expected_runs - tuning->runs, 1);
  double each = tuning->spent / MAX(tuning->runs, 1), budget = tuning->budget - tuning->spent;
  return fmax((tuning->expected_runs ? fmin(runs * each, budget) : budget) - running, 1);
}

static Text time_left_text(const Tuning *tuning, double running) {
  return text("%s %s left", tuning->expected_runs ? "about" : "at most",
              duration_text(seconds_left(tuning, running)).s);
}

static void show_progress(void *context, const RunOrder *order, double seconds) {
  const Tuning *tuning = &((Session *)context)->tuning;
  print_progress(text("run %d: %.0f s, %s: %.24s", tuning->runs + 1, seconds,
                      time_left_text(tuning, seconds).s, program_label(order->settings).s)
                     .s);
}

static void tell_of_run(void *context, const Candidate *candidate, const RunResult *run) {
  const Tuning *tuning = &((Session *)context)->tuning;
  Text time = candidate->fate == FATE_FAILED
                  ? text("failed")
                  : text("%s%s", run->end == RUN_STOPPED ? "> " : "", seconds_text(run->seconds).s);
  print_progress("");
  print_line(stderr, "run %2d %9s  %-42s %s", tuning->runs, time.s,
             program_label(&candidate->settings).s, time_left_text(tuning, 0).s);
}

static bool run_for(void *session, const RunOrder *order, RunResult *result) {
  return run_program(&((Session *)session)->runs, order, result);
}

static void announce(const Session *session) {
  const Tuning *tuning = &session->tuning;
  fprintf(stderr,
          "numawhy will run this command many times, for up to %s. Each run may\noverwrite the "
          "command's output files. Ctrl-C stops, and prints the results so far.\n",
          duration_text(tuning->budget).s);
  if (tuning->metric)
    print_line(stderr, "A %s figure counts as better.",
               tuning->metric->lower_is_better ? "lower" : "higher");
  for (int i = 0; i < tuning->notes.count; i++) print_line(stderr, "%s", tuning->notes.lines[i].s);
  fputc('\n', stderr);
}

static void tell_of_room(Tuning *tuning) {
  const UserProgram *program = tuning->program;
  if (!*program->limit.s) return;
  notes_add(&tuning->notes,
            program->confined
                ? text("Every run is confined to CPU%s %s by taskset, since %s. On other CPUs, "
                       "leave taskset out of the command.",
                       plural(idset_count(&program->cpus)), idset_text(&program->cpus, 40).s,
                       program->limit.s)
                : text("At most %d thread%s tried, and none pinned, since %s.", program->cores,
                       program->cores == 1 ? " is" : "s are", program->limit.s));
}

static void add_closing_notes(Session *session) {
  Tuning *tuning = &session->tuning;
  const UserProgram *program = tuning->program;
  TuningVerdict verdict = tuning_verdict(tuning);
  for (int i = 0; i < tuning->count; i++)
    if (tuning->list[i]->effect == EFFECT_OTHER_COUNT && !program->invocation.takes_threads)
      notes_add(
          &tuning->notes,
          text("The program did not use the number of threads that the environment gave. If it "
               "has an option for that, write " THREADS_PLACEHOLDER
               " in the place of the number."));
  if (verdict.best && (verdict.best->shape.ranks != program->given.ranks ||
                       verdict.smallest->shape.ranks != program->given.ranks))
    notes_add(&tuning->notes,
              text("Check that the program solves the same problem with any number of ranks. If "
                   "its problem size is given per rank, set the number of ranks with --ranks."));
  if (!program_has_ranks(program) &&
      tuning->first.seen.launcher != launcher_of(program->environment) &&
      tuning->first.seen.launcher)
    notes_add(&tuning->notes, text("Its ranks and their binding were not changed. To search those "
                                   "too, begin the command with its launcher (mpirun or srun)."));
  if (session->input.was_read && !program->input)
    notes_add(&tuning->notes, text("Give the command the same standard input when you run it."));
  if (tuning->out_of_time)
    notes_add(&tuning->notes, text("The budget of %s ended the search early. Raise --budget, or "
                                   "give the program a shorter input.",
                                   duration_text(tuning->budget).s));
}

static void print_last_output(Transcript *transcript) {
  Text line;
  if (!transcript || !transcript_line(transcript, 0, &line)) return;
  print_line(stderr, "Its last output was:");
  for (int back = LAST_LINES; back-- > 0;)
    if (transcript_line(transcript, back, &line)) print_line(stderr, "  | %s", line.s);
}

static void tell_why_given_failed(const Session *session) {
  const Candidate *given = *session->tuning.list;
  if (given->fate == FATE_STOPPED) return;
  print_line(stderr, "numawhy: the command as given has failed%s: %s",
             session->tuning.runs > 1 ? ", though not in its first run" : "", given->remark.s);
  print_last_output(session->runs.transcript);
  if (session->tuning.runs > 1)
    print_line(stderr, "If each run needs a clean start, --prepare COMMAND can remove the files "
                       "that the previous run left.");
  else if (!idset_has(&session->runs.ok_statuses, session->tuning.first.status))
    print_line(stderr, "If that status means success, add --ok-status %d.",
               session->tuning.first.status);
}

static void print_session(const void *context) {
  const Session *session = context;
  print_tuning(session->request, &session->tuning);
}

static int search(Session *session, const Files *files, Error *error) {
  Tuning *tuning = &session->tuning;
  session->runs.cancel = signals_defer();
  announce(session);
  tuning_search(tuning);
  print_progress("");
  fputc('\n', stderr);
  add_closing_notes(session);
  if (tuning->runs) {
    files_redirect(files);
    print_or_rescue(session->request, print_session, session);
  } else {
    files_abandon(files);
  }
  if (*session->runs.error.text) print_last_output(session->runs.transcript);
  *error = session->runs.error;
  if (tuning->state == TUNING_GIVEN_FAILED) tell_why_given_failed(session);
  if (tuning->state == TUNING_INTERRUPTED || !output_was_written(error)) return EXIT_REFUSED;
  return tuning->state == TUNING_COMPLETE ? EXIT_SUCCESS : EXIT_FAILED_CHECK;
}

static int tune_program(Session *session, Error *error) {
  const Request *request = session->request;
  Files files = {0};
  tell_of_room(&session->tuning);
  if (!files_open_report(request, session->program.machine, getpid(), &files, error))
    return EXIT_REFUSED;
  if (request->given[OPTION_DRY_RUN]) {
    files_redirect(&files);
    tuning_plan(&session->tuning);
    print_tuning_plan(request, &session->tuning);
    return output_was_written(error) ? EXIT_SUCCESS : EXIT_REFUSED;
  }
  int status = EXIT_REFUSED;
  if (input_open(&session->input, error))
    status = search(session, &files, error);
  else
    files_abandon(&files);
  input_close(&session->input);
  return status;
}

static int tune(const Request *request, const Machine *machine, Error *error) {
  Session session = {request, sweep_create(&request->settings, 0, ROUNDS)};
  session.runs = (Runs){&session.program, &session.input, .prepare = request->given[OPTION_PREPARE],
                        .progress = show_progress, .context = &session};
  session.tuning = (Tuning){&session.program,   &session.sweep,
                            BUDGET_SECONDS,     .more_rounds = !request->given[OPTION_ROUNDS],
                            .run = run_for,     .context = &session,
                            .tell = tell_of_run};
  if (!request->program)
    error_set(error, "tune needs a command, as in 'numawhy tune -- ./solver input'");
  bool ready = request->program && request_sweep(request, &session.sweep, error) &&
               request_seconds(request, OPTION_BUDGET, 0.001, 1e9, &session.tuning.budget, error) &&
               request_statuses(request, &session.runs.ok_statuses, error) &&
               read_metric(&session, error) && read_program(&session, machine, error);
  int status = ready ? tune_program(&session, error) : EXIT_REFUSED;
  if (session.runs.metric) regfree(&session.pattern);
  transcript_free(session.runs.transcript);
  tuning_free(&session.tuning);
  user_program_free(&session.program);
  sweep_free(&session.sweep);
  return status;
}

const Command tune_command = {
    .name = "tune",
    .summary = "Tries many settings, and prints the command that runs fastest",
    .group = FOR_USERS,
    .usages = {"[KNOBS] [OPTIONS] -- PROGRAM..."},
    .examples = {{"tune -- ./solver input", "search for up to 10 minutes"},
                 {"tune --budget 90s -- mpirun ./solver", "ranks and threads"},
                 {"tune --sweep threads=1-4 -- ./solver", "only these settings"},
                 {"tune --dry-run -- ./solver", "what it would try"}},
    .statuses = {[EXIT_SUCCESS] = "Success",
                 [EXIT_FAILED_CHECK] =
                     "The command as given failed, or ran longer than the budget"},
    .options = {[OPTION_BUDGET] = true,
                [OPTION_ROUNDS] = true,
                [OPTION_SWEEP] = true,
                [OPTION_METRIC] = true,
                [OPTION_BETTER] = true,
                [OPTION_OK_STATUS] = true,
                [OPTION_PREPARE] = true,
                [OPTION_DRY_RUN] = true,
                [OPTION_FORMAT] = true,
                [OPTION_OUT] = true,
                [OPTION_FORCE] = true},
    .run = tune,
    .operands = TAKES_PROGRAM,
};
