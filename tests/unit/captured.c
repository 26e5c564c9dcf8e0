// The observer, the rules and the verdict, on what the kernel said of real jobs. The first line of
// each capture has the job's command. Those with two nodes or isolated CPUs come from a guest.
#include "tests/support/capture.h"
#include "tests/support/test.h"

#include <glob.h>

#define CAPTURES SOURCE_DIRECTORY "/tests/captures/"

typedef struct {
  const char *name;
  int busy_threads;
  const char *findings;    // all of them
  const char *words, *fix; // in the first one's evidence, cause or remedy; the start of its fix
} Expected;

static const Expected jobs[] = {
    {"taskset", 2, "FAULT shared-cpu", "2 threads share CPU 0", "taskset -acp 0-1 "},
    {"taskset-beside-hog", 2, "FAULT shared-cpu", "Other work is using CPU 1", "taskset -acp "},
    {"sleepy-stack", 0, "FAULT shared-cpu", "7 threads share CPU 0", "taskset -acp 0-1 "},
    {"two-jobs", 1, "FAULT shared-cpu", "Different processes", "taskset -acp 1 "},
    {"mpirun", 2, "FAULT shared-cpu", "mpirun (Open MPI) bound",
     "OMP_NUM_THREADS=2 mpirun -n 1 --map-by slot:PE=2 "},
    {"one-rank-of-two", 2, "FAULT oversubscribed", "4 threads of 2 processes",
     "OMP_NUM_THREADS=1 mpirun -n 2 --map-by slot:PE=1 --bind-to core omp_victim"},
    {"xz-on-one-cpu", 2, "FAULT shared-cpu", "2 threads share CPU 1", "taskset -acp 0-1 "},
    {"xz-six-threads", 6, "FAULT oversubscribed", "6 threads share 2 CPUs"},
    {"numpy-twice", 4, "FAULT oversubscribed", "as if it were alone in the allocation",
     "OPENBLAS_NUM_THREADS=1 python3"},
    {"quota", 3, "FAULT cpu-quota", "stopped all 3 threads", "OMP_NUM_THREADS=1 omp_victim"},
    {"isolated", 2, "FAULT isolated-cpus", "stay on CPU 2", "taskset -cp "},
    {"smt-siblings", 2, "FAULT smt-siblings, note packed-domain", "3 cores are idle",
     "OMP_PLACES=cores"},
    {"serial-touch", 2, "FAULT remote-memory", "NUMA node 0 holds", "numactl --interleave"},
    {"bound-far-away", 1, "FAULT memory-binding", "bound to NUMA node 1",
     "taskset -c 0 numactl --localalloc victim"},
    {"helper", 2, "note helper-thread", "on CPU 0, where thread"},
    {"neighbour", 2, "note other-load", "Someone else's work"},
    {"wandering", 1, "note drifting", "1 of its 1", "OMP_PLACES=cores OMP_PROC_BIND=spread "},
    {"balancing", 1, "note autonuma", "migrated its pages",
     "taskset -c 4 numactl --localalloc victim"},
    {"packed-domain", 2, "note packed-domain", "1 other is idle",
     "OMP_PLACES=cores OMP_PROC_BIND=spread "},
    {"helper-behind-hogs", 1, "note other-load", "does not mean that the job's pinning is wrong"},
    {"idle-pools", 2, ""},
    {"xz", 2, ""},
    {"numpy", 2, ""},
    {"interleaved", 1, ""},
    {"one-node", 2, "note packed-domain"}};

static void check_job(const Expected *job) {
  print_message("%s\n", job->name);
  Replay replay = capture_replay(text(CAPTURES "%s.jsonl", job->name).s);
  const Findings *findings = &replay.verdict->findings;
  Text found = {""};
  for (const Finding *finding = findings->list; finding < findings->list + findings->count;
       finding++)
    text_join(&found, ", ",
              text("%s %s", finding->fault ? "FAULT" : "note", rule_names[finding->rule]).s);
  int busy = 0;
  EACH_PROCESS (process, replay.verdict) busy += process->target ? process->busy_count : 0;
  assert_string_equal(found.s, job->findings);
  assert_int_equal(busy, job->busy_threads);
  const Finding *first = findings->list;
  if (job->words && !strstr(first->evidence.s, job->words) && !strstr(first->remedy.s, job->words))
    assert_contains(first->cause.s, job->words);
  const char *fix = findings->count && first->fix ? first->fix : "";
  check(job->fix ? strstr(fix, job->fix) == fix : !*fix, "the fix is '%s'", fix);
  snapshot_free(replay.verdict);
  machine_free(replay.machine);
}

TEST(each_job_gets_its_findings_and_no_other) {
  for (int i = 0; i < COUNT_OF(jobs); i++) check_job(&jobs[i]);
}

TEST(no_capture_is_left_out) {
  glob_t files;
  assert_int_equal(glob(CAPTURES "*.jsonl", 0, NULL, &files), 0);
  assert_int_equal(files.gl_pathc, COUNT_OF(jobs));
  globfree(&files);
}

TEST_MAIN(RUN(each_job_gets_its_findings_and_no_other), RUN(no_capture_is_left_out))
