// What was measured survives signals, closed pipes, full disks and refusals.
#include "tests/support/process.h"

#include "engine/base/file.h"

#include <signal.h>
#include <sys/resource.h>

#define TINY "numawhy run axpy --threads 1 --size 1000 --time 0.001"

static void work_in(const char *name) {
  assert_int_equal(chdir(scratch_path(text("%s/", name).s)), 0);
}

static bool exists(const char *path) { return !access(path, F_OK); }

// Lasts until the next call. Empty if there is no such file.
static const char *content_of(const char *path) {
  static char *content;
  free(content);
  content = file_read_text(path, GIB, &(Error){""});
  return content ? content : "";
}

static void await_recorded(const char *wanted) {
  for (double end = clock_now() + patience_seconds(); !strstr(content_of("r.jsonl"), wanted);
       pause_for(0.01))
    check(clock_now() < end, "%s is never recorded", wanted);
}

static int start_sweep(const char *launcher, const char *output) {
  unlink("r.jsonl");
  int pid = spawn("%s run axpy --threads 1 --time 0.02 --sweep size=1000,2000 --rounds 1000 "
                  "--format json --record r.jsonl >%s 2>said",
                  launcher, output);
  await_recorded("\"trial\":3");
  return pid;
}

static void assert_has_rates(const char *path, int count) {
  json_t *document = json_load_file(path, 0, NULL);
  check(document, "%s is not JSON:\n%s", path, content_of(path));
  assert_int_equal(json_array_size(field(document, "results")), count);
  for (int i = 0; i < count; i++) assert_true(number_at(document, text("results.%d.gbs", i).s) > 0);
  json_decref(document);
}

TEST(every_signal_to_end_leaves_the_results) {
  const struct {
    int number;
    const char *said;
  } cases[] = {{SIGHUP, "SIGHUP"},   {SIGINT, "SIGINT"},   {SIGQUIT, "SIGQUIT"},
               {SIGTERM, "SIGTERM"}, {SIGUSR1, "SIGUSR1"}, {SIGUSR2, "SIGUSR2"},
               {SIGXCPU, "SIGXCPU"}, {SIGALRM, "SIGALRM"}, {SIGRTMIN + 1, "a signal"}};
  work_in("signals");
  for (int i = 0; i < COUNT_OF(cases); i++) {
    signal(cases[i].number, SIG_DFL); // whatever we have inherited
    int pid = start_sweep("numawhy", "out");
    kill(pid, cases[i].number);
    assert_int_equal(await_exit(pid), 128 + cases[i].number);
    assert_has_rates("out", 2);
    assert_contains(content_of("said"), text("interrupted by %s: ", cases[i].said).s);
  }
}

TEST(nohup_is_respected) {
  work_in("nohup");
  int pid = start_sweep("nohup numawhy", "out");
  kill(pid, SIGHUP);
  kill(pid, SIGUSR2);
  assert_int_equal(await_exit(pid), 128 + SIGUSR2);
}

TEST(a_measurement_that_is_cut_short_is_kept_and_marked) {
  work_in("short");
  int pid = spawn("numawhy run axpy --threads 1 --size 1000 --time 8 --format json --record "
                  "r.jsonl >out 2>said");
  await_recorded("\"latest\":{\"gbs\"");
  kill(pid, SIGTERM);
  assert_int_equal(await_exit(pid), 128 + SIGTERM);
  assert_has_rates("out", 1);
  assert_contains(content_of("out"), "was interrupted");
}

// The kernel's own answer to this limit is SIGKILL.
TEST(ulimit_t_is_foreseen) {
  if (!getenv("NUMAWHY_OPTIMISED")) skip();
  work_in("cpu-time");
  Outcome outcome = shell("ulimit -t 1; numawhy run axpy --threads 1 --time 0.05 --sweep "
                          "size=1000,2000 --rounds 1000 --format json >out");
  assert_int_equal(outcome.status, 128 + SIGXCPU);
  assert_has_rates("out", 2);
}

TEST(results_that_cannot_be_printed_are_rescued) {
  work_in("rescue");
  assert_refused("No space left on device; the results are in numawhy-results.json",
                 TINY " --format json >/dev/full");
  assert_has_rates("numawhy-results.json", 1);
  assert_refused("Broken pipe; the results are in numawhy-results-2.json",
                 "mkfifo pipe; exec 3<>pipe 4>pipe 3<&-; " TINY " --format json >&4");
  assert_has_rates("numawhy-results-2.json", 1);
  assert_refused("numawhy-results-3.json", TINY " --format json --record r.jsonl >&-");
  assert_lacks(content_of("r.jsonl"), "\"results\"");

  Outcome limited =
      shell("(ulimit -f 1; " TINY " --format json >out; echo status $? >&2) 2>&1 | cat");
  assert_contains(limited.out, "\"gbs\": ");
  assert_contains(limited.out, "File too large; the results are above instead\nstatus 2");
  assert_false(exists("numawhy-results-4.json"));
}

