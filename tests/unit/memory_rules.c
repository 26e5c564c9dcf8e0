// From the lines of numa_maps to the rules about a job's pages, each beside its healthy look-alike.
#include "tests/support/job.h"

#include "engine/observe/job_pages.h"
#include "engine/reasons/doctor.h"

// CPUs 0-3 and 4-7 are two NUMA nodes.
#define FLAT "pack:2 [numa(memory=8000000000)] l3:1(size=16777216) core:4 pu:1"
// Of 100 MiB.
#define ON(node) " N" #node "=25600 kernelpagesize_kB=4\n"
#define OWN(policy, node) " " policy " anon=25600 dirty=25600" ON(node)
#define MAPPED(file, node) " default file=" file " mapped=25600" ON(node)
#define SHARED(file, node) " default file=" file " mapped=25600 mapmax=2" ON(node)
#define SMALL(policy) " " policy " anon=9 N0=9 kernelpagesize_kB=4\n"

typedef struct {
  const char *masks;    // see job_of
  const char *mappings; // of each process
  const char *finding;  // the only one about pages, or NULL
  const char *words;    // in its evidence or cause
  unsigned measures;
  const char *mems, *cpuset;
} Example;

static Snapshot *job_with_pages(const Machine *machine, const Example *example) {
  Snapshot *job = job_of(machine, example->masks);
  for (ProcessView *process = job->processes; process < job->processes + job->process_count;
       process++) {
    Mappings sums = job_pages_clear(machine, process);
    char *lines = strdupa(example->mappings);
    while (lines) numa_maps_add(machine, strsep(&lines, "\n"), &sums);
    job_pages_conclude(machine, &sums, process);
    process->steady = true;
    process->anonymous_bytes = process->node_bytes[0] + process->node_bytes[1];
    assert_true(idset_parse(example->mems ? example->mems : "0-1", &process->memory_nodes));
    assert_true(!example->cpuset || idset_parse(example->cpuset, &process->cpuset));
  }
  // The kernel spreads threads that are not pinned.
  for (int i = 1; i < job->thread_count; i += 2)
    if (idset_count(&job->threads[i].allowed) == machine->cpu_count) job->threads[i].cpu = 4;
  diagnose(machine, job);
  return job;
}

static void check_examples(const Example *examples, int count) {
  Machine *machine = model(FLAT);
  for (const Example *example = examples; example < examples + count; example++) {
    Snapshot *job = job_with_pages(machine, example);
    Text found = {""};
    const Finding *last = NULL;
    for (const Finding *finding = job->findings.list;
         finding < job->findings.list + job->findings.count; finding++) {
      if (finding->rule != RULE_MEMORY_BINDING && finding->rule != RULE_REMOTE_MEMORY) continue;
      text_join(&found, ", ",
                text("%s %s", finding->fault ? "FAULT" : "note", rule_names[finding->rule]).s);
      last = finding;
    }
    check(!strcmp(found.s, example->finding ? example->finding : ""), "'%s' for %s and%s", found.s,
          example->masks, example->mappings);
    check(!last || example->words, "the example for %s has no words", example->masks);
    if (last && !strstr(last->evidence.s, example->words))
      assert_contains(last->cause.s, example->words);
    if (last) assert_int_equal(last->measures, example->measures);
    snapshot_free(job);
  }
  machine_free(machine);
}

#define BINDING "FAULT memory-binding"
#define REMOTE "FAULT remote-memory"
#define SIX_UNPINNED "0-7 0-7 0-7 0-7 0-7 0-7"

TEST(every_kind_of_policy_can_name_the_wrong_nodes) {
  static const Example examples[] = {
      {"4", OWN("bind:0", 0), BINDING, "bound to NUMA node 0", MEASURE_LOCAL_MEMORY},
      {"4", OWN("bind=static|balancing:0", 0), BINDING, "bound to", MEASURE_LOCAL_MEMORY},
      {"4", OWN("prefer:0", 0), BINDING, "prefers", MEASURE_LOCAL_MEMORY},
      {"4", OWN("prefer (many)=relative:0", 0), BINDING, "prefers", MEASURE_LOCAL_MEMORY},
      {"4", OWN("weighted interleave:0", 0), BINDING, "interleaved", MEASURE_LOCAL_MEMORY},
      {"0 4", OWN("interleave:0", 0), BINDING, "1 of its 2", MEASURE_INTERLEAVE},
      {"0 1 4 5", OWN("bind:0", 0), BINDING, "2 of its 4", MEASURE_LOCAL_MEMORY},
      {SIX_UNPINNED, OWN("bind:0", 0), BINDING, "3 of its 6", MEASURE_LOCAL_MEMORY},
      {"0-7 0-7", OWN("bind:0", 0), "note memory-binding", "1 of its 2", MEASURE_LOCAL_MEMORY},
      {"4", OWN("bind:0-1", 0), REMOTE, "first written", MEASURE_CONFINE},
      {"4", OWN("prefer:1", 0), REMOTE, "was full"},
      {"4", OWN("prefer:0", 1)},
      {"4", OWN("bind:1", 1)},
      {"4", OWN("interleave:0-1", 0) OWN("interleave:0-1", 1)},
      {"0 4", OWN("bind:0", 0) OWN("bind:1", 1)},
      {"0 4", SMALL("bind:0")},
      {"0 1 2 3 4", OWN("bind:0", 0)},
      {"4", OWN("default", 1) SMALL("bind:0")},
      {"4", " default file=/a:0 anon=25600" ON(1)}};
  check_examples(examples, COUNT_OF(examples));
}

