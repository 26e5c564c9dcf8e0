// Which findings and gaps of a long run count.
#include "tests/support/test.h"

#include "engine/snapshot/verdict.h"

#include <malloc.h>

static Machine *machine;
static Verdict *verdict;
static double now;

// With `cause` NULL, all is well. Each look has another process.
static void pass(double seconds, const char *cause, unsigned gaps) {
  for (int i = 0; i < 2 * seconds; i++) {
    Snapshot *look = snapshot_create(machine, 1, 1);
    look->time = now += 0.5;
    look->processes->target = true;
    look->processes->pid = (int)(2 * now);
    look->processes->gaps = look->gaps = gaps;
    Finding finding = {.rule = RULE_SHARED_CPU,
                       .fault = true,
                       .pid_count = 1,
                       .pids = &look->processes->pid,
                       .cause = text("%s", cause ? cause : "")};
    if (cause) findings_add(&look->findings, &finding);
    verdict_add(verdict, look);
    snapshot_free(look);
  }
}

// The causes that count, and then the gaps. The next run begins.
static const char *outcome(void) {
  static Text all;
  all = text("%s", "");
  Snapshot *telling = verdict_close(verdict);
  for (int i = 0; i < telling->findings.count; i++)
    text_join(&all, " ", telling->findings.list[i].cause.s);
  if (telling->gaps & GAP_STOPPED) text_join(&all, " ", "stopped");
  assert_int_equal(telling->processes->gaps, telling->gaps);
  snapshot_free(telling);
  verdict_free(verdict);
  verdict = verdict_create();
  return all.s;
}

static const char *after_start_up(double stacked_seconds, double seconds) {
  pass(0.5 + stacked_seconds, "stacked", 0);
  pass(seconds - stacked_seconds, NULL, 0);
  return outcome();
}

TEST(a_fault_counts_after_five_seconds_or_a_tenth_of_the_run) {
  assert_string_equal(after_start_up(4.5, 100), "");
  assert_string_equal(after_start_up(5.5, 100), "stacked");
  assert_string_equal(after_start_up(1.5, 20), "");
  assert_string_equal(after_start_up(2.5, 20), "stacked");
}

TEST(a_fault_in_a_long_last_look_is_not_cleared) {
  for (int seconds = 1; seconds <= 4; seconds += 3) {
    pass(20, NULL, 0);
    now += seconds - 0.5;
    pass(0.5, "late", 0);
    Summary summary = verdict_so_far(verdict);
    assert_int_equal(summary.findings.count, 0);
    assert_int_equal(gaps_forbid_all_clear(summary.gaps), seconds == 4);
    findings_free(&summary.findings);
    verdict_free(verdict);
    verdict = verdict_create();
  }
}

TEST(bursts_add_up_but_rare_glimpses_do_not) {
  for (int rest = 6; rest <= 30; rest += 24) {
    for (int burst = 0; burst < 50; burst++) {
      pass(rest, NULL, 0);
      pass(1, "burst", 0);
    }
    assert_string_equal(outcome(), rest == 6 ? "burst" : "");
  }
}

TEST(passing_causes_do_not_crowd_out_a_lasting_one) {
  for (int i = 0; i < 500; i++) pass(0.5, text("%d", i).s, 0);
  pass(6, "lasting", 0);
  pass(100, NULL, 0);
  assert_string_equal(outcome(), "lasting");
}

TEST(a_fault_whose_cause_keeps_changing_counts_once_and_takes_little_memory) {
  size_t before = mallinfo2().uordblks;
  for (int i = 0; i < 20000; i++) pass(0.5, text("%d", i).s, 0);
  assert_between((double)mallinfo2().uordblks - (double)before, -MIB, MIB);
  assert_string_equal(outcome(), "19999");
}

TEST(a_gap_counts_after_a_tenth_of_the_run) {
  for (int seconds = 6; seconds <= 12; seconds += 6) {
    pass(seconds, NULL, GAP_STOPPED);
    pass(100, NULL, 0);
    assert_string_equal(outcome(), seconds == 6 ? "" : "stopped");
  }
}

static int begin(void **state) {
  (void)state;
  machine = model("pack:1 [numa] core:2 pu:1");
  verdict = verdict_create();
  return 0;
}

static int end(void **state) {
  (void)state;
  verdict_free(verdict);
  machine_free(machine);
  return 0;
}

#define IN_RUN(name) cmocka_unit_test_setup_teardown(name, begin, end)
TEST_MAIN(IN_RUN(a_fault_counts_after_five_seconds_or_a_tenth_of_the_run),
          IN_RUN(a_fault_in_a_long_last_look_is_not_cleared),
          IN_RUN(bursts_add_up_but_rare_glimpses_do_not),
          IN_RUN(passing_causes_do_not_crowd_out_a_lasting_one),
          IN_RUN(a_fault_whose_cause_keeps_changing_counts_once_and_takes_little_memory),
          IN_RUN(a_gap_counts_after_a_tenth_of_the_run))
