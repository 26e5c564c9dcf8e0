#include "tui/commands/explore/screens.h"
#include "tui/commands/inputs.h"
#include "tui/commands/lesson/rehearsal.h"
#include "tui/commands/output.h"

#include "engine/reasons/model/ceilings.h"
#include "engine/reasons/model/placed.h"
#include "engine/snapshot/profile_file.h"
#include "engine/workloads/common/executor.h"
#include "engine/workloads/common/offload.h"
#include "tui/display/terminal.h"
#include "tui/explorer/changes.h"
#include "tui/explorer/menus.h"

#include <math.h>
#include <stdlib.h>
#include <unistd.h>

static const char nothing_to_record[] =
    "--record: this lesson is played on a model or from a recording, so there is nothing to record";

static int shipped_count(void) {
  int count = 0;
  while (lesson_shipped(count)) count++;
  return count;
}

static Text shipped_line(const Machine *machine, int number) {
  Lesson *lesson = lesson_load(lesson_shipped(number), machine, &(Error){""});
  Text line = text("%-12s %s", lesson->name, lesson->summary);
  free(lesson);
  return line;
}

static void keep_answer(Explorer *explorer, int line) {
  explorer->answer = line;
  explorer->quit = true;
}

// Returns the line that was chosen, or -1.
static int ask(const Request *request, const Machine *machine, Menu menu, Error *error) {
  Explorer *explorer = explorer_create(machine, &request->settings, false);
  explorer->answer = -1;
  explorer->scene.mouse_is_off = request->given[OPTION_NO_MOUSE];
  menu.slide = true;
  menu_open(explorer, OVERLAY_PICKER, menu, keep_answer);
  if (terminal_open(&request->theme, error)) {
    Controller *controller = controller_start(machine, error);
    if (controller) explorer_run(explorer, controller, NULL, INFINITY);
    while (controller && !controller_stop(controller)) continue; // a GPU's driver may be starting
    terminal_close();
  }
  int answer = explorer->answer;
  explorer_free(explorer);
  return answer;
}

static const char *choose_lesson(const Request *request, const Machine *machine, Error *error) {
  int count = shipped_count();
  Menu menu = {"Lessons", text("A few minutes each. numawhy lesson FILE plays one of your own."),
               allocate(count, sizeof(Text)), count};
  for (int i = 0; i < count; i++) menu.lines[i] = shipped_line(machine, i);
  int answer = ask(request, machine, menu, error);
  return answer < 0 ? NULL : lesson_shipped(answer);
}

static bool needs_gpu(const Lesson *lesson) { return lesson->needs & 1U << NEED_GPU; }

static const char *model_for(const Lesson *lesson) {
  return needs_gpu(lesson) ? LESSON_GPU_MODEL : LESSON_MODEL;
}

static bool has_gpu(const Machine *machine, Error *lack) {
  static const atomic_bool never;
  Settings on_gpu = settings_default();
  settings_put(&on_gpu, KNOB_GPU, "resident");
  if (!plan_possible(machine, &on_gpu, lack))
    return fail(lack, "%s",
                machine->modelled ? "the model has none" : "this build has no GPU support");
  if (machine->modelled) return true;
  Offload *offload = offload_open(&(GpuPlan){.card_count = 1}, &never);
  bool sound = offload_sound(offload, lack);
  offload_close(offload);
  return sound;
}

// Says what the lesson needs and the machine lacks, if anything.
static Text shortfall(Lesson *lesson) {
  const Machine *machine = lesson->machine;
  Error lack;
  int nodes = MIN(machine_groups_in(machine, &machine->usable, LEVEL_DOMAIN),
                  machine_usable_nodes(machine));
  lesson->without_gpu = needs_gpu(lesson) && !has_gpu(machine, &lack);
  if (lesson->without_gpu) return text("This lesson needs a GPU, and %s.", lack.text);
  if (lesson->needs & 1U << NEED_NODES && nodes < 2)
    return text("This lesson needs several NUMA nodes, and only one can be used here.");
  if (lesson->needs & (1U << NEED_CORES | 1U << NEED_NODES) && plan_auto_threads(machine, NULL) < 2)
    return text("This lesson needs several cores, and only one can be used here.");
  return (Text){""};
}

