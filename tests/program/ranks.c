// numawhy-mpi under real launchers, on this host.
#include "tests/support/console.h"

#define SOLVE "run bicgstab --size 600 --threads 1 --pages small --time 0.01"

// The libraries are neither free of leaks nor built for ThreadSanitizer.
static void need(const char *program) {
#ifdef __SANITIZE_THREAD__
  skip();
#endif
  setenv("ASAN_OPTIONS", "detect_leaks=0", 1);
  if (shell("command -v %s", program).status) skip();
}

static json_t *result_of(const char *command) {
  return field(shell_json(0, "%s --format json", command), "results.0");
}

static void assert_same_charge(const char *launcher, const char *program, const char *flags,
                               const int *counts) {
  json_t *alone = result_of(text("numawhy " SOLVE " %s --gpu off", flags).s);
  double charge = number_at(alone, "solver.charge"), bytes = number_at(alone, "matrix.bytes");
  for (; *counts; counts++) {
    json_t *result =
        result_of(text("%s -n %d %s " SOLVE " %s", launcher, *counts, program, flags).s);
    assert_near(number_at(result, "solver.charge"), charge, 1e-5);
    if (*counts == 1) continue;
    double held = 0;
    for (int rank = 0; rank < *counts; rank++)
      held += number_at(result, text("ranks.%d.bytes", rank).s);
    assert_true(held == bytes && number_at(result, "matrix.bytes") == bytes);
  }
}

TEST(any_count_of_ranks_gives_the_same_charge) {
  need("numawhy-mpi");
  assert_same_charge(OPEN_MPI " --mca btl vader,self", "numawhy-mpi", "",
                     (int[]){1, 2, 3, 4, 7, 0});
  assert_same_charge(OPEN_MPI " --mca pml ob1 --mca btl tcp,self --mca btl_tcp_if_include lo",
                     "numawhy-mpi", "", (int[]){1, 2, 3, 4, 7, 0});
  assert_same_charge(OPEN_MPI, "numawhy-mpi", "--mesh plate --size 2 --chunk 3",
                     (int[]){7, 0}); // one leaf
  assert_same_charge(OPEN_MPI, "numawhy-mpi",
                     "--mesh cube --threads 3 --schedule dynamic --sort rows --type f32",
                     (int[]){3, 0});
  assert_same_charge(OPEN_MPI, "numawhy-mpi", "--type packed", (int[]){3, 0});
}

TEST(so_does_mpich) {
  too_long_for_quick_tests();
  need("numawhy-mpich");
  assert_same_charge("mpiexec.mpich", "numawhy-mpich", "", (int[]){1, 2, 3, 4, 7, 0});
}

TEST(and_so_do_emulated_gpus) {
  need("numawhy-mpi-emulated");
  assert_same_charge(OPEN_MPI, "numawhy-mpi-emulated", "--size 300 --gpu resident --device all",
                     (int[]){2, 0});
  assert_same_charge(OPEN_MPI, "numawhy-mpi-emulated", "--mesh plate --size 2 --gpu copy",
                     (int[]){2, 0});
  json_t *result =
      result_of(OPEN_MPI " -n 3 numawhy-mpi-emulated run axpy --size 99 --gpu copy --time 0.01");
  for (int rank = 0; rank < 3; rank++)
    assert_string_equal(text_at(result, text("ranks.%d.gpu", rank).s), rank == 1 ? "1" : "0");
  assert_true(number_at(result, "gbs") > 0 && json_is_null(field(result, "model")));
  assert_contains(text_at(result, "why"), "On rank 0: Starting a kernel or a copy");
  assert_contains(text_at(result, "warnings.0"), "share the GPU at 0000:e0:00.0");
  // As with a CUDA-aware MPI, whose buffers a reset would destroy. The ranks differ in their cards,
  // their pieces, and the order of their blocks.
#define ON_GPUS " numawhy-mpi-emulated " SOLVE " --size 300 --gpu copy --format json"
  result =
      result_of("EMULATED_FAILURE=shared-context " OPEN_MPI " -n 1" ON_GPUS
                " --device all : -n 1 env EMULATED_REVERSE=1" ON_GPUS " --host-memory pageable");
  assert_true(json_is_true(field(result, "verified")) &&
              number_at(result, "ranks.1.seconds.mpi") > 0);
}

TEST(no_rank_of_four_stores_much_more_than_a_quarter) {
  too_long_for_quick_tests();
  need("numawhy-mpi");
  if (!getenv("NUMAWHY_OPTIMISED")) skip();
  json_t *result = result_of(text(OPEN_MPI " -n 4 numawhy-mpi run gemv --time 0.01 --mesh %s",
                                  corpus_path("meshes/input_216h.pbf"))
                                 .s);
  for (int rank = 0; rank < 4; rank++)
    assert_between(number_at(result, text("ranks.%d.bytes", rank).s) /
                       number_at(result, "matrix.bytes"),
                   0.2, 0.3);
}

