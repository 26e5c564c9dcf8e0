#include "tests/support/test.h"
#include "tests/support/workloads.h"

#include "engine/control/load.h"
#include "engine/plan/export.h"

#include <fcntl.h>

TEST(auto_threads_are_modest) {
  Machine *machine = model(LARGE_MACHINE);
  assert_int_equal(plan_of(machine, "axpy")->threads, 128);
  machine->limits.shared = true;
  assert_int_equal(plan_of(machine, "axpy")->threads, 4);
  assert_contains(plan_of(machine, "axpy")->notes.lines[0].s, "Other people");
  assert_int_equal(plan_of(machine, "threads=all")->threads, 128);
  machine->limits.granted_cpus = 3;
  assert_int_equal(plan_of(machine, "axpy")->threads, 3);
  machine->limits.cpu_quota = 2.5;
  assert_int_equal(plan_of(machine, "axpy")->threads, 2);
  machine->limits.cpu_quota = 0.5;
  assert_int_equal(plan_of(machine, "axpy")->threads, 1);
  machine_free(machine);
}

// `busy` lists CPUs and their loads in percent, as "0=100 4=60".
static Text cpus_beside(const Machine *machine, const char *busy, const char *words) {
  double load[16] = {[15] = NAN};
  for (char *rest; *busy; busy = rest) {
    int cpu = machine->cpu_by_id[strtol(busy, &rest, 10)];
    load[cpu] = strtod(rest + 1, &rest) / 100;
  }
  Plan plan;
  Settings settings = settings_of("%s", words);
  assert_true(plan_make_beside(machine, load, &settings, &plan, &(Error){""}));
  Text cpus = {""};
  for (int i = 0; i < plan.threads; i++) text_join(&cpus, " ", text("%d", plan.cpus[i]).s);
  return cpus;
}

TEST(on_a_shared_node_the_default_takes_quiet_cores) {
  static const char *const cases[][3] = {
      {"0=10 8=20", "axpy", "0 8 2 10"},
      {"0=100 8=100 2=100 10=100", "axpy", "4 12 6 14"},
      {"1=100", "axpy", "2 8 4 10"}, // an SMT sibling
      {"0=100 2=100 4=100 6=100", "threads=2", "8 10"},
      {"0=100 2=100 4=100 8=60 10=100 12=100", "axpy", "0 8 6 14"},
      {"0=100 2=100", "threads=9", "0 8 2 10 4 12 6 14 1"},
      {"0=100", "pin=cores", "0 2 4 6"},
      {"0=100", "pin=0,2", "0 2"}};
  Machine *machine = model("pack:2 [numa(memory=8GB)] core:4 pu:2");
  machine->modelled = false;
  assert_string_equal(cpus_beside(machine, "0=100", "threads=1").s, "0");
  machine->limits.shared = true;
  for (int i = 0; i < COUNT_OF(cases); i++)
    assert_string_equal(cpus_beside(machine, cases[i][0], cases[i][1]).s, cases[i][2]);
  machine->limits = (Limits){.memory.bytes = GIB, .cpu_quota = INFINITY, .granted_cpus = 2};
  machine->usable.words[0] = 0x3f;
  assert_string_equal(cpus_beside(machine, "0=100 2=70", "axpy").s, "2 4");
  machine_free(machine);
}

TEST(teams_that_start_together_take_different_cores) {
  Machine *machine = model("pack:2 [numa(memory=8GB)] core:4 pu:1");
  machine->modelled = false;
  machine->limits.shared = true;
  const char *path = scratch_file("claims", ""), *const expected[] = {"0-1,4-5", "2-3,6-7",
                                                                      "0-1,4-5"};
  Settings settings = settings_of("axpy");
  int claims[COUNT_OF(expected)];
  for (int trial = 0; trial < 2; trial++) // a team's own claims are not in its way
    for (int team = 0; team < COUNT_OF(expected); team++) {
      Plan plan;
      if (!trial) claims[team] = open(path, O_WRONLY);
      double load[8] = {[3] = team == 1}; // the first team's start, which the second one sees
      assert_true(plan_and_claim(machine, load, claims[team], &settings, &plan, &(Error){""}));
      IdSet cpus = plan_team_cpus(machine, &plan);
      assert_string_equal(idset_text(&cpus, 30).s, expected[team]);
    }
  claims_release(claims[1]);
  Plan plan;
  assert_true(plan_and_claim(machine, (double[8]){0}, claims[2], &settings, &plan, &(Error){""}));
  IdSet cpus = plan_team_cpus(machine, &plan);
  assert_string_equal(idset_text(&cpus, 30).s, expected[1]);
  for (int team = 0; team < COUNT_OF(expected); team++) close(claims[team]);
  machine_free(machine);
}

