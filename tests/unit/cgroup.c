// Limits, read from directories made up to look like /proc/PID and /sys/fs/cgroup.
#include "tests/support/test.h"

#include "engine/base/file.h"
#include "engine/observe/restraints.h"

#include <sys/resource.h>

// A mount of version 2 whose top is the group `root`, at a scratch directory.
static Text v2_mount(const char *root, const char *point) {
  scratch_file(text("%s/cgroup.procs", point).s, "");
  return text("30 1 0:1 %s %s rw - cgroup2 cgroup2 rw\n", root, scratch_path(point));
}

// What a reader with these mounts and these groups of its own finds of a process.
static Cgroups seen(const char *mounts, const char *own_groups, const char *groups) {
  scratch_file("self/mountinfo", mounts);
  scratch_file("self/cgroup", own_groups);
  scratch_file("other/cgroup", groups);
  return cgroups_seen_from(scratch_path("self"), scratch_path("other"));
}

static Cgroups in_v2(const char *point, const char *path) {
  return seen(v2_mount("/", point).s, "0::/\n", text("0::%s\n", path).s);
}

static void assert_cpusets(const Cgroups *groups, const char *own, const char *job) {
  IdSet own_cpus = {0}, job_cpus = {0};
  assert_true(cgroup_cpusets(groups, &own_cpus, &job_cpus));
  assert_string_equal(idset_text(&own_cpus, 99).s, own);
  assert_string_equal(idset_text(&job_cpus, 99).s, job);
}

TEST(v2_takes_the_tightest_ancestor) {
  scratch_file("two/job/step/memory.max", "max\n");
  scratch_file("two/job/step/cpu.max", "max 100000\n");
  scratch_file("two/job/memory.max", "1000\n");
  scratch_file("two/job/memory.current", "600\n");
  scratch_file("two/job/memory.stat", "anon 300\ninactive_file 200\nactive_file 100\n");
  scratch_file("two/job/cpu.max", "50000 100000\n");
  Cgroups groups = in_v2("two", "/job/step");
  assert_near(cgroup_available_bytes(&groups), 700, 0);
  assert_near(cgroup_least_quota(&groups), 0.5, 0);
  assert_null(cgroup_reached_limit(&groups).name);
  scratch_file("two/job/memory.high", "500\n");
  MemoryLimit limit = cgroup_reached_limit(&groups);
  assert_string_equal(limit.name, "memory.high");
  assert_true(limit.bytes == 500 && limit.usage == 400);
}

TEST(v1_wins_where_both_are_mounted) {
  scratch_file("memory/inner/memory.limit_in_bytes", "9223372036854771712\n");
  scratch_file("memory/memory.limit_in_bytes", "5000\n");
  scratch_file("memory/memory.usage_in_bytes", "1000\n");
  scratch_file("cpu/a/b/cpu.cfs_quota_us", "-1\n");
  scratch_file("cpu/a/b/cpu.cfs_period_us", "100000\n");
  scratch_file("cpu/a/cpu.cfs_quota_us", "250000\n");
  scratch_file("cpu/a/cpu.cfs_period_us", "100000\n");
  Text mounts = text("2 1 0:2 /docker/abc %s rw shared:1 - cgroup none rw,memory\n%s"
                     "3 1 0:3 / %s rw - cgroup none rw,cpu,cpuacct\n",
                     scratch_path("memory"), v2_mount("/", "unified").s, scratch_path("cpu"));
  Cgroups groups =
      seen(mounts.s, "", "0::/\n4:memory:/docker/abc/inner\n3:cpuset:/other\n2:cpu,cpuacct:/a/b\n");
  assert_near(cgroup_available_bytes(&groups), 4000, 0);
  assert_near(cgroup_least_quota(&groups), 2.5, 0);
  assert_string_equal(groups.of[CONTROLLER_PRESSURE].directory, scratch_path("unified"));
  assert_null(groups.of[CONTROLLER_CPUSET].directory);
  // Another container's group, whose name only begins as ours does.
  assert_null(seen(mounts.s, "", "4:memory:/docker/abcd\n").of[CONTROLLER_MEMORY].directory);
}

TEST(no_cgroups_means_no_limits) {
  Cgroups groups = seen("", "", "");
  assert_true(isinf(cgroup_available_bytes(&groups)) && isinf(cgroup_least_quota(&groups)));
  assert_false(cgroup_cpusets(&groups, &(IdSet){0}, &(IdSet){0}) || cgroup_is_unbalanced(&groups));
}

TEST(a_v1_cpuset_without_prefixes) {
  scratch_file("bare set/job_1/step_0/effective_cpus", "2\n");
  scratch_file("bare set/job_1/effective_cpus", "2-3\n");
  scratch_file("bare set/job_1/cpus", "2-3\n");
  scratch_file("bare set/job_1/sched_load_balance", "0\n");
  scratch_file("bare set/job_1/step_0/sched_load_balance", "0\n");
  scratch_file("bare set/sched_load_balance", "1\n");
  Cgroups groups = seen(
      text("1 1 0:1 / %s\\040set rw - cgroup none rw,cpuset,noprefix\n", scratch_path("bare")).s,
      "", "1:cpuset:/job_1/step_0\n0::/\n");
  assert_cpusets(&groups, "2", "2-3");
  assert_false(cgroup_is_unbalanced(&groups));
  scratch_file("bare set/sched_load_balance", "0\n");
  assert_true(cgroup_is_unbalanced(&groups));
}