static Text shortfall_of_model(const Lesson *lesson) {
  const Machine *machine = lesson->machine;
  Plan plan;
  for (int i = 0; machine->modelled && machine->profile && i < lesson->count; i++) {
    if (!plan_make(machine, &lesson->steps[i].settings, &plan, &(Error){""})) continue;
    Snapshot *placed = placed_as_planned(machine, &plan);
    Prediction prediction = predict(machine, &plan, placed);
    snapshot_free(placed);
    if (*prediction.lacking)
      return text("Step %d, '%s', needs a figure for %s, and the model has none. Without "
                  "--machine, all is measured.",
                  i + 1, lesson->steps[i].title, prediction.lacking);
  }
  return (Text){""};
}

typedef enum { PLAY_MODEL, PLAY_HERE, PLAY_NOTHING } Way;

static Way choose_way(const Request *request, Lesson *lesson, Error *error) {
  Menu menu = {lesson->title, shortfall(lesson)};
  Way first = !*menu.heading.s ? PLAY_HERE : PLAY_MODEL;
  if (!*menu.heading.s) menu.heading = shortfall_of_model(lesson);
  if (!*menu.heading.s) return PLAY_HERE;
  bool has_steps_here = lesson_neighbour(lesson, -1, 1) >= 0;
  menu.lines = allocate(PLAY_NOTHING + 1, sizeof(Text));
  if (first == PLAY_MODEL)
    menu.lines[menu.count++] =
        text("Show it on the MODEL of %s: %s, nothing is measured", model_for(lesson),
             needs_gpu(lesson) ? "4 GPUs" : "8 NUMA nodes");
  if (has_steps_here)
    menu.lines[menu.count++] = text(
        "%s", lesson->without_gpu  ? "Show the steps that run on the CPUs"
              : first == PLAY_HERE ? "Show it anyway; some steps will have no rate"
                                   : "Run it here anyway, although the effect will not appear");
  menu.lines[menu.count++] = text("Leave");
  int answer = ask(request, lesson->machine, menu, error);
  return answer < 0 || answer == menu.count - 1 ? PLAY_NOTHING : first + (Way)answer;
}

// The library that a step names, unless an earlier step has named it too.
static const char *new_library(const Lesson *lesson, int step) {
  const char *library = lesson->steps[step].knobs[KNOB_BLAS];
  for (int earlier = 0; earlier < step; earlier++)
    if (lesson->steps[earlier].knobs[KNOB_BLAS] == library) return NULL;
  return library && knob_choice(KNOB_BLAS, library) < 0 ? library : NULL;
}

// Loading a library runs its code, so each needs the user's consent. False if the user leaves.
static bool ask_about_libraries(const Request *request, Lesson *lesson, Error *error) {
  enum { DO_WITHOUT, LEAVE, LOAD, ANSWERS };
  for (int step = 0; step < lesson->count; step++) {
    const char *library = new_library(lesson, step);
    if (!library) continue;
    Menu menu = {.title = "This lesson wants to load a library",
                 .warning = text("A library is a program: it can do all that you can. Load it only "
                                 "if you trust the lesson's author."),
                 .heading =
                     text("Line %d: blas = %s", lesson->steps[step].knob_lines[KNOB_BLAS], library),
                 .lines = allocate(ANSWERS, sizeof(Text)),
                 .count = ANSWERS};
    menu.lines[DO_WITHOUT] = text("Use this machine's own BLAS library instead");
    menu.lines[LEAVE] = text("Leave");
    menu.lines[LOAD] = text("Load it, and run its code");
    int answer = ask(request, lesson->machine, menu, error);
    if (answer != LOAD) return answer == DO_WITHOUT;
  }
  lesson->trusted = true;
  lesson_fit(lesson, lesson->machine);
  return true;
}

