// The lines that start the user's program, and what is made of its output.
#include "tests/support/test.h"

#include "engine/launch/transcript.h"
#include "engine/plan/program/program.h"
#include "engine/studies/steering/meter.h"

#include <sys/stat.h>

static UserProgram program;
static Error refusal;

static const Machine *small_machine(void) {
  static Machine *machine;
  return machine ? machine : (machine = model(SMALL_MACHINE));
}

// A launcher need only exist.
static void install(const char *name) {
  chmod(scratch_file(text("bin/%s", name).s, "#!/bin/sh\n"), S_IRWXU);
  setenv("PATH", text("%s:/usr/bin:/bin", scratch_path("bin")).s, 1);
}

static bool read_on(const Terms *terms, const char *environment, const char *command) {
  Words words = {0};
  words_add_each(&words, command);
  words.list = reallocate(words.list, words.count + 1, sizeof *words.list);
  words.list[words.count] = NULL;
  user_program_free(&program);
  bool read = user_program_read(&program, terms, environment, (char *const *)words.list, &refusal);
  free(words.list);
  return read;
}

static void read_command(const char *environment, const char *command) {
  check(read_on(&(Terms){small_machine()}, environment, command), "%s", refusal.text);
}

// From "threads=2 pin=numa". NULL if that is refused.
static const char *line_with(const char *words) {
  Settings settings = program_settings(BY_SPEEDUP);
  for (Text word; words_next(&words, &word);) {
    char *value = strchr(word.s, '=');
    *value++ = '\0';
    assert_true(settings_parse(&settings, knob_named(word.s), value, &refusal));
  }
  if (!program_can_start(&program, &settings, &refusal)) return NULL;
  char *line = program_line(&program, &settings);
  const char *kept = text_intern(line);
  free(line);
  return kept;
}

TEST(a_line_says_what_was_changed_and_what_was_set_before) {
  read_command("OMP_NUM_THREADS=3\nKMP_AFFINITY=compact\n", "env A=1 true x");
  program.libraries = "libiomp5";
  program.given.threads = 3;
  assert_string_equal(line_with(""), "A=1 OMP_NUM_THREADS=3 KMP_AFFINITY=compact true x");
  assert_string_equal(
      line_with("pin=cores touch=interleave"),
      "env -u KMP_AFFINITY A=1 OMP_PLACES=cores OMP_PROC_BIND=close OMP_NUM_THREADS=3 "
      "numactl --interleave=all true x");
  assert_contains(line_with("threads=8 pin=numa"), "OMP_PLACES=threads OMP_PROC_BIND=spread");
  assert_contains(line_with("threads=2 pin=5-6"), "OMP_PLACES='{5},{6}'");
  program.libraries = "";
  assert_string_equal(line_with(""), "A=1 true x");
}

TEST(each_runtime_gets_its_own_variable) {
  static const char *const cases[][3] = {
      {"libopenblas", "", "OMP_NUM_THREADS=2 true"},
      {"libopenblas", "OPENBLAS_NUM_THREADS=1\n", "OPENBLAS_NUM_THREADS=2 true"},
      {"libgomp, libopenblas", "OPENBLAS_NUM_THREADS=1\n",
       "OMP_NUM_THREADS=2 OPENBLAS_NUM_THREADS=1 true"},
      {"Go", "", "GOMAXPROCS=2 true"}};
  for (int i = 0; i < COUNT_OF(cases); i++) {
    read_command(cases[i][1], "true");
    program.libraries = cases[i][0];
    assert_string_equal(line_with("threads=2"), cases[i][2]);
  }
}

TEST(without_openmp_the_process_is_held_as_a_whole) {
  read_command("", "true -T{threads}");
  program.libraries = "";
  assert_string_equal(line_with(""), "true -T4");
  assert_string_equal(line_with("threads=2 pin=numa"), "taskset -c 0,2 true -T2");
  assert_string_equal(line_with("threads=2 pin=compact"), "taskset -c 0,4 true -T2");
}

TEST(only_the_launchers_own_options_are_replaced) {
  install("mpirun");
  read_command("",
               "mpirun -np 4 -x OMP_NUM_THREADS=1 --bind-to none --tag-output true -n 9 {ranks}");
  assert_string_equal(line_with("ranks=2"),
                      "mpirun -n 2 -x OMP_NUM_THREADS=1 --bind-to none --tag-output true -n 9 2");
  assert_string_equal(
      line_with("ranks=2 threads=2 pin=numa"),
      "OMP_NUM_THREADS=2 OMP_PLACES=cores OMP_PROC_BIND=spread mpirun -n 2 --map-by "
      "slot:PE=2 --bind-to core --tag-output true -n 9 2");
  assert_null(line_with("pin=stacked"));
  read_command("", "mpirun --mca opal_cuda_support false -n 4 true");
  assert_string_equal(line_with("ranks=2"), "mpirun -n 2 --mca opal_cuda_support false true");
  read_command("", "mpirun --map-by ppr:2:socket true");
  assert_null(line_with("pin=numa"));
  read_command("", "mpirun -n 1 true : -n 2 false");
  assert_null(line_with("ranks=2"));

  read_command("SLURM_JOB_ID=1\nSLURM_JOB_NUM_NODES=3\n", "mpirun -n 12 true");
  assert_contains(line_with("ranks=6 threads=2 pin=numa"),
                  "-n 6 --map-by ppr:2:node:PE=2 --bind-to core -x OMP_NUM_THREADS -x OMP_PLACES");
}

