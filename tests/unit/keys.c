// What keys do where they cannot do much, and what the help and the trials say.
#include "tests/support/pretend.h"

#include "tui/explorer/jobs.h"
#include "tui/panels/keymap.h"
#include "tui/panels/overlays/glossary.h"

#include <strings.h>

#define TWO_CORES "pack:1 [numa(memory=16GB)] l3:1(size=32MB) core:2 pu:1"

static Explorer *explorer_in(const Machine *machine, unsigned mode) {
  Explorer *explorer = pretend_explorer(machine, "axpy");
  pretend_rate(explorer, 20, 2);
  if (mode == IN_MONITOR) press(explorer, "j");
  if (mode == IN_WATCH) jobs_watch_process(explorer, &(Listed){.pid = 1});
  if (mode == IN_REPLAY)
    explorer->scene.replay = (Playback){true, .position = 30, .duration = 60, .speed = 1};
  assert_int_equal(scene_mode(&explorer->scene), mode);
  return explorer;
}

TEST(no_key_is_silently_dead) {
  static const unsigned modes[] = {IN_EXPERIMENT, IN_MONITOR, IN_WATCH, IN_REPLAY};
  Machine *machine = pretend_machine(TWO_CORES);
  for (int i = 0; i < COUNT_OF(modes); i++) {
    for (int key = 1; key <= INPUT_UNKNOWN; key++) {
      Explorer *explorer = explorer_in(machine, modes[i]);
      Scene *scene = &explorer->scene;
      const char *before = text_intern(screen_text(scene, 140, 42));
      unsigned trial = scene->trial;
      explorer_press(explorer, key);
      bool is_first_view = key == '1';
      check(explorer->quit || scene->trial != trial || scene->cpu >= 0 || is_first_view ||
                strcmp(before, screen_text(scene, 140, 42)) != 0,
            "key %d does nothing in mode %u", key, modes[i]);
      explorer_free(explorer);
    }
  }
  machine_free(machine);
}

TEST(a_small_machine_leads_to_what_matters_there) {
  Machine *machine = pretend_machine(TWO_CORES);
  Explorer *explorer = explorer_in(machine, IN_EXPERIMENT);
  assert_contains(screen_text(&explorer->scene, 140, 42), "Press p to pin the threads badly");
  press(explorer, "f");
  pretend_rate(explorer, 21.6, 2);
  assert_contains(screen_text(&explorer->scene, 140, 42), "21.6  same");
  assert_lacks(screen_text(&explorer->scene, 140, 42), "+8%");
  press(explorer, "p");
  assert_true(settings_is(&explorer->scene.settings, KNOB_PIN, "stacked"));
  explorer_free(explorer);
  machine_free(machine);
}

TEST(a_trial_is_named_by_what_differs_from_its_reference) {
  Machine *machine = pretend_machine(SMALL_MACHINE);
  Explorer *explorer = explorer_in(machine, IN_EXPERIMENT);
  press(explorer, "bf");
  pretend_rate(explorer, 10, 1);
  press(explorer, "s");
  pretend_rate(explorer, 5, 1);
  const char *screen = screen_text(&explorer->scene, 220, 60);
  assert_contains(screen, "axpy, touch parallel");
  assert_contains(screen, "▸ schedule dynamic, touch serial");
  assert_contains(
      screen, "4.0 times slower: baseline 20.0 GB/s with schedule static, first touch parallel");
  assert_contains(screen_text(&explorer->scene, 80, 30), "▸ s dynamic, f serial");
  explorer_free(explorer);
  machine_free(machine);
}

TEST(settings_list_only_the_knobs_that_apply) {
  Machine *machine = pretend_machine(SMALL_MACHINE);
  Explorer *explorer = explorer_in(machine, IN_EXPERIMENT);
  press(explorer, "o");
  static const char *const others[] = {"block sizes", "mesh", "device", "seed", "streams"};
  for (int i = 0; i < COUNT_OF(others); i++)
    assert_lacks(screen_text(&explorer->scene, 140, 42), others[i]);
  press(explorer, "w");
  assert_contains(screen_text(&explorer->scene, 140, 42), "block sizes");
  assert_lacks(screen_text(&explorer->scene, 140, 42), "store ");
  explorer_free(explorer);
  machine_free(machine);
}

TEST(the_glossary_is_in_order_and_can_be_searched) {
  for (const Definition *entry = glossary; entry[1].term; entry++)
    check(*entry->term < 'A' || *entry->term > 'z' || strcasecmp(entry->term, entry[1].term) < 0,
          "%s is out of order", entry[1].term);
  Machine *machine = pretend_machine(SMALL_MACHINE);
  Explorer *explorer = explorer_in(machine, IN_EXPERIMENT);
  press(explorer, "/roofl");
  assert_contains(screen_text(&explorer->scene, 80, 24),
                  "A plot of GFLOP/s against flops per byte");
  assert_lacks(screen_text(&explorer->scene, 80, 24), "Quit");
  press(explorer, "\033/interleave");
  assert_contains(screen_text(&explorer->scene, 80, 24), "touch interleave");
  explorer_free(explorer);
  machine_free(machine);
}

TEST_MAIN(RUN(no_key_is_silently_dead), RUN(a_small_machine_leads_to_what_matters_there),
          RUN(a_trial_is_named_by_what_differs_from_its_reference),
          RUN(settings_list_only_the_knobs_that_apply),
          RUN(the_glossary_is_in_order_and_can_be_searched))
