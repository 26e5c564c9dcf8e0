#include "tui/commands/inputs.h"
#include "tui/commands/output.h"
#include "tui/commands/screens.h"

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

static bool has_gpu(const Machine *machine, Error *lack) {
  static const atomic_bool never;
  Settings on_gpu = settings_default();
  settings_put(&on_gpu, KNOB_GPU, "resident");
  if (!plan_possible(machine, &on_gpu, lack))
    return fail(lack, "%s",
                machine->modelled ? "the model has none" : "this build has no GPU support");
  if (machine->modelled) return true;
  Offload *offload = offload_open(&(GpuPlan){.device_count = 1}, &never);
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
  lesson->without_gpu = lesson->needs & 1U << NEED_GPU && !has_gpu(machine, &lack);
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
  Way first = lesson->without_gpu || !*menu.heading.s ? PLAY_HERE : PLAY_MODEL;
  if (!*menu.heading.s) menu.heading = shortfall_of_model(lesson);
  if (!*menu.heading.s) return PLAY_HERE;
  if (lesson_neighbour(lesson, -1, 1) < 0)
    return error_set(error, "%s: %s", lesson->name, menu.heading.s), PLAY_NOTHING;
  menu.lines = allocate(PLAY_NOTHING + 1, sizeof(Text));
  if (first == PLAY_MODEL)
    menu.lines[menu.count++] =
        text("Show it on the MODEL of " LESSON_MODEL ": 8 NUMA nodes, nothing is measured");
  menu.lines[menu.count++] =
      text("%s", lesson->without_gpu  ? "Show the steps that run on the CPUs"
                 : first == PLAY_HERE ? "Show it anyway; some steps will have no rate"
                                      : "Run it here anyway, although the effect will not appear");
  menu.lines[menu.count++] = text("Leave");
  int answer = ask(request, lesson->machine, menu, error);
  return answer < 0 ? PLAY_NOTHING : first + (Way)answer;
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

static int play(const Request *request, Lesson *lesson, double idle_minutes, Error *error) {
  Way way = choose_way(request, lesson, error);
  if (way == PLAY_HERE && !lesson->machine->modelled &&
      !ask_about_libraries(request, lesson, error))
    way = PLAY_NOTHING;
  if (way == PLAY_NOTHING) return *error->text ? EXIT_REFUSED : EXIT_SUCCESS;
  Machine *model = way == PLAY_MODEL ? machine_named(LESSON_MODEL, error) : NULL;
  if (model) lesson_fit(lesson, model);
  Explorer *explorer = explorer_create(lesson->machine, &request->settings, true);
  explorer->scene.lesson = explorer->lesson = lesson;
  lesson->at = -1;
  change_lesson_step(explorer, 1);
  int status = open_screen(request, explorer, idle_minutes, error);
  machine_free(model);
  return status;
}

static int teach(const Request *request, const Machine *machine, Error *error) {
  double minutes = IDLE_MINUTES;
  if (request->operand_count > 1)
    return error_set(error, "lesson takes one name or file"), EXIT_REFUSED;
  if (!request_number(request, OPTION_IDLE_STOP, 0, 1e5, &minutes, error)) return EXIT_REFUSED;
  if (!request->operand_count && !has_terminal("", "", &(Error){""})) {
    for (int i = 0; lesson_shipped(i); i++) print_line(stdout, "%s", shipped_line(machine, i).s);
    return EXIT_SUCCESS;
  }
  const char *name =
      request->operand_count ? request->operands[0] : choose_lesson(request, machine, error);
  if (!name) return *error->text ? EXIT_REFUSED : EXIT_SUCCESS;
  Lesson *lesson = lesson_load_allowing(name, machine, &request->allowed, error);
  bool ready = lesson && check_files(lesson, error) && has_terminal("a lesson", "run", error);
  if (ready) *error = (Error){""};
  int status = ready ? play(request, lesson, minutes, error) : EXIT_REFUSED;
  free(lesson);
  return status;
}

const Command lesson_command = {"lesson",
                                "lesson [NAME or FILE] [OPTIONS]",
                                "A guided demonstration; without a name, a menu of them",
                                1U << OPTION_MACHINE | 1U << OPTION_IDLE_STOP,
                                teach,
                                TAKES_LESSON};
