// Which NUMA node each part of a program's arrays belongs on: that of the thread which uses it.
#include "engine/observe/sampler/arrays.h"
#include "engine/observe/sampler/instruction.h"

#include <stdlib.h>

// A mark is outvoted by so many neighbours on either side, as where a serial loop has left it.
enum { NEIGHBOURS = 3, LEAST_MARKS = 8 };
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

// The recent accesses to one block, by their addresses.
typedef struct {
  const Mark *list;
  int count;
} Marks;

static int commonest_near(const Slicer *slicer, Marks marks, int mark) {
  int first = MAX(mark - NEIGHBOURS, 0), last = MIN(mark + NEIGHBOURS, marks.count - 1),
      nodes[2 * NEIGHBOURS + 1], own = node_of_lane(slicer, marks.list[mark].lane), commonest = own,
      most = 0;
  for (int i = first; i <= last; i++) nodes[i - first] = node_of_lane(slicer, marks.list[i].lane);
  for (int i = 0; i <= last - first; i++) {
    int votes = nodes[i] == own; // which decides a tie
    for (int other = 0; other <= last - first; other++) votes += 2 * (nodes[other] == nodes[i]);
    if (votes <= most) continue;
    most = votes;
    commonest = nodes[i];
  }
  return commonest;
}

// Whether threads of several nodes use all of it, rather than a part each.
static bool is_used_all_over(const Slicer *slicer, Marks marks) {
  int changes = 0;
  for (int i = 1; i < marks.count; i++)
    changes +=
        node_of_lane(slicer, marks.list[i].lane) != node_of_lane(slicer, marks.list[i - 1].lane);
  return changes > marks.count / 4 + slicer->machine->node_count;
}

// Each mark stands for what is nearer to it than to the next.
static void slice_by_marks(Slicer *slicer, Marks marks, const Block *block, int pid) {
  uint64_t begin = block->begin;
  for (int i = 0; i < marks.count; i++) {
    uint64_t end = i + 1 == marks.count
                       ? block->end
                       : ((uint64_t)marks.list[i].offset + marks.list[i + 1].offset) / 2;
    slices_add(&slicer->slices, (Slice){pid, commonest_near(slicer, marks, i), begin, end});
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

static void slice_block(Slicer *slicer, const Site *site, Marks marks, const Block *block,
                        int pid) {
  const Visitors *users = &site->users;
  // If it is reached through indices that were loaded, few samples have an address.
  bool scattered = users->offered < users->samples / 10 / MAX(site->processes, 1);
  if (!instructions_are_decoded)
    slice_evenly(slicer, site, block, pid, false);
  else if ((scattered && users->samples >= SAMPLES_FOR_A_PART) || is_used_all_over(slicer, marks))
    slice_evenly(slicer, site, block, pid, true);
  else if (marks.count >= LEAST_MARKS)
    slice_by_marks(slicer, marks, block, pid);
}

static void slice_space(Slicer *slicer, Arrays *arrays, const Space *space, bool by_users) {
  int count = (int)MIN(space->access_count, KEPT_ACCESSES), next = 0;
  Mark *sorted = allocate(count, sizeof *sorted);
  for (int i = 0; i < count; i++) sorted[i] = space->accesses[i];
  marks_sort(sorted, count);
  for (const Block *block = space->blocks.list; block < space->blocks.list + space->blocks.count;
       block++) {
    while (next < count && sorted[next].offset < block->begin) next++;
    Marks marks = {sorted + next};
    for (; next < count && sorted[next].offset < block->end; next++) marks.count++;
    const Site *site = site_in_use(arrays, block);
    if (!site || block->kind == BLOCK_FILE || block->kind == BLOCK_STACK) continue;
    if (by_users)
      slice_block(slicer, site, marks, block, space->pid);
    else
      slices_add(&slicer->slices, (Slice){space->pid, EVERY_NODE, block->begin, block->end});
  }
  free(sorted);
}

Slices arrays_slice(Arrays *arrays, const Spaces *spaces, const Lanes *lanes,
                    const Machine *machine, bool by_users) {
  Slicer slicer = {machine, lanes};
  for (int i = 0; i < spaces->count; i++) slice_space(&slicer, arrays, spaces->list[i], by_users);
  return slicer.slices;
}