TEST(srun_gets_no_more_than_the_job_has) {
  install("srun");
  assert_false(read_on(&(Terms){small_machine()}, "", "srun true"));
  read_command("SLURM_JOB_ID=1\nSLURM_JOB_CPUS_PER_NODE=4\n",
               "srun -p test -n4 --cpus-per-task=1 true -c 1");
  assert_int_equal(program.given.ranks, 4);
  assert_int_equal(program.cores, 2);
  assert_contains(line_with("ranks=1 threads=4 pin=numa"),
                  " srun --ntasks=1 --cpus-per-task=4 --cpu-bind=threads -p test true -c 1");
}

TEST(it_is_modest_on_a_shared_node_and_keeps_to_a_grant) {
  Machine *large = model(LARGE_MACHINE), machine = *large;
  double load[128] = {1, 1};
  machine.limits.shared = true;
  assert_true(read_on(&(Terms){&machine, load}, "", "true"));
  assert_string_equal(line_with(""), "taskset -c 2,16,32,48 true");
  assert_null(line_with("threads=5"));
  install("mpirun");
  assert_true(read_on(&(Terms){&machine, load}, "", "mpirun -n 2 --bind-to core true"));
  assert_string_equal(line_with(""), "taskset -c 2,16,32,48 mpirun --bind-to none -n 2 true");
  assert_true(read_on(&(Terms){&machine, .runs_once = true}, "", "true"));
  assert_string_equal(line_with(""), "true");
  assert_true(read_on(&(Terms){&machine, load, .threads_named = 8}, "", "true"));
  assert_int_equal(idset_count(&program.cpus), 8);

  machine.limits = (Limits){.cpu_quota = INFINITY, .granted_cpus = 2};
  assert_true(read_on(&(Terms){&machine, load, .threads_named = 8}, "", "true"));
  assert_int_equal(idset_count(&program.cpus), 2);
  assert_null(line_with("threads=8"));
  assert_contains(refusal.text, "granted");

  machine.limits = (Limits){.cpu_quota = INFINITY}; // as in salloc's shell
  assert_true(
      read_on(&(Terms){&machine, load}, "SLURM_JOB_ID=1\nSLURM_JOB_CPUS_PER_NODE=2\n", "true"));
  assert_null(line_with("threads=3"));

  machine.limits = (Limits){.cpu_quota = 3};
  assert_true(read_on(&(Terms){&machine, load}, "", "true"));
  assert_string_equal(line_with("threads=3"), "OMP_NUM_THREADS=3 true");
  assert_null(line_with("threads=3 pin=cores"));
  machine_free(large);
}

static Printed printed_by(const char *pattern, const char *output, Text *last) {
  regex_t compiled;
  assert_true(pattern_compile(&compiled, pattern, &refusal));
  Transcript *transcript = transcript_create(&compiled, NULL);
  for (const char *at = output; *at; at++) transcript_add(transcript, 0, at, 1);
  transcript_end(transcript, 0);
  Printed printed = transcript_printed(transcript);
  transcript_line(transcript, 0, last);
  transcript_free(transcript);
  regfree(&compiled);
  return printed;
}

TEST(a_figure_is_read_as_programs_print_it) {
  static const struct {
    const char *pattern, *output;
    double figure;
  } cases[] = {{"Lookups/s:", "Lookups/s:   1,234,567\n", 1234567},
               {"FOM += +([\\d.]+)", "FOM   =  3174.65 (z/s)\r\n", 3174.65},
               {"time", "time 1\ntime = 0.25D+02", 25},
               {"(\\S+) GB/s", "run 3: 1.5e3 GB/s\n", 1500},
               {"rate", "\033[1;32mrate\033[0m .5, 7\n", 0.5}};
  for (int i = 0; i < COUNT_OF(cases); i++)
    assert_near(printed_by(cases[i].pattern, cases[i].output, &(Text){""}).figure, cases[i].figure,
                1e-12);
  assert_true(isnan(printed_by("rate", "rate nan\n", &(Text){""}).figure));
}

TEST(a_progress_bar_is_one_line_with_many_matches) {
  Text last;
  Printed printed = printed_by("%", "start\r\n\r10%\r20%\r30%\tdone\n", &last);
  assert_int_equal(printed.lines, 2);
  assert_int_equal(printed.matches, 3);
  assert_string_equal(last.s, "30%     done");
}

TEST(a_meter_follows_a_change_and_a_stall) {
  Meter meter = {0};
  meter_mark(&meter, 0, 0);
  assert_false(rates_known((Rates[]){meter_rates(&meter, 0)}));
  for (int second = 1; second <= 10; second++)
    meter_mark(&meter, second, second < 5 ? second : 3 * second - 8);
  assert_near(meter_rates(&meter, 10.5).own, 3, 1e-12);
  assert_between(meter_rates(&meter, 40).own, 0, 0.3);
  meter_mark(&meter, 70, 23);
  assert_near(meter_rates(&meter, 71).own, 1.0 / 60, 1e-12);
}

TEST_MAIN(RUN(a_line_says_what_was_changed_and_what_was_set_before),
          RUN(each_runtime_gets_its_own_variable),
          RUN(without_openmp_the_process_is_held_as_a_whole),
          RUN(only_the_launchers_own_options_are_replaced), RUN(srun_gets_no_more_than_the_job_has),
          RUN(it_is_modest_on_a_shared_node_and_keeps_to_a_grant),
          RUN(a_figure_is_read_as_programs_print_it),
          RUN(a_progress_bar_is_one_line_with_many_matches),
          RUN(a_meter_follows_a_change_and_a_stall))
