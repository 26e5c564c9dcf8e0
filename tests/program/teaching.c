// Calibration, profiles, sweeps, exports and lessons, with the real program.
#include "tests/support/console.h"

#include "tui/panels/scene.h"

#include <signal.h>

#define PAGE_DOWN "\033[6~"

static void use_cache(const char *name) { setenv("XDG_CACHE_HOME", scratch_path(name), 1); }

// It takes some 10 s on every CPU. No one reads its output, and that must cost nothing.
TEST(a_calibration_is_kept_and_used) {
  if (!getenv("NUMAWHY_OPTIMISED") || !thorough()) skip();
  use_cache("cache");
  const char *out = scratch_path("mine.json");
  assert_true(json_is_null(field(shell_json(0, "numawhy plan --format json"), "model")));
  json_t *profile = shell_json(0, "numawhy calibrate --out %s | true; cat %s", out, out);
  double core_gbs = number_at(profile, "core_gbs"),
         slowest = fmin(core_gbs, number_at(profile, "node_gbs"));
  assert_true(number_at(profile, "latency_ns.0") > 0 && number_at(profile, "core_gflops") > 0);
  for (int saved = 0; saved < 2; saved++) {
    json_t *plan = shell_json(0, "numawhy plan --threads 1 --format json %s%s",
                              saved ? "--machine " : "", saved ? out : "");
    assert_between(number_at(plan, "model.gbs"), 0.3 * slowest, 1.001 * core_gbs);
  }
  assert_contains(shell("numawhy run gemm --size 200 --time 0.1").out,
                  "Ceilings (upper limits) by the model");
  assert_string_equal(shell("numawhy run axpy --size 1MiB --time 0.01 --sweep threads=1,2 --format "
                            "csv | sed 's/\"[^\"]*\"//g' | awk -F, '{ print NF }' | uniq | wc -l")
                          .out,
                      "1\n");
  assert_refused("exists", "numawhy calibrate --out %s", out);
  assert_int_equal(shell("truncate -s 99 \"$XDG_CACHE_HOME\"/numawhy/*").status, 0);
  assert_true(json_is_null(field(shell_json(0, "numawhy plan --format json"), "model")));
}

TEST(the_explorer_calibrates_when_asked_and_notices_other_work) {
  if (!getenv("NUMAWHY_OPTIMISED") || !thorough()) skip();
  use_cache("other");
  Console *console = console_open(120, 36, "exec numawhy axpy --size 1MiB");
  console_expect(console, "▸ axpy");
  assert_lacks(console->screen, "Ceilings");
  int hog =
      spawn("taskset -c %d sh -c 'while :; do :; done'", idset_next(&this_machine()->usable, -1));
  console_type(console, "c");
  console_expect(console, "calibrating: one core's memory");
  end_process(hog);
  console_expect(console, "disturbed");
  console_expect(console, "│ measured ");
  console_quit(console);
}

TEST(calibration_can_be_stopped) {
  use_cache("stopped");
  Console *console = console_open(120, 36, "exec numawhy axpy --size 1MiB");
  console_type(console, "c");
  console_expect(console, "calibrating: ");
  console_type(console, "d");
  console_expect(console, "axpy f32 · running");
  console_quit(console);
  assert_int_not_equal(shell("ls \"$XDG_CACHE_HOME\"/numawhy/*").status, 0);
}

TEST(an_interrupted_calibration_says_so_and_leaves_nothing) {
  use_cache("interrupted");
  const char *out = scratch_path("unfinished.json");
  Console *console = console_open(80, 24, "exec numawhy calibrate --out %s", out);
  console_expect(console, "calibrating: ");
  kill(console->pid, SIGUSR1);
  console_expect(console, "interrupted by SIGUSR1: the calibration is not complete");
  assert_int_equal(console_close(console), 128 + SIGUSR1);
  assert_string_equal(shell("ls %s \"$XDG_CACHE_HOME\"/numawhy/*", out).out, "");
}

