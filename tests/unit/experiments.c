// The plans, the model, the reasons and the views of stencil, spmv, latency, sharing and --flops.
#include "tests/support/pretend.h"

#include "engine/reasons/explain.h"
#include "engine/snapshot/profile_file.h"
#include "engine/workloads/sharing/sharing.h"

// Two NUMA nodes of four cores. The figures are made up.
static Machine *profiled(void) {
  Machine *machine = model(
      "pack:2 [numa(memory=64GiB)] l3:1(size=16MiB) l2:4(size=1MiB) l1d:1(size=32KiB) core:1 pu:1");
  Profile *p = machine->profile = profile_create(machine->node_count);
  p->core_gflops = 50, p->core_gbs = 12, p->remote_core_gbs = 9, p->node_gbs = 30;
  p->l1_gbs = 300, p->l2_gbs = 100, p->l3_gbs = 50;
  p->l1_ns = 1, p->l2_ns = 4, p->l3_ns = 12, p->small_page_ns = 130;
  p->increment_ns = 5, p->shared_increment_ns = 20;
  memcpy(p->latency_ns, (double[]){100, 180, 180, 100}, 4 * sizeof(double));
  return machine;
}

static double modelled(const Machine *machine, const char *words) {
  Snapshot *snapshot = model_snapshot(machine, plan_of(machine, words));
  double rate = headline_rate(settings_workload(&snapshot->asked), &snapshot->rates);
  snapshot_free(snapshot);
  return rate;
}

TEST(the_model_gives_what_the_counting_says) {
  static const struct {
    const char *words;
    double rate;
  } cases[] = {{"axpy flops=32", 60}, // the memory's
               {"axpy flops=480", 8 * 50 / 20.0},
               {"stencil", 60 * 2 / 5.0},
               {"stencil block=100 size=500x2000x800", 60 * 2 / (3 + 0.02 + 0.02)},
               // One core also waits for the two numbers from L2.
               {"stencil block=10 size=500x2000x800 threads=1", 2 / (3.2 / 24 + 3 / 100.0)},
               {"spmv", 60 * 64 / (408 + 8.0)},
               {"latency threads=1 size=16KiB", 1},
               {"latency threads=1 size=512KiB", 4},
               {"latency threads=1 size=8MiB", 12},
               {"latency", 100},
               {"latency threads=1 pages=small", 130},
               {"latency threads=1 touch=remote", 180},
               {"latency threads=1 touch=interleave", 140},
               {"latency touch=serial", 180},
               {"sharing pad=64", 5},
               {"sharing threads=4 pin=cores", 40},
               {"sharing threads=4 pin=cores pad=32", 20}};
  Machine *machine = profiled();
  machine->profile->core_gbs = 24; // so that four cores are well past the bend
  for (int i = 0; i < COUNT_OF(cases); i++) {
    double rate = modelled(machine, cases[i].words);
    check(fabs(rate / cases[i].rate - 1) < 0.01, "%s: %g", cases[i].words, rate);
  }
  assert_true(isnan(modelled(machine, "sharing")));             // across two L3 caches
  assert_true(isnan(modelled(machine, "latency pin=stacked"))); // threads take turns
  assert_true(modelled(machine, "spmv rows=uneven schedule=dynamic") >
              1.5 * modelled(machine, "spmv rows=uneven"));
  machine_free(machine);
}

// Returns the changes, as "block=auto".
static Text follow_advice(const Machine *machine, const char *words, Explanation *first,
                          Explanation *last) {
  Settings settings = settings_of("%s", words);
  Text changes = {""};
  for (int steps = 0; !steps || last->value; steps++) {
    Plan plan;
    check(plan_make(machine, &settings, &plan, &(Error){""}) && steps < 6, "%s goes on: %s", words,
          changes.s);
    Snapshot *snapshot = model_snapshot(machine, &plan);
    *last = snapshot->explanation;
    snapshot_free(snapshot);
    if (!steps) *first = *last;
    if (last->value) text_join(&changes, " ", text("%s=%s", knobs[last->knob].name, last->value).s);
    explanation_apply(last, &settings);
  }
  return changes;
}

