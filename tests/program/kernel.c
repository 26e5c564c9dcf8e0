// The user's kernel, from a shell: how it is built, what is refused, and what a result says.
#include "tests/support/kernel.h"
#include "tests/support/process.h"

#include <signal.h>

#define RUN_KERNEL "numawhy run kernel --time 0.02 --size 5000"
#define EXAMPLES SOURCE_DIRECTORY "/examples/"

static const char *counter(void) { return kernel_file("count.c", "", "a[i]++", ".check = right"); }

static json_t *result_of(int status, const char *flags, const char *file) {
  return field(shell_json(status, RUN_KERNEL " --format json %s --kernel %s", flags, file),
               "results.0");
}

TEST(the_template_runs_as_it_is_printed) {
  const char *file = scratch_path("template.c");
  assert_int_equal(shell("numawhy kernel --template >%s", file).status, 0);
  json_t *result = result_of(0, "", file);
  assert_true(json_is_true(field(result, "verified")) &&
              number_at(result, "data_bytes") == 24 * 5000);
  assert_near(number_at(result, "gbs"), 24 * 5000 / number_at(result, "step_seconds") / 1e9, 0.5);
  assert_near(number_at(result, "gbs"), 12 * number_at(result, "gflops"), 1e-6);
  assert_string_equal(text_at(result, "kernel.name"), "triad");
  assert_contains(text_at(result, "knobs.cflags"), "=native");
  json_t *plan = shell_json(
      0, "numawhy plan kernel --kernel %s --machine noctua2 --touch serial --format json", file);
  assert_true(number_at(plan, "page_share.0") == 1 && number_at(plan, "model.gbs") > 0);
  assert_string_equal(text_at(plan, "try.value"), "parallel");
  assert_refused("axpy is built in", "numawhy axpy --template");
}

TEST(every_element_gets_every_step_once) {
  json_t *results = field(shell_json(0,
                                     "numawhy run kernel --kernel %s --time 0.002 --format json "
                                     "--sweep threads=1,3,7 --sweep size=1,1009 "
                                     "--sweep schedule=static,dynamic,guided,steal --sweep "
                                     "chunk=auto,13 --sweep touch=parallel,serial",
                                     counter()),
                          "results");
  assert_int_equal(json_array_size(results), 96);
}

TEST(a_failed_check_gives_no_rate_and_no_check_is_marked) {
  json_t *result =
      result_of(1, "", kernel_file("wrong.c", "", "a[i] += i != 77", ".check = right"));
  assert_true(json_is_false(field(result, "verified")) && json_is_null(field(result, "gbs")));
  assert_contains(text_at(result, "why"), "check() in wrong.c returned false after 1 step");
  result = result_of(1, "", kernel_file("late.c", "", "a[i] = 1", ".check = right"));
  assert_true(json_is_null(field(result, "gbs")));
  const char *unchecked = kernel_file("unchecked.c", "", "a[i]++", ".flops = 0");
  result = result_of(0, "", unchecked);
  assert_true(json_is_null(field(result, "verified")) && number_at(result, "gbs") > 0 &&
              json_is_null(field(result, "gflops")));
  Outcome printed = shell(RUN_KERNEL " --kernel %s", unchecked);
  assert_contains(printed.out, "measured, but unchecked");
  assert_lacks(printed.out, "verified");
}

TEST(the_compiler_speaks_for_itself) {
  Outcome outcome =
      shell(RUN_KERNEL " --kernel %s", kernel_file("typo.c", "", "a[i] += nonsense", ""));
  assert_true(outcome.status == 2 && !*outcome.out);
  assert_contains(outcome.err, "typo.c:9:");
  assert_contains(outcome.err, "nonsense");
  assert_contains(outcome.err, "typo.c does not compile with cc -O3");
  outcome = shell(RUN_KERNEL " --kernel %s --sweep threads=1,2",
                  kernel_file("warns.c", "\n#warning \033[2Jmind\n", "", ""));
  assert_int_equal(outcome.status, 0);
  assert_contains(outcome.err, "mind");
  assert_lacks(outcome.err, "\033");
  assert_refused("'no-such-cc' cannot be run", "CC=no-such-cc " RUN_KERNEL " --kernel %s",
                 counter());
}

