// Jobs of short-lived processes, on readings that are made up.
#include "tests/support/test.h"

#include "engine/observe/observer.h"

// A parent that sleeps, and children that are new in each look. All run on CPU 0 of two.
typedef struct {
  int caught;          // children that the look finds runnable
  double age, running; // of each; the share of it in which it ran rather than waited
  double used;         // of the CPU, by the children that ended in the window
} Window;

static Machine *machine;
static Observer *observer;
static Snapshot *seen;
static int looks;
static IdSet mask;
static double reaped_seconds;

static void look(Window window) {
  snapshot_free(seen);
  int count = 1 + window.caught;
  seen = snapshot_create(machine, count, count);
  Reading reading = reading_create(machine, count);
  reading.time = 0.5 * ++looks;
  reaped_seconds += 0.5 * window.used;
  for (int i = 0; i < count; i++) {
    seen->processes[i].target = true;
    seen->threads[i].process = i;
    seen->threads[i].tid = i ? 100 * looks + i : 1;
    reading.masks[i] = mask;
    reading.threads[i] = (ThreadReading){.stat.state = 'R',
                                         .age = window.age,
                                         .run_seconds = window.age * window.running,
                                         .wait_seconds = window.age * (1 - window.running)};
  }
  *reading.threads =
      (ThreadReading){.stat.state = 'S', .age = 100, .process_seconds = reaped_seconds};
  reading.cpus[0] = (CpuReading){.all = reading.time, .idle = reading.time - reaped_seconds};
  reading.cpus[1] = (CpuReading){.all = reading.time, .idle = reading.time};
  observer_update(observer, &reading, seen);
  settle_threads(seen);
  reading_free(&reading);
}

static void look_often(int times, Window window) {
  for (int i = 0; i < times; i++) look(window);
}

static int busy_threads(void) {
  int count = 0;
  EACH_PROCESS (process, seen) count += process->busy_count;
  return count;
}

static bool is_judged(void) { return !(seen->progress < 1) && !seen->processes->gaps; }

static const Window serial = {.caught = 1, .age = 0.02, .running = 1, .used = 1},
                    stacked = {.caught = 2, .age = 0.02, .running = 0.5, .used = 1},
                    missed = {.used = 1};

TEST(children_that_take_turns_are_busy_and_are_no_other_work) {
  look_often(2, stacked);
  assert_int_equal(busy_threads(), 0);
  look(stacked);
  assert_true(busy_threads() == 2 && is_judged() && seen->threads[1].short_lived);
  assert_near(seen->threads[1].waiting, 0.5, 1e-9);
  assert_between(seen->cpus[0].other, 0, 1e-9);
}

TEST(a_crowd_that_one_look_finds_is_not_busy) {
  look_often(3, serial);
  look((Window){.caught = 4, .age = 0.3, .running = 0.25, .used = 1});
  assert_int_equal(busy_threads(), 1);
}

TEST(children_that_only_hand_over_are_not_two) {
  look_often(3, (Window){.caught = 2, .age = 0.01, .running = 0.9, .used = 1});
  assert_true(busy_threads() == 1 && is_judged());
}

TEST(half_of_a_crowd_does_not_clear_it) {
  look_often(3, (Window){.caught = 1, .age = 0.02, .running = 0.5, .used = 1});
  assert_false(is_judged());
  look_often(2, stacked);
  assert_true(busy_threads() == 2 && is_judged());
}

TEST(work_that_no_look_catches_puts_off_the_verdict_and_is_then_a_gap) {
  look_often(7, missed);
  assert_true(seen->progress < 1 && !seen->processes->gaps);
  look(missed);
  assert_true(!(seen->progress < 1) && seen->processes->gaps == GAP_SHORT_LIVED);
}

TEST(later_only_many_misses_in_a_row_are_a_gap) {
  look_often(3, serial);
  look_often(5, missed);
  assert_true(is_judged());
  look(missed);
  assert_int_equal(seen->processes->gaps, GAP_SHORT_LIVED);
  look_often(2, serial);
  assert_true(is_judged());
}

TEST(work_that_ends_before_it_can_be_judged_is_a_gap) {
  look_often(3, missed);
  look_often(2, (Window){0});
  assert_int_equal(seen->processes->gaps, GAP_SHORT_LIVED);
  look_often(3, (Window){0});
  assert_true(is_judged());
}

TEST(a_little_unseen_work_is_no_gap) {
  look_often(3, (Window){.used = 0.1});
  assert_true(is_judged());
}

TEST(unseen_work_that_leaves_a_cpu_of_its_mask_idle_is_no_gap) {
  idset_add(&mask, 1);
  look_often(8, missed);
  assert_true(is_judged());
  look((Window){.caught = 3, .age = 0.01, .running = 0.5, .used = 1}); // but it comes in crowds
  look_often(5, missed);
  assert_int_equal(seen->processes->gaps, GAP_SHORT_LIVED);
}

static int begin(void **state) {
  (void)state;
  machine = model("pack:1 [numa] core:2 pu:1");
  observer = observer_create(machine);
  seen = NULL;
  mask = idset_of(0);
  reaped_seconds = looks = 0;
  return 0;
}

static int end(void **state) {
  (void)state;
  snapshot_free(seen);
  observer_free(observer);
  machine_free(machine);
  return 0;
}

#define ON_HOST(name) cmocka_unit_test_setup_teardown(name, begin, end)
TEST_MAIN(ON_HOST(children_that_take_turns_are_busy_and_are_no_other_work),
          ON_HOST(a_crowd_that_one_look_finds_is_not_busy),
          ON_HOST(children_that_only_hand_over_are_not_two),
          ON_HOST(half_of_a_crowd_does_not_clear_it),
          ON_HOST(work_that_no_look_catches_puts_off_the_verdict_and_is_then_a_gap),
          ON_HOST(later_only_many_misses_in_a_row_are_a_gap),
          ON_HOST(a_little_unseen_work_is_no_gap),
          ON_HOST(work_that_ends_before_it_can_be_judged_is_a_gap),
          ON_HOST(unseen_work_that_leaves_a_cpu_of_its_mask_idle_is_no_gap))
