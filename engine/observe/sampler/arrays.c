#include "engine/observe/sampler/arrays.h"

#include "engine/observe/sampler/instruction.h"

#include <math.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

enum {
  MOST_MARKS = 1024,
  LONGEST_ROW = 128 * KIB,
  SMALLEST_OWN_MAPPING = 4 * MIB,
  REPEATS_OF_A_TEMPORARY = 2
};
enum { LEAST_SAMPLES = 5 };

static const double touch_seconds = 100e-6, filling_seconds = 0.02;

static void free_site(void *pointer) {
  Site *site = pointer;
  free(site->touchers.lanes.of);
  free(site->touchers.marks);
  free(site->users.lanes.of);
  free(site->users.marks);
  free(site->node_probes);
  free(site->new_probes);
  free(site->nodes);
  free(site);
}

void arrays_free(Arrays *arrays) { tdestroy(arrays->tree, free_site); }

static int compare_keys(const void *left, const void *right) {
  const Site *a = left, *b = right;
  if (a->key != b->key) return a->key < b->key ? -1 : 1;
  return a->kind != b->kind ? (int)a->kind - (int)b->kind : a->temporary - b->temporary;
}

// Half of the room is kept for large blocks, which may be allocated last.
static Site *site_for(Arrays *arrays, uint64_t key, BlockKind kind, bool temporary,
                      uint64_t bytes) {
  Site *wanted = &arrays->wanted;
  wanted->key = key;
  wanted->kind = kind;
  wanted->temporary = temporary;
  Site **found = tfind(wanted, &arrays->tree, compare_keys);
  if (found) return *found;
  if (key && arrays->count >= (bytes < MIB ? MOST_SITES / 2 : MOST_SITES))
    return site_for(arrays, 0, BLOCK_HEAP, false, 0);
  Site *site = arrays->sites[arrays->count++] = allocate(1, sizeof *site);
  *site = *wanted;
  site->number = arrays->count;
  if (!tsearch(site, &arrays->tree, compare_keys)) out_of_memory();
  return site;
}

static Site *site_of(Arrays *arrays, Block *block) {
  if (block->site) return block->site;
  bool own = block->kind == BLOCK_MAPPING && block->end - block->begin >= SMALLEST_OWN_MAPPING;
  block->site = site_for(arrays, own ? block->begin : block->variable, block->kind, false,
                         block->end - block->begin);
  return block->site;
}

Site *site_in_use(Arrays *arrays, const Block *block) {
  if (!block->freed && !(block->inferred && block->site->repeats >= REPEATS_OF_A_TEMPORARY))
    return block->site;
  return site_for(arrays, 0, BLOCK_HEAP, true, 0);
}

uint64_t site_offset(const Site *site, const Block *block, uint64_t address) {
  bool is_row = site->origin && !site->repeats && block->begin >= site->origin &&
                (double)(block->begin - site->origin) < 4 * site->allocated_bytes;
  return address - (is_row ? site->origin : block->begin);
}

void arrays_allocate(Arrays *arrays, Space *space, Block block, const Frames *frames,
                     bool by_worker) {
  // Where in the allocator it was seen makes no difference.
  uint64_t key = 0;
  for (int i = 0; i < frames->count; i++)
    if (code_kind(arrays->binaries, frames->code[i]) == CODE_PROGRAM)
      key = (key ^ frames->code[i]) * 0x100000001b3ULL;
  if (!key) return;
  block.site = site_for(arrays, key, BLOCK_ALLOCATED, false, block.end - block.begin);
  if (!block.site->allocation.count) block.site->allocation = *frames;
  block.site->by_worker |= by_worker;
  if (!block.site->origin && block.end - block.begin < LONGEST_ROW)
    block.site->origin = block.begin;
  block.site->allocated_bytes += (double)(block.end - block.begin);
  block.site->inferred |= block.inferred;
  if (!instructions_are_decoded && !block.site->home) block.site->home = space->pid;
  const Block *before = blocks_find(&space->blocks, (block.begin + block.end) / 2);
  block.site->repeats += before && before->kind == BLOCK_ALLOCATED &&
                         before->end - before->begin >= (block.end - block.begin) / 2;
  blocks_put(&space->blocks, block);
}

