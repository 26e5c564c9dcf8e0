#include "engine/workloads/gemm/five_loops.h"

#include "engine/workloads/gemm/groups.h"

#include <string.h>

enum { FEW_COLUMNS = 768 };

// The part of the product that a panel group is working on.
typedef struct {
  const FiveLoops *loops;
  const Assignment *assigned;
  Worker *worker;
  Range columns, depth;
} Panel;

static Range shifted(Range range, int64_t by) { return (Range){range.begin + by, range.end + by}; }

static Operand operand_at(const FiveLoops *loops, const Region *matrix, int64_t ld, int64_t row,
                          int64_t column) {
  return (Operand){matrix->data + (column * ld + row) * loops->word, ld};
}

static void *packed_at(const Panel *panel, const Region *packed, int64_t index) {
  return packed->data + index * range_length(panel->depth) * panel->loops->word;
}

// The kernels want a last sliver of rows together with the tile above it.
static Range rows_part(const FiveLoops *loops, int64_t rows, int part, int parts) {
  if (parts == 1) return (Range){0, rows};
  int64_t rest = rows % loops->mr,
          whole = rows > loops->mr && rest <= loops->kernels->lanes ? rows - rest : rows;
  Range range = range_part(whole, loops->mr, part, parts);
  return (Range){range.begin == whole ? rows : range.begin, range.end == whole ? rows : range.end};
}

static void note_owner(const FiveLoops *loops, const Worker *worker, Range rows, Range columns) {
  for (int y = 0; y < GRID_SIDE; y++) {
    int64_t row = grid_centre(y, loops->plan.m);
    for (int x = 0; row >= rows.begin && row < rows.end && x < GRID_SIDE; x++) {
      int64_t column = grid_centre(x, loops->plan.n);
      if (column >= columns.begin && column < columns.end)
        atomic_store_explicit(&loops->owners[y * GRID_SIDE + x], (int16_t)worker->index,
                              memory_order_relaxed);
    }
  }
}

// With few columns, reading A to pack it is much of the work, unless it is fetched meanwhile.
static Operand next_block_of_a(const Panel *panel, Range block) {
  const FiveLoops *loops = panel->loops;
  const BlockGroup *group = panel->assigned->block;
  bool deeper = !range_length(group->next_rows);
  if (!loops->plan.fetch_a || group->members > 1 || range_length(panel->columns) > FEW_COLUMNS ||
      (deeper && panel->depth.end == panel->assigned->part.depth.end))
    return (Operand){0};
  int64_t first_row = range_part(loops->plan.m, loops->mr, panel->assigned->part.way[LOOP_IC],
                                 panel->assigned->part.ways[LOOP_IC])
                          .begin;
  return operand_at(loops, loops->a, loops->plan.m, deeper ? first_row : block.end,
                    deeper ? panel->depth.end : panel->depth.begin);
}

// `rows` count from the start of the block, and `columns` from the start of the panel.
static void multiply(const Panel *panel, Range block, Range rows, Range columns) {
  const FiveLoops *loops = panel->loops;
  const GemmPlan *plan = &loops->plan;
  const Assignment *assigned = panel->assigned;
  int64_t row = block.begin + rows.begin, column = panel->columns.begin + columns.begin;
  Gemm gemm = {range_length(rows),
               range_length(columns),
               range_length(panel->depth),
               plan->pack_a ? (Operand){packed_at(panel, assigned->block->packed, rows.begin), 0}
                            : operand_at(loops, loops->a, plan->m, row, panel->depth.begin),
               plan->pack_b ? (Operand){packed_at(panel, assigned->panel->packed, columns.begin), 0}
                            : operand_at(loops, loops->b, plan->k, panel->depth.begin, column),
               assigned->c + (column * plan->m + row) * loops->word,
               plan->m,
               next_block_of_a(panel, block)};
  if (gemm.m > 0) loops->kernels->gemm(&gemm);
  worker_did(panel->worker, gemm.m * gemm.n * gemm.k);
  if (!panel->worker->tracing || panel->depth.begin) return;
  note_owner(loops, panel->worker, shifted(rows, block.begin),
             shifted(columns, panel->columns.begin));
  region_visit_block(loops->c, panel->worker, range_scaled(shifted(rows, block.begin), loops->word),
                     shifted(columns, panel->columns.begin), plan->m * loops->word, 2);
}

static void pack_own_part_of_a(const Panel *panel, Range block) {
  const FiveLoops *loops = panel->loops;
  const Assignment *assigned = panel->assigned;
  Range own =
      rows_part(loops, range_length(block), assigned->block_member, assigned->block->members);
  worker_turn_to(panel->worker, loops->plan.pack_a ? ACTIVITY_PACK_A : ACTIVITY_COMPUTE);
  if (loops->plan.pack_a && range_length(own))
    loops->kernels->pack_a(
        range_length(own), range_length(panel->depth),
        operand_at(loops, loops->a, loops->plan.m, block.begin + own.begin, panel->depth.begin),
        packed_at(panel, assigned->block->packed, own.begin));
  worker_turn_to(panel->worker, ACTIVITY_COMPUTE);
  // A is read once for every panel, but counts once in all.
  if (panel->worker->tracing)
    region_visit_block(
        loops->a, panel->worker, range_scaled(shifted(own, block.begin), loops->word), panel->depth,
        loops->plan.m * loops->word, (double)range_length(panel->columns) / (double)loops->plan.n);
}

