// In a kernel where node 0 has CPUs and memory, node 1 only CPUs, and node 2 only memory.
#include "tests/support/groups.h"

#define AXPY "numawhy run axpy --size 8MiB --time 0.2 --format json"

TEST(only_nodes_with_memory_can_be_bound_to) {
  assert_between(number_at(shell_json(0, AXPY " --touch node:2"), "results.0.page_share.2"), 0.99,
                 1.000001);
  assert_refused("no memory", AXPY " --touch node:1");
  assert_refused("no such NUMA node", AXPY " --touch node:3");
  assert_refused("on NUMA node 2", AXPY " --touch node:2 --size 1000MiB");
  assert_refused("may not use that NUMA node", "%s " AXPY " --touch node:2",
                 under("mems", "0 >cpuset.mems").s);
}

TEST(an_ancestors_memory_limit_is_kept) {
  Text enter = under("small", "256M >memory.max");
  assert_refused("needs 1 GiB", "%s " AXPY " --size 1GiB", enter.s);
  assert_between(
      number_at(shell_json(0, "%s " AXPY " --size auto", enter.s), "results.0.data_bytes"),
      16.0 * MIB, 64.0 * MIB);
  assert_contains(shell("cat /sys/fs/cgroup/small/memory.events").out, "oom_kill 0");
}

TEST(an_ancestors_quota_is_kept_and_named) {
  Text enter = under("slow", "50000 100000 >cpu.max");
  assert_true(number_at(shell_json(0, "%s " AXPY, enter.s), "results.0.knobs.threads") == 1);
  assert_contains(
      text_at(shell_json(0, "%s " AXPY " --threads 2 --time 2", enter.s), "results.0.why"),
      "quota of 0.5 CPUs ran out");
}

// The run is stopped meanwhile, so that it cannot end before the change has been made.
static json_t *run_through(const char *before, const char *change) {
  const char *recording = scratch_path("change.jsonl");
  unlink(recording);
  return shell_json(0,
                    "%s " AXPY " --time 4 --record %s & until grep -qs '\"phase\":\"running' %s; "
                    "do sleep 0.1; done; kill -STOP $!; %s; kill -CONT $!; wait $!",
                    before, recording, recording, change);
}

TEST(a_cpuset_that_shrinks_is_survived_and_reported) {
  json_t *document = run_through(under("shrinking", "1-3 >cpuset.cpus").s,
                                 "echo 1-2 >/sys/fs/cgroup/shrinking/cpuset.cpus");
  assert_string_equal(text_at(document, "machine.usable"), "1-3");
  assert_contains(text_at(document, "results.0.why"),
                  "something else set its affinity mask to 1-2");
}

TEST(so_is_a_cpu_that_goes_offline) {
  json_t *document = run_through("", "echo 0 >/sys/devices/system/cpu/cpu3/online");
  shell("echo 1 >/sys/devices/system/cpu/cpu3/online");
  assert_contains(text_at(document, "results.0.why"), "is no longer pinned to CPU 3");
}

TEST(threads_that_cannot_start_are_undone) {
  assert_refused("threads could be started", "ulimit -v 400000; " AXPY " --threads 500");
}

TEST_MAIN(RUN(only_nodes_with_memory_can_be_bound_to), RUN(an_ancestors_memory_limit_is_kept),
          RUN(an_ancestors_quota_is_kept_and_named),
          RUN(a_cpuset_that_shrinks_is_survived_and_reported), RUN(so_is_a_cpu_that_goes_offline),
          RUN(threads_that_cannot_start_are_undone))