TEST(unbound_ranks_divide_the_cpus_and_a_collision_is_found) {
  need("numawhy-mpi");
  if (idset_count(&this_machine()->usable) < 2) skip();
  json_t *result =
      result_of(OPEN_MPI " -n 2 numawhy-mpi run gemm --size 64 --threads 1 --time 0.1");
  assert_string_not_equal(text_at(result, "ranks.0.cpus"), text_at(result, "ranks.1.cpus"));
  assert_int_equal(json_array_size(field(result, "findings")), 0);
  Outcome outcome = shell(OPEN_MPI " -n 2 numawhy-mpi run axpy --size 1MiB --time 0.1 --pin %d",
                          idset_next(&this_machine()->usable, -1));
  assert_contains(outcome.err, "FAULT shared-cpu");
  assert_contains(outcome.out, "2 threads of 2 processes share CPU");
}

TEST(a_recording_has_a_row_for_each_rank) {
  need("numawhy-mpi");
  const char *path = scratch_path("job.jsonl");
  assert_contains(shell(OPEN_MPI " -n 3 numawhy-mpi " SOLVE " --record %s", path).out, "imbalance");
  Console *console = console_open(80, 24, "exec numawhy replay %s", path);
  console_expect(console, text("   2  %.10s", this_machine()->name).s);
  console_quit(console);
}

// The others have minutes of work before them, and `timeout` would give 124.
static void assert_job_ends(const char *launcher, const char *program, const char *before,
                            const char *after, const char *cause) {
  static const char job[] = "run gemv --size 30000 --impl plain --threads 1 --time 600";
  Outcome outcome = shell("timeout 60 %s -n 1 %s %s : -n 2 sh -c '%s exec %s %s %s'", launcher,
                          program, job, before, program, job, after);
  assert_int_equal(outcome.status, 2);
  const char *message = strstr(outcome.err, "numawhy: rank ");
  check(message && !strstr(message + 1, "numawhy: ") && message[strlen("numawhy: rank ")] != '0',
        "not one message:\n%s", outcome.err);
  assert_contains(message, cause);
}

TEST(one_rank_in_trouble_ends_the_job) {
  too_long_for_quick_tests();
  need("numawhy-mpi");
  assert_job_ends(OPEN_MPI, "numawhy-mpi", "", "--size auto --mesh absent.pbf",
                  "absent.pbf: No such file");
  assert_job_ends(OPEN_MPI, "numawhy-mpi", "", "--pin nowhere", "--pin nowhere");
  assert_job_ends(OPEN_MPI, "numawhy-mpi", "", "--size 5000000 --eps 1e-12", "of memory available");
  assert_job_ends(OPEN_MPI, "numawhy-mpi", "", "--tol 1e-4",
                  "it has tol 1e-4, but rank 0 has tol 1e-6");
  if (getenv("NUMAWHY_OPTIMISED"))
    assert_job_ends(OPEN_MPI, "numawhy-mpi", "ulimit -d 100000;", "", "under ulimit -d");
  need("numawhy-mpich");
  assert_job_ends("mpiexec.mpich", "numawhy-mpich", "", "--pin nowhere", "--pin nowhere");
}

TEST(ranks_may_differ_in_what_is_not_the_problem) {
  need("numawhy-mpi");
  static const char rank[] = "-n 1 numawhy-mpi " SOLVE;
  assert_int_equal(shell("timeout 60 " OPEN_MPI
                         " %s --sweep isa=auto,portable : %s --sweep isa=auto,auto",
                         rank, rank)
                       .status,
                   0);
  assert_contains(shell("timeout 60 " OPEN_MPI " %s : %s --version", rank, rank).out, "numawhy 0.");
}

TEST(a_solve_that_fails_is_reported_once) {
  need("numawhy-mpi");
  Outcome outcome = shell(OPEN_MPI " -n 2 numawhy-mpi " SOLVE " --max-iterations 1");
  assert_int_equal(outcome.status, 1);
  assert_contains(outcome.out, "did not converge");
}

TEST(the_plain_program_has_no_mpi) {
  assert_lacks(shell("ldd \"$(command -v numawhy)\"").out, "libmpi");
}

TEST_MAIN(RUN(any_count_of_ranks_gives_the_same_charge), RUN(so_does_mpich),
          RUN(and_so_do_emulated_gpus), RUN(no_rank_of_four_stores_much_more_than_a_quarter),
          RUN(unbound_ranks_divide_the_cpus_and_a_collision_is_found),
          RUN(a_recording_has_a_row_for_each_rank), RUN(one_rank_in_trouble_ends_the_job),
          RUN(ranks_may_differ_in_what_is_not_the_problem),
          RUN(a_solve_that_fails_is_reported_once), RUN(the_plain_program_has_no_mpi))
