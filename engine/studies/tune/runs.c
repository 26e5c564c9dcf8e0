#include "engine/studies/tune/runs.h"

#include "engine/observe/sampler/sampler.h"
#include "engine/observe/watcher.h"
#include "engine/reasons/doctor.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

static const double first_look_seconds = 0.025, progress_seconds = 0.25;
// A run that is looked at may lose about this share of one CPU to that.
static const double looking_share = 0.02;
// With so much more CPU time than the threads that were seen can have, some were missed.
static const double missed_seconds = 0.005;
enum { LOOKS_IN_A_RUN = 6 }; // at least, were it to end now

// Whatever looks at one run.
typedef struct {
  Watcher *watcher;
  Sampler *sampler;
  Sightings sightings;
  Snapshot *busiest; // of the looks, the last with the most threads
  double due;        // the run's age at the next look
} Observers;

static int target_threads(const Snapshot *look) {
  int threads = 0;
  EACH_PROCESS (process, look) threads += process->target * process->thread_count;
  return threads;
}

// The first looks follow each other closely, for the sake of short runs.
static void look(const Machine *machine, Observers *observers, double age) {
  double began = clock_of_thread();
  Snapshot *snapshot = watcher_look(observers->watcher);
  sampler_follow(observers->sampler, snapshot);
  sightings_add(&observers->sightings, machine, snapshot);
  bool tells =
      !observers->busiest || target_threads(snapshot) >= target_threads(observers->busiest);
  snapshot_free(tells ? observers->busiest : snapshot);
  if (tells) observers->busiest = snapshot;
  double wanted = fmax(fmax(age / LOOKS_IN_A_RUN, first_look_seconds),
                       fmin((clock_of_thread() - began) / looking_share, age / 2));
  observers->due = age + fmin(wanted, watcher_rest(observers->watcher, looking_share));
}

// NULL if it has not ended by itself.
static const RunTotals *attend(Runs *runs, const RunOrder *order, Execution *execution,
                               Observers *observers, double limit) {
  const RunTotals *totals = NULL;
  for (double age; !totals && !*runs->cancel && (age = execution_age(execution)) < limit;) {
    if (observers && age >= observers->due) look(runs->program->machine, observers, age);
    if (runs->progress) runs->progress(runs->context, order, age);
    double until = fmin(fmin(age + progress_seconds, limit), observers ? observers->due : INFINITY);
    totals = execution_wait(execution, until - execution_age(execution));
  }
  return totals;
}

static void begin_transcript(Runs *runs, const regex_t *pattern) {
  transcript_free(runs->transcript);
  runs->transcript = transcript_create(pattern, NULL);
}

// Its time counts only against the budget. One that outlasts that leaves the run no time.
static bool prepare(Runs *runs, const RunOrder *order) {
  Launch launch = {.program = "/bin/sh"};
  words_add(&launch.options, "-c");
  words_add(&launch.options, "%s", runs->prepare);
  begin_transcript(runs, NULL);
  Execution *execution =
      execution_create(&launch, &(Surroundings){.transcript = runs->transcript}, &runs->error);
  bool good = execution && execution_admit(execution, false, &runs->error);
  const RunTotals *totals = good ? attend(runs, order, execution, NULL, order->left) : NULL;
  if (totals && totals->status)
    good = fail(&runs->error, "--prepare ended with status %d", totals->status);
  execution_free(execution);
  launch_free(&launch);
  return good && !*runs->cancel;
}

// What is unknown is worth a try.
static Hints hints_of(const Machine *machine, const Snapshot *snapshot, const RunTotals *totals) {
  enum { FEW_FAULTS = 20000, FAULTS_A_PAGE = 3, SMALL_BYTES = 32 * MIB };
  const ProgramView *program = snapshot->program;
  bool judged = program && program_can_be_judged(program) && !isnan(program->efficiency);
  ThreadTime mean = judged ? program_mean_time(program) : (ThreadTime){.spin = NAN};
  double bytes = fmax(totals->peak_bytes, program ? program->peak_bytes : 0),
         faults = fmax(totals->page_faults, program ? program->page_faults : 0);
  return (Hints){
      .reallocates = findings_get(&snapshot->findings, RULE_PAGE_FAULTS) ||
                     faults > fmax(FAULTS_A_PAGE * bytes / (double)machine->page_bytes, FEW_FAULTS),
      .uses_memory = bytes >= SMALL_BYTES && !(judged && program->bound == BOUND_COMPUTE),
      .is_crowded = mean.waiting >= NOTABLE_LOAD / 2,
      .spins = !(mean.spin < NOTABLE_LOAD),
      .sleeps = judged && program->team > 1 && mean.asleep >= NOTABLE_LOAD / 2,
      .workers_allocate = program && program->repeated_by_workers};
}