// Reads the files of data that the steps name, and builds the code that the user has allowed.
static bool check_files(const Lesson *lesson, Error *error) {
  for (const Step *step = lesson->steps; step < lesson->steps + lesson->count; step++) {
    EACH_KNOB (knob) {
      bool names_file =
          step->knobs[knob] && knobs[knob].check_file && settings_choice(&step->settings, knob) < 0;
      if (names_file && !knobs[knob].check_file(settings_get(&step->settings, knob), error))
        return fail(error, "%s: line %d: %s", lesson->name, step->knob_lines[knob], error->text);
    }
    if (!build_workload(&step->settings, error)) return false;
  }
  return true;
}

static Explorer *open_at(const Request *request, Lesson *lesson, int first) {
  int shown = lesson_neighbour(lesson, first - 1, 1); // those on a GPU may be passed over
  first = shown < 0 ? lesson_neighbour(lesson, first, -1) : shown;
  rehearse_before(lesson, first);
  Explorer *explorer = explorer_create(lesson->machine, &request->settings, true);
  explorer->scene.lesson = explorer->lesson = lesson;
  explorer->scene.replay.active = lesson->steps->footage;
  lesson->at = 0;
  change_lesson_to(explorer, first);
  return explorer;
}

static int play_recorded(const Request *request, Lesson *lesson, int first, Error *error) {
  Explorer *explorer = open_at(request, lesson, first);
  explorer->scene.mouse_is_off = request->given[OPTION_NO_MOUSE];
  explorer->scene.from_monitor = request->is_excursion;
  bool opened = terminal_open(&request->theme, error);
  if (opened) {
    explorer_replay_lesson(explorer);
    terminal_close();
  }
  explorer_free(explorer);
  return opened ? EXIT_SUCCESS : EXIT_REFUSED;
}

static int play(const Request *request, Lesson *lesson, int first, double idle_seconds,
                Error *error) {
  Way way = choose_way(request, lesson, error);
  if (way == PLAY_HERE && !lesson->machine->modelled &&
      !ask_about_libraries(request, lesson, error))
    way = PLAY_NOTHING;
  if (way == PLAY_MODEL && request->given[OPTION_RECORD])
    return error_set(error, "%s", nothing_to_record), EXIT_REFUSED;
  if (way == PLAY_NOTHING) return *error->text ? EXIT_REFUSED : EXIT_SUCCESS;
  Machine *model = way == PLAY_MODEL ? machine_named(model_for(lesson), error) : NULL;
  if (model) lesson->without_gpu = false;
  if (model) lesson_fit(lesson, model);
  int status = open_screen(request, open_at(request, lesson, first), idle_seconds, error);
  machine_free(model);
  return status;
}

// Nobody can be asked, so a library that the lesson names is not loaded.
static int check(const Request *request, Lesson *lesson, Error *error) {
  Text lack = lesson->steps->footage ? (Text){""} : shortfall(lesson);
  if (*lack.s && !lesson->without_gpu)
    return error_set(error, "%s To check it on a model, add --machine %s", lack.s,
                     model_for(lesson)),
           EXIT_REFUSED;
  if (lesson->without_gpu)
    text_add(&lack, " To check all its steps on a model, add --machine %s", model_for(lesson));
  for (int step = 0; !*lack.s && !lesson->steps->footage && step < lesson->count; step++)
    if (new_library(lesson, step))
      lack = text("The lesson names a BLAS library, but --check uses this machine's own.");
  return rehearse(request, lesson, lack, error);
}

static bool options_agree(const Request *request, const Lesson *lesson, Error *error) {
  const char *const *given = request->given;
  if (given[OPTION_RECORD] && (lesson->steps->footage || lesson->machine->modelled))
    return fail(error, "%s", nothing_to_record);
  if (given[OPTION_MACHINE] && given[OPTION_REPLAY])
    return fail(error, "--replay shows the machine that was recorded, so it takes no --machine");
  if (given[OPTION_CHECK])
    return !given[OPTION_STEP] ||
           fail(error, "--check runs the whole lesson, so it takes no --step");
  if (given[OPTION_TIME] || given[OPTION_FORMAT])
    return fail(error, "--%s goes with --check", given[OPTION_TIME] ? "time" : "format");
  return true;
}

