// What doctor, watch and explain say of real processes, on the GPUs of the emulated NVML.
#include "tests/support/console.h"
#include "tests/support/patient.h"

#include "engine/observe/gpus.h"
#include "engine/snapshot/recording.h"

// In a container NVML's pids are not ours, and only that can be tested there.
static void need_host_pids(void) {
  if (pid_namespace() != HOST_PID_NAMESPACE) skip();
}

// As tests/emulation/nvml.cpp describes it. The file is replaced in one step.
static void set_node(Text description) {
  const char *path = scratch_path("node");
  assert_int_equal(rename(scratch_file("next-node", description.s), path), 0);
  setenv("EMULATED_NVML", path, 1);
}

// As CUDA would, this puts each rank on the first card that it sees.
static Text contexts_of_ranks(int launcher) {
  return text("%s", shell("for pid in $(cat /proc/%d/task/*/children); do echo context $(tr '\\0' "
                          "'\\n' </proc/$pid/environ | sed -n 's/^CUDA_VISIBLE_DEVICES=\\(.\\).*/"
                          "\\1/p') $pid 2048; done",
                          launcher)
                        .out);
}

// Other tests run beside this one, so the CPUs may give findings too.
static json_t *report_of(const char *command) {
  static json_t *document;
  json_decref(document);
  Outcome outcome = shell("numawhy %s --format json", command);
  document = json_loads(outcome.out, 0, NULL);
  check(document, "%s exited with %d: %s", command, outcome.status, outcome.err);
  return document;
}

// The report's words, without its line breaks.
static const char *text_of(const char *command) {
  return shell("numawhy %s | tr -s ' \\n' '  '", command).out;
}

static bool has_gap(json_t *document, const char *id) {
  size_t index;
  json_t *gap;
  json_array_foreach (field(document, "gaps"), index, gap)
    if (!strcmp(json_string_value(gap), id)) return true;
  return false;
}

TEST(ranks_on_one_gpu_are_named_and_the_fix_spreads_them) {
  need_host_pids();
  (void)second_cpu();
  int launcher = start_job("CUDA_VISIBLE_DEVICES=1,2 " OPEN_MPI " -n 2 victim busy");
  set_node(text("start 0.7\ncard 0\ncard 90\ncard 0\n%s", contexts_of_ranks(launcher).s));
  const char *path = scratch_path("one-gpu.jsonl");
  json_t *finding =
      finding_in(report_of(text("doctor %d --record %s", launcher, path).s), "shared-gpu");
  assert_non_null(finding);
  assert_string_equal(text_at(finding, "level"), "fault");
  assert_string_equal(text_at(finding, "evidence"), "2 processes work on GPU 1, which was busy 90% "
                                                    "of the time, while GPU 2 was idle.");

  launcher = restart_with_fix(finding, "", "busy");
  set_node(text("card 0\ncard 90\ncard 60\n%s", contexts_of_ranks(launcher).s));
  const char *words = text_of(text("doctor %d", launcher).s);
  assert_lacks(words, "shared-gpu");
  assert_contains(words,
                  "It uses GPUs 1-2 (60% to 90% busy on average, counting all work on them)");
  assert_contains(words, "GPU 2 Emulated GPU at 0000:e2:00.0. 1 process uses it, with 2 GiB");

  const char *other = scratch_path("other-host.jsonl");
  shell("sed '1s/\"name\":\"[^\"]*\"/\"name\":\"other\"/' %s >%s", path, other);
  words = text_of(text("doctor --from %s %s", path, other).s);
  assert_contains(words, "FAULT shared-gpu, in 4 processes on");
  assert_contains(words, "On other, it uses GPU 1 (90% busy");
  assert_int_equal(
      json_array_size(field(report_of(text("doctor --from %s %s", path, other).s), "gpus")), 6);
}

TEST(a_job_is_shown_with_its_own_gpu_and_the_mean_load) {
  need_host_pids();
  int pid = start_job("victim sleep");
  set_node(text("card 5\ndenied\ncard 100 0\ncontext 0 %d 300\nclient 2 %d 4096\n", pid, pid));
  shell("for pid in $(seq 5000001 5000040); do echo context 2 $pid -1; done >>$EMULATED_NVML");
  json_t *document = report_of(text("doctor %d", pid).s);
  assert_int_equal(json_array_size(field(document, "gpus")), 2);
  assert_true(number_at(document, "gpus.1.busy") == 0.5 &&
              number_at(document, "gpus.1.processes") == 41 &&
              number_at(document, "gpus.0.used_bytes") == 300.0 * MIB);
  json_t *uses = field(document, "processes.0.gpus");
  assert_true(json_is_true(field(uses, "0.stray")) && json_is_false(field(uses, "1.stray")) &&
              json_is_true(field(uses, "1.through_mps")));
  assert_string_equal(text_at(uses, "1.bus_id"), "0000:e2:00.0");

  Console *console = console_open(100, 30, "exec numawhy watch %d", pid);
  console_expect(console, "It uses GPU 1 (50% busy on average");
  console_expect(console, "and GPU 1");
  console_quit(console);
}