static uint64_t next_random(Arrays *arrays) {
  arrays->random = arrays->random * 6364136223846793005ULL + 1442695040888963407ULL;
  return arrays->random >> 16;
}

// The address is 0 if it is not known.
static void visit(Arrays *arrays, Site *site, Visitors *visitors, const Block *block,
                  uint64_t address, const Lane *lane) {
  double block_bytes = (double)(block->end - block->begin);

  site->bytes = fmax(site->bytes, block_bytes);
  visitors->samples++;
  counts_add(&visitors->lanes, lane->index);
  if (!site->home) site->home = lane->pid;
  if (site->home != lane->pid || !address) return;
  site->extent = fmax(site->extent, (double)site_offset(site, block, block->end));
  uint64_t index = next_random(arrays) % (uint64_t)++visitors->offered; // a reservoir
  if (visitors->mark_count < MOST_MARKS) {
    index = (uint64_t)visitors->mark_count++;
    if (!(index & (index - 1)))
      visitors->marks = reallocate(visitors->marks, 2 * (int64_t)index + 1, sizeof(Mark));
  }
  if (index < MOST_MARKS)
    visitors->marks[index] =
        (Mark){site_offset(site, block, address) & ((1ULL << 48) - 1), (uint16_t)lane->index};
}

static int compare_marks(const void *left, const void *right) {
  uint64_t a = ((const Mark *)left)->offset, b = ((const Mark *)right)->offset;
  return (a > b) - (a < b);
}

void marks_sort(Mark *marks, int count) {
  if (count) qsort(marks, (size_t)count, sizeof(Mark), compare_marks);
}

// A place that is rare makes way for a new one.
static void count_touch_place(Arrays *arrays, Site *site, const Space *space, const Event *event) {
  Code code = images_code(&space->images, event->registers[REGISTER_PC]);
  int rarest = 0;
  for (int i = 0; i < TOUCH_PLACES; i++) {
    if (site->touch_places[i].count && site->touch_places[i].frames.code[0] == code) {
      site->touch_places[i].count++;
      return;
    }
    if (site->touch_places[i].count < site->touch_places[rarest].count) rarest = i;
  }
  if (--site->touch_places[rarest].count > 0) return;
  site->touch_places[rarest].frames =
      unwind(arrays->unwinder, &space->images, event,
             site->touchers.samples <= TOUCH_PLACES && site->bytes >= MIB);
  site->touch_places[rarest].count = 1;
}

void arrays_touch(Arrays *arrays, Space *space, const Event *event, uint64_t address,
                  const Lane *lane, double seconds) {
  Block *block = blocks_find(&space->blocks, address);
  if (!block || !block_touch(block, address, seconds)) return;
  Site *site = site_of(arrays, block);
  // So that it makes no difference whether each fault is reported, or only some.
  if (event->time < site->last_touch + touch_seconds &&
      site->touchers.samples >= SAMPLES_FOR_A_PART)
    return;
  site->last_touch = event->time;
  visit(arrays, site, &site->touchers, block, address, lane);
  count_touch_place(arrays, site, space, event);
}

// What one thread did before the others came, such as filling it, is not how it is used.
static void forget_lone_use(Site *site, const Lane *lane) {
  Visitors *users = &site->users;
  int first = counts_top(&users->lanes);
  if (first < 0 || first == lane->index || users->lanes.of[first] != users->samples ||
      site->was_shared)
    return;
  site->was_shared = true;
  site->lone_samples = users->samples;
  users->lanes.of[first] = 0;
  users->samples = users->offered = users->mark_count = 0;
  memset(site->parts, 0, sizeof site->parts);
}

