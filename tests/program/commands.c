// run and plan, as a script uses them.
#include "tests/support/patient.h"

#include "tui/commands/help.h"

#include <signal.h>

#define QUICK "--size 4MiB --time 0.05"

TEST(run_prints_the_promised_json) {
  json_t *document = shell_json(
      0, "numawhy run axpy --threads 2 --pin Stacked --size 1e6 --time 0.5 --format json");
  json_t *result = field(document, "results.0");
  assert_true(number_at(document, "format") == 1 &&
              number_at(document, "machine.cpus") == this_machine()->cpu_count);
  assert_string_equal(text_at(document, "kind"), "run");
  assert_string_equal(text_at(result, "source"), "measured");
  assert_string_equal(text_at(result, "knobs.pin"), "stacked");
  assert_int_equal(json_object_size(field(result, "knobs")),
                   27 + 5); // the first release's, and later workloads'
  assert_true(json_is_true(field(result, "verified")) && number_at(result, "knobs.size") == 1e6);
  assert_true(json_is_false(field(result, "interrupted")));
  assert_near(number_at(result, "gbs"), 12 * number_at(result, "gflops"), 1e-6);
  assert_near(number_at(result, "gbs") * 1e9 * number_at(result, "step_seconds"), 24e6, 0.2);
  assert_true(number_at(result, "workers.1.cpu") == idset_next(&this_machine()->usable, -1));
  assert_string_equal(text_at(result, "workers.1.allowed"),
                      text("%g", number_at(result, "workers.0.cpu")).s);
  assert_contains(text_at(result, "why"), "2 threads share");
}

TEST(sweeps_run_every_combination) {
  json_t *results =
      field(shell_json(0,
                       "numawhy run --sweep workload=axpy,gemm --sweep 'pin=%d,%d;none' --size 64 "
                       "--rounds 2 --time 0.01 --format json",
                       first_cpu(), first_cpu()),
            "results");
  assert_int_equal(json_array_size(results), 4);
  assert_string_equal(text_at(results, "3.workload"), "gemm");
  assert_string_equal(text_at(results, "3.knobs.pin"), "none");
  assert_true(number_at(results, "2.knobs.threads") == 2 &&
              number_at(results, "2.knobs.size") == 64);
  Outcome csv =
      shell("numawhy run axpy --sweep type=f64,f32 " QUICK " --format csv | cut -d, -f1,4,8");
  assert_string_equal(csv.out, "workload,schedule,type\naxpy,static,f64\naxpy,static,f32\n");
  assert_contains(shell("numawhy run axpy --sweep type=f64,f32 " QUICK).out, "\nf32 ");
}

TEST(an_interrupted_sweep_prints_what_it_has) {
  const char *recording = scratch_path("sweep.jsonl");
  Outcome outcome = shell("numawhy run axpy " QUICK
                          " --sweep threads=1,2 --rounds 1000 --format csv --record %s &"
                          "until grep -qs '\"trial\":3' %s; do sleep 0.1; done; kill $!; wait $!",
                          recording, recording);
  assert_int_equal(outcome.status, 128 + SIGTERM);
  assert_contains(outcome.out, "\naxpy,2,");
  assert_contains(outcome.out, ",interrupted,");
  assert_lacks(outcome.out, "false"); // both are verified, and both lack rounds
}

TEST(a_failed_check_exits_with_1_and_has_no_rate) {
  json_t *result = field(
      shell_json(1, "numawhy run axpy " QUICK " --impl blas --blas $WRONG_BLAS --format json"),
      "results.0");
  assert_true(json_is_false(field(result, "verified")) && json_is_null(field(result, "gbs")));
  result =
      field(shell_json(
                1, "numawhy run bicgstab --mesh plate --size 200 --max-iterations 2 --format json"),
            "results.0");
  assert_true(json_is_false(field(result, "solver.converged")) &&
              number_at(result, "solver.iterations") == 2);
  assert_contains(text_at(result, "why"), "did not converge");
}

TEST(the_benchmark_mesh_holds_its_known_charge) {
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
  skip(); // minutes of arithmetic that smaller meshes cover
#endif
  json_t *document = shell_json(0, "numawhy run bicgstab --mesh %s --time 0.1 --format json",
                                corpus_path("meshes/input_216h.pbf"));
  assert_near(number_at(document, "results.0.solver.charge"), 0.335066, 1e-4);
  assert_between(number_at(document, "results.0.solver.iterations"), 7, 12);
  assert_between(number_at(document, "results.0.matrix.error"), 1e-9, 1e-6);
}

