#include "tests/support/pretend.h"
#include "tests/support/sampled.h"
#include "tests/support/workloads.h"

#include "engine/reasons/explain.h"
#include "engine/workloads/user/user.h"
#include "kernels/random.h"
#include "tui/display/terminal.h"

#include <glob.h>

TEST(the_story_of_first_touch) {
  Machine *machine = pretend_machine(LARGE_MACHINE);
  Explorer *explorer = pretend_explorer(machine, "threads=8 pin=cores size=2^30");
  pretend_rate(explorer, 38.1, 8);
  press(explorer, "P");
  pretend_rate(explorer, 305, 8);
  press(explorer, "f");
  assert_lacks(screen_text(&explorer->scene, 80, 24),
               "305 GB/s"); // that rate was another setting's
  pretend_rate(explorer, 39, 8);
  assert_screen("serial-touch", &explorer->scene);
  static const char *const views[][2] = {
      {"2", "threads"}, {"3", "memory"}, {"o", "settings"}, {"?", "help"}, {"\0331\n", "inspect"}};
  for (int i = 0; i < COUNT_OF(views); i++) {
    press(explorer, views[i][0]);
    assert_screen(views[i][1], &explorer->scene);
  }
  press(explorer, "\033ba");
  assert_true(settings_is(&explorer->scene.settings, KNOB_TOUCH, "parallel"));
  pretend_rate(explorer, 305, 1);
  assert_contains(screen_text(&explorer->scene, 80, 24), "7.8 times faster: baseline 39.0 GB/s");
  press(explorer, "uuu");
  assert_true(settings_is(&explorer->scene.settings, KNOB_PIN, "cores"));
  explorer_free(explorer);
  machine_free(machine);
}

TEST(the_five_loops_can_be_seen_and_changed) {
  Machine *machine = pretend_machine(LARGE_MACHINE);
  Explorer *explorer = pretend_explorer(machine, "gemm size=8000 threads=16 pin=cores");
  pretend_rate(explorer, 2400, 3);
  press(explorer, "4");
  assert_screen("gemm", &explorer->scene);
  press(explorer, "yyyyK");
  pretend_rate(explorer, 1200, 3);
  assert_contains(screen_text(&explorer->scene, 80, 24), "IC     16");
  assert_contains(screen_text(&explorer->scene, 80, 24), "over L2");
  explorer_free(explorer);
  machine_free(machine);
}

TEST(the_matrix_can_be_seen) {
  Machine *machine = pretend_machine(SMALL_MACHINE);
  Explorer *explorer = pretend_explorer(machine, "bicgstab mesh=sphere size=4000 threads=2");
  pretend_rate(explorer, 40, 3);
  Snapshot *snapshot = explorer->snapshot;
  hmatrix_in(snapshot)->matrix =
      (MatrixFacts){.panels = 4000,
                    .bytes = 32000000,
                    .error = 6e-7,
                    .assembly_seconds = 0.1,
                    .classes = {[1] = {900, 0, 8000000}, [4] = {0, 70, 24000000, 14}}};
  for (int cell = 0; cell < GRID_CELLS; cell++) {
    int row = cell / GRID_SIDE, distance = abs(row / 4 - cell % GRID_SIDE / 4);
    hmatrix_in(snapshot)->matrix.ranks[cell] = (int16_t)(distance ? 24 / distance : DENSE);
    hmatrix_in(snapshot)->owners[cell] = (int16_t)(row >= GRID_SIDE / 2);
  }
  snapshot->time_split[ACTIVITY_COMPUTE] = 0.9;
  hmatrix_in(snapshot)->solver = (SolverFacts){true, 3, 2e-7, 0.999, 1, 4, {1, 1e-2, 3e-5, 2e-7}};
  press(explorer, "4");
  assert_screen("matrix", &explorer->scene);
  press(explorer, "v");
  assert_screen("matrix-owners", &explorer->scene);
  for (int size = 0; size < 400; size++) screen_text(&explorer->scene, 1 + size / 2, 1 + size % 61);
  explorer_free(explorer);
  machine_free(machine);
}

