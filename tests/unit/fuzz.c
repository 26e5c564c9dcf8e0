// Whatever is done to an input, it is refused with a cause, or else all that follows can cope with
// it.
#include "tests/support/damage.h"
#include "tests/support/screen.h"

#include "engine/base/file.h"
#include "engine/observe/numa_maps.h"
#include "engine/observe/proc.h"
#include "engine/reasons/explain.h"
#include "engine/snapshot/profile_file.h"
#include "tui/display/theme.h"
#include "tui/reports/page.h"

static int turns(int usual) { return soaking() ? 100 * usual : usual; }

static char *fixture(const char *name) {
  Error error;
  char *content = file_read_text(text(SOURCE_DIRECTORY "/tests/formats/1/%s", name).s, MIB, &error);
  check(content, "%s", error.text);
  return content;
}

// Both ways must be taken, or the inputs test little.
static void assert_mixed(int accepted, int all) {
  assert_between(accepted, all / 100.0, all - all / 100.0);
}

static bool plans_soundly(const Machine *machine, const Settings *settings) {
  static Plan plan;
  Error error = {""};
  if (!plan_make(machine, settings, &plan, &error)) {
    assert_true(*error.text);
    return false;
  }
  assert_between(plan.threads, 1, THREAD_LIMIT);
  for (int i = 0; i < plan.threads; i++)
    assert_true(plan.cpus[i] == UNPINNED || idset_has(&machine->usable, plan.cpus[i]));
  assert_false(plan.demand.footprint <= 0 || plan.demand.footprint > machine->limits.memory.bytes);
  if (plan.threads <= 64) snapshot_free(model_snapshot(machine, &plan));
  return true;
}

TEST(knob_values) {
  static const char *const seeds[][3] = {
      {"axpy", "pin", "0,2,4-6"},       {"axpy", "pin", "S0:0-2@S1:1"},
      {"axpy", "pin", "E:N:4:2:4"},     {"axpy", "pin", "M:scatter"},
      {"axpy", "size", "2^27"},         {"axpy", "size", "1.5 GiB"},
      {"gemm", "size", "64x4000x2000"}, {"gemv", "size", "2e4"},
      {"gemm", "ways", "2x1x2x1x1"},    {"gemm", "blocks", "96x256x4096"},
      {"axpy", "touch", "node:1"},      {"axpy", "threads", "3"},
      {"stencil", "size", "50x60x700"}, {"stencil", "block", "16"},
      {"spmv", "size", "1e5"},          {"latency", "size", "8MiB"},
      {"sharing", "pad", "64"},         {"axpy", "flops", "512"},
      {"gemv", "eps", "1e-4"},          {"gemv", "device", "0,2-3"},
      {"gemv", "chunk", "12"},          {"axpy", "size", "1.5M"}};
  Machine *machine = model(SMALL_MACHINE);
  int accepted = 0, all = turns(9000);
  for (int turn = 0; turn < all; turn++) {
    const char *const *seed = seeds[turn / 3 % COUNT_OF(seeds)];
    Settings settings = settings_of("%s", seed[0]);
    accepted += settings_parse(&settings, (KnobId)knob_named(seed[1]), damaged(seed[2], turn),
                               &(Error){""}) &&
                plans_soundly(machine, &settings);
  }
  assert_mixed(accepted, all);
  machine_free(machine);
}

TEST(sweeps_and_times) {
  static const char *const axes[] = {"threads=1-4,8,16", "size=1k-1010;2M", "seed=9-99"},
                           *const times[] = {"50ms", "1.5 min", "2e1"};
  Settings settings = settings_default();
  int swept = 0, timed = 0, all = turns(3000);
  for (int turn = 0; turn < all; turn++) {
    Sweep sweep = sweep_create(&settings, 1, 1);
    Error error = {""};
    bool added = sweep_add_axis(&sweep, damaged(axes[turn / 3 % COUNT_OF(axes)], turn), &error);
    assert_true(added || *error.text);
    assert_between(sweep.combinations, 1, COMBINATION_LIMIT);
    swept += added;
    sweep_free(&sweep);
    double seconds = 0;
    timed += parse_seconds(damaged(times[turn / 3 % COUNT_OF(times)], turn), 60, &seconds);
    assert_true(isfinite(seconds) && seconds >= 0);
  }
  assert_mixed(swept, all);
  assert_mixed(timed, all);
}

