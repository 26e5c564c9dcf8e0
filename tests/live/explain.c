// explain, with both samplers, on programs that know the truth about themselves.
#include "tests/support/explained.h"

#define PROGRAMS SOURCE_DIRECTORY "/tests/programs"
#define assert_line(value, path, file, mark)                                                       \
  assert_string_equal(text_at(value, path), marked_line(PROGRAMS, file, mark).s)

// Under a sanitizer, the sampler is too slow to keep up.
static void need_speed_and_two_cores(void) {
  if (!getenv("NUMAWHY_OPTIMISED")) skip();
  second_cpu();
}

static void assert_within_5_points(const Explained *run, const char *name, double truth) {
  double seen = number_at(run->program, name);
  check(fabs(seen - truth) <= 0.05, "%s is %.3f by %s, but in truth %.3f", name, seen,
        text_at(run->program, "sampler"), truth);
}

// A launcher's own start is part of the wall time, which the program cannot know.
static void assert_true_shares(const Explained *run) {
  double wall = number_at(run->program, "wall_seconds");
  assert_between(wall - number_at(run->truth, "wall"), 0, 5);
  assert_within_5_points(run, "serial_share", number_at(run->truth, "serial") / wall);
  assert_within_5_points(run, "balance", number_at(run->truth, "balance"));
  assert_within_5_points(run, "efficiency", number_at(run->truth, "work") / wall);
}

static void assert_findings(const Explained *run, const char *ids) {
  check(!strcmp(inside_findings(run->document).s, ids), "%s finds '%s', not '%s'",
        text_at(run->program, "sampler"), inside_findings(run->document).s, ids);
}

static const char *in_finding(const Explained *run, const char *id, const char *part) {
  json_t *finding = finding_in(run->document, id);
  check(finding, "%s finds no %s", text_at(run->program, "sampler"), id);
  return text_at(finding, part);
}

TEST(the_shares_of_time_are_true) {
  static const struct {
    const char *command, *findings;
  } cases[] = {{"steps 8 0 150 150", ""},
               {"steps 8 100 80 80", "serial-section"},
               {"steps 8 0 200 40", "imbalance"},
               {"env OMP_WAIT_POLICY=passive steps 8 0 40 200", "imbalance"},
               {"pthreads 8 0 150 150", ""},
               {"pthreads 8 100 80 80", "serial-section"}};
  need_speed_and_two_cores();
  EACH_SAMPLER (sampler)
    for (int i = 0; i < COUNT_OF(cases); i++) {
      Explained run = explained(*sampler, "%s", cases[i].command);
      assert_true_shares(&run);
      assert_findings(&run, cases[i].findings);
      assert_string_equal(text_at(run.program, "hotspots.0.function"), "burn");
      assert_line(run.program, "hotspots.0.at", "truth.h", "burn");
      assert_string_equal(text_at(run.program, "bound"), "compute");
    }
}

// Its threads must not wait for a CPU, or any code would look as if they took turns at it.
TEST(code_that_threads_take_turns_at_is_serial) {
  need_speed_and_two_cores();
  EACH_SAMPLER (sampler) {
    Explained run = explained(*sampler, "steps 40 20 20 20 single");
    if (number_at(run.program, "threads.0.waiting") + number_at(run.program, "threads.1.waiting") >
        0.2)
      skip();
    assert_true_shares(&run);
    assert_contains(in_finding(&run, "serial-section", "cause"), "take turns");
    run = explained(*sampler, "steps 12 0 150 30 moving");
    assert_true_shares(&run);
    assert_findings(&run, "imbalance");
  }
}

TEST(a_series_of_commands_is_no_team) {
  need_speed_and_two_cores();
  EACH_SAMPLER (sampler) {
    Explained run =
        explained(*sampler, "sh -c 'seq 24 | OMP_NUM_THREADS=1 xargs -P 2 -I N steps 1 100 N 0'");
    assert_true(json_is_null(field(run.program, "serial_share")));
    assert_findings(&run, "");
  }
}

TEST(llvms_openmp_is_told_apart_too) {
  need_speed_and_two_cores();
  const char *program = scratch_path("steps_llvm");
  assert_int_equal(
      shell("clang -O2 -g -fopenmp -I" SOURCE_DIRECTORY " " PROGRAMS "/steps.c -o %s", program)
          .status,
      0);
  EACH_SAMPLER (sampler) {
    Explained run = explained(*sampler, "%s 8 100 120 40", program);
    assert_true_shares(&run);
    assert_contains(in_finding(&run, "serial-section", "evidence"),
                    marked_line(PROGRAMS, "steps.c", "serial").s);
  }
}

