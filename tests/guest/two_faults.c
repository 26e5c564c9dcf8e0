// In a kernel with two nodes of two cores with SMT: CPUs (0,1) (2,3) and (4,5) (6,7).
#include "tests/support/groups.h"
#include "tests/support/patient.h"

#include "engine/base/file.h"

#include <signal.h>

static void set_balancing(int on) {
  assert_int_equal(shell("echo %d >/proc/sys/kernel/numa_balancing", on).status, 0);
}

TEST(too_many_threads_for_the_allocation) {
  Text in_job = under("four", "0,2 >cpuset.cpus");
  json_t *finding =
      expect_finding(start_job("%s OMP_NUM_THREADS=3 MKL_NUM_THREADS=8 omp_victim", in_job.s),
                     "oversubscribed", "fault");
  assert_string_equal(text_at(finding, "fix"), "OMP_NUM_THREADS=2 MKL_NUM_THREADS=2 omp_victim");
  expect_health(restart_with_fix(finding, in_job.s, ""), 2);
}

TEST(a_quota_on_an_ancestor) {
  Text in_job = under("paid", "100000 100000 >cpu.max");
  json_t *finding =
      expect_finding(start_job("%s OMP_NUM_THREADS=3 omp_victim", in_job.s), "cpu-quota", "fault");
  expect_health(restart_with_fix(finding, in_job.s, ""), 1);
}

TEST(siblings_while_a_core_idles) {
  static const char binding[] = "OMP_NUM_THREADS=2 OMP_PROC_BIND=close OMP_PLACES=threads";
  json_t *finding = expect_finding(start_job("%s omp_victim", binding), "smt-siblings", "fault");
  assert_null(finding_in(expect_health(restart_with_fix(finding, "", ""), 2), "packed-domain"));
}

TEST(a_team_is_packed_into_one_node) {
  static const char binding[] = "OMP_NUM_THREADS=2 OMP_PROC_BIND=close OMP_PLACES=cores";
  json_t *finding =
      finding_in(expect_health(start_job("%s omp_victim", binding), 2), "packed-domain");
  check(finding, "two threads in one of two nodes are not noted");
  assert_null(
      finding_in(expect_health(restart_with_fix(finding, binding, ""), 2), "packed-domain"));
}

TEST(no_cpus_are_named_where_the_allocation_is_unknown) {
  json_t *finding = expect_finding(start_job("PBS_JOBID=1 sh -c 'env -i READY=$READY /opt/victim "
                                             "busy@0 busy@0 & trap \"kill $!\" TERM; wait'"),
                                   "shared-cpu", "fault");
  assert_true(json_is_false(field(finding, "fix_is_command")));
}

TEST(one_thread_filled_the_memory) {
  static const char job[] = "memory=80@0 busy@0 busy@4";
  set_balancing(0);
  // Or else the kernel may, at any moment, round several mappings up, and the job seems to grow.
  shell("echo 0 >/sys/kernel/mm/transparent_hugepage/khugepaged/max_ptes_none");
  json_t *finding = expect_finding(start_job("victim %s", job), "remote-memory", "fault");
  assert_contains(text_at(finding, "evidence"), "NUMA node 0 holds");
  expect_health(restart_with_fix(finding, "", job), 2);
}

TEST(memory_is_bound_to_the_other_node) {
  json_t *finding = expect_finding(start_job("numactl --membind=1 victim memory=8@0 busy@0"),
                                   "memory-binding", "fault");
  expect_health(restart_with_fix(finding, "", "memory=8@0 busy@0"), 1);
}

// Not on the host, where other work may leave no worker undisturbed.
TEST(a_helper_disturbs_one_worker) {
  int job = start_job("victim busy@0 busy@4 pulse@0");
  expect_finding(job, "helper-thread", "note");
  expect_health(job, 2);
}

static const char *looks_at(int pid) { return scratch_path(text("%d.jsonl", pid).s); }

// The doctor is held after its first look, so that the event falls within its examination. Only its
// last look is judged: beside a long hold, what it saw afterwards would seem too brief to count.
static json_t *ask_across(int pid, void (*event)(int pid)) {
  const char *looks = looks_at(pid), *last = scratch_path("last.jsonl");
  unlink(looks);
  int doctor = spawn("numawhy doctor %d --record %s >/dev/null", pid, looks);
  stop_after_first_look(doctor, looks);
  event(pid);
  kill(doctor, SIGCONT);
  assert_int_equal(await_exit(doctor), 0);
  return shell_json(0, "sed -n '1p;$p' %s >%s; numawhy doctor --from %s --format json", looks, last,
                    last);
}

static void make_wander(int pid) { kill(pid, SIGUSR1); }

static bool was_seen_on(int pid, const char *cpus) {
  return !shell("grep -q '\"tid\":%d,[^}]*\"cpu\":[%s],' %s", pid, cpus, looks_at(pid)).status;
}

// The kernel may bring the thread back before the next look, which leaves nothing to see.
static json_t *ask_across_a_drift(int pid) {
  for (int i = 0; i < 5; i++) {
    json_t *document = ask_across(pid, make_wander);
    if (was_seen_on(pid, "0-3") && was_seen_on(pid, "4-7")) return document;
  }
  check(false, "the thread is never seen on both nodes");
}