static void look_inside(const Machine *machine, Observers *observers, const RunTotals *totals,
                        RunResult *result) {
  if (!observers->busiest) observers->busiest = snapshot_create(machine, 0, 0);
  Snapshot *snapshot = observers->busiest;
  snapshot->program = sampler_report(observers->sampler, totals);
  diagnose_program(machine, snapshot);
  result->hints = hints_of(machine, snapshot, totals);
  if (snapshot->program && program_can_be_judged(snapshot->program))
    result->verdict = snapshot->program->verdict;
}

// Rather than a rule, or an empty line.
static Text last_words(Transcript *transcript) {
  enum { LAST_LINES = 10 };
  Text line;
  for (int back = 0; back < LAST_LINES && transcript_line(transcript, back, &line); back++)
    for (const char *at = line.s; *at; at++)
      if (isalpha((unsigned char)*at)) return text("%s", line.s + strspn(line.s, " "));
  return (Text){""};
}

static void judge_end(Runs *runs, RunResult *result) {
  Printed printed = transcript_printed(runs->transcript);
  result->lines = printed.lines;
  result->last_words = last_words(runs->transcript);
  result->figure = printed.figure;
  if (result->end == RUN_STOPPED) return;
  if (!idset_has(&runs->ok_statuses, result->status))
    result->trouble = text("it ended with %s", status_text(result->status).s);
  else if (runs->metric && isnan(printed.figure))
    result->trouble = text("it printed no %s", printed.matches ? "number in what --metric matches"
                                                               : "line that --metric matches");
  if (*result->trouble.s) result->end = RUN_FAILED;
}

static bool execute(Runs *runs, const RunOrder *order, const Launch *launch, double limit,
                    RunResult *result) {
  const Machine *machine = runs->program->machine;
  Preload preload = order->watch == WATCH_INSIDE ? preload_create() : (Preload){0};
  begin_transcript(runs, runs->metric);
  Surroundings surroundings = {runs->input, runs->transcript, false, preload_equip, &preload};
  Execution *execution = execution_create(launch, &surroundings, &runs->error);
  if (!execution) return false;
  Observers observers = {.due = first_look_seconds};
  if (order->watch != WATCH_NOTHING)
    observers.watcher =
        watcher_create(machine, &(Targets){.supervisor = execution_keeper(execution)});
  if (order->watch == WATCH_INSIDE)
    observers.sampler = sampler_for_program(machine, execution_pid(execution), SAMPLER_NONE,
                                            &preload, &(Error){""});
  bool started =
      execution_admit(execution, sampler_kind(observers.sampler) == SAMPLER_PRELOAD, &runs->error);
  const RunTotals *totals =
      started ? attend(runs, order, execution, observers.watcher ? &observers : NULL, limit) : NULL;
  result->end = totals ? RUN_DONE : RUN_STOPPED;
  result->seconds = execution_age(execution);
  result->cpu_seconds = totals ? totals->cpu_seconds : NAN;
  result->seen = observers.sightings.telling;
  if (result->cpu_seconds > result->seen.working * result->seconds + missed_seconds)
    result->seen.lasting = false;
  result->status = totals ? totals->status : 0;
  if (totals && order->watch == WATCH_INSIDE) look_inside(machine, &observers, totals, result);
  execution_free(execution);
  judge_end(runs, result);
  sampler_free(observers.sampler);
  if (observers.watcher) watcher_free(observers.watcher);
  snapshot_free(observers.busiest);
  preload_free(&preload);
  return started;
}

bool run_program(void *context, const RunOrder *order, RunResult *result) {
  Runs *runs = context;
  double began = clock_now();
  Launch launch = program_launch(runs->program, order->settings);
  bool made = !*runs->cancel && (!runs->prepare || prepare(runs, order)) &&
              execute(runs, order, &launch, fmin(order->limit, order->left - (clock_now() - began)),
                      result);
  launch_free(&launch);
  result->spent = clock_now() - began;
  if (runs->input->was_read) runs->program->input = runs->input->path;
  if (runs->input->too_long)
    return fail(&runs->error,
                "the standard input is a pipe of more than %s, which cannot be kept for every run; "
                "put it into a file",
                bytes_text(INPUT_LIMIT).s);
  return made && !*runs->cancel;
}
