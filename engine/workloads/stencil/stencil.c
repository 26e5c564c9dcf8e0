// The stencil's knob, its plan, its fields and its reasons.
#include "engine/workloads/stencil/stencil.h"

#include "engine/plan/sizes.h"
#include "engine/reasons/reasons.h"
#include "engine/snapshot/facts.h"

#include <inttypes.h>
#include <math.h>

#define KNOB_BLOCK knob_named("block")

// Three layers are read, and a fourth is written meanwhile.
enum { LAYERS = 4, FLOPS = 6, SHORTEST_SIDE = 3, LONGEST_SIDE = 1 << 20 };
// No power of two, or the layers would compete for the same cache sets.
enum { DEFAULT_ROW = 504, PLANES_PER_THREAD = 12 };

static const char blocking_advice[] = "Sweep a few rows through all planes first";

// clang-format off
static const Knob own_knobs[] = {
  {"block", .key = 'k', .help = "Cache blocking: rows swept together", .numeric = true,
    .free_form = "a count of rows in y", .choices = {
    {"off", "whole planes, one after another"},
    {"auto", "as many rows as keep the layers in L2"}}},
  {0}};
// clang-format on

static double cache_per_thread(const Machine *machine, const Plan *plan, Level level) {
  return plan_cache_bytes(machine, plan, level) / plan->threads;
}

// Planes too large for a thread's share of the caches, and enough of them for every thread. It is
// the same grid for every team and type, so that their trials differ in one way only.
static Grid default_grid(const Machine *machine) {
  int threads = plan_auto_threads(machine, NULL);
  double share = machine_cache_bytes(machine, &machine->usable, LEVEL_LLC) / threads,
         row = DEFAULT_ROW * sizeof(double), all_rows = plan_default_bytes(machine) / 2 / row,
         planes = floor(fmin(PLANES_PER_THREAD * threads + 2, sqrt(all_rows))),
         rows = fmin(fmax(0.75 * share, 4.0 * MIB) / row, all_rows / planes);
  return (Grid){DEFAULT_ROW, MAX(((int64_t)rows - 1) | 1, SHORTEST_SIDE),
                MAX((int64_t)planes, SHORTEST_SIDE)};
}

static bool plan_grid(const Machine *machine, Plan *plan, Error *error) {
  const Settings *asked = &plan->asked;
  const char *size = settings_get(asked, KNOB_SIZE);
  int64_t sides[3], bytes;
  int count = parse_product(size, sides, 3);
  if (parse_bytes(size, &bytes)) {
    *sides = (int64_t)cbrt((double)bytes / 2 / type_bytes(plan->type));
    count = 1;
  }
  if (count == 2) { // with enough such planes to overflow the caches
    double plane = 2.0 * sizeof(double) * (double)sides[0] * (double)sides[1];
    sides[count++] =
        (int64_t)CLAMP(plan_default_bytes(machine) / plane, SHORTEST_SIDE, LONGEST_SIDE);
  }
  Grid *grid = stencil_grid(plan);
  if (settings_is_default(asked, KNOB_SIZE))
    *grid = default_grid(machine);
  else if (count == 1 || count == 3)
    *grid = (Grid){sides[0], sides[count / 2], sides[count - 1]};
  else
    return refuse(
        error, asked, KNOB_SIZE,
        "expected the side of a cube (256), NXxNY, NXxNYxNZ, or an amount of memory (512MiB)");
  if (MIN(grid->nx, MIN(grid->ny, grid->nz)) < SHORTEST_SIDE ||
      MAX(grid->nx, MAX(grid->ny, grid->nz)) > LONGEST_SIDE)
    return refuse(error, asked, KNOB_SIZE, "each side must have from %d to %s points",
                  SHORTEST_SIDE, count_text(LONGEST_SIDE).s);
  settings_put(&plan->resolved, KNOB_SIZE,
               text("%" PRId64 "x%" PRId64 "x%" PRId64, grid->nx, grid->ny, grid->nz).s);
  return true;
}

static double row_bytes(const Plan *plan) {
  return (double)stencil_grid(plan)->nx * type_bytes(plan->type);
}

// Of a block with so many rows. Its two neighbouring rows are read as well.
static double layer_bytes(const Plan *plan, int64_t rows) {
  return (LAYERS * (double)rows + 2) * row_bytes(plan);
}