TEST(plan_describes_another_machine) {
  json_t *document =
      shell_json(0, "numawhy plan --machine '" LARGE_MACHINE "' --threads 3 --format json");
  assert_true(number_at(document, "machine.numa_nodes") == 8 &&
              number_at(document, "cpus.2") == 32 && json_is_null(field(document, "model")));
  assert_contains(shell("numawhy plan --machine '" SMALL_MACHINE "'").out, "MODEL of synthetic");
  assert_contains(shell("numawhy plan --machine '" SMALL_MACHINE "' --format csv").out,
                  "\n1,2,2,1,1,modelled\n");
  assert_string_equal(shell("numawhy plan --machine '" SMALL_MACHINE "' --export taskset").out,
                      "taskset -c 0-3\n");
}

TEST(bad_requests_get_one_line) {
  static const char *const cases[][2] = {
      {"run axpy --thread 2", "did you mean --threads"},
      {"run axpy --pin", "needs a value"},
      {"run axpy -x", "unknown flag -x"},
      {"run axpy -t", "-t needs a value"},
      {"run axpy -time 1", "did you mean --time"},
      {"-help", "did you mean --help"},
      {"doctor -t 2", "takes no --threads (-t)"},
      {"run", "needs a workload"},
      {"rnu axpy", "did you mean run"},
      {"run axpy gemm", "unexpected argument"},
      {"--ascii=1", "takes no value"},
      {"run axpy --size 1PiB", "the limit is"},
      {"run axpy --size -1", "--size -1"},
      {"run axpy --pin 8000", "CPU 8000"},
      {"run axpy --time 0", "--time 0"},
      {"run axpy --time 2x", "expected a time, such as"},
      {"run axpy --time 99h", "at most"},
      {"run axpy --sweep threads=4090-4100", "the limit is 4,096"},
      {"run axpy --rounds 1.5", "whole"},
      {"run axpy --format xml", "text, json or csv"},
      {"run axpy --gpu copy --device 999", "GPU"}, // whatever the build and the driver
      {"run axpy --machine x", "goes with the explorer, plan"},
      {"run axpy --ways 3", "--ways 3"},
      {"run axpy --sweep pni=a", "did you mean pin"},
      {"run axpy --sweep threads=1,0", "--threads 0"},
      {"run axpy --type packed", "only for gemv and bicgstab"},
      {"run gemv --type packed --impl blas", "only --impl tuned"},
      {"run gemv --mesh no.pbf", "No such file"},
      {"run axpy --sweep seed=$(seq -s, 101) --sweep chunk=$(seq -s, 100)", "10,000"},
      {"run axpy --impl blas --blas libm.so.6", "not a BLAS"},
      {"plan --export pbs", "expected omp"},
      {"plan --machine /no/file.xml", "No such file"},
      {"plan --machine /tmp", "directory"},
      {"plan --machine pack:x", "neither a file nor"},
      {"plan --machine 'pack:9999 core:9999 pu:9999'", "limit of 8192"},
      {"--theme lihgt", "did you mean light"},
      {"--theme /no/theme.ini", "No such file"},
      {"axpy", "numawhy run axpy"},
      {"run axpy --pin \"$(printf 'a\\033[2J\\nb')\"", "--pin a?[2J?b:"}};
  for (int i = 0; i < COUNT_OF(cases); i++) assert_refused(cases[i][1], "numawhy %s", cases[i][0]);
  static const char *const files[][2] = {{"", "empty"},
                                         {"hello", "not an hwloc XML"},
                                         {"<topology version=\"2.0\"><object type=", "cut short"},
                                         {"<topology version=\"3.0\"></topology>", "version 3"}};
  for (int i = 0; i < COUNT_OF(files); i++)
    assert_refused(files[i][1], "numawhy plan --machine %s", scratch_file("m.xml", files[i][0]));
  assert_refused("HWLOC_XMLFILE", "HWLOC_XMLFILE=/no/file numawhy run axpy");
  assert_refused("No space left", "numawhy plan >/dev/full");
}