TEST(a_reader_that_has_left_a_plan_is_no_error_to_speak_of) {
  work_in("reader");
  signal(SIGPIPE, SIG_DFL);
  Outcome outcome = shell("mkfifo pipe; exec 3<>pipe 4>pipe 3<&-; numawhy plan >&4");
  assert_int_equal(outcome.status, 128 + SIGPIPE);
  assert_string_equal(outcome.err, "");
}

TEST(a_recording_that_is_cut_short_takes_no_result_with_it) {
  work_in("recording");
  Outcome outcome =
      shell("(ulimit -f 4; " TINY " --rounds 9 --record r.jsonl; echo status $?) 2>&1 | cat");
  assert_contains(outcome.out, "measured and verified");
  assert_contains(outcome.out, "the recording is cut short: File too large\nstatus 2");
}

TEST(a_refusal_leaves_the_files_as_they_were) {
  static const struct {
    const char *command;
    int status;
  } cases[] = {{"run gemv --threads 1 --mesh absent.obj", 2},
               {"doctor --out /dev/null/report 1", 2},
               {"doctor --out report -- ./absent", 127}};
  work_in("refused");
  for (int i = 0; i < COUNT_OF(cases); i++) {
    int name = (int)strcspn(cases[i].command, " ");
    const char *rest = cases[i].command + name;
    assert_int_equal(shell("numawhy %.*s --record new %s", name, cases[i].command, rest).status,
                     cases[i].status);
    assert_false(exists("new") || exists("report"));
    scratch_file("refused/old", "mine");
    assert_int_equal(
        shell("numawhy %.*s --force --record old %s", name, cases[i].command, rest).status,
        cases[i].status);
    assert_string_equal(content_of("old"), "mine");
  }
  assert_int_equal(shell("seq 99999 >old; " TINY " --force --record old").status, 0);
  assert_string_equal(shell("grep -cv '^{' old; head -c 11 old").out, "0\n{\"format\":1");
}

TEST(a_lack_of_memory_is_named) {
  if (!getenv("NUMAWHY_OPTIMISED")) skip(); // a sanitizer cannot start under this limit
  work_in("memory");
  assert_refused("out of memory, under ulimit -v",
                 "{ head -1 " SOURCE_DIRECTORY
                 "/tests/formats/1/doctor.jsonl; printf '{\"time\":1,\"threads\":[%%s{}]}\\n' "
                 "$(yes {}, | head -150000 | tr -d '\\n'); } >r.jsonl; ulimit -v 100000; numawhy "
                 "doctor --from r.jsonl");
}

TEST(rank_0_prints_what_an_interrupted_job_has_measured) {
  if (shell("command -v numawhy-mpi mpirun.openmpi").status || !getenv("NUMAWHY_OPTIMISED")) skip();
  work_in("ranks");
  for (int rank = 0; rank < 2; rank++) {
    int launcher = start_sweep(
        OPEN_MPI " -n 2 sh -c 'echo $$ >pid-$OMPI_COMM_WORLD_RANK; exec numawhy-mpi \"$@\"' sh",
        "out");
    kill((int)strtol(content_of(text("pid-%d", rank).s), NULL, 10), SIGUSR1);
    assert_int_equal(await_exit(launcher), 128 + SIGUSR1);
    assert_has_rates("out", 2);
    assert_contains(content_of("said"), text("rank %d on ", rank).s);
  }
}

static double peak_bytes_of_sweep(int count) {
  Outcome outcome = shell("numawhy run axpy --threads 2 --pin stacked --size 8 --time 0.001 "
                          "--format json --sweep seed=$(seq -s, %d) | grep -c '\"verified\": true'",
                          count);
  assert_int_equal(strtol(outcome.out, NULL, 10), count);
  struct rusage usage;
  getrusage(RUSAGE_CHILDREN, &usage);
  return (double)usage.ru_maxrss * KIB;
}

// It runs first, since the peak is that of all children so far. Each result here has a finding.
TEST(a_result_takes_little_memory) {
  if (!getenv("NUMAWHY_OPTIMISED")) skip();
  double few = peak_bytes_of_sweep(1);
  assert_between((peak_bytes_of_sweep(101) - few) / 100, 0, 64 * KIB);
}

TEST_MAIN(RUN(a_result_takes_little_memory), RUN(every_signal_to_end_leaves_the_results),
          RUN(nohup_is_respected), RUN(a_measurement_that_is_cut_short_is_kept_and_marked),
          RUN(ulimit_t_is_foreseen), RUN(results_that_cannot_be_printed_are_rescued),
          RUN(a_reader_that_has_left_a_plan_is_no_error_to_speak_of),
          RUN(a_recording_that_is_cut_short_takes_no_result_with_it),
          RUN(a_refusal_leaves_the_files_as_they_were), RUN(a_lack_of_memory_is_named),
          RUN(rank_0_prints_what_an_interrupted_job_has_measured))