TEST(a_packed_matrix_shows_its_bits) {
  Machine *machine = pretend_machine(SMALL_MACHINE);
  Explorer *explorer = pretend_explorer(machine, "gemv mesh=sphere size=4000 threads=2");
  press(explorer, "dd");
  pretend_rate(explorer, 40, 3);
  MatrixFacts *matrix = &hmatrix_in(explorer->snapshot)->matrix;
  *matrix = (MatrixFacts){
      .panels = 4000,
      .numbers = 4000000,
      .bytes = 8000000,
      .error = 6e-7,
      .assembly_seconds = 0.1,
      .classes = {[1] = {900, 0, 2750000, 0, 1000000}, [4] = {0, 70, 5250000, 14, 3000000}}};
  for (int cell = 0; cell < GRID_CELLS; cell++) {
    int distance = abs(cell / GRID_SIDE / 4 - cell % GRID_SIDE / 4);
    matrix->bits[cell] = (int16_t)(distance ? 18 - distance : 22);
  }
  press(explorer, "4");
  assert_screen("matrix-bits", &explorer->scene);
  static const char *const titles[] = {"by rank  v by thread", "by thread  v by bits",
                                       "by bits  v by rank"};
  for (int i = 0; i < COUNT_OF(titles); i++) {
    press(explorer, "v");
    assert_contains(screen_text(&explorer->scene, 80, 24), titles[i]);
  }
  // The next workload has it too, and the one after does not.
  press(explorer, "w");
  assert_string_equal(settings_get(&explorer->scene.settings, KNOB_TYPE), "packed");
  press(explorer, "w");
  assert_string_equal(settings_get(&explorer->scene.settings, KNOB_WORKLOAD), "stencil");
  assert_string_equal(settings_get(&explorer->scene.settings, KNOB_TYPE), "f64");
  explorer_free(explorer);
  machine_free(machine);
}

TEST(the_shortest_step_has_the_longest_bar) {
  Machine *machine = pretend_machine(SMALL_MACHINE);
  Explorer *explorer = pretend_explorer(machine, "gemv mesh=sphere size=4000 threads=2");
  pretend_rate(explorer, 40, 3);
  press(explorer, "dd");
  pretend_rate(explorer, 30, 3);
  Trial *trials = ((Journal *)explorer->scene.journal)->trials;
  trials[1].rates.step_seconds = trials[0].rates.step_seconds / 3;
  const char *screen = screen_text(&explorer->scene, 140, 42);
  assert_contains(screen, "·  40.0");
  assert_contains(screen, "■  30.0  ×3.0");
  explorer_free(explorer);
  machine_free(machine);
}

// The same with an invented step on the first of four GPUs. This build cannot plan one.
static void answer_on_gpu(Explorer *explorer, const char *words, double copying, double wasted) {
  const Machine *machine = explorer->scene.machine;
  Settings on_gpu = settings_of("%s", words);
  explorer->scene.settings = on_gpu;
  settings_put(&explorer->scene.settings, KNOB_GPU, "off");
  pretend_rate(explorer, 24.1, 1);
  Snapshot *snapshot = explorer->snapshot;
  snapshot->asked = explorer->scene.settings = on_gpu;
  settings_put(&snapshot->resolved, KNOB_GPU, settings_get(&on_gpu, KNOB_GPU));
  for (int i = 0; i < snapshot->thread_count; i++) {
    snapshot->threads[i].local = NAN;
    snapshot->threads[i].running = i ? 0 : 0.3;
  }
  pretend_gpus(snapshot, 4, machine->node_count);
  snapshot->offload = (OffloadFacts){
      .device = {"NVIDIA A100-SXM4-40GB", "0000:03:00.0", .limits = gpu_limits_unknown()},
      .cards = 1,
      .bus_ids = {"0000:03:00.0"},
      .bytes = 16.0 * GIB,
      .sent_bytes = (copying > 0.5 ? 16 : 16 * copying) * GIB,
      .fetched_bytes = copying > 0 ? 8.0 * GIB : 0,
      .send_gbs = 17.1,
      .fetch_gbs = 24.6,
      .launches = isnan(wasted) ? 0 : 17,
      .wasted = wasted};
  snapshot->offload.device.limits.link_gbs = 26.1;
  snapshot->time_split[ACTIVITY_SEND] = copying * 0.96;
  snapshot->time_split[ACTIVITY_FETCH] = copying * 0.04;
  snapshot->time_split[ACTIVITY_COMPUTE] = 1 - copying;
  snapshot->notes.count = 0;
  explain(machine, snapshot);
}

