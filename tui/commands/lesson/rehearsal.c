#include "tui/commands/lesson/rehearsal.h"

#include "engine/reasons/explain.h"
#include "engine/studies/trials.h"
#include "tui/commands/output.h"
#include "tui/display/glyphs.h"
#include "tui/display/stray.h"
#include "tui/panels/scene.h"

#include <stdlib.h>
#include <unistd.h>

static const double usual_seconds = 1;
static const atomic_bool never;

typedef struct {
  Lesson *lesson;
  double seconds;
  Recorder *recorder;     // or NULL
  Experiment *experiment; // once something has run
  const Results *swept;   // while a sweep is under way
  bool lacks_roofs;       // for its view
  Text trouble;           // why the step that is under way has no figure
} Rehearsal;

static void record(void *context, Snapshot *snapshot) {
  recorder_add(((Rehearsal *)context)->recorder, snapshot);
  snapshot_free(snapshot);
}

static Snapshot *measure(void *context, const Settings *settings) {
  Rehearsal *rehearsal = context;
  const Machine *machine = rehearsal->lesson->machine;
  const Footage *footage = rehearsal->lesson->steps[rehearsal->lesson->at].footage;
  unsigned trial =
      rehearsal_trial(rehearsal->lesson->at, rehearsal->swept ? rehearsal->swept->finished + 1 : 0);
  if (footage) {
    const Take *take = footage_take(footage, settings, trial);
    return take ? snapshot_hold(take->snapshots[take->count - 1])
                : snapshot_refused(machine, settings, NOT_RECORDED);
  }
  if (machine->modelled) {
    Plan plan;
    Error error;
    return plan_make(machine, settings, &plan, &error)
               ? model_snapshot(machine, &plan)
               : snapshot_refused(machine, settings, error.text);
  }
  if (!rehearsal->experiment)
    rehearsal->experiment = experiment_open(machine, &never, record, rehearsal);
  Snapshot *measured =
      trial_measure(rehearsal->experiment, settings, trial, rehearsal->seconds, &never);
  recorder_add(rehearsal->recorder, measured);
  return measured;
}

static Text trouble_with(const Snapshot *snapshot) {
  if (*snapshot->status.s) return text("It has no rate: %s.", snapshot->status.s);
  return *snapshot->prediction.lacking
             ? text("The model has no figure for %s.", snapshot->prediction.lacking)
             : text("There is no rate: the model needs a profile.");
}

static void measure_step(Rehearsal *rehearsal, int index, bool with_sweep) {
  Lesson *lesson = rehearsal->lesson;
  Step *step = &lesson->steps[lesson->at = index];
  print_progress(text("step %d of %d: measuring", index + 1, lesson->count).s);
  Results swept = {.lock = PTHREAD_MUTEX_INITIALIZER};
  Sweep sweep;
  if (with_sweep && lesson_sweep(lesson, index, &sweep, &(Error){""})) {
    results_begin(&swept, &sweep);
    rehearsal->swept = &swept;
    sweep_run(&swept, measure, rehearsal);
    rehearsal->swept = NULL;
    step_keep_sweep(step, &swept);
  }
  Snapshot *last = measure(rehearsal, &step->settings);
  step_settle(step, last);
  rehearsal->trouble = trouble_with(last);
  rehearsal->lacks_roofs =
      step->view == VIEW_ROOFLINE && !step->is_of_job && !last->prediction.profiled;
  snapshot_free(last);
  results_end(&swept);
  print_progress("");
}

void rehearse_before(Lesson *lesson, int first) {
  Rehearsal rehearsal = {lesson, usual_seconds / 2};
  for (int step = 0; step < first; step++)
    if (lesson_refers_to(lesson, first, step)) measure_step(&rehearsal, step, false);
  if (rehearsal.experiment) experiment_close(rehearsal.experiment);
}

static const char *source_of(const Lesson *lesson) {
  return lesson->steps->footage ? "replayed" : lesson->machine->modelled ? "modelled" : "measured";
}

static void print_heading(const Lesson *lesson, Text lack) {
  print_line(stdout, "%s%s", lesson->steps->footage ? "REPLAY: " : "", lesson->title);
  print_machine(lesson->machine);
  if (*lack.s) print_line(stdout, "NOTE %s", lack.s);
}

