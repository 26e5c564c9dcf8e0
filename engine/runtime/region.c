#include "engine/runtime/region.h"

#include "engine/base/text.h"
#include "kernels/kernels.h"
#include "kernels/random.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

// The mapping begins at a multiple of `alignment`. Inaccessible margins allow for that, and keep
// the kernel from merging neighbouring regions into one line of numa_maps.
static Region *map(PagedArray array, int64_t alignment, Error *error) {
  Region *region = allocate(1, sizeof *region);
  region->bytes = array.bytes;
  region->page_bytes = array.page_bytes;
  region->mapped_bytes = round_up(array.lead + array.bytes + KERNEL_OVERREAD, array.page_bytes);
  region->reserved_bytes = region->mapped_bytes + alignment + getpagesize();
  char *start = mmap(NULL, (size_t)region->reserved_bytes, PROT_NONE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (start != MAP_FAILED) {
    region->reservation = start;
    region->pages = start + (alignment - (intptr_t)start % alignment);
    region->data = region->pages + array.lead;
  }
  if (!region->data ||
      mprotect(region->pages, (size_t)region->mapped_bytes, PROT_READ | PROT_WRITE)) {
    error_set(error, "%s cannot be mapped: %s (see ulimit -v and -d)",
              bytes_text((double)array.bytes).s, strerror(errno));
    region_free(region);
    return NULL;
  }
  madvise(region->pages, (size_t)region->mapped_bytes,
          array.page_bytes > getpagesize() ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
  return region;
}

Region *region_map(int64_t bytes, bool huge_pages, Error *error) {
  int64_t page = huge_pages ? huge_page_bytes(HUGE_PAGE_SETTINGS) : getpagesize();
  if (page > MAX(bytes, USUAL_HUGE_PAGE)) page = getpagesize();
  return map((PagedArray){.bytes = bytes, .page_bytes = page}, page, error);
}

// The kernel interleaves by address, so an array that begins on a whole round of the nodes has its
// first page on the first node.
Region *region_map_array(const Machine *machine, const Plan *plan, int nth, int64_t bytes,
                         Error *error) {
  int64_t page = plan_page_bytes(machine, plan, bytes), round = 0;
  for (int node = 0; plan->touch == TOUCH_INTERLEAVE && node < machine->node_count; node++)
    round += machine_interleaves_on(machine, node);
  return map((PagedArray){.bytes = bytes, .lead = array_lead(nth), .page_bytes = page},
             page * MAX(round, 1), error);
}

void region_claim_ends(Region *region, Range bytes) {
  PagedArray array = {.bytes = region->bytes,
                      .lead = region->data - region->pages,
                      .page_bytes = region->page_bytes};
  int64_t middles[] = {page_middle(array, bytes.begin), page_middle(array, bytes.end - 1)};
  for (int i = 0; i < COUNT_OF(middles); i++)
    if (middles[i] >= bytes.begin && middles[i] < bytes.end) region->data[middles[i]] = 0;
}

void region_free(Region *region) {
  if (!region) return;
  if (region->reservation) munmap(region->reservation, (size_t)region->reserved_bytes);
  free(region->samples);
  free(region);
}

void region_discard(Region *region, Range bytes) {
  madvise(region->pages + bytes.begin, (size_t)(MIN(bytes.end, region->mapped_bytes) - bytes.begin),
          MADV_DONTNEED);
}

void region_add_samples(Region *region, int count, int unknown_node) {
  region->cell_bytes = divide_up(region->bytes, count);
  region->sample_count = (int)divide_up(region->bytes, region->cell_bytes);
  region->samples = allocate(region->sample_count, sizeof(PageSample));
  for (int i = 0; i < region->sample_count; i++) {
    PageSample *sample = &region->samples[i];
    // At a fixed stride, the samples could all hit the same node of an interleaved array.
    int64_t cell = i * region->cell_bytes, length = MIN(region->cell_bytes, region->bytes - cell);
    sample->offset = cell + random_below((uint64_t)region->name[0], i, length);
    sample->node = (int16_t)unknown_node;
    sample->worker = -1;
  }
}

void region_visit_block(Region *region, Worker *worker, Range rows, Range columns,
                        int64_t column_bytes, double words) {
  if (!worker->tracing) return;
  Range span = range_scaled(columns, column_bytes);
  int64_t weight = (int64_t)(words * (double)region->cell_bytes) + 1;
  int64_t end = MIN(divide_up(span.end, region->cell_bytes), region->sample_count);
  for (int64_t i = span.begin / region->cell_bytes; i < end; i++) {
    PageSample *sample = &region->samples[i];
    int64_t row = sample->offset % column_bytes;
    if (sample->offset < span.begin || sample->offset >= span.end || row < rows.begin ||
        row >= rows.end)
      continue;
    atomic_store_explicit(&sample->worker, (int16_t)worker->index, memory_order_relaxed);
    tally_add(&worker->tally.traffic[atomic_load_explicit(&sample->node, memory_order_relaxed)],
              weight);
  }
}
