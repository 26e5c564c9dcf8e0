// Other people's BLAS libraries: their names, their threads, and where they are taken from.
#include "tests/support/process.h"

#define AXPY "numawhy run axpy --impl blas --size 1000 --time 0.01 --format json"

static const char *build(const char *name, const char *prefix, const char *suffix,
                         const char *flags) {
  const char *path = scratch_path(name);
  Outcome built =
      shell("cc -shared -fPIC -D_GNU_SOURCE -DPREFIX=%s -DSUFFIX=%s -o %s " SOURCE_DIRECTORY
            "/tests/fixtures/unruly_blas.c %s",
            prefix, suffix, path, flags);
  check(!built.status, "%s", built.err);
  return path;
}

static const char *unruly(void) {
  static const char *path;
  if (!path) path = build("here/libopenblas.so.0", "", "", "");
  return path;
}

TEST(the_workers_keep_their_pins) {
  json_t *result = field(shell_json(0, AXPY " --threads 2 --blas %s", unruly()), "results.0");
  for (int i = 0; i < 2; i++)
    assert_string_equal(text_at(result, text("workers.%d.allowed", i).s),
                        text("%.0f", number_at(result, text("workers.%d.cpu", i).s)).s);
}

TEST(the_users_thread_settings_do_not_reach_it) {
  Outcome outcome = shell("for name in OMP_PLACES OMP_PROC_BIND OMP_NUM_THREADS GOMP_CPU_AFFINITY "
                          "KMP_AFFINITY KMP_HW_SUBSET MKL_DOMAIN_NUM_THREADS MKL_NUM_THREADS "
                          "OPENBLAS_NUM_THREADS BLIS_IC_NT BLIS_NT OPENBLAS_CORETYPE; do "
                          "export $name=unruly; done; " AXPY " --blas %s",
                          unruly());
  assert_int_equal(outcome.status, 0);
  assert_string_equal(outcome.err, "steered by OPENBLAS_CORETYPE=unruly\n");
}

TEST(more_callers_than_it_was_built_for_are_refused) {
  static const char *const builds[][3] = {
      {"0.3.21 Zen MAX_THREADS=30", "", "at most 60 calling threads"},
      {"0.3.21 USE_OPENMP Zen MAX_THREADS=30", "", "at most 59 calling threads"},
      {"0.3.30 Zen MAX_THREADS=8", "", "at most 49 calling threads"},
      {"0.3.21 Zen SINGLE_THREADED", "-DLOCKING", "at most 50 calling threads"},
      {"0.3.21 Zen SINGLE_THREADED", "", "at most 1 calling thread"}};
  for (int i = 0; i < COUNT_OF(builds); i++) {
    Text flags = text("-DBUILD='\"OpenBLAS %s\"' %s", builds[i][0], builds[i][1]);
    assert_refused(builds[i][2], "numawhy run gemm --impl blas --size 64 --threads 61 --blas %s",
                   build("limited.so", "", "", flags.s));
  }
  shell_json(0, AXPY " --threads 61 --blas %s", unruly()); // which needs none of its buffers
}

TEST(threads_auto_stays_within_what_it_can_serve) {
  if (plan_auto_threads(this_machine(), NULL) < 2) skip();
  const char *serial = build("serial.so", "", "", "-DBUILD='\"OpenBLAS 0.3.21 SINGLE_THREADED\"'");
  Outcome outcome = shell("numawhy run gemm --impl blas --size 64 --time 0.01 --blas %s", serial);
  assert_in_range(outcome.status, 0, 1); // its gemm is no real one
  assert_contains(outcome.out, "so the default number of threads is 1.");
}

TEST(what_is_no_library_is_named_once) {
  assert_refused("--blas /tmp: not a regular file", AXPY " --blas /tmp");
  const char *path = scratch_file("text.so", "hello");
  assert_refused(text("--blas %s: ", path).s, AXPY " --blas %s", path);
}

TEST(numpys_copy_is_recognised) {
  const char *beside = build("numpy.libs/libbeside.so", "other_", "", "-Wl,-soname,libbeside.so"),
             *path = build("numpy.libs/libscipy_openblas64_.so", "scipy_", "64_",
                           text("-Wl,--no-as-needed %s", beside).s);
  assert_string_equal(text_at(shell_json(0, AXPY " --blas %s", path), "results.0.knobs.blas"),
                      path);
  assert_refused("at most 60 calling", "numawhy run gemv --impl blas --threads 61 --blas %s", path);
  assert_refused("not a BLAS library", AXPY " --blas %s", beside);
}

TEST(none_is_taken_from_the_working_directory) {
  const char *planted = unruly();
  Text here = text("cd %s && export LD_LIBRARY_PATH=/nowhere:", scratch_path("here"));
  Outcome outcome = shell("%s; SIGN=unruly " AXPY, here.s);
  assert_int_equal(outcome.status, 0);
  assert_lacks(outcome.err, "steered");
  assert_int_equal(shell("cp %s %s", planted, scratch_path("here/libmine.so")).status, 0);
  assert_refused("write ./libmine.so", "%s; " AXPY " --blas libmine.so", here.s);
  shell_json(0, "%s; " AXPY " --blas ./libmine.so", here.s);
}

TEST_MAIN(RUN(the_workers_keep_their_pins), RUN(the_users_thread_settings_do_not_reach_it),
          RUN(more_callers_than_it_was_built_for_are_refused),
          RUN(threads_auto_stays_within_what_it_can_serve), RUN(what_is_no_library_is_named_once),
          RUN(numpys_copy_is_recognised), RUN(none_is_taken_from_the_working_directory))
