#include "engine/workloads/gemm/groups.h"

#include <stdlib.h>

static Assignment assign(const FiveLoops *loops, const Plan *plan, int position) {
  GemmPart part = gemm_part(plan, position);
  int block_member = part.way[LOOP_JR] * part.ways[LOOP_IR] + part.way[LOOP_IR],
      block = position - block_member;
  return (Assignment){.part = part,
                      .panel = &loops->panels[part.group.begin],
                      .block = &loops->blocks[block],
                      .panel_member = position - (int)part.group.begin,
                      .block_member = block_member,
                      .jr_loop = loops->jr_loops[block + part.way[LOOP_IR]],
                      .c = part.way[LOOP_PC] ? loops->partial_sums->data +
                                                   (part.way[LOOP_PC] - 1) * loops->c->bytes
                                             : loops->c->data};
}

// The schedule acts where there is more than one way. Its chunks count tiles.
static Loop *create_loop(const Lab *lab, int ways, int64_t tile, int64_t longest) {
  LoopShape shape = {lab->plan->schedule, ways, lab->plan->chunk, tile, longest};
  if (shape.chunk > 0) shape.chunk *= tile;
  return loop_create(ways > 1 ? shape
                              : (LoopShape){SCHEDULE_STATIC, 1, CHUNK_BLOCK, tile, longest});
}

// Those that the thread at a position is the first of. The buffers are left untouched, so that they
// come to lie with the threads that pack them.
static bool create_groups(FiveLoops *loops, Lab *lab, int position, bool huge) {
  const GemmPlan *plan = &loops->plan;
  GemmPart part = gemm_part(lab->plan, position);
  int64_t depth_bytes = MIN(plan->kc, plan->k) * loops->word,
          rows = round_up(MIN(plan->mc, plan->m), loops->mr),
          columns = round_up(CLAMP(range_length(part.columns), 1, plan->nc), loops->nr);
  if (part.way[LOOP_JR]) return true;
  loops->jr_loops[position] = create_loop(lab, part.ways[LOOP_JR], loops->nr, plan->nc);
  if (part.way[LOOP_IR]) return true;
  BlockGroup *block = &loops->blocks[position];
  block->members = part.ways[LOOP_JR] * part.ways[LOOP_IR];
  block->barrier = barrier_create(lab->plan->borders, (Range){position, position + block->members});
  if (plan->pack_a && !(block->packed = region_map(rows * depth_bytes, huge, &lab->error)))
    return false;
  if (part.way[LOOP_IC]) return true;
  PanelGroup *panel = &loops->panels[position];
  panel->members = (int)range_length(part.group);
  panel->barrier = barrier_create(lab->plan->borders, part.group);
  panel->ic_loop = create_loop(lab, part.ways[LOOP_IC], loops->mr, plan->mc);
  return !plan->pack_b || (panel->packed = region_map(columns * depth_bytes, huge, &lab->error));
}

static bool arrange(FiveLoops *loops, Lab *lab) {
  // Each thread's share of a huge page would be waste where threads outnumber the CPUs by far.
  bool huge = lab->plan->huge_pages && loops->threads <= 2 * lab->machine->cpu_count;
  int copies = loops->plan.ways[LOOP_PC] - 1;
  if (copies && !(loops->partial_sums = region_map(copies * loops->c->bytes, huge, &lab->error)))
    return false;
  for (int position = 0; position < loops->threads; position++) {
    if (!create_groups(loops, lab, position, huge)) return false;
    loops->assignments[position] = assign(loops, lab->plan, position);
  }
  return true;
}

// Code that does not pack gets large parts: they are cut only so that a cancellation is noticed.
static void leave_unblocked(GemmPlan *plan, Impl impl, int64_t mr, int64_t nr) {
  int64_t side = impl == IMPL_BLAS ? 4096 : 2048;
  plan->pack_a = plan->pack_b = false;
  plan->mc = round_up(side, mr);
  plan->kc = impl == IMPL_BLAS ? side / 2 : side;
  plan->nc = round_up(impl == IMPL_BLAS ? side / 2 : 32, nr);
}

FiveLoops *five_loops_create(Lab *lab, const Kernels *kernels, Region *a, Region *b, Region *c) {
  const Plan *plan = lab->plan;
  FiveLoops *loops = allocate(1, sizeof *loops);
  *loops = (FiveLoops){.plan = *gemm_plan(plan),
                       .kernels = kernels,
                       .type = plan->type,
                       .word = type_bytes(plan->type),
                       .threads = plan->threads,
                       .mr = gemm_plan(plan)->mr,
                       .nr = gemm_plan(plan)->nr,
                       .a = a,
                       .b = b,
                       .c = c,
                       .panels = allocate(plan->threads, sizeof(PanelGroup)),
                       .blocks = allocate(plan->threads, sizeof(BlockGroup)),
                       .jr_loops = allocate(plan->threads, sizeof(Loop *)),
                       .assignments = allocate(plan->threads, sizeof(Assignment))};
  loops->owners = allocate(GRID_CELLS, sizeof *loops->owners);
  for (int i = 0; i < GRID_CELLS; i++) loops->owners[i] = -1;
  if (!kernels->pack_a) leave_unblocked(&loops->plan, plan->impl, loops->mr, loops->nr);
  if (arrange(loops, lab)) return loops;
  five_loops_free(loops);
  return NULL;
}

void five_loops_owners(const FiveLoops *loops, int16_t *owners) {
  for (int i = 0; i < GRID_CELLS; i++) owners[i] = loops->owners[i];
}

void five_loops_free(FiveLoops *loops) {
  if (!loops) return;
  free(loops->owners);
  for (int i = 0; i < loops->threads; i++) {
    barrier_free(loops->panels[i].barrier);
    region_free(loops->panels[i].packed);
    loop_free(loops->panels[i].ic_loop);
    barrier_free(loops->blocks[i].barrier);
    region_free(loops->blocks[i].packed);
    loop_free(loops->jr_loops[i]);
  }
  region_free(loops->partial_sums);
  free(loops->panels);
  free(loops->blocks);
  free(loops->jr_loops);
  free(loops->assignments);
  free(loops);
}
