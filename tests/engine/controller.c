#include "tests/support/process.h"

#include "engine/control/controller.h"
#include "kernels/random.h"

#include <poll.h>

// The first snapshot of the trial in that phase; running ones count once they have a rate.
static Snapshot *await(Controller *controller, unsigned trial, Phase phase) {
  for (;;) {
    assert_int_equal(poll(&(struct pollfd){controller_descriptor(controller), POLLIN}, 1, 120000),
                     1);
    Snapshot *snapshot = controller_take(controller);
    if (!snapshot) continue;
    check(snapshot->phase != PHASE_FAILED, "%s", snapshot->status.s);
    if (snapshot->trial == trial && snapshot->phase == phase &&
        (phase != PHASE_RUNNING || snapshot->rates.gbs > 0))
      return snapshot;
    snapshot_free(snapshot);
  }
}

static void stop(Controller *controller) {
  while (!controller_stop(controller)) continue;
}

TEST(the_latest_request_overtakes_the_others) {
  static const char *const work[] = {"axpy size=16MiB", "gemm size=300 blocks=48x32x64",
                                     "gemv size=1500", "bicgstab size=1500", "bicgstab size=1500"};
  Controller *controller = controller_start(this_machine(), &(Error){""});
  for (unsigned trial = 1; trial <= 120; trial++) {
    Settings settings =
        settings_of("%s threads=%d schedule=%s touch=%s", work[trial / 4 % COUNT_OF(work)],
                    1 + (int)random_below(1, trial, 5),
                    knobs[KNOB_SCHEDULE].choices[random_below(2, trial, 4)].name,
                    trial % 3 ? "parallel" : "serial");
    controller_request(controller, &settings, trial % 7, trial);
    pause_for(0.03 * pow(random_signed(3, trial), 2));
    if (trial % 15 || trial % 7 == 0) continue;
    Snapshot *snapshot = await(controller, trial, PHASE_RUNNING);
    assert_true(snapshot->verified && settings_equal(&snapshot->asked, &settings));
    snapshot_free(snapshot);
  }
  stop(controller);
}

TEST(a_long_set_up_shows_progress_and_is_overtaken) {
  Controller *controller = controller_start(this_machine(), &(Error){""});
  Settings slow = settings_of("bicgstab size=30000 eps=1e-12 impl=plain threads=1"),
           quick = settings_of("axpy size=100");
  controller_request(controller, &slow, true, 1);
  for (bool assembling = false; !assembling;) {
    Snapshot *snapshot = await(controller, 1, PHASE_PREPARING);
    assembling = strstr(snapshot->status.s, "assembling") && snapshot->progress > 0;
    assert_true(!rates_known(&snapshot->rates));
    snapshot_free(snapshot);
  }
  controller_request(controller, &quick, true, 2);
  snapshot_free(await(controller, 2, PHASE_RUNNING));
  stop(controller);
}

TEST(a_refusal_is_reported_and_left_behind) {
  Controller *controller = controller_start(this_machine(), &(Error){""});
  Settings missing = settings_of("gemv mesh=/no/such.pbf"), quick = settings_of("axpy size=100");
  controller_request(controller, &missing, true, 1);
  Snapshot *snapshot = await(controller, 1, PHASE_REFUSED);
  assert_contains(snapshot->explanation.why.s, "/no/such.pbf: No such file");
  snapshot_free(snapshot);
  controller_request(controller, &quick, true, 2);
  snapshot_free(await(controller, 2, PHASE_RUNNING));
  controller_run_until(controller, clock_now());
  snapshot_free(await(controller, 2, PHASE_PAUSED));
  stop(controller);
}

TEST_MAIN(RUN(the_latest_request_overtakes_the_others),
          RUN(a_long_set_up_shows_progress_and_is_overtaken),
          RUN(a_refusal_is_reported_and_left_behind))
