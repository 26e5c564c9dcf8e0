// The rules about a job's quota, memory limit and isolated CPUs; and what its scheduler granted.
#include "tests/support/job.h"

#include "engine/launch/launchers.h"
#include "engine/observe/observer.h"
#include "engine/reasons/doctor.h"

#define FLAT "pack:1 [numa] core:8 pu:1"

TEST(a_quota_is_spent_by_the_job_or_by_others) {
  static const struct {
    const char *masks;
    double quota, running;
    const char *cause; // NULL if it is healthy
    unsigned measures;
    bool short_lived;
  } jobs[] = {{"0 1 2 3", 2, 0.5, "start a thread", MEASURE_FIT_THREADS},
              {"0 1 2 3", 2, 0.2, "other processes"},
              {"0 1 2 3", 2, 0.2, "start a thread", MEASURE_FIT_THREADS, true},
              {"0", 4, 0.4, "other processes"},
              {"0", 4, 0.95},
              {"0 1", 2, 0.97},
              {"~0", 4, 0.01}};
  Machine *machine = model(FLAT);
  for (int i = 0; i < COUNT_OF(jobs); i++) {
    Snapshot *job = job_of(machine, jobs[i].masks);
    job->processes->quota = jobs[i].quota;
    job->processes->throttled = 0.9;
    for (int thread = 0; thread < job->thread_count; thread++) {
      job->threads[thread].running = jobs[i].running;
      job->threads[thread].short_lived = jobs[i].short_lived;
    }
    diagnose(machine, job);
    const Finding *finding = findings_get(&job->findings, RULE_CPU_QUOTA);
    check(!finding == !jobs[i].cause, "job %d", i);
    if (finding) assert_contains(finding->cause.s, jobs[i].cause);
    if (finding) assert_int_equal(finding->measures, jobs[i].measures);
    snapshot_free(job);
  }
  machine_free(machine);
}

TEST(a_memory_stall_is_weighed_with_the_limit) {
  static const struct {
    double stall, fill; // the second is NaN if no limit has been reached
    const char *level;
  } jobs[] = {{0.9, 1, "fault"},   {0.2, 1.2, "fault"}, {NAN, 1.2, "fault"}, {0.9, NAN, "fault"},
              {0.2, 0.1, "note"},  {NAN, 0.95, "note"}, {0.05, 1, "none"},   {NAN, 0.3, "none"},
              {0.01, 1.2, "none"}, {NAN, NAN, "none"}};
  Machine *machine = model(FLAT);
  Snapshot *job = job_of(machine, "~0-7");
  ProcessView *process = job->processes;
  for (int i = 0; i < COUNT_OF(jobs); i++) {
    bool limited = !isnan(jobs[i].fill);
    process->memory_stall = jobs[i].stall;
    process->memory_limit = limited ? (double)GIB : NAN;
    process->memory_usage = jobs[i].fill * GIB;
    process->memory_limit_name = limited ? "memory.high" : NULL;
    diagnose(machine, job);
    const Finding *finding = findings_get(&job->findings, RULE_MEMORY_LIMIT);
    assert_string_equal(!finding ? "none" : finding->fault ? "fault" : "note", jobs[i].level);
    if (finding)
      assert_int_equal(strstr(finding->evidence.s, "(memory.high) of 1 GiB") != NULL, limited);
  }
  snapshot_free(job);
  machine_free(machine);
}

TEST(a_stack_is_blamed_on_isolation_only_where_there_is_some) {
  static const struct {
    const char *isolated, *cause;
    bool unbalanced;
    int second_cpu;
  } jobs[] = {{"7", "partition", true, 2},
              {"7", NULL, true, 3},
              {"7", NULL, false, 2},
              {"2", "isolcpus", false, 2},
              {"3", "isolcpus", false, 2}};
  Machine *machine = model(FLAT);
  Snapshot *job = job_of(machine, "2-3 2-3");
  for (int i = 0; i < COUNT_OF(jobs); i++) {
    assert_true(idset_parse(jobs[i].isolated, &machine->isolated));
    job->processes->unbalanced = jobs[i].unbalanced;
    job->threads[1].cpu = jobs[i].second_cpu;
    job->threads[0].waiting = job->threads[1].waiting = 0.5;
    job->cpus[3].busy = 0;
    diagnose(machine, job);
    const Finding *finding = findings_get(&job->findings, RULE_ISOLATED_CPUS);
    check(!finding == !jobs[i].cause, "job %d", i);
    if (finding) assert_contains(finding->cause.s, jobs[i].cause);
  }
  snapshot_free(job);
  machine_free(machine);
}

// Two threads that each get a whole CPU, though the kernel says that both are held on CPU 0.
TEST(a_sandbox_shows_no_crowd) {
  Machine *machine = model(FLAT);
  for (int sandboxed = 0; sandboxed < 2; sandboxed++) {
    machine->sandboxed = sandboxed;
    Observer *observer = observer_create(machine);
    Snapshot *job = job_of(machine, "0 0");
    Reading reading = reading_create(machine, 2);
    for (int look = 0; look < 3; look++) {
      reading.time = look;
      for (int i = 0; i < 2; i++) {
        reading.threads[i] = (ThreadReading){.stat.state = 'R', .run_seconds = look};
        reading.masks[i] = idset_of(0);
      }
      observer_update(observer, &reading, job);
    }
    settle_threads(job);
    diagnose(machine, job);
    assert_int_equal(job->processes->busy_count, 2);
    assert_int_equal(findings_faults(&job->findings), !sandboxed);
    assert_int_equal(job->threads->cpu, sandboxed ? -1 : 0);
    reading_free(&reading);
    snapshot_free(job);
    observer_free(observer);
  }
  machine_free(machine);
}

TEST(a_slurm_job_has_more_cpus_than_its_step) {
  static const struct {
    const char *variables;
    int cpus;
  } steps[] = {{"", 2},
               {"SLURM_JOB_CPUS_PER_NODE=8\n", 8},
               {"SLURM_JOB_CPUS_PER_NODE=8(x2),4,6\nSLURM_NODEID=1\n", 8},
               {"SLURM_JOB_CPUS_PER_NODE=8(x2),4,6\nSLURM_NODEID=3\n", 6},
               {"SLURM_JOB_CPUS_PER_NODE=8,4\nSLURM_NODEID=0\nSLURM_STEP_NUM_NODES=1\n"
                "SLURM_JOB_NUM_NODES=2\n",
                4},
               {"SLURM_JOB_CPUS_PER_NODE=many\n", 2}};
  for (int i = 0; i < COUNT_OF(steps); i++)
    assert_int_equal(
        scheduler_job_cpus(text("SLURM_JOB_ID=1\nSLURM_CPUS_ON_NODE=2\n%s", steps[i].variables).s),
        steps[i].cpus);
}

TEST(a_batch_script_is_told_from_a_login_shell) {
  assert_string_equal(scheduler_around("FLUX_URI=local:///run/flux\n")->name, "Flux");
  assert_null(scheduler_around("SLURM_JOB_ID=1\n"));
}

TEST_MAIN(RUN(a_quota_is_spent_by_the_job_or_by_others),
          RUN(a_memory_stall_is_weighed_with_the_limit),
          RUN(a_stack_is_blamed_on_isolation_only_where_there_is_some),
          RUN(a_sandbox_shows_no_crowd), RUN(a_slurm_job_has_more_cpus_than_its_step),
          RUN(a_batch_script_is_told_from_a_login_shell))
