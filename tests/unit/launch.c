// Environments, OpenMP's places, and words for the shell.
#include "tests/support/process.h"

#include "engine/launch/launch.h"
#include "engine/launch/launchers.h"
#include "engine/launch/places.h"
#include "engine/launch/runtimes.h"

TEST(places_are_read_in_every_form) {
  static const char *const forms[][2] = {{"{2}", "2"},
                                         {"{2:1}", "2"},
                                         {"{2}:1", "2"},
                                         {"{0:2}:3:4", "0-1,4-5,8-9"},
                                         {"{0,4},{1,5}", "0-1,4-5"},
                                         {"{ 6:3:-2 }", "2,4,6"},
                                         {"{1},!{2}", "1"},
                                         {"0 3 8-12:2", "0,3,8,10,12"},
                                         {"3,5\nNEXT=7", "3,5"},
                                         {"cores", ""},
                                         {"{{{", ""},
                                         {"!", ""},
                                         {"{99999999999999999999:9}", ""}};
  for (int i = 0; i < COUNT_OF(forms); i++) {
    IdSet cpus = places_cpus(forms[i][0]);
    char *list = idset_list(&cpus);
    check(!strcmp(list, forms[i][1]), "%s gives %s", forms[i][0], list);
    free(list);
  }
  assert_int_equal(places_count("cores(4)\n"), 4);
  assert_int_equal(places_count("cores\nNEXT=(4)\n"), -1);
}

TEST(the_shell_gets_back_every_word) {
  static const char *const words[] = {
      "plain", "", "a b", "it's", "$(touch x)`id`", "\033[2J\n\377", "l\303\266ser", "*", "~"};
  for (int i = 0; i < COUNT_OF(words); i++) {
    TextStream quoted;
    shell_write_word(text_open(&quoted), words[i]);
    char *word = text_close(&quoted);
    assert_null(strpbrk(word, "\033\n\377"));
    assert_string_equal(
        shell("bash %s", scratch_file("word.sh", text("printf '[%%s]' %s", word).s)).out,
        text("[%s]", words[i]).s);
    free(word);
  }
}

TEST(a_launcher_inside_a_job_comes_before_the_scheduler) {
  static const char job[] = "SLURM_JOB_ID=7\nSLURM_STEP_ID=0\nSLURM_PROCID=1\nSLURM_NODEID=2\n"
                            "SLURM_STEP_TASKS_PER_NODE=4(x2),3\n";
  assert_string_equal(launcher_of(job)->name, "Slurm");
  assert_int_equal(launcher_local_ranks(job), 3);
  Text ranks = text("%sOMPI_COMM_WORLD_SIZE=8\nOMPI_COMM_WORLD_RANK=5\n", job);
  assert_string_equal(launcher_of(ranks.s)->name, "Open MPI");
  assert_int_equal(launcher_rank(ranks.s), 5);
  assert_null(launcher_of("SLURM_JOB_ID=7\nSLURM_STEP_ID=4294967290\n")); // the shell of salloc
  assert_null(launcher_of(NULL));
}

TEST(runtimes_are_known_by_their_files) {
  assert_string_equal(runtime_in_mapping("/v/numpy.libs/libscipy_openblas64_-56d6093b.so"),
                      "libopenblas");
  assert_string_equal(runtime_in_mapping("/v/torch/lib/libgomp-a34b3233.so.1"), "libgomp");
  assert_string_equal(openmp_pinning("libomp", "KMP_AFFINITY=verbose\n").s, "");
  assert_null(runtime_in_mapping("/usr/lib/libompitrace.so.40"));
  assert_string_equal(openmp_pinning("libomp", "OMP_PLACES=cores\nKMP_AFFINITY=verbose,none\n").s,
                      "");
  assert_string_equal(openmp_pinning("libgomp", "OMP_PLACES=cores\nKMP_AFFINITY=none\n").s,
                      "OMP_PLACES");
  assert_string_equal(openmp_pinning("libgomp", "OMP_PLACES=cores\nOMP_PROC_BIND=FALSE\n").s, "");
}

TEST(a_launcher_is_distant_where_it_may_leave_the_node) {
  static const char one[] = "SLURM_JOB_ID=7\nSLURM_JOB_NUM_NODES=1\nSLURMD_NODENAME=n1\n",
                    two[] = "SLURM_JOB_ID=7\nSLURM_JOB_NUM_NODES=2\nSLURMD_NODENAME=n1\n";
  assert_true(words_hold(distant_commands("").s, "srun"));
  assert_false(words_hold(distant_commands("").s, "mpiexec"));
  assert_false(words_hold(distant_commands(one).s, "srun"));
  assert_true(words_hold(distant_commands(two).s, "srun") &&
              words_hold(distant_commands(two).s, "mpiexec"));
  assert_true(strlen(distant_commands(two).s) < sizeof(Text) - 1);
}

TEST_MAIN(RUN(a_launcher_is_distant_where_it_may_leave_the_node),
          RUN(places_are_read_in_every_form), RUN(the_shell_gets_back_every_word),
          RUN(a_launcher_inside_a_job_comes_before_the_scheduler),
          RUN(runtimes_are_known_by_their_files))