// Only some can be located. The last ones would not do: they are those of the threads that happened
// to run last.
static void offer_visit(Arrays *arrays, Space *space, Visit visit) {
  if (!space->visits) space->visits = allocate(MOST_VISITS, sizeof(Visit));
  visit.site->parts[visit.part].used++;
  uint64_t index = (uint64_t)space->visit_count++;
  if (index >= MOST_VISITS) index = next_random(arrays) % (index + 1); // a reservoir
  if (index < MOST_VISITS) space->visits[index] = visit;
}

static void add_use(Arrays *arrays, Space *space, const Sample *sample, Block *block, Use *use) {
  site_of(arrays, block);
  Site *site = site_in_use(arrays, block);
  if (block->calm_uses < CALM_USES_OF_A_FULL_BLOCK)
    block->calm_uses = sample->event->faulted ? 0 : block->calm_uses + 1;
  bool counted = false;
  for (const Use *other = sample->uses; other < use; other++) counted |= other->site == site;
  if (!counted) {
    if (!site->was_shared) forget_lone_use(site, sample->lane);
    site->filling_samples += sample->event->time < site->last_touch + filling_seconds;
    visit(arrays, site, &site->users, block, use->vague ? 0 : use->address, sample->lane);
  }
  if (!counted && !use->vague)
    offer_visit(
        arrays, space,
        (Visit){use->address, site, sample->event->cpu,
                (int)(SITE_PARTS * site_offset(site, block, use->address) /
                      (uint64_t)fmax(site->extent, (double)site_offset(site, block, block->end))),
                site->was_shared});
  if (arrays->keeps_accesses && !use->vague) {
    if (!space->accesses) space->accesses = reallocate(NULL, KEPT_ACCESSES, sizeof(Mark));
    space->accesses[space->access_count++ % KEPT_ACCESSES] =
        (Mark){use->address & ((1ULL << 48) - 1), (uint16_t)sample->lane->index};
  }
  use->site = site;
  use->is_variable = is_variable(site->kind);
  use->block_bytes = (double)(block->end - block->begin);
  use->bytes = counted ? 0 : site->bytes;
}

void arrays_use(Arrays *arrays, Space *space, Sample *sample) {
  const Accesses *accesses = &sample->accesses;
  for (const MemoryAccess *access = accesses->list; access < accesses->list + accesses->count;
       access++) {
    Block *block = blocks_find(&space->blocks, access->address);
    Use *use = sample->uses, *end = use + sample->use_count;
    while (block && use < end && use->block != block->begin) use++;
    if (!block || use == sample->uses + MOST_USES) continue;
    if (use == end) *use = (Use){.block = block->begin, .vague = true};
    sample->use_count += use == end;
    if (use->vague) use->address = access->address;
    use->vague &= access->vague;
    use->erratic |= access->erratic;
    use->stalls |= access->erratic && access->at_hand && sample->around->stalls;
  }
  for (Use *use = sample->uses; use < sample->uses + sample->use_count; use++)
    add_use(arrays, space, sample, blocks_find(&space->blocks, use->block), use);
}

static double weight_of(const Site *site) {
  int64_t samples = site->users.samples + site->lone_samples;
  if (samples >= LEAST_SAMPLES && site->bytes >= (is_variable(site->kind) ? 64 * KIB : MIB))
    return (double)samples;
  if (!is_variable(site->kind) || site->bytes < MIB) return 0;
  if (site->touchers.samples) return 1 - 1 / site->bytes;
  // Without decoding, the preloaded library sees nothing of an array but its allocation.
  return instructions_are_decoded ? 0 : 0.5 - 1 / site->bytes;
}

static int compare_sites(const void *left, const void *right) {
  double a = weight_of(*(Site *const *)left), b = weight_of(*(Site *const *)right);
  return (a < b) - (a > b);
}

int arrays_rank(Arrays *arrays) {
  qsort(arrays->sites, (size_t)arrays->count, sizeof(Site *), compare_sites);
  int count = 0;
  while (count < MIN(arrays->count, MOST_PROGRAM_ARRAYS) && weight_of(arrays->sites[count]) > 0)
    count++;
  return count;
}
