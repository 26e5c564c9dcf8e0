// scripts/gpu-check on the emulated GPU: when all is well, and with each kind of trouble planted.
#include "tests/support/process.h"

#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

// Takes the environment and the arguments. With so short a time for each thread, small sizes reach
// the targets.
#define GPU_CHECK                                                                                  \
  "env PATH=.:$PATH NUMAWHY=planted EMULATED_THREAD_PS=600 %s " SOURCE_DIRECTORY                   \
  "/scripts/gpu-check --small --out report.json %s"

enum { WRONG = 1, COULD_NOT_RUN = 2, SLOW = 3 };

static json_t *report;

static void install(const char *name, const char *script) {
  assert_int_equal(chmod(scratch_file(name, text("#!/bin/sh\n%s\n", script).s), 0755), 0);
}

// `cases` are a shell's, on the arguments. What matches none of them goes to the emulation.
static void plant(const char *cases) {
  install("planted", text("case \"$*\" in %s esac; exec numawhy-emulated \"$@\"", cases).s);
}

static void begin(void) {
  if (!getenv("NUMAWHY_OPTIMISED") || !thorough()) skip();
  assert_int_equal(chdir(scratch_path("")), 0);
  remove("report.json");
  plant("");
}

// The last run in the report.
static json_t *read_report(void) {
  json_error_t error;
  json_decref(report);
  report = json_load_file("report.json", JSON_REJECT_DUPLICATES, &error);
  check(report, "the report is no JSON: %s, in line %d", error.text, error.line);
  json_t *runs = field(report, "runs");
  return json_array_get(runs, json_array_size(runs) - 1);
}

static json_t *visit(int status, const char *environment, const char *arguments) {
  Outcome outcome = shell(GPU_CHECK, environment, arguments);
  check(outcome.status == status && !*outcome.err, "status %d:\n%s%s", outcome.status, outcome.out,
        outcome.err);
  return read_report();
}

// The first step or figure whose name begins so.
static json_t *named(json_t *run, const char *list, const char *name) {
  size_t index;
  json_t *entry;
  json_array_foreach (field(run, list), index, entry)
    if (!strncmp(text_at(entry, "name"), name, strlen(name))) return entry;
  check(false, "the report has no '%s'", name);
  return NULL;
}

static void assert_step(json_t *run, const char *name, const char *verdict, const char *reason) {
  json_t *step = named(run, "steps", name);
  assert_string_equal(text_at(step, "verdict"), verdict);
  if (reason) assert_contains(text_at(step, "reason"), reason);
}

static void assert_all_ok(json_t *run, const char *part) {
  size_t index, count = 0;
  json_t *step;
  json_array_foreach (field(run, "steps"), index, step) {
    if (strcmp(text_at(step, "part"), part) != 0) continue;
    assert_string_equal(text_at(step, "verdict"), "ok");
    count++;
  }
  check(count, "the part %s has no steps", part);
}

TEST(every_part_passes_and_is_in_the_report) {
  begin();
  if (shell("command -v numawhy-mpi-emulated && command -v mpirun.openmpi").status) skip();
  install("compute-sanitizer", "[ $1 = --version ] && exec echo 2099.1\n"
                               "while [ $1 != ./planted ]; do shift; done; exec \"$@\"");
  install("nvidia-smi",
          "case $1 in --query) echo 'Driver \"580\"';; *) echo '2099, 1980 MHz'; esac");
  // A real calibration takes as long as all the rest, and program.c has one.
  if (!soaking())
    plant("calibrate*) mkdir $XDG_CACHE_HOME; printf '{\\n  \"gpu_gbs\": 100.0\\n}\\n'; exit;;");
  json_t *run = visit(0,
                      "XDG_CACHE_HOME=$PWD/cache MPIEXEC=mpirun.openmpi "
                      "NUMAWHY_MPI=$(command -v numawhy-mpi-emulated)",
                      "");
  static const char *const parts[] = {"results", "speed",     "sanitizer", "explorer", "nvml",
                                      "mpi",     "calibrate", "lessons",   "cores"};
  for (int i = 0; i < COUNT_OF(parts); i++) assert_all_ok(run, parts[i]);
  assert_true(json_is_true(field(run, "finished")) && json_is_true(field(run, "small")));
  assert_int_not_equal(access("cache", F_OK), 0);
  assert_string_equal(text_at(run, "source"), "emulated");
  assert_string_equal(text_at(run, "facts.gpus"), "Driver \"580\"");
  assert_contains(text_at(run, "facts.numawhy"), "GPU: emulated");
  assert_contains(text_at(run, "clocks"), "1980 MHz");
  assert_contains(text_at(named(run, "steps", "synccheck of gemv"), "command"), "--tool synccheck");

  json_t *product = field(named(run, "steps", "fused gemv"), "result.results.0"),
         *solver = named(run, "figures", "the solver's time");
  double gbs = number_at(product, "gbs"),
         solve = number_at(named(run, "steps", "the solver"), "result.results.0.gbs");
  assert_near(number_at(solver, "value"), 1 - solve / gbs, 1e-3);
  assert_string_equal(text_at(solver, "source"), "emulated");
  assert_near(number_at(named(run, "figures", "fused gemv f64"), "value"),
              gbs / number_at(product, "offload.limits.gbs"), 1e-3);
}

