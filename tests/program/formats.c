// What format 1 has promised. The files of tests/formats/1 may be added to, but never changed.
#include "tests/support/console.h"

#include "engine/snapshot/codecs.h"
#include "engine/snapshot/gaps.h"
#include "engine/snapshot/profile_file.h"
#include "engine/snapshot/recording.h"
#include "engine/snapshot/stored.h"
#include "engine/studies/saved/saved.h"
#include "tests/support/patient.h"
#include "tui/display/theme.h"
#include "tui/lessons/lesson.h"

#define KEPT SOURCE_DIRECTORY "/tests/formats/1/"

typedef enum { SAME_KINDS, SAME_VALUES } Strictness;

// What a measured result may lack: without a profile, on a busy host or on another kernel. The
// modelled and the replayed documents have these too, and may lack nothing.
static bool may_be_absent(const char *path) {
  static const char *const names[] = {".model",   ".try",        ".spread",
                                      ".waiting", ".migrations", ".advice"};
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

// The first release wrote these for every workload, with zeros where they did not apply.
static void drop_placeholders(json_t *snapshot) {
  static const char *const names[] = {"gemm", "matrix", "solver"};
  for (int i = 0; i < COUNT_OF(names); i++) {
    const char *key;
    json_t *value;
    bool empty = true;
    json_object_foreach (json_object_get(snapshot, names[i]), key, value)
      empty &= json_is_number(value) && json_number_value(value) == 0;
    if (empty) json_object_del(snapshot, names[i]);
  }
}

TEST(recordings_open_whole) {
  static const char *const paths[] = {KEPT "gemm.jsonl", KEPT "ranks.jsonl", KEPT "doctor.jsonl",
                                      KEPT "explain.jsonl"};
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
      json_t *now = snapshot_write(IN_RECORDING, recording_machine(recording), snapshot);
      json_object_del(old, "time");    // it has become the time of day
      json_object_del(old, "verdict"); // which is the recorder's, and no part of a snapshot
      drop_placeholders(old);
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

static void assert_profile_opens_whole(const char *path) {
  Error error;
  Machine *machine = machine_named(path, &error);
  check(machine, "%s", error.text);
  json_t *now = json_of_profile(machine), *old = json_load_file(path, 0, NULL);
  assert_keeps(field(old, "machine"), field(now, "machine"), SAME_KINDS, "machine");
  json_object_del(old, "machine"); // a model has no limits
  json_object_del(old, "date");
  json_object_del(old, "version");
  assert_keeps(old, now, SAME_VALUES, "profile");
  json_decref(old);
  json_decref(now);
  machine_free(machine);
}

TEST(a_profile_opens_whole) {
  assert_profile_opens_whole(KEPT "profile.json");
  assert_profile_opens_whole(KEPT "profile-gpu.json");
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

// A machine leaves out what is false, and these files come from other hosts.
static void assert_keeps_but_machine(const char *path, json_t *now) {
  json_t *old = json_load_file(path, 0, NULL);
  static const char *const of_one_host[] = {"can", "settings", "shared", "processor"};
  for (int i = 0; i < COUNT_OF(of_one_host); i++)
    json_object_del(field(old, "machine"), of_one_host[i]);
  assert_keeps(old, now, SAME_KINDS, basename(path));
  json_decref(old);
}

TEST(so_do_later_documents) {
  assert_keeps_but_machine(KEPT "run-sweep.json",
                           shell_json(0, "numawhy run axpy --size 64MiB --time 0.1 --sweep "
                                         "touch=parallel,serial --sweep threads=1 --format json"));
  assert_keeps_file(
      KEPT "compare.json",
      shell_json(1,
                 "cd " KEPT
                 "; numawhy compare profile.json profile-gpu.json profile-gpu.json --format json"),
      SAME_KINDS);
  Error error;
  Saved *saved = saved_read(KEPT "explain.json", &error);
  check(saved, "%s", error.text);
  json_t *program =
      program_codec.write(&(Document){IN_RESULT, saved->machine}, &saved->look->program);
  assert_keeps(field(saved->document, "program"), program, SAME_VALUES, "explain");
  json_decref(program);
  saved_free(saved);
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

// With the CPUs and the NUMA node that the kept files name.
static Machine *kept_machine(void) { return model("pack:1 [numa(memory=8GB)] core:2 pu:1"); }

// What the model and the sums work out again differs in the digits that were not written.
static json_t *as_written(json_t *value) {
  char *written = json_dumps(value, JSON_REAL_PRECISION(7));
  json_t *rounded = json_loads(written, 0, NULL);
  free(written);
  return rounded;
}

static void assert_reads_back(const Machine *machine, Form form, json_t *old) {
  Error error;
  Snapshot *snapshot = snapshot_read(form, machine, old, &error);
  check(snapshot, "%s", error.text);
  json_t *written = snapshot_write(form, machine, snapshot), *before = as_written(old),
         *after = as_written(written);
  assert_keeps(before, after, SAME_VALUES, "result");
  json_decref(written);
  json_decref(before);
  json_decref(after);
  snapshot_free(snapshot);
}

TEST(results_and_plans_read_back_whole) {
  static const char *const paths[] = {KEPT "run-gemm.json", KEPT "run-bicgstab.json",
                                      KEPT "run-ranks.json"};
  Machine *machine = kept_machine();
  for (int i = 0; i < COUNT_OF(paths); i++) {
    json_t *document = json_load_file(paths[i], 0, NULL);
    assert_reads_back(machine, IN_RESULT, field(document, "results.0"));
    json_decref(document);
  }
  machine_free(machine);
  machine = machine_named("noctua2", &(Error){""});
  json_t *plan = json_load_file(KEPT "plan.json", 0, NULL);
  for (const char *const *key = (const char *[]){"format", "kind", "machine", NULL}; *key; key++)
    json_object_del(plan, *key);
  assert_reads_back(machine, IN_PLAN, plan);
  json_decref(plan);
  machine_free(machine);
}

TEST(a_workload_of_a_later_version_shows_all_but_its_own_fields) {
  const char *later = scratch_path("later.jsonl");
  assert_int_equal(
      shell("sed 's/\"workload\":\"gemm\"/\"workload\":\"lattice\",\"beta\":\"6\"/g' " KEPT
            "gemm.jsonl >%s",
            later)
          .status,
      0);
  Console *console = console_open(120, 40, "exec numawhy replay %s", later);
  console_expect(console, "lattice f64 · running ✓");
  console_expect(console, "does not know the workload 'lattice'");
  console_expect(console, "thread 1");
  console_expect(console, "▸ lattice");
  console_expect(console, "Trials GB/s");
  assert_lacks(console->screen, "skipped");
  console_quit(console);
}

// A job whose only fault we cannot show is not cleared.
TEST(a_rule_of_a_later_version_is_skipped) {
  const char *later = scratch_path("rule.jsonl");
  Error error;
  assert_int_equal(shell("sed 's/\"findings\":\\[/&{\"rule\":\"bad-luck\",\"fault\":true},/' " KEPT
                         "doctor.jsonl >%s",
                         later)
                       .status,
                   0);
  json_t *report = shell_json(1, "numawhy doctor --from %s --format json", later);
  assert_string_equal(text_at(report, "findings.0.id"), "shared-cpu");
  Recording *recording = recording_open(later, &error);
  Snapshot *last = recording_read(recording, recording_length(recording) - 1, &error);
  check(last, "%s", error.text);
  assert_true(findings_get(&last->findings, RULE_SHARED_CPU) && last->gaps & GAP_UNKNOWN_RULE &&
              gaps_forbid_all_clear(GAP_UNKNOWN_RULE));
  assert_contains(last->unseen.lines[last->unseen.count - 1].s, "'bad-luck'");
  snapshot_free(last);
  recording_close(recording);
}

TEST_MAIN(RUN(recordings_open_whole), RUN(results_and_plans_read_back_whole),
          RUN(a_workload_of_a_later_version_shows_all_but_its_own_fields),
          RUN(a_rule_of_a_later_version_is_skipped), RUN(a_profile_opens_whole),
          RUN(a_theme_and_a_lesson_open_whole), RUN(results_keep_their_fields),
          RUN(so_do_later_documents), RUN(so_do_those_of_ranks_and_gpus))