TEST(default_sizes_leave_the_caches_and_fit_the_memory) {
  Machine *machine = model(LARGE_MACHINE);
  assert_between(plan_of(machine, "axpy")->demand.footprint, 4 * 512e6, 8 * 512e6);
  assert_true(plan_of(machine, "gemv")->demand.footprint >= 4 * 512e6);
  assert_int_equal(plan_of(machine, "size=48MiB store=separate")->demand.size, 2 * MIB);
  machine->limits.memory.bytes = 100.0 * MIB;
  for (int i = 0; i < workload_count; i++)
    if (!workloads[i]->needed_knob && workloads[i] != workload_named("sharing")) // only counters
      assert_between(plan_of(machine, text("%s threads=2", workloads[i]->name).s)->demand.footprint,
                     4.0 * MIB, 25.0 * MIB);
  machine_free(machine);
}

TEST(an_automatic_size_shrinks_until_it_fits) {
  static const char *const cases[] = {
      "axpy touch=node:0", "axpy store=separate touch=node:7", "axpy touch=remote threads=1",
      "gemv touch=node:2", "bicgstab touch=remote pin=none",   "gemm touch=node:1"};
  Machine *machine = model("pack:8 [numa(memory=100MB)] l3:1(size=256MB) core:4 pu:1");
  for (int i = 0; i < COUNT_OF(cases); i++) {
    const Plan *plan = plan_of(machine, cases[i]);
    assert_between(plan->demand.footprint, 15e6, 80e6);
    assert_contains(plan->notes.lines[0].s, "The default size is only");
  }
  assert_int_equal(plan_of(machine, "axpy")->notes.count, 0);
  assert_contains(plan_of(machine, "touch=serial")->notes.lines[0].s, "NUMA node 0 has no room");
  assert_contains(refusal_of(machine, "size=128MiB touch=node:0"), "on NUMA node 0");
  machine->nodes[0].available_bytes = 0;
  assert_contains(refusal_of(machine, "touch=node:0"), "on NUMA node 0");
  machine_free(machine);
}

TEST(impossible_requests_name_their_cause) {
  static const char *const cases[][2] = {
      {"threads=0", "minimum is 1"},
      {"threads=4097", "limit is 4,096"},
      {"threads=two", "expected auto, all"},
      {"size=0", "minimum is one"},
      {"size=2^40", "80% of the 14.9 GiB"},
      {"size=2^64", "expected up to"},
      {"size=10GB touch=node:1", "on NUMA node 1"},
      {"touch=node:2", "no such NUMA node"},
      {"touch=serail", "did you mean serial"},
      {"gpu=resident", "this modelled machine has no GPU"},
      {"device=first", "--device first"},
      {"gemv batch-count=0", "--batch-count 0"},
      {"impl=blas store=separate", "only in place"},
      {"chunk=0", "minimum is 1"},
      {"gemm size=10x10", "N or MxNxK"},
      {"gemm size=3e9x1x1", "limit for each dimension"},
      {"gemm size=2e9", "the data needs"},
      {"gemm ways=2x1x2x1x1 threads=3", "4 threads, but --threads is 3"},
      {"gemm ways=2x2", "five counts"},
      {"gemm ways=4096x4096x4096x4096x4096", "4,096 threads"},
      {"gemm blocks=1x1x1", "register tile"},
      {"gemv size=6e6", "5,000,000"},
      {"gemv size=10 mesh=a.pbf", "its own size"},
      {"gemv mesh=shpere", "did you mean sphere"},
      {"gemv eps=0", "from 1e-12"},
      {"bicgstab tol=2", "from 1e-15"}};
  Machine *machine = model(SMALL_MACHINE);
  for (int i = 0; i < COUNT_OF(cases); i++)
    assert_contains(refusal_of(machine, cases[i][0]), cases[i][1]);
  machine->can = (Abilities){.numa_balancing = true, .isa[ISA_PORTABLE] = true};
  assert_contains(refusal_of(machine, "touch=interleave"), "forbids");
  assert_contains(refusal_of(machine, "autonuma=off"), "forbids");
  assert_contains(refusal_of(machine, "pages=huge"), "switched off");
  assert_contains(refusal_of(machine, "isa=avx2"), "CPU");
  assert_true(settings_is(&plan_of(machine, "touch=serial")->resolved, KNOB_AUTONUMA, "on"));
  machine_free(machine);
}

