// Faults that two CPUs can show, each made for real and then mended by the line that is printed.
#include "tests/support/console.h"
#include "tests/support/patient.h"

#include <signal.h>

static json_t *expect_cause(int pid, const char *cause) {
  json_t *finding = expect_finding(pid, "shared-cpu", "fault");
  assert_contains(text_at(finding, "cause"), cause);
  return finding;
}

TEST(taskset_stacks_a_team) {
  int job = start_job("OMP_NUM_THREADS=2 taskset -c $A omp_victim");
  json_t *finding = expect_cause(job, "taskset");
  assert_contains(text_at(finding, "evidence"), text("2 threads share CPU %d", first_cpu()).s);
  assert_true(number_at(finding, "pids.0") == job);
  apply_fix(finding);
  expect_health(job, 2);
}

TEST(two_jobs_collide) {
  int other = start_job("victim busy@$A"), job = start_job("victim busy@$A");
  json_t *finding = expect_cause(job, "Different processes");
  assert_true(number_at(finding, "pids.1") == other);
  assert_lacks(text_at(finding, "fix"), text(" %d", other).s);
  apply_fix(finding);
  expect_health(job, 1);
}

TEST(mpirun_binds_a_threaded_rank_to_one_core) {
  json_t *finding =
      expect_cause(start_job("OMP_NUM_THREADS=2 mpirun -n 1 --bind-to hwthread omp_victim"),
                   "mpirun (Open MPI) bound");
  assert_string_equal(text_at(finding, "fix"),
                      "OMP_NUM_THREADS=2 mpirun -n 1 --map-by slot:PE=2 --bind-to core omp_victim");
  expect_health(restart_with_fix(finding, "", ""), 2);
}

TEST(unbound_ranks_each_take_the_first_place) {
  too_long_for_quick_tests();
  static const char binding[] = "OMP_NUM_THREADS=1 OMP_PROC_BIND=true OMP_PLACES=threads";
  expect_cause(
      start_job("%s mpirun -n 2 --bind-to none timeout --foreground 60 omp_victim", binding),
      "started unbound");
  end_jobs(NULL);
  json_t *finding = expect_cause(start_job("%s mpirun -n 2 --bind-to none omp_victim", binding),
                                 "started unbound");
  expect_health(restart_with_fix(finding, binding, ""), 2);
}

TEST(openmp_is_told_to_stack_a_team) {
  static const char binding[] = "OMP_NUM_THREADS=2 GOMP_CPU_AFFINITY=$B";
  json_t *finding = expect_cause(start_job("%s omp_victim", binding), "GOMP_CPU_AFFINITY");
  expect_health(restart_with_fix(finding, binding, ""), 2);
}

TEST(a_driver_passes_on_its_narrowed_mask) {
  static const char binding[] = "OMP_PROC_BIND=true OMP_PLACES=threads";
  json_t *finding = expect_cause(start_job("%s omp_victim victim busy busy", binding), "inherited");
  expect_health(restart_with_fix(finding, binding, "victim busy busy"), 2);
}

// likwid-pin passes no signal on.
static void end_under_likwid(int launcher) {
  size_t index;
  json_t *process,
      *document = json_loads(shell("numawhy doctor --from %s --format json", last_recording()).out,
                             0, NULL);
  json_array_foreach (field(document, "processes"), index, process)
    if (json_is_true(field(process, "target")) && !strcmp(text_at(process, "name"), "victim"))
      kill((int)number_at(process, "pid"), SIGTERM);
  json_decref(document);
  await_exit(launcher);
}

TEST(a_helper_takes_one_of_likwids_slots) {
  too_long_for_quick_tests();
  if (shell("command -v likwid-pin").status) skip();
  static const char job[] = "busy sleep busy seconds=60 >/dev/null 2>&1";
  int pid = start_job("likwid-pin -q -c $A,$B victim %s", job);
  json_t *finding = expect_cause(pid, "likwid-pin");
  assert_contains(text_at(finding, "fix"), "likwid-pin -s 0x5 -c "); // its timer sleeps too
  Text fix = text("%s", text_at(finding, "fix"));
  end_under_likwid(pid);
  expect_health(pid = start_job("%s %s", fix.s, job), 2);
  end_under_likwid(pid);
}

TEST(a_thread_is_repinned_while_it_runs) {
  int job = start_job("victim busy@$B busy@$A");
  Console *console = console_open(240, 50, "exec numawhy watch %d", job);
  console_expect(console, "2 of 2 threads busy");
  assert_int_equal(shell("taskset -cp %d %d", first_cpu(), job).status, 0);
  console_expect(console, text("changed from %d to %d", second_cpu(), first_cpu()).s);
  console_expect(console, "taskset -acp");
  console_read_for(console, 0.5);
  const char *shown = strstr(console->screen, "taskset -acp");
  Text fix = text("%.*s ", (int)strspn(shown, "taskecp -,0123456789"), shown);
  assert_contains(fix.s, text(" %d ", job).s);
  assert_int_equal(shell("%s", fix.s).status, 0);
  console_expect(console, "✓ no fault");
  console_quit(console);
}

TEST(a_noisy_neighbour_is_only_a_note) {
  start_job("victim busy");
  expect_finding(start_job("victim busy@$A busy@$B"), "other-load", "note");
}

TEST_MAIN(RUN_JOBS(taskset_stacks_a_team), RUN_JOBS(two_jobs_collide),
          RUN_JOBS(mpirun_binds_a_threaded_rank_to_one_core),
          RUN_JOBS(unbound_ranks_each_take_the_first_place),
          RUN_JOBS(openmp_is_told_to_stack_a_team), RUN_JOBS(a_driver_passes_on_its_narrowed_mask),
          RUN_JOBS(a_helper_takes_one_of_likwids_slots),
          RUN_JOBS(a_thread_is_repinned_while_it_runs), RUN_JOBS(a_noisy_neighbour_is_only_a_note))