TEST(lines_of_proc) {
  static const char stat[] = "4711 (a) b) R 1 4711 4711 0 -1 4194304 90 0 0 0 12 3 0 0 20 0 2 0 "
                             "5000 8192 200 18446744073709551615 1 1 0 0 0 0 0 0 0 0 0 0 17 3 0 0";
  static const char mapping[] = " bind:0-1 anon=8 dirty=8 N0=5 N1=3 kernelpagesize_kB=4\n";
  Machine *machine = model(SMALL_MACHINE);
  int accepted = 0, all = turns(20000);
  for (int turn = 0; turn < all; turn++) {
    Stat read;
    bool parsed = proc_parse_stat(damaged(stat, turn), &read);
    assert_true(!parsed || strlen(read.name) < NAME_SIZE);
    accepted += parsed;
    double bytes[2] = {0};
    Mappings sums = {bytes};
    numa_maps_add(machine, damaged(mapping, turn), &sums);
    assert_false(sums.policy_bytes[POLICY_BIND] != 0 &&
                 !idset_count(&sums.policy_nodes[POLICY_BIND]));
  }
  assert_mixed(accepted, all);
  machine_free(machine);
}

static bool replays(const char *path, int turn) {
  Error error = {""};
  Recording *recording = recording_open(path, &error);
  if (!recording) return false;
  Settings settings = settings_default();
  Explorer *explorer = explorer_create(recording_machine(recording), &settings, false);
  explorer->scene.replay = (Playback){true, .speed = 1};
  bool whole = true;
  for (int i = 0; i < recording_length(recording); i++) {
    Snapshot *snapshot = recording_read(recording, i, &error);
    whole &= snapshot != NULL;
    if (!snapshot) continue;
    if (turn % 2 && snapshot->phase == PHASE_WATCHING) explain(explorer->scene.machine, snapshot);
    explorer_receive(explorer, snapshot);
  }
  for (const char *key = "12345v478\n"; *key; key++) {
    explorer_press(explorer, *key);
    screen_text(&explorer->scene, turn % 5 ? 80 : 170, turn % 5 ? 24 : 44);
  }
  explorer_free(explorer);
  recording_close(recording);
  return whole;
}

TEST(recordings) {
  static const char *const names[] = {"gemm.jsonl", "ranks.jsonl", "doctor.jsonl"};
  glyphs_choose(GLYPHS_ALL);
  int accepted = 0, all = turns(300);
  for (int turn = 0; turn < all; turn++) {
    char *clean = fixture(names[turn / 3 % COUNT_OF(names)]);
    accepted += replays(scratch_file("damaged.jsonl", damaged(clean, turn)), turn);
    free(clean);
  }
  assert_mixed(accepted, all);
}

TEST(profiles) {
  char *clean = fixture("profile.json");
  int accepted = 0, all = turns(900);
  for (int turn = 0; turn < all; turn++) {
    Error error;
    Machine *machine = machine_named(scratch_file("damaged.json", damaged(clean, turn)), &error);
    if (!machine) assert_contains(error.text, "damaged.json");
    Settings settings =
        settings_of("%s touch=remote", knobs[KNOB_WORKLOAD].choices[turn % workload_count].name);
    accepted += machine && plans_soundly(machine, &settings);
    machine_free(machine);
  }
  assert_mixed(accepted, all);
  free(clean);
}