TEST(flags_and_cc_are_obeyed) {
  const char *file = kernel_file("flags.c", "", "a[i] += STRIDE", ".check = right");
  assert_int_equal(shell("CC='cc -DSTRIDE=1' " RUN_KERNEL " --kernel %s", file).status, 0);
  json_t *run = shell_json(
      1,
      RUN_KERNEL " --format json --kernel %s --sweep \"cflags=-O2 -DSTRIDE=2;'-DSTRIDE=(2 - 1)'\"",
      file);
  assert_true(json_is_false(field(run, "results.0.verified")) &&
              json_is_true(field(run, "results.1.verified")));
  // The advice keeps the user's flags, and can be pasted.
  Outcome slow = shell("numawhy plan kernel --threads 1 --kernel %s --cflags -DSTRIDE=1", file);
  assert_contains(slow.out, "--cflags '-DSTRIDE=1 -O3'");
}

TEST(names_never_pass_through_a_shell_and_nothing_is_left) {
  static const char *const names[] = {"a b;touch hit;$(touch hit)`touch hit`.c", "-o.c", "@list.c",
                                      "größe.c"};
  for (int i = 0; i < COUNT_OF(names); i++) {
    kernel_file(text("odd/%s", names[i]).s, "", "a[i]++", ".check = right");
    assert_int_equal(shell("cd %s; mkdir -p tmp; TMPDIR=tmp " RUN_KERNEL " --kernel='%s'",
                           scratch_path("odd"), names[i])
                         .status,
                     0);
  }
  assert_refused("lacks quotes",
                 "cd %s; TMPDIR=tmp " RUN_KERNEL " --kernel ./-o.c --cflags '$(touch hit)'",
                 scratch_path("odd"));
  assert_string_equal(shell("cd %s; ls -A . tmp | grep -v '\\.c$'", scratch_path("odd")).out,
                      ".:\ntmp\n\ntmp:\n");
}

TEST(a_signal_ends_the_compiler_too) {
  const char *compiler =
                 scratch_file("slow/cc", "#!/bin/sh\necho $$ >${0%/*}/pid\nexec sleep 600\n"),
             *directory = scratch_path("slow");
  assert_int_equal(shell("chmod +x %s; mkdir %s/tmp", compiler, directory).status, 0);
  int pid =
      spawn("env CC=%s TMPDIR=%s/tmp " RUN_KERNEL " --kernel %s", compiler, directory, counter());
  assert_int_equal(shell("until [ -s %s/pid ]; do sleep 0.05; done", directory).status, 0);
  kill(pid, SIGTERM);
  assert_int_equal(await_exit(pid), 128 + SIGTERM);
  assert_int_equal(shell("cd %s; rmdir tmp && ! [ -e /proc/$(cat pid) ]", directory).status, 0);
}

TEST(declarations_that_make_no_sense_are_refused) {
  static const char *const cases[][2] = {
      {".abi = 2", "its .abi is 2"},
      {".name = 0", "has no name"},
      {".arrays = {{0}}", "has no arrays"},
      {".arrays = {{\"a\", 0}}", "'a' has 0 bytes"},
      {".arrays = {{\"a\", -8}}", "'a' has -8 bytes"},
      {".arrays = {{\"a\", 8}, {0}, {\"c\", 8}}", "arrays[1] has no name"},
      {".arrays = {{\"a\", 8}, {\"a\", 8}}", "two arrays are named 'a'"},
      {".arrays = {{\"a_name_that_goes_on_and_on_and_on\", 8}}", "limit of 31 bytes"},
      {".arrays = {{\"a\", 1 << 30}}", "--size 5000"},
      {".bytes = 0", ".bytes is 0"},
      {".bytes = NAN", ".bytes is nan"},
      {".bytes = 1e18", ".bytes is 1e+18"},
      {".flops = -1", ".flops is -1"},
      {".step = 0", "no .step"},
      {".fill = 0", "no .fill"}};
  for (int i = 0; i < COUNT_OF(cases); i++)
    assert_refused(cases[i][1], RUN_KERNEL " --cflags -w --kernel %s",
                   kernel_file("absurd.c", "", "", cases[i][0]));
  assert_refused("does not define numawhy_kernel", RUN_KERNEL " --kernel %s",
                 scratch_file("none.c", "int other;"));
  assert_refused("is not the NumawhyKernel", RUN_KERNEL " --kernel %s",
                 scratch_file("int.c", "int numawhy_kernel = 1;"));
  assert_refused("undefined symbol: absent", RUN_KERNEL " --kernel %s",
                 kernel_file("link.c", "", "void absent(void); absent()", ""));
  assert_refused("cannot be loaded", RUN_KERNEL " --kernel %s",
                 scratch_file("text.so", "This is no library."));
  assert_refused("No such file", RUN_KERNEL " --kernel absent.c");
  assert_refused("give --kernel FILE", RUN_KERNEL);
  assert_refused("runs only on CPUs", RUN_KERNEL " --gpu resident --kernel %s", counter());
}