static Lesson *load(const Request *request, const char *name, const Machine *machine,
                    Error *error) {
  const char *recording = request->given[OPTION_REPLAY];
  Footage *footage = recording ? footage_open(recording, error) : NULL;
  if (recording && !footage) return NULL;
  Lesson *lesson = lesson_load_allowing(name, footage ? footage_machine(footage) : machine,
                                        &request->allowed, error);
  if (!lesson) footage_close(footage);
  bool ready = lesson && lesson_use_recordings(lesson, footage, error) &&
               options_agree(request, lesson, error) &&
               (lesson->steps->footage || check_files(lesson, error));
  if (!ready) lesson_free(lesson);
  return ready ? lesson : NULL;
}

static int begin(const Request *request, Lesson *lesson, double idle_seconds, Error *error) {
  const char *written = request->given[OPTION_STEP];
  int64_t first = 1;
  *error = (Error){""};
  if (request->given[OPTION_CHECK]) return check(request, lesson, error);
  if (written && (!parse_count(written, &first) || first < 1 || first > lesson->count))
    return error_set(error, "--step %s: the lesson has the steps 1 to %d", written, lesson->count),
           EXIT_REFUSED;
  if (!has_terminal("a lesson", "lesson --check", error)) return EXIT_REFUSED;
  return lesson->steps->footage ? play_recorded(request, lesson, (int)first - 1, error)
                                : play(request, lesson, (int)first - 1, idle_seconds, error);
}

static int teach(const Request *request, const Machine *machine, Error *error) {
  double idle_seconds = IDLE_SECONDS;
  if (request->operand_count > 1)
    return error_set(error, "lesson takes one name or file"), EXIT_REFUSED;
  if (!request_seconds(request, OPTION_IDLE_STOP, 0, MOST_IDLE_SECONDS, &idle_seconds, error))
    return EXIT_REFUSED;
  if (!request->operand_count && (request->given[OPTION_CHECK] || request->given[OPTION_REPLAY]))
    return error_set(error, "--%s needs the name or the file of a lesson",
                     request->given[OPTION_CHECK] ? "check" : "replay"),
           EXIT_REFUSED;
  if (!request->operand_count && !has_terminal("", "", &(Error){""})) {
    for (int i = 0; lesson_shipped(i); i++) print_line(stdout, "%s", shipped_line(machine, i).s);
    return EXIT_SUCCESS;
  }
  const char *name =
      request->operand_count ? request->operands[0] : choose_lesson(request, machine, error);
  if (!name) return *error->text ? EXIT_REFUSED : EXIT_SUCCESS;
  Lesson *lesson = load(request, name, machine, error);
  int status = lesson ? begin(request, lesson, idle_seconds, error) : EXIT_REFUSED;
  lesson_free(lesson);
  return status;
}

const Command lesson_command = {
    .name = "lesson",
    .summary = "Plays a guided demonstration",
    .group = FOR_LEARNERS,
    .usages = {"[NAME or FILE] [OPTIONS]"},
    .examples = {{"lesson", "a menu of the lessons"},
                 {"lesson sharing --theme projector", "in a lecture"},
                 {"lesson axpy --machine noctua2", "on a model of a 128-core node"},
                 {"lesson mine.ini --check", "rehearse one of your own"}},
    .statuses = {[EXIT_SUCCESS] = "Success",
                 [EXIT_FAILED_CHECK] =
                     "Under --check, a claim did not hold or a step had no figure"},
    .options = {[OPTION_MACHINE] = true,
                [OPTION_IDLE_STOP] = true,
                [OPTION_STEP] = true,
                [OPTION_CHECK] = true,
                [OPTION_TIME] = true,
                [OPTION_FORMAT] = true,
                [OPTION_REPLAY] = true,
                [OPTION_RECORD] = true,
                [OPTION_FORCE] = true},
    .run = teach,
    .operands = TAKES_LESSON,
};
