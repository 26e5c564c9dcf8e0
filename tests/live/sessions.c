// The doctor beside a faulty job, and `watch` on one.
#include "tests/support/console.h"
#include "tests/support/patient.h"

TEST(a_fault_in_a_late_phase_is_reported_at_the_end) {
  const char *looks = scratch_path("late.jsonl");
  const char *job =
      scratch_file("late.sh", "looks() { goal=$(($(wc -l <$file) + $1))\n"
                              "  until [ $(wc -l <$file) -ge $goal ]; do sleep 0.1; done; }\n"
                              "file=$2; looks 2\n"
                              "orphan=$(taskset -c $1 victim busy busy >/dev/null & echo $!)\n"
                              "until [ $(grep -c shared-cpu $file) -ge 3 ]; do sleep 0.1; done\n"
                              "kill $orphan; looks 1\n");
  Outcome outcome =
      shell("numawhy doctor --record %s -- sh %s %d %s", looks, job, first_cpu(), looks);
  assert_int_equal(outcome.status, 0);
  assert_contains(outcome.err, "FAULT shared-cpu");
  assert_lacks(outcome.err, "taskset -acp"); // that pid has gone
}

// xargs keeps two of them going, and none lives for a window.
TEST(a_series_of_short_processes_is_judged_as_a_whole) {
  const char *tasks = scratch_path("tasks");
  assert_int_equal(shell("yes seconds=0.4 | head -1000 >%s", tasks).status, 0);
  int job = start_job("taskset -c $A xargs -a %s -P2 -n1 victim busy", tasks);
  expect_finding(job, "shared-cpu", "fault");
}

TEST(recordings_of_ranks_merge_into_one_report) {
  await_exit(start_job("mpirun -n 2 --bind-to none --wdir %s numawhy doctor --out %%r.txt --record "
                       "%%r.jsonl -- %s victim busy@$A",
                       scratch_path("ranks/"), until_seen("shared-cpu", "*.jsonl").s));
  assert_contains(shell("cat %s/*.txt", scratch_path("ranks")).out, "(rank 1)");
  // The same again, as if from a second host.
  assert_int_equal(shell("cd %s && for f in *.jsonl; do sed "
                         "'s/\"name\":\"%s\"/\"name\":\"other\"/' $f >../other-$f; done",
                         scratch_path("ranks"), this_machine()->name)
                       .status,
                   0);
  json_t *document = shell_json(1, "numawhy doctor --from %s/*.jsonl %s-*.jsonl --format json",
                                scratch_path("ranks"), scratch_path("other"));
  json_t *finding = finding_in(document, "shared-cpu");
  assert_int_equal(json_array_size(field(finding, "hosts")), 2);
  assert_int_equal(json_array_size(field(finding, "pids")), 4);
  assert_string_equal(text_at(document, "source"), "replayed");
  assert_lacks(shell("numawhy doctor --from %s/*.jsonl", scratch_path("ranks")).out, "a neighbour");
}

TEST(names_stay_text_and_secrets_stay_out) {
  too_long_for_quick_tests();
  static const char *const names[] = {"\\033[2J) R (\\n\\377", "\\t\\047;touch pwned;\\047",
                                      "\\047$(id>pwned)\\047", "=1,\\042"};
  const char *directory = scratch_path("names/");
  for (int i = 0; i < COUNT_OF(names); i++) {
    const char *program = scratch_path(text("programs/%s", shell("printf '%s'", names[i]).out).s);
    setenv("PROGRAM", program, 1);
    assert_int_equal(shell("ln -s \"$(command -v victim)\" \"$PROGRAM\"").status, 0);
    int job = start_job("TOKEN=hunter2 OMP_TOKEN=hunter2 X_NUM_THREADS=hunter2 SLURM_STEP_ID=0 "
                        "taskset -c $A \"$PROGRAM\" key=hunter2 busy busy");
    const char *fix = text_at(expect_finding(job, "shared-cpu", "fault"), "fix");
    check(strstr(fix, "srun ") == fix, "the fix is '%s'", fix);
    // The program is one word, and no shell runs anything else.
    const char *script = scratch_file(
        "paste.sh",
        text("srun() { for last; do :; done; test -x \"$last\" && echo found; }\n%s\n", fix).s);
    assert_string_equal(
        shell("cd %s; sh %s >/dev/null; bash %s; ls", directory, script, script).out, "found\n");
    Outcome all =
        shell("for f in text json csv; do numawhy doctor --from %s --format $f; done; cat %s",
              last_recording(), last_recording());
    assert_contains(all.out, "SLURM_STEP_ID");
    assert_lacks(all.out, "hunter2");
    assert_lacks(all.out, "\033");
    end_jobs(NULL);
  }
}

TEST(watch_repins_a_job_when_asked_and_undoes_it) {
  int job = start_job("taskset -c $A victim 'name=a\033]0;x\a' busy busy sleep");
  Text masks = text("cat /proc/%d/task/*/status | grep Cpus_allowed_list | sort -u | wc -l", job);
  Console *console =
      console_open(100, 30, "exec numawhy watch %d --record %s", job, scratch_path("watch.jsonl"));
  console_expect(console, "✗ 1 fault");
  console_expect(console, "Or press r to re-pin");
  assert_lacks(console->raw, "\033]0;x");
  console_type(console, "r");
  console_expect(console, "Re-pin these threads?");
  console_type(console, "n");
  console_expect(console, "r re-pin");
  assert_string_equal(shell("%s", masks.s).out, "1\n");
  console_type(console, "ry");
  console_expect(console, "✓ no fault");
  assert_string_equal(shell("%s", masks.s).out, "3\n");
  console_type(console, "u");
  console_expect(console, "✗ 1 fault");
  assert_string_equal(shell("%s", masks.s).out, "1\n");
  console_type(console, "r");
  console_expect(console, "Re-pin these threads?");
  end_jobs(NULL);
  console_type(console, "y");
  console_expect(console, "Nothing was moved");
  console_type(console, "1");
  console_expect(console, "The job has exited");
  console_quit(console);
  assert_int_equal(shell("numawhy doctor --from %s", scratch_path("watch.jsonl")).status, 1);
}

TEST_MAIN(RUN_JOBS(a_series_of_short_processes_is_judged_as_a_whole),
          RUN_JOBS(a_fault_in_a_late_phase_is_reported_at_the_end),
          RUN_JOBS(recordings_of_ranks_merge_into_one_report),
          RUN_JOBS(names_stay_text_and_secrets_stay_out),
          RUN_JOBS(watch_repins_a_job_when_asked_and_undoes_it))
