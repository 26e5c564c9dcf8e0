// The page that report and the explorer write.
#include "tests/support/console.h"

#define KEPT SOURCE_DIRECTORY "/tests/formats/1/"

// Every element is closed, and none is of a kind that loads or runs something.
static void assert_self_contained(const char *page) {
  enum { DEEPEST = 32 };
  static const char known[] =
      "html head meta title style body header main footer nav section h1 h2 h3 h4 p div span a b i "
      "strong small "
      "pre code dl dt dd table thead tr th td figure figcaption svg rect path polyline text";
  Text open[DEEPEST];
  int depth = 0;
  for (const char *at = strstr(page, "<html"); (at = strchr(at, '<')); at = strchr(at, '>')) {
    bool closes = at[1] == '/';
    Text name = text("%.*s", (int)strcspn(at + 1 + closes, " />"), at + 1 + closes),
         tag = text("%.*s", (int)strcspn(at, ">"), at);
    check(words_hold(known, name.s) && depth < DEEPEST, "%s", tag.s);
    check(!strstr(tag.s, "\" on") && !strstr(tag.s, "src=") &&
              (!strstr(tag.s, "href=") || strstr(tag.s, "href=\"#")),
          "%s", tag.s);
    if (closes)
      check(depth && !strcmp(open[--depth].s, name.s), "%s closes nothing", tag.s);
    else if (strchr(at, '>')[-1] != '/')
      open[depth++] = name;
  }
  assert_int_equal(depth, 0);
  assert_lacks(page, "url(");
  assert_lacks(page, "\"nan");
  assert_lacks(page, ">nan");
}

static const char *page_of(const char *files) {
  Outcome outcome = shell("cd " KEPT " && numawhy report %s", files);
  check(!outcome.status, "%s", outcome.err);
  assert_self_contained(outcome.out);
  return outcome.out;
}

static void assert_in_order(const char *page, const char *const *parts) {
  for (; *parts; parts++) {
    assert_contains(page, *parts);
    page = strstr(page, *parts);
  }
}

TEST(each_kind_has_its_verdict_first_and_then_its_pictures_and_command) {
  static const char *const pages[][7] = {
      {"run-gemm.json", "26.9 GFLOP/s, measured and verified", "thread 1", "whole topology",
       "a barrier in every step", "numawhy run gemm --threads 2 --size 40"},
      {"run-sweep.json", "Best: touch serial, threads 1", "<polyline", "socket 1", "All results",
       "numawhy run axpy --size 64MiB --sweep touch=parallel,serial --sweep threads=1,4 --time 1<"},
      {"run-ranks.json", "Not timed", "2 ranks", "mpirun -n 2 numawhy-mpi run gemv"},
      {"plan.json", "39.0 GB/s, by the model", "--touch parallel",
       "numawhy plan axpy --machine noctua2 --threads 8 --touch serial"},
      {"profile.json", "13.0 GB/s", "<polyline", "numawhy calibrate"},
      {"profile-gpu.json", "the link to the GPU"},
      {"doctor.json", "1 fault: shared-cpu", "solver</text>", "Give each busy thread",
       "numawhy doctor -- &lt;"},
      {"explain.json", "One thread works alone", "socket 1", "serial-first-touch",
       "serial share <b>33%", "memory.c:51"},
      {"tune.json", "class=\"verdict", "<polyline", "as given", "numawhy tune --budget"},
      {"compare.json", "Slower than the median", "What differs", "numawhy compare "},
      {"gemm.jsonl", "replayed", "numawhy replay gemm.jsonl"},
      {"doctor.jsonl", "1 fault: shared-cpu", "CPUs used over time",
       "numawhy doctor --from doctor.jsonl"},
      {"explain.jsonl", "replayed", "Hot functions", "numawhy explain --from explain.jsonl"},
      {"run-sweep.json run-sweep.json", "<nav>", "No change from A to B", "Best: "},
      {"run-gemm.json run-bicgstab.json", "They are not compared",
       "workload gemm against bicgstab"},
      {"doctor.jsonl plan.json explain.jsonl", "chapter-3"}};
  for (int i = 0; i < COUNT_OF(pages); i++) assert_in_order(page_of(pages[i][0]), pages[i] + 1);
}

// In every text that is no name of a kind or of a value.
static void spoil(json_t *value, const char *key) {
  const char *member_key;
  json_t *member;
  size_t index;
  json_object_foreach (value, member_key, member) spoil(member, member_key);
  json_array_foreach (value, index, member) spoil(member, key);
  if (words_hold(
          "name host processor kernel why advice warnings evidence cause remedy fix unseen cover "
          "program function at summary cure line label "
          "remark notes command path value unit date version user job_name OMP_PLACES allocated_at",
          key))
    json_string_set(value, "\" onload=\"x\"><script>&\033\u202e");
}