TEST(a_thread_drifts) {
  static const char team[] = "OMP_NUM_THREADS=1";
  json_t *finding = finding_in(ask_across_a_drift(start_job("%s omp_victim", team)), "drifting");
  check(finding, "the drift is not noted");
  assert_null(finding_in(ask_across(restart_with_fix(finding, team, ""), make_wander), "drifting"));
}

static double pages_migrated(int pid) {
  return keyed_number(shell("cat /proc/%d/sched", pid).out, "numa_pages_migrated");
}

static void let_balancer_work(int pid) {
  double before = pages_migrated(pid), end = clock_now() + patience_seconds();
  set_balancing(1);
  while (pages_migrated(pid) == before && clock_now() < end) pause_for(0.1);
}

TEST(balancing_moves_a_pinned_jobs_pages) {
  static const char job[] = "memory=8@0 busy@4";
  set_balancing(0);
  shell("echo never >/sys/kernel/mm/transparent_hugepage/enabled");
  balance_every(200);
  json_t *finding =
      finding_in(ask_across(start_job("victim %s", job), let_balancer_work), "autonuma");
  check(finding, "the migration is not noted");
  assert_string_equal(text_at(finding, "fix"), "taskset -c 4 numactl --localalloc victim");
  int patient = restart_with_fix(finding, "", job); // whose pages are as far away as before
  // The count survives exec, so it may hold pages of the shell that started the job.
  double at_start = pages_migrated(patient);
  for (int i = 0; i < 2; i++) assert_null(finding_in(expect_health(patient, 1), "autonuma"));
  assert_between(number_at(expect_health(patient, 1), "processes.0.page_share.0"), 0.9, 1);
  assert_true(pages_migrated(patient) == at_start);
}

TEST(other_peoples_processes) {
  int job = start_job("victim busy@0 busy@0");
  expect_finding(job, "shared-cpu", "fault");
  json_t *document = shell_json(1, "su user -c '/opt/numawhy doctor %d --format json'", job);
  assert_true(json_is_null(field(document, "processes.0.page_share")));
  assert_contains(text_at(document, "unseen.1"), "pages of 1 process: there is no permission");
  for (int level = 1; level <= 2; level++) {
    Outcome hidden =
        shell("mount -o remount,hidepid=%d /proc; su user -c '/opt/numawhy doctor %d'", level, job);
    assert_int_equal(hidden.status, 3);
    assert_contains(hidden.err, "hidepid");
  }
  shell("mount -o remount,hidepid=0 /proc");
}

TEST(a_reused_pid_is_not_followed) {
  int job = start_job("victim sleep");
  const char *recording = scratch_path("reused.jsonl"), *report = scratch_path("reused.txt");
  int doctor = spawn("numawhy doctor %d --record %s --out %s", job, recording, report);
  stop_after_first_look(doctor, recording);
  end_jobs(NULL);
  FILE *last = fopen("/proc/sys/kernel/ns_last_pid", "w");
  check(last && fprintf(last, "%d", job - 1) > 0 && !fclose(last), "the next pid cannot be set");
  assert_int_equal(start_job("victim busy@0 busy@0"), job);
  kill(doctor, SIGCONT);
  assert_int_equal(await_exit(doctor), 3);
  assert_contains(shell("cat %s", report).out, "exited");
}

// Returns a command that waits until the recording /small/r has filled it.
static Text small_disk(int kib) {
  assert_int_equal(shell("mkdir -p /small; mount -t tmpfs -o size=%dk small /small", kib).status,
                   0);
  return text("until [ \"$(stat -c %%s /small/r 2>&1)\" = %d ]; do sleep 0.3; done", kib * KIB);
}

TEST(a_full_disk_leaves_a_recording_that_plays) {
  // The doctor's first looks must fill it, since later ones come rarely.
  Outcome outcome = shell("numawhy doctor --record /small/r -- sh -c '%s'", small_disk(4).s);
  assert_int_equal(outcome.status, 0);
  assert_contains(outcome.err, "No space left");
  outcome = shell("numawhy run axpy --size 1MiB --threads 2 --pin stacked --time 30 --record "
                  "/small/r & %s; kill $!; wait $!",
                  small_disk(128).s);
  assert_contains(outcome.err, "No space left");
  assert_contains(shell("numawhy doctor --from /small/r").out, "FAULT shared-cpu");
}

TEST_MAIN(RUN_JOBS(too_many_threads_for_the_allocation), RUN_JOBS(a_quota_on_an_ancestor),
          RUN_JOBS(siblings_while_a_core_idles), RUN_JOBS(a_team_is_packed_into_one_node),
          RUN_JOBS(no_cpus_are_named_where_the_allocation_is_unknown),
          RUN_JOBS(one_thread_filled_the_memory), RUN_JOBS(memory_is_bound_to_the_other_node),
          RUN_JOBS(a_helper_disturbs_one_worker), RUN_JOBS(a_thread_drifts),
          RUN_JOBS(balancing_moves_a_pinned_jobs_pages), RUN_JOBS(other_peoples_processes),
          RUN_JOBS(a_reused_pid_is_not_followed),
          RUN_JOBS(a_full_disk_leaves_a_recording_that_plays))