static bool plan_block(const Machine *machine, Plan *plan, Error *error) {
  const Cpu *cpu = machine_cpu(machine, idset_next(&machine->usable, -1));
  Grid *grid = stencil_grid(plan);
  int64_t rows = 0, inner = grid->ny - 2;
  if (settings_is(&plan->asked, KNOB_BLOCK, "auto")) {
    double l2 = cache_per_thread(machine, plan, LEVEL_L2),
           room = l2 > 0 ? l2 / 2 : (double)cpu_bytes_within(cpu, LEVEL_L2);
    rows = (int64_t)fmax(room / row_bytes(plan) / LAYERS, 1);
  } else if (!settings_is_default(&plan->asked, KNOB_BLOCK) &&
             !plan_count(plan, KNOB_BLOCK, 0, LONGEST_SIDE, &rows, error)) {
    return false;
  }
  grid->block = rows ? MIN(rows, inner) : inner;
  settings_put(&plan->resolved, KNOB_BLOCK, rows ? text("%" PRId64, grid->block).s : "off");
  if (rows >= inner)
    plan_note_inert(plan, KNOB_BLOCK,
                    text("--block changes nothing here: one block holds all %s inner rows.",
                         count_text(inner).s));
  return true;
}

// That a thread sweeps one after another.
static double planes_in_a_run(const Plan *plan) {
  int64_t block = divide_up(stencil_grid(plan)->nz, plan->threads);
  bool in_chunks = plan->chunk != CHUNK_BLOCK && plan->schedule != SCHEDULE_GUIDED;
  return (double)(in_chunks ? MIN(loop_chunk(plan->chunk, block), block) : block);
}

// The share of the layers that have left the caches when they are needed again. A cache cannot
// learn to keep some of what is used only three times, so all are lost at 1.5 times its size.
static double lost_layers(const Machine *machine, const Plan *plan) {
  double cache = cache_per_thread(machine, plan, LEVEL_LLC);
  double missed = cache_miss_share(layer_bytes(plan, stencil_grid(plan)->block), cache);
  return cache > 0 ? fmin(missed / cache_miss_share(1.5, 1), 1) : 0;
}

// That move to or from memory for each point. It is read, and its result is read and written. The
// borders of a run of planes are read again, and so are those of a block unless they are cached.
static double numbers_moved(const Machine *machine, const Plan *plan) {
  double lost = lost_layers(machine, plan), planes = planes_in_a_run(plan),
         rows = (double)stencil_grid(plan)->block,
         lost_borders = cache_miss_share(2 * planes * (rows + 1) * row_bytes(plan),
                                         cache_per_thread(machine, plan, LEVEL_LLC));
  return 3 + 2 * lost_borders / rows + 2 * (lost + (1 - lost) / planes);
}

// A point needs two numbers from the planes before, and two from the rows before. Each of the
// two pairs is as many bytes as a point counts.
static void count_reloads(const Machine *machine, Plan *plan) {
  enum { ROWS_IN_USE = 6 };
  Sources planes = plan_sources(machine, plan,
                                plan->threads * layer_bytes(plan, stencil_grid(plan)->block)),
          rows = plan_sources(machine, plan, plan->threads * ROWS_IN_USE * row_bytes(plan));
  planes.share[FROM_L3] = fmin(planes.share[FROM_L3], 1 - lost_layers(machine, plan));
  for (From from = FROM_L2; from < FROM_MEMORY; from++)
    plan->demand.reloads[from] = planes.share[from] + rows.share[from];
  plan->demand.reloads[FROM_MEMORY] = (numbers_moved(machine, plan) - 3) / 2;
}

static bool plan_stencil(const Machine *machine, Plan *plan, Error *error) {
  if (plan->impl == IMPL_BLAS)
    return refuse(error, &plan->asked, KNOB_IMPL, "a BLAS library has no stencil");
  if (!plan_grid(machine, plan, error) || !plan_block(machine, plan, error)) return false;
  const Grid *grid = stencil_grid(plan);
  int64_t word = type_bytes(plan->type), inner = grid->nz - 2;
  double points = (double)(grid->nx - 2) * (double)(grid->ny - 2) * (double)inner;
  plan->demand = (Demand){
      .size = grid->nz,
      .step = {.flops = FLOPS * points, .bytes = 2 * points * (double)word},
      .access = ACCESS_STREAMS,
      .modelled = true,
      .only_from_memory = true,
      .f32_arithmetic = plan->type == TYPE_F32,
      .uncounted_bytes = numbers_moved(machine, plan) / 2 - 1,
      .busiest_thread = {(double)divide_up(inner, plan->threads) / (double)inner, "planes"}};
  count_reloads(machine, plan);
  plan_add_array(plan, "a", grid->nx * grid->ny * word);
  plan_add_array(plan, "b", grid->nx * grid->ny * word)->unit = plan->arrays->unit = 1;
  plan->demand.size = 0; // it is no one number
  return true;
}

static void suggest(const Machine *machine, const Plan *plan, KnobId knob, Ladder *ladder) {
  (void)machine;
  for (int rows = 1; knob == KNOB_BLOCK && rows < stencil_grid(plan)->ny - 2 && rows <= 4096;
       rows *= 16)
    ladder_add(ladder, text("%d", rows).s);
}

typedef struct {
  double layer_bytes, cache_bytes, lost, numbers_moved, planes;
  int64_t inner_planes;
  bool blocking_can_help;
  const char *held_in;
} StencilFacts;