// Beside the clean file, so that the two are compared too.
static bool makes_a_page(const char *name, const char *content) {
  Text clean = text(SOURCE_DIRECTORY "/tests/formats/1/%s", name);
  const char *paths[] = {clean.s, scratch_file("damaged-document", content)};
  SavedList all = {0};
  Error error = {""};
  bool read = saved_read_all(paths, COUNT_OF(paths), MOST_CHAPTERS, &all, &error);
  if (read) {
    TextStream page;
    page_write(text_open(&page), &all);
    const char *at = text_close(&page);
    while (*at == '\n' || (*at >= ' ' && *at < 0x7f)) at++;
    assert_string_equal(at, "");
    free(page.string);
  } else {
    assert_contains(error.text, "damaged-document");
  }
  saved_list_free(&all);
  return read;
}

TEST(saved_documents) {
  static const char *const names[] = {
      "run-sweep.json",   "run-gemm.json", "run-ranks.json", "plan.json", "profile.json",
      "profile-gpu.json", "doctor.json",   "explain.json",   "tune.json", "compare.json",
      "gemm.jsonl",       "doctor.jsonl",  "explain.jsonl"};
  int accepted = 0, all = turns(600);
  for (int turn = 0; turn < all; turn++) {
    const char *name = names[turn / 3 % COUNT_OF(names)];
    char *clean = fixture(name);
    accepted += makes_a_page(name, damaged(clean, turn));
    free(clean);
  }
  assert_mixed(accepted, all);
}

TEST(lessons_and_themes) {
  char *lesson_text = fixture("lesson.ini"), *theme_text = fixture("theme.ini");
  Machine *machine = model(SMALL_MACHINE);
  int accepted = 0, all = turns(900);
  for (int turn = 0; turn < all; turn++) {
    Error error;
    Theme theme;
    if (!theme_load(&theme, scratch_file("damaged.ini", damaged(theme_text, turn)), &error))
      assert_contains(error.text, "damaged.ini");
    Lesson *lesson =
        lesson_load(scratch_file("damaged.ini", damaged(lesson_text, turn)), machine, &error);
    if (!lesson) assert_contains(error.text, "damaged.ini");
    for (int i = 0; lesson && i < lesson->count; i++) {
      lesson->steps[i].timings = 9;
      lesson->steps[i].rates.gbs = 1 + i;
      lesson_conclusion(lesson, i, &(bool){false});
    }
    accepted += lesson != NULL;
    free(lesson);
  }
  assert_mixed(accepted, all);
  machine_free(machine);
  free(lesson_text);
  free(theme_text);
}

TEST(numbers_that_once_overflowed_are_refused) {
  static const char *const cases[][2] = {
      {"speed", "-2147483648"}, {"l2_bytes", "9223372036854775807"}, {"llc_bytes", "-1"}};
  for (int i = 0; i < COUNT_OF(cases); i++) {
    json_t *profile = json_load_file(SOURCE_DIRECTORY "/tests/formats/1/profile.json", 0, NULL),
           *cpu =
               json_array_get(json_object_get(json_object_get(profile, "machine"), "cpu_list"), 0);
    assert_non_null(json_object_get(cpu, cases[i][0]));
    json_object_set_new(cpu, cases[i][0], json_loads(cases[i][1], JSON_DECODE_ANY, NULL));
    assert_int_equal(json_dump_file(profile, scratch_path("overflow.json"), 0), 0);
    json_decref(profile);
    assert_null(machine_named(scratch_path("overflow.json"), &(Error){""}));
  }
  Machine *machine = model(SMALL_MACHINE);
  Settings huge[] = {settings_of("axpy size=2^62"), settings_of("gemm size=2Gx2Gx2G")};
  for (int i = 0; i < COUNT_OF(huge); i++)
    assert_false(plan_possible(machine, &huge[i], &(Error){""}));
  machine_free(machine);
}

TEST_MAIN(RUN(numbers_that_once_overflowed_are_refused), RUN(knob_values), RUN(sweeps_and_times),
          RUN(lines_of_proc), RUN(recordings), RUN(profiles), RUN(saved_documents),
          RUN(lessons_and_themes))