TEST(a_threaded_blas_waits_by_yielding) {
  need_speed_and_two_cores();
  EACH_SAMPLER (sampler) {
    Explained run = explained(*sampler, "blas");
    assert_within_5_points(&run, "serial_share",
                           number_at(run.truth, "serial") / number_at(run.truth, "wall"));
    assert_int_equal(json_array_size(field(run.program, "threads")), 2);
  }
}

TEST(ranks_are_seen_together_or_merged) {
  need_speed_and_two_cores();
  EACH_SAMPLER (sampler) {
    Explained run = explained(*sampler, OPEN_MPI " -n 2 ranks 8 100 40 160");
    assert_true_shares(&run);
    assert_int_equal(json_array_size(field(run.program, "threads")), 2);
    assert_contains(in_finding(&run, "serial-section", "evidence"), "One rank works alone");

    Outcome ranks = shell(
        OPEN_MPI
        " -n 2 numawhy explain --sampler %s --force --record %s/%%r.jsonl -- ranks 8 100 40 160",
        *sampler, scratch_path("."));
    assert_int_equal(ranks.status, 0);
    assert_contains(ranks.err, "this is only rank 0 of 2");
    json_t *truth = json_loads(ranks.out, 0, NULL),
           *merged = json_loads(
               shell("numawhy explain --format json --from %s/[01].jsonl", scratch_path(".")).out,
               0, NULL);
    run = (Explained){merged, field(merged, "program"), truth};
    assert_true_shares(&run);
    assert_string_equal(text_at(merged, "source"), "replayed");
    assert_contains(in_finding(&run, "serial-section", "evidence"), "write_results");
    json_decref(truth);
    json_decref(merged);
  }
}

TEST(a_serial_fill_is_named_with_its_lines) {
  need_speed_and_two_cores();
  EACH_SAMPLER (sampler) {
    Explained run = explained(*sampler, "memory parallel 1.5 256");
    assert_findings(&run, "");
    assert_string_equal(text_at(run.program, "bound"), "memory");
    assert_line(run.program, "hotspots.0.at", "memory.c", "triad");
    for (const char *const *way = (const char *[]){"serial", "memset", NULL}; *way; way++) {
      run = explained(*sampler, "memory %s 1 256", *way);
      json_t *b = array_named(run.program, "b");
      assert_line(b, "allocated_at", "memory.c", "b");
      assert_line(b, "first_touch_at", "memory.c", **way == 's' ? "fill" : "memset");
      assert_near(number_at(b, "bytes"), 256.0 * MIB, 0.01);
      assert_int_equal(number_at(b, "first_touch_threads"), 1);
      assert_int_equal(number_at(b, "user_threads"), 2);
      assert_int_equal(number_at(array_named(run.program, "a"), "first_touch_threads"), 2);
      assert_contains(in_finding(&run, "serial-first-touch", "remedy"), "#pragma omp parallel for");
      assert_lacks(in_finding(&run, "serial-first-touch", "evidence"), "more array");
    }
  }
}

TEST(rows_from_one_line_are_one_array) {
  need_speed_and_two_cores();
  Explained run = explained("perf", "memory rows 1");
  assert_line(run.program, "arrays.0.allocated_at", "memory.c", "row");
  assert_line(run.program, "arrays.0.first_touch_at", "memory.c", "row");
  assert_false(json_is_true(field(run.program, "arrays.0.shared")));
  assert_non_null(finding_in(run.document, "serial-first-touch"));
}

TEST(a_table_that_all_read_is_to_be_interleaved) {
  need_speed_and_two_cores();
  EACH_SAMPLER (sampler) {
    Explained run = explained(*sampler, "memory chase 1.5 256");
    assert_string_equal(text_at(run.program, "bound"), "latency");
    assert_contains(in_finding(&run, "serial-first-touch", "remedy"), "would not make it local");
    assert_int_equal(number_at(run.program, "arrays.0.user_threads"),
                     2); // it lies just above a stack
  }
}

