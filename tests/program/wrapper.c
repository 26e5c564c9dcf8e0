// doctor -- COMMAND costs the command nothing: not its run, its status or a signal.
#include "engine/observe/targets.h"
#include "tests/support/console.h"
#include "tests/support/patient.h"

#include <signal.h>
#include <sys/wait.h>

static void await_success(const char *command) {
  assert_int_equal(shell("until %s; do sleep 0.02; done", command).status, 0);
}

TEST(the_command_runs_whatever_becomes_of_the_doctor) {
  static const struct {
    const char *before, *options, *said;
  } troubles[] = {{"", "--record precious", "precious: it already exists"},
                  {"", "--out precious", "The report goes to stderr instead\nnumawhy doctor"},
                  {"", "--record absent/r", "absent/r: No such file"},
                  {"", "--record /dev/full --force", "No space left"},
                  {"", "--out /dev/full --force --format csv", "No space left"},
                  {"mkfifo pipe;", "--out pipe --force", "nothing reads from it"},
                  {"ulimit -f 0;", "--out large", "File too large"},
                  {"", "--out %x", "must be followed by"},
                  {"", "--theme absent", "The report has the default theme"},
                  {"export HWLOC_COMPONENTS=stop;", "", "The command runs without the doctor"},
                  {"ulimit -n 6;", "", "the command runs without the doctor: Too many open files"}};
  const char *precious = scratch_file("troubles/precious", "mine");
  for (int i = 0; i < COUNT_OF(troubles); i++) {
    Outcome outcome =
        shell("cd %s; ( (%s exec numawhy doctor %s -- sh -c 'exit 7'); echo status $?) "
              "2>&1 | cat",
              scratch_path("troubles"), troubles[i].before, troubles[i].options);
    assert_contains(outcome.out, troubles[i].said);
    assert_contains(outcome.out, "status 7");
  }
  assert_string_equal(shell("cat %s", precious).out, "mine");
  assert_int_equal(shell("numawhy doctor -- sh -c 'echo 2>/dev/null || exit 7' <&- >&-").status, 7);
  assert_int_equal(shell("numawhy doctor -- sh -c 'exit 7' <&- >&- 2>&-").status, 7);
}

TEST(a_topology_that_is_meant_for_the_command_stays_with_it) {
  Outcome outcome = shell("HWLOC_XMLFILE=/absent numawhy doctor -- sh -c 'echo $HWLOC_XMLFILE'");
  assert_string_equal(outcome.out, "/absent\n");
  assert_contains(outcome.err, "numawhy doctor: ");
}

TEST(file_names_tell_jobs_and_steps_apart) {
  Outcome outcome = shell("cd %s; SLURM_JOB_ID=47/11 SLURM_STEP_ID=2 SLURM_PROCID=5 numawhy doctor "
                          "--out %%j-%%s-%%r-%%%% -- true; ls",
                          scratch_path("names/"));
  assert_string_equal(outcome.out, "47_11-2-5-%\n");
}

// The program, the two witnesses and the helper, in the order of their births.
enum { PROGRAM, CHILDREN = 4 };

static void await_children(int doctor, int *children) {
  Text list = text("/proc/%d/task/%d/children", doctor, doctor);
  await_success(text("[ $(wc -w <%s) = %d ]", list.s, CHILDREN).s);
  char *rest = (char *)shell("cat %s", list.s).out;
  for (int i = 0; i < CHILDREN; i++) children[i] = (int)strtol(rest, &rest, 10);
}

typedef struct {
  int doctor, children[CHILDREN];
  Text expected;
} Listener;

static Listener start_listener(const char *argument) {
  Listener listener = {.doctor = start_job("numawhy doctor -- listener %s >%s 2>%s", argument,
                                           scratch_path("heard"), scratch_path("said"))};
  await_children(listener.doctor, listener.children);
  return listener;
}

static void expect_signal(Listener *listener, int number) {
  text_add(&listener->expected, "%d ", number);
  await_success(
      text("[ $(wc -c <%s) -ge %zu ]", scratch_path("heard"), strlen(listener->expected.s)).s);
}

// Signals are relayed in their order, so a second copy of any would come before the last.
static void expect_no_more(Listener *listener) {
  kill(listener->doctor, SIGRTMAX);
  assert_int_equal(await_exit(listener->doctor), 7);
  assert_string_equal(shell("cat %s", scratch_path("heard")).out, listener->expected.s);
}

// The doctor is held meanwhile, so that it cannot matter how long we take.
static void signal_each(Listener *listener, int number) {
  kill(listener->doctor, SIGSTOP);
  waitpid(listener->doctor, NULL, WUNTRACED);
  kill(listener->doctor, number);
  for (int i = 0; i < CHILDREN; i++) kill(listener->children[i], number);
  expect_signal(listener, number);
  kill(listener->doctor, SIGCONT);
  expect_signal(listener, SIGCONT);
}

