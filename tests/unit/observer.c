// The observer's arithmetic, on readings that are made up.
#include "tests/support/test.h"

#include "engine/observe/observer.h"

enum { THREADS = 2, CPUS = 2, TICKS_A_SECOND = 100 };

// Two threads on two CPUs. A test says what they do, and then lets time pass.
typedef struct {
  Machine *machine;
  Observer *observer;
  Reading reading;
  Snapshot *seen;
  struct {
    double running, waiting;
  } threads[THREADS];
  struct {
    double other, stolen;
  } cpus[CPUS];
} World;

static World world;

static void pin(int thread, const char *mask) {
  assert_true(idset_parse(mask, &world.reading.masks[thread]));
  world.reading.threads[thread].stat.cpu = idset_next(&world.reading.masks[thread], -1);
}

static void look(void) {
  snapshot_free(world.seen);
  world.seen = snapshot_create(world.machine, 1, THREADS);
  world.seen->processes->target = true;
  for (int i = 0; i < THREADS; i++) world.seen->threads[i].tid = 100 + i;
  observer_update(world.observer, &world.reading, world.seen);
}

static void pass(double seconds) {
  world.reading.time += seconds;
  for (int i = 0; i < CPUS; i++) {
    CpuReading *cpu = &world.reading.cpus[i];
    cpu->all += TICKS_A_SECOND * seconds;
    cpu->idle += TICKS_A_SECOND * seconds * (1 - world.cpus[i].other - world.cpus[i].stolen);
    cpu->stolen += TICKS_A_SECOND * seconds * world.cpus[i].stolen;
  }
  for (int i = 0; i < THREADS; i++) {
    ThreadReading *thread = &world.reading.threads[i];
    thread->run_seconds += seconds * world.threads[i].running;
    thread->wait_seconds += seconds * world.threads[i].waiting;
    world.reading.cpus[thread->stat.cpu].idle -=
        TICKS_A_SECOND * seconds * world.threads[i].running;
  }
  look();
}

static void pass_two_windows(void) {
  pass(0.5);
  pass(0.5);
}

static int start_world(void **state) {
  (void)state;
  Machine *machine = model("pack:2 [numa] core:1 pu:1");
  world = (World){.machine = machine,
                  .observer = observer_create(machine),
                  .reading = reading_create(machine, THREADS)};
  for (int i = 0; i < THREADS; i++) {
    world.reading.threads[i].stat.state = 'S';
    pin(i, i ? "1" : "0");
  }
  return 0;
}

static int end_world(void **state) {
  (void)state;
  snapshot_free(world.seen);
  reading_free(&world.reading);
  observer_free(world.observer);
  machine_free(world.machine);
  return 0;
}

#define assert_share(value, expected) assert_between(value, (expected)-1e-9, (expected) + 1e-9)

TEST(nothing_is_claimed_before_it_can_be_known) {
  world.threads[0].running = 1;
  look();
  assert_true(isnan(world.seen->threads[0].running) && isnan(world.seen->cpus[0].busy));
  pass(0.1); // ten ticks are too few
  assert_true(isnan(world.seen->threads[0].running) && isnan(world.seen->threads[0].demand));
  pass(0.5);
  assert_share(world.seen->threads[0].running, 1);
  assert_share(world.seen->threads[0].demand, 1);
  observer_forget(world.observer);
  pass(0.5);
  assert_true(isnan(world.seen->threads[0].running) && isnan(world.seen->cpus[0].busy));
}

TEST(threads_that_take_turns_are_busy) {
  pin(1, "0");
  for (int i = 0; i < THREADS; i++) world.threads[i].running = world.threads[i].waiting = 0.5;
  look();
  pass_two_windows();
  settle_threads(world.seen);
  assert_int_equal(world.seen->processes->busy_count, 2);
  assert_share(world.seen->threads[1].waiting, 0.5);
  assert_share(world.seen->cpus[0].busy, 1);
  assert_share(world.seen->cpus[0].other, 0);
  assert_share(world.seen->cpus[1].busy, 0);
}

TEST(lasting_threads_do_not_put_off_the_verdict) {
  for (int look_number = 0; look_number < 3; look_number++) {
    for (int i = 0; i < THREADS; i++) {
      world.threads[i].running = 1;
      world.reading.threads[i].process_seconds += THREADS * 0.5;
    }
    pass(0.5);
  }
  assert_false(world.seen->progress < 1);
}

TEST(one_busy_window_does_not_make_a_busy_thread) {
  look();
  pass(0.5);
  world.threads[0].running = 1;
  pass(0.5);
  assert_share(world.seen->threads[0].demand, 0);
  pass(0.5);
  assert_share(world.seen->threads[0].demand, 1);
}

TEST(a_wait_that_has_not_ended_counts) {
  world.reading.threads[0].stat.state = 'R';
  look();
  pass_two_windows();
  assert_share(world.seen->threads[0].waiting, 1);
  assert_share(world.seen->threads[1].waiting, 0);
}