static const Field stencil_fields[] = {
    FIELD(StencilFacts, layer_bytes, FIELD_WHOLE, .label = "a thread's 4 layers", .unit = "bytes",
          .in_table = true),
    FIELD(StencilFacts, cache_bytes, FIELD_WHOLE, .label = "its share of the last-level cache",
          .unit = "bytes"),
    FIELD(StencilFacts, held_in, FIELD_STRING, .label = "the layers fit in"),
    FIELD(StencilFacts, numbers_moved, FIELD_REAL, .digits = 2,
          .label = "numbers moved per point, by the model"),
    {0}};

static const Field fields[] = {{"stencil", FIELD_RECORD, .detail = stencil_fields}, {0}};

static void tell_layers(const Machine *machine, const Plan *plan, Snapshot *snapshot) {
  static const char *const names[] = {"L1", "L2", "L3", "no cache"};
  if (!plan->demand.modelled) return; // it was refused
  double bytes = layer_bytes(plan, stencil_grid(plan)->block),
         cache = cache_per_thread(machine, plan, LEVEL_LLC);
  Level level = LEVEL_CORE;
  while (level <= LEVEL_LLC && bytes > CACHE_FILL * cache_per_thread(machine, plan, level)) level++;
  *(StencilFacts *)snapshot->facts =
      (StencilFacts){.layer_bytes = bytes,
                     .cache_bytes = cache > 0 ? floor(cache) : NAN,
                     .lost = lost_layers(machine, plan),
                     .numbers_moved = numbers_moved(machine, plan),
                     .planes = planes_in_a_run(plan),
                     .inner_planes = stencil_grid(plan)->nz - 2,
                     .blocking_can_help = layer_bytes(plan, 1) <= CACHE_FILL * cache,
                     .held_in = cache > 0 ? names[level - LEVEL_CORE] : NULL};
}

static bool few_planes(const Evidence *evidence, Explanation *explanation) {
  const StencilFacts *facts = evidence->snapshot->facts;
  if (facts->inner_planes >= evidence->snapshot->thread_count) return false;
  explanation->why =
      text("The grid has only %d inner plane%s for %d threads, so the others have no work.",
           (int)facts->inner_planes, plural(facts->inner_planes), evidence->snapshot->thread_count);
  return explanation->caveat = true;
}

static bool layer_condition(const Evidence *evidence, Explanation *explanation) {
  const StencilFacts *facts = evidence->snapshot->facts;
  if (evidence->in_cache || !facts->held_in) return false;
  Text layers = bytes_text(facts->layer_bytes), cache = bytes_text(facts->cache_bytes);
  if (facts->planes < LAYERS && facts->lost < 0.5 &&
      !settings_is(evidence->knobs, KNOB_CHUNK, "block")) {
    explanation->why = text("A chunk has only %.0f plane%s, so a thread hardly reuses its layers.",
                            facts->planes, plural((int64_t)facts->planes));
    advise(evidence, explanation, KNOB_SCHEDULE, "static", "Give each thread one run of planes");
    advise(evidence, explanation, KNOB_CHUNK, "block", "Give each thread one run of planes");
  } else if (facts->lost == 0) {
    explanation->why = text("The layer condition holds: a thread's 4 layers (%s) stay in %s, so "
                            "each point is read from memory about once.",
                            layers.s, facts->held_in);
  } else if (!facts->blocking_can_help) {
    explanation->why =
        text("Even a few rows are too long for a thread's %s of cache, so points are "
             "read from memory several times.",
             cache.s);
  } else {
    explanation->why = facts->layer_bytes < facts->cache_bytes
                           ? text("A thread's 4 layers (%s) nearly fill its %s of cache, so some "
                                  "points are read from memory again.",
                                  layers.s, cache.s)
                           : text("The layer condition fails: a thread's 4 layers take %s, but it "
                                  "has %s of cache, so "
                                  "points are read from memory up to 3 times.",
                                  layers.s, cache.s);
    advise(evidence, explanation, KNOB_BLOCK, "auto", blocking_advice);
  }
  return true;
}

const Workload stencil_workload = {
    .name = "stencil",
    .summary = "a 3-D Jacobi sweep: reuse in caches, and blocking",
    .metric = &metric_gbs,
    .knobs = own_knobs,
    .unused_knobs = KNOBS_OF_GPU_AND_BLAS,
    .timed_knobs = "type",
    .sizes = "N, NXxNY, NXxNYxNZ, 512MiB",
    .plan = plan_stencil,
    .suggest = suggest,
    .executor = &stencil_executor,
    .facts = &(const Facts){.size = sizeof(StencilFacts), .fields = fields, .plan = tell_layers},
    .reasons = &(const Reasons){.major = few_planes,
                                .minor = layer_condition,
                                .cure = {"block", "off", "auto", blocking_advice}}};