TEST(a_crash_is_laid_at_the_kernels_door) {
  static const struct {
    const char *fill, *step, *said;
    int status;
  } cases[] = {{"", "*(volatile int *)0 = 1", "in step(), crashed with SIGSEGV", 128 + SIGSEGV},
               {"abort()", "", "in fill(), crashed with SIGABRT", 128 + SIGABRT},
               {"", "a[i] = deep(1)", "in step(), crashed with SIGSEGV", 128 + SIGSEGV},
               {"", "exit(0)", "in step(), ended the program", 2}};
  if (!getenv("NUMAWHY_OPTIMISED")) skip(); // a sanitizer would report them too
  for (int i = 0; i < COUNT_OF(cases); i++) {
    Outcome outcome = shell("ulimit -c 0; exec " RUN_KERNEL " --threads 2 --kernel %s",
                            kernel_file("bad.c", cases[i].fill, cases[i].step, ""));
    assert_string_equal(outcome.err, text("numawhy: your kernel bad.c, %s\n", cases[i].said).s);
    assert_int_equal(outcome.status, cases[i].status);
  }
}

TEST(fortran_and_cpp_work_too) {
  const char *directory = scratch_path("languages/x");
  assert_int_equal(shell("mkdir %s; cd %s; include=$(dirname $(command -v numawhy))/include; "
                         "gfortran -O2 -shared -fPIC -I $include " EXAMPLES
                         "fortran/triad.f90 " EXAMPLES "fortran/kernel.c -o triad.so",
                         directory, directory)
                       .status,
                   0);
  assert_contains(shell("cd %s; CC=false " RUN_KERNEL " --kernel triad.so", directory).out,
                  "measured and verified");
  const char *file =
      scratch_file("sum.cpp", "#include <numawhy/kernel.h>\n#include <numeric>\n"
                              "static void iota(void *const *array, int64_t begin, int64_t end) {\n"
                              "  std::iota((int *)*array + begin, (int *)*array + end, 0); }\n"
                              "const NumawhyKernel numawhy_kernel = {1, \"iota\", {{\"a\", "
                              "sizeof(int)}}, 4, 0, iota, iota};");
  assert_contains(shell("CC=c++ " RUN_KERNEL " --kernel %s", file).out, "iota counts 4 bytes");
}

#define BUILD_LIBRARY " -shared -fPIC -I " SOURCE_DIRECTORY "/include "

TEST(its_names_are_its_own) {
  // The C library has a step() and a timezone too.
  const char *file = scratch_path("public.c");
  assert_int_equal(shell("numawhy kernel --template | sed 's/^static //; s/3 \\* c/timezone * c/; "
                         "s/^#include.*/&\\ndouble timezone = 3;/' >%s && cc" BUILD_LIBRARY
                         "%s -o %s.so && head -c 5000 %s.so >%s.cut.so",
                         file, file, file, file, file)
                       .status,
                   0);
  assert_true(json_is_true(field(result_of(0, "", file), "verified")));
  assert_true(json_is_true(field(result_of(0, "", text("%s.so", file).s), "verified")));
  assert_refused("cut short", RUN_KERNEL " --kernel %s.cut.so", file);
  // The loader would give the second build the first one's variable.
  file = scratch_file(
      "inline.cpp",
      "#include <numawhy/kernel.h>\ninline int value = VALUE;\n"
      "static void none(void *const *, int64_t, int64_t) {}\n"
      "static bool own(void *const *, int64_t, int64_t) { return value == VALUE; }\n"
      "const NumawhyKernel numawhy_kernel = {1, \"x\", {{\"a\", 8}}, 8, 0, none, none, own};");
  assert_int_equal(shell("CC='c++ -std=c++17' " RUN_KERNEL
                         " --kernel %s --sweep cflags=-DVALUE=1,-DVALUE=2",
                         file)
                       .status,
                   0);
}

