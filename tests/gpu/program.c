// The whole program on the emulated GPU, and on one that fails in each way that a real one can.
#include "tests/support/console.h"

// Measuring the limits of a card takes its first 408 launches.
static const struct {
  const char *environment, *knobs, *message;
} failures[] = {
    {"EMULATED_FAILURE=no-driver", "", "there is no NVIDIA driver"},
    {"EMULATED_FAILURE=old-driver", "", "too old: it runs CUDA 11.4"},
    {"EMULATED_FAILURE=stub", "", "the toolkit's stub"},
    {"env -u CUDA_VISIBLE_DEVICES EMULATED_FAILURE=no-device", "", "the driver sees no GPU"},
    {"CUDA_VISIBLE_DEVICES= EMULATED_FAILURE=no-device", "", "CUDA_VISIBLE_DEVICES is ''"},
    {"EMULATED_FAILURE=802", "", "nvidia-fabricmanager"},
    {"EMULATED_FAILURE=803", "", "not of the same version"},
    {"EMULATED_FAILURE=804", "", "forward-compatibility"},
    {"EMULATED_FAILURE=no-address-space", "", "GPU 0 has too little free memory"},
    {"", "--device 2", "there is no GPU 2"},
    {"EMULATED_FAILURE=busy", "", "GPU 0 is busy"},
    {"EMULATED_FAILURE=no-code", "", "no code that GPU 0 can run"},
    {"EMULATED_BYTES=65536", "", "this needs 128 KiB, and 64 KiB is free"},
    {"LD_LIBRARY_PATH=", "--impl blas", "cuBLAS cannot be loaded"},
    {"EMULATED_LAUNCHES=0", "", "CUDA error 700"},
    {"EMULATED_LAUNCHES=420", "", "cannot be used until numawhy"},
};

TEST(each_failure_has_its_message) {
  for (int i = 0; i < COUNT_OF(failures); i++)
    assert_refused(failures[i].message,
                   "%s numawhy-emulated run axpy --size 8192 --gpu resident %s",
                   failures[i].environment, failures[i].knobs);
  if (getenv("NUMAWHY_OPTIMISED")) // a sanitizer needs still more addresses
    assert_refused("ulimit -v allows only 8 GiB",
                   "ulimit -v 8388608; EMULATED_FAILURE=no-address-space numawhy-emulated run "
                   "axpy --size 9 --gpu copy");
  assert_refused("try --host-memory pageable",
                 "EMULATED_FAILURE=no-pinning numawhy-emulated run gemm --size 9 --gpu copy");
  assert_refused("try a smaller --batch-count",
                 "EMULATED_BYTES=24000000 numawhy-emulated run gemv --size 1500 --gpu copy --batch "
                 "padded --batch-count 5000");
  assert_refused("CUDA error 700",
                 "EMULATED_LAUNCHES=423 numawhy-emulated run bicgstab --size 200 --gpu copy");
  assert_refused("f32 matrix", "numawhy-emulated run gemv --gpu copy --batch single --type f32");
  assert_refused("--type packed: a GPU takes only",
                 "numawhy-emulated run gemv --gpu copy --type packed");
  assert_refused("--streams 33", "numawhy-emulated run gemv --gpu copy --streams 33");
}

TEST(the_cpus_go_on_after_each_failure) {
  for (int i = 0; i < COUNT_OF(failures); i++) {
    Console *console = console_open(200, 40, "exec env %s numawhy-emulated axpy --size 8192 %s",
                                    failures[i].environment, failures[i].knobs);
    console_expect(console, "▸ axpy");
    console_type(console, "g");
    console_expect(console, failures[i].message);
    console_expect(console, "g gpu off");
    console_expect(console, "axpy f64 · running ✓");
    assert_lacks(console->screen, "on GPU");
    console_quit(console);
  }
}

TEST(g_moves_every_workload_to_the_gpu_and_back) {
  Console *console = console_open(
      120, 40, "exec numawhy-emulated gemm --size 40 --mesh %s",
      scratch_file("m.pbf", "4  0 0 0  1 0 0  0 1 0  0 0 1  3 3 0 0  0 1 2  0 1 3  0 2 3"));
  console_expect(console, "gemm f64 · running ✓");
  assert_lacks(console->screen, "Emulated GPU");
  static const char *const steps[][2] = {
      {"g", "gemm"}, {"w", "gemv"}, {"w", "bicgstab"}, {" wn", "axpy"}};
  for (int i = 0; i < COUNT_OF(steps); i++) {
    console_type(console, steps[i][0]);
    console_expect(console, text("%s f64 on GPU · running ✓", steps[i][1]).s);
    console_expect(console, "The ceiling is");
  }
  console_expect(console, "123 W");
  console_type(console, "g5");
  console_expect(console, "Starting a kernel or a copy");
  console_expect(console, "pinned memory");
  console_type(console, "g1");
  console_expect(console, "axpy f64 · running ✓");
  console_expect(console, " 0 B of 2 GiB");
  console_quit(console);
}