TEST(gpus_and_their_steps_can_be_seen) {
  Machine *machine = pretend_machine(LARGE_MACHINE);
  Explorer *explorer = pretend_explorer(machine, "axpy");
  answer_on_gpu(explorer, "axpy gpu=copy threads=8 size=2^30 touch=node:1", 0.98, NAN);
  assert_screen("gpus", &explorer->scene);
  press(explorer, "\t\t\t");
  assert_screen("offload", &explorer->scene);
  static const struct {
    const char *words;
    double copying, wasted;
    const char *says;
  } cases[] = {
      {"axpy gpu=copy host-memory=pageable", 0.9, NAN, "cannot read pageable memory"},
      {"axpy gpu=copy touch=serial", 0.9, NAN, "is attached to NUMA node 1, but 100% of the pages"},
      {"gemm gpu=copy touch=serial", 0.1, NAN, "waits for copies only 10% of the time"},
      {"gemm gpu=resident impl=plain", 0, NAN, "a whole row of A and a whole column"},
      {"gemv gpu=resident batch=variable streams=1", 0, 0.8,
       "80% of the thread blocks have no work"},
      {"gemv gpu=resident batch=padded streams=1", 0, 0.6, "of the numbers: padding"},
      {"gemv gpu=resident streams=1", 0, 0, "The data stays on the NVIDIA A100"}};
  for (int i = 0; i < COUNT_OF(cases); i++) {
    answer_on_gpu(explorer, cases[i].words, cases[i].copying, cases[i].wasted);
    assert_contains(screen_text(&explorer->scene, 160, 40), cases[i].says);
  }
  explorer_free(explorer);
  machine_free(machine);
}

TEST(a_kernels_details_can_be_seen) {
  Machine *machine = pretend_machine(SMALL_MACHINE);
  Explorer *explorer = pretend_explorer(machine, "axpy");
  pretend_rate(explorer, 20, 4);
  Snapshot *snapshot = explorer->snapshot;
  snapshot->asked = explorer->scene.settings = settings_of("kernel kernel=triad.c");
  facts_create(snapshot);
  *(KernelFacts *)snapshot->facts = (KernelFacts){"triad", "cc -O3 -march=native", 24, 2, 24};
  snapshot->messages = "triad.c:9:7: warning: unused variable 'b'\n    9 | int b;\n      |     ^\n";
  press(explorer, "4");
  assert_screen("details", &explorer->scene);
  explorer_free(explorer);
  machine_free(machine);
}

TEST(the_users_program_and_its_output_can_be_seen) {
  static const char printed[] = "step 1: residual 0.52\nstep 2: residual 0.11\n";
  Machine *machine = pretend_machine(LARGE_MACHINE);
  Settings settings = program_settings(BY_REGIONS);
  Explorer *explorer = explorer_create(machine, &settings, false);
  Scene *scene = &explorer->scene;
  scene->watching = true;
  scene->command = "solver";
  scene->transcript = transcript_create(NULL, NULL);
  transcript_add(scene->transcript, 0, printed, strlen(printed));
  Snapshot *job = sampled_job(machine, 64);
  fill_serially(machine, job->program);
  job->asked = job->resolved = settings;
  job->trial = scene->trial;
  job->rates = job->latest = (Rates){NAN, NAN, 0.01, 0.02, 100};
  explain(machine, job);
  explorer_receive(explorer, job);
  assert_screen("program", scene);
  press(explorer, "7");
  assert_screen("program-output", scene);
  transcript_free(scene->transcript);
  explorer_free(explorer);
  machine_free(machine);
}

TEST(a_small_machine_gets_large_cells) {
  Machine *machine = pretend_machine("pack:1 [numa(memory=16GB)] l3:1(size=32MB) core:2 pu:1");
  Explorer *explorer = pretend_explorer(machine, "pin=stacked");
  pretend_rate(explorer, 20, 4);
  assert_screen("stacked", &explorer->scene);
  glyphs_choose(GLYPHS_ASCII);
  assert_screen("stacked-ascii", &explorer->scene);
  explorer_free(explorer);
  machine_free(machine);
}