TEST(a_cpuset_can_allow_the_wrong_nodes) {
  static const Example examples[] = {
      {"4", OWN("default", 0), BINDING, "cpuset.mems", .mems = "0", .cpuset = "4-7"},
      {"4", OWN("bind:0", 0), BINDING, "cpuset.mems", .mems = "0", .cpuset = "4-7"},
      {"0 4", OWN("default", 0), BINDING, "cpuset.mems", MEASURE_CONFINE, .mems = "0"},
      {"4", SMALL("default"), "note memory-binding", "cpuset", .mems = "0", .cpuset = "4-7"},
      {"4 5", OWN("default", 1), .mems = "1"}};
  check_examples(examples, COUNT_OF(examples));
}

TEST(files_and_shared_memory_count_where_they_lie) {
  static const Example examples[] = {
      {"4", MAPPED("/data/weights.solved", 0), "note remote-memory", "cached pages stay"},
      {"0 4", MAPPED("/dev/shm/weights", 0), "note remote-memory", "mapped files"},
      {"4|5", SHARED("/data/weights", 0), "note remote-memory", "mapped files"},
      {"4", " default file=/mnt/huge/heap huge dirty=50 N0=50 kernelpagesize_kB=2048", REMOTE,
       "100 MiB", MEASURE_CONFINE},
      {"4", MAPPED("/dev/zero\\040(deleted)", 0), REMOTE, "first written", MEASURE_CONFINE},
      {"0 4", OWN("default", 0) SHARED("/data/table", 0) SHARED("/data/table", 1), REMOTE,
       "100% of the process's 100 MiB", MEASURE_INTERLEAVE},
      {"0|4", SHARED("/data/weights", 0)},
      {"0|4", SHARED("/dev/shm/segment\\040(deleted)", 0)},
      {"4", MAPPED("/lib/libtorch.so", 0) MAPPED("/lib/libmkl.so.2\\040(deleted)", 0)},
      {"4", MAPPED("/dev/nvidiactl", 0)},
      {"4", OWN("default", 1) OWN("default", 1) OWN("default", 1) MAPPED("/data/input", 0)}};
  check_examples(examples, COUNT_OF(examples));
}

TEST(an_unpinned_team_is_at_fault_only_if_it_cannot_go_to_its_pages) {
  static const Example examples[] = {
      {SIX_UNPINNED, OWN("default", 0), REMOTE, "3 of its 6", MEASURE_INTERLEAVE},
      {"0-7 0-7 0-7 0-7", OWN("default", 0), "note remote-memory", "2 of", MEASURE_INTERLEAVE},
      {SIX_UNPINNED, OWN("default", 0) OWN("default", 1)}};
  check_examples(examples, COUNT_OF(examples));
}

TEST(the_map_counts_a_shared_file_once) {
  Machine *machine = model(FLAT);
  Snapshot *job =
      job_with_pages(machine, &(Example){"4|5", OWN("default", 1) SHARED("/data/weights", 0)});
  job_pages_report(machine, job);
  assert_near(job->data_bytes, 300.0 * MIB, 1e-9);
  assert_near(job->page_share[0], 1 / 3.0, 1e-9);
  snapshot_free(job);
  machine_free(machine);
}

TEST_MAIN(RUN(every_kind_of_policy_can_name_the_wrong_nodes),
          RUN(a_cpuset_can_allow_the_wrong_nodes),
          RUN(files_and_shared_memory_count_where_they_lie),
          RUN(an_unpinned_team_is_at_fault_only_if_it_cannot_go_to_its_pages),
          RUN(the_map_counts_a_shared_file_once))
