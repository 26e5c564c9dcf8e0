// Cgroups, containers and memory policies, in a kernel with the nodes (0-3) and (4-7).
#include "tests/support/groups.h"
#include "tests/support/patient.h"

#include <signal.h>

TEST(siblings_use_up_an_ancestors_quota) {
  Text in_pod = under("pod", "150000 100000 >cpu.max");
  start_job("%s victim busy@0 busy@1 busy@2 busy@3", in_pod.s);
  json_t *finding = expect_finding(start_job("%s victim busy@4", in_pod.s), "cpu-quota", "fault");
  assert_contains(text_at(finding, "cause"), "other processes");
  assert_true(json_is_false(field(finding, "fix_is_command")));
}

// It never gets as far as saying that it is ready.
TEST(memory_high_holds_a_job_up) {
  int job = spawn("env %s victim memory=200 busy", under("tight", "16M >memory.high").s);
  shell("until [ $(cat /sys/fs/cgroup/tight/memory.current) -gt 17500000 ]; do sleep 0.1; done");
  assert_contains(text_at(expect_finding(job, "memory-limit", "fault"), "evidence"),
                  "(memory.high) of 16 MiB");
  kill(job, SIGKILL);
  await_exit(job);
}

TEST(a_cpuset_allows_only_the_other_nodes_memory) {
  Text in_box = under("box", "4-7 >cpuset.cpus; echo 0 >cpuset.mems");
  json_t *finding =
      expect_finding(start_job("%s victim memory=65 busy", in_box.s), "memory-binding", "fault");
  assert_contains(text_at(finding, "cause"), "cpuset.mems");
  assert_true(json_is_false(field(finding, "fix_is_command")));
}

TEST(a_preference_for_the_other_node) {
  json_t *finding = expect_finding(start_job("numactl --preferred=0 victim memory=8 busy@4"),
                                   "memory-binding", "fault");
  assert_contains(text_at(finding, "fix"), "numactl --localalloc");
}

// The job is in a container whose own mounts show no cgroups; the doctor in one whose list of CPUs
// is a mere count.
TEST(containers_do_not_hide_the_cpuset) {
  Text in_box = under("pair", "5,7 >cpuset.cpus");
  int job = start_job("%s unshare -m sh -c 'umount /sys/fs/cgroup; exec /opt/victim busy@5 busy@5'",
                      in_box.s);
  json_t *document =
      shell_json(1,
                 "%s unshare -m sh -c 'mount --bind %s /sys/devices/system/cpu/online; "
                 "/opt/numawhy doctor %d --format json'",
                 in_box.s, scratch_file("online", "0-1\n"), job);
  assert_string_equal(text_at(document, "processes.0.allocation"), "5,7");
  assert_true(number_at(document, "processes.0.busy_threads.0.node") == 1);
  assert_non_null(finding_in(document, "shared-cpu"));
}

TEST(pbs_grants_a_cpu_to_each_rank) {
  const char *host = this_machine()->name;
  Text ranks = text("%s.rack2\n%s\n%s\n%s0\n", host, host, host, host);
  json_t *plan =
      shell_json(0, "PBS_ENVIRONMENT=PBS_BATCH NCPUS=1 PBS_NODEFILE=%s numawhy plan --format json",
                 scratch_file("nodes", ranks.s));
  assert_true(number_at(plan, "knobs.threads") == 3);
}

// Last, since the other groups lose these CPUs.
TEST(threads_stay_stacked_in_an_isolated_partition) {
  Text in_part = under("part", "0,2 >cpuset.cpus; echo isolated >cpuset.cpus.partition");
  int job = start_job("%s victim busy@0 busy@0", in_part.s);
  assert_int_equal(shell("for t in /proc/%d/task/*; do taskset -p 5 ${t##*/}; done", job).status,
                   0);
  apply_fix(expect_finding(job, "isolated-cpus", "fault"));
  expect_health(job, 2);
}

TEST_MAIN(RUN_JOBS(siblings_use_up_an_ancestors_quota), RUN(memory_high_holds_a_job_up),
          RUN_JOBS(a_cpuset_allows_only_the_other_nodes_memory),
          RUN_JOBS(a_preference_for_the_other_node), RUN_JOBS(containers_do_not_hide_the_cpuset),
          RUN(pbs_grants_a_cpu_to_each_rank),
          RUN_JOBS(threads_stay_stacked_in_an_isolated_partition))
