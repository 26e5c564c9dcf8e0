// A signal may come at any moment. Whatever was reported before it is among the results.
#include "tests/support/test.h"

#include "engine/studies/trials.h"

typedef struct {
  atomic_bool cancel;
  double gbs;
} Interruption;

static void cancel_at_first_rate(void *context, int done, const Snapshot *snapshot) {
  (void)done;
  Interruption *interruption = context;
  if (!rates_known(&snapshot->rates)) return;
  interruption->gbs = snapshot->rates.gbs;
  interruption->cancel = true;
}

// The caller frees it.
static Snapshot *interrupted_result(double seconds) {
  Settings settings = settings_of("axpy threads=1 size=1000");
  Sweep sweep = sweep_create(&settings, seconds, 1);
  Results results = {.lock = PTHREAD_MUTEX_INITIALIZER};
  results_begin(&results, &sweep);
  Interruption interruption = {0};
  assert_true(trials_run(this_machine(), &interruption.cancel, &results, cancel_at_first_rate,
                         &interruption, &(Error){""}));
  Snapshot *result = results.list[0];
  check(result, "the rate that was reported is lost");
  assert_true(result->verified && result->rates.gbs == interruption.gbs);
  assert_int_equal(result->interrupted, !results.finished);
  snapshot_hold(result);
  results_end(&results);
  return result;
}

TEST(a_rate_reported_on_the_way_is_kept_and_marked) {
  Snapshot *result = interrupted_result(60);
  assert_true(result->interrupted);
  snapshot_free(result);
}

// So short that its first report is its last, unless the host stalls.
TEST(a_rate_reported_at_the_end_is_kept) { snapshot_free(interrupted_result(0.001)); }

TEST_MAIN(RUN(a_rate_reported_on_the_way_is_kept_and_marked),
          RUN(a_rate_reported_at_the_end_is_kept))