TEST(each_language_gets_its_lines_and_its_remedy) {
  need_speed_and_two_cores();
  const char *solver = scratch_path("solver");
  assert_int_equal(
      shell("cd %s; gfortran -O2 -g -fopenmp " PROGRAMS "/solver.f90 -o solver", scratch_path("."))
          .status,
      0);
  EACH_SAMPLER (sampler) {
    Explained run = explained(*sampler, "%s", solver);
    assert_string_equal(text_at(run.program, "hotspots.0.function"), "relax");
    assert_line(run.program, "hotspots.0.at", "solver.f90", "relax");
    assert_line(array_named(run.program, "v"), "first_touch_at", "solver.f90", "fill");
    assert_line(array_named(run.program, "u"), "allocated_at", "solver.f90", "allocate");
    assert_contains(in_finding(&run, "serial-first-touch", "remedy"), "!$omp parallel do");
    if (sampler == samplers)
      assert_near(number_at(array_named(run.program, "high"), "bytes"), 2.0 * MIB, 0.01);

    run = explained(*sampler, "vectors");
    assert_string_equal(text_at(run.program, "hotspots.0.function"), "grid::Field::relax");
    assert_line(array_named(run.program, "values"), "allocated_at", "vectors.cpp", "resize");
    assert_line(array_named(run.program, "values"), "first_touch_at", "vectors.cpp", "resize");
    assert_contains(in_finding(&run, "serial-first-touch", "remedy"), "std::vector");

    run = explained(*sampler, "memory static 0.7");
    assert_line(array_named(run.program, "table"), "allocated_at", "memory.c", "table");
  }
}

TEST(false_sharing_is_told_from_its_look_alikes) {
  need_speed_and_two_cores();
  EACH_SAMPLER (sampler) {
    Explained run = explained(*sampler, "memory adjacent 1");
    assert_contains(in_finding(&run, "false-sharing", "evidence"), "line of counters");
    assert_contains(in_finding(&run, "false-sharing", "evidence"),
                    marked_line(PROGRAMS, "memory.c", "count").s);
    assert_null(finding_in(explained(*sampler, "memory padded 1").document, "false-sharing"));
    assert_null(finding_in(explained(*sampler, "memory one-counter 1").document, "false-sharing"));
  }
}

TEST(page_faults_end_with_the_remedy) {
  need_speed_and_two_cores();
  EACH_SAMPLER (sampler) {
    Explained run = explained(*sampler, "memory churn 1.5");
    assert_contains(in_finding(&run, "page-faults", "cause"),
                    marked_line(PROGRAMS, "memory.c", "temporary").s);
    Text fix = text("%s", in_finding(&run, "page-faults", "fix"));
    double faults = number_at(run.program, "page_faults");
    run = explained(*sampler, "env %s churn 1.5", fix.s);
    assert_null(finding_in(run.document, "page-faults"));
    assert_between(number_at(run.program, "page_faults"), 0, faults / 5);
    run = explained(*sampler, "memory churn-apart 1.5");
    fix = text("%s", in_finding(&run, "page-faults", "fix"));
    assert_null(
        finding_in(explained(*sampler, "env %s churn-apart 1.5", fix.s).document, "page-faults"));
    assert_null(finding_in(explained(*sampler, "memory reuse 1").document, "page-faults"));
  }
}

TEST(threads_that_are_asked_for_but_unused_leave_cores_idle) {
  need_speed_and_two_cores();
  EACH_SAMPLER (sampler) {
    Explained run = explained(*sampler, "env OMP_THREAD_LIMIT=1 steps 1 0 1200 0");
    assert_findings(&run, "idle-cores");
    run = explained(*sampler, "taskset -c %d env OMP_NUM_THREADS=1 steps 1 0 1200 0", first_cpu());
    assert_findings(&run, "");
  }
}

TEST(without_g_it_gives_functions_and_says_what_g_would_add) {
  need_speed_and_two_cores();
  const char *program = scratch_path("bare");
  assert_int_equal(shell("strip --strip-debug -o %s $(command -v memory)", program).status, 0);
  Explained run = explained("perf", "%s serial 0.7", program);
  assert_string_equal(text_at(run.program, "hotspots.0.function"), "triad");
  assert_true(json_is_null(field(run.program, "hotspots.0.at")));
  assert_contains(text_at(run.document,
                          text("unseen.%zu", json_array_size(field(run.document, "unseen")) - 1).s),
                  "-g");
}

TEST_MAIN(RUN(rows_from_one_line_are_one_array), RUN(code_that_threads_take_turns_at_is_serial),
          RUN(a_series_of_commands_is_no_team), RUN(the_shares_of_time_are_true),
          RUN(llvms_openmp_is_told_apart_too), RUN(a_threaded_blas_waits_by_yielding),
          RUN(ranks_are_seen_together_or_merged), RUN(a_serial_fill_is_named_with_its_lines),
          RUN(a_table_that_all_read_is_to_be_interleaved),
          RUN(each_language_gets_its_lines_and_its_remedy),
          RUN(false_sharing_is_told_from_its_look_alikes), RUN(page_faults_end_with_the_remedy),
          RUN(threads_that_are_asked_for_but_unused_leave_cores_idle),
          RUN(without_g_it_gives_functions_and_says_what_g_would_add))
