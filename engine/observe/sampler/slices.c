// Which NUMA node each part of a program's arrays belongs on: that of the thread which uses it.
#include "engine/observe/sampler/arrays.h"
#include "engine/observe/sampler/instruction.h"

#include <stdlib.h>

// A mark is outvoted by so many neighbours on either side, as where a serial loop has left it.
enum { NEIGHBOURS = 3 };
static const double least_use = 0.05;

void slices_add(Slices *slices, Slice slice) {
  if (slice.begin >= slice.end) return;
  Slice *last = slices->count ? &slices->list[slices->count - 1] : NULL;
  if (last && last->pid == slice.pid && last->node == slice.node && last->end == slice.begin) {
    last->end = slice.end;
    return;
  }
  if (!(slices->count & (slices->count - 1))) // at each power of two
    slices->list = reallocate(slices->list, 2 * slices->count + 1, sizeof slice);
  slices->list[slices->count++] = slice;
}

typedef struct {
  const Machine *machine;
  const Lanes *lanes;
  Slices slices;
} Slicer;

static int node_of_lane(const Slicer *slicer, int lane) {
  int cpu = slicer->lanes->list[lane]->cpu;
  return machine_cpu(slicer->machine, cpu) ? machine_nearest_node(slicer->machine, cpu)
                                           : EVERY_NODE;
}

static int commonest_near(const Slicer *slicer, const Visitors *users, int mark) {
  int first = MAX(mark - NEIGHBOURS, 0), last = MIN(mark + NEIGHBOURS, users->mark_count - 1),
      commonest = EVERY_NODE, most = 0;
  for (int i = first; i <= last; i++) {
    int node = node_of_lane(slicer, users->marks[i].lane),
        votes = node == node_of_lane(slicer, users->marks[mark].lane); // it keeps its own in a tie
    for (int other = first; other <= last; other++)
      votes += 2 * (node_of_lane(slicer, users->marks[other].lane) == node);
    if (votes <= most) continue;
    most = votes;
    commonest = node;
  }
  return commonest;
}

// Whether threads of several nodes use all of it, rather than a part each.
static bool is_used_all_over(const Slicer *slicer, const Visitors *users) {
  int changes = 0;
  for (int i = 1; i < users->mark_count; i++)
    changes += node_of_lane(slicer, users->marks[i].lane) !=
               node_of_lane(slicer, users->marks[i - 1].lane);
  return changes > users->mark_count / 4 + slicer->machine->node_count;
}

// Each mark stands for what is nearer to it than to the next.
static void slice_by_marks(Slicer *slicer, const Site *site, const Block *block, int pid) {
  const Visitors *users = &site->users;
  uint64_t origin = block->begin - site_offset(site, block, block->begin), begin = block->begin;
  for (int i = 0; i < users->mark_count && begin < block->end; i++) {
    uint64_t end =
        i + 1 == users->mark_count
            ? block->end
            : origin + ((uint64_t)users->marks[i].offset + users->marks[i + 1].offset) / 2;
    if (end <= begin) continue;
    slices_add(&slicer->slices,
               (Slice){pid, commonest_near(slicer, users, i), begin, MIN(end, block->end)});
    begin = end;
  }
}

static bool uses(const Site *site, const Lane *lane, int pid) {
  const LaneCounts *counts = &site->users.lanes;
  if (lane->pid != pid || lane->ended) return false;
  if (!instructions_are_decoded) return lane->samples >= SAMPLES_FOR_A_PART;
  return lane->index < counts->length && counts->of[lane->index] &&
         counts->of[lane->index] >= least_use * counts->of[counts_top(counts)];
}

static int compare_tids(const void *left, const void *right) {
  return (*(const Lane *const *)left)->tid - (*(const Lane *const *)right)->tid;
}

// Where it is not known who uses which part, they are taken to be in the order of the threads.
static void slice_evenly(Slicer *slicer, const Site *site, const Block *block, int pid,
                         bool mixed) {
  const Lane **users = allocate(slicer->lanes->count, sizeof(Lane *));
  int count = 0;
  bool one_node = true;
  EACH_LANE (lane, slicer->lanes)
    if (uses(site, lane, pid)) users[count++] = lane;
  qsort(users, (size_t)count, sizeof(Lane *), compare_tids);
  for (int i = 1; i < count; i++)
    one_node &= node_of_lane(slicer, users[i]->index) == node_of_lane(slicer, users[0]->index);
  for (int i = 0; i < count; i++) {
    Range part = range_part((int64_t)(block->end - block->begin), 1, i, count);
    slices_add(&slicer->slices,
               (Slice){pid, mixed && !one_node ? EVERY_NODE : node_of_lane(slicer, users[i]->index),
                       block->begin + (uint64_t)part.begin, block->begin + (uint64_t)part.end});
  }
  free(users);
}

static void slice_block(Slicer *slicer, const Site *site, const Block *block, int pid) {
  const Visitors *users = &site->users;
  if (instructions_are_decoded && users->samples < SAMPLES_FOR_A_PART) return;
  // If it is reached through indices that were loaded, few samples have an address.
  bool mixed = is_used_all_over(slicer, users) ||
               users->offered < users->samples / 10 / MAX(site->processes, 1);
  if (pid == site->home && !mixed && users->mark_count)
    slice_by_marks(slicer, site, block, pid);
  else
    slice_evenly(slicer, site, block, pid, mixed);
}

Slices arrays_slice(Arrays *arrays, const Spaces *spaces, const Lanes *lanes,
                    const Machine *machine, bool by_users) {
  Slicer slicer = {machine, lanes};
  for (int i = 0; i < arrays->count; i++) visitors_sort(&arrays->sites[i]->users);
  for (int i = 0; i < spaces->count; i++) {
    const Space *space = spaces->list[i];
    for (const Block *block = space->blocks.list; block < space->blocks.list + space->blocks.count;
         block++) {
      Site *site = site_in_use(arrays, block);
      if (!site || block->kind == BLOCK_FILE || block->kind == BLOCK_STACK) continue;
      if (!by_users)
        slices_add(&slicer.slices, (Slice){space->pid, EVERY_NODE, block->begin, block->end});
      else if (!site->temporary)
        slice_block(&slicer, site, block, space->pid);
    }
  }
  return slicer.slices;
}
