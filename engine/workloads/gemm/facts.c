// What results, plans and recordings tell of a gemm.
#include "engine/workloads/gemm/gemm.h"

#include <string.h>

static json_t *write_tile(const Document *document, const void *at) {
  const GemmPlan *plan = at;
  (void)document;
  return json_string(text("%dx%d", (int)plan->mr, (int)plan->nr).s);
}

static bool read_tile(const Document *document, json_t *tile, void *at, Error *error) {
  GemmPlan *plan = at;
  int64_t sides[2];
  (void)document;
  if (!json_is_string(tile) || parse_product(json_string_value(tile), sides, 2) != 2)
    return fail(error, "\"tile\" should be like 24x8");
  plan->mr = sides[0];
  plan->nr = sides[1];
  return true;
}

static json_t *write_peak(const Document *document, const void *unused) {
  (void)unused;
  return json_of_number(document->snapshot->peak_gflops);
}

static bool read_peak(const Document *document, json_t *peak, void *unused, Error *error) {
  (void)unused, (void)error;
  if (json_is_number(peak)) document->snapshot->peak_gflops = json_number_value(peak);
  return true;
}

static const Field blocking_fields[] = {FIELD(GemmPlan, m, FIELD_INT64),
                                        FIELD(GemmPlan, n, FIELD_INT64),
                                        FIELD(GemmPlan, k, FIELD_INT64),
                                        FIELD(GemmPlan, mc, FIELD_INT64),
                                        FIELD(GemmPlan, kc, FIELD_INT64),
                                        FIELD(GemmPlan, nc, FIELD_INT64),
                                        FIELD(GemmPlan, mr, FIELD_INT64),
                                        FIELD(GemmPlan, nr, FIELD_INT64),
                                        FIELD(GemmPlan, panels_in_llc, FIELD_INT),
                                        FIELD(GemmPlan, blocks_in_l2, FIELD_INT),
                                        {0}};

static const Field plan_fields[] = {
    {"", FIELD_RECORD, .detail = blocking_fields, .forms = IN_RECORDING},
    {"tile", FIELD_CUSTOM, .detail = &(const Codec){write_tile, read_tile}, .forms = IN_OUTPUT},
    FIELD(GemmPlan, pack_a, FIELD_BOOL),
    FIELD(GemmPlan, pack_b, FIELD_BOOL),
    FIELD(GemmPlan, reason, FIELD_TEXT),
    {"peak_gflops", FIELD_CUSTOM, .detail = &(const Codec){write_peak, read_peak},
     .forms = IN_OUTPUT},
    {0}};

static bool is_on_cpus(const void *facts) { return ((const GemmFacts *)facts)->plan.mr; }

static const Field fields[] = {
    FIELD_AS("gemm", GemmFacts, plan, FIELD_RECORD, plan_fields, .when = is_on_cpus),
    FIELD_AS("ways", GemmFacts, plan.ways, FIELD_LIST, FIXED_LIST(GemmFacts, plan.ways, FIELD_INT),
             .forms = IN_RECORDING, .when = is_on_cpus),
    FIELD(GemmFacts, owners, FIELD_LIST, FIXED_LIST(GemmFacts, owners, FIELD_INT16),
          .forms = IN_RECORDING, .when = is_on_cpus),
    {0}};

static int way_of(int64_t index, int64_t count, int64_t unit, int ways) {
  int way = 0;
  while (way + 1 < ways && range_part(count, unit, way, ways).end <= index) way++;
  return way;
}

// The static schedule's, down to the blocks of IC. Within a block, its group's first thread stands
// for all.
static void model_owners(const Machine *machine, const Plan *plan, int16_t *owners) {
  const GemmPlan *gemm = gemm_plan(plan);
  int positions[THREAD_LIMIT], thread_at[THREAD_LIMIT] = {0};
  plan_positions(machine, plan, positions);
  for (int thread = 0; thread < plan->threads; thread++) thread_at[positions[thread]] = thread;
  GemmPart part = gemm_part(plan, 0);
  for (int x = 0; x < GRID_SIDE; x++) {
    while (part.columns.end <= grid_centre(x, gemm->n)) part = gemm_part(plan, (int)part.group.end);
    for (int y = 0; y < GRID_SIDE; y++) {
      int ic = way_of(grid_centre(y, gemm->m), gemm->m, gemm->mr, part.ways[LOOP_IC]);
      int64_t position = part.group.begin + (int64_t)ic * part.ways[LOOP_JR] * part.ways[LOOP_IR];
      owners[y * GRID_SIDE + x] = (int16_t)thread_at[position];
    }
  }
}

static void from_plan(const Machine *machine, const Plan *plan, Snapshot *snapshot) {
  GemmFacts *facts = snapshot->facts;
  memset(facts->owners, -1, sizeof facts->owners);
  if (!gemm_plan(plan)->mr) return;
  facts->plan = *gemm_plan(plan);
  if (snapshot->phase == PHASE_PLANNED && plan->schedule == SCHEDULE_STATIC)
    model_owners(machine, plan, facts->owners);
}

static void describe(const Snapshot *snapshot, FILE *out) {
  const GemmFacts *facts = snapshot->facts;
  const GemmPlan *plan = &facts->plan;
  if (!is_on_cpus(facts)) return;
  fprintf(out, "ways %s (threads on the loops JC PC IC JR IR). %s\n",
          settings_get(&snapshot->resolved, KNOB_WAYS), plan->reason.s);
  if (settings_is_default(&snapshot->resolved, KNOB_IMPL))
    fprintf(out, "blocks %s (MC KC NC), register tile %dx%d; A is %s, and B is %s.\n",
            settings_get(&snapshot->resolved, KNOB_BLOCKS), (int)plan->mr, (int)plan->nr,
            plan->pack_a ? "packed" : "read in place", plan->pack_b ? "packed" : "read in place");
}

const Facts gemm_facts = {
    .size = sizeof(GemmFacts), .fields = fields, .plan = from_plan, .describe = describe};
