// gemm measures the FMA peak of whatever team it has.
#include "tests/support/trial.h"

TEST(every_team_has_a_peak) {
  static const char *const teams[] = {"threads=1", "threads=2 type=f32", "threads=7 pin=stacked",
                                      "threads=3 pin=none isa=portable"};
  for (int i = 0; i < COUNT_OF(teams); i++) {
    double peak = verified_trial("gemm size=8 %s", teams[i])->peak_gflops;
    check(peak > 0 && isfinite(peak), "%s: the peak is %g", teams[i], peak);
  }
}

TEST_MAIN(RUN(every_team_has_a_peak))
