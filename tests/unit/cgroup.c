// Limits, read from directories made up to look like /proc/PID and /sys/fs/cgroup.
#include "tests/support/test.h"

#include "engine/base/file.h"
#include "engine/machine/cgroup.h"

#include <sys/resource.h>

TEST(v2_takes_the_tightest_ancestor) {
  scratch_file("v2/cgroup", "0::/job/step\n");
  scratch_file("v2/mountinfo",
               text("30 1 0:1 / %s rw - cgroup2 cgroup2 rw\n", scratch_path("two")).s);
  scratch_file("two/job/step/memory.max", "max\n");
  scratch_file("two/job/step/cpu.max", "max 100000\n");
  scratch_file("two/job/memory.max", "1000\n");
  scratch_file("two/job/memory.current", "600\n");
  scratch_file("two/job/memory.stat", "anon 300\ninactive_file 200\nactive_file 100\n");
  scratch_file("two/job/cpu.max", "50000 100000\n");
  scratch_file("two/job/cpu.stat", "nr_periods 40\nnr_throttled 30\n");
  assert_near(cgroup_available_bytes(scratch_path("v2")), 700, 0);
  Quota quota = cgroup_quota(scratch_path("v2"));
  assert_true(quota.cpus == 0.5 && quota.periods == 40 && quota.throttled_periods == 30);
}

TEST(v1_wins_where_both_are_mounted) {
  scratch_file("v1/cgroup",
               "0::/\n4:memory:/docker/abc/inner\n3:cpuset:/other\n2:cpu,cpuacct:/a/b\n");
  scratch_file("v1/mountinfo",
               text("1 1 0:1 / %s rw - cgroup2 none rw\n2 1 0:2 /docker/abc %s rw shared:1 - "
                    "cgroup none rw,memory\n"
                    "3 1 0:3 / %s rw - cgroup none rw,cpu,cpuacct\n",
                    scratch_path("unified"), scratch_path("memory"), scratch_path("cpu"))
                   .s);
  scratch_file("memory/inner/memory.limit_in_bytes", "9223372036854771712\n");
  scratch_file("memory/memory.limit_in_bytes", "5000\n");
  scratch_file("memory/memory.usage_in_bytes", "1000\n");
  scratch_file("cpu/a/b/cpu.cfs_quota_us", "-1\n");
  scratch_file("cpu/a/b/cpu.cfs_period_us", "100000\n");
  scratch_file("cpu/a/cpu.cfs_quota_us", "250000\n");
  scratch_file("cpu/a/cpu.cfs_period_us", "100000\n");
  assert_near(cgroup_available_bytes(scratch_path("v1")), 4000, 0);
  assert_near(cgroup_quota(scratch_path("v1")).cpus, 2.5, 0);
}

TEST(no_cgroups_means_no_limits) {
  assert_true(isinf(cgroup_available_bytes(scratch_path("none"))) &&
              isinf(cgroup_quota(scratch_path("none")).cpus));
}

TEST(a_ulimit_that_is_the_tightest_limit_is_named) {
  static const struct {
    unsigned resource;
    const char *key, *named;
  } limits[] = {{RLIMIT_AS, "VmSize", "under ulimit -v"},
                {RLIMIT_DATA, "VmData", "under ulimit -d"}};
  for (int i = 0; i < COUNT_OF(limits); i++) {
    char lines[8192];
    file_peek("/proc/self", "status", lines, sizeof lines);
    struct rlimit before;
    assert_int_equal(getrlimit(limits[i].resource, &before), 0);
    rlim_t tight = (rlim_t)(keyed_number(lines, limits[i].key) * KIB) + 32 * (rlim_t)MIB;
    assert_int_equal(setrlimit(limits[i].resource, &(struct rlimit){tight, before.rlim_max}), 0);
    FreeMemory own = memory_available(), shared = memory_share(2);
    assert_int_equal(setrlimit(limits[i].resource, &before), 0);
    assert_near(own.bytes, 32.0 * MIB, 0.1);
    assert_near(shared.bytes, own.bytes, 0.1); // each process has its own
    Error error;
    assert_false(memory_fits(32.0 * MIB, own, &error));
    assert_contains(error.text, limits[i].named);
  }
}

TEST_MAIN(RUN(a_ulimit_that_is_the_tightest_limit_is_named), RUN(v2_takes_the_tightest_ancestor),
          RUN(v1_wins_where_both_are_mounted), RUN(no_cgroups_means_no_limits))