TEST(bad_profiles_and_lessons_are_refused) {
  static const char *const cases[][2] = {
      {"{\"format\": 1, \"kind\": \"prof", "p.json: line 1"},
      {"{\"format\": 1, \"kind\": \"run\"}", "p.json: it is not a profile"},
      {"{\"format\": 2, \"kind\": \"profile\"}", "\"format\" is not 1"},
      {"{\"format\": 1, \"kind\": \"profile\", \"topology\": \"pu:2\"}", "no \"core_gbs\""},
      {"{\"format\": 1, \"kind\": \"profile\", \"topology\": \"pu:2\", \"core_gbs\": -3}",
       "\"core_gbs\" is -3"}};
  for (int i = 0; i < COUNT_OF(cases); i++)
    assert_refused(cases[i][1], "numawhy plan --machine %s", scratch_file("p.json", cases[i][0]));
  assert_refused("l.ini: line 2: --touch paralel", "numawhy lesson %s",
                 scratch_file("l.ini", "[a]\ntouch = paralel\n"));
  assert_refused("did you mean caches?", "numawhy lesson cache");
  assert_refused("name a regular file", "ln -s p.json %s; numawhy calibrate --force --out %s",
                 scratch_path("link"), scratch_path("link"));
}

TEST(a_sweep_is_plotted_and_judged) {
  Outcome outcome =
      shell("numawhy run axpy --time 0.02 --rounds 3 --threads 1 --sweep size=4KiB,16KiB,64KiB");
  assert_contains(outcome.out, "GB/s over size");
  assert_contains(outcome.out, "BEST size ");
  assert_contains(outcome.out, "the noise of");
  assert_contains(
      strstr(shell("numawhy run gemv --size 300 --time 0.01 --sweep type=f64,f32").out, "BEST"),
      " per step");
}

TEST(exports_say_model_and_overwrite_nothing) {
  scratch_file("work/numawhy-MODEL.csv", "mine\n");
  Console *console = console_open(
      100, 30, "cd %s; exec forbid EPERM link,linkat numawhy --machine noctua2 --pin 'S0:0@S1:0'",
      scratch_path("work"));
  console_expect(console, "▸ axpy");
  console_type(console, "f");
  console_expect(console, "▸ touch serial");
  console_type(console, "e\r");
  console_expect(console, "numawhy-MODEL-2.csv holds 2 trials");
  console_type(console, "e\033OB\r");
  console_expect(console, "numawhy-MODEL.json holds 2 trials");
  console_type(console, "e\033OB\033OB\rq");
  console_expect(console, "# for the MODEL of noctua2");
  console_expect(console, "numawhy plan axpy --machine noctua2 --pin S0:0@S1:0 --touch serial");
  assert_int_equal(console_close(console), 0);
  assert_string_equal(shell("cd %s; cat *L.csv; grep -c '^MODEL of noctua2,.*,modelled,' *2.csv",
                            scratch_path("work"))
                          .out,
                      "mine\n2\n");
  json_t *trials = shell_json(0, "cat %s", scratch_path("work/numawhy-MODEL.json"));
  assert_near(number_at(trials, "results.0.gbs"), 74.2, 0.01);
  assert_string_equal(text_at(trials, "results.1.source"), "modelled");
}

static bool shows(const Console *console, const char *wanted) {
  return console->screen && strstr(console->screen, wanted);
}

// Each step is waited for until it has drawn its conclusion. Returns how many there were.
static int play(const char *name, const char *options) {
  Lesson *lesson = lesson_load(name, this_machine(), &(Error){""});
  assert_non_null(lesson);
  Console *console = console_open(120, 40, "exec numawhy lesson %s %s", name, options);
  console_expect(console, lesson->title);
  for (double end = clock_now() + patience_seconds();
       !shows(console, "Leave") && !shows(console, "back, next");) {
    check(clock_now() < end, "neither a question nor a step:\n%s", console->screen);
    console_read_for(console, 0.02);
  }
  if (shows(console, "Leave")) console_type(console, "\r");
  int shown = 0;
  for (int at = 0; at < lesson->count; at++) {
    const Step *step = &lesson->steps[at];
    console_expect(console, text("%d/%d  %s", at + 1, lesson->count, step->title).s);
    if (step->passages[PASSAGE_ASK]) {
      console_expect(console, "Press → to see it");
      console_type(console, PAGE_DOWN);
      console_expect_gone(console, "Press → to see it");
    }
    for (double end = clock_now() + patience_seconds();
         step->passages[PASSAGE_THEN] && !shows(console, " SO ") && !shows(console, " BUT ") &&
         !shows(console, "has no figure for");) {
      check(clock_now() < end, "no conclusion:\n%s", console->screen);
      console_read_for(console, 0.02);
    }
    if (step->view != VIEW_CODE) assert_lacks(console->screen, "{");
    console_type(console, PAGE_DOWN);
    shown++;
  }
  console_expect(console, "the end of the lesson");
  console_quit(console);
  free(lesson);
  return shown;
}