TEST(each_loss_is_named_and_its_advice_leads_to_the_cure) {
  static const char *const cases[][4] = {
      {"stencil", "The layer condition fails", "block=auto", "The layer condition holds"},
      {"stencil size=500x230x900", "nearly fill", "block=auto", "stay in L2"},
      {"stencil size=1000000x5x100", "Even a few rows", "", ""},
      {"stencil size=2000x2000x5", "only 3 inner planes", "", ""},
      {"spmv rows=uneven schedule=dynamic chunk=1", "A chunk of 1 is so little work", "chunk=auto",
       "keep every thread busy"},
      {"spmv rows=uneven schedule=steal", "NUMA node 0 holds 90%", "schedule=dynamic",
       "keep every thread busy"},
      {"spmv rows=uneven", "3.1 times its fair share", "schedule=dynamic",
       "The price is that 50% of the work is on remote"},
      {"spmv schedule=dynamic", "any free thread takes", "schedule=static", ""},
      {"latency pages=small", "more than a TLB holds", "pages=huge", "and for memory"},
      {"latency size=64KiB", "8 KiB lie in L1", "size=auto", "and for memory"},
      {"latency touch=remote", "100% of the work is on remote pages", "touch=parallel", ""},
      {"sharing", "False sharing: up to 8 counters", "pad=128", "a cache line of its own"},
      {"sharing pad=32", "up to 2 counters", "pad=128", "a cache line of its own"},
      {"axpy flops=512 impl=plain", "waits for the one before", "impl=tuned",
       "the arithmetic is the limit"},
      {"axpy flops=8", "still waits for its data", "", ""}};
  Machine *machine = profiled();
  for (int with_profile = 1; with_profile >= 0; with_profile--) {
    for (int i = 0; i < COUNT_OF(cases); i++) {
      Explanation first, last;
      assert_string_equal(follow_advice(machine, cases[i][0], &first, &last).s, cases[i][2]);
      assert_contains(first.why.s, cases[i][1]);
      assert_contains(last.why.s, cases[i][3]);
    }
    profile_free(machine->profile);
    machine->profile = NULL;
  }
  machine_free(machine);
}

TEST(no_advice_goes_in_a_circle) {
  static const char *const names[] = {"stencil", "spmv", "spmv rows=uneven", "latency", "sharing"};
  Machine *machine = profiled();
  for (int i = 0; i < COUNT_OF(names) * 8 * 4 * 4; i++) {
    Explanation first, last;
    Text words = text(
        "%s pin=%s touch=%s schedule=%s", names[i / 128], knobs[KNOB_PIN].choices[i % 8].name,
        knobs[KNOB_TOUCH].choices[i / 8 % 4].name, knobs[KNOB_SCHEDULE].choices[i / 32 % 4].name);
    follow_advice(machine, words.s, &first, &last);
    check(!last.fault, "%s ends with: %s", words.s, last.why.s);
  }
  machine_free(machine);
}

TEST(uneven_rows_put_more_pages_beside_the_first_threads) {
  Machine *machine = profiled();
  Snapshot *snapshot = model_snapshot(machine, plan_of(machine, "spmv rows=uneven"));
  assert_between(snapshot->page_share[0], 0.88, 0.92);
  assert_between(snapshot->local, 0.99, 1.001);
  assert_int_equal(snapshot->arrays->node[STRIP_CELLS * 8 / 10], 0);
  snapshot_free(snapshot);
  machine_free(machine);
}