TEST(explain_tells_the_gpu) {
  need_host_pids();
  set_node(text("card 80\n"));
  const char *words = text_of("explain -- sh -c 'echo context 0 $$ 1024 >>$EMULATED_NVML; "
                              "exec victim seconds=2 busy' 2>&1");
  assert_contains(words, "GPU 0 Emulated GPU at 0000:e0:00.0. 1 process uses it");
  assert_contains(words, "It was busy 80% of the");
  assert_lacks(words, "idle-cores");
}

TEST(pids_in_a_container_are_not_taken_for_the_hosts) {
  const char *container =
      pid_namespace() == HOST_PID_NAMESPACE ? "unshare -Urpf --kill-child --mount-proc" : "";
  if (shell("%s true", container).status) skip();
  set_node(text("card 90\n"));
  Outcome outcome = shell("%s sh -c 'victim seconds=20 busy & echo context 0 $! 1024 "
                          ">>$EMULATED_NVML; numawhy doctor $! --format json; kill $!'",
                          container);
  json_t *document = json_loads(outcome.out, 0, NULL);
  check(document, "%s", outcome.err);
  assert_true(has_gap(document, "gpus") && json_is_null(field(document, "processes.0.gpus")));
  assert_true(number_at(document, "gpus.0.busy") == 0.9);
  json_decref(document);
}

TEST(a_run_that_ends_before_nvml_answers_says_so_and_does_not_wait) {
  set_node(text("start 600\ncard 90\n"));
  assert_contains(text_of("doctor -- victim seconds=1.5 busy 2>&1"), "NVML had not answered yet");
}

static Snapshot *read_node(const char *description, ProcessView *process, bool *seen) {
  set_node(text("%s", description));
  Gpus *gpus = gpus_open(this_machine(), scratch_path("no-pci"));
  Snapshot *snapshot = snapshot_create(this_machine(), 0, 0);
  snapshot->phase = PHASE_WATCHING;
  gpus_report(gpus, snapshot);
  assert_false(gpus_are_late(gpus, patience_seconds()));
  snapshot->offload.cards = 1;
  snprintf(snapshot->offload.bus_ids[0], sizeof(BusId), "0000:01:00.0"); // which only CUDA knows
  gpus_report(gpus, snapshot);
  *seen = gpus_find_uses(gpus, process);
  gpus_close(gpus);
  return snapshot;
}

TEST(what_nvml_does_not_tell_is_unknown) {
  static const struct {
    const char *node, *open_gpus;
    int cards;
    bool seen;
  } examples[] = {{"card 0\n", "0000:e0:00.0", 2, true}, {"mig\n", "", 2, true},
                  {"mig\n", "0000:e0:00.0", 2, false},   {"mig\n", NULL, 2, false},
                  {"start -1\n", NULL, 1, true},         {"start -1\n", "0000:e0:00.0", 1, false},
                  {"denied\n", "0000:e0:00.0", 1, false}};
  for (int i = 0; i < COUNT_OF(examples); i++) {
    bool seen;
    Snapshot *snapshot = read_node(
        examples[i].node,
        &(ProcessView){.pid = getpid(), .busy_count = 1, .open_gpus = examples[i].open_gpus},
        &seen);
    check(seen == examples[i].seen && snapshot->gpu_count == examples[i].cards, "example %d", i);
    const GpuView *gpu = snapshot->gpus;
    assert_true(i ? isnan(gpu->busy) && isnan(gpu->used_bytes) : gpu->used_bytes == 0);
    assert_int_equal(gpu->mig, *examples[i].node == 'm');
    snapshot_free(snapshot);
  }
}

TEST_MAIN(RUN_JOBS(ranks_on_one_gpu_are_named_and_the_fix_spreads_them),
          RUN_JOBS(a_job_is_shown_with_its_own_gpu_and_the_mean_load), RUN(explain_tells_the_gpu),
          RUN(pids_in_a_container_are_not_taken_for_the_hosts),
          RUN(a_run_that_ends_before_nvml_answers_says_so_and_does_not_wait),
          RUN(what_nvml_does_not_tell_is_unknown))