TEST(a_lesson_may_be_written_in_wide_characters) {
  const char *file =
      scratch_file("wide.ini", "title = ページの場所\n[一つ]\nthreads = 1\n"
                               "text = 始めxページは最初に書き込んだスレッドのノードに置かれます。"
                               "そのため一つのノードが全員を養います。\n"
                               "[Two]\nthreads = 2\ntext = Narrow again.\n");
  Console *console = console_open(80, 24, "exec numawhy lesson %s --machine noctua2", file);
  console_expect(console, "1/2  一つ");
  console_expect(console, " ページの場所 ─");
  console_expect(console, "そのため一つのノー");
  console_expect(console, "\n ドが全員を養います。");
  console_type(console, PAGE_DOWN);
  console_expect(console, "Narrow again.");
  console_expect(console, "2/2  Two ─");
  console_quit(console);
}

TEST(a_lesson_loads_its_library_only_with_consent) {
  // The library's constructor would be the harm, so the loader's own account is what is checked.
  const char *file = scratch_file(
      "blas.ini",
      text("[Only]\nthreads = 1\nsize = 1000\nimpl = blas\nblas = %s\n", getenv("WRONG_BLAS")).s);
  static const char *const answers[] = {"q", PAGE_DOWN, "\033OB\r", "\033OB\033OB\r"};
  for (int i = 0; i < COUNT_OF(answers); i++) {
    const char *log = scratch_path(text("loaded-%d", i).s);
    Console *console = console_open(
        100, 30, "LD_DEBUG=files LD_DEBUG_OUTPUT=%s exec numawhy lesson %s", log, file);
    console_expect(console, "wants to load a library");
    console_type(console, answers[i]);
    bool plays = i % 2, consents = i == 3;
    if (plays) console_expect(console, "1/1  Only");
    for (double end = clock_now() + patience_seconds();
         plays && !shows(console, "running") && !shows(console, "failed") &&
         !shows(console, "refused");
         console_read_for(console, 0.02))
      check(clock_now() < end, "no trial:\n%s", console->screen);
    if (plays) console_type(console, "q");
    assert_int_equal(console_close(console), 0);
    assert_int_equal(shell("grep -q wrong_blas %s.*", log).status, !consents);
  }
}

TEST(a_mesh_that_a_lesson_cannot_read_is_refused_at_the_start) {
  static const char *const cases[][2] = {{"absent.obj", "No such file"},
                                         {"damaged.obj", "damaged.obj: "},
                                         {"pipe.obj", "not a regular file"},
                                         {"zero.obj", "not a regular file"}};
  scratch_file("course/damaged.obj", "v 0 0 0\nf 1 2 3\n");
  assert_int_equal(
      shell("cd %s; mkfifo pipe.obj; ln -s /dev/zero zero.obj", scratch_path("course")).status, 0);
  for (int i = 0; i < COUNT_OF(cases); i++) {
    const char *file =
        scratch_file("course/l.ini", text("[a]\n[b]\nworkload = gemv\nmesh = %s\n", cases[i][0]).s);
    assert_refused(text("l.ini: line 4: %s", scratch_path("course/")).s, "numawhy lesson %s", file);
    assert_refused(cases[i][1], "numawhy lesson %s", file);
  }
}

TEST(text_is_read_alike_in_every_locale) {
  const char *source = scratch_file("turkish", "LC_CTYPE\ncopy \"tr_TR\"\nEND LC_CTYPE\n");
  shell("localedef -c -i %s -f UTF-8 %s", source, scratch_path("locales/tr_TR.UTF-8"));
  if (access(scratch_path("locales/tr_TR.UTF-8/LC_CTYPE"), F_OK)) skip();
  Text turkish = text("LOCPATH=%s LC_ALL= LC_CTYPE=tr_TR.UTF-8", scratch_path("locales"));
  json_t *plan = shell_json(0,
                            "%s numawhy plan BICGSTAB --machine noctua2 --touch INTERLEAVE --eps "
                            "0.001 --theme LIGHT --format json",
                            turkish.s);
  assert_string_equal(text_at(plan, "knobs.touch"), "interleave");
  assert_near(number_at(plan, "knobs.eps"), 0.001, 1e-12);
  const char *file = scratch_file("caps.ini", "TITLE = T\n[Größe]\nPIN = CORES\ntext = Café “İ”\n");
  const char *const cases[][2] = {{turkish.s, "Café “İ”"}, {"LC_ALL=C", "Cafe \"I\""}};
  for (int i = 0; i < COUNT_OF(cases); i++) {
    Console *console =
        console_open(80, 24, "%s exec numawhy lesson %s --machine noctua2", cases[i][0], file);
    console_expect(console, cases[i][1]);
    console_quit(console);
  }
}