static void assert_is_tidy(const char *help) {
  assert_true(!strncmp(help, "Examples:\n  numawhy", 19));
  for (const char *line = help; *line; line += strcspn(line, "\n") + 1)
    check(strcspn(line, "\n") <= 80, "too wide: %.100s", line);
}

static bool names_flag(const char *help, const char *name) {
  return strstr(help, text(" --%s ", name).s) || strstr(help, text(" --%s\n", name).s);
}

TEST(each_help_lists_the_flags_of_its_command) {
  for (const Command *const *command = commands; *command; command++) {
    Outcome help = shell("numawhy %s -h", (*command)->name);
    assert_int_equal(help.status, 0);
    assert_is_tidy(help.out);
    for (OptionId id = 0; id < OPTION_COUNT; id++)
      check(!command_takes(*command, id) || names_flag(help.out, options[id].name), "%s lacks --%s",
            (*command)->name, options[id].name);
    EACH_FLAG_KNOB (knob)
      check(!command_takes_knob(*command, knob) || names_flag(help.out, knobs[knob].name),
            "%s lacks --%s", (*command)->name, knobs[knob].name);
  }
  Outcome gemm = shell("numawhy gemm --help");
  assert_is_tidy(gemm.out);
  assert_contains(gemm.out, "round robin over the sockets");
  assert_lacks(gemm.out, "--mesh");
  assert_contains(shell("numawhy --version").out, "portable");
  assert_contains(shell("numawhy doctor -V").out, "portable");
}

// Those of plan are cheap enough to run. With --version, a command only reads its flags.
TEST(the_examples_are_accepted) {
  for (const Command *const *command = commands; *command; command++) {
    for (const Example *example = (*command)->examples; example->line; example++) {
      const char *line = example->line, *program = strstr(line, "-- ");
      int length = (int)(program ? (size_t)(program - line) : strlen(line));
      Outcome outcome = shell("numawhy %.*s %s %s", length, line,
                              *command == &plan_command ? "" : "--version", line + length);
      check(outcome.status == 0, "%s: %s", line, outcome.err);
    }
  }
}

TEST(t_is_short_for_threads) {
  static const char *const spellings[] = {"-t 3", "-t3", "-t=3", "-tall -t 3"};
  for (int i = 0; i < COUNT_OF(spellings); i++)
    assert_true(number_at(shell_json(0, "numawhy plan %s --format json", spellings[i]),
                          "knobs.threads") == 3);
}

TEST(a_range_is_swept_with_short_counts_and_times) {
  json_t *results = field(
      shell_json(0, "numawhy run axpy --sweep threads=1-2 --size 10k --time 10ms --format json"),
      "results");
  assert_true(number_at(results, "1.knobs.threads") == 2 &&
              number_at(results, "1.knobs.size") == 1e4);
}

TEST(a_knob_that_goes_unused_is_remarked_on) {
  static const char *const cases[][2] = {
      {"plan gemm", "numawhy: gemm does not use --block\n"},
      {"run gemm --time 1ms", "numawhy: gemm does not use --block\n"},
      {"run --sweep workload=axpy,gemm --time 1ms", "numawhy: the sweep does not use --block\n"},
      {"run --sweep workload=axpy,stencil --time 1ms", ""}};
  for (int i = 0; i < COUNT_OF(cases); i++) {
    Outcome outcome = shell("numawhy %s --block 8 --size 16 -t 1", cases[i][0]);
    assert_int_equal(outcome.status, 0);
    assert_string_equal(outcome.err, cases[i][1]);
  }
}

TEST(an_output_replaces_neither_an_input_nor_the_other_output) {
  static const char *const cases[][3] = {
      {"run-gemm.json", "compare kept kept --out", "this command reads"},
      {"doctor.jsonl", "doctor --from kept --out", "this command reads"},
      {"theme.ini", "run axpy " QUICK " --blas kept --record", "this command reads"},
      {"gemm.jsonl", "run axpy " QUICK " --out kept --record", "both name"}};
  const char *directory = scratch_path("outputs/");
  for (int i = 0; i < COUNT_OF(cases); i++) {
    Text original = text(SOURCE_DIRECTORY "/tests/formats/1/%s", cases[i][0]);
    assert_refused(cases[i][2], "cd %s; cp %s kept; numawhy %s ./kept --force", directory,
                   original.s, cases[i][1]);
    assert_int_equal(shell("cmp %s %skept", original.s, directory).status, 0);
  }
  assert_refused("both name", "cd %s; numawhy run axpy --out new --record new", directory);
  assert_string_equal(shell("ls %s", directory).out, "kept\n");
}