TEST(each_signal_arrives_once) {
  Listener listener = start_listener("");
  const int numbers[] = {SIGHUP,  SIGINT,  SIGQUIT, SIGABRT, SIGSEGV,  SIGUSR1, SIGPIPE,
                         SIGTERM, SIGTSTP, SIGXFSZ, SIGPROF, SIGWINCH, SIGRTMIN};
  for (int i = 0; i < COUNT_OF(numbers); i++) kill(listener.doctor, numbers[i]);
  await_success(text("[ $(wc -w <%s) = %d ]", scratch_path("heard"), COUNT_OF(numbers)).s);
  listener.expected = text("%s", shell("cat %s", scratch_path("heard")).out);
  for (int i = 0; i < COUNT_OF(numbers); i++) {
    assert_contains(text(" %s", listener.expected.s).s, text(" %d ", numbers[i]).s);
    kill(-listener.doctor, numbers[i]);
    expect_signal(&listener, numbers[i]);
  }
  signal_each(&listener, SIGUSR2);
  expect_no_more(&listener);
  assert_contains(shell("cat %s", scratch_path("said")).out, "numawhy doctor: ");
}

TEST(a_command_in_a_group_of_its_own_gets_each_signal_once) {
  Listener listener = start_listener("apart");
  kill(-listener.doctor, SIGINT);
  expect_signal(&listener, SIGINT);
  signal_each(&listener, SIGUSR1);
  expect_no_more(&listener);
}

TEST(the_command_outlives_the_doctors_helpers) {
  Listener listener = start_listener("");
  for (int i = PROGRAM + 1; i < CHILDREN; i++) kill(listener.children[i], SIGKILL);
  kill(listener.doctor, SIGTERM);
  expect_signal(&listener, SIGTERM);
  expect_no_more(&listener);
  assert_contains(shell("cat %s", scratch_path("said")).out,
                  "no report, since the doctor was ended");
}

TEST(a_shell_can_stop_and_resume_the_command) {
  Console *console = console_open(100, 30, "PS1='ready ' exec bash --norc +o history");
  console_expect(console, "ready");
  console_type(console, "numawhy doctor -- sh -c 'echo $((6*7)); read word; exit $word'\r");
  console_expect(console, "42");
  console_type(console, "\032");
  console_expect(console, "Stopped");
  console_type(console, "fg; exit\n7\n");
  assert_int_equal(console_close(console), 7);
}

// Rank 1 has no doctor. Rank 2's starts once rank 0's is at work.
TEST(one_doctor_looks_at_all_ranks_and_the_next_takes_over) {
  scratch_file("turns/rank",
               "victim sleep &\n"
               "until [ -e end-$OMPI_COMM_WORLD_RANK ]; do sleep 0.1; done; kill $!\n");
  scratch_file("turns/doctor", "exec numawhy doctor --force --record run.jsonl -- sh rank\n");
  scratch_file("turns/run-from-rank-2.jsonl", "of an earlier run");
  assert_int_equal(chdir(scratch_path("turns")), 0);
  int mpirun =
      start_job(OPEN_MPI " -n 1 sh doctor : -n 1 sh rank : -n 1 sh -c 'until [ -s run.jsonl "
                         "]; do sleep 0.1; done; sh doctor' 2>said");
  await_success("[ $(grep -o 'WORLD_RANK=[0-9]' run.jsonl | sort -u | wc -l) = 3 ]");
  await_success(
      text("[ $(grep -c '@numawhy [0-9]* [0-9]* %d ' /proc/net/unix) = 2 ]", mpirun).s); // it waits
  assert_string_equal(shell("ls *.jsonl").out, "run.jsonl\n");
  assert_lacks(shell("cat run.jsonl").out, HELPER_PROCESS);
  shell("touch end-0");
  await_success("grep -q WORLD_RANK=1 run-from-rank-2.jsonl");
  shell("touch end-1 end-2");
  assert_int_equal(await_exit(mpirun), 0);
}

TEST_MAIN(RUN(the_command_runs_whatever_becomes_of_the_doctor),
          RUN(a_topology_that_is_meant_for_the_command_stays_with_it),
          RUN(file_names_tell_jobs_and_steps_apart), RUN_JOBS(each_signal_arrives_once),
          RUN_JOBS(a_command_in_a_group_of_its_own_gets_each_signal_once),
          RUN_JOBS(the_command_outlives_the_doctors_helpers),
          RUN(a_shell_can_stop_and_resume_the_command),
          RUN_JOBS(one_doctor_looks_at_all_ranks_and_the_next_takes_over))