TEST(keys_step_knobs_and_say_why_they_cannot) {
  Machine *machine = pretend_machine(SMALL_MACHINE);
  Explorer *explorer = pretend_explorer(machine, "axpy");
  const Settings *settings = &explorer->scene.settings;
  press(explorer, "tt");
  assert_true(settings_is(settings, KNOB_THREADS, "2"));
  press(explorer, "+TT");
  assert_true(settings_is(settings, KNOB_THREADS, "1"));
  press(explorer, "g");
  assert_true(settings_is(settings, KNOB_GPU, "off"));
  assert_contains(screen_text(&explorer->scene, 80, 24), "no GPU support");
  press(explorer, "nwyW");
  assert_true(settings_is(settings, KNOB_SIZE, "16KiB") &&
              !settings_is_default(settings, KNOB_WAYS));
  press(explorer, "to");
  assert_true(settings_is_default(settings, KNOB_WAYS));
  explorer->scene.knob = KNOB_PIN;
  press(explorer, "\n1,99\n");
  assert_contains(screen_text(&explorer->scene, 80, 24), "CPU 99 is absent");
  press(explorer, "\177\1773\n");
  assert_true(settings_is(settings, KNOB_PIN, "1,3") && !explorer->scene.typing);
  explorer_free(explorer);
  machine_free(machine);
}

TEST(every_real_machine_fits_and_says_model) {
  glob_t found;
  glyphs_choose(GLYPHS_ALL);
  assert_int_equal(glob(corpus_path("topologies/*.xml"), 0, NULL, &found), 0);
  for (size_t i = 0; i < found.gl_pathc; i++) {
    Machine *machine = model(found.gl_pathv[i]);
    Explorer *explorer = pretend_explorer(machine, "touch=serial");
    pretend_rate(explorer, NAN, 1);
    for (int large = 0; large < 2; large++) {
      const char *screen = screen_text(&explorer->scene, large ? 200 : 80, large ? 60 : 24);
      assert_contains(screen, " MODEL ");
      assert_contains(screen, "100%");
      assert_lacks(screen, "enlarge");
      assert_lacks(screen, "GB/s");
    }
    explorer_free(explorer);
    machine_free(machine);
  }
  globfree(&found);
}

TEST(any_keys_at_any_size_fill_exactly_the_screen) {
  static const char *const sources[] = {"pu:1", SMALL_MACHINE, LARGE_MACHINE,
                                        "pack:40 [numa] [numa] core:3 pu:2"};
  static const char keys[] = "wtpsfgndiykmWTPN+-aub1234567/vC\t\n\033o? 5,\177\xc3\xa9";
  for (int i = 0; i < COUNT_OF(sources); i++) {
    Machine *machine = pretend_machine(sources[i]);
    Explorer *explorer = pretend_explorer(machine, "axpy");
    for (int64_t turn = 0; turn < 400; turn++) {
      int pick = (int)random_below(1, turn, sizeof keys + 5),
          columns = 1 + (int)random_below(2, turn, turn % 2 ? 40 : 250);
      int rows = 1 + (int)random_below(3, turn, turn % 3 ? 20 : 90), lines = 0;
      explorer_press(explorer, pick < (int)strlen(keys) ? (unsigned char)keys[pick]
                                                        : INPUT_UP + pick - (int)strlen(keys));
      if (turn % 3) pretend_rate(explorer, pow(10, (double)random_below(4, turn, 9) - 3), 1);
      for (const char *at = screen_text(&explorer->scene, columns, rows); *at; at++)
        lines += *at == '\n';
      assert_int_equal(lines, rows);
    }
    explorer_free(explorer);
    machine_free(machine);
  }
}

TEST(outside_text_stays_text) {
  Machine *machine = pretend_machine(SMALL_MACHINE);
  snprintf(machine->name, sizeof machine->name, "a\033[2J\n\xff\xc2\x9b\xe6\xbc\xa2z");
  Explorer *explorer = pretend_explorer(machine, "axpy");
  assert_contains(screen_text(&explorer->scene, 120, 24), " a?[2J??漢z ");
  explorer_free(explorer);
  machine_free(machine);
}

TEST_MAIN(RUN(the_story_of_first_touch), RUN(the_five_loops_can_be_seen_and_changed),
          RUN(the_matrix_can_be_seen), RUN(a_packed_matrix_shows_its_bits),
          RUN(the_shortest_step_has_the_longest_bar), RUN(gpus_and_their_steps_can_be_seen),
          RUN(a_kernels_details_can_be_seen), RUN(the_users_program_and_its_output_can_be_seen),
          RUN(a_small_machine_gets_large_cells), RUN(keys_step_knobs_and_say_why_they_cannot),
          RUN(every_real_machine_fits_and_says_model),
          RUN(any_keys_at_any_size_fill_exactly_the_screen), RUN(outside_text_stays_text))