TEST(what_cannot_work_is_refused_plainly) {
  static const char *const cases[][2] = {
      {"stencil gpu=resident", "--gpu resident: the workload 'stencil' runs only on CPUs"},
      {"spmv gpu=copy", "the workload 'spmv' runs only on CPUs"},
      {"latency gpu=copy", "the workload 'latency' runs only on CPUs"},
      {"sharing gpu=resident", "the workload 'sharing' runs only on CPUs"},
      {"axpy flops=4 gpu=resident", "--flops 4: the GPU's kernel does only 2"},
      {"axpy flops=4 impl=blas", "a BLAS library's axpy does only 2"},
      {"axpy flops=4 store=streaming", "streaming stores does only 2 flops for each element"},
      {"axpy flops=7", "it must be even"},
      {"axpy flops=5000", "the limit is 4,096"},
      {"stencil size=2", "each side must have from 3"},
      {"stencil size=9x9x9x9", "expected the side of a cube"},
      {"stencil size=1000000", "but the limit is"},
      {"stencil impl=blas", "has no stencil"},
      {"spmv matrix=a.mtx size=9", "a matrix file has its own size"},
      {"latency size=9", "each thread needs at least 2 cache lines"},
      {"sharing pad=12", "a multiple of"}};
  Machine *machine = profiled();
  machine->profile->gpu.gbs = 900;
  for (int i = 0; i < COUNT_OF(cases); i++)
    assert_contains(refusal_of(machine, cases[i][0]), cases[i][1]);
  machine_free(machine);
}

static Text why_beside(Machine *machine, const char *words, int cpu, double rate_share) {
  Snapshot *snapshot = model_snapshot(machine, plan_of(machine, words));
  machine->modelled = false;
  snapshot->phase = PHASE_RUNNING;
  snapshot->source = SOURCE_MEASURED;
  snapshot->rates.gbs *= rate_share;
  snapshot->cpus[cpu] = (CpuView){1, 1, 0};
  explain(machine, snapshot);
  machine->modelled = true;
  Text why = snapshot->explanation.why;
  snapshot_free(snapshot);
  return why;
}

TEST(work_that_shares_our_memory_is_named) {
  Machine *machine = profiled();
  assert_contains(
      why_beside(machine, "axpy threads=2", 3, 0.6).s,
      "Other work shares the memory that the threads read: it runs on CPU 3 of NUMA node 0");
  assert_lacks(why_beside(machine, "axpy threads=1", 5, 0.6).s, "Other work");  // another memory
  assert_lacks(why_beside(machine, "axpy threads=2", 3, 0.97).s, "Other work"); // it costs nothing
  assert_lacks(why_beside(machine, "axpy threads=2 size=1MiB", 3, 0.6).s, "Other work");
  assert_lacks(why_beside(machine, "gemm threads=2", 3, 0.6).s, "Other work");
  machine_free(machine);
}

// Made up: 20 ns within an L3, 90 within a socket, and 200 between two.
static void pretend_core_to_core(Explorer *explorer, int side) {
  CoreToCore *facts = explorer->snapshot->facts;
  const Machine *machine = explorer->scene.machine;
  *facts =
      (CoreToCore){.side = side, .count = side * side, .by_kinship = {NAN, NAN, 20, 85, 90, 200}};
  for (int i = 0; i < facts->count; i++) {
    const Cpu *a = &machine->cpus[i / side * machine->cpu_count / side],
              *b = &machine->cpus[i % side * machine->cpu_count / side];
    facts->cpus[i % side] = b->id;
    facts->ns[i] = (int16_t)(a->group[LEVEL_LLC] == b->group[LEVEL_LLC]           ? 20
                             : a->group[LEVEL_PACKAGE] == b->group[LEVEL_PACKAGE] ? 90
                                                                                  : 200);
  }
}

