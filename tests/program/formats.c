// What format 1 has promised. The files of tests/formats/1 may be added to, but never changed.
#include "tests/support/process.h"

#include "engine/snapshot/profile_file.h"
#include "engine/snapshot/recording.h"
#include "engine/snapshot/stored.h"
#include "tests/support/patient.h"
#include "tui/display/theme.h"
#include "tui/lessons/lesson.h"

#define KEPT SOURCE_DIRECTORY "/tests/formats/1/"

typedef enum { SAME_KINDS, SAME_VALUES } Strictness;

// What a measured result may lack: without a profile, on a busy host or on another kernel. The
// modelled and the replayed documents have these too, and may lack nothing.
static bool may_be_absent(const char *path) {
  static const char *const names[] = {".model", ".try", ".spread", ".waiting", ".migrations"};
  for (int i = 0; i < COUNT_OF(names); i++)
    if (strstr(path, ".results.") && !strcmp(strrchr(path, '.'), names[i])) return true;
  return false;
}

// All that `old` has, `now` has too. Lists of SAME_KINDS are judged by their first members.
static void assert_keeps(json_t *old, json_t *now, Strictness strictness, const char *path) {
  const char *key;
  json_t *member;
  check(now, "%s has gone", path);
  bool emptied =
      json_is_null(now) || (json_array_size(old) && json_is_array(now) && !json_array_size(now));
  if (json_is_null(old) || (emptied && strictness == SAME_KINDS && may_be_absent(path))) return;
  check(!emptied, "%s has lost its value", path);
  if (json_is_object(old)) {
    json_object_foreach (old, key, member)
      if (strictness == SAME_VALUES || *key >= 'a') // the others are nodes, and variables
        assert_keeps(member, json_object_get(now, key), strictness, text("%s.%s", path, key).s);
  } else if (json_is_array(old)) {
    check(json_is_array(now), "%s is no list", path);
    size_t count = strictness == SAME_VALUES ? json_array_size(old) : MIN(json_array_size(old), 1);
    for (size_t i = 0; i < count; i++)
      assert_keeps(json_array_get(old, i), json_array_get(now, i), strictness,
                   text("%s.%zu", path, i).s);
  } else if (json_is_number(old)) {
    check(json_is_number(now) &&
              (strictness == SAME_KINDS || json_number_value(old) == json_number_value(now)),
          "%s has changed", path);
  } else {
    check(strictness == SAME_VALUES ? json_equal(old, now)
          : json_is_string(old)     ? json_is_string(now)
                                    : json_is_boolean(now),
          "%s has changed", path);
  }
}

static void assert_keeps_file(const char *path, json_t *now, Strictness strictness) {
  json_t *old = json_load_file(path, 0, NULL);
  check(old, "%s cannot be read", path);
  assert_keeps(old, now, strictness, basename(path));
  json_decref(old);
}

TEST(recordings_open_whole) {
  static const char *const paths[] = {KEPT "gemm.jsonl", KEPT "ranks.jsonl", KEPT "doctor.jsonl"};
  for (int i = 0; i < COUNT_OF(paths); i++) {
    Error error;
    Recording *recording = recording_open(paths[i], &error);
    check(recording, "%s", error.text);
    FILE *file = fopen(paths[i], "r");
    json_decref(json_loadf(file, JSON_DISABLE_EOF_CHECK, NULL));
    int count = 0;
    for (json_t *old; (old = json_loadf(file, JSON_DISABLE_EOF_CHECK, NULL)); count++) {
      Snapshot *snapshot = recording_read(recording, count, &error);
      check(snapshot, "%s", error.text);
      json_t *now = snapshot_store(recording_machine(recording), snapshot);
      json_object_del(old, "time"); // it has become the time of day
      assert_keeps(old, now, SAME_VALUES, basename(paths[i]));
      json_decref(old);
      json_decref(now);
      snapshot_free(snapshot);
    }
    assert_true(count > 0 && count == recording_length(recording));
    fclose(file);
    recording_close(recording);
  }
  assert_keeps_file(KEPT "doctor.json",
                    shell_json(1, "numawhy doctor --from " KEPT "doctor.jsonl --format json"),
                    SAME_KINDS);
}

TEST(a_profile_opens_whole) {
  Error error;
  Machine *machine = machine_named(KEPT "profile.json", &error);
  check(machine, "%s", error.text);
  json_t *now = json_of_profile(machine), *old = json_load_file(KEPT "profile.json", 0, NULL);
  assert_keeps(field(old, "machine"), field(now, "machine"), SAME_KINDS, "machine");
  json_object_del(old, "machine"); // a model has no limits
  assert_keeps(old, now, SAME_VALUES, "profile");
  json_decref(old);
  json_decref(now);
  machine_free(machine);
}

TEST(a_theme_and_a_lesson_open_whole) {
  Error error;
  Theme theme;
  check(theme_load(&theme, KEPT "theme.ini", &error), "%s", error.text);
  assert_true(theme.looks[ROLE_LOCAL].foreground == 29 &&
              theme.looks[ROLE_SHARED].attributes == (LOOK_BOLD | LOOK_UNDERLINE));
  Lesson *lesson = lesson_load(KEPT "lesson.ini", this_machine(), &error);
  check(lesson, "%s", error.text);
  const Step *last = &lesson->steps[2];
  assert_true(lesson->count == 3 && lesson->needs == 7 && last->hide && last->view == 2 &&
              last->expect == EXPECT_SAME && !last->than);
  assert_true(settings_is(&last->settings, KNOB_TOUCH, "serial") &&
              settings_is(&last->settings, KNOB_PIN, "cores"));
  assert_string_equal(lesson->steps->passages[PASSAGE_TEXT],
                      "A text that goes on in a second line.");
  free(lesson);
}

TEST(results_keep_their_fields) {
  assert_keeps_file(KEPT "run-gemm.json",
                    shell_json(0, "numawhy run gemm --size 40 --time 0.05 --format json"),
                    SAME_KINDS);
  assert_keeps_file(KEPT "run-bicgstab.json",
                    shell_json(0, "numawhy run bicgstab --size 200 --time 0.05 --format json"),
                    SAME_KINDS);
  json_t *plan =
      shell_json(0, "numawhy plan --machine noctua2 --threads 8 --touch serial --format json");
  assert_keeps_file(KEPT "plan.json", plan, SAME_KINDS);
  assert_true(number_at(plan, "cpus.7") == 112 && number_at(plan, "page_share.0") == 1);
}

TEST(so_do_those_of_ranks_and_gpus) {
  if (shell("command -v numawhy-mpi-emulated").status) skip();
  assert_keeps_file(
      KEPT "run-ranks.json",
      shell_json(
          0, "ASAN_OPTIONS=detect_leaks=0 " OPEN_MPI
             " -n 2 numawhy-mpi-emulated run gemv --size 200 --gpu copy --time 0.01 --format json"),
      SAME_KINDS);
}

TEST_MAIN(RUN(recordings_open_whole), RUN(a_profile_opens_whole),
          RUN(a_theme_and_a_lesson_open_whole), RUN(results_keep_their_fields),
          RUN(so_do_those_of_ranks_and_gpus))
