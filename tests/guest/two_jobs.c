// Several jobs and users on one node. Only in the guest may the doctor be asked about everyone.
#include "tests/support/groups.h"
#include "tests/support/patient.h"

#define AS_USER(command) "su user -c 'PATH=/opt:/bin; " command "'"

static json_t *job_of(json_t *document, const char *program) {
  size_t index;
  json_t *job;
  json_array_foreach (field(document, "jobs"), index, job)
    if (!strcmp(text_at(job, "program"), program)) return job;
  check(false, "no job runs %s", program);
}

// Waits until so many programs are ready. They end with the guest.
static void start(int count, const char *line) {
  const char *ready = "/tmp/ready";
  assert_int_equal(shell("export READY=%s; : >$READY; chmod 666 $READY; %s >/dev/null 2>&1 & "
                         "until [ $(wc -c <$READY) -ge %d ]; do sleep 0.1; done",
                         ready, line, count)
                       .status,
                   0);
}

TEST(a_frozen_job_gets_no_verdict) {
  int job = start_job("%s victim sleep", under("frozen", "0 >cgroup.freeze").s);
  shell("cd /sys/fs/cgroup/frozen; echo 1 >cgroup.freeze; "
        "until grep -q 'frozen 1' cgroup.events; do sleep 0.1; done");
  Outcome outcome =
      shell("numawhy doctor %d; status=$?; echo 0 >/sys/fs/cgroup/frozen/cgroup.freeze; "
            "exit $status",
            job);
  assert_int_equal(outcome.status, 3);
  assert_contains(outcome.out, "no verdict: a process is stopped");
}

TEST(a_table_clears_no_job_that_has_other_nodes) {
  start_job("SLURM_JOB_ID=8 SLURM_JOB_NUM_NODES=3 victim name=spread sleep");
  json_t *job = job_of(shell_json(3, "numawhy doctor --all --format json"), "spread");
  assert_true(json_is_null(field(job, "verdict")));
  assert_string_equal(text_at(job, "gaps.0"), "other-nodes");
}

// Like an interactive shell, setsid gives a command a process group of its own.
TEST(jobs_are_told_apart_and_named) {
  start(3, AS_USER("setsid sh -c \"victim name=pair busy@0 & victim name=pair busy@0 & wait\" & "
                   "SLURM_JOB_ID=7 setsid victim name=alone busy@4 & wait"));
  start(1, "setsid victim name=hog busy@4");
  json_t *document = shell_json(1, AS_USER("numawhy doctor --format json"));
  assert_int_equal(json_array_size(field(document, "jobs")), 2);
  assert_string_equal(text_at(job_of(document, "pair"), "verdict"), "fault");
  assert_int_equal(number_at(job_of(document, "pair"), "busy"), 2);
  assert_int_equal(number_at(finding_in(document, "shared-cpu"), "job"),
                   number_at(job_of(document, "pair"), "job"));
  assert_string_equal(text_at(job_of(document, "alone"), "job_name"), "Slurm job 7");
  assert_false(json_equal(field(job_of(document, "alone"), "verdict"), field(document, "verdict")));

  Outcome outcome = shell(AS_USER("numawhy doctor alone"));
  assert_contains(outcome.out, "(hog, user root)");
  assert_lacks(outcome.out, "FAULT"); // another user's pinning proves nothing
  outcome = shell("numawhy doctor pair");
  assert_contains(outcome.out, "User user: ");

  outcome = shell("numawhy doctor --all --format csv");
  assert_int_equal(outcome.status, 1);
  assert_contains(outcome.out, ",Slurm job 7,alone,");
  assert_contains(outcome.out, ",,hog,");
  assert_contains(outcome.out, ",shared-cpu,fault,");
  assert_lacks(shell("numawhy doctor --user user --format csv").out, ",,hog,");
}

TEST(what_hidepid_hides_is_admitted) {
  shell("mount -o remount,hidepid=2 /proc");
  Outcome outcome = shell("%s; status=$?; mount -o remount,hidepid=0 /proc; exit $status",
                          AS_USER("numawhy doctor --all; exit $?"));
  assert_int_equal(outcome.status, 3);
  assert_contains(outcome.out, "no verdict: processes are hidden");
}

TEST_MAIN(RUN_JOBS(a_frozen_job_gets_no_verdict), RUN(what_hidepid_hides_is_admitted),
          RUN_JOBS(a_table_clears_no_job_that_has_other_nodes), RUN(jobs_are_told_apart_and_named))
