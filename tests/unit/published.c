// The model against published measurements, and the machines that are built in.
#include "tests/support/test.h"

#include "engine/base/file.h"
#include "engine/base/series.h"
#include "engine/reasons/explain.h"
#include "engine/snapshot/profile_file.h"

static Rates rates_of_model(const Machine *machine, const char *words) {
  Snapshot *snapshot = model_snapshot(machine, plan_of(machine, words));
  Rates rates = snapshot->rates;
  check(rates_known(&rates), "%s, %s: no figure for %s", machine->name, words,
        snapshot->prediction.lacking);
  snapshot_free(snapshot);
  return rates;
}

typedef struct {
  int threads;
  double gbs;
  bool fitted;
} Point;

static bool next_point(const char **points, Point *point) {
  Text word;
  char *end;
  if (!words_next(points, &word)) return false;
  point->threads = (int)strtol(word.s, &end, 10);
  point->gbs = strtod(end + 1, &end);
  point->fitted = *end == '*';
  return true;
}

// From the three figures that a calibration would have measured, or without the knee.
static Machine *fitted(const char *name, const char *points, bool with_knee) {
  Machine *machine = machine_named(name, &(Error){""});
  if (machine->profile) return machine;
  Profile *p = machine->profile = profile_create(machine->node_count);
  for (Point point; next_point(&points, &point);) {
    if (!point.fitted) continue;
    if (point.threads == 1)
      p->core_gbs = point.gbs;
    else if (point.threads == machine_cores_in_a_domain(machine, &machine->usable))
      p->node_gbs = point.gbs;
    else if (with_knee)
      p->knee_threads = point.threads, p->knee_gbs = point.gbs;
  }
  return machine;
}

static void judge_curves(bool with_knee) {
  static double errors[1000];
  int count = 0;
  double worst = 0;
  char *table = file_slurp(SOURCE_DIRECTORY "/tests/published", "axpy.txt"), *rest = table;
  for (char *line; (line = strsep(&rest, "\n"));) {
    if (!*line || *line == '#') continue;
    char name[64], topology[96], knobs_given[96];
    int length = 0;
    assert_int_equal(
        sscanf(line, "%63[^|]| %95[^|]| %95[^|]|%n", name, topology, knobs_given, &length), 3);
    topology[strlen(topology) - 1] = '\0';
    const char *points = line + length;
    Machine *machine = fitted(topology, points, with_knee);
    for (Point point; next_point(&points, &point);) {
      if (point.fitted) continue;
      Text words = text("axpy size=2^28 %sthreads=%d", knobs_given, point.threads);
      double error = rates_of_model(machine, words.s).gbs / point.gbs - 1;
      check(fabs(error) <= 0.15, "%s%s: off by %+.0f%%", name, words.s, 100 * error);
      worst = fmax(worst, errors[count++] = fabs(error));
    }
    machine_free(machine);
  }
  free(table);
  double median = summarise(errors, count).median;
  print_message("%d points: the median error is %.1f%%, and the worst %.1f%%\n", count,
                100 * median, 100 * worst);
  assert_true(count > 250 && median <= 0.05);
}

TEST(it_follows_the_published_curves) { judge_curves(true); }
TEST(and_so_it_does_without_a_figure_at_the_knee) { judge_curves(false); }

// BLIS at 10,240, in github.com/carstenbauer/julia-dgemm-noctua. The profile has only its rate on
// one socket.
TEST(it_gives_noctua2s_published_gemm) {
  Machine *machine = machine_named("noctua2", &(Error){""});
  double gflops = rates_of_model(machine, "gemm size=10240").gflops;
  print_message("%.0f GFLOP/s\n", gflops);
  assert_near(gflops, 3935, 0.15);
  assert_near(rates_of_model(machine, "gemm").gflops, 3935, 0.15);
  assert_int_equal(plan_of(machine, "gemm")->isa == ISA_AVX512, false);
  machine_free(machine);
}

TEST(every_figure_of_a_built_in_machine_has_its_credit) {
  int count = 0;
  for (; profile_shipped(count); count++) {
    json_t *profile = json_load_file(
               text(SOURCE_DIRECTORY "/profiles/%s.json", profile_shipped(count)).s, 0, NULL),
           *value;
    const char *key;
    json_object_foreach (profile, key, value) {
      if (words_hold("format kind name source credits", key)) continue;
      const char *credit =
          json_string_value(json_object_get(json_object_get(profile, "credits"), key));
      check(credit &&
                (strstr(credit, "published: ") == credit || strstr(credit, "derived: ") == credit),
            "%s: %s has no credit", profile_shipped(count), key);
    }
    json_decref(profile);
  }
  assert_true(count >= 4);
}

static double step_seconds(const Machine *machine, const char *words, const char *more) {
  return rates_of_model(machine, text("%s %s", words, more).s).step_seconds;
}

TEST(on_each_of_them_every_mistake_has_its_cost) {
  static const char *const mistakes[][2] = {
      {"axpy", "touch=remote"},
      {"axpy", "touch=serial"},
      {"axpy", "touch=interleave"},
      {"axpy", "schedule=dynamic"},
      {"axpy", "pin=stacked"},
      {"axpy", "store=separate"},
      {"axpy threads=1", "touch=remote"},
      {"gemv", "touch=serial"},
      {"gemm", "pin=stacked"},
      {"latency threads=1", "touch=remote"},
      {"latency threads=1 size=4GiB", "pages=small"},
      {"sharing pad=256", "pad=0"},
      {"sharing threads=2 pin=cores", "pin=numa"},
      {"spmv rows=uneven schedule=dynamic", "schedule=static"},
      {"axpy threads=1 size=16KiB", "size=16KiB threads=2"}};
  for (int number = 0; profile_shipped(number); number++) {
    Machine *machine = machine_named(profile_shipped(number), &(Error){""});
    for (int i = 0; i < COUNT_OF(mistakes); i++) {
      double cost = step_seconds(machine, mistakes[i][0], mistakes[i][1]) /
                    step_seconds(machine, mistakes[i][0], "");
      check(cost > 1.03, "%s, %s: %s costs %.3f times", machine->name, mistakes[i][0],
            mistakes[i][1], cost);
    }
    for (int kib = 8; kib < 1 << 20; kib *= 4) { // each cache has its figures
      rates_of_model(machine, text("axpy size=%dKiB threads=1", kib).s);
      rates_of_model(machine, text("axpy size=%dKiB", 16 * kib).s);
    }
    machine_free(machine);
  }
}

TEST_MAIN(RUN(it_follows_the_published_curves), RUN(and_so_it_does_without_a_figure_at_the_knee),
          RUN(it_gives_noctua2s_published_gemm),
          RUN(every_figure_of_a_built_in_machine_has_its_credit),
          RUN(on_each_of_them_every_mistake_has_its_cost))