TEST(the_latency_between_cores_is_pictured) {
  Machine *machine = pretend_machine(LARGE_MACHINE);
  Explorer *explorer = pretend_explorer(machine, "sharing");
  pretend_rate(explorer, 31, 3);
  press(explorer, "4");
  assert_contains(screen_text(&explorer->scene, 80, 24), "pinned to a CPU of its own");
  pretend_core_to_core(explorer, GRID_SIDE);
  assert_screen("core-to-core", &explorer->scene);
  pretend_core_to_core(explorer, 4);
  assert_contains(screen_text(&explorer->scene, 80, 24), " 32    90   20  200  200");
  explorer_free(explorer);
  machine_free(machine);
}

TEST(the_code_view_marks_what_a_key_has_changed) {
  Machine *machine = pretend_machine(LARGE_MACHINE);
  Explorer *explorer = pretend_explorer(machine, "stencil");
  pretend_rate(explorer, 120, 3);
  press(explorer, "8");
  assert_lacks(screen_text(&explorer->scene, 140, 42), " ▸ #pragma");
  press(explorer, "k");
  pretend_rate(explorer, 190, 3);
  assert_screen("code", &explorer->scene);
  press(explorer, "s");
  assert_contains(screen_text(&explorer->scene, 140, 42),
                  "▸ #pragma omp for schedule(dynamic, 1) nowait");
  assert_contains(screen_text(&explorer->scene, 140, 42), "   for (long jb = 1;");
  press(explorer, "vf");
  assert_contains(screen_text(&explorer->scene, 80, 24), "▸ ! one thread touches every page first");
  press(explorer, "v");
  assert_contains(screen_text(&explorer->scene, 140, 42), "@threads :greedy");
  press(explorer, "W8");
  assert_contains(explorer->scene.message.s, "bicgstab has no code");
  explorer_free(explorer);
  machine_free(machine);
}

TEST(guided_chunks_are_blamed_only_where_they_are_the_limit) {
  Machine *machine = machine_named("noctua2", &(Error){""});
  Explanation first, last;
  assert_string_equal(follow_advice(machine, "spmv rows=uneven schedule=guided", &first, &last).s,
                      "");
  assert_contains(first.why.s, "88% of the work is on remote pages");
  machine->profile->core_gbs = machine->profile->core_read_gbs = 1;
  follow_advice(machine, "spmv rows=uneven schedule=guided", &first, &last);
  assert_contains(first.why.s, "a guided schedule begins with large chunks");
  machine_free(machine);
}

TEST(a_demonstration_keeps_its_advice_beside_other_work) {
  static const char *const cases[][2] = {{"sharing", "128"}, {"spmv rows=uneven", "dynamic"}};
  Machine *machine = profiled();
  for (int with_profile = 1; with_profile >= 0; with_profile--) {
    for (int i = 0; i < COUNT_OF(cases); i++) {
      Snapshot *snapshot = model_snapshot(machine, plan_of(machine, cases[i][0]));
      for (int cpu = 0; cpu < machine->cpu_count; cpu++)
        snapshot->threads[cpu].waiting = snapshot->cpus[cpu].other = 0.5;
      explain(machine, snapshot);
      assert_contains(snapshot->explanation.why.s, "Someone else's work");
      assert_non_null(snapshot->explanation.value);
      assert_string_equal(snapshot->explanation.value, cases[i][1]);
      snapshot_free(snapshot);
    }
    profile_free(machine->profile);
    machine->profile = NULL;
  }
  machine_free(machine);
}

TEST_MAIN(RUN(the_model_gives_what_the_counting_says),
          RUN(each_loss_is_named_and_its_advice_leads_to_the_cure), RUN(no_advice_goes_in_a_circle),
          RUN(uneven_rows_put_more_pages_beside_the_first_threads),
          RUN(what_cannot_work_is_refused_plainly), RUN(work_that_shares_our_memory_is_named),
          RUN(the_latency_between_cores_is_pictured),
          RUN(the_code_view_marks_what_a_key_has_changed),
          RUN(guided_chunks_are_blamed_only_where_they_are_the_limit),
          RUN(a_demonstration_keeps_its_advice_beside_other_work))