// Prints it as text, or else returns it.
static json_t *report_step(const Request *request, const Rehearsal *rehearsal, int index) {
  static const char *const words[] = {"none", "holds", "fails", "untested"}, *const labels[] = {
                                                                                 "no claim",
                                                                                 "holds", "FAILS",
                                                                                 "NOT TESTED"};
  const Lesson *lesson = rehearsal->lesson;
  const Step *step = &lesson->steps[index];
  Claim claim = lesson_claim(lesson, index);
  bool borne_out;
  Error said = lesson_conclusion(lesson, index, &borne_out);
  if (claim == CLAIM_UNTESTED && !*said.text) error_set(&said, "%s", rehearsal->trouble.s);
  if (request->format != FORMAT_TEXT)
    return json_pack("{si sb so ss ss so so so}", "step", index + 1, "disturbed", step->disturbed,
                     "title", json_of_text(step->title), "claim", words[claim], "source",
                     source_of(lesson), "rate",
                     json_of_number(rate_by(step_metric(step), &step->rates)), "unit",
                     json_of_text(step->is_of_job ? NULL : step_metric(step)->unit), "conclusion",
                     json_of_text(said.text));
  putchar('\n');
  print_line(stdout, "%2d %s: %s", index + 1, step->title, labels[claim]);
  if (!*said.text && rates_known(&step->rates))
    error_set(&said, "%s", rate_text_by(step_metric(step), &step->rates).s);
  if (*said.text) print_line(stdout, "   %s", said.text);
  if (step->disturbed)
    print_line(stdout,
               "   NOTE Other work took part of its CPUs, so this figure cannot be trusted.");
  if (rehearsal->lacks_roofs)
    print_line(stdout,
               "   NOTE Its roofline has no roofs: run 'numawhy calibrate' before the rehearsal.");
  fflush(stdout);
  return NULL;
}

static void print_outcome(const Request *request, const Lesson *lesson, json_t *steps,
                          const int *claims) {
  int doubtful = claims[CLAIM_FAILS] + claims[CLAIM_UNTESTED];
  if (request->format == FORMAT_CSV) {
    csv_write(stdout, json_object(), steps);
    return;
  }
  json_t *document = json_document("lesson", lesson->machine);
  json_object_update_new(document, json_pack("{so sb so}", "title", json_of_text(lesson->title),
                                             "holds", !doubtful, "steps", steps));
  if (request->format == FORMAT_JSON) {
    print_json(document);
    return;
  }
  json_decref(document);
  putchar('\n');
  print_line(stdout,
             "Claims that hold: %d. That fail: %d. Steps not tested: %d. The figures are %s.",
             claims[CLAIM_HOLDS], claims[CLAIM_FAILS], claims[CLAIM_UNTESTED], source_of(lesson));
}

int rehearse(const Request *request, Lesson *lesson, Text lack, Error *error) {
  Rehearsal rehearsal = {lesson, usual_seconds};
  if (!request_seconds(request, OPTION_TIME, 0.001, 1e5, &rehearsal.seconds, error) ||
      !request_recorder(request, lesson->machine, getpid(), &rehearsal.recorder, error))
    return EXIT_REFUSED;
  int claims[CLAIM_COUNT] = {0};
  json_t *steps = json_array();
  if (request->format == FORMAT_TEXT) print_heading(lesson, lack);
  for (int step = 0; step < lesson->count; step++) {
    fflush(stdout);
    stray_to_stderr();
    measure_step(&rehearsal, step, true);
    stray_end();
    claims[lesson_claim(lesson, step)]++;
    json_array_append_new(steps, report_step(request, &rehearsal, step));
  }
  if (rehearsal.experiment) experiment_close(rehearsal.experiment);
  print_outcome(request, lesson, steps, claims);
  if (!recorder_close(rehearsal.recorder, error)) return EXIT_REFUSED;
  return claims[CLAIM_FAILS] + claims[CLAIM_UNTESTED] ? EXIT_FAILED_CHECK : EXIT_SUCCESS;
}