TEST(the_nearest_valid_partition_decides) {
  static const struct {
    const char *outer, *inner;
    bool unbalanced;
  } partitions[] = {{"isolated\n", "member\n", true},
                    {"isolated\n", "root\n", false},
                    {"root\n", "isolated\n", true},
                    {"member\n", "isolated invalid (Parent is not a partition root)\n", false}};
  for (int i = 0; i < COUNT_OF(partitions); i++) {
    scratch_file("parts/a/cpuset.cpus.partition", partitions[i].outer);
    scratch_file("parts/a/b/cpuset.cpus.partition", partitions[i].inner);
    Cgroups groups = in_v2("parts", "/a/b/leaf");
    assert_int_equal(cgroup_is_unbalanced(&groups), partitions[i].unbalanced);
  }
}

TEST(a_cgroup_namespace_is_seen_through) {
  scratch_file("host/pod/ours/cgroup.procs", text("1\n%d\n", getpid()).s);
  scratch_file("host/pod/another/cgroup.procs", "7\n");
  scratch_file("host/pod/cpu.max", "200000 100000\n");
  Text older = v2_mount("/../..", "host");
  Cgroups groups = seen(older.s, "0::/\n", "0::/\n");
  assert_string_equal(groups.of[CONTROLLER_CPU].directory, scratch_path("host/pod/ours"));
  assert_near(cgroup_least_quota(&groups), 2, 0);
  assert_string_equal(seen(older.s, "0::/\n", "0::/../another\n").of[CONTROLLER_CPU].directory,
                      scratch_path("host/pod/another"));
  // Mounted anew inside the namespace, it shows nothing above that.
  Text both = text("%s%s", older.s, v2_mount("/", "host").s);
  assert_string_equal(seen(both.s, "0::/\n", "0::/\n").of[CONTROLLER_CPU].directory,
                      scratch_path("host"));
  assert_null(seen(both.s, "0::/\n", "0::/../another\n").of[CONTROLLER_CPU].directory);
}

TEST(long_files_are_read_to_their_ends) {
  TextStream mounts, groups;
  text_open(&mounts), text_open(&groups);
  for (int i = 0; i < 100; i++) {
    fprintf(mounts.file, "%d 1 0:1 / /mnt rw - overlay none lowerdir=%05000d\n", i, i);
    fprintf(groups.file, "%d:name=%d:/%0500d\n", i + 1, i, i);
  }
  fputs(v2_mount("/", "far").s, mounts.file);
  fputs("0::/job\n", groups.file);
  scratch_file("far/job/cpu.max", "300000 100000\n");
  Cgroups found = seen(text_close(&mounts), "", text_close(&groups));
  assert_near(cgroup_least_quota(&found), 3, 0);
  free(mounts.string);
  free(groups.string);
}

// One sleeping thread, in a group of the mount "busy".
static Snapshot *process_in(const Machine *machine, const char *path) {
  Snapshot *snapshot = snapshot_create(machine, 1, 1);
  snapshot_count_threads(snapshot);
  snapshot->processes->cgroups = in_v2("busy", path);
  return snapshot;
}

TEST(the_quota_that_ran_out_is_the_one_reported) {
  Machine *machine = model(SMALL_MACHINE);
  scratch_file("busy/pod/cpu.max", "100000 100000\n");
  scratch_file("busy/pod/job/cpu.max", "80000 100000\n");
  Snapshot *snapshot = process_in(machine, "/pod/job");
  ProcessView *process = snapshot->processes;
  Restraints restraints = {0};
  for (int look = 0; look < 3; look++) {
    scratch_file("busy/pod/job/cpu.stat", text("nr_periods %d\nnr_throttled 9\n", 10 * look).s);
    scratch_file("busy/pod/cpu.stat",
                 text("nr_periods %d\nnr_throttled %d\n", 10 * look, look == 2 ? 10 : 0).s);
    snapshot->time = look;
    for (int rank = 0; rank < 2; rank++) restraints_look(&restraints, snapshot, process);
    assert_near(process->quota, look == 2 ? 1 : 0.8, 1e-9);
  }
  assert_near(process->throttled, 10 / 17.0, 1e-9);
  restraints_free(&restraints);
  snapshot_free(snapshot);
  machine_free(machine);
}

TEST(a_groups_stalls_count_only_for_a_blocked_process) {
  Machine *machine = model(SMALL_MACHINE);
  scratch_file("busy/box/memory.high", "1000\n");
  scratch_file("busy/box/memory.current", "1200\n");
  Snapshot *snapshot = process_in(machine, "/box");
  ProcessView *process = snapshot->processes;
  Restraints restraints = {0};
  for (int look = 0; look < 3; look++) {
    scratch_file("busy/box/memory.pressure", text("some avg10=1.00 total=%d\n", look * 750000).s);
    snapshot->time = look;
    snapshot->threads->blocked = look < 2;
    restraints_look(&restraints, snapshot, process);
    if (look == 1) assert_near(process->memory_stall, 0.75, 1e-9);
    assert_int_equal(isnan(process->memory_stall) != 0, look != 1);
    assert_int_equal(process->memory_limit == 1000, look < 2);
  }
  restraints_free(&restraints);
  snapshot_free(snapshot);
  machine_free(machine);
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
          RUN(v1_wins_where_both_are_mounted), RUN(no_cgroups_means_no_limits),
          RUN(a_v1_cpuset_without_prefixes), RUN(the_nearest_valid_partition_decides),
          RUN(a_cgroup_namespace_is_seen_through), RUN(long_files_are_read_to_their_ends),
          RUN(the_quota_that_ran_out_is_the_one_reported),
          RUN(a_groups_stalls_count_only_for_a_blocked_process))
