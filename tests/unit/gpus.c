// Listing GPUs from a made-up PCI bus, and timing steps by a made-up device's clock.
#include "tests/support/test.h"

#include "engine/observe/gpus.h"
#include "engine/workloads/common/offload.h"

static void plug(const char *bus_id, const char *class, const char *vendor, const char *node) {
  scratch_file(text("pci/%s/class", bus_id).s, class);
  scratch_file(text("pci/%s/vendor", bus_id).s, vendor);
  scratch_file(text("pci/%s/numa_node", bus_id).s, node);
}

TEST(gpus_are_listed_with_their_nodes) {
  plug("ffff:02:00.0", "0x030000\n", "0x1a03\n", "0\n"); // a server's console
  plug("ffff:3b:00.0", "0x030200\n", "0x10de\n", "1\n");
  plug("ffff:3b:00.1", "0x040300\n", "0x10de\n", "1\n"); // the card's audio
  plug("ffff:c1:00.0", "0x120000\n", "0x1002\n", "-1\n");
  Machine *machine = model(SMALL_MACHINE);
  Gpus *gpus = gpus_open(machine, scratch_path("pci"));
  Snapshot *snapshot = snapshot_create(machine, 0, 0);
  gpus_report(gpus, snapshot);
  assert_true(snapshot->gpu_count == 2 && snapshot->gpus[0].node == 1 &&
              snapshot->gpus[1].node == -1);
  assert_string_equal(snapshot->gpus[1].name, "AMD GPU");
  assert_true(isnan(snapshot->gpus[0].busy) && !gpu_in_use(snapshot));

  snapshot->offload.device = (DeviceFacts){"A100", "ffff:3b:00.0"};
  gpus_report(gpus, snapshot);
  assert_true(snapshot->gpu_count == 2 && gpu_in_use(snapshot) == snapshot->gpus);
  assert_string_equal(snapshot->gpus[0].name, "A100");
  snapshot_free(snapshot);
  gpus_close(gpus);
  machine_free(machine);
}

static double now, marks[MOST_MARKS];

static void mark(__attribute__((unused)) Device *device, int which) { marks[which] = now; }
static double seconds_between(__attribute__((unused)) Device *device, int first, int second) {
  return marks[second] - marks[first];
}
static void do_nothing(__attribute__((unused)) Device *device) {}

static void copy(Device *device, void *to, const void *from, int64_t bytes, Direction direction) {
  (void)device, (void)to, (void)from;
  now += (double)bytes * (direction == TO_HOST ? 10 : 1);
}

static void launch(Offload *offload, void *state) {
  (void)offload, (void)state;
  now += 100;
}

TEST(copies_and_kernels_are_timed_apart) {
  static const atomic_bool never;
  static const Cuda clocked = {
      .copy = copy, .mark = mark, .seconds_between = seconds_between, .wait = do_nothing};
  for (GpuMode mode = GPU_RESIDENT; mode <= GPU_COPY; mode++) {
    Offload offload = {&clocked, .cancel = &never, .plan.mode = mode};
    Worker worker = {0};
    offload_join(&offload, NULL, NULL, 1, SENT);
    offload_join(&offload, NULL, NULL, 2, SENT | FETCHED);
    assert_true(offload_time(&offload, &worker, launch, NULL, 3) == (mode == GPU_COPY ? 369 : 300));
    assert_int_equal(worker.tally.nanoseconds[ACTIVITY_COMPUTE] / 1000000000, 300);
    assert_int_equal(worker.tally.nanoseconds[ACTIVITY_SEND] / 1000000000,
                     mode == GPU_COPY ? 9 : 0);
    assert_int_equal(worker.tally.nanoseconds[ACTIVITY_FETCH] / 1000000000,
                     mode == GPU_COPY ? 60 : 0);
  }
}

TEST_MAIN(RUN(gpus_are_listed_with_their_nodes), RUN(copies_and_kernels_are_timed_apart))