TEST(common_mistakes_are_named) {
  json_t *result =
      result_of(1, "", kernel_file("past.c", "", "a[i] = 1", ".arrays = {{\"a\", 7}}"));
  assert_contains(text_at(result, "why"), "past the end of the array 'a', whose elements have 7");
  // As if its loop had been removed, however slow this machine is.
  result = result_of(0, "--threads 1 --size 1e6", kernel_file("dead.c", "", "", ".bytes = 8e6"));
  char *all = json_dumps(result, 0); // the WHY, or a note if other work is in the way
  assert_contains(all, "removed the loop");
  free(all);
}

TEST(what_it_prints_stays_out_of_the_results) {
  Outcome outcome = shell(RUN_KERNEL " --format json --kernel %s",
                          kernel_file("talks.c", "if (!i) puts(\"hello\")", "a[i]++", ""));
  assert_true(outcome.status == 0 && *outcome.out == '{');
  assert_lacks(outcome.out, "hello");
  assert_contains(outcome.err, "hello");
}

TEST(a_kernel_does_not_win_by_declaring_more_bytes) {
  const char *lean = kernel_file("lean.c", "", "a[i]++", ""),
             *bloated = kernel_file("bloated.c", "", "if (!i) usleep(50000)", ".bytes = 8e6"),
             *wide = kernel_file("wide.c", "", "if (!i) usleep(50000)",
                                 ".bytes = 8e6, .arrays = {{\"a\", 16}}");
  json_t *run =
      shell_json(0, RUN_KERNEL " --threads 1 --format json --sweep kernel=%s,%s", lean, bloated);
  assert_string_equal(text_at(run, "best.by"), "step_seconds");
  assert_true(number_at(run, "best.result") == (number_at(run, "results.1.step_seconds") <
                                                number_at(run, "results.0.step_seconds")));
  run = shell_json(0, RUN_KERNEL " --size 64KiB --format json --sweep kernel=%s,%s", lean, wide);
  assert_string_equal(text_at(run, "best.by"), "element_seconds");
}

TEST(a_library_finds_its_neighbours) {
  const char *helper = scratch_file("beside/helper.c", "int one(void) { return 1; }");
  kernel_file("beside/uses.c", "", "int one(void); a[i] += one()", ".check = right");
  assert_int_equal(
      shell("cd $(dirname %s); cc -shared -fPIC helper.c -o libhelper.so && cc -shared -fPIC "
            "-I " SOURCE_DIRECTORY
            "/include uses.c -L. -lhelper '-Wl,-rpath,$ORIGIN' -o uses.so && cd / && " RUN_KERNEL
            " --kernel $OLDPWD/uses.so",
            helper)
          .status,
      0);
}

TEST(ranks_run_it_each_on_their_own) {
  if (shell("command -v numawhy-mpi").status) skip();
  json_t *run =
      shell_json(0,
                 "ASAN_OPTIONS=detect_leaks=0 " OPEN_MPI
                 " -n 2 numawhy-mpi run kernel --size 5000 --time 0.05 --format json --kernel %s",
                 kernel_file("ranks.c", "", "a[i]++", ""));
  assert_true(json_is_null(field(run, "results.0.ranks.1.verified")) &&
              number_at(run, "results.0.data_bytes") == 2 * 8 * 5000);
}

TEST_MAIN(RUN(the_template_runs_as_it_is_printed), RUN(every_element_gets_every_step_once),
          RUN(a_failed_check_gives_no_rate_and_no_check_is_marked),
          RUN(the_compiler_speaks_for_itself), RUN(flags_and_cc_are_obeyed),
          RUN(names_never_pass_through_a_shell_and_nothing_is_left),
          RUN(a_signal_ends_the_compiler_too), RUN(declarations_that_make_no_sense_are_refused),
          RUN(a_crash_is_laid_at_the_kernels_door), RUN(fortran_and_cpp_work_too),
          RUN(its_names_are_its_own), RUN(common_mistakes_are_named),
          RUN(what_it_prints_stays_out_of_the_results),
          RUN(a_kernel_does_not_win_by_declaring_more_bytes), RUN(a_library_finds_its_neighbours),
          RUN(ranks_run_it_each_on_their_own))