TEST(a_spinning_thread_is_busy_though_its_run_time_lags) {
  ThreadReading *thread = &world.reading.threads[0];
  world.reading.tickless = idset_of(0);
  thread->stat.state = 'R';
  thread->sleepless = true;
  world.cpus[0].other = 1; // as it would seem
  look();
  static const double counted[] = {0.1, 0, 1, 0, 1.3, 0.05};
  for (int i = 0; i < COUNT_OF(counted); i++) {
    thread->process_seconds = thread->run_seconds += counted[i];
    pass(0.5);
    assert_share(world.seen->threads[0].running, 1);
    assert_share(world.seen->cpus[0].other, 0);
    assert_true(!i || world.seen->threads[0].demand == 1);
    assert_false(world.seen->progress < 1);
  }
}

TEST(other_work_and_the_hypervisor_are_told_from_the_job) {
  world.threads[0].running = world.threads[1].running = 0.6;
  world.cpus[0].other = 0.4;
  world.cpus[1].stolen = 0.25;
  look();
  pass_two_windows();
  assert_share(world.seen->cpus[0].other, 0.4);
  assert_share(world.seen->cpus[0].stolen, 0);
  assert_share(world.seen->cpus[1].stolen, 0.25);
  assert_share(world.seen->cpus[1].busy, 0.85);
}

TEST(neither_a_thread_that_moves_nor_our_own_looking_is_other_work) {
  pin(0, "0-1");
  world.threads[0].running = 0.8;
  world.cpus[1].other = 0.1; // which is us
  look();
  for (int window = 0; window < 2; window++) {
    world.reading.threads[0].migrations++;
    world.reading.own_seconds += 0.05;
    pass(0.5);
  }
  assert_share(world.seen->cpus[0].other, 0);
  assert_share(world.seen->cpus[1].other, 0);
  assert_true(world.seen->threads[0].migrations == 2);
}

TEST(a_light_thread_behind_a_hog_is_not_busy) {
  world.threads[0].running = 0.05;
  world.threads[0].waiting = 0.5;
  world.cpus[0].other = 0.95;
  look();
  pass_two_windows();
  assert_share(world.seen->threads[0].demand, 0.1); // it runs for 0.05, and sleeps for 0.45
}

TEST(a_change_of_mask_or_node_is_remembered_only_of_a_busy_thread) {
  world.threads[0].running = 1;
  look();
  pass_two_windows();
  pin(0, "1");
  pin(1, "0");
  pass_two_windows();
  assert_string_equal(world.seen->threads[0].former_mask, "0");
  assert_string_equal(world.seen->threads[1].former_mask, "");
  assert_true(world.seen->threads[0].crossed_nodes && !world.seen->threads[1].crossed_nodes);
}

TEST(a_reused_tid_starts_afresh_and_a_thread_that_has_gone_is_dropped) {
  world.threads[0].running = world.threads[1].running = 1;
  look();
  pass_two_windows();
  world.reading.threads[0].stat.state = '\0';
  world.reading.threads[1].stat.started++;
  pass(0.5);
  settle_threads(world.seen);
  assert_true(world.seen->thread_count == 1 && world.seen->threads->tid == 101);
  assert_true(isnan(world.seen->threads->running) && !world.seen->threads->busy);
}

TEST(what_the_kernel_does_not_count_stays_unknown) {
  world.threads[0].running = 1;
  world.reading.threads[0].wait_seconds = world.reading.threads[0].migrations = NAN;
  world.reading.cpus[1] = (CpuReading){.all = NAN, .idle = NAN, .stolen = NAN}; // offline
  look();
  pass_two_windows();
  assert_true(isnan(world.seen->threads[0].waiting) && isnan(world.seen->threads[0].migrations));
  assert_share(world.seen->threads[0].demand, 1);
  assert_true(isnan(world.seen->cpus[1].busy) && isnan(world.seen->cpus[1].other));
}

TEST(throttling_before_the_first_look_does_not_count) {
  Throttle throttle = {0};
  assert_true(isnan(throttle_update(&throttle, &(Quota){.periods = 90, .throttled_periods = 90})));
  assert_true(isnan(throttle_update(&throttle, &(Quota){.periods = 91, .throttled_periods = 90})));
  assert_share(throttle_update(&throttle, &(Quota){.periods = 96, .throttled_periods = 90}), 0);
  assert_between(throttle_update(&throttle, &(Quota){.periods = 106, .throttled_periods = 100}),
                 0.7, 0.75);
}

#define IN_WORLD(name) cmocka_unit_test_setup_teardown(name, start_world, end_world)
TEST_MAIN(IN_WORLD(nothing_is_claimed_before_it_can_be_known),
          IN_WORLD(threads_that_take_turns_are_busy),
          IN_WORLD(lasting_threads_do_not_put_off_the_verdict),
          IN_WORLD(one_busy_window_does_not_make_a_busy_thread),
          IN_WORLD(a_wait_that_has_not_ended_counts),
          IN_WORLD(a_spinning_thread_is_busy_though_its_run_time_lags),
          IN_WORLD(other_work_and_the_hypervisor_are_told_from_the_job),
          IN_WORLD(neither_a_thread_that_moves_nor_our_own_looking_is_other_work),
          IN_WORLD(a_light_thread_behind_a_hog_is_not_busy),
          IN_WORLD(a_change_of_mask_or_node_is_remembered_only_of_a_busy_thread),
          IN_WORLD(a_reused_tid_starts_afresh_and_a_thread_that_has_gone_is_dropped),
          IN_WORLD(what_the_kernel_does_not_count_stays_unknown),
          RUN(throttling_before_the_first_look_does_not_count))