TEST(a_value_that_changes_nothing_says_so) {
  Machine *machine = model("pack:1 [numa] core:2 pu:1");
  assert_contains(plan_of(machine, "touch=serial")->notes.lines[0].s, "one NUMA node");
  assert_contains(plan_of(machine, "pin=sockets")->notes.lines[0].s, "same CPUs");
  assert_contains(plan_of(machine, "threads=3")->notes.lines[0].s, "pinned to the same CPU");
  assert_int_equal(plan_of(machine, "axpy")->notes.count, 0);
  machine_free(machine);
}

TEST(ways_multiply_to_the_threads) {
  Machine *machine = model(LARGE_MACHINE);
  for (int threads = 1; threads <= 130; threads++) {
    const GemmPlan *gemm =
        gemm_plan(plan_of(machine, text("gemm size=300x5000x700 schedule=%s threads=%d",
                                        threads % 2 ? "static" : "steal", threads)
                                       .s));
    const int *ways = gemm->ways;
    int product = ways[0] * ways[1] * ways[2] * ways[3] * ways[4];
    // Groups that follow the caches differ in size, and the ways are those of the largest.
    assert_between(product, threads, gemm->by_caches ? 2 * threads : threads);
  }
  assert_int_equal(plan_of(machine, "gemm ways=2x1x3x1x1")->threads, 6);
  machine_free(machine);
}

TEST(ways_follow_the_shape_and_the_caches) {
  static const char *const cases[][3] = {
      {"size=8000 threads=16 pin=cores", "2x1x8x1x1", "each last-level cache has its own panel"},
      {"size=96x96x50000 threads=4", "1x4x1x1x1", "adding up copies of C"},
      {"size=40000x8x500 threads=8 pin=cores", "1x1x8x1x1", "share B"},
      {"size=64x40000x500 threads=8", "8x1x1x1x1", "each thread has its own columns"}};
  Machine *machine = model(LARGE_MACHINE);
  for (int i = 0; i < COUNT_OF(cases); i++) {
    const Plan *plan = plan_of(machine, text("gemm %s", cases[i][0]).s);
    assert_string_equal(settings_get(&plan->resolved, KNOB_WAYS), cases[i][1]);
    assert_contains(gemm_plan(plan)->reason.s, cases[i][2]);
  }
  assert_true(gemm_plan(plan_of(machine, "gemm size=8000 ways=2x1x8x1x1 pin=cores"))->pack_b);
  assert_false(gemm_plan(plan_of(machine, "gemm size=8000 ways=1x1x16x1x1 pin=cores"))->pack_b);
  assert_false(gemm_plan(plan_of(machine, "gemm size=8000x4x8000"))->pack_a);
  assert_false(gemm_plan(plan_of(machine, "gemm size=8010x64x8000 threads=1"))->pack_a);
  assert_true(gemm_plan(plan_of(machine, "gemm size=8000x64x8000 threads=1"))->pack_a);
  assert_true(gemm_plan(plan_of(machine, "gemm size=800010x64x16 threads=1"))->pack_a);
  assert_in_range(gemm_plan(plan_of(machine, "gemm size=8010x4x8000 threads=1"))->kc, 16, 32);
  assert_in_range(gemm_plan(plan_of(machine, "gemm size=100x4x80000 threads=1"))->kc, 128, 256);
  assert_true(gemm_plan(plan_of(machine, "gemm size=8193x64x8000 threads=1"))->pack_a);
  assert_true(gemm_plan(plan_of(machine, "gemm size=8010x200x8000 threads=1"))->pack_a);
  assert_contains(plan_of(machine, "gemm size=1")->notes.lines[0].s, "only 1 of the 128");
  machine_free(machine);
  machine = model("pack:1 l3:1(size=32MB) l2:4(size=1MB) core:1 pu:2");
  assert_int_equal(gemm_plan(plan_of(machine, "gemm size=4000 threads=8"))->ways[LOOP_JR], 2);
  machine_free(machine);
}

