// WHY on real runs whose cause is known by construction, with and without a calibration.
// `scripts/bench causes --keep` captures them.
#include "tests/support/test.h"

#include "engine/base/file.h"
#include "engine/reasons/explain.h"
#include "engine/reasons/reasons.h"
#include "engine/snapshot/facts.h"
#include "engine/snapshot/profile_file.h"
#include "engine/snapshot/recording.h"

#include <regex.h>

#define CAUSES SOURCE_DIRECTORY "/tests/causes"

typedef struct {
  const char *where, *causes, *rest;
} Row;

static Row rows[200];
static int row_count;

static void read_table(void) {
  static char *table;
  if (table) return;
  char *rest = table = file_slurp(CAUSES, "table.txt");
  for (char *line; (line = strsep(&rest, "\n"));) {
    char *second = strstr(line, " | "), *third = second ? strstr(second + 3, " | ") : NULL;
    if (*line == '#' || !third) continue;
    *second = *third = '\0';
    rows[row_count++] = (Row){line, second + 3, third + 3};
  }
}

static const char *cause_named_by(const char *why) {
  const char *named = "unknown";
  regoff_t first = INT32_MAX, longest = 0;
  for (const Row *row = rows; row < rows + row_count; row++) {
    regex_t pattern;
    regmatch_t match;
    if (strcmp(row->where, "cause") != 0) continue;
    assert_int_equal(regcomp(&pattern, row->rest, REG_EXTENDED), 0);
    if (!regexec(&pattern, why, 1, &match, 0) &&
        (match.rm_so < first || (match.rm_so == first && match.rm_eo > longest)))
      named = row->causes, first = match.rm_so, longest = match.rm_eo;
    regfree(&pattern);
  }
  return named;
}

// A recording lacks what follows from the plan.
static Text why_of(const Machine *machine, Recording *recording, int index, const Row *row) {
  Snapshot *snapshot = recording_read(recording, index, &(Error){""});
  Plan plan = *plan_of(machine, row->rest);
  check(snapshot && settings_equal(&snapshot->asked, &plan.asked), "%s was not captured",
        row->rest);
  if (reasons_of(plan.workload)->refine) reasons_of(plan.workload)->refine(&plan, snapshot);
  snapshot->source = SOURCE_MEASURED;
  snapshot->demand = plan.demand;
  snapshot->prediction = unknown_prediction;
  if (snapshot->facts && snapshot->facts_kind->plan)
    snapshot->facts_kind->plan(machine, &plan, snapshot);
  explain(machine, snapshot);
  Text why = snapshot->explanation.why;
  snapshot_free(snapshot);
  return why;
}

typedef struct {
  int cases, named;
} Score;

static void judge(const char *where, const char *profile, Score *score) {
  Error error;
  Recording *recording = recording_open(text(CAUSES "/%s.jsonl", where).s, &error);
  check(recording, "%s", error.text);
  Machine machine = *recording_machine(recording),
          *calibrated = profile ? machine_named(profile, &error) : NULL;
  machine.profile = calibrated ? calibrated->profile : NULL;
  int index = 0;
  for (const Row *row = rows; row < rows + row_count; row++) {
    if (strcmp(row->where, where) != 0) continue;
    Text why = why_of(&machine, recording, index++, row);
    const char *named = cause_named_by(why.s);
    bool right = words_hold(row->causes, named);
    check(right || !strcmp(named, "unknown"), "%s: WHY names %s: %s", row->rest, named, why.s);
    if (!right) print_message("%s: %s\n", row->rest, why.s);
    score->cases++;
    score->named += right;
  }
  machine_free(calibrated);
  recording_close(recording);
}

static void judge_all(const char *profile) {
  Score score = {0};
  read_table();
  judge("alone", profile, &score);
  judge("beside", profile, &score);
  judge("numa", NULL, &score); // emulated, so no calibration would mean anything
  assert_true(score.cases >= 40);
  assert_between((double)score.named / score.cases, 0.95, 1);
}

TEST(why_names_the_cause) { judge_all(NULL); }
TEST(and_so_it_does_after_a_calibration) { judge_all(CAUSES "/profile.json"); }

// As in a virtual machine that shows the whole L3 of its host.
TEST(a_large_l3_is_trusted_only_as_far_as_it_was_measured) {
  Machine *machine =
      model("pack:1 [numa] l3:1(size=260MiB) l2:2(size=2MiB) l1d:1(size=48KiB) core:1 pu:1");
  Snapshot *snapshot = model_snapshot(machine, plan_of(machine, "threads=1 size=64MiB"));
  machine->modelled = false;
  snapshot->source = SOURCE_MEASURED;
  snapshot->rates.gbs = 20;
  snapshot->rates.step_seconds = 96.0 * MIB / 20e9;
  explain(machine, snapshot);
  assert_contains(snapshot->explanation.why.s, "not known whether cache or memory");
  Profile *p = machine->profile = profile_create(1);
  p->l3_gbs = 45, p->core_gbs = 20, p->node_gbs = 38, p->l3_bytes = 200.0 * MIB;
  explain(machine, snapshot);
  assert_contains(snapshot->explanation.why.s, "far below that cache's");
  p->l3_bytes = 24.0 * MIB;
  explain(machine, snapshot);
  assert_contains(snapshot->explanation.why.s, "1 core reading from memory");
  snapshot_free(snapshot);
  machine_free(machine);
}

TEST_MAIN(RUN(why_names_the_cause), RUN(and_so_it_does_after_a_calibration),
          RUN(a_large_l3_is_trusted_only_as_far_as_it_was_measured))
