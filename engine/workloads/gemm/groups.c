#include "engine/workloads/gemm/groups.h"

#include <stdlib.h>

static Assignment assign(const FiveLoops *loops, int place) {
  const int *ways = loops->plan.ways;
  int block_size = loops->threads / loops->block_count,
      panel_size = loops->threads / loops->panel_count;
  Assignment assigned = {.panel = &loops->panels[place / panel_size],
                         .block = &loops->blocks[place / block_size],
                         .panel_member = place % panel_size,
                         .block_member = place % block_size};
  for (int loop = LOOP_COUNT - 1, rest = place; loop >= 0; rest /= ways[loop--])
    assigned.way[loop] = rest % ways[loop];
  assigned.jr_loop = loops->jr_loops[place / block_size * ways[LOOP_IR] + assigned.way[LOOP_IR]];
  assigned.columns = range_part(loops->plan.n, loops->nr, assigned.way[LOOP_JC], ways[LOOP_JC]);
  assigned.depth = range_part(loops->plan.k, 1, assigned.way[LOOP_PC], ways[LOOP_PC]);
  assigned.c = assigned.way[LOOP_PC]
                   ? loops->partial_sums->data + (assigned.way[LOOP_PC] - 1) * loops->c->bytes
                   : loops->c->data;
  return assigned;
}

// The schedule acts where there is more than one way. Its chunks count tiles.
static Loop *create_loop(const Lab *lab, int ways, int64_t tile, int64_t longest) {
  LoopShape shape = {lab->plan->schedule, ways, lab->plan->chunk, tile, longest};
  if (shape.chunk > 0) shape.chunk *= tile;
  return loop_create(ways > 1 ? shape
                              : (LoopShape){SCHEDULE_STATIC, 1, CHUNK_BLOCK, tile, longest});
}

// The buffers are left untouched, so that they come to lie with the threads that pack them.
static bool create_groups(FiveLoops *loops, Lab *lab) {
  const GemmPlan *plan = &loops->plan;
  int64_t depth_bytes = MIN(plan->kc, plan->k) * loops->word;
  int64_t rows = round_up(MIN(plan->mc, plan->m), loops->mr);
  int64_t columns =
      round_up(MIN(plan->nc, divide_up(plan->n, plan->ways[LOOP_JC]) + loops->nr), loops->nr);
  for (int i = 0; i < loops->block_count * plan->ways[LOOP_IR]; i++)
    loops->jr_loops[i] = create_loop(lab, plan->ways[LOOP_JR], loops->nr, plan->nc);
  // Each thread's share of a huge page would be waste where threads outnumber the CPUs by far.
  bool huge = lab->plan->huge_pages && loops->threads <= 2 * lab->machine->cpu_count;
  for (PanelGroup *group = loops->panels; group < loops->panels + loops->panel_count; group++) {
    group->barrier.members = loops->threads / loops->panel_count;
    group->ic_loop = create_loop(lab, plan->ways[LOOP_IC], loops->mr, plan->mc);
    if (plan->pack_b && !(group->packed = region_map(columns * depth_bytes, huge, &lab->error)))
      return false;
  }
  for (BlockGroup *group = loops->blocks; group < loops->blocks + loops->block_count; group++) {
    group->barrier.members = loops->threads / loops->block_count;
    if (plan->pack_a && !(group->packed = region_map(rows * depth_bytes, huge, &lab->error)))
      return false;
  }
  if (plan->ways[LOOP_PC] == 1) return true;
  loops->partial_sums = region_map((plan->ways[LOOP_PC] - 1) * loops->c->bytes, huge, &lab->error);
  return loops->partial_sums;
}

// Code that does not pack gets large parts: they are cut only so that a cancellation is noticed.
static void leave_unblocked(GemmPlan *plan, Impl impl, int64_t mr, int64_t nr) {
  int64_t side = impl == IMPL_BLAS ? 4096 : 2048;
  plan->pack_a = plan->pack_b = false;
  plan->mc = round_up(side, mr);
  plan->kc = impl == IMPL_BLAS ? side / 2 : side;
  plan->nc = round_up(impl == IMPL_BLAS ? side / 2 : 32, nr);
}

FiveLoops *five_loops_create(Lab *lab, const Kernels *kernels, const int *positions, Region *a,
                             Region *b, Region *c) {
  const Plan *plan = lab->plan;
  const int *ways = gemm_plan(plan)->ways;
  int panels = ways[LOOP_JC] * ways[LOOP_PC], blocks = panels * ways[LOOP_IC];
  FiveLoops *loops = allocate(1, sizeof *loops);
  *loops = (FiveLoops){.plan = *gemm_plan(plan),
                       .kernels = kernels,
                       .type = plan->type,
                       .word = type_bytes(plan->type),
                       .threads = plan->threads,
                       .panel_count = panels,
                       .block_count = blocks,
                       .mr = gemm_plan(plan)->mr,
                       .nr = gemm_plan(plan)->nr,
                       .a = a,
                       .b = b,
                       .c = c,
                       .panels = allocate(panels, sizeof(PanelGroup)),
                       .blocks = allocate(blocks, sizeof(BlockGroup)),
                       .jr_loops = allocate(plan->threads, sizeof(Loop *)),
                       .assignments = allocate(plan->threads, sizeof(Assignment))};
  loops->owners = allocate(GRID_CELLS, sizeof *loops->owners);
  for (int i = 0; i < GRID_CELLS; i++) loops->owners[i] = -1;
  if (!kernels->pack_a) leave_unblocked(&loops->plan, plan->impl, loops->mr, loops->nr);
  if (!create_groups(loops, lab)) {
    five_loops_free(loops);
    return NULL;
  }
  for (int i = 0; i < plan->threads; i++) loops->assignments[i] = assign(loops, positions[i]);
  return loops;
}

void five_loops_owners(const FiveLoops *loops, int16_t *owners) {
  for (int i = 0; i < GRID_CELLS; i++) owners[i] = loops->owners[i];
}

void five_loops_free(FiveLoops *loops) {
  if (!loops) return;
  free(loops->owners);
  for (int i = 0; i < loops->panel_count; i++) {
    region_free(loops->panels[i].packed);
    loop_free(loops->panels[i].ic_loop);
  }
  for (int i = 0; i < loops->block_count; i++) region_free(loops->blocks[i].packed);
  for (int i = 0; i < loops->threads; i++) loop_free(loops->jr_loops[i]);
  region_free(loops->partial_sums);
  free(loops->panels);
  free(loops->blocks);
  free(loops->jr_loops);
  free(loops->assignments);
  free(loops);
}
