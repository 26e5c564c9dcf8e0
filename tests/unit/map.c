// The picture of the machine, and the figures on it.
#include "tests/support/pretend.h"

#include "engine/snapshot/flows.h"
#include "engine/snapshot/profile_file.h"
#include "tui/panels/keymap.h"
#include "tui/panels/panel.h"

#include <glob.h>

#define MANY_SOCKETS "pack:24 [numa(memory=32GB)] l3:1(size=20MB) core:8 pu:2"

static Machine *machine;
static Explorer *explorer;

static int end(void **state) {
  (void)state;
  if (explorer) explorer_free(explorer);
  machine_free(machine);
  explorer = NULL;
  machine = NULL;
  return 0;
}

static const Scene *on_model(const char *source, const char *words) {
  end(NULL);
  glyphs_choose(GLYPHS_ALL);
  machine = machine_named(source, &(Error){""});
  explorer = pretend_explorer(machine, words);
  pretend_rate(explorer, NAN, 1);
  return &explorer->scene;
}

TEST(machines_of_all_sizes_are_pictured) {
  assert_screen("map-16-cpus", on_model("pack:1 l3:2(size=32MiB) core:4 pu:2", "threads=6"));
  assert_screen("map-noctua2", on_model("noctua2", "axpy"));
  assert_screen("map-384-cpus", on_model(MANY_SOCKETS, "touch=serial"));
  on_model("noctua2", "touch=serial");
  glyphs_choose(GLYPHS_ASCII);
  assert_screen("map-noctua2-ascii", &explorer->scene);
}

TEST(one_memory_delivers_all_and_half_of_that_crosses) {
  const Scene *scene = on_model("noctua2", "touch=serial");
  assert_near(scene->snapshot->delivery.gbs, 31.9, 1e-3);
  assert_near(socket_crossing(machine, scene->snapshot).share, 0.5, 1e-6);
  assert_near(socket_crossing(machine, scene->snapshot).from_first, 0.5, 1e-6);
  const char *screen = screen_text(scene, 220, 60);
  assert_contains(screen, "■ 31.9 of 31.9 GB/s");
  assert_contains(screen, "16.0");
  assert_contains(screen, "═▶");
  assert_lacks(screen, "◀");
  assert_contains(screen, "GB/s: modelled");
  assert_contains(screen_text(on_model("noctua2", "touch=node:7"), 80, 24), "│◀═════│");
  assert_contains(screen_text(on_model("noctua2", "touch=interleave"), 80, 24), "│◀════▶│");
  scene = on_model(MANY_SOCKETS, "touch=serial");
  assert_near(socket_crossing(machine, scene->snapshot).share, 23.0 / 24, 1e-3);
}

static Delivery measured_delivery(const char *words) {
  end(NULL);
  machine = pretend_machine(LARGE_MACHINE);
  explorer = pretend_explorer(machine, words);
  pretend_rate(explorer, 300, 1);
  return explorer->snapshot->delivery;
}

TEST(the_memory_is_not_credited_with_what_it_does_not_deliver) {
  assert_true(measured_delivery("size=1MiB touch=serial").gbs == 0);
  assert_lacks(screen_text(&explorer->scene, 140, 42), "═");
  assert_true(isnan(measured_delivery("gemm").gbs));
  assert_lacks(screen_text(&explorer->scene, 140, 42), "delivers");
  assert_near(measured_delivery("size=2^28 store=separate").gbs, 400, 1e-9);
  Delivery delivery = measured_delivery("size=2^28");
  assert_true(delivery.gbs == 300 && isnan(delivery.node_ceiling));
  assert_contains(screen_text(&explorer->scene, 140, 42), "delivers 37.5 GB/s");
  assert_contains(screen_text(&explorer->scene, 80, 24), "GB/s: estimated from sampled pages");
}

// Every core must be on the screen, for the mouse to reach.
static void assert_all_cores_show(const Scene *scene, int columns, int rows) {
  Canvas canvas = canvas_create(columns, rows);
  canvas.has_colours = true;
  screen_draw(scene, &canvas);
  IdSet cores = {0};
  for (int i = 0; i < columns * rows; i++)
    if (canvas.cells[i].button.key == CHOOSE_CPU)
      idset_add(&cores, machine->cpus[canvas.cells[i].button.item].group[LEVEL_CORE]);
  canvas_free(&canvas);
  check(idset_count(&cores) == machine->group_count[LEVEL_CORE], "%d cores of %s show at %dx%d",
        idset_count(&cores), machine->name, columns, rows);
}

TEST(every_core_of_every_real_machine_is_drawn) {
  glob_t found;
  assert_int_equal(glob(corpus_path("topologies/*.xml"), 0, NULL, &found), 0);
  for (size_t i = 0; i < found.gl_pathc; i++) {
    const Scene *scene = on_model(found.gl_pathv[i], "axpy");
    for (int columns = 110; columns <= 230; columns += 10)
      assert_all_cores_show(scene, columns, 12 + columns / 5);
  }
  globfree(&found);
}

TEST(parts_too_small_to_see_become_one_band) {
  const Scene *scene = on_model("noctua2", "touch=interleave");
  press(explorer, "3");
  assert_screen("memory-interleaved", scene);
  assert_contains(screen_text(scene, 80, 24), "spread over 8 NUMA nodes");
  press(explorer, "FF");
  pretend_rate(explorer, NAN, 1);
  assert_lacks(screen_text(scene, 80, 24), "spread over");
}

TEST(remote_work_never_looks_local_on_many_numa_nodes) {
  for (int nodes = 16; nodes <= 64; nodes += 16)
    for (int node = 0; node < nodes / 2; node++)
      assert_int_not_equal(node_style(node), node_style(node + nodes / 2));
  const Scene *scene = on_model("pack:4 group:4 [numa] core:4 pu:1", "touch=remote");
  assert_contains(screen_text(scene, 220, 60), "··15·");
}

TEST(unpinned_threads_do_not_look_like_an_idle_machine) {
  const char *screen = screen_text(on_model("noctua2", "pin=none touch=serial"), 80, 24);
  assert_contains(screen, "○○○○○○○○ 100% ■■■■■ 31.9");
  assert_contains(screen, "○ unpinned (guess)");
  assert_lacks(screen, "idle");
}

TEST(a_few_unpinned_threads_are_spread_within_their_mask) {
  const char *screen = screen_text(on_model("noctua2", "pin=none threads=8"), 80, 24);
  int drawn = 0;
  for (const char *at = screen; (at = strstr(at, "○")); at++) drawn++;
  assert_int_equal(drawn, 8 + 1); // with the legend's
  assert_contains(screen, "□ in the mask");
}

#define RUN_MAP(name) cmocka_unit_test_teardown(name, end)
TEST_MAIN(RUN_MAP(remote_work_never_looks_local_on_many_numa_nodes),
          RUN_MAP(a_few_unpinned_threads_are_spread_within_their_mask),
          RUN_MAP(machines_of_all_sizes_are_pictured),
          RUN_MAP(one_memory_delivers_all_and_half_of_that_crosses),
          RUN_MAP(the_memory_is_not_credited_with_what_it_does_not_deliver),
          RUN_MAP(every_core_of_every_real_machine_is_drawn),
          RUN_MAP(parts_too_small_to_see_become_one_band),
          RUN_MAP(unpinned_threads_do_not_look_like_an_idle_machine))