static void pack_own_part_of_b(const Panel *panel) {
  const FiveLoops *loops = panel->loops;
  const Assignment *assigned = panel->assigned;
  Range own = range_part(range_length(panel->columns), loops->nr, assigned->panel_member,
                         assigned->panel->members);
  worker_turn_to(panel->worker, loops->plan.pack_b ? ACTIVITY_PACK_B : ACTIVITY_COMPUTE);
  if (loops->plan.pack_b && range_length(own))
    loops->kernels->pack_b(range_length(panel->depth), range_length(own),
                           operand_at(loops, loops->b, loops->plan.k, panel->depth.begin,
                                      panel->columns.begin + own.begin),
                           packed_at(panel, assigned->panel->packed, own.begin));
  worker_turn_to(panel->worker, ACTIVITY_COMPUTE);
  region_visit_block(loops->b, panel->worker, range_scaled(panel->depth, loops->word),
                     shifted(own, panel->columns.begin), loops->plan.k * loops->word, 1);
}

static void run_jr_and_ir(const Panel *panel, Range block) {
  const Assignment *assigned = panel->assigned;
  Range rows = rows_part(panel->loops, range_length(block), assigned->part.way[LOOP_IR],
                         panel->loops->plan.ways[LOOP_IR]);
  Cursor cursor = loop_begin(assigned->jr_loop, panel->worker, assigned->part.way[LOOP_JR],
                             range_length(panel->columns));
  for (Range columns; loop_next(&cursor, &columns);) multiply(panel, block, rows, columns);
}

static void claim_block(void *context) {
  BlockGroup *group = context;
  if (!loop_next(&group->cursor, &group->rows)) group->rows = (Range){0};
  group->next_rows = group->cursor.held;
}

static void run_ic(const Panel *panel) {
  BlockGroup *group = panel->assigned->block;
  if (!panel->assigned->block_member)
    group->cursor = loop_begin(panel->assigned->panel->ic_loop, panel->worker,
                               panel->assigned->part.way[LOOP_IC], panel->loops->plan.m);
  // This barrier also keeps the packed block in place until all are done with it.
  while (barrier_wait(group->barrier, panel->worker, claim_block, group) &&
         range_length(group->rows)) {
    Range block = group->rows;
    pack_own_part_of_a(panel, block);
    barrier_wait(group->barrier, panel->worker, NULL, NULL);
    run_jr_and_ir(panel, block);
  }
}

// Equal blocks of at most `longest`: a small remainder would run at a fraction of the rate.
static Range next_block(Range whole, int64_t begin, int64_t longest, int64_t unit) {
  int64_t left = whole.end - begin;
  if (left <= longest) return (Range){begin, whole.end};
  return (Range){begin, begin + round_up(divide_up(left, divide_up(left, longest)), unit)};
}

static void run_jc_and_pc(const FiveLoops *loops, const Assignment *assigned, Worker *worker) {
  Panel panel = {.loops = loops, .assigned = assigned, .worker = worker};
  for (int64_t j = assigned->part.columns.begin; j < assigned->part.columns.end;
       j = panel.columns.end) {
    panel.columns = next_block(assigned->part.columns, j, loops->plan.nc, loops->nr);
    for (int64_t p = assigned->part.depth.begin; p < assigned->part.depth.end;
         p = panel.depth.end) {
      panel.depth = next_block(assigned->part.depth, p, loops->plan.kc, 1);
      bool first = j == assigned->part.columns.begin && p == assigned->part.depth.begin;
      if (!first && !barrier_wait(assigned->panel->barrier, worker, NULL, NULL)) return;
      pack_own_part_of_b(&panel);
      if (loops->plan.pack_b) barrier_wait(assigned->panel->barrier, worker, NULL, NULL);
      run_ic(&panel);
    }
  }
}

// Adds the other PC ways' sums to C, and leaves them zero for the next step.
static void gather_partial_sums(const FiveLoops *loops, const Assignment *assigned,
                                const Worker *worker) {
  const GemmPlan *plan = &loops->plan;
  int group = assigned->panel->members;
  Range columns = range_scaled(assigned->part.columns, plan->m);
  Range own = range_part(range_length(columns), CACHE_LINE,
                         assigned->part.way[LOOP_PC] * group + assigned->panel_member,
                         plan->ways[LOOP_PC] * group);
  Range bytes = range_scaled(shifted(own, columns.begin), loops->word);
  AxpyKernel *axpy =
      (loops->kernels->pack_a ? loops->kernels : kernels_for(ISA_PORTABLE, loops->type))->axpy;
  for (int way = 1; way < plan->ways[LOOP_PC] && !worker_cancelled(worker); way++) {
    char *sum = loops->partial_sums->data + (way - 1) * loops->c->bytes + bytes.begin,
         *c = loops->c->data + bytes.begin;
    axpy(range_length(own), 1, sum, c, c);
    memset(sum, 0, (size_t)range_length(bytes));
  }
}

void five_loops_run(FiveLoops *loops, Worker *worker) {
  const Assignment *assigned = &loops->assignments[worker->position];
  run_jc_and_pc(loops, assigned, worker);
  if (loops->partial_sums && worker_meet(worker)) gather_partial_sums(loops, assigned, worker);
}
