#include "engine/workloads/hmatrix/shelf.h"

#include <stdlib.h>

static int64_t page_count(const Shelf *shelf) {
  return divide_up(shelf->region->bytes, SHELF_PAGE);
}

Shelf *shelf_add(Shelf *_Atomic *list, Region *region) {
  Shelf *shelf = allocate(1, sizeof *shelf);
  shelf->region = region;
  shelf->held = allocate(page_count(shelf), sizeof *shelf->held);
  shelf->next = atomic_exchange(list, shelf);
  return shelf;
}

static bool is_empty(const Shelf *shelf) {
  for (int64_t page = 0; page < page_count(shelf); page++)
    if (shelf->held[page]) return false;
  return true;
}

void shelves_free(Shelf *_Atomic *list, bool all) {
  for (Shelf *shelf = atomic_exchange(list, NULL), *next; shelf; shelf = next) {
    next = shelf->next;
    if (!all && !is_empty(shelf)) {
      shelf->next = atomic_exchange(list, shelf);
      continue;
    }
    region_free(shelf->region);
    free(shelf->held);
    free(shelf);
  }
}

static void count_bytes(Shelf *shelf, const char *data, int64_t bytes, int sign) {
  for (int64_t at = data - shelf->region->data, end = at + bytes; at < end;) {
    int64_t page = at / SHELF_PAGE, part = MIN((page + 1) * SHELF_PAGE, end) - at;
    if (atomic_fetch_add(&shelf->held[page], (int32_t)(sign * part)) == -sign * part)
      region_discard(shelf->region, range_scaled((Range){page, page + 1}, SHELF_PAGE));
    at += part;
  }
}

void shelf_put(Shelf *shelf, const char *data, int64_t bytes) {
  count_bytes(shelf, data, bytes, 1);
}
void shelf_take(Shelf *shelf, const char *data, int64_t bytes) {
  count_bytes(shelf, data, bytes, -1);
}