TEST(a_wrong_result_outranks_all_and_the_rest_still_runs) {
  begin();
  plant("*' gemm '*) set -- run axpy --size 9 --impl blas --blas $WRONG_BLAS --format json;; "
        "*stencil*) kill -ABRT $$;; *spmv*) set -- run spmv --size 0;;");
  json_t *run = visit(WRONG, "", "cores");
  assert_step(run, "gemm", "wrong", NULL);
  assert_step(run, "stencil", "wrong", "134");
  assert_step(run, "spmv", "could-not-run", "--size");
  assert_step(run, "sharing", "ok", NULL);
  assert_step(visit(WRONG, "EMULATED_LAUNCHES=0", "explorer"), "the key g", "wrong", "error 700");
  plant("axpy*) kill -KILL $$;;");
  assert_step(visit(WRONG, "", "explorer"), "the key g", "wrong", "ended by itself");
  assert_int_equal(json_array_size(field(report, "runs")), 3);
}

TEST(slow_is_not_wrong) {
  begin();
  plant("*' bicgstab '*) export EMULATED_THREAD_PS=200000;;");
  json_t *run = visit(SLOW, "EMULATED_THREAD_PS=90000", "speed mpi");
  assert_all_ok(run, "speed");
  static const char *const targets[] = {"axpy f64", "gemm f64", "fused gemv f64", "the solver"};
  for (int i = 0; i < COUNT_OF(targets); i++)
    assert_string_equal(text_at(named(run, "figures", targets[i]), "verdict"), "slow");
  plant("*' spmv '*) exit 124;;"); // as `timeout` does
  assert_step(visit(SLOW, "", "cores"), "spmv", "slow", "it hangs");
  plant("lesson?offload*) numawhy \"$@\" | sed 's/: \"holds\"/: \"fails\"/'; exit 1;;");
  assert_step(visit(SLOW, "", "lessons"), "offload", "slow", "does not hold");
}

TEST(without_a_gpu_the_cpus_parts_still_run) {
  begin();
  json_t *run = visit(COULD_NOT_RUN, "EMULATED_FAILURE=no-driver", "results speed cores");
  assert_step(run, "the GPU", "could-not-run", "no NVIDIA driver");
  assert_all_ok(run, "cores");
  assert_int_equal(json_array_size(field(run, "steps")), 3 + 8);
  run = visit(COULD_NOT_RUN, "LD_LIBRARY_PATH= MPIEXEC=false NUMAWHY_MPI=planted", "nvml mpi");
  assert_step(run, "name and memory", "could-not-run", "NVML");
  assert_step(run, "bicgstab on the CPUs", "could-not-run", "launcher");
}

TEST(a_sanitizer_that_cannot_attach_counts_once) {
  begin();
  install("compute-sanitizer", "[ $4 ] && echo '========= Error: Device not supported' >$4\n"
                               "echo 'CUDA error 999 (unknown error)' >&2; exit $2");
  json_t *run = visit(COULD_NOT_RUN, "", "sanitizer");
  assert_step(run, "attaching", "could-not-run", "Device not supported");
  assert_int_equal(json_array_size(field(run, "steps")), 2);
  install("compute-sanitizer",
          "[ $4 ] && echo '=========     at axpy() in axpy.cu:9' >$4; exit $2");
  run = visit(WRONG, "", "sanitizer");
  assert_step(run, "attaching", "wrong", NULL);
  assert_contains(text_at(named(run, "steps", "initcheck of gemm"), "output"), "axpy.cu:9");
}

TEST(a_visit_that_is_cut_short_leaves_its_report) {
  begin();
  plant("*' gemm '*) echo $$ >waiting; set -- \"$@\" --time 1000;;");
  int pid = spawn(GPU_CHECK, "", "cores >/dev/null");
  shell("until [ -s waiting ]; do sleep 0.01; done");
  assert_step(read_report(), "axpy", "ok", NULL);
  kill(pid, SIGTERM);
  assert_int_equal(await_exit(pid), COULD_NOT_RUN);
  json_t *run = read_report();
  assert_true(json_is_false(field(run, "finished")));
  assert_step(run, "gemm", "could-not-run", "interrupted");
  assert_int_not_equal(shell("kill -0 $(cat waiting)").status, 0);

  plant("*' axpy --sweep threads'*) set -- \"$@\" --time 1000;;");
  run = visit(COULD_NOT_RUN, "", "--seconds 2 cores");
  assert_step(run, "sharing", "could-not-run", "no time is left");
}

TEST(it_names_pack_and_spares_other_files) {
  begin();
  install("apt-get", "echo apt was called >&2");
  Outcome outcome = shell("cp -r " SOURCE_DIRECTORY "/scripts . && PATH=.:$PATH scripts/gpu-check");
  assert_int_equal(outcome.status, COULD_NOT_RUN);
  assert_contains(outcome.err, "--pack");
  assert_lacks(outcome.err, "apt was called");
  scratch_file("report.json", "mine");
  assert_refused("is no report", GPU_CHECK, "", "cores");
  assert_string_equal(shell("cat report.json").out, "mine");
}

TEST_MAIN(RUN(every_part_passes_and_is_in_the_report),
          RUN(a_wrong_result_outranks_all_and_the_rest_still_runs), RUN(slow_is_not_wrong),
          RUN(without_a_gpu_the_cpus_parts_still_run),
          RUN(a_sanitizer_that_cannot_attach_counts_once),
          RUN(a_visit_that_is_cut_short_leaves_its_report),
          RUN(it_names_pack_and_spares_other_files))
