#include "tests/support/screen.h"

#include "engine/plan/rank_share.h"
#include "engine/reasons/explain.h"
#include "engine/reasons/ranks.h"

static Text shares(const Machine *machine, const char *const *lists, int count) {
  IdSet masks[16];
  Text all = {""};
  for (int i = 0; i < count; i++) assert_true(idset_parse(lists[i] ? lists[i] : "0-7", &masks[i]));
  for (int i = 0; i < count; i++) {
    IdSet own = rank_share_cpus(machine, masks, count, i);
    text_join(&all, " ", idset_text(&own, 30).s);
  }
  return all;
}

TEST(equal_masks_are_divided) {
  Machine *machine = model(SMALL_MACHINE);
  const char *unbound[16] = {0};
  assert_string_equal(shares(machine, unbound, 2).s, "0-1,4-5 2-3,6-7");
  assert_string_equal(shares(machine, unbound, 8).s, "0 4 1 5 2 6 3 7");
  assert_string_equal(shares(machine, unbound, 9).s, "0 4 1 5 2 6 3 7 0");
  assert_string_equal(shares(machine, (const char *[]){"0,1,4,5", "2,3,6,7", "0,1,4,5"}, 3).s,
                      "0,4 2-3,6-7 1,5");
  machine_free(machine);
}

static Text gpus(const Machine *machine, const int *rank_nodes, int count, const int *gpu_nodes,
                 int gpu_count) {
  Text all = {""};
  for (int i = 0; i < count; i++)
    text_add(&all, "%d", rank_share_gpu(machine, rank_nodes, count, i, gpu_nodes, gpu_count));
  return all;
}

TEST(ranks_take_the_nearest_gpus_in_turn) {
  Machine *machine = model(SMALL_MACHINE);
  assert_string_equal(gpus(machine, (int[]){0, 0, 1, 1}, 4, (int[]){1, 1, 0, 0}, 4).s, "2301");
  assert_string_equal(gpus(machine, (int[]){0, 0, 1, 1}, 4, (int[]){1, 0}, 2).s, "1100");
  assert_string_equal(gpus(machine, (int[]){0, 0}, 2, (int[]){1, 0}, 2).s,
                      "10"); // rather far than shared
  assert_string_equal(gpus(machine, (int[]){0, 0, 0}, 3, (int[]){-1, -1}, 2).s, "010");
  machine_free(machine);
}

static Snapshot *job(const Machine *machine, const char *words, const double *gbs, int count) {
  Snapshot *snapshot = model_snapshot(machine, plan_of(machine, words));
  snapshot->phase = PHASE_RUNNING;
  snapshot->source = SOURCE_MEASURED;
  snapshot->ranks = allocate(snapshot->rank_count = count, sizeof(RankView));
  for (int i = 0; i < count; i++) {
    snapshot->ranks[i] = (RankView){"",
                                    "0-7",
                                    .threads = 4,
                                    .verified = true,
                                    .bytes = GIB,
                                    .rates = {gbs[i], gbs[i] / 12, 1 / gbs[i], 0.03},
                                    .seconds = {0.9 / gbs[i], 0, 0, 0.1 / gbs[i]}};
    snprintf(snapshot->ranks[i].host, sizeof snapshot->ranks->host, "cn%02d", i);
  }
  snapshot->rates = snapshot->ranks->rates;
  explain_ranks(snapshot, &(Findings){0});
  return snapshot;
}

TEST(only_a_rank_that_falls_short_is_an_outlier) {
  Machine *machine = model(SMALL_MACHINE);
  machine->modelled = false;
  Snapshot *snapshot = job(machine, "axpy", (double[]){100, 93, 104, 140}, 4);
  assert_string_equal(snapshot->explanation.why.s,
                      "No outlier: each of the 4 ranks reaches 93.0 to 140 GB/s.");
  snapshot_free(snapshot);
  snapshot = job(machine, "axpy", (double[]){100, 98, 50, 102}, 4);
  assert_contains(snapshot->explanation.why.s,
                  "1 of 4 ranks falls below the median rate of the others: rank 2 on cn02 (50%).");
  assert_true(snapshot->rates.gbs == 350);
  glyphs_choose(GLYPHS_ALL);
  Explorer *explorer = explorer_create(machine, &snapshot->asked, false);
  explorer->scene.replay = (Playback){true, .duration = 2, .speed = 1};
  setenv("TZ", "UTC", 1);
  explorer_receive(explorer, snapshot);
  assert_screen("ranks", &explorer->scene);
  explorer_free(explorer);
  machine_free(machine);
}

TEST_MAIN(RUN(equal_masks_are_divided), RUN(ranks_take_the_nearest_gpus_in_turn),
          RUN(only_a_rank_that_falls_short_is_an_outlier))