TEST(exports_give_the_same_placement) {
  static const char *const cases[][2] = {
      {"omp", "OMP_NUM_THREADS=3 OMP_PROC_BIND=close OMP_PLACES='{0},{64},{1}'\n"},
      {"slurm", "OMP_NUM_THREADS=3 OMP_PROC_BIND=close OMP_PLACES='{0},{64},{1}' srun --export=ALL "
                "--nodes=1 --ntasks=1 --cpus-per-task=128 --cpu-bind=none\n"},
      {"likwid", "likwid-pin -c 0,64,1\n"},
      {"taskset", "taskset -c 0-1,64\n"},
      {"julia", "using ThreadPinning; pinthreads([0,64,1])  # julia --threads 3\n"}};
  Machine *machine = model(LARGE_MACHINE);
  for (int i = 0; i < COUNT_OF(cases); i++) {
    char line[256] = "";
    FILE *out = fmemopen(line, sizeof line, "w");
    assert_true(plan_export(machine, plan_of(machine, "pin=sockets threads=3"), NULL, cases[i][0],
                            out, &(Error){""}));
    fclose(out);
    assert_string_equal(line, cases[i][1]);
  }
  machine_free(machine);
}

TEST(exports_fit_the_job_around_them) {
#define JOB "SLURM_JOB_ID=7\nSLURM_JOB_CPUS_PER_NODE=4(x2)\nSLURM_JOB_NUM_NODES=2\n"
  static const char *const cases[][4] = {
      {"slurm", "pin=compact", JOB "SLURMD_NODENAME=n1\nSLURM_STEP_ID=0\n",
       "'{2},{6}' srun --export=ALL --nodes=1 --nodelist=n1 --overlap --ntasks=1 "
       "--cpus-per-task=4 "},
      {"slurm", "pin=cores", JOB, "OMP_PROC_BIND=close OMP_PLACES=cores srun "},
      {"slurm", "pin=3,6", JOB, "this shell is not on the job's CPUs"},
      {"slurm", "threads=5", JOB, "too few for 5 threads"},
      {"slurm", "pin=cores", "", " --cpus-per-task=8 "},
      {"omp", "pin=cores", "KMP_AFFINITY=compact\n", "env -u KMP_AFFINITY OMP_NUM_THREADS=2 "},
      {"likwid", "pin=3,6", "", "likwid-pin -c E:N:1:1:1:2@E:N:1:1:1:1\n"}};
  Machine *machine = model(SMALL_MACHINE);
  assert_true(idset_parse("2-3,6-7", &machine->usable));
  for (int i = 0; i < COUNT_OF(cases); i++) {
    Error said = {""};
    Plan plan = *plan_of(machine, text("threads=2 %s", cases[i][1]).s);
    Machine real = *machine;
    real.modelled = false;
    char line[256] = "";
    FILE *out = fmemopen(line, sizeof line, "w");
    bool exported = plan_export(&real, &plan, cases[i][2], cases[i][0], out, &said);
    fclose(out);
    assert_contains(exported ? line : said.text, cases[i][3]);
  }
  machine_free(machine);
}

TEST_MAIN(RUN(auto_threads_are_modest), RUN(teams_that_start_together_take_different_cores),
          RUN(on_a_shared_node_the_default_takes_quiet_cores),
          RUN(default_sizes_leave_the_caches_and_fit_the_memory),
          RUN(an_automatic_size_shrinks_until_it_fits), RUN(impossible_requests_name_their_cause),
          RUN(a_value_that_changes_nothing_says_so), RUN(ways_multiply_to_the_threads),
          RUN(ways_follow_the_shape_and_the_caches), RUN(exports_give_the_same_placement),
          RUN(exports_fit_the_job_around_them))