TEST(a_program_takes_the_words_of_openmp) {
  assert_contains(shell("numawhy tune --dry-run --pin spread -t 1 -- true").out, "pin numa");
}

TEST(no_library_is_taken_from_the_working_directory) {
  scratch_file("shared/libm.so.6", "not a library");
  assert_int_equal(shell("cd %s; numawhy --version", scratch_path("shared")).status, 0);
  Outcome paths = shell("readelf -d $(command -v numawhy; command -v numawhy-mpi) | grep -E "
                        "'NEEDED.*libm.so|R(UN)?PATH'");
  assert_contains(paths.out, "libm.so.6");
  static const char *const relative[] = {"[:", "::", ":]", "$ORIGIN"};
  for (int i = 0; i < COUNT_OF(relative); i++) assert_lacks(paths.out, relative[i]);
}

TEST(no_thread_leaves_the_start_up_mask) {
  int other = second_cpu();
  for (const Choice *pin = knobs[KNOB_PIN].choices; pin->name; pin++) {
    json_t *workers = field(
        shell_json(0, "taskset -c %d numawhy run axpy " QUICK " --threads 3 --pin %s --format json",
                   other, pin->name),
        "results.0.workers");
    for (int i = 0; i < 3; i++)
      assert_string_equal(text_at(workers, text("%d.allowed", i).s), text("%d", other).s);
  }
  assert_refused("may not be used by this process", "taskset -c %d numawhy run axpy --pin %d",
                 other, first_cpu());
}

TEST(someone_elses_load_is_named) {
  int hog = spawn("taskset -c %d sh -c 'while :; do :; done'", first_cpu());
  json_t *document =
      shell_json(0, "numawhy run axpy --size 4MiB --time 1 --pin %d --format json", first_cpu());
  end_process(hog);
  assert_contains(text_at(document, "results.0.why"), "Someone else's work takes");
}

TEST(a_stalled_solve_names_a_tolerance_that_works) {
  static const char solve[] = "numawhy run bicgstab --size 1000 --type packed --time 0.001 --tol";
  Outcome stalled = shell("%s 1e-15", solve);
  assert_contains(stalled.out, "raise --tol to ");
  Outcome solved = shell("%s %g", solve, strtod(strstr(stalled.out, "--tol to ") + 9, NULL));
  assert_int_equal(solved.status, 0);
  assert_contains(solved.out, "several passes over");
}

TEST(a_heading_leaves_out_what_a_matrix_file_decides) {
  const char *matrix = scratch_path("one.mtx");
  shell("printf '%%s\\n' '%%%%MatrixMarket matrix coordinate real general' '1 1 1' '1 1 1' >%s",
        matrix);
  Outcome plan = shell("numawhy plan spmv --matrix %s", matrix);
  assert_contains(plan.out, "one.mtx");
  assert_null(strstr(plan.out, "rows even"));
  assert_null(strstr(plan.out, "size auto"));
}

TEST_MAIN(RUN(run_prints_the_promised_json), RUN(sweeps_run_every_combination),
          RUN(an_interrupted_sweep_prints_what_it_has),
          RUN(a_failed_check_exits_with_1_and_has_no_rate),
          RUN(the_benchmark_mesh_holds_its_known_charge), RUN(plan_describes_another_machine),
          RUN(bad_requests_get_one_line), RUN(each_help_lists_the_flags_of_its_command),
          RUN(the_examples_are_accepted),
          RUN(an_output_replaces_neither_an_input_nor_the_other_output),
          RUN(t_is_short_for_threads), RUN(a_range_is_swept_with_short_counts_and_times),
          RUN(a_knob_that_goes_unused_is_remarked_on), RUN(a_program_takes_the_words_of_openmp),
          RUN(no_library_is_taken_from_the_working_directory),
          RUN(no_thread_leaves_the_start_up_mask), RUN(someone_elses_load_is_named),
          RUN(a_stalled_solve_names_a_tolerance_that_works),
          RUN(a_heading_leaves_out_what_a_matrix_file_decides))