TEST(outside_text_stays_text) {
  static const char *const names[] = {"run-sweep.json", "run-ranks.json", "profile.json",
                                      "doctor.json",    "explain.json",   "tune.json",
                                      "compare.json"};
  for (int i = 0; i < COUNT_OF(names); i++) {
    json_t *document = json_load_file(text(KEPT "%s", names[i]).s, 0, NULL);
    spoil(document, "");
    const char *path = scratch_path("<img src=x>.json");
    assert_int_equal(json_dump_file(document, path, 0), 0);
    json_decref(document);
    const char *page = page_of(text("'%s'", path).s);
    assert_contains(page, "&quot; onload=&quot;x&quot;&gt;&lt;script&gt;&amp;??");
    assert_contains(page, "&lt;img src=x&gt;.json");
  }
}

TEST(a_run_that_was_interrupted_or_wrong_says_so) {
  json_t *document = json_load_file(KEPT "run-sweep.json", 0, NULL);
  const char *path = scratch_path("part.json");
  for (int i = 0; i < 2; i++) json_array_remove(field(document, "results"), 2);
  assert_int_equal(json_dump_file(document, path, 0), 0);
  assert_in_order(page_of(path), (const char *[]){"verdict doubt", "after 2 of its 4 settings",
                                                  "--sweep touch=parallel,serial", NULL});
  json_object_set(field(document, "results.0"), "verified", json_false());
  assert_int_equal(json_dump_file(document, path, 0), 0);
  assert_contains(page_of(path), "verdict bad\"><strong>It failed its check");
  json_decref(document);
}

TEST(a_job_that_was_not_seen_is_not_cleared) {
  const char *path = scratch_path("unseen.json");
  assert_int_equal(shell("numawhy doctor --format json --out %s -- true", path).status, 0);
  const char *page = page_of(path);
  assert_contains(page, "verdict doubt\"><strong>No verdict");
  assert_contains(page, "NOT SEEN");
}

TEST(the_command_on_the_page_gives_the_same_experiment) {
  const char *first = scratch_path("first.json"), *again = scratch_path("again.json");
  assert_int_equal(shell("numawhy run axpy --time 10ms --rounds 2 --schedule dynamic --sweep "
                         "'size=1k,2k' --sweep 'pin=none;numa' --format json --out %s",
                         first)
                       .status,
                   0);
  const char *line = strstr(page_of(first), "<code>") + strlen("<code>");
  Text command = text("%.*s", (int)strcspn(line, "<"), line);
  assert_string_equal(command.s, "numawhy run axpy --schedule dynamic --sweep size=1k,2k --sweep "
                                 "pin=none,numa --time 0.01 --rounds 2");
  assert_int_equal(shell("%s --format json >%s", command.s, again).status, 0);
  Outcome compared = shell("numawhy compare %s %s", first, again);
  assert_contains(compared.out, "size 2k, pin numa");
  assert_contains(compared.out, "No difference is known");
}

TEST(nothing_is_lost_to_a_refusal) {
  const char *page = scratch_file("page.html", "mine\n"), *input = scratch_path("input.json");
  assert_refused("exists", "numawhy report " KEPT "plan.json --out %s", page);
  assert_refused("not JSON", "numawhy report " KEPT "plan.json " KEPT "theme.ini --out %s --force",
                 page);
  assert_string_equal(shell("cat %s", page).out, "mine\n");
  assert_refused("would overwrite a file",
                 "cp " KEPT "plan.json %s; numawhy report %s --out %s --force", input, input,
                 input);
  assert_refused("\"format\" is not 1",
                 "sed -i 's/\"format\": 1/\"format\": 2/' %s; numawhy report %s", input, input);
  assert_refused("limit of 100", "numawhy report $(yes " KEPT "plan.json | head -n 101)");
  assert_refused("needs a file", "numawhy report");
  assert_int_equal(shell("numawhy report " KEPT "plan.json --out %s --force", page).status, 0);
  assert_self_contained(shell("cat %s", page).out);
}

TEST(the_explorer_exports_its_trials_and_its_sweep) {
  Console *console =
      console_open(120, 40, "cd %s; exec numawhy axpy --machine noctua2", scratch_path("work/"));
  console_expect(console, "MODEL");
  console_type(console, "x");
  console_expect(console, "BEST");
  console_type(console, "f");
  console_expect(console, "serial");
  console_type(console, "1");
  console_expect(console, "Thread 0 filled");
  console_type(console, "e");
  console_expect(console, "as an HTML page");
  console_type(console, "\033OF\r");
  console_expect(console, "numawhy-MODEL.html holds");
  console_quit(console);
  const char *page = shell("cat %s", scratch_path("work/numawhy-MODEL.html")).out;
  assert_self_contained(page);
  assert_in_order(page, (const char *[]){"modelled, not measured", "Scaling", "<polyline",
                                         "id=\"chapter-2\"", "The map", NULL});
  // The first setting is a trial too, if the model answered it again between the sweep and the f.
  assert_contains(strstr(page, "id=\"chapter-2\""), "Thread 0 filled");
}

TEST_MAIN(RUN(each_kind_has_its_verdict_first_and_then_its_pictures_and_command),
          RUN(outside_text_stays_text), RUN(a_run_that_was_interrupted_or_wrong_says_so),
          RUN(a_job_that_was_not_seen_is_not_cleared),
          RUN(the_command_on_the_page_gives_the_same_experiment), RUN(nothing_is_lost_to_a_refusal),
          RUN(the_explorer_exports_its_trials_and_its_sweep))