TEST(results_say_where_they_ran_and_how_fast) {
  json_t *run = shell_json(0, "numawhy-emulated run gemv --size 200 --sweep gpu=off,copy --batch "
                              "grouped --device 1 --time 0.05 --format json");
  assert_true(number_at(run, "results.0.gbs") > 0 &&
              !json_object_get(field(run, "results.0"), "offload"));
  assert_true(json_is_true(field(run, "results.1.verified")));
  assert_near(number_at(run, "results.1.offload.kernel_seconds") +
                  number_at(run, "results.1.offload.copy_seconds"),
              number_at(run, "results.1.step_seconds"), 1e-3);
  assert_between(number_at(run, "results.1.gbs"), 1.5, 2);
  assert_string_equal(text_at(run, "results.1.model.limit"), "the link to the GPU");
  assert_true(number_at(run, "results.1.offload.sent_bytes") >
              number_at(run, "results.1.matrix.bytes"));
  assert_true(number_at(run, "results.1.knobs.streams") == 3);
  assert_string_equal(text_at(run, "results.1.offload.bus_id"), "0000:e1:00.0");
  json_t *gpus = field(run, "machine.gpus");
  assert_string_equal(text_at(json_array_get(gpus, json_array_size(gpus) - 1), "name"),
                      "Emulated GPU");
}

TEST(another_process_on_the_card_is_named_only_if_the_rate_is_low) {
  const char *node = scratch_file("node", "card 100\ncard 0\ncontext 0 1 500\ncontext 0 2 500\n");
  for (int slow = 0; slow < 2; slow++) {
    json_t *run = shell_json(0,
                             "EMULATED_NVML=%s EMULATED_THREAD_PS=%d numawhy-emulated run axpy "
                             "--gpu resident --time 0.5 --format json",
                             node, slow ? 5000 : 1024);
    assert_contains(text_at(run, "results.0.why"),
                    slow ? "2 processes have this GPU open" : "The data stays");
  }
}

TEST(padded_batches_shrink_until_they_fit) {
  json_t *run = shell_json(0, "EMULATED_BYTES=24000000 numawhy-emulated run gemv --size 2000 --gpu "
                              "resident --batch padded --time 0.001 --format json");
  assert_between(number_at(run, "results.0.knobs.batch-count"), 1, 20);
}

TEST(a_recording_keeps_the_gpu) {
  const char *path = scratch_path("gpu.nwy");
  assert_int_equal(
      shell("numawhy-emulated run axpy --size 99 --gpu copy --time 0.3 --record %s", path).status,
      0);
  Console *console = console_open(120, 40, "exec numawhy replay %s", path);
  console_expect(console, "axpy f64 on GPU · running ✓");
  console_type(console, "5");
  console_expect(console, "Emulated GPU");
  console_expect(console, "1.55 KiB");
  console_quit(console);
}

TEST(calibrate_takes_the_cards_limits_and_not_our_kernels) {
  if (!getenv("NUMAWHY_OPTIMISED") || !thorough()) skip();
  json_t *profile =
      shell_json(0, "EMULATED_THREAD_PS=9000 numawhy-emulated calibrate --format json");
  assert_near(number_at(profile, "gpu_gbs"), 100, 0.03);
  assert_near(number_at(profile, "link_gbs"), 2, 0.03);
  assert_true(number_at(profile, "gpu_gflops") == 1024 &&
              number_at(profile, "gpu_l2_bytes") == 65536);
}

TEST_MAIN(RUN(each_failure_has_its_message), RUN(the_cpus_go_on_after_each_failure),
          RUN(g_moves_every_workload_to_the_gpu_and_back),
          RUN(results_say_where_they_ran_and_how_fast),
          RUN(another_process_on_the_card_is_named_only_if_the_rate_is_low),
          RUN(padded_batches_shrink_until_they_fit), RUN(a_recording_keeps_the_gpu),
          RUN(calibrate_takes_the_cards_limits_and_not_our_kernels))
