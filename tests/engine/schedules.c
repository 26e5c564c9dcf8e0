#include "tests/support/test.h"

#include "engine/runtime/loop.h"
#include "engine/runtime/team.h"
#include "kernels/random.h"

enum { PASSES = 5, MOST_INDICES = 3000 };

typedef struct {
  uint64_t seed;
  LoopShape shape;
  Loop *loop;
  atomic_int visits[PASSES][MOST_INDICES], owners[PASSES][MOST_INDICES];
  atomic_bool too_long, cancel;
} Case;

static int64_t count_in(const Case *test, int pass) {
  return random_below(test->seed, 10 + pass / 2, test->seed % 2 ? 12 : MOST_INDICES);
}

static void visit(Worker *worker, void *context) {
  Case *test = context;
  for (int pass = 0; pass < PASSES; pass++) {
    Cursor cursor = loop_begin(test->loop, worker, worker->position, count_in(test, pass));
    for (Range range; loop_next(&cursor, &range);) {
      if (range_length(range) > test->shape.longest) test->too_long = true;
      for (int64_t i = range.begin; i < range.end; i++) {
        test->visits[pass][i]++;
        test->owners[pass][i] = worker->position;
      }
    }
    worker_meet(worker);
  }
}

// Pinned, so that its barrier and its stealing follow the machine's borders.
static Team *team_for(const Plan *plan, const atomic_bool *cancel) {
  Team *team = team_create(this_machine(), plan->threads, (Supervisor){cancel}, &(Error){""});
  assert_true(team_pin(team, plan, &(Error){""}));
  return team;
}

static const Plan *plan_for(int threads) {
  return plan_of(this_machine(), text("size=1 threads=%d", threads).s);
}

static void check_case(Team *team, const Plan *plan, uint64_t seed) {
  static const int64_t chunks[] = {CHUNK_AUTO, CHUNK_BLOCK, 1, 7, 100000};
  Case *test = allocate(1, sizeof *test);
  int64_t unit = 1 + random_below(seed, 2, 16);
  test->seed = seed;
  test->shape = (LoopShape){(Schedule)random_below(seed, 0, 4),
                            team_size(team),
                            chunks[random_below(seed, 1, COUNT_OF(chunks))],
                            unit,
                            unit * (1 + random_below(seed, 3, 50)),
                            plan->borders};
  test->loop = loop_create(test->shape);
  assert_true(team_run(team, visit, test));
  assert_false(test->too_long);
  for (int at = 0; at < PASSES * MOST_INDICES; at++) {
    int pass = at / MOST_INDICES, i = at % MOST_INDICES;
    check(test->visits[pass][i] == (i < count_in(test, pass)), "seed %d: index %d of pass %d",
          (int)seed, i, pass);
    if (pass != 1 || test->shape.schedule != SCHEDULE_STATIC || i >= count_in(test, pass)) continue;
    assert_int_equal(test->owners[1][i], test->owners[0][i]);
    if (i && test->shape.chunk == CHUNK_BLOCK)
      assert_true(test->owners[0][i] >= test->owners[0][i - 1]);
  }
  loop_free(test->loop);
  free(test);
}

TEST(every_index_is_handed_out_exactly_once) {
  static const int sizes[] = {1, 2, 3, 7, 64};
  static const atomic_bool never;
  for (int i = 0; i < COUNT_OF(sizes); i++) {
    const Plan *plan = plan_for(sizes[i]);
    Team *team = team_for(plan, &never);
    for (uint64_t seed = 0; seed < (sizes[i] < 64 ? 150 : 40); seed++)
      check_case(team, plan, 1000 * (uint64_t)i + seed);
    team_free(team);
  }
}

TEST(counts_beyond_32_bits_are_covered) {
  static const atomic_bool never;
  int64_t count = ((int64_t)1 << 34) + 5;
  for (Schedule schedule = 0; schedule <= SCHEDULE_STEAL; schedule++) {
    Loop *loop = loop_create((LoopShape){schedule, 3, CHUNK_AUTO, 16, GIB});
    int64_t covered = 0;
    for (int member = 0; member < 3; member++) {
      Cursor cursor = loop_begin(loop, &(Worker){.cancel = &never}, member, count);
      for (Range range; loop_next(&cursor, &range);) covered += range_length(range);
    }
    assert_int_equal(covered, count);
    loop_free(loop);
  }
}

enum { TEAM = 64, ROUNDS = 100 };

// Plain numbers: only the barrier orders what is written before it and read after it.
typedef struct {
  int arrivals[TEAM], rounds;
  bool early;
  atomic_bool cancel;
} Meetings;

static void count_round(void *context) {
  Meetings *meetings = context;
  meetings->rounds++;
  for (int i = 0; i < TEAM; i++) meetings->early |= meetings->arrivals[i] != meetings->rounds;
}

static void meet_until_cancelled(Worker *worker, void *context) {
  Meetings *meetings = context;
  do {
    meetings->arrivals[worker->index] = meetings->rounds + 1;
    if (meetings->rounds == ROUNDS && worker->index == 3) meetings->cancel = true;
  } while (barrier_wait(worker->everyone, worker, count_round, meetings));
}

TEST(each_barrier_opens_once_and_a_cancelled_team_leaves_at_the_same) {
  static Meetings meetings;
  Team *team = team_for(plan_for(TEAM), &meetings.cancel);
  assert_false(team_run(team, meet_until_cancelled, &meetings));
  assert_false(meetings.early);
  assert_int_equal(meetings.rounds, ROUNDS + 1);
  team_free(team);
}

TEST_MAIN(RUN(every_index_is_handed_out_exactly_once), RUN(counts_beyond_32_bits_are_covered),
          RUN(each_barrier_opens_once_and_a_cancelled_team_leaves_at_the_same))