TEST(a_locale_that_is_not_installed_is_known_by_its_name) {
  static const char *const settings[] = {"LC_ALL=xx_XX.UTF-8", "LC_ALL= LC_CTYPE=UTF-8 LANG=C",
                                         "LC_ALL= LC_CTYPE= LANG=xx_XX.utf8"};
  const char *file = scratch_file("words.ini", "[a]\ntext = Привет, café\n");
  for (int i = 0; i < COUNT_OF(settings); i++) {
    Console *console =
        console_open(80, 24, "exec env %s numawhy lesson %s --machine noctua2", settings[i], file);
    console_expect(console, "Привет, café");
    console_quit(console);
  }
}

TEST(every_lesson_plays_to_its_end) {
  use_cache("none");
  const char *with_gpu = scratch_file(
      "gpu.json", "{\"format\": 1, \"kind\": \"profile\", \"topology\": \"" SMALL_MACHINE
                  "\", \"core_gbs\": 10, \"remote_core_gbs\": 7,"
                  "\"node_gbs\": 15, \"core_gflops\": 40, \"gpu_gbs\": 900, \"gpu_gflops\": 7000, "
                  "\"link_gbs\": 12}");
  for (int i = 0; lesson_shipped(i); i++) {
    assert_true(play(lesson_shipped(i), text("--machine %s", with_gpu).s) >= 3);
    if (getenv("NUMAWHY_OPTIMISED") && thorough()) assert_true(play(lesson_shipped(i), "") >= 2);
  }
}

TEST(the_menu_offers_what_can_be_shown) {
  assert_contains(shell("numawhy lesson").out, "offload");
  Console *console = console_open(80, 24, "exec numawhy lesson --machine 'core:4 pu:1'");
  console_expect(console, "third-array");
  for (int i = 0; strcmp(lesson_shipped(i), "axpy") != 0; i++) console_type(console, "\033OB");
  console_type(console, "\r");
  console_expect(console, "needs several NUMA nodes");
  console_type(console, PAGE_DOWN);
  console_expect(console, "One core reaches 37.1 GB/s");
  assert_contains(console->screen, " MODEL  noctua2");
  console_quit(console);
}

TEST(without_a_gpu_its_lessons_run_on_a_model_or_in_part) {
  for (int on_cpus = 0; on_cpus < 2; on_cpus++) {
    Console *console = console_open(80, 24, "exec numawhy lesson offload --machine noctua2");
    console_expect(console, "This lesson needs a GPU");
    console_type(console, on_cpus ? "\033OB\r" : "\r");
    console_expect(console, "1/6");
    console_expect(console, "The CPUs' memory gives"); // which the next step is compared with
    console_type(console, PAGE_DOWN);
    console_expect(console, on_cpus ? "4/6" : "1331 GB/s: 8.5 times as fast");
    assert_contains(console->screen, on_cpus ? " MODEL  noctua2" : " MODEL  perlmutter");
    console_quit(console);
  }
  for (int i = 0; i < 2; i++)
    assert_contains(
        shell("numawhy lesson %s --check --machine perlmutter", i ? "batching" : "offload").out,
        "That fail: 0. Steps not tested: 0.");
}

TEST_MAIN(RUN(a_calibration_is_kept_and_used),
          RUN(the_explorer_calibrates_when_asked_and_notices_other_work),
          RUN(calibration_can_be_stopped),
          RUN(an_interrupted_calibration_says_so_and_leaves_nothing),
          RUN(bad_profiles_and_lessons_are_refused), RUN(a_sweep_is_plotted_and_judged),
          RUN(exports_say_model_and_overwrite_nothing),
          RUN(a_lesson_may_be_written_in_wide_characters),
          RUN(a_lesson_loads_its_library_only_with_consent),
          RUN(a_mesh_that_a_lesson_cannot_read_is_refused_at_the_start),
          RUN(text_is_read_alike_in_every_locale),
          RUN(a_locale_that_is_not_installed_is_known_by_its_name),
          RUN(every_lesson_plays_to_its_end), RUN(the_menu_offers_what_can_be_shown),
          RUN(without_a_gpu_its_lessons_run_on_a_model_or_in_part))
